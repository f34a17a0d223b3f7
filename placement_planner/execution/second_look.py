"""A high touch may be on something that slid in where the arm hid it. So the spot is looked at
again, with the arm out of the view."""

from collections.abc import Callable

import numpy as np

from placement_planner.execution.guarded_descent import Descent
from placement_planner.execution.motion_executor import MotionExecutor
from placement_planner.execution.preparation import PlannedPlacement
from placement_planner.execution.scene_monitor import SceneMonitor
from placement_planner.execution.settings import ContactSettings
from placement_planner.faults import Code, Fault, Phase
from placement_planner.motion.rrt import STEP, densify

LEG = round(0.7 / STEP)
"""The configurations that the arm goes back by, before it asks whether the spot has been seen."""


def check_unseen_touch(height: float, contact: ContactSettings) -> None:
    """Raises if a touch so many metres up cannot count without a sight of the spot."""
    if height > contact.height_tolerance:
        raise Fault(
            Code.OBSTACLE,
            f"the object touched something {1000 * height:.0f} mm above the table, which is more "
            "than height_tolerance, and no new scan shows the spot bare",
        )


class SecondLook:
    """The scene monitor stops it if a scan shows anything on the spot."""

    def __init__(self, motion: MotionExecutor, scene: SceneMonitor, job: PlannedPlacement) -> None:
        self._motion = motion
        self._scene = scene
        self._job = job

    def run(
        self,
        touch: Descent,
        show_spot: Callable[[PlannedPlacement], np.ndarray | None],
        enter: Callable[[Phase], None],
    ) -> None:
        """Lifts the object, looks, and brings it back to the top of the descent.

        Args:
            touch: The descent that has just ended.
            show_spot: As `Looking.show_spot`.
            enter: Called as each phase begins.
        """
        motion = self._motion
        plan = self._job.motion_plan
        body = self._job.carrying
        height = touch.height
        enter(Phase.BACK_OUT)
        self._scene.is_retracing = True
        lifted_at = motion.safety.arm.now()
        touch.go_back_up()
        motion.follow(plan.entry[::-1], body)
        route = show_spot(self._job)
        if route is None:
            route = self._retrace(lifted_at)
        if not self._scene.sees_spot(lifted_at):
            check_unseen_touch(height, motion.safety.contact)
        enter(Phase.APPROACH)
        motion.travel(route[::-1], body)
        motion.follow(plan.entry, body)
        self._scene.is_retracing = False

    def _retrace(self, since: float) -> np.ndarray:
        """Goes back along the approach until scans have shown the spot. Returns the waypoints."""
        body = self._job.carrying
        waypoints = densify(self._job.motion_plan.approach[::-1], body.levers)
        passed = 0
        while passed < len(waypoints) - 1 and not self._scene.has_seen_spot(since):
            self._motion.travel(waypoints[passed : passed + LEG + 1], body)
            passed += LEG
        return waypoints[: passed + 1]
