"""The end of a placement: the hand opens, backs away, and a scan shows what it has left."""

from collections.abc import Callable

import numpy as np

from placement_planner.execution.arm import Command
from placement_planner.execution.force_source import UNKNOWN_MASS
from placement_planner.execution.map_access import MapAccess
from placement_planner.execution.outcome import PlacementResult
from placement_planner.execution.preparation import PlannedPlacement
from placement_planner.execution.release import Release
from placement_planner.execution.safety_monitor import STILL_TIME
from placement_planner.execution.scene_monitor import SceneMonitor
from placement_planner.faults import Code, Fault, Holder, Phase, Verification
from placement_planner.motion.cartesian_path import CartesianPath
from placement_planner.robot.dynamics import GRAVITY

JOLT = 0.01
"""Level metres off its line at which the open hand may have knocked the object over."""


class LettingGo:
    """Of an object that has been lowered to `outcome.pose`. It fills in the rest of the outcome."""

    def __init__(
        self,
        scene: SceneMonitor,
        scene_map: MapAccess | None,
        job: PlannedPlacement,
        outcome: PlacementResult,
    ) -> None:
        assert outcome.pose is not None
        self._scene = scene
        self._motion = scene.motion
        self._safety = scene.safety
        self._map = scene_map
        self._job = job
        self._outcome = outcome
        self._pose = outcome.pose
        self._release = Release(scene.safety)

    @property
    def grip(self) -> Command | None:
        """The last command that the gripper was sent."""
        return self._release.command

    def run(self, sign: float, enter: Callable[[Phase], None]) -> None:
        """`sign` is the force sensor's, as the descent found it."""
        safety = self._safety
        plan = self._job.motion_plan
        enter(Phase.RELEASE)
        began = safety.joints_stamp
        retreat = CartesianPath.solve(safety.chain, safety.joints, plan.retreat)
        if retreat is None:
            raise Fault(
                Code.UNREACHABLE,
                "the hand could not withdraw from the height at which the table is",
            )
        self._open(sign)
        enter(Phase.WITHDRAW)
        line = retreat.configurations
        self._scene.leave(self._pose, line)
        self._motion.start_from(line[0])
        self._motion.run(line, self._motion.settings.tool_speed)
        is_jolted = self._stray(line[0], began) > JOLT
        if len(plan.back) > 1:
            self._motion.travel(np.vstack([line[-1], plan.back]), self._job.opened)
        if plan.fall:  # It may lie in any way now, so no scan can confirm it.
            self._outcome.message = f"the object was dropped from {1000 * plan.fall:.0f} mm"
            return
        enter(Phase.VERIFY)
        self._verify(is_jolted)

    def _open(self, sign: float) -> None:
        safety = self._safety
        held = self._job.held
        safety.tick()
        # The object's whole weight is about to leave the wrist.
        heaviest = 1.5 * held.mass if held.mass else UNKNOWN_MASS
        safety.limit += GRAVITY * heaviest
        try:
            self._release.run(self._job.open_gap)
        finally:
            self._outcome.holder = self._release.holder
            if self._release.holder != Holder.GRIPPER and self._map is not None:
                self._map.add_object(held, self._pose)
        safety.pause(STILL_TIME, may_cancel=False)
        safety.wrist.unload(STILL_TIME / 2, sign, heaviest)
        safety.limit = safety.contact.force_limit

    def _stray(self, start: np.ndarray, since: float) -> float:
        """The most level metres that the tool has been, since a stamp, off the retreat from a
        configuration. A soft arm rises as it lets go, which does no harm."""
        passed = [joints for stamp, joints in self._safety.trail if stamp >= since]
        places = self._safety.chain.tool_pose(np.array([start, *passed]))[:, :3, 3]
        level = self._pose[:3, :2]
        offsets = (places - places[0]) @ level
        line = self._job.motion_plan.retreat @ level
        shares = np.clip(offsets @ line / (line @ line + 1e-9), 0.0, 1.2)
        return float(np.linalg.norm(offsets - np.outer(shares, line), axis=1).max())

    def _verify(self, is_jolted: bool) -> None:
        outcome = self._outcome
        outcome.sight = self._scene.verify()
        is_seen = outcome.sight == Verification.STANDING
        if outcome.sight == Verification.GONE or (is_jolted and not is_seen):
            outcome.holder = Holder.UNKNOWN
            if self._map is not None:
                self._map.add_object(self._job.held, self._pose, is_invisible=True)
            how = "the hand was jolted as it let go, and" if is_jolted else "it was released, but"
            raise Fault(Code.NOT_STANDING, f"{how} no new scan shows the object standing there")
        seen = "a new scan shows it standing" if is_seen else "no new scan showed it"
        outcome.message = f"the object was set down, and {seen}"
