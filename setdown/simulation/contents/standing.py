"""Generated objects that rise from the table, opaque and clear."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from clutter_perception.geometry import rigid
from setdown.simulation.contents import palette, prints
from setdown.simulation.materials import Material
from setdown.simulation.meshes import box, cylinder, join, lathe, sphere, tube, turn
from setdown.simulation.noise import log_uniform
from setdown.simulation.scene import Body, Kind

Maker = Callable[[np.random.Generator], Body]


def plastic(rng: np.random.Generator, color: np.ndarray | None = None) -> Material:
    color = palette.product_color(rng) if color is None else color
    return Material(color, gloss=rng.uniform(0.1, 1.2), roughness=log_uniform(rng, 0.06, 0.4))


def packaging(rng: np.random.Generator) -> Material:
    return replace(plastic(rng, palette.white(rng)), texture=prints.printed(rng, prints.cover))


def _any_finish(rng: np.random.Generator, printed: float, metal: float = 0.0) -> Material:
    if rng.random() < metal:
        return Material(palette.grey(rng, 0.3, 0.55), roughness=rng.uniform(0.05, 0.25), metal=True)
    return packaging(rng) if rng.random() < printed else plastic(rng)


def carton(rng: np.random.Generator) -> Body:
    sizes = (
        log_uniform(rng, 0.04, 0.24),
        log_uniform(rng, 0.03, 0.16),
        log_uniform(rng, 0.035, 0.28),
    )
    return Body(box(*sizes), _any_finish(rng, 0.7), name="box")


def crate(rng: np.random.Generator) -> Body:
    """An open cardboard box or a tray."""
    length = rng.uniform(0.18, 0.42)
    width = rng.uniform(0.14, 0.3)
    height = log_uniform(rng, 0.035, 0.2)
    walls = [box(length, 0.004, height).at(0, side * width / 2, 0) for side in (-1, 1)]
    walls += [box(0.004, width, height).at(side * length / 2, 0, 0) for side in (-1, 1)]
    material = Material(palette.brown(rng)) if rng.random() < 0.6 else plastic(rng)
    return Body(join([box(length, width, 0.004), *walls]), material, name="crate")


def can(rng: np.random.Generator) -> Body:
    return Body(
        cylinder(rng.uniform(0.02, 0.055), rng.uniform(0.04, 0.2)),
        _any_finish(rng, 0.8, 0.15),
        name="can",
    )


def cup(rng: np.random.Generator) -> Body:
    radius = rng.uniform(0.03, 0.048)
    height = rng.uniform(0.06, 0.13)
    base = radius * rng.uniform(0.65, 1)
    mesh = lathe(
        [
            (0, 0),
            (base, 0),
            (radius, height),
            (radius - 0.004, height),
            (base - 0.004, 0.006),
            (0, 0.006),
        ]
    )
    if rng.random() < 0.5:
        arc = np.linspace(-1.7, 1.7, 9)
        handle = tube(
            np.column_stack([0.028 * np.cos(arc), 0.3 * height * np.sin(arc), 0 * arc]), 0.005
        )
        mesh = join(
            [mesh, handle.moved(turn("x", np.pi / 2)).at((radius + base) / 2, 0, height / 2)]
        )
    return Body(mesh, _any_finish(rng, 0.25, 0.08), name="cup")


def bowl(rng: np.random.Generator) -> Body:
    radius = rng.uniform(0.055, 0.14)
    height = rng.uniform(0.035, 0.09)
    arc = np.linspace(0.45, np.pi / 2, 5)
    outside = np.column_stack([radius * np.sin(arc), height * (1 - np.cos(arc) / np.cos(arc[0]))])
    inside = outside[::-1] * (0.95, 0.92) + (0, 0.08 * height)
    mesh = lathe([(0, 0), *outside, *inside, (0, inside[-1, 1])])
    return Body(mesh, _any_finish(rng, 0.1, 0.1), name="bowl")


def bottle(rng: np.random.Generator) -> Body:
    radius = rng.uniform(0.022, 0.048)
    height = rng.uniform(0.1, 0.3)
    neck = rng.uniform(0.01, 0.018)
    shoulder = height * rng.uniform(0.55, 0.78)
    profile = [(0, 0), (0.85 * radius, 0), (radius, 0.008), (radius, shoulder)]
    profile += [
        (0.8 * radius, shoulder + 0.07 * height),
        (neck, shoulder + 0.15 * height),
        (neck, height),
        (0, height),
    ]
    return Body(lathe(profile), _any_finish(rng, 0.5, 0.08), name="bottle")


def lump(rng: np.random.Generator) -> Body:
    """Fruit, a mouse, a pouch, a crumpled bag."""
    ball = sphere(1.0)
    bumps = 1 + rng.uniform(0, 0.12) * np.sin(ball.vertices @ rng.normal(0, 3, (3, 3))).sum(
        axis=1, keepdims=True
    )
    radii = log_uniform(rng, 0.025, 0.085) * np.array([rng.uniform(1, 1.7), 1, rng.uniform(0.5, 1)])
    mesh = replace(ball, vertices=(ball.vertices - (0, 0, 1)) * bumps * radii)
    return Body(mesh, _any_finish(rng, 0.3), name="lump")


def tape(rng: np.random.Generator) -> Body:
    outer = rng.uniform(0.03, 0.06)
    height = rng.uniform(0.03, 0.055)
    inner = 0.7 * outer
    return Body(
        lathe([(inner, 0), (outer, 0), (outer, height), (inner, height), (inner, 0)]),
        plastic(rng),
        name="tape",
    )


def gadget(rng: np.random.Generator) -> Body:
    """A heap of blocks and rods: a stapler, a tool, a toy, a telephone."""
    size = log_uniform(rng, 0.04, 0.13)
    parts = [box(1.6 * size, size, 0.4 * size).painted(palette.device_color(rng))]
    for _ in range(rng.integers(1, 5)):
        a, b, c = size * rng.uniform(0.15, 1, 3)
        part = (box(a, b, c) if rng.random() < 0.6 else cylinder(a / 3, c, 10)).painted(
            palette.product_color(rng)
        )
        lean = turn("y", rng.normal(0, 0.5))
        (x, y) = rng.uniform(-0.4, 0.4, 2) * size
        parts.append(part.moved(lean).at(x, y, 0.3 * size))
    return Body(join(parts), plastic(rng, np.ones(3)), name="gadget")


def monitor(rng: np.random.Generator) -> Body:
    width = rng.uniform(0.35, 0.58)
    color = palette.device_color(rng)
    lift = rng.uniform(0.05, 0.14)
    foot = cylinder(0.1, 0.012) if rng.random() < 0.5 else box(0.18, 0.24, 0.012)
    frame = join(
        [foot, box(0.03, 0.06, 0.22).at(0.03, 0, 0), box(0.03, width, 0.6 * width).at(0, 0, lift)]
    )
    screen = box(0.002, width - 0.03, 0.6 * width - 0.03).at(-0.016, 0, lift + 0.015)
    return Body(
        join([frame.painted(color), screen.painted((0.08,) * 3)]),
        plastic(rng, np.ones(3)),
        name="monitor",
    )


def laptop(rng: np.random.Generator) -> Body:
    width = rng.uniform(0.28, 0.38)
    depth = rng.uniform(0.2, 0.25)
    hinge = rigid(translation=(0, depth / 2, 0.012)) @ turn("x", -rng.uniform(0.1, 0.6))
    lid = box(width, 0.007, depth).moved(hinge).painted((0.4,) * 3)
    material = replace(
        plastic(rng, palette.device_color(rng)), texture=prints.printed(rng, prints.keys)
    )
    return Body(join([box(width, depth, 0.015), lid]), material, name="laptop")


def plant(rng: np.random.Generator) -> Body:
    parts = [lathe([(0, 0), (0.04, 0), (0.06, 0.1), (0, 0.1)]).painted(palette.product_color(rng))]
    for _ in range(14):
        leaf = box(0.002, rng.uniform(0.01, 0.04), rng.uniform(0.1, 0.25)).painted(
            palette.hsv(0.3, 0.6, 0.4)
        )
        parts.append(
            leaf.moved(turn("z", rng.uniform(0, 6.3)) @ turn("y", rng.uniform(0, 0.9))).at(
                0, 0, 0.09
            )
        )
    return Body(join(parts), Material(gloss=0.3), name="plant")


def glassware(rng: np.random.Generator) -> Body:
    shape = palette.pick(rng, {bottle: 4, cup: 3, can: 1, bowl: 1, carton: 1})(rng)
    tint = palette.grey(rng, 0.92, 1) if rng.random() < 0.8 else palette.pastel(rng)
    material = Material(tint, gloss=1, roughness=log_uniform(rng, 0.03, 0.35), clear=True)
    return Body(shape.mesh, material, name=f"clear {shape.name}", kind=Kind.CLEAR)


STANDING: dict[Maker, float] = {
    carton: 5,
    crate: 0.8,
    can: 2.5,
    cup: 3,
    bowl: 1.2,
    bottle: 2,
    lump: 2.5,
    tape: 0.5,
    gadget: 2.5,
    monitor: 0.6,
    laptop: 0.5,
    plant: 0.3,
}
