"""A model of a wrist force-torque sensor, or of a robot's own estimate of that wrench."""

import numpy as np

from clutter_perception.geometry import unit
from setdown.simulation.robot.hardware import DriveSettings
from setdown.simulation.robot.world import TICK, World

NOISE_SHARES = np.array([1, 1, 1, 0.05, 0.05, 0.05])
"""Of the noise, for the force in newtons and the torque in newton metres."""
SINGULAR = 0.02
"""The least singular value of the tool's Jacobian under which an estimate is exactly zero."""


class WristSensor:
    def __init__(self, world: World, rng: np.random.Generator) -> None:
        self.world = world
        self.hardware = world.hardware
        self.count = round(self.hardware.wrench_rate * TICK)
        """Readings in one tick."""
        self._rng = rng
        self._bias, self._drift = unit(rng.normal(size=(2, 3)))
        self._couplings = rng.normal(0, 0.5, (3, len(world.joints)))
        self._noise = rng.normal(size=6)
        self._filtered: np.ndarray | None = None
        self._largest_load = np.zeros(3)
        self._is_singular = False
        self._last = np.zeros((self.count, 6))
        self._offsets = TICK * (np.arange(1, self.count + 1) / self.count - 1)

    def read(
        self, settings: DriveSettings, now: float, age: float
    ) -> tuple[np.ndarray, np.ndarray]:
        """The stamps and the wrenches (n, 6), in the sensor's frame, of the tick that ended `now`,
        `age` seconds after the robot started."""
        fault = settings.wrench_fault
        if fault == "silent":
            return np.empty(0), np.empty((0, 6))
        if fault == "frozen":
            self._last = np.tile(self._last[-1], (self.count, 1))
        else:
            self._last = self._measure(settings, age)
        stamps = now + self._offsets - (1.0 if fault == "late" else 0.0)
        return stamps, self._last * np.nan if fault == "nan" else self._last

    def _measure(self, settings: DriveSettings, age: float) -> np.ndarray:
        world = self.world
        hardware = self.hardware
        wrenches = np.repeat(world.wrenches, self.count // len(world.wrenches), axis=0)
        if hardware.omits_hand:
            wrenches[:, :3] -= world.hand_weight
        if hardware.wrench_filter:
            before = wrenches[0] if self._filtered is None else self._filtered
            kept = self._kept(hardware.wrench_filter)
            wrenches = _first_order(before, (1 - kept) * wrenches, kept)
            self._filtered = wrenches[-1].copy()
        kept = self._kept(settings.noise_memory)
        fresh = np.sqrt(1 - kept**2) * self._rng.normal(size=(self.count, 6))
        noise = _first_order(self._noise, fresh, kept)
        self._noise = noise[-1]
        wrenches += settings.wrench_noise * NOISE_SHARES * noise
        wrenches[:, :3] += self._offset(settings, age)
        if hardware.is_estimate and round(age / TICK) % 5 == 0:
            self._is_singular = world.least_singular_value() < SINGULAR
        if self._is_singular:
            return np.zeros_like(wrenches)
        return -wrenches if settings.wrench_reversed != hardware.is_estimate else wrenches

    def _offset(self, settings: DriveSettings, age: float) -> np.ndarray:
        hardware = self.hardware
        offset = settings.wrench_bias * self._bias + settings.bias_drift * age * self._drift
        if hardware.pose_bias:
            offset += hardware.pose_bias * np.sin(self._couplings @ self.world.joints)
        if hardware.hysteresis:
            if self.world.contact_force**2 > self._largest_load @ self._largest_load:
                self._largest_load = self.world.contact_in_sensor
            offset += hardware.hysteresis * self._largest_load
        return offset

    def _kept(self, seconds: float) -> float:
        """The share of a first-order system's state that lasts from one reading to the next."""
        return float(np.exp(-TICK / self.count / seconds)) if seconds else 0.0


def _first_order(state: np.ndarray, inputs: np.ndarray, kept: float) -> np.ndarray:
    """Each row is `kept` times the one before, plus its input."""
    if not kept:
        return inputs
    powers = kept ** np.arange(1, len(inputs) + 1)[:, None]
    return powers * (state + np.cumsum(inputs / powers, axis=0))
