"""What else a home has that is flat: seats, beds, cupboards, doors and shelves.

Each is a list of bodies that stand on z = 0, centred on x and y, with the front toward -x.
"""

from dataclasses import replace

import numpy as np

from clutter_perception.geometry import rigid
from setdown.simulation.assets import Assets
from setdown.simulation.contents import palette, patterns, standing
from setdown.simulation.contents.palette import pick
from setdown.simulation.materials import Material
from setdown.simulation.meshes import Mesh, box, cylinder, grid, join, sheet, turn
from setdown.simulation.scene import Body, Kind


def cushion(half_x: float, half_y: float, thickness: float, rng: np.random.Generator) -> Mesh:
    """Its top is at z = 0, and anything from domed to flat."""
    turns, rises = np.meshgrid(
        np.linspace(0, 2 * np.pi, 41), np.linspace(-np.pi / 2, np.pi / 2, 21)
    )
    plan = rng.uniform(0.12, 0.7)
    side = rng.uniform(0.15, 0.9)

    def squared_off(values: np.ndarray, power: float) -> np.ndarray:
        return np.sign(values) * np.abs(values) ** power

    x = half_x * squared_off(np.cos(rises), side) * squared_off(np.cos(turns), plan)
    y = half_y * squared_off(np.cos(rises), side) * squared_off(np.sin(turns), plan)
    points = np.dstack([x, y, thickness / 2 * (squared_off(np.sin(rises), side) - 1)])
    return _smooth(points)


def _smooth(points: np.ndarray) -> Mesh:
    normals = np.cross(np.gradient(points, axis=1), np.gradient(points, axis=0))
    normals /= np.linalg.norm(normals, axis=2, keepdims=True) + 1e-12
    return grid(points, normals)


def _padded(half_x: float, half_y: float, top: float, rng: np.random.Generator) -> Mesh:
    """A mattress or a seat that reaches down to the floor, with a bulge and some creases."""
    u, v = np.meshgrid(*[np.sin(np.linspace(-np.pi / 2, np.pi / 2, 41))] * 2)
    power = rng.choice([2, 4, 8, 16])
    z = -rng.uniform(0.02, 0.1) * (1 - (1 - u**power) * (1 - v**power))
    for _ in range(rng.integers(0, 5)):
        along = rng.normal(0, 12) * u * half_x + rng.normal(0, 12) * v * half_y
        z += rng.uniform(0, 0.005) * np.sin(along + 2 * np.sin(4 * u + rng.uniform(0, 6)))
    top_side = _smooth(np.dstack([half_x * u, half_y * v, top + z]))
    return join([top_side, box(2 * half_x, 2 * half_y, top + z.min())])


def upholstered(mesh: Mesh, material: Material) -> Body:
    uv = (mesh.vertices[:, :2] + mesh.vertices[:, 2:]) / patterns.SPAN
    return Body(replace(mesh, uv=uv), material, name="seat", kind=Kind.BACKGROUND)


def fabric(rng: np.random.Generator) -> Material:
    color = pick(rng, {palette.product_color: 3, palette.pastel: 2, palette.mid_grey: 1})(rng)
    plain = Material(color, gloss=rng.uniform(0, 0.6) * (rng.random() < 0.3))
    if rng.random() < 0.5:
        return plain
    return patterns.finish_of(pick(rng, {patterns.cloth: 1, patterns.carpet: 1}), rng)


def sofa(rng: np.random.Generator) -> list[Body]:
    """Or an armchair, or a padded bench."""
    seats = int(rng.integers(1, 4))
    width = seats * rng.uniform(0.5, 0.7)
    depth = rng.uniform(0.5, 0.75)
    height = rng.uniform(0.38, 0.52)
    count = seats if rng.random() < 0.6 else 1
    middles = (np.arange(count) + 0.5) * width / count - width / 2
    parts = [_padded(depth / 2, width / count / 2, height, rng).at(0, y, 0) for y in middles]
    if rng.random() < 0.85:
        parts.append(box(0.2, width, height + rng.uniform(0.3, 0.5)).at(depth / 2 + 0.1, 0, 0))
    if rng.random() < 0.7:
        arm = box(depth + 0.2, 0.16, height + rng.uniform(0.1, 0.25))
        parts += [arm.at(0.1, side * (width / 2 + 0.08), 0) for side in (-1, 1)]
    if rng.random() < 0.5:
        back = cushion(0.2, width / count / 2, 0.18, rng).moved(turn("y", -1.3))
        parts += [back.at(depth / 2 - 0.1, y, height + 0.22) for y in middles]
    return [upholstered(join(parts), fabric(rng)), *_pillows(depth / 4, width, height, rng)]


