"""The placing sequence: its phases, and what is left true after a fault in any of them."""

import traceback
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass

import numpy as np

from clutter_perception.errors import InputError
from clutter_perception.geometry import rigid
from placement_planner.execution.arm import Arm
from placement_planner.execution.guarded_descent import OPEN_ENOUGH, Descent, ease_grip, open_hand
from placement_planner.execution.preparation import Goal, PlannedPlacement, check_grasp, prepare
from placement_planner.execution.robot_model import RobotModel
from placement_planner.execution.safety_monitor import ARRIVED, SLIP, SafetyMonitor
from placement_planner.execution.scene_monitor import SceneMonitor
from placement_planner.faults import Code, Fault, Holder, Phase, Verification
from placement_planner.motion.cartesian_path import CartesianPath
from placement_planner.motion.timing import smooth

RETREAT_SPEED = 0.15
"""Metres a second, at the peak of a move away from the table or the object."""
SQUEEZE = 0.005
"""Metres inside the object's width to which a gripper that failed to open is sent back."""


@dataclass
class PlacementResult:
    code: Code = Code.NONE
    message: str = ""
    holder: Holder = Holder.UNKNOWN
    sight: Verification = Verification.UNSEEN
    pose: np.ndarray | None = None
    """The object on its spot, in the base frame."""
    peak_force: float = 0.0
    trace: str = ""
    """The traceback of an error that is ours."""


@dataclass
class EscapePath:
    """The straight line on which an arm that is stopped near the table can leave."""

    configurations: np.ndarray
    """They end in the clear."""
    opening: tuple[float, float] | None = None
    """The gap at which the fingers stopped short beside the object, and the gap that they need to
    leave it."""
    force: float = 0.0
    """Newtons with which the arm may be pressing."""


