"""Strewing objects over a table."""

from collections.abc import Callable
from dataclasses import replace

import cv2
import numpy as np

from clutter_perception.geometry import rigid
from setdown.simulation.assets import FLAT_HEIGHT, Assets
from setdown.simulation.contents import flat, standing
from setdown.simulation.contents.palette import pick
from setdown.simulation.contents.recipe import Recipe
from setdown.simulation.meshes import turn
from setdown.simulation.scene import Body, Kind
from setdown.simulation.table import Table

CELL = 0.01
MARGIN = 0.6
"""Metres of map around the table, for what overhangs."""
GAP = 0.0003
"""Metres between things that lie on each other, so that a ray can tell which is on top."""
LIMP = ("paper", "poster", "folder", "cable")
"""The bodies that others may lie on and through, since those would press them flat."""
MOST_OBJECTS = 140
TRIES = 6
CROWDED = 0.4
"""Solid things, strewn at random, jam at about this share of the top. The rest must be paper
beneath them."""


class Layout:
    """The objects so far, and how high they reach over each cell."""

    def __init__(self, table: Table) -> None:
        self.table = table
        self.bodies: list[Body] = []
        self._corner = table.outline.min(axis=0) - MARGIN
        columns, rows = ((np.ptp(table.outline, axis=0) + 2 * MARGIN) / CELL).astype(int)
        self._heights = np.zeros((rows, columns), np.float32)
        self._top = np.any([self._cells(part) for part in table.convex_parts], axis=0)
        self._covered = np.zeros_like(self._top)

    @property
    def covered(self) -> float:
        """The share of the top that lies under something."""
        return float(self._covered[self._top].mean())

    def random_spot(self, rng: np.random.Generator) -> np.ndarray:
        """Anywhere on the top, or on its bare part once it is crowded."""
        cells = self._top & ~self._covered if CROWDED < self.covered < 1 else self._top
        row, column = np.unravel_index(rng.choice(np.flatnonzero(cells)), self._top.shape)
        return self._corner + CELL * np.array([column, row])

    def drop(
        self, body: Body, xy: np.ndarray, rotation: np.ndarray, highest_rest: float, tallest: float
    ) -> bool:
        """Lowers a body onto whatever is there, unless it would overhang, rest too high or reach
        too high."""
        turned = body.mesh.vertices @ rotation[:3, :3].T
        low = turned.min(axis=0)
        high = turned.max(axis=0)
        shift = xy - (low + high)[:2] / 2
        thin = body.name == "cable"
        cells = self._cells(turned[:, :2] + shift, solid=not thin)
        if not cells.any() or self._top[cells].mean() < (0.8 if body.name == "paper" else 0.97):
            return False
        rest = float(self._heights[cells].max()) + GAP
        reach = rest + high[2] - low[2]
        if rest > highest_rest or reach > tallest:
            return False
        # What comes to lie on curled paper presses it flat.
        self._heights[cells] = rest if body.name in LIMP else reach
        self._covered |= cells
        kind = Kind.STANDING if body.kind == Kind.FLAT and reach > 1.5 * FLAT_HEIGHT else body.kind
        pose = rigid(rotation[:3, :3], (*shift, self.table.height + rest - low[2]))
        self.bodies.append(replace(body, pose=pose, kind=kind))
        return True

    def _cells(self, xy: np.ndarray, solid: bool = True) -> np.ndarray:
        corners = np.rint((xy - self._corner) / CELL).astype(np.int32)
        mask = np.zeros(self._heights.shape, np.uint8)
        if solid:
            cv2.fillConvexPoly(mask, cv2.convexHull(corners), 1)
        else:
            cv2.polylines(mask, [corners], False, 1)
        return mask.view(bool)


def strew(
    table: Table, recipe: Recipe, rng: np.random.Generator, assets: Assets | None
) -> list[Body]:
    layout = Layout(table)
    wanted = 0.8 * rng.beta(1.7, 2.6) if recipe.clutter is None else recipe.clutter
    # Some tables are all paperwork, and some have none.
    flat_share = float(np.clip(rng.uniform(-0.1, 1.0), 0, 0.9)) if recipe.flat else 0.0
    heaps = [layout.random_spot(rng) for _ in range(rng.integers(1, 5))]
    if flat_share > 0.3 and wanted > 0.35 and rng.random() < 0.35:
        width, length = np.ptp(table.outline, axis=0) * np.sqrt(wanted) * rng.uniform(0.8, 1.1, 2)
        layout.drop(
            flat.poster(rng, width, length), table.center[:2], turn("z", rng.normal(0, 0.1)), 1, 1
        )
    makers = _standing_makers(recipe, rng, assets)
    beneath = min(1.8 * (wanted - CROWDED), 0.9 * wanted) if recipe.flat else 0.0
    stages = (
        (flat.FLAT, flat_share * wanted, 0.4),
        (flat.LARGE, beneath, 0.6),
        (makers, wanted, 1.0),
    )
    for choices, share, budget in stages:
        for _ in range(round(budget * MOST_OBJECTS)):
            if layout.covered >= share or len(layout.bodies) >= MOST_OBJECTS:
                break
            _place(layout, pick(rng, choices)(rng), heaps, recipe, rng)
    return layout.bodies


def _standing_makers(
    recipe: Recipe, rng: np.random.Generator, assets: Assets | None
) -> dict[standing.Maker, float]:
    makers: dict[Callable[[np.random.Generator], Body], float] = dict(standing.STANDING)
    if recipe.flat:
        makers |= {flat.pen: 2.0, flat.cable: 1.0, flat.card: 1.0, flat.phone: 0.5, flat.book: 1.0}
    if recipe.clear:
        makers[standing.glassware] = pick(rng, {0.0: 4, 2.0: 4, 15.0: 1.5})
    if assets and assets.mesh_names:
        makers[lambda rng: assets.body(str(rng.choice(assets.mesh_names)))] = 8.0
    return makers


def _place(
    layout: Layout, body: Body, heaps: list[np.ndarray], recipe: Recipe, rng: np.random.Generator
) -> None:
    lying = np.eye(4)
    if recipe.piles and body.name.endswith(("bottle", "can", "box")) and rng.random() < 0.2:
        lying = turn("x", np.pi / 2)
    for attempt in range(TRIES):
        xy = (
            heaps[rng.integers(len(heaps))] + rng.normal(0, 0.14, 2)
            if rng.random() < 0.5
            else layout.random_spot(rng)
        )
        yaw = (
            rng.uniform(0, 2 * np.pi)
            if rng.random() < 0.6
            else rng.integers(4) * np.pi / 2 + rng.normal(0, 0.1)
        )
        if layout.drop(
            body,
            xy,
            turn("z", yaw) @ lying,
            0.004 if body.kind == Kind.FLAT else 0.012,
            recipe.tallest,
        ):
            return
        if (
            recipe.piles
            and attempt
            and body.name not in ("monitor", "plant", "cable")
            and rng.random() < 0.25
        ):
            leaning = (
                turn("z", yaw)
                @ turn("y", rng.normal(0, 0.1 if body.kind == Kind.FLAT else 0.4))
                @ lying
            )
            if layout.drop(body, xy, leaning, 0.12, recipe.tallest):
                return
