"""Nodes in processes of their own, and what they cost."""

import os
import signal
import subprocess
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

from clutter_perception.errors import SetdownError

PATIENCE = 240.0
"""Seconds. A first frame compiles the kernels."""


@contextmanager
def node_process(module: str, **parameters: object) -> Iterator[int]:
    """Runs the module's `main`, and yields the process id."""
    words = [word for name, value in parameters.items() for word in ("-p", f"{name}:={value}")]
    code = f"from {module} import main; main()"
    with subprocess.Popen([sys.executable, "-c", code, "--ros-args", *words]) as process:
        try:
            yield process.pid
        finally:
            process.send_signal(signal.SIGINT)


def cpu_seconds(pid: int) -> float:
    user, system = Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()[11:13]
    return (int(user) + int(system)) / os.sysconf("SC_CLK_TCK")


def resident_megabytes(pid: int) -> float:
    return int(Path(f"/proc/{pid}/statm").read_text().split()[1]) * os.sysconf("SC_PAGE_SIZE") / 1e6


def wait_for(
    condition: Callable[[], object], who: str, meanwhile: Callable[[], object] = lambda: None
) -> None:
    deadline = time.monotonic() + PATIENCE
    while not condition():
        if time.monotonic() > deadline:
            raise SetdownError(f"{who} has not answered for {PATIENCE:.0f} s")
        meanwhile()
        time.sleep(0.01)
