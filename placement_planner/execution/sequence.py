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
from placement_planner.execution.preparation import Goal, Job, check_grasp, prepare
from placement_planner.execution.robot_model import Rig
from placement_planner.execution.safety_monitor import ARRIVED, SLIP, Guard
from placement_planner.execution.scene_monitor import Lookout
from placement_planner.faults import Code, Fault, Holder, Phase, Sight
from placement_planner.motion.cartesian_path import Line
from placement_planner.motion.timing import smooth

RETREAT_SPEED = 0.15
"""Metres a second, at the peak of a move away from the table or the object."""
SQUEEZE = 0.005
"""Metres inside the object's width to which a gripper that failed to open is sent back."""


@dataclass
class Outcome:
    code: Code = Code.NONE
    message: str = ""
    holder: Holder = Holder.UNKNOWN
    sight: Sight = Sight.UNSEEN
    pose: np.ndarray | None = None
    """The object on its spot, in the base frame."""
    peak_force: float = 0.0
    trace: str = ""
    """The traceback of an error that is ours."""


@dataclass
class WayOut:
    """The straight line on which an arm that is stopped near the table can leave."""

    postures: np.ndarray
    """They end in the clear."""
    opening: tuple[float, float] | None = None
    """The gap at which the fingers stopped short beside the object, and the gap that they need to leave it."""
    force: float = 0.0
    """Newtons with which the arm may be pressing."""


