"""Scenes that teach what a work surface is: tables as people use them, and rooms with none."""

from dataclasses import replace

import cv2
import numpy as np

from clutter_perception.geometry import rigid
from setdown.simulation.assets import Assets
from setdown.simulation.contents import flat, furnishings, household, palette, patterns, standing
from setdown.simulation.contents.clutter import Layout
from setdown.simulation.contents.lighting import random_lights
from setdown.simulation.contents.palette import pick
from setdown.simulation.materials import Material
from setdown.simulation.meshes import box, grid, sheet, turn
from setdown.simulation.noise import log_uniform
from setdown.simulation.scene import Body, Kind, Scene
from setdown.simulation.table import Table
from setdown.simulation.views import look_at


def with_household(scene: Scene, table: Table, rng: np.random.Generator) -> Scene:
    """Mats, trays and hobs, and cutlery and spectacles on and beside them."""
    layout = Layout(table)
    for makers, most in ((household.LARGE, 2), (household.SMALL, 8)):
        for _ in range(rng.integers(0, most + 1)):
            body = pick(rng, makers)(rng)
            yaw = rng.normal(0, 0.05) if makers is household.LARGE else rng.uniform(0, 7)
            for _ in range(6):
                if layout.drop(body, layout.random_spot(rng), turn("z", yaw), 0.008, 0.3):
                    break
    return scene.with_bodies(layout.bodies)


def with_laid_mat(
    scene: Scene, table: Table, rng: np.random.Generator, assets: Assets | None
) -> tuple[Scene, np.ndarray]:
    """A large mat with things on it, often on a plain table; and a point near one of its corners."""
    size = np.minimum(rng.uniform((0.28, 0.35), (0.5, 0.8)), 0.8 * np.ptp(table.outline, axis=0))
    room = (np.ptp(table.outline, axis=0) - size) / 2
    middle = table.center + np.append(rng.uniform(-0.8, 0.8, 2) * room, 0)
    pose = rigid(translation=middle) @ turn("z", rng.normal(0, 0.04))
    thickness = log_uniform(rng, 0.0008, 0.004)
    mat = box(size[0], size[1], thickness)
    mat = replace(mat, uv=mat.vertices[:, :2] / rng.uniform(0.4, 1.3))
    finishes = {
        patterns.finish_of(patterns.weave, rng): 4.0,
        patterns.table_finish(rng, assets): 2.0,
        Material(palette.product_color(rng)): 1.5,
    }
    things = [Body(mat, pick(rng, finishes), pose, "mat", Kind.FLAT)]
    makers = {flat.plate: 6.0} | household.SMALL | {standing.cup: 2, standing.gadget: 2}
    for _ in range(rng.integers(0, 5)):
        place = middle + np.append(rng.uniform(-0.35, 0.35, 2) * size, thickness)
        on_mat = rigid(translation=place) @ turn("z", rng.uniform(0, 7))
        things.append(replace(pick(rng, makers)(rng), pose=on_mat))
    if rng.random() < 0.5:
        plain = Material(pick(rng, {palette.white: 3, palette.laminate_color: 1})(rng), gloss=0.4)
        kept = [replace(b, material=plain) if b.name == "table" else b for b in scene.bodies]
        scene = replace(scene, bodies=kept)
    corner = rng.choice([-1, 1], 2) * rng.uniform(0.2, 0.5, 2) * size
    return scene.with_bodies(things), middle + np.append(corner, 0)


def covered(scene: Scene, table: Table, rng: np.random.Generator, assets: Assets | None) -> Scene:
    """Newspapers, magazines or paperwork over nearly all of the top, in rows or anyhow."""
    low = table.outline.min(axis=0)
    high = table.outline.max(axis=0)
    maker = pick(rng, {household.newspaper: 3, flat.magazine: 2, flat.paper: 1})
    first = maker(rng)
    pitch = np.ptp(first.mesh.vertices[:, :2], axis=0)
    disorder = rng.choice([0.0, 0.05, 1.0])
    counts = np.maximum(np.rint((high - low) / pitch * (1 + disorder / 3)), 1).astype(int)
    left_bare = rng.choice([0.0, 0.0, 0.1, 0.3])
    sheets = []
    for layer, index in enumerate(rng.permutation(list(np.ndindex(*counts)))):
        body = maker(rng) if disorder else first
        if maker is flat.magazine and assets and assets.mesh_names and rng.random() < 0.6:
            body = replace(body, material=_photograph(rng, assets))
        stretch = np.append((high - low) / counts / pitch, 1.0) if disorder < 1 else 1.0
        mesh = replace(body.mesh, vertices=body.mesh.vertices * stretch)
        place = low + (index + 0.5 + rng.normal(0, 0.15 * disorder, 2)) * (high - low) / counts
        pose = rigid(translation=(*place, table.height + 5e-5 + 1e-5 * layer))
        if rng.random() >= left_bare and table.contains(place[None], 0.03)[0]:
            pose = pose @ turn("z", rng.normal(0, disorder))
            sheets.append(replace(body, mesh=mesh, pose=pose))
    return scene.with_bodies(sheets)


