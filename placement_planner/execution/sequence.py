"""The placing sequence: its phases, and what is left true after a fault in any of them."""

import traceback
from collections.abc import Callable
from dataclasses import replace

import numpy as np

from clutter_perception.errors import InputError
from clutter_perception.geometry import rigid
from clutter_perception.robot.description import Positions
from placement_planner.execution.arm import Arm, Command
from placement_planner.execution.drop import JointDrop, WrenchDrop
from placement_planner.execution.force_source import UNKNOWN_MASS
from placement_planner.execution.grasp import EMPTY_GAP, check_fit, check_width, measured
from placement_planner.execution.guarded_descent import Descent
from placement_planner.execution.joint_descent import JointDescent
from placement_planner.execution.letting_go import LettingGo
from placement_planner.execution.look import Looking
from placement_planner.execution.map_access import MapAccess
from placement_planner.execution.motion_executor import MotionExecutor
from placement_planner.execution.outcome import Aftermath, PlacementResult
from placement_planner.execution.preparation import Goal, PlannedPlacement, prepare
from placement_planner.execution.robot_model import RobotModel
from placement_planner.execution.safety_monitor import SLIP, STILL_TIME, SafetyMonitor
from placement_planner.execution.scene_monitor import SceneMonitor
from placement_planner.execution.second_look import SecondLook, check_unseen_touch
from placement_planner.execution.wrench_descent import WrenchDescent
from placement_planner.faults import NO_SPOTS, Code, Fault, Holder, Phase, Unseen
from placement_planner.robot.held_object import HeldObject

SAME_HEIGHT = 0.003
UNMOVED = 0.02
"""Metres within which the arm counts as being where the last goal left it."""
DESCENTS: dict[tuple[bool, bool], type[Descent]] = {
    (True, False): WrenchDescent,
    (True, True): WrenchDrop,
    (False, False): JointDescent,
    (False, True): JointDrop,
}
"""By whether there is a wrist sensor, and whether the object is to fall."""


class PlacingSequence:
    """Runs one goal at a time, and remembers what the next must know."""

    def __init__(
        self,
        arm: Arm,
        scene_map: MapAccess | None,
        show: Callable[[PlannedPlacement], None] = lambda job: None,
    ) -> None:
        """With no `scene_map` the caller vouches for every path. `show` is given each motion plan
        before the arm sets out on it."""
        self.arm = arm
        self.map = scene_map
        self.show = show
        self.aftermath: Aftermath | None = None
        self.grip: Command | None = None
        """The last command to the gripper."""

    def place(
        self,
        robot_model: RobotModel,
        goal: Goal,
        enter: Callable[[Phase], None] = lambda phase: None,
    ) -> PlacementResult:
        """Sets the held object down. It never raises, and stops the arm before it returns.

        Args:
            robot_model: The arm, its gripper and their settings.
            goal: The held object, and the spots in the base frame.
            enter: Called as each phase begins.

        Returns:
            How it ended, and who has the object now.
        """
        outcome = PlacementResult()
        placement = None
        try:
            placement = Placement(self, SafetyMonitor(self.arm, robot_model), goal, outcome, enter)
            placement.run()
        except Fault as fault:
            outcome.code = fault.code
            outcome.message = str(fault)
            if isinstance(fault, Unseen):
                outcome.unseen = fault.places
                outcome.next_view = fault.view
        except InputError as error:
            outcome.code = Code.INVALID_REQUEST
            outcome.message = str(error)
        except Exception as error:
            outcome.code = Code.UNKNOWN
            outcome.message = f"an error in Setdown: {error!r}"
            outcome.trace = traceback.format_exc()
        finally:
            if placement is not None:
                placement.finish()
        return outcome


