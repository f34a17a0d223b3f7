"""Finding the table with the joints alone, by touching it twice."""

from collections.abc import Callable

import numpy as np

from placement_planner.execution.guarded_descent import STRAY_SHARE, Descent, Sample
from placement_planner.execution.joint_load import SMOOTHING, FollowingLoad, JointLoad
from placement_planner.execution.motion_executor import MotionExecutor
from placement_planner.execution.safety_monitor import STILL_TIME
from placement_planner.faults import Code, Fault
from placement_planner.motion.motion_plan import MotionPlan
from placement_planner.robot.held_object import HeldObject

SIGMAS = 5.0
"""Standard deviations of the noise by which a touch must stand out."""
UNEVEN_FRICTION = 0.1
"""The share by which friction changes as the gears turn."""
DRIFT_TRAVEL, FOLLOWING_TRAVEL = 0.02, 0.002
"""The baseline may drift by one threshold over the first of these metres of travel, and otherwise
follows the force within the second."""
LIFT = 0.002
"""Metres of free travel before the second touch."""
SAME_HEIGHT = 0.0015
ENCODER_DOUBT = 0.00025
"""Metres of travel that the steps of a servo's encoders may hide."""
MOST_TOUCHES = 8
NEARLY = 0.75
"""Of `table_stiffness`: a first press that is so firm is repeated. It also seats the object in the
grip, and that passes for softness."""
CAREFUL = 0.35
"""The share of the speed at which the arm goes for a touch that it expects."""
STUCK = 1.7
"""The factor by which an arm is stiffer while friction holds some of its joints."""
STARTING, JOLT = 0.3, 2.5
"""For so many seconds the motors' inertia shows in the force, and a touch needs so many thresholds."""
GONE = 0.6
"""The share of the threshold under which a force counts as gone."""
BORNE = 0.35
"""The least share of a touch's force that the joints must show in the pattern of their levers."""
PRESS, SERVO_PRESS = 0.75, 3.8
"""Thresholds by which the second touch presses on. A servo arm must see past its encoders' steps."""
PRESS_SPEED = 0.02
"""The most metres a second of its set point in that press, which is felt late."""


