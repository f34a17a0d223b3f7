"""Changes to a scene that make its hardest cases common enough to learn."""

from dataclasses import replace

import numpy as np

from clutter_perception.geometry import rigid
from setdown.simulation.contents import flat, palette, patterns, prints, standing
from setdown.simulation.contents.clutter import Layout
from setdown.simulation.contents.furnishings import cushion
from setdown.simulation.contents.palette import pick
from setdown.simulation.materials import GAMMA, Material
from setdown.simulation.meshes import cylinder, join, sheet, turn
from setdown.simulation.noise import log_uniform
from setdown.simulation.scene import Body, Kind, Light, Scene
from setdown.simulation.table import Table

A4 = (0.21, 0.297)


def harden(scene: Scene, table: Table, eye: np.ndarray, rng: np.random.Generator) -> Scene:
    if rng.random() < 0.05:
        scene = _with_top(scene, _chequered(rng))
    if rng.random() < 0.2:
        scene = scene.with_bodies(_joints(table, rng))
    glare = rng.random() < 0.4
    if glare:
        scene = _with_glare(scene, table, eye, rng)
    if rng.random() < (0.45 if glare else 0.2):
        scene = scene.with_bodies(_paperwork(table, rng))
    return scene


def with_glassware(scene: Scene, table: Table, rng: np.random.Generator) -> Scene:
    """Clear things in the open, half of them on their sides, where no shape in the depth gives them
    away."""
    bodies = []
    for _ in range(rng.integers(4, 10)):
        body = standing.glassware(rng)
        place = table.center[:2] + rng.normal(0, 0.2, 2)
        mesh = body.mesh.moved(
            turn("z", rng.uniform(0, 7)) @ turn("x", rng.integers(2) * np.pi / 2)
        )
        if table.contains(place[None], 0.08)[0]:
            bodies.append(
                replace(
                    body,
                    mesh=mesh.at(
                        place[0], place[1], table.height + 3e-4 - mesh.vertices[:, 2].min()
                    ),
                )
            )
    return scene.with_bodies(bodies)


def under_paper(scene: Scene, table: Table, eye: np.ndarray, rng: np.random.Generator) -> Scene:
    """Little of the table is left bare, and a thing amid the paper casts its shade and colour over
    it."""
    thing = pick(rng, {standing.crate: 1, standing.carton: 1, standing.laptop: 0.5})(rng)
    pose = rigid(translation=table.center + np.append(rng.normal(0, 0.08, 2), 4e-4)) @ turn(
        "z", rng.uniform(0, 7)
    )
    scene = scene.with_bodies([*_paperwork(table, rng, fewest=5), replace(thing, pose=pose)])
    return _with_glare(scene, table, eye, rng) if rng.random() < 0.6 else scene


def with_faint_sheets(scene: Scene, table: Table, rng: np.random.Generator) -> Scene:
    """Blank sheets and cards a few shades off the table's mean colour."""
    top = next(body.material for body in scene.bodies if body.kind == Kind.SURFACE)
    layout = Layout(table)
    for _ in range(rng.integers(1, 4)):
        contrast = rng.choice([-1, 1]) * log_uniform(rng, 0.02, 0.15)
        color = top.mean_albedo ** (1 / GAMMA) * (1 + contrast + rng.normal(0, 0.015, 3))
        body = pick(rng, {flat.paper: 3, flat.folder: 2, flat.card: 1})(rng)
        body = replace(body, material=Material(np.minimum(color, 0.98), gloss=rng.uniform(0, 0.4)))
        layout.drop(body, layout.random_spot(rng), turn("z", rng.uniform(0, 7)), 0.004, 0.05)
    return scene.with_bodies(layout.bodies)


def with_thin_things(scene: Scene, table: Table, rng: np.random.Generator) -> Scene:
    layout = Layout(table)
    for _ in range(rng.integers(0, 12)):
        thing = pick(rng, {flat.cable: 3, flat.pen: 2, flat.blade: 1})(rng)
        layout.drop(thing, layout.random_spot(rng), turn("z", rng.uniform(0, 7)), 0.004, 0.05)
    return scene.with_bodies(layout.bodies)


