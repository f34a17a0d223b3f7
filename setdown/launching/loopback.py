"""A ROS graph that nothing else can join: for the demo, which must never reach a real robot, and
for tests."""

import os
import random
import socket
from collections.abc import Iterator
from contextlib import contextmanager

from clutter_perception.errors import SetdownError

DOMAINS = range(1, 102)
"""Those whose ports stay clear of Linux's ephemeral ones. 0 is every robot's default."""
WAYS_OUT = (
    "ROS_STATIC_PEERS",
    "ROS_DISCOVERY_SERVER",
    "ROS_LOCALHOST_ONLY",
    "FASTRTPS_DEFAULT_PROFILES_FILE",
    "FASTDDS_DEFAULT_PROFILES_FILE",
    "FASTDDS_ENVIRONMENT_FILE",
    "CYCLONEDDS_URI",
    "RMW_IMPLEMENTATION",
)
"""Settings that could lead past the loopback interface. Zenoh, for one, ignores the discovery
range."""


@contextmanager
def private_graph() -> Iterator[dict[str, str]]:
    """Sets the environment of this process, and so of its children, to an unused domain on this
    machine alone."""
    with (
        socket.socket(socket.AF_UNIX) as claim,
        local_graph(ROS_DOMAIN_ID=str(_claim_domain(claim))),
    ):
        yield dict(os.environ)


@contextmanager
def local_graph(**more: str) -> Iterator[None]:
    """Likewise to this machine alone, but in the domain that its other programs are in."""
    wanted = {"ROS_AUTOMATIC_DISCOVERY_RANGE": "LOCALHOST", **more}
    before = {name: os.environ.pop(name) for name in (*wanted, *WAYS_OUT) if name in os.environ}
    os.environ.update(wanted)
    try:
        yield
    finally:
        for name in wanted:
            os.environ.pop(name, None)
        os.environ.update(before)


def _claim_domain(claim: socket.socket) -> int:
    """The claim is an abstract socket name, which the kernel frees however the process ends."""
    for domain in random.SystemRandom().sample(DOMAINS, len(DOMAINS)):
        if str(domain) == os.environ.get("ROS_DOMAIN_ID"):
            continue
        try:
            # A node of the domain that runs on this machine holds one of the first of its discovery
            # ports.
            for port in range(7410 + 250 * domain, 7450 + 250 * domain, 2):
                with socket.socket(socket.AF_INET, socket.SOCK_DGRAM) as probe:
                    probe.bind(("127.0.0.1", port))
            claim.bind(f"\0setdown-domain-{domain}")
        except OSError:
            continue
        return domain
    raise SetdownError("every ROS domain id from 1 to 101 is in use on this machine")
