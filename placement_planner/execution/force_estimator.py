"""From a wrist sensor's readings to the force that the surroundings put on the hand."""

import math

import numpy as np

from placement_planner.execution.arm import Arm, ForceReadings
from placement_planner.execution.force_source import ForceSource, check_age
from placement_planner.execution.settings import ContactSettings
from placement_planner.faults import Code, Fault
from placement_planner.robot.dynamics import GRAVITY

SMOOTHING = 0.025
"""Seconds over which readings are averaged."""
KEPT = 0.6
"""Seconds of readings that are remembered."""
SPIKE = 5.0
"""Standard deviations of the noise that a single reading is not believed."""
JOLT = 80.0
"""Newtons, for each metre a second, that the hand's own inertia may put on a single reading."""
DRIFT_SHARE = 0.5
"""Of `force_limit`: the most by which the bias is taken to have drifted."""
NOISE_MEMORY = 0.02
"""Seconds over which the noise may be correlated, unless it is seen not to be."""


class ForceEstimator(ForceSource):
    """A reading is a bias that turns with the tool, plus a weight that points down, plus the force.

    Bias and weight are taken once, from a free hand. Forces are newtons in the base frame, with the
    sensor's own sign.
    """

    def __init__(self, contact: ContactSettings, now: float) -> None:
        self.contact = contact
        self.force = np.zeros(3)
        """Smoothed."""
        self.batch = np.zeros((1, 3))
        """The newest readings, one by one."""
        self.noise = 0.0
        """The standard deviation of one reading, along one axis."""
        self.period = 0.0
        """Seconds between two new values."""
        self.age = 0.0
        """Seconds from the newest reading's stamp to its arrival."""
        self._up = np.array([0.0, 0.0, 1.0])
        self._bias = np.zeros(3)
        self._weight = 0.0
        self._drift = np.zeros(3)
        self._rotation = np.eye(3)
        self._memory = NOISE_MEMORY
        self.listen(now)

    def listen(self, now: float) -> None:
        self._stamps = np.empty(0)
        self._readings = np.empty((0, 3))
        self._heard = now
        self._changed = now
        self._repeats = 0

    def update(self, arm: Arm, joints: np.ndarray, tool_pose: np.ndarray) -> None:
        self.add(arm.forces(), tool_pose[:3, :3], arm.now())

    def add(self, readings: ForceReadings, rotation: np.ndarray, now: float) -> None:
        """Takes in readings made at a rotation of the tool. Raises if the sensor has failed."""
        if len(readings.stamps):
            if not math.isfinite(readings.forces.sum()):
                raise Fault(Code.SENSOR_FAULT, "the wrench is not a finite number")
            self._note_changes(readings, now)
            first = np.searchsorted(self._stamps, readings.stamps[-1] - KEPT)
            self._stamps = np.concatenate([self._stamps[first:], readings.stamps])
            self._readings = np.concatenate([self._readings[first:], readings.forces])
            self._rotation = rotation
            self.batch = self._external(readings.forces)
            self.force = self.mean(SMOOTHING)
            self._follow_drift(min(now - self._heard, SMOOTHING))
            self._heard = now
            self.age = now - float(readings.stamps[-1])
        self._check_alive(now)

    def mean(self, seconds: float) -> np.ndarray:
        """The force over the last so many seconds."""
        return self._external(self._mean_reading(seconds))

    def quiet_for(self, now: float) -> float:
        """Seconds since the sensor last gave a new value."""
        return now - self._changed

    def zero(self, seconds: float, up: np.ndarray, heaviest: float) -> None:
        """Takes the last so many seconds for those of a free, still hand.

        One pose cannot tell weight from bias. All that is vertical counts as weight, up to that of
        `heaviest` kilograms, so a tilt errs only by its angle times the bias.
        """
        reading = self._mean_reading(seconds)
        tool_up = up @ self._rotation
        self._up = up
        self._weight = float(np.clip(reading @ tool_up, -GRAVITY * heaviest, GRAVITY * heaviest))
        self._bias = reading - self._weight * tool_up
        self._drift = np.zeros(3)
        self.force = np.zeros(3)
        self.batch = np.zeros((1, 3))
        self.is_zeroed = True

    def take_zero_of(self, other: "ForceEstimator") -> None:
        self._up = other._up
        self._weight = other._weight
        self._bias = other._bias
        self._drift = other._drift
        self.force = self.mean(SMOOTHING)
        self.batch = self.force[None]
        self.is_zeroed = True

    def unload(self, seconds: float, sign: float, heaviest: float) -> None:
        """Allows for an object of at most `heaviest` kilograms having left the hand. If no touch
        has told the sensor's `sign`, that is 0, and the lost weight tells it."""
        change = float((self.mean(seconds) - self._drift) @ self._up)
        sign = sign or math.copysign(1.0, change)
        self._weight += sign * float(np.clip(sign * change, 0.0, GRAVITY * heaviest))
        self.force = self.mean(SMOOTHING)
        self.batch = self.force[None]

    def measure_noise(self, seconds: float) -> None:
        readings = self._since(seconds)
        is_new = np.append(True, np.diff(readings, axis=0).any(axis=1))
        values = readings[is_new] - readings.mean(axis=0)
        self.period = seconds / len(values)
        variance = float(np.mean(values**2))
        likeness = float(np.sum(values[1:] * values[:-1]) / (np.sum(values**2) + 1e-12))
        is_white = likeness < 0.25
        self._memory = self.period / 2 if is_white else max(NOISE_MEMORY, self.period)
        # A short record of slow noise shows less than all of it.
        self.noise = math.sqrt(variance / max(1 - 2 * self._memory / seconds, 0.5))

    def noise_of_mean(self, seconds: float) -> float:
        """The standard deviation of `mean`, along one axis."""
        spans = seconds / self._memory
        return self.noise * math.sqrt(2 * (spans - 1 + math.exp(-spans))) / spans

    def size(self, speed: float = 0.0) -> float:
        """The newtons that count against the limit, on a tool that moves at so many metres a second.

        Drift may have hidden a push, or a push may have passed for drift, so it is the larger of
        the force with and without it. One reading is enough, unless noise or a jolt explains it.
        """
        single = math.sqrt((self.batch**2).sum(axis=1).max()) - SPIKE * self.noise - JOLT * speed
        return max(math.hypot(*self.force), math.hypot(*(self.force - self._drift)), single)

    def _external(self, readings: np.ndarray) -> np.ndarray:
        return (readings - self._bias) @ self._rotation.T - self._weight * self._up

    def _since(self, seconds: float) -> np.ndarray:
        return self._readings[np.searchsorted(self._stamps, self._stamps[-1] - seconds) :]

    def _mean_reading(self, seconds: float) -> np.ndarray:
        readings = self._since(seconds)
        return readings.sum(axis=0) / len(readings)

    def _follow_drift(self, seconds: float) -> None:
        miss = self.force - self._drift
        size = math.hypot(*miss)
        if self.is_zeroed and 0 < size < self.contact.touch_force + 2 * self.noise:
            drift = self._drift + miss * min(self.contact.wrench_drift * seconds / size, 1.0)
            if math.hypot(*drift) < DRIFT_SHARE * self.contact.force_limit:
                self._drift = drift

    def _note_changes(self, readings: ForceReadings, now: float) -> None:
        """A broadcaster stamps a dead sensor's last value anew, so only a change shows life."""
        newest = readings.forces[-1].tolist()
        if len(self._readings) and newest == self._readings[-1].tolist():
            self._repeats += len(readings.stamps)
        else:
            self._repeats = 0
            self._changed = now

    def _check_alive(self, now: float) -> None:
        timeout = self.contact.sensor_timeout
        if (silence := now - self._heard) > timeout:
            raise Fault(Code.SENSOR_FAULT, f"the wrench has been silent for {silence:.2f} s")
        if len(self._stamps):
            check_age("the wrench is", self.age, timeout)
        if self.quiet_for(now) > timeout and self._repeats > 5:
            raise Fault(
                Code.SENSOR_FAULT,
                "the wrench is stale: it repeats one value, which a live sensor never does",
            )
