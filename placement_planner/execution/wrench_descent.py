"""Finding the table with a wrist sensor, by pressing and lifting."""

import math

import numpy as np

from placement_planner.execution.force_estimator import SMOOTHING, SPIKE, ForceEstimator
from placement_planner.execution.guarded_descent import STRAY_SHARE, Descent, Sample
from placement_planner.execution.motion_executor import MotionExecutor
from placement_planner.execution.safety_monitor import STILL_TIME
from placement_planner.faults import Code, Fault
from placement_planner.motion.motion_plan import MotionPlan
from placement_planner.robot.dynamics import GRAVITY
from placement_planner.robot.held_object import HeldObject

SIGMAS = 4.0
"""Standard deviations of the noise by which a force must stand out."""
SHORTEST_MEAN, LONGEST_MEAN = 0.05, 0.4
"""Seconds over which the force on the still arm is averaged. More noise needs more."""
LEAST_QUIET = 0.03
"""Seconds without a new reading after which the descent waits for one."""
LONGEST_PROBE, LONGEST_PUSH, LONGEST_STEP = 0.003, 0.012, 0.001
"""Metres that one probe moves the tool, that it moves a soft arm's set point, and one step."""


class WrenchDescent(Descent):
    """A change of force stops the arm, which then probes. A table's force rises on the way down and
    falls on the way up, within a fraction of a millimetre. A cable's, or a drifting bias, does not.
    """

    def __init__(self, motion: MotionExecutor, motion_plan: MotionPlan, held: HeldObject) -> None:
        super().__init__(motion, motion_plan, held)
        assert isinstance(self.safety.wrist, ForceEstimator)
        self.wrist = self.safety.wrist
        self._mass = held.mass or 0.0
        self._give = 1 / self._stiffness
        """Metres of the set point for each newton, as last felt."""

    def is_carried(self) -> bool:
        return self._support(self.wrist.mean(self._mean_time)) > self._needed / 2

    def _calibrate(self) -> None:
        contact = self.contact
        wrist = self.wrist
        self.safety.pause(STILL_TIME + contact.stop_delay)
        wrist.measure_noise(STILL_TIME)
        self._baseline = self._first_baseline = wrist.mean(STILL_TIME)
        self.threshold = max(contact.touch_force, SIGMAS * wrist.noise_of_mean(SMOOTHING))
        if self.threshold > contact.force_limit / 2:
            raise Fault(
                Code.SENSOR_FAULT,
                f"the wrench has {wrist.noise:.1f} N of noise, too much for force_limit",
            )
        for self._mean_time in np.geomspace(SHORTEST_MEAN, LONGEST_MEAN, 7).tolist():
            scatter = math.sqrt(2) * wrist.noise_of_mean(self._mean_time)
            if SIGMAS * scatter < 0.75 * contact.touch_force:
                break
        self._rise = max(0.75 * contact.touch_force, SIGMAS * scatter)
        weight = min(0.8 * GRAVITY * self._mass, contact.force_limit / 3)
        self._needed = max(contact.touch_force, self._rise, weight)
        self._delay = contact.stop_delay + max(wrist.age + wrist.period - 0.02, 0.0)
        room = contact.force_limit - self.threshold
        self._speed = room / (self._stiffness * self._delay)

    def _lower(self, depth: float, speed: float) -> bool:
        while self.sent < depth - 1e-5:
            if self._move(depth, speed, self._baseline, self.threshold):
                break
            self.touched_at = self.safety.arm.now()
            sample = self._sample()
            if self._felt(sample.force - self._baseline) > self.threshold / 2 and self._probe(
                sample
            ):
                return True
        return False

    def _probe(self, sample: Sample) -> bool:
        """Presses and lifts by turns. Returns False if the force does not follow the travel."""
        pressing = abs(float((sample.force - self._baseline) @ self.up))
        has_room = pressing + 2 * self._rise < 0.6 * self.contact.force_limit
        signs = set()
        firmness = 0.0
        for direction in (1, -1, 1) if has_room else (-1, 1):
            before = sample
            sample = self._push(before, direction, self._rise)
            change = float((sample.force - before.force) @ self.up)
            signs.add(math.copysign(1.0, direction * change))
            if abs(change) < self._rise / 2 or len(signs) > 1:
                self._accept_stray(sample.force)
                return False
            firmness = max(firmness, abs(change) / (sample.travel_from(before) + 1e-6))
        self.sign = signs.pop()
        self.firmness = firmness
        self.stiffness = 1 / self._give
        if firmness < self._least_firmness:
            raise self._obstacle(f"something softer than a table ({firmness / 1000:.1f} N/mm)")
        if self.contact.wrench_sign == -self.sign:
            raise Fault(
                Code.OBSTACLE,
                "something pulls the object down; or is wrench_sign the wrong way round?",
            )
        if (lacking := self._needed - self._support(sample.force)) > 0:
            sample = self._push(sample, 1, max(lacking, self._rise / 2))  # Less is lost in noise.
        support = self._support(sample.force)
        sideways = self._sideways(sample.force - self._baseline)
        if sideways > 1.5 * (support + self.threshold):
            raise Fault(
                Code.OBSTACLE, f"something pushes the object from the side, with {sideways:.0f} N"
            )
        if support < 0.8 * self._needed:
            raise self._obstacle("something that gives way")
        return True

    def _push(self, start: Sample, direction: int, wanted: float) -> Sample:
        """Steps down (1) or up (-1) until the force has changed by `wanted` newtons, or plainly
        will not. The first step is small enough for the stiffest arm."""
        origin = self.sent
        farthest = max(LONGEST_PROBE, wanted / self._least_firmness)
        step = min(1.3 * wanted * self._give, LONGEST_STEP)
        while True:
            depth = min(self.sent + direction * step, self.motion_plan.descent.length)
            if abs(depth - self.sent) < 1e-6:
                return self._sample()
            self._move(depth, self.contact.touch_speed, start.force, wanted + self.threshold)
            sample = self._sample()
            change = abs(float((sample.force - start.force) @ self.up))
            pushed = abs(self.sent - origin)
            if change >= wanted:
                self._give = pushed / change
                return sample
            if sample.travel_from(start) > farthest or pushed > LONGEST_PUSH:
                self._give = 1 / self._stiffness
                return sample
            estimate = (1.3 * wanted - change) * pushed / (change + 1e-6)
            step = min(max(estimate, 1e-5), 2.5 * max(step, 1e-5), LONGEST_STEP)

    def _accept_stray(self, force: np.ndarray) -> None:
        """Takes a force that travel does not change for the new baseline, within a bound."""
        self._baseline = force
        self._give = 1 / self._stiffness
        stray = float(np.linalg.norm(force - self._first_baseline))
        if stray > STRAY_SHARE * self.contact.force_limit:
            raise self._obstacle(f"something that pushes with {stray:.0f} N but is no table,")

    def _move(self, depth: float, speed: float, baseline: np.ndarray, change: float) -> bool:
        """Returns False if it stopped early: for a `change` in newtons, or for want of readings."""
        wrist = self.wrist
        quiet = max(LEAST_QUIET, 2.5 * wrist.period) - 1e-6

        def must_stop() -> bool:
            self.peak = max(self.peak, float(np.linalg.norm(wrist.force - self._first_baseline)))
            single = float(np.abs((wrist.batch - baseline) @ self.up).max()) - SPIKE * wrist.noise
            is_felt = max(self._felt(wrist.force - baseline), single) >= change
            return is_felt or wrist.quiet_for(self.safety.arm.now()) > quiet

        return self._slide(depth, min(speed, self._speed), must_stop)

    def _sample(self) -> Sample:
        safety = self.safety
        safety.pause(self._delay + self._mean_time)
        while self.wrist.quiet_for(safety.arm.now()) > max(LEAST_QUIET, 2 * self.wrist.period):
            safety.pause(self._mean_time)
        force = self.wrist.mean(self._mean_time)
        self.peak = max(self.peak, float(np.linalg.norm(force - self._first_baseline)))
        return Sample(self._heights(), force)

    def _support(self, force: np.ndarray) -> float:
        return self.sign * float((force - self._baseline) @ self.up)

    def _sideways(self, force: np.ndarray) -> float:
        return math.sqrt(max(float(force @ force - (force @ self.up) ** 2), 0.0))

    def _felt(self, force: np.ndarray) -> float:
        """Two axes of noise lie sideways, so a force there counts for less."""
        return max(abs(float(force @ self.up)), self._sideways(force) / 1.5)
