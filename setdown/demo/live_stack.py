"""The stack on the simulated robot, for other programs on this computer to use."""

import shlex
import time
from contextlib import ExitStack, suppress

from scipy.spatial.transform import Rotation

from clutter_perception.nodes.common.throughput import stop_blas_spinning, widen_shared_memory
from placement_planner.robot.held_object import HeldObject
from setdown.demo.node_graph import SCAN_PERIOD, start_robot, start_stack
from setdown.launching.loopback import local_graph
from setdown.launching.own_node import Nodes
from setdown.simulation.robot.rooms import Room
from setdown.simulation.robot.world import TICK


def run_live(room: Room, seed: int, namespace: str, seconds: float | None) -> None:
    """Runs in real time, or slower whenever the nodes need that, for so many simulated seconds or
    until Ctrl-C."""
    with local_graph(), ExitStack() as endings, suppress(KeyboardInterrupt):
        widen_shared_memory()
        stop_blas_spinning()
        nodes = Nodes(endings, namespace)
        robot = start_robot(nodes, room, seed, SCAN_PERIOD)
        planner, _, lockstep = start_stack(nodes, robot, lambda: robot.scanned_ns)
        lockstep.run_until(lambda: planner.map.stamp_ns, 60.0, "the first scan")
        request = place_command(room.stage.things[0].held, namespace)
        print(f"The simulated robot is ready. In another terminal:\n  {request}", flush=True)
        due = time.monotonic()

        def keep_time() -> None:
            nonlocal due
            due = max(due + TICK, time.monotonic())
            time.sleep(max(due - time.monotonic(), 0.0))

        lockstep.observers = [keep_time]
        end = robot.drives.time + (float("inf") if seconds is None else seconds)
        lockstep.run_until(lambda: robot.drives.time >= end, float("inf"), "the next tick")


def place_command(held: HeldObject, namespace: str) -> str:
    """The command that sets this object down."""
    pose = [*held.grasp[:3, 3], *Rotation.from_matrix(held.grasp[:3, :3]).as_euler("xyz")]
    request = held.request
    return (
        f"setdown place --namespace {shlex.quote(namespace)} "
        f"--footprint {request.footprint.length:.3f} --height {request.height:.3f} "
        f"--object-pose {' '.join(f'{round(number, 3) + 0.0:.3f}' for number in pose)}"
    )
