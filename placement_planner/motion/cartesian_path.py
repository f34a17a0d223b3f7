"""Straight lines of the tool."""

from dataclasses import dataclass

import numpy as np

from placement_planner.robot.chain import Chain

LINE_STEP = 0.005

STEEPEST = 20.0
"""Radians that a joint may turn for each metre of a line. More means a singularity or a flip of the
wrist."""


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
        for _ in range(count):
            pose[:3, 3] += shift / count
            joints = chain.solve(pose, configurations[-1])
            if (
                joints is None
                or np.abs(joints - configurations[-1]).max() > STEEPEST * length / count + 1e-9
            ):
                return None
            configurations.append(joints)
        return cls(np.array(configurations), length)

    def at(self, distance: float) -> np.ndarray:
        marks = np.linspace(0, self.length, len(self.configurations))
        return np.array([np.interp(distance, marks, column) for column in self.configurations.T])

    def until(self, distance: float) -> np.ndarray:
        return np.vstack(
            [
                self.configurations[
                    np.linspace(0, self.length, len(self.configurations)) < distance
                ],
                self.at(distance),
            ]
        )
