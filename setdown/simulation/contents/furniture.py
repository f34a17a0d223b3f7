"""The bodies of a table, a cabinet or a container, and the room around them."""

from dataclasses import replace

import numpy as np

from clutter_perception.geometry import rigid
from setdown.simulation.assets import Assets
from setdown.simulation.cabinets import Cabinet
from setdown.simulation.containers import Container
from setdown.simulation.contents import palette, patterns, standing
from setdown.simulation.contents.palette import pick
from setdown.simulation.materials import Material
from setdown.simulation.meshes import Mesh, box, cylinder, grid, join, sheet, turn
from setdown.simulation.scene import Body, Kind
from setdown.simulation.table import Table

WALL_HEIGHT = 2.6
FREE_SPACE = 1.2
UNDER_TOP = 0.0003
"""Metres from a board's top down to its slab, so that a ray meets the top."""


def table_bodies(
    table: Table, glass: bool, rng: np.random.Generator, assets: Assets | None
) -> list[Body]:
    """The top, its rim and its legs. Only the top is surface."""
    if glass:
        finish = Material((0.88, 0.96, 0.93), gloss=1, roughness=0.04, clear=True)
    else:
        finish = patterns.table_finish(rng, assets)
    yaw = rng.integers(2) * np.pi / 2 if rng.random() < 0.85 else rng.uniform(0, np.pi)
    top = _tiled(join(_fan(part, table.height) for part in table.convex_parts), rng, yaw)
    levels = (table.height - table.thickness, table.height)
    loops = [loop for loop in (table.outline, table.hole) if loop is not None]
    rim = join(
        grid(np.array([[(x, y, z) for x, y in (*loop, loop[0])] for z in levels])) for loop in loops
    )
    frame = standing.plastic(rng, pick(rng, {palette.device_color: 2, palette.brown: 1})(rng))
    edging = Material(finish.mean_albedo ** (1 / 2.2)) if rng.random() < 0.7 else frame
    return [
        Body(top, finish, name="table", kind=Kind.SURFACE),
        _background(rim, edging, "table rim"),
        _background(_legs(table, rng), frame, "table legs"),
    ]


def cabinet_bodies(cabinet: Cabinet, rng: np.random.Generator, assets: Assets | None) -> list[Body]:
    """Each board's top, which is surface, and last the carcass."""
    finish = patterns.table_finish(rng, assets)
    tops = [_tiled(_fan(board.outline, board.height), rng, 0) for board in cabinet.boards]
    slabs = [_corners(board) - (0.0, 0.0, UNDER_TOP) for board in cabinet.boards]
    carcass = _boxes(np.concatenate([slabs, cabinet.panels]))
    return [
        *(Body(top, finish, name="board", kind=Kind.SURFACE) for top in tops),
        _background(carcass, Material(finish.mean_albedo ** (1 / 2.2)), "carcass"),
    ]


def container_body(container: Container, rng: np.random.Generator) -> Body:
    """Of plastic, wood or cardboard."""
    mesh = _boxes(np.concatenate([[_corners(container.floor)], container.walls]))
    material = Material(palette.brown(rng)) if rng.random() < 0.4 else standing.plastic(rng)
    return Body(mesh, material, name=container.name)


def _corners(board: Table) -> np.ndarray:
    """The lowest and the highest."""
    (vertices,) = board.pieces()
    return np.array([vertices.min(axis=0), vertices.max(axis=0)])


def _boxes(corners: np.ndarray) -> Mesh:
    bases = np.column_stack([corners.mean(axis=1)[:, :2], corners[:, 0, 2]])
    return join(
        box(*np.ptp(pair, axis=0)).at(*base) for pair, base in zip(corners, bases, strict=True)
    )


def room_bodies(
    table: Table, free_standing: bool, rng: np.random.Generator, assets: Assets | None
) -> list[Body]:
    """Floor, walls and furniture. The side toward the world's origin stays open, for the robot."""
    low = table.outline.min(axis=0)
    high = table.outline.max(axis=0)
    gaps = [
        rng.uniform(0, 0.04) if rng.random() < near else rng.uniform(0.5, 3)
        for near in (0.45, 0.12, 0.12)
    ]
    back, left, right = np.add(gaps, FREE_SPACE if free_standing else 0.0)
    bodies = [
        _background(_tiled(sheet(16, 16), rng, 0), patterns.floor_finish(rng, assets), "floor")
    ]
    paint = Material(
        pick(rng, {palette.white: 5, palette.beige: 2, palette.pastel: 1, palette.mid_grey: 1})(rng)
    )
    sides = ((0.0, high[0], back), (np.pi / 2, high[1], left), (-np.pi / 2, -low[1], right))
    for heading, edge, gap in sides:
        # In a side's own frame, x runs from the table toward the wall.
        facing = turn("z", heading)
        middle = float(facing[:2, 1] @ table.center[:2])
        length, start = (
            (12.0, middle) if heading == 0 else (6.0, np.sign(-heading) * (low[0] + 3.0))
        )
        wall = box(0.1, length, WALL_HEIGHT).at(edge + gap + 0.05, start, 0)
        things = [
            _background(wall, paint, "wall"),
            *_along_wall(edge, gap, middle, table, free_standing, rng),
        ]
        bodies += [replace(thing, pose=facing @ thing.pose) for thing in things]
    return bodies


