"""Models of what an arm with no wrist sensor reports: encoder steps, and torques from current."""

import numpy as np

from setdown.simulation.robot.world import World

GAIN_ERROR = 0.05
"""The most by which a motor's torque constant differs from its data sheet's."""
NOISE = 0.0025
"""Of a joint's rated torque: the standard deviation of one reading."""
RIPPLE, RIPPLES = 0.002, 100
"""Likewise the size of the torque that comes and goes as the gears turn, so many times a radian."""


class JointSensors:
    """`DriveSettings.wrench_fault` strikes whichever of them feels the touch."""

    def __init__(self, world: World, rng: np.random.Generator) -> None:
        count = len(world.chain.names)
        self.world = world
        self._rng = rng
        self._gains = 1 + rng.uniform(-GAIN_ERROR, GAIN_ERROR, count)
        self._phases = rng.uniform(0, 2 * np.pi, count)
        self._last = np.zeros(count)

    def positions(self, fault: str, now: float) -> tuple[float, np.ndarray] | None:
        """The stamp and the joints, unless the driver is silent."""
        world = self.world
        if world.hardware.source != "position":
            return now, world.joints
        step = world.hardware.encoder_step * world.chain.units
        return self._failing(np.round(world.joints / step) * step, fault, now)

    def efforts(self, fault: str, now: float) -> tuple[float, np.ndarray] | None:
        world = self.world
        if world.hardware.source != "effort":
            return None
        ripple = RIPPLE * np.sin(RIPPLES * world.joints + self._phases)
        noise = NOISE * self._rng.normal(size=len(ripple))
        return self._failing(
            self._gains * world.torques + world.rated * (ripple + noise), fault, now
        )

    def _failing(
        self, values: np.ndarray, fault: str, now: float
    ) -> tuple[float, np.ndarray] | None:
        if fault == "silent":
            return None
        if fault != "frozen":
            self._last = values
        return now - (fault == "late"), self._last * np.nan if fault == "nan" else self._last