class Placement:
    """One goal, from its checks to its end."""

    def __init__(
        self,
        sequence: PlacingSequence,
        safety: SafetyMonitor,
        goal: Goal,
        outcome: PlacementResult,
        enter: Callable[[Phase], None],
    ) -> None:
        self.sequence = sequence
        self.arm = sequence.arm
        self.safety = safety
        self.robot_model = safety.robot_model
        self.motion = MotionExecutor(safety)
        self.scene = SceneMonitor(self.motion)
        self.goal = goal
        self.outcome = outcome
        self.enter = enter
        self._before = self._recall()
        self._has_new_zero = True
        self._moved_with: HeldObject | None = None

    def run(self) -> None:
        safety = self.safety
        self.enter(Phase.PLAN)
        self._check_hand()
        job = self._plan()
        self.outcome.pose = job.motion_plan.pose
        self.sequence.show(job)
        self.scene.follow(job)
        self.scene.check_age()
        self._check_robot(job.held, job.motion_plan.pose[:3, 2])
        start = job.motion_plan.back_out[0]
        if job.carrying.displacement(safety.joints, start) > self.motion.settings.arm_clearance / 2:
            raise Fault(Code.NOT_READY, "the arm moved while its motion was being planned")
        if self.goal.dry_run:
            self.outcome.message = "the path is free; nothing was moved"
            return
        safety.watch_scene = self.scene.watch
        self._moved_with = job.held
        self._back_out(job)
        if not self.goal.descend_only:
            self.enter(Phase.APPROACH)
            self.motion.travel(job.motion_plan.approach, job.carrying)
            self.motion.follow(job.motion_plan.entry, job.carrying)
        descent = self._lower(job)
        if descent.height > min(safety.contact.look_again_height, safety.contact.height_tolerance):
            descent = self._look_and_lower_again(job, descent)
        self.outcome.pose = job.motion_plan.pose @ rigid(translation=(0.0, 0.0, descent.height))
        letting_go = LettingGo(self.scene, self.sequence.map, job, self.outcome)
        try:
            letting_go.run(descent.sign, self.enter)
        finally:
            self.sequence.grip = letting_go.grip

    def finish(self) -> None:
        """Stops the arm, and notes how the robot is left."""
        outcome = self.outcome
        safety = self.safety
        safety.watch_scene = lambda: None  # A cycle would keep the goal's scan and voxels alive.
        if not self.motion.stop(must_yield=outcome.code in (Code.FORCE_LIMIT, Code.OBSTACLE)):
            outcome.message += "; the arm was not seen to stop, though all it was sent ends in 3 cm"
            if outcome.code not in (Code.SENSOR_FAULT, Code.UNKNOWN):
                outcome.code = Code.CONTROLLER_FAULT
        if outcome.code == Code.OBJECT_LOST:
            outcome.holder = Holder.NOBODY
        if self._moved_with is not None:
            positions = self.arm.joints().positions
            self.sequence.aftermath = Aftermath(
                self.arm.now(),
                self.robot_model.tool_pose(positions),
                safety.gap,
                outcome.holder,
                self.goal.held,
                self._moved_with,
                safety.wrist,
            )

    def _recall(self) -> Aftermath | None:
        before = self.sequence.aftermath
        if before is None or abs(before.gap - self.safety.gap) > SLIP / 2:
            return None
        is_unmoved = np.abs(before.tool_pose - self.safety.tool_pose).max() < UNMOVED
        return before if is_unmoved else None

    def _check_hand(self) -> None:
        """Fingers that stand apart may hold something else, or nothing."""
        gap = self.safety.gap
        if self.sequence.grip is not None and self.sequence.grip.is_outstanding:
            raise Fault(Code.GRIPPER_FAULT, "the gripper has not finished its last command")
        last = None if self._before is None else self._before.holder
        if last == Holder.UNKNOWN:
            raise Fault(
                Code.NOT_HOLDING,
                "the gripper may still be told to open; grip anew, and lift the object",
            )
        has_let_go = last == Holder.TABLE
        shut, widest = self.robot_model.hand.gaps[[0, -1]]
        if has_let_go or not shut + EMPTY_GAP < gap < widest - EMPTY_GAP / 2:
            self.outcome.holder = Holder.NOBODY
        if has_let_go:
            raise Fault(Code.NOT_HOLDING, "the gripper has not closed since it let go")
        check_width(self.goal.held, gap, shut)
        self.outcome.holder = Holder.GRIPPER
        self.safety.held_gap = gap

    def _plan(self) -> PlannedPlacement:
        goal = self.goal
        if goal.refusal or not (goal.spots or goal.may_look):
            raise goal.refusal or Fault(Code.NO_SPOT, NO_SPOTS)
        held = self._grasped()
        check_fit(self.robot_model, held, self._positions())
        goal = replace(goal, held=held)
        if self.sequence.map is None or goal.descend_only:
            return self.prepare(goal)
        return Looking(self, self.motion, self.scene, self.sequence.map).until_planned(goal)

    def prepare(self, goal: Goal, hopes: bool = False) -> PlannedPlacement:
        """From where the arm is now."""
        positions = self._positions()
        return prepare(self.robot_model, goal, positions, self.sequence.map, self.between, hopes)

    def between(self) -> None:
        """Takes in what has come while a motion is being planned."""
        self.arm.wait()
        self.arm.check_wanted()

    def set_out_to_look(self, held: HeldObject, up: np.ndarray) -> None:
        self._check_robot(held, up)
        self.safety.watch_scene = self.scene.watch
        self._moved_with = held
        self.enter(Phase.LOOK)

    def _positions(self) -> Positions:
        arm = dict(zip(self.robot_model.chain.names, self.safety.joints, strict=True))
        return {**self.arm.joints().positions, **arm}

    def _grasped(self) -> HeldObject:
        """A retry keeps the grasp: the arm may have stopped with the object leaning or hidden."""
        goal = self.goal
        if self._before is not None and self._before.asked.is_like(goal.held):
            return self._before.held
        up = goal.spots[0].pose[:3, 2] if goal.spots else np.array([0.0, 0.0, 1.0])
        hand = self.robot_model.hand
        middle = hand.middle(self.safety.gap)
        held = goal.held.grasped(self.safety.tool_pose, up, hand.closing_axis, middle)
        scan = self.arm.scan()
        if scan is None or {*self.robot_model.sensed_joints} - {*scan.positions}:
            return held
        shown = self.robot_model.tool_pose(scan.positions)
        gap = self.robot_model.hand.gap(scan.positions[self.robot_model.hand.joint])
        # An older scan may be from before the object was picked up.
        is_current = np.abs(shown - self.safety.tool_pose).max() < UNMOVED
        is_current &= abs(gap - self.safety.gap) < SLIP
        return measured(self.robot_model, held, scan) if is_current else held

    def _check_robot(self, held: HeldObject, up: np.ndarray) -> None:
        """Proves the controllers and the sensors alive, and zeroes the wrist, once for each goal."""
        safety = self.safety
        before = self._before
        self.arm.check_controllers()
        if self._moved_with is None:
            safety.wrist.carry(held.mass, up)
        safety.listen()
        limit = self.robot_model.settings.evidence.max_evidence_age
        if self._moved_with is not None:
            self._has_new_zero = False
        elif before is not None and self.arm.now() - before.time < limit:
            self._has_new_zero = False
            safety.wrist.take_zero_of(before.wrist)
        else:
            self._zero(held, up)

    def _zero(self, held: HeldObject, up: np.ndarray) -> None:
        heaviest = self.robot_model.hand.mass + (held.mass or UNKNOWN_MASS)
        self.safety.wrist.zero(STILL_TIME, up, heaviest)

    def _back_out(self, job: PlannedPlacement) -> None:
        """Lifts an object that may be touching something. The force may fall, but hardly rise."""
        safety = self.safety
        line = job.motion_plan.back_out
        if len(line) < 2:
            return
        self.enter(Phase.BACK_OUT)
        safety.limit = max(safety.limit, safety.wrist.size() + safety.contact.touch_force)
        self.motion.ease_off()
        self.motion.follow(np.vstack([self.motion.set_point, line[1:]]), job.carrying)
        safety.limit = safety.contact.force_limit
        if self._has_new_zero:  # The zero may have been taken in contact.
            safety.pause(STILL_TIME + safety.contact.stop_delay)
            self._zero(job.held, job.motion_plan.pose[:3, 2])

    def _lower(self, job: PlannedPlacement) -> Descent:
        has_wrench = self.safety.contact.contact_source == "wrench"
        kind = DESCENTS[has_wrench, bool(job.motion_plan.fall)]
        descent = kind(self.motion, job.motion_plan, job.held)
        try:
            descent.run(self.enter)
        finally:
            self.outcome.peak_force = max(self.outcome.peak_force, descent.peak)
        self.scene.catch_up(descent.touched_at)
        if not descent.is_carried():
            raise Fault(Code.OBSTACLE, "what carried the object has given way")
        return descent

    def _look_and_lower_again(self, job: PlannedPlacement, first: Descent) -> Descent:
        """The second touch must be no higher than the first."""
        height = first.height
        if not self.scene.has_scans:
            check_unseen_touch(height, self.safety.contact)
            return first
        assert self.sequence.map is not None
        looking = Looking(self, self.motion, self.scene, self.sequence.map)
        SecondLook(self.motion, self.scene, job).run(first, looking.show_spot, self.enter)
        second = self._lower(job)
        if second.height > height + SAME_HEIGHT:
            higher = f"{1000 * (second.height - height):.0f} mm higher than the first"
            raise Fault(Code.OBSTACLE, f"the second touch on the spot was {higher}")
        return second