def bed(rng: np.random.Generator) -> list[Body]:
    width = rng.uniform(0.8, 1.7)
    height = rng.uniform(0.35, 0.65)
    bodies = [upholstered(_padded(1.0, width / 2, height, rng), fabric(rng))]
    bodies += _pillows(0.75, width, height, rng)
    if rng.random() < 0.6:
        board = box(0.05, width, height + 0.4).at(1.02, 0, 0)
        bodies.append(_upright(board, patterns.table_finish(rng, None), "headboard"))
    facing = turn("z", rng.integers(-1, 2) * np.pi / 2)
    return [replace(body, pose=facing) for body in bodies]


def _pillows(x: float, width: float, height: float, rng: np.random.Generator) -> list[Body]:
    pillows = []
    for _ in range(rng.integers(0, 3)):
        soft = cushion(0.18, 0.27, 0.13, rng).at(0, 0, 0.11)
        pillow = soft if rng.random() < 0.7 else box(0.35, 0.5, 0.1)
        y = rng.uniform(-0.3, 0.3) * width
        pillows.append(upholstered(pillow.at(x, y, height - 0.02), fabric(rng)))
    return pillows


def office_chair(rng: np.random.Generator) -> list[Body]:
    height = rng.uniform(0.42, 0.52)
    back = cushion(rng.uniform(0.12, 0.28), 0.22, 0.07, rng).moved(turn("y", -1.45))
    pads = [cushion(0.23, 0.23, 0.08, rng).at(0, 0, height), back.at(0.25, 0, height + 0.3)]
    spokes = [box(0.6, 0.04, 0.04).moved(turn("z", angle)) for angle in (0.0, 1.05, 2.1)]
    frame = join([cylinder(0.025, height - 0.05, 8), box(0.03, 0.06, 0.75).at(0.28, 0, 0), *spokes])
    legs = _upright(frame, standing.plastic(rng, palette.device_color(rng)), "legs")
    return [upholstered(join(pads), fabric(rng)), legs]


def cupboard(
    rng: np.random.Generator, assets: Assets | None, size: tuple[float, float, float] | None = None
) -> list[Body]:
    """A carcass of `size` in metres, with doors or drawers and their handles."""
    depth, width, height = size or (0.5, rng.uniform(0.8, 2.4), rng.uniform(1.3, 2.1))
    doors = max(round(width / rng.uniform(0.4, 0.7)), 1)
    tiers = int(rng.choice([1, 1, 2, 3]))
    panels = []
    handles = []
    handle = box(0.03, *rng.permutation([0.015, rng.uniform(0.02, 0.16)]))
    for door, tier in np.ndindex(doors, tiers):
        y = (door + 0.5) * width / doors - width / 2
        panel = box(0.018, width / doors - 0.006, height / tiers - 0.006)
        panels.append(panel.at(-depth / 2, y, tier * height / tiers))
        handles.append(handle.at(-depth / 2 - 0.02, y + 0.1, (tier + 0.6) * height / tiers))
    finish = patterns.table_finish(rng, assets)
    return [
        _upright(box(depth, width - 0.004, height - 0.004), Material((0.3, 0.3, 0.3)), "carcass"),
        _upright(join(panels), finish, "doors"),
        _upright(join(handles), standing.plastic(rng), "handles"),
    ]


def bookcase(rng: np.random.Generator, assets: Assets | None) -> list[Body]:
    """Its boards are work surfaces, with things on them."""
    depth = rng.uniform(0.28, 0.5)
    width = rng.uniform(0.5, 1.1)
    levels = np.arange(rng.uniform(0.1, 0.4), 1.7, rng.uniform(0.25, 0.45))
    finish = patterns.table_finish(rng, assets)
    parts = [box(depth, width, 0.02).at(0, 0, level - 0.0203) for level in levels]
    parts += [box(depth, 0.02, 1.8).at(0, side * width / 2, 0) for side in (-1, 1)]
    if rng.random() < 0.7:
        parts.append(box(0.01, width, 1.8).at(depth / 2, 0, 0))
    boards = join(sheet(depth, width).at(0, 0, level) for level in levels)
    boards = replace(boards, uv=boards.vertices[:, :2] / patterns.SPAN)
    bodies = [_upright(join(parts), finish, "case"), Body(boards, finish, kind=Kind.SURFACE)]
    makers = {standing.carton: 3, standing.can: 3, standing.cup: 1, standing.bowl: 1}
    for _ in range(rng.integers(0, 16)):
        place = (rng.uniform(-0.2, 0.2) * depth, rng.uniform(-0.4, 0.4) * width, rng.choice(levels))
        bodies.append(replace(pick(rng, makers)(rng), pose=rigid(translation=place)))
    return bodies


def _upright(mesh: Mesh, material: Material, name: str) -> Body:
    across = mesh.vertices[:, 0] + mesh.vertices[:, 1]
    uv = np.column_stack([mesh.vertices[:, 2], across]) / patterns.SPAN
    return Body(replace(mesh, uv=uv), material, name=name, kind=Kind.BACKGROUND)
