"""Running the simulated robot as fast as the nodes can follow, and no faster."""

import time
from collections.abc import Callable, Sequence
from contextlib import suppress

from clutter_perception.errors import SetdownError
from clutter_perception.messages.transforms import MissingTransform
from clutter_perception.nodes.common.base import SetdownNode, Spinning
from placement_planner.faults import Phase
from placement_planner.nodes.map_owner import MapOwner
from placement_planner.nodes.placement_server import PlacementServer
from placement_planner.nodes.scans import Scans
from setdown.simulation.nodes.simulated_robot import CAMERA_FRAME, WORLD_FRAME, SimulatedRobot

LEAD = 0.025
"""Simulated seconds that the robot may be ahead of an idle placement server."""
STUCK = 300.0
"""Real seconds after which a node is given up. The first run compiles, which may take minutes."""


class Lockstep:
    """Simulated time waits for the nodes, so a loaded machine cannot make a sensor look stale."""

    def __init__(self, robot: SimulatedRobot, server: PlacementServer | None) -> None:
        self.robot = robot
        self.server = server
        self.laggards: list[Callable[[], bool]] = [self._server_lags]
        """Time stands still while any of these holds."""
        self.observers: Sequence[Callable[[], object]] = ()
        self.nodes: Sequence[Spinning] = ()
        """Those whose failure ends the run."""

    def wait_for_tf(self, nodes: Sequence[SetdownNode]) -> None:
        """Makes time wait until the nodes have heard where the camera is.

        A latched message reaches a late subscriber only with its publisher's next heartbeat, which
        may be seconds away. A node drops a scan that it cannot place, and with time waiting for that
        scan no other would come.
        """
        waiting = list(nodes)

        def lags() -> bool:
            with suppress(MissingTransform):
                while waiting:
                    waiting[-1].transforms.lookup(WORLD_FRAME, CAMERA_FRAME)
                    waiting.pop()
            return bool(waiting)

        self.laggards.append(lags)

    def wait_for_scans(
        self, sent_ns: Callable[[], int], listeners: Sequence[Scans | MapOwner]
    ) -> None:
        """Makes time wait until the listeners have the cloud that was sent last."""

        def lags() -> bool:
            return any(listener.stamp_ns < sent_ns() for listener in listeners)

        self.laggards.append(lags)

    def run_until(self, condition: Callable[[], object], seconds: float, what: str) -> None:
        """`seconds` of simulated time is the most that `what` may take."""
        end = self.robot.drives.time + seconds
        while not condition():
            if self.robot.drives.time > end:
                raise SetdownError(f"{what} did not come within {seconds:g} s of simulated time")
            began = time.monotonic()
            while any(lags() for lags in self.laggards):
                if condition():
                    return
                if failure := next((node.failure for node in self.nodes if node.failure), None):
                    raise failure
                if (waited := time.monotonic() - began) > STUCK:
                    raise SetdownError(f"a node has stopped working while {what} was awaited")
                time.sleep(min(0.0003 + waited / 4, 0.05))
            self.robot.tick()
            for observe in self.observers:
                observe()

    def _server_lags(self) -> bool:
        server = self.server
        now = self.robot.drives.time
        if server is None:
            return False
        if server.goals.is_busy and server.phase != Phase.IDLE:
            controllers = (self.robot.arm_controller, self.robot.gripper_controller)
            is_answering = any(controller.is_answering for controller in controllers)
            return now - server.arm.done_with > 1e-3 or server.arm.is_working or is_answering
        return server.goals.is_busy or 0 < server.get_clock().now().nanoseconds / 1e9 < now - LEAD
