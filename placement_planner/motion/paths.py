"""Free paths in joint space, and straight lines of the tool."""

from collections.abc import Callable
from dataclasses import dataclass
from itertools import pairwise

import numpy as np
from scipy.spatial.transform import Rotation

from clutter_perception.geometry import rigid
from placement_planner.motion.chain import Chain

STEP = 0.015
"""Metres, by `Body.levers`, between the postures of a path that are checked."""
LINE_STEP = 0.005
STEEPEST = 20.0
"""Radians that a joint may turn for each metre of a line. More means a singularity or a flip of the wrist."""
SAMPLES = 120
STRIDE = 0.25
"""Metres, by `Body.levers`, that a search tree grows at a time."""

IsFree = Callable[[np.ndarray], bool]
"""Says whether all of some postures (n, joints) are allowed."""


@dataclass(frozen=True)
class Line:
    """Postures that move the tool straight, at even steps and without turning it."""

    postures: np.ndarray
    length: float

    @classmethod
    def solve(cls, chain: Chain, start: np.ndarray, shift: np.ndarray) -> "Line | None":
        length = float(np.linalg.norm(shift))
        pose, postures, count = chain.tool_pose(start), [start], int(length / LINE_STEP) + 1
        for _ in range(count):
            pose[:3, 3] += shift / count
            joints = chain.solve(pose, postures[-1])
            if joints is None or np.abs(joints - postures[-1]).max() > STEEPEST * length / count + 1e-9:
                return None
            postures.append(joints)
        return cls(np.array(postures), length)

    def at(self, distance: float) -> np.ndarray:
        marks = np.linspace(0, self.length, len(self.postures))
        return np.array([np.interp(distance, marks, column) for column in self.postures.T])

    def until(self, distance: float) -> np.ndarray:
        return np.vstack([self.postures[np.linspace(0, self.length, len(self.postures)) < distance], self.at(distance)])


def densify(waypoints: np.ndarray, levers: np.ndarray, step: float = STEP) -> np.ndarray:
    """The waypoints, and the postures on the straight lines between them."""
    parts = [np.linspace(a, b, int(np.abs(b - a) @ levers / step) + 2)[1:] for a, b in pairwise(waypoints)]
    return np.vstack([waypoints[:1], *parts])


class Router:
    """Finds waypoints that are joined by free straight lines in joint space."""

    def __init__(self, chain: Chain, levers: np.ndarray, is_free: IsFree) -> None:
        self.chain, self.levers, self.is_free = chain, levers, is_free

    def passes(self, waypoints: np.ndarray) -> bool:
        postures = densify(waypoints, self.levers)
        return self.is_free(postures[::-8]) and self.is_free(postures)

    def simple(self, start: np.ndarray, end: np.ndarray, detours: list[np.ndarray]) -> np.ndarray | None:
        """By the first of the detours (k, joints) that is free."""
        routes = (np.vstack([start, *detour, end]) for detour in detours)
        return next((route for route in routes if self.passes(route)), None)

    def search(self, start: np.ndarray, end: np.ndarray, up: np.ndarray) -> np.ndarray | None:
        """Grows a tree from each end until they meet. The samples are poses turned only about `up`, since random
        postures would nearly all spill the object."""
        rng = np.random.default_rng(0)
        ends = [self.chain.tool_pose(start), self.chain.tool_pose(end)]
        trees = [[np.array([start])], [np.array([end])]]
        for attempt in range(SAMPLES):
            near, far = trees[attempt % 2], trees[1 - attempt % 2]
            share = rng.random()
            place = ends[0][:3, 3] * (1 - share) + ends[1][:3, 3] * share + rng.normal(0, 0.12, 3) + 0.08 * up
            turn = Rotation.from_rotvec(up * rng.normal(0, 0.5)).as_matrix()
            sample = self.chain.solve(rigid(turn @ ends[round(share)][:3, :3], place), start + share * (end - start))
            if sample is None or (branch := self._grow(near, sample, STRIDE)) is None:
                continue
            if (other := self._grow(far, branch[-1], np.inf)) is not None:
                route = np.vstack([branch, other[-2::-1]])
                return self._shorten(route[::-1] if attempt % 2 else route)
        return None

    def _grow(self, tree: list[np.ndarray], target: np.ndarray, stride: float) -> np.ndarray | None:
        """Adds and returns the route from the tree's root to a new posture toward the target."""
        distances = np.abs(np.array([route[-1] for route in tree]) - target) @ self.levers
        route = tree[int(distances.argmin())]
        tip = route[-1] + (target - route[-1]) * min(1.0, stride / (distances.min() + 1e-9))
        if not self.passes(np.array([route[-1], tip])):
            return None
        tree.append(np.vstack([route, tip]))
        return tree[-1]

    def _shorten(self, route: np.ndarray) -> np.ndarray:
        kept = [0]
        while kept[-1] < len(route) - 1:
            later = range(len(route) - 1, kept[-1] + 1, -1)
            kept.append(next((index for index in later if self.passes(route[[kept[-1], index]])), kept[-1] + 1))
        return route[kept]