def _along_wall(
    edge: float,
    gap: float,
    middle: float,
    table: Table,
    free_standing: bool,
    rng: np.random.Generator,
) -> list[Body]:
    things = []
    wall = edge + gap
    room = gap - (FREE_SPACE if free_standing else 0.0)
    for _ in range(rng.integers(0, 4)):
        notice = box(0.02, *rng.uniform(0.08, 0.5, 2)).at(wall, middle + rng.normal(0, 0.4), 0)
        finish = standing.packaging(rng) if rng.random() < 0.5 else standing.plastic(rng)
        things.append(
            _background(notice.at(0, 0, table.height + rng.uniform(0.08, 0.6)), finish, "notice")
        )
    if room > 0.55 and not free_standing and rng.random() < 0.6:
        pose = rigid(translation=(edge + rng.uniform(0.1, 0.4), middle + rng.normal(0, 0.25), 0))
        chair = _chair(min(0.46, table.height - 0.12)).moved(pose @ turn("z", rng.normal(0, 0.3)))
        things.append(_background(chair, standing.plastic(rng), "chair"))
    if room > 0.9:
        for place in rng.permutation([-1.0, 0.0, 1.0])[: rng.integers(0, 4)]:
            things += _storage(wall - 0.2, middle + place, rng)
        for _ in range(rng.integers(0, 4)):
            thing = pick(rng, standing.STANDING)(rng)
            pose = rigid(
                translation=(wall - rng.uniform(0.4, room - 0.2), middle + rng.normal(0, 0.7), 0)
            )
            things.append(replace(thing, pose=pose, kind=Kind.BACKGROUND))
    return things


def _storage(x: float, y: float, rng: np.random.Generator) -> list[Body]:
    """A cabinet or open shelves, with things on them."""
    height = rng.uniform(0.4, 1.8)
    finish = standing.plastic(rng, palette.laminate_color(rng))
    if rng.random() < 0.5:
        levels = np.array([height])
        mesh = box(0.38, 0.9, height)
    else:
        levels = np.arange(0.1, height, 0.36)
        boards = [box(0.38, 0.9, 0.02).at(0, 0, level - 0.02) for level in levels]
        mesh = join([*boards, *(box(0.38, 0.02, height).at(0, side, 0) for side in (-0.45, 0.45))])
    bodies = [_background(mesh.at(x, y, 0), finish, "shelves")]
    for _ in range(rng.integers(0, 6)):
        pose = rigid(translation=(x, y + rng.uniform(-0.35, 0.35), rng.choice(levels)))
        bodies.append(replace(standing.carton(rng), pose=pose, kind=Kind.BACKGROUND))
    return bodies


def _chair(seat: float) -> Mesh:
    legs = [box(0.03, 0.03, seat).at(x, y, 0) for x in (-0.19, 0.19) for y in (-0.19, 0.19)]
    return join(
        [
            *legs,
            box(0.44, 0.44, 0.05).at(0, 0, seat - 0.05),
            box(0.04, 0.42, 0.42).at(0.22, 0, seat),
        ]
    )


def _legs(table: Table, rng: np.random.Generator) -> Mesh:
    height = table.height - table.thickness
    width = rng.uniform(0.03, 0.07)
    middle = table.center[:2]
    if table.shape == "round" and rng.random() < 0.5:
        return join([cylinder(width, height), cylinder(0.22, 0.02)]).at(middle[0], middle[1], 0)
    corners = table.outline if len(table.outline) < 8 else table.outline[6::12]
    return join(
        box(width, width, height).at(x, y, 0) for x, y in middle + 0.88 * (corners - middle)
    )


def _fan(polygon: np.ndarray, z: float) -> Mesh:
    triangles = np.array([(0, index, index + 1) for index in range(1, len(polygon) - 1)])
    return Mesh(np.column_stack([polygon, np.full(len(polygon), z)]), triangles)


def _tiled(mesh: Mesh, rng: np.random.Generator, yaw: float) -> Mesh:
    span = patterns.SPAN * rng.uniform(0.7, 1.3)
    return replace(mesh, uv=mesh.vertices[:, :2] @ turn("z", yaw)[:2, :2] / span + rng.random(2))


def _background(mesh: Mesh, material: Material, name: str) -> Body:
    return Body(mesh, material, name=name, kind=Kind.BACKGROUND)