class Placer:
    """Runs one goal at a time, and remembers what the next must know."""

    def __init__(self, arm: Arm, show: Callable[[Job], None] = lambda job: None) -> None:
        """`show` is given each way before the arm sets out on it."""
        self.arm, self._show = arm, show
        self._way_out: WayOut | None = None
        self._standing: list[tuple[float, np.ndarray]] = []
        """When each object was set down, and its spheres."""

    def place(self, rig: Rig, goal: Goal, enter: Callable[[Phase], None] = lambda phase: None) -> Outcome:
        """Never raises, and never returns with the arm in motion."""
        outcome = Outcome()
        try:
            self._place(rig, goal, outcome, enter)
        except Fault as fault:
            outcome.code, outcome.message = fault.code, str(fault)
        except InputError as error:
            outcome.code, outcome.message = Code.INVALID_REQUEST, str(error)
        except Exception as error:
            outcome.code, outcome.message = Code.UNKNOWN, f"an error in Setdown: {error!r}"
            outcome.trace = traceback.format_exc()
        finally:
            self.arm.stop()
        if outcome.code in (Code.NOT_HOLDING, Code.OBJECT_LOST):
            outcome.holder = Holder.NOBODY
        return outcome

    def _place(self, rig: Rig, goal: Goal, outcome: Outcome, enter: Callable[[Phase], None]) -> None:
        guard = Guard(self.arm, rig.chain, rig.hand, rig.settings.motion, rig.settings.contact)
        with suppress(Fault):
            check_grasp(goal.load, guard.gap)
            outcome.holder = Holder.GRIPPER
        if not goal.dry_run:
            self._back_out(guard, enter)
        enter(Phase.PLAN)
        check_grasp(goal.load, guard.gap)
        if not goal.spots:
            raise goal.refusal or Fault(Code.NO_SPOT, "the goal names no spot")
        guard.held_gap = guard.gap
        lookout = Lookout(guard, rig, goal.scan)
        job = self._plan(rig, goal, guard, lookout)
        outcome.pose = job.way.pose
        self._show(job)
        if goal.dry_run:
            outcome.message = "the way is free; nothing was moved"
            return
        guard.tare()
        if np.abs(guard.joints - job.way.approach[0]).max() > ARRIVED:
            raise Fault(Code.NOT_READY, "the arm moved while its way was being planned")
        lookout.follow(job)
        if not goal.descend_only:
            enter(Phase.APPROACH)
            guard.travel(job.way.approach)
        pose = self._lower(guard, job, outcome, enter)
        enter(Phase.RELEASE)
        retreat = self._release(guard, job, pose, outcome)
        lookout.leave(pose)
        enter(Phase.WITHDRAW)
        self._withdraw(guard, job, retreat)
        enter(Phase.VERIFY)
        outcome.sight = lookout.look_again()
        if outcome.sight == Sight.GONE:
            outcome.holder = Holder.UNKNOWN
            raise Fault(Code.NOT_STANDING, "the object was released, but a new scan does not show it standing there")
        seen = "a new scan shows it standing" if outcome.sight == Sight.STANDING else "no new scan showed it"
        outcome.message = f"the object was set down, and {seen}"

    def _plan(self, rig: Rig, goal: Goal, guard: Guard, lookout: Lookout) -> Job:
        lookout.check_age()
        since = self.arm.now() - rig.settings.evidence.max_evidence_age
        self._standing = [entry for entry in self._standing if entry[0] > since]
        unseen = [spheres for when, spheres in self._standing if goal.scan is None or when > goal.scan.stamp]

        def between() -> None:
            self.arm.wait()
            self.arm.check_wanted()

        standing = np.vstack(unseen) if unseen else None
        positions = {**self.arm.joints()[1], **dict(zip(rig.chain.names, guard.joints, strict=True))}
        return prepare(rig, goal, positions, lookout.newer_scan(), standing, between)

    def _back_out(self, guard: Guard, enter: Callable[[Phase], None]) -> None:
        """Leaves the place where a fault stopped the arm, unless somebody has moved it from there since."""
        out = self._way_out
        if out is not None:
            misses = np.abs(guard.chain.nearest_turn(out.postures, guard.joints) - guard.joints).max(axis=1)
            if misses.min() < 2 * ARRIVED and misses.argmin() < len(misses) - 1:
                enter(Phase.BACK_OUT)
                guard.limit += out.force
                guard.tare()
                if out.opening is not None and guard.gap > out.opening[0] - 0.001:  # Else they have gripped anew.
                    open_hand(guard, out.opening[1])
                postures = guard.chain.nearest_turn(out.postures[misses.argmin() + 1 :], guard.joints)
                guard.run(smooth(guard.chain, np.vstack([guard.joints, postures]), guard.motion, RETREAT_SPEED))
                guard.limit -= out.force
                guard.pause(0.1)
        self._way_out = None

    def _lower(self, guard: Guard, job: Job, outcome: Outcome, enter: Callable[[Phase], None]) -> np.ndarray:
        """Returns the object's pose, at the height where the table turned out to be."""
        self._way_out = out = WayOut(job.way.descent.postures[::-1])
        descent = Descent(guard, job.way, job.load.mass)
        try:
            descent.run(enter)
        finally:
            outcome.peak_force = out.force = max(descent.peak, float(np.linalg.norm(guard.force)))
        outcome.pose = job.way.pose @ rigid(translation=(0.0, 0.0, job.way.drop - descent.depth))
        return outcome.pose

    def _release(self, guard: Guard, job: Job, pose: np.ndarray, outcome: Outcome) -> Line:
        guard.pause(0.05)
        retreat = Line.solve(guard.chain, guard.joints, job.way.retreat)
        if retreat is None:
            raise Fault(Code.UNREACHABLE, "the hand could not withdraw from the height at which the table is")
        closed, guard.held_gap = guard.gap, None
        guard.limit = np.inf  # The arm stands still, and the object's whole weight leaves the wrist.
        try:
            ease_grip(guard)
            open_hand(guard, job.open_gap)
        finally:
            if guard.gap > closed + SLIP:
                opening = (guard.gap, job.open_gap) if guard.gap < job.open_gap - OPEN_ENOUGH else None
                outcome.holder, self._way_out = Holder.TABLE, WayOut(retreat.postures, opening)
                self._standing.append((self.arm.now(), job.load.spheres(pose)))
            else:
                with suppress(Fault):
                    self.arm.grip(guard.hand.position(closed - SQUEEZE))
        return retreat

    def _withdraw(self, guard: Guard, job: Job, retreat: Line) -> None:
        guard.tare()
        guard.limit = guard.contact.force_limit
        guard.run(smooth(guard.chain, retreat.postures, guard.motion, RETREAT_SPEED))
        self._way_out = None
        if len(job.way.back) > 1:
            guard.travel(np.vstack([retreat.postures[-1], job.way.back]))