def with_neighbours(scene: Scene, table: Table, eye: np.ndarray, rng: np.random.Generator) -> Scene:
    """Seats whose cushions are about level with the top, and chairs that are pushed in. Neither is
    table or clutter."""
    bodies = []
    for heading in rng.permutation(np.radians(np.arange(0, 360, 60) + rng.uniform(0, 60)))[
        : rng.integers(1, 6)
    ]:
        outward = np.array([np.cos(heading), np.sin(heading)])
        edge = ((table.outline - table.center[:2]) @ outward).max()
        is_level = rng.random() < 0.6
        half = rng.uniform(0.2, 0.35)
        place = table.center[:2] + outward * (
            edge + (half + rng.uniform(0.04, 0.35) if is_level else rng.uniform(0.02, 0.25) - half)
        )
        seat = (
            table.height + rng.normal(0, 0.015)
            if is_level
            else table.height - rng.uniform(0.15, 0.28)
        )
        back = cushion(half, rng.uniform(0.15, 0.3), 0.08, rng).moved(
            turn("z", np.pi / 2) @ turn("x", np.pi / 2)
        )
        parts = [
            cushion(half, half, rng.uniform(0.05, 0.15), rng).at(0, 0, seat),
            cylinder(0.03, seat - 0.04),
        ]
        chair = join([*parts, back.at(half + 0.1, 0, seat + 0.22)] if rng.random() < 0.8 else parts)
        finish = (
            Material(palette.product_color(rng))
            if rng.random() < 0.7
            else patterns.floor_finish(rng, None)
        )
        chair = replace(chair, uv=chair.vertices[:, :2] + chair.vertices[:, 2:])
        if np.linalg.norm(place - eye[:2]) > half + 0.35:
            pose = rigid(translation=(*place, 0)) @ turn("z", heading)
            bodies.append(Body(chair, finish, pose, "seat", Kind.BACKGROUND))
    return scene.with_bodies(bodies)


def _with_top(scene: Scene, material: Material) -> Scene:
    bodies = [
        replace(body, material=material) if body.name == "table" else body for body in scene.bodies
    ]
    return replace(scene, bodies=bodies)


def _chequered(rng: np.random.Generator) -> Material:
    index = np.arange(480) // rng.choice([8, 12, 16, 20, 24, 30])
    dark = pick(rng, {palette.black: 1, palette.brown: 1, palette.vivid: 1})(rng)
    colors = np.array([dark, pick(rng, {palette.white: 2, palette.beige: 1})(rng)])
    return Material(
        texture=(255 * colors).astype(np.uint8)[(index + index[:, None]) % 2],
        gloss=rng.uniform(0, 0.8),
    )


def _joints(table: Table, rng: np.random.Generator) -> list[Body]:
    """The dark lines where tops or planks meet, which are surface."""
    low = table.outline.min(axis=0)
    high = table.outline.max(axis=0)
    material = Material(palette.brown(rng) * rng.uniform(0.2, 0.7))
    lines = []
    for axis in rng.integers(2, size=rng.integers(1, 4)):
        size = high - low
        place = (low + high) / 2
        size[axis] = log_uniform(rng, 0.0015, 0.007)
        place[axis] = rng.uniform(low[axis], high[axis])
        lines.append(
            Body(
                sheet(*size).at(place[0], place[1], table.height + 2e-5),
                material,
                name="joint",
                kind=Kind.SURFACE,
            )
        )
    return lines if table.shape == "rectangle" else []


def _with_glare(scene: Scene, table: Table, eye: np.ndarray, rng: np.random.Generator) -> Scene:
    """A window or lamps, placed where the table mirrors them into the sensor."""
    lights = list(scene.lights)
    is_window = rng.random() < 0.75
    for _ in range(1 if is_window else rng.integers(1, 4)):
        spot = table.center + np.append(rng.normal(0, 0.3, 2), 0)
        mirrored = (spot - eye) * (1, 1, -1) / np.linalg.norm(spot - eye)
        coolness = rng.uniform(-0.05, 0.35) if is_window else rng.normal(0, 0.1)
        color = np.exp(coolness * np.array([-0.8, -0.2, 1.0])) * (
            log_uniform(rng, 0.4, 2) if is_window else 0.3
        )
        radius = rng.uniform(0.15, 0.5) if is_window else rng.uniform(0.03, 0.12)
        lights.append(Light(spot + mirrored * rng.uniform(0.6, 1.6), color, radius))
    top = next(body.material for body in scene.bodies if body.kind == Kind.SURFACE)
    roughness = rng.uniform(0.12, 0.33) if is_window else log_uniform(rng, 0.04, 0.25)
    return _with_top(
        replace(scene, lights=lights),
        replace(top, gloss=log_uniform(rng, 1, 7), roughness=roughness),
    )


def _paperwork(table: Table, rng: np.random.Generator, fewest: int = 2) -> list[Body]:
    """Sheets that overlap and lie quite flat, beneath everything else."""
    color = palette.paper_white(rng)
    middle = table.center[:2] + rng.normal(0, 0.12, 2)
    designs = {
        None: rng.random() / 2,
        prints.document: rng.random(),
        prints.handwriting: 0.2,
        prints.diagram: rng.random(),
    }
    heading = rng.uniform(0, np.pi)
    disorder = rng.choice([0.03, 0.3, 2.0])
    sheets = []
    for layer in range(rng.integers(fewest, 14)):
        design = pick(rng, designs)
        place = middle + rng.normal(0, 0.19, 2)
        material = Material(
            color, design and prints.printed(rng, design), rng.uniform(0, 0.4), roughness=0.45
        )
        yaw = heading + rng.normal(0, disorder) + rng.integers(2) * np.pi / 2
        pose = rigid(translation=(*place, table.height + 4e-5 + 2e-5 * layer)) @ turn("z", yaw)
        body = Body(sheet(*A4), material, pose, "paper", Kind.FLAT)
        if table.contains(body.vertices[:, :2]).sum() >= 3:
            sheets.append(body)
    return sheets