class PlacingSequence:
    """Runs one goal at a time, and remembers what the next must know."""

    def __init__(
        self, arm: Arm, show: Callable[[PlannedPlacement], None] = lambda job: None
    ) -> None:
        """`show` is given each way before the arm sets out on it."""
        self.arm = arm
        self._show = show
        self._escape: EscapePath | None = None
        self._standing: list[tuple[float, np.ndarray]] = []
        """When each object was set down, and its spheres."""

    def place(
        self,
        robot_model: RobotModel,
        goal: Goal,
        enter: Callable[[Phase], None] = lambda phase: None,
    ) -> PlacementResult:
        """Sets the held object down. It never raises, and never returns with the arm in motion.

        Args:
            robot_model: The arm, its gripper and their settings.
            goal: The held object, the spots in the base frame, and the scan that shows them.
            enter: Called as each phase begins.

        Returns:
            How it ended, and who has the object now.
        """
        outcome = PlacementResult()
        try:
            self._place(robot_model, goal, outcome, enter)
        except Fault as fault:
            outcome.code = fault.code
            outcome.message = str(fault)
        except InputError as error:
            outcome.code = Code.INVALID_REQUEST
            outcome.message = str(error)
        except Exception as error:
            outcome.code = Code.UNKNOWN
            outcome.message = f"an error in Setdown: {error!r}"
            outcome.trace = traceback.format_exc()
        finally:
            self.arm.stop()
        if outcome.code in (Code.NOT_HOLDING, Code.OBJECT_LOST):
            outcome.holder = Holder.NOBODY
        return outcome

    def _place(
        self,
        robot_model: RobotModel,
        goal: Goal,
        outcome: PlacementResult,
        enter: Callable[[Phase], None],
    ) -> None:
        safety = SafetyMonitor(
            self.arm,
            robot_model.chain,
            robot_model.hand,
            robot_model.settings.motion,
            robot_model.settings.contact,
        )
        with suppress(Fault):
            check_grasp(goal.held, safety.gap)
            outcome.holder = Holder.GRIPPER
        if not goal.dry_run:
            self._back_out(safety, enter)
        enter(Phase.PLAN)
        check_grasp(goal.held, safety.gap)
        if not goal.spots:
            raise goal.refusal or Fault(Code.NO_SPOT, "the goal names no spot")
        safety.held_gap = safety.gap
        scene_monitor = SceneMonitor(safety, robot_model, goal.scan)
        job = self._plan(robot_model, goal, safety, scene_monitor)
        outcome.pose = job.motion_plan.pose
        self._show(job)
        if goal.dry_run:
            outcome.message = "the way is free; nothing was moved"
            return
        safety.tare()
        if np.abs(safety.joints - job.motion_plan.approach[0]).max() > ARRIVED:
            raise Fault(Code.NOT_READY, "the arm moved while its way was being planned")
        scene_monitor.follow(job)
        if not goal.descend_only:
            enter(Phase.APPROACH)
            safety.travel(job.motion_plan.approach)
        pose = self._lower(safety, job, outcome, enter)
        enter(Phase.RELEASE)
        retreat = self._release(safety, job, pose, outcome)
        scene_monitor.leave(pose)
        enter(Phase.WITHDRAW)
        self._withdraw(safety, job, retreat)
        enter(Phase.VERIFY)
        outcome.sight = scene_monitor.look_again()
        if outcome.sight == Verification.GONE:
            outcome.holder = Holder.UNKNOWN
            raise Fault(
                Code.NOT_STANDING,
                "the object was released, but a new scan does not show it standing there",
            )
        seen = (
            "a new scan shows it standing"
            if outcome.sight == Verification.STANDING
            else "no new scan showed it"
        )
        outcome.message = f"the object was set down, and {seen}"

    def _plan(
        self,
        robot_model: RobotModel,
        goal: Goal,
        safety: SafetyMonitor,
        scene_monitor: SceneMonitor,
    ) -> PlannedPlacement:
        scene_monitor.check_age()
        since = self.arm.now() - robot_model.settings.evidence.max_evidence_age
        self._standing = [entry for entry in self._standing if entry[0] > since]
        unseen = [
            spheres
            for when, spheres in self._standing
            if goal.scan is None or when > goal.scan.stamp
        ]

        def between() -> None:
            self.arm.wait()
            self.arm.check_wanted()

        standing = np.vstack(unseen) if unseen else None
        positions = {
            **self.arm.joints()[1],
            **dict(zip(robot_model.chain.names, safety.joints, strict=True)),
        }
        return prepare(robot_model, goal, positions, scene_monitor.newer_scan(), standing, between)

    def _back_out(self, safety: SafetyMonitor, enter: Callable[[Phase], None]) -> None:
        """Leaves the place where a fault stopped the arm, unless somebody has moved it from there
        since."""
        out = self._escape
        if out is not None:
            misses = np.abs(
                safety.chain.nearest_turn(out.configurations, safety.joints) - safety.joints
            ).max(axis=1)
            if misses.min() < 2 * ARRIVED and misses.argmin() < len(misses) - 1:
                enter(Phase.BACK_OUT)
                safety.limit += out.force
                safety.tare()
                if (
                    out.opening is not None and safety.gap > out.opening[0] - 0.001
                ):  # Else they have gripped anew.
                    open_hand(safety, out.opening[1])
                configurations = safety.chain.nearest_turn(
                    out.configurations[misses.argmin() + 1 :], safety.joints
                )
                safety.run(
                    smooth(
                        safety.chain,
                        np.vstack([safety.joints, configurations]),
                        safety.motion,
                        RETREAT_SPEED,
                    )
                )
                safety.limit -= out.force
                safety.pause(0.1)
        self._escape = None

    def _lower(
        self,
        safety: SafetyMonitor,
        job: PlannedPlacement,
        outcome: PlacementResult,
        enter: Callable[[Phase], None],
    ) -> np.ndarray:
        """Returns the object's pose, at the height where the table turned out to be."""
        self._escape = out = EscapePath(job.motion_plan.descent.configurations[::-1])
        descent = Descent(safety, job.motion_plan, job.held.mass)
        try:
            descent.run(enter)
        finally:
            outcome.peak_force = out.force = max(descent.peak, float(np.linalg.norm(safety.force)))
        outcome.pose = job.motion_plan.pose @ rigid(
            translation=(0.0, 0.0, job.motion_plan.drop - descent.depth)
        )
        return outcome.pose

    def _release(
        self,
        safety: SafetyMonitor,
        job: PlannedPlacement,
        pose: np.ndarray,
        outcome: PlacementResult,
    ) -> CartesianPath:
        safety.pause(0.05)
        retreat = CartesianPath.solve(safety.chain, safety.joints, job.motion_plan.retreat)
        if retreat is None:
            raise Fault(
                Code.UNREACHABLE,
                "the hand could not withdraw from the height at which the table is",
            )
        closed = safety.gap
        safety.held_gap = None
        safety.limit = (
            np.inf
        )  # The arm stands still, and the object's whole weight leaves the wrist.
        try:
            ease_grip(safety)
            open_hand(safety, job.open_gap)
        finally:
            if safety.gap > closed + SLIP:
                opening = (
                    (safety.gap, job.open_gap) if safety.gap < job.open_gap - OPEN_ENOUGH else None
                )
                outcome.holder = Holder.TABLE
                self._escape = EscapePath(retreat.configurations, opening)
                self._standing.append((self.arm.now(), job.held.spheres(pose)))
            else:
                with suppress(Fault):
                    self.arm.grip(safety.hand.position(closed - SQUEEZE))
        return retreat

    def _withdraw(
        self, safety: SafetyMonitor, job: PlannedPlacement, retreat: CartesianPath
    ) -> None:
        safety.tare()
        safety.limit = safety.contact.force_limit
        safety.run(smooth(safety.chain, retreat.configurations, safety.motion, RETREAT_SPEED))
        self._escape = None
        if len(job.motion_plan.back) > 1:
            safety.travel(np.vstack([retreat.configurations[-1], job.motion_plan.back]))
