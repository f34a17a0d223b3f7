"""Straight lines of the tool."""

from dataclasses import dataclass

import numpy as np

from placement_planner.robot.chain import Chain

LINE_STEP = 0.005

STEEPEST = 20.0
"""Radians that a joint may turn for each metre of a line. More means a singularity or a flip of the
wrist. An arm with under a metre of reach may turn as much more."""


@dataclass(frozen=True)
class CartesianPath:
    """Configurations that move the tool straight, at even steps and without turning it."""

    configurations: np.ndarray
    length: float

    @classmethod
    def solve(cls, chain: Chain, start: np.ndarray, shift: np.ndarray) -> "CartesianPath | None":
        length = float(np.linalg.norm(shift))
        pose = chain.tool_pose(start)
        configurations = [start]
        count = int(length / LINE_STEP) + 1
        steepest = STEEPEST / min(chain.reach, 1.0)
        for _ in range(count):
            pose[:3, 3] += shift / count
            joints = chain.solve(pose, configurations[-1])
            if (
                joints is None
                or np.abs(joints - configurations[-1]).max() > steepest * length / count + 1e-9
            ):
                return None
            configurations.append(joints)
        return cls(np.array(configurations), length)

    def at(self, distance: float) -> np.ndarray:
        """The configuration so many metres along the line, which goes on a little past its ends."""
        place = distance / self.length * (len(self.configurations) - 1)
        index = min(max(int(place), 0), len(self.configurations) - 2)
        first, second = self.configurations[index : index + 2]
        return first + (place - index) * (second - first)

    def between(self, start: float, end: float) -> np.ndarray:
        """Evenly spaced configurations from one distance along the line to another."""
        count = int(abs(end - start) / LINE_STEP) + 2
        return np.array([self.at(distance) for distance in np.linspace(start, end, count)])

    def until(self, distance: float) -> np.ndarray:
        """The line's own configurations up to a distance, and the one there."""
        return np.vstack(
            [
                self.configurations[
                    np.linspace(0, self.length, len(self.configurations)) < distance
                ],
                self.at(distance),
            ]
        )
