"""Collision-free paths in joint space, by RRT-Connect (Kuffner and LaValle, 2000)."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np
from scipy.spatial.transform import Rotation

from clutter_perception.geometry import rigid
from placement_planner.robot.chain import Chain

STEP = 0.015
"""Metres, by `CollisionModel.levers`, between the configurations of a path that are checked."""
SAMPLES = 300
HIGHEST = 0.3
"""Metres over an end of its route up to which a search lifts the tool."""
STRIDE = 0.25
"""Metres, by `CollisionModel.levers`, that a search tree grows at a time."""

IsFree = Callable[[np.ndarray], bool]
"""Says whether all of some configurations (n, joints) are allowed."""


def densify(waypoints: np.ndarray, levers: np.ndarray, step: float = STEP) -> np.ndarray:
    """The waypoints, and the configurations on the straight lines between them."""
    parts = [waypoints[:1]]
    for start, end in pairwise(waypoints):
        count = int(np.abs(end - start) @ levers / step) + 1
        parts.append(end + np.arange(1 - count, 1)[:, None] / count * (end - start))
    return np.concatenate(parts)


@dataclass(frozen=True)
class RrtConnect:
    """Finds waypoints that are joined by free straight lines in joint space."""

    chain: Chain
    levers: np.ndarray
    up: np.ndarray
    is_free: IsFree

    def passes(self, waypoints: np.ndarray) -> bool:
        """Segment by segment, since routes share them and `is_free` may remember."""
        return all(
            self.is_free(densify(waypoints[index : index + 2], self.levers))
            for index in reversed(range(max(len(waypoints) - 1, 1)))
        )

    def outward(self, pose: np.ndarray) -> np.ndarray:
        """The level vector from the shoulder to a pose."""
        vector = pose[:3, 3] - self.chain.offsets[0, :3, 3]
        return vector - (vector @ self.up) * self.up

    def simple(
        self, start: np.ndarray, end: np.ndarray, detours: Iterable[Sequence[np.ndarray]]
    ) -> np.ndarray | None:
        """By the first of the lists of stops that is free."""
        routes = (np.array([start, *stops, end]) for stops in detours)
        return next((route for route in routes if self.passes(route)), None)

    def search(self, start: np.ndarray, ends: Sequence[np.ndarray]) -> np.ndarray | None:
        """Grows a tree from the start, and one from all the ends, until they meet."""
        rng = np.random.default_rng(0)
        trees = [[start[None]], [end[None] for end in ends]]
        for attempt in range(SAMPLES):
            near = trees[attempt % 2]
            far = trees[1 - attempt % 2]
            sample = self._sample(start, ends[int(rng.integers(len(ends)))], rng)
            if sample is None or (branch := self._grow(near, sample, STRIDE)) is None:
                continue
            if (other := self._grow(far, branch[-1], np.inf)) is not None:
                route = np.vstack([branch, other[-2::-1]])
                return self._shorten(route[::-1] if attempt % 2 else route)
        return None

    def _sample(
        self, start: np.ndarray, end: np.ndarray, rng: np.random.Generator
    ) -> np.ndarray | None:
        """A pose of either end, swung about the shoulder toward the other, raised and drawn in.
        Random configurations would nearly all spill the object."""
        share = float(np.clip(rng.uniform(-0.3, 1.3), 0, 1))
        pose, other = self.chain.tool_pose(np.array([start, end] if share < 0.5 else [end, start]))
        outward = self.outward(pose)
        toward = self.outward(other)
        angle = np.arctan2(self.up @ np.cross(outward, toward), outward @ toward)
        swing = min(share, 1 - share) * angle + rng.normal(0, 0.25)
        turns = Rotation.from_rotvec(
            np.outer([swing, swing + rng.normal(0, 0.35)], self.up)
        ).as_matrix()
        shift = (
            turns[0] @ outward * rng.uniform(0.3, 1.1)
            - outward
            + rng.uniform(-0.03, HIGHEST) * self.up
        )
        return self.chain.solve(
            rigid(turns[1] @ pose[:3, :3], pose[:3, 3] + shift), start + share * (end - start)
        )

    def _grow(self, tree: list[np.ndarray], target: np.ndarray, stride: float) -> np.ndarray | None:
        """Adds and returns the route from the tree's root to a new configuration toward the
        target."""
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
            kept.append(
                next(
                    (index for index in later if self.passes(route[[kept[-1], index]])),
                    kept[-1] + 1,
                )
            )
        return route[kept]