def _photograph(rng: np.random.Generator, assets: Assets) -> Material:
    """Real print, cut from a scanned object's texture."""
    material = assets.body(str(rng.choice(assets.mesh_names))).material
    if material.texture is None:
        return material
    side = len(material.texture) // 2
    top, left = rng.integers(0, side // 2, 2)
    part = material.texture[top : top + side, left : left + side]
    return replace(material, texture=cv2.resize(part, (256, 256)), gloss=rng.uniform(0.1, 1))


def with_cloth(scene: Scene, table: Table, rng: np.random.Generator) -> Scene:
    """A cloth over the whole top, which hangs down its sides. It is surface."""
    material = patterns.finish_of(pick(rng, {patterns.cloth: 4, patterns.carpet: 1}), rng)
    loop = np.vstack([table.outline, table.outline[:1]])
    drop = rng.uniform(0.05, 0.3)
    hem = table.center[:2] + 1.01 * (loop - table.center[:2])
    skirt = grid(np.array([[(x, y, table.height - z) for x, y in hem] for z in (drop, 0.001)]))
    skirt = replace(skirt, uv=(skirt.vertices[:, :2] + skirt.vertices[:, 2:]) / patterns.SPAN)
    bodies = [
        replace(body, material=material) if body.name == "table" else body for body in scene.bodies
    ]
    return replace(scene, bodies=[*bodies, Body(skirt, material, kind=Kind.BACKGROUND)])


def as_counter(
    scene: Scene, table: Table, rng: np.random.Generator, assets: Assets | None
) -> Scene:
    """A rectangular top, with cupboards under it, a splashback, and at times cupboards above."""
    depth, width = np.ptp(table.outline, axis=0)
    x, y, _ = table.center
    base = furnishings.cupboard(rng, assets, (depth - 0.06, width, table.height - table.thickness))
    bodies = _moved(base, rigid(translation=(x, y, 0)))
    splashback = box(0.01, width, 0.6).at(x + depth / 2, y, table.height)
    bodies.append(Body(splashback, _wall_finish(rng, assets), name="wall", kind=Kind.BACKGROUND))
    if rng.random() < 0.4:
        above = rigid(translation=(x + depth / 2 - 0.17, y, table.height + rng.uniform(0.45, 0.6)))
        bodies += _moved(furnishings.cupboard(rng, assets, (0.34, width, 0.7)), above)
    return scene.with_bodies(bodies)


def furnished(
    scene: Scene, table: Table, eye: np.ndarray, rng: np.random.Generator, assets: Assets | None
) -> Scene:
    """Chairs round the table, and larger furniture and odds and ends farther off."""
    bodies: list[Body] = []
    for heading in rng.uniform(0, 2 * np.pi, rng.integers(1, 7)):
        outward = np.array([np.cos(heading), np.sin(heading)])
        edge = ((table.outline - table.center[:2]) @ outward).max()
        is_chair = rng.random() < 0.55 and table.height > 0.6
        gap = rng.uniform(0.0, 0.5) if is_chair else rng.uniform(1.3, 2.5)
        place = table.center[:2] + outward * (edge + gap)
        if np.linalg.norm(place - eye[:2]) > (0.6 if is_chair else 1.5) and (
            is_chair or outward @ (eye - table.center)[:2] < 0
        ):
            piece = furnishings.office_chair(rng) if is_chair else _furniture(rng, assets)
            pose = rigid(translation=(*place, 0)) @ turn("z", heading + rng.normal(0, 0.3))
            bodies += [replace(body, kind=Kind.BACKGROUND) for body in _moved(piece, pose)]
    walls = _wall_finish(rng, assets) if rng.random() < 0.4 else None
    kept = [
        replace(body, material=walls) if walls and body.name == "wall" else body
        for body in scene.bodies
    ]
    return replace(scene, bodies=kept + bodies)


def room_with_no_table(rng: np.random.Generator, assets: Assets | None) -> tuple[Scene, np.ndarray]:
    """A seat, a bed, a cupboard, shelves, a wall or the floor, and a camera's pose that faces it."""
    subject = pick(rng, {"furniture": 6, "wall": 2, "floor": 2})
    floor = sheet(16, 16)
    floor = replace(floor, uv=floor.vertices[:, :2] / patterns.SPAN / rng.uniform(0.6, 2))
    bodies = [Body(floor, patterns.floor_finish(rng, assets), name="floor", kind=Kind.BACKGROUND)]
    piece = _furniture(rng, assets) if subject == "furniture" else []
    bodies += piece
    wall_x = max((body.vertices[:, 0].max() for body in piece), default=0.0) + 0.05
    wall_x += rng.uniform(0.3, 3) * (subject == "floor")
    bodies += _wall(wall_x, rng, assets)
    if rng.random() < 0.4:
        bodies += _moved(_wall(rng.uniform(1.3, 2.5), rng, assets), turn("z", np.pi / 2))

    is_soft = bool(piece) and piece[0].name == "seat"
    level = _top_at_middle(piece[0]) if is_soft else 0.0
    for _ in range(rng.integers(0, 7) * (rng.random() < 0.5) * (is_soft or subject == "floor")):
        thing = pick(rng, standing.STANDING | flat.FLAT)(rng)
        place = (*rng.normal(0, (0.12, 0.2) if is_soft else (0.4, 0.5)), level + 0.001)
        bodies.append(replace(thing, pose=rigid(translation=place) @ turn("z", rng.uniform(0, 7))))

    is_upright = not is_soft and subject != "floor"
    height = rng.uniform(0.3, 1.5) if is_upright else level
    target = np.array([-0.2 * bool(piece and is_upright), rng.normal(0, 0.15), height])
    down = np.radians(rng.uniform(-5, 35) if is_upright else rng.uniform(20, 75))
    forward = (turn("z", rng.normal(0, 0.4)) @ turn("y", down))[:3, 0]
    eye = target - log_uniform(rng, 0.55, 2.2) * forward
    scene = Scene(bodies, table=Table.build("rectangle", (0.1, 0.1), height + 0.1, 0.01, -0.6))
    lights, ambient = random_lights(scene, rng)
    return replace(scene, lights=lights, ambient=ambient), look_at(eye, target, rng.normal(0, 0.05))


def _top_at_middle(body: Body) -> float:
    return float(body.vertices[np.linalg.norm(body.vertices[:, :2], axis=1) < 0.2, 2].max())


def _furniture(rng: np.random.Generator, assets: Assets | None) -> list[Body]:
    makers = {
        lambda: furnishings.sofa(rng): 3.0,
        lambda: furnishings.bed(rng): 2.5,
        lambda: furnishings.office_chair(rng): 1.0,
        lambda: furnishings.cupboard(rng, assets): 1.5,
        lambda: furnishings.bookcase(rng, assets): 2.0,
    }
    return pick(rng, makers)()


def _wall(x: float, rng: np.random.Generator, assets: Assets | None) -> list[Body]:
    """With pictures, switches, boards and a skirting board on it."""
    wall = box(0.1, 10, 2.8).at(x + 0.05, 0, 0)
    wall = replace(wall, uv=wall.vertices[:, 1:] / patterns.SPAN)
    bodies = [Body(wall, _wall_finish(rng, assets), name="wall", kind=Kind.BACKGROUND)]
    fittings = [box(0.03, 10, 0.08).at(x, 0, 0)] * int(rng.random() < 0.5)
    for _ in range(rng.integers(0, 5)):
        size = (log_uniform(rng, 0.004, 0.12), *rng.uniform(0.06, 0.6, 2))
        fittings.append(box(*size).at(x, rng.normal(0, 0.5), rng.uniform(0.4, 1.6)))
    for mesh in fittings:
        finish = standing.packaging(rng) if rng.random() < 0.5 else standing.plastic(rng)
        bodies.append(Body(mesh, finish, name="notice", kind=Kind.BACKGROUND))
    return bodies


def _wall_finish(rng: np.random.Generator, assets: Assets | None) -> Material:
    paint = pick(rng, {palette.white: 4, palette.beige: 2, palette.pastel: 2, palette.mid_grey: 1})
    return Material(paint(rng)) if rng.random() < 0.6 else patterns.table_finish(rng, assets)


def _moved(bodies: list[Body], transform: np.ndarray) -> list[Body]:
    return [replace(body, pose=transform @ body.pose) for body in bodies]