class JointDescent(Descent):
    """A rise of the force stops the arm, which lifts the object and comes down again. At a table
    the force has gone meanwhile, returns at the same height, and then rises steeply with travel.

    Friction turns round with the motion, and is anything at rest. So forces are compared only on
    the way down, after a run-in.
    """

    def __init__(self, motion: MotionExecutor, motion_plan: MotionPlan, held: HeldObject) -> None:
        super().__init__(motion, motion_plan, held)
        assert isinstance(self.safety.wrist, JointLoad)
        self.load = self.safety.wrist
        self._baseline: np.ndarray | None = None
        """The joints' torques in free travel."""
        self._stray = 0.0
        self._touches = 0

    def is_carried(self) -> bool:
        """The object must not have sunk, and the force must be there as the arm goes on."""
        deepest = min(self.sent + self._run_in, self._deepest)
        is_felt = self._go(deepest, self._careful, lambda: self._rise() > self.threshold / 2)
        return is_felt and self._height() > self._carried_at - SAME_HEIGHT

    def go_back_up(self) -> None:
        """Slowly, until the object is clear."""
        self._lift()
        super().go_back_up()

    def _calibrate(self) -> None:
        contact = self.contact
        load = self.load
        self.safety.pause(STILL_TIME + contact.stop_delay)
        load.measure_noise(STILL_TIME)
        load.go_along(self.motion_plan.descent, self.sent)
        friction = float(np.abs(load.shares()) @ load.friction)
        self.threshold = max(
            contact.touch_force, SIGMAS * load.upward_noise(), UNEVEN_FRICTION * friction
        )
        if self.threshold > contact.force_limit / 2:
            raise Fault(
                Code.SENSOR_FAULT,
                f"the joints feel no touch under {self.threshold:.1f} N here, too much for force_limit",
            )
        delay = contact.stop_delay + SMOOTHING / 2 + load.period
        self._speed = (contact.force_limit - self.threshold) / (STUCK * self._stiffness * delay)
        self._careful = min(contact.touch_speed, CAREFUL * self._speed)
        self._run_in = 1.5 * load.play() + 0.0005
        # A servo's set point must pass the lowest table by as much as the arm then trails it.
        is_servo = isinstance(load, FollowingLoad)
        trailing = self._run_in + self.threshold / self._stiffness if is_servo else 0.0
        self._deepest = self.motion_plan.descent.length + trailing

    def _lower(self, depth: float, speed: float) -> bool:
        length = self.motion_plan.descent.length
        depth = self._deepest if depth >= length > self.motion_plan.drop else depth
        while self._feel_down(depth, min(speed, self._speed)):
            self.touched_at = self.safety.arm.now()
            touched = self._height()
            self._lift()
            if self._touch_again(touched):
                return True
        return False

    def _feel_down(self, depth: float, speed: float) -> bool:
        """Goes toward a depth. Returns whether a rise of the force stopped it."""
        has_run_in = self._running_in()
        plan = self.motion_plan
        bottom = plan.fall + plan.drop - plan.descent.length - SAME_HEIGHT
        lowest = self._height()
        began = self.safety.arm.now()

        def is_felt() -> bool:
            nonlocal lowest
            travel = max(lowest - self._height(), 0.0)
            lowest -= travel
            if has_run_in():
                self._follow(travel)
            if lowest < bottom:
                return True
            is_starting = self.safety.arm.now() < began + STARTING
            return self._rise() > self.threshold * (JOLT if is_starting else 1.0)

        return self.sent < depth - 1e-5 and self._go(depth, speed, is_felt) and lowest >= bottom

    def _follow(self, travel: float) -> None:
        """Lets the baseline drift after the force, over so many metres of travel."""
        if self._baseline is None or self._rise() < -self.threshold:
            self._baseline = self.load.torques()
        most = self.threshold * travel / DRIFT_TRAVEL
        share = min(travel / FOLLOWING_TRAVEL, most / (abs(self._rise()) + 1e-9), 1.0)
        self._baseline = self._baseline + share * (self.load.torques() - self._baseline)

    def _lift(self) -> None:
        self._touches += 1
        if self._touches > MOST_TOUCHES:
            raise self._obstacle("something that does not stay put,")
        clear = self._height() + self._run_in + LIFT
        self.motion.ease_off()
        self._go(0.0, self.contact.descent_speed, lambda: self._height() > clear)
        if self._height() < clear - self._run_in - LIFT / 2:
            raise self._obstacle("something that it cannot be lifted from,")

    def _touch_again(self, touched: float) -> bool:
        """Comes down in one motion. Returns whether the object is firmly carried at the height of
        the first touch; if not, the force that is left becomes the baseline."""
        has_run_in = self._running_in()
        free: np.ndarray | None = None
        """The torques once the force had gone."""
        first: Sample | None = None
        steep = last = self._sample()
        is_servo = isinstance(self.load, FollowingLoad)
        wanted = 0.0 if is_servo else PRESS * self.threshold
        steady = self.safety.arm.now() + STARTING
        """Until then, the braking of the lift may look like a touch."""

        def is_decided() -> bool:
            nonlocal free, first, steep, last
            last = self._sample()
            if free is None:
                if has_run_in() and self._rise() < GONE * self.threshold:
                    free = self.load.torques()
                is_early = self.safety.arm.now() > steady and self._rise() > JOLT * self.threshold
                return free is None and (has_run_in() or is_early)
            if first is None and self._rise() > self.threshold:
                first = last
            if first is None:
                return self._height() < touched - SAME_HEIGHT
            if self._gain(last, first) < wanted / 3:
                steep = last
            return self._is_pressed(first, wanted)

        if not self._go(self._deepest, self._careful, is_decided):
            return False
        if not has_run_in():  # The object has settled lower in the grip, and needs more lift.
            return False
        if free is not None and self.load.borne(free) < BORNE * self.load.upward(free):
            self._baseline = self.load.torques()  # It was friction, and will stay.
            return False
        if first is not None and isinstance(self.load, FollowingLoad):
            wanted = min(
                SERVO_PRESS * self.threshold, 0.65 * self.contact.force_limit - self.threshold
            )
            first, last = self._press_servos(self.load, wanted)
            steep = first
        is_same = first is not None and abs(first.heights.mean() - touched) < SAME_HEIGHT
        if first is None or not is_same or self._gain(last, first) < wanted / 2:
            self._accept_stray(float(last.force @ self.up))
            return False
        # The gears' ripple may have made the first part of the rise, just above the table.
        has_sunk = last.heights.mean() < steep.heights.mean()
        travel = has_sunk * last.travel_from(steep) + (ENCODER_DOUBT if is_servo else 1e-6)
        self.firmness = self._gain(last, steep) / travel
        if self.firmness < self._least_firmness:
            is_nearly = self.firmness > NEARLY * self._least_firmness
            if is_nearly and self._touches == 1:
                return False
            raise self._obstacle(f"something softer than a table ({self.firmness / 1000:.1f} N/mm)")
        self.stiffness = self._gain(last, steep) / max(last.sent - steep.sent, 1e-5)
        self._carried_at = self._height()
        return True

    def _press_servos(self, load: FollowingLoad, wanted: float) -> tuple[Sample, Sample]:
        """Samples before and under a press that turns no joint. It is then taken off, since the
        hand would jump as it lets go."""
        settling = self.contact.stop_delay + 2 * SMOOTHING
        speed = min(2 * self.contact.descent_speed, PRESS_SPEED)
        self.safety.pause(settling)
        first = self._sample()
        resting = self.motion.set_point
        line = np.array([resting, resting + load.pressing(1.2 * wanted)])
        self.motion.run(line, speed, until=lambda: self._is_pressed(first, wanted))
        self.safety.pause(settling)
        last = self._sample()
        self.motion.run(np.array([self.motion.set_point, resting]), speed)
        return first, last

    def _is_pressed(self, first: Sample, wanted: float) -> bool:
        """Whether the force has risen by `wanted` newtons since a sample, or plainly will not."""
        sample = self._sample()
        farthest = 2 * wanted / self._least_firmness + SAME_HEIGHT
        return self._gain(sample, first) >= wanted or sample.travel_from(first) > farthest

    def _accept_stray(self, force: float) -> None:
        """Puts so many newtons into the baseline, within a bound."""
        assert self._baseline is not None
        shares = self.load.shares()
        self._baseline = self._baseline - force * shares / (shares @ shares)
        self._stray += force
        if self._stray > STRAY_SHARE * self.contact.force_limit:
            raise self._obstacle(f"something that pushes with {self._stray:.0f} N but is no table,")

    def _running_in(self) -> Callable[[], bool]:
        """A test of whether the set point has gone far enough down from here for friction to be
        steady, and long enough ago for the mean to show that."""
        start = self._asked_depth()
        began = self.safety.arm.now()
        since = np.inf

        def has_run_in() -> bool:
            nonlocal since
            now = self.safety.arm.now()
            if self._asked_depth() > start + self._run_in:
                since = min(since, now)
            return now > max(since + self.contact.stop_delay, began + STARTING)

        return has_run_in

    def _go(self, depth: float, speed: float, until: Callable[[], bool]) -> bool:
        """Moves along the descent, and waits whenever the readings fail. Returns whether `until`
        stopped it."""
        safety = self.safety
        is_over = False

        def must_stop() -> bool:
            nonlocal is_over
            self.load.go_along(self.motion_plan.descent, self._depth_of(safety.tool_pose))
            is_over = until()
            return is_over or self.load.is_quiet(safety.arm.now())

        while not is_over and abs(depth - self.sent) > 1e-5:
            if self._slide(depth, speed, must_stop):
                break
            while self.load.is_quiet(safety.arm.now()):
                safety.tick()
        return is_over

    def _rise(self) -> float:
        """Newtons over the baseline."""
        if self._baseline is None:
            return 0.0
        rise = self.load.upward(self._baseline)
        self.peak = max(self.peak, rise)
        return rise

    def _sample(self) -> Sample:
        return Sample(self._heights(), self._rise() * self.up, self._asked_depth())

    def _gain(self, sample: Sample, start: Sample) -> float:
        return float((sample.force - start.force) @ self.up)
