"""Generated objects that height alone would miss."""

from dataclasses import replace

import numpy as np

from setdown.simulation.contents import palette, prints
from setdown.simulation.contents.palette import pick
from setdown.simulation.contents.standing import Maker, packaging, plastic
from setdown.simulation.materials import Material
from setdown.simulation.meshes import Mesh, box, cylinder, grid, join, lathe, tube, turn
from setdown.simulation.noise import log_uniform
from setdown.simulation.scene import Body, Kind


def _flat(mesh: Mesh, material: Material, name: str) -> Body:
    return Body(mesh, material, name=name, kind=Kind.FLAT)


def _leaf(rng: np.random.Generator, width: float, length: float, curl: float) -> Mesh:
    """Paper whose edges lift by up to `curl` metres, and which may have been folded once."""
    x, y = np.meshgrid(np.linspace(-1, 1, 7), np.linspace(-1, 1, 9))
    corners = (
        np.maximum(np.cos(rng.uniform(0, 6.3)) * x + np.sin(rng.uniform(0, 6.3)) * y, 0) ** 3 / 3
    )
    z = curl * (corners + np.abs(y) * (rng.random() < 0.2))
    normals = np.dstack(
        [-np.gradient(z, width / 6, axis=1), -np.gradient(z, length / 8, axis=0), np.ones_like(z)]
    )
    return grid(np.dstack([x * width / 2, y * length / 2, z]), normals)


def _paper(rng: np.random.Generator) -> Material:
    color = palette.paper_white(rng) if rng.random() < 0.88 else palette.pastel(rng)
    design = pick(
        rng, {None: 2.5, prints.document: 4, prints.handwriting: 1.5, prints.diagram: 1.5}
    )
    return Material(
        color, design and prints.printed(rng, design), gloss=rng.uniform(0, 0.25), roughness=0.5
    )


def paper(rng: np.random.Generator) -> Body:
    width, length = pick(
        rng, {(0.21, 0.297): 6, (0.148, 0.21): 1.5, (0.297, 0.42): 0.7, (0.11, 0.22): 0.8}
    )
    stack = rng.random() < 0.15
    mesh = (
        box(width, length, rng.uniform(0.002, 0.012))
        if stack
        else _leaf(rng, width, length, rng.exponential(0.002))
    )
    return _flat(mesh, _paper(rng), "paper")


def poster(rng: np.random.Generator, width: float, length: float) -> Body:
    return _flat(
        _leaf(rng, width, length, 0.002),
        _paper(rng) if rng.random() < 0.75 else packaging(rng),
        "poster",
    )


def magazine(rng: np.random.Generator) -> Body:
    mesh = box(rng.uniform(0.15, 0.23), rng.uniform(0.21, 0.3), rng.uniform(0.001, 0.007))
    return _flat(mesh, packaging(rng), "magazine")


def book(rng: np.random.Generator) -> Body:
    width = rng.uniform(0.11, 0.21)
    length = rng.uniform(0.17, 0.28)
    height = rng.uniform(0.008, 0.029)
    pages = box(width - 0.004, length - 0.004, height - 0.002).painted((1, 1, 1))
    mesh = join([pages, box(width, length, 0.002).at(0, 0, height - 0.002)])
    return _flat(mesh, packaging(rng) if rng.random() < 0.6 else plastic(rng), "book")


def folder(rng: np.random.Generator) -> Body:
    """Or an envelope, a napkin, a piece of cardboard."""
    color = pick(rng, {palette.vivid: 2, palette.pastel: 2, palette.brown: 1.5, palette.black: 1})(
        rng
    )
    mesh = _leaf(rng, rng.uniform(0.1, 0.24), rng.uniform(0.12, 0.33), rng.uniform(0, 0.006))
    return _flat(mesh, Material(color, gloss=rng.uniform(0, 0.6)), "folder")


def keyboard(rng: np.random.Generator) -> Body:
    material = replace(
        plastic(rng, palette.device_color(rng) + 0.04), texture=prints.printed(rng, prints.keys)
    )
    return _flat(
        box(rng.uniform(0.28, 0.46), rng.uniform(0.11, 0.17), rng.uniform(0.008, 0.028)),
        material,
        "keyboard",
    )


def phone(rng: np.random.Generator) -> Body:
    """Or a tablet, or a closed laptop."""
    width = pick(rng, {0.07: 4, 0.17: 1, 0.22: 1})
    material = Material(palette.device_color(rng), gloss=1.2, roughness=log_uniform(rng, 0.02, 0.2))
    return _flat(box(width, 0.08 + width, rng.uniform(0.007, 0.014)), material, "phone")


def mouse_pad(rng: np.random.Generator) -> Body:
    mesh = (
        box(rng.uniform(0.18, 0.35), rng.uniform(0.17, 0.25), 0.003)
        if rng.random() < 0.8
        else cylinder(0.1, 0.003)
    )
    color = palette.black(rng) if rng.random() < 0.6 else palette.vivid(rng)
    return _flat(mesh, Material(color) if rng.random() < 0.75 else packaging(rng), "mouse pad")


def card(rng: np.random.Generator) -> Body:
    """Or a sticky note, a coaster, a disc."""
    size = rng.uniform(0.04, 0.1)
    mesh = (
        box(size, size * rng.uniform(1, 1.6), 0.0006)
        if rng.random() < 0.75
        else cylinder(0.6 * size, 0.003)
    )
    return _flat(mesh, pick(rng, {packaging: 1, plastic: 1, _paper: 1})(rng), "card")


def plate(rng: np.random.Generator) -> Body:
    radius = rng.uniform(0.07, 0.13)
    mesh = lathe([(0, 0), (0.6 * radius, 0), (radius, 0.018), (0.65 * radius, 0.005), (0, 0.005)])
    return _flat(mesh, plastic(rng, palette.white(rng) if rng.random() < 0.6 else None), "plate")


def pen(rng: np.random.Generator) -> Body:
    radius = rng.uniform(0.0035, 0.008)
    length = rng.uniform(0.09, 0.14)
    barrel = cylinder(radius, length, 8).painted(palette.product_color(rng))
    cap = cylinder(1.1 * radius, 0.04, 8).at(0, 0, length).painted(palette.product_color(rng))
    return _flat(join([barrel, cap]).moved(turn("x", np.pi / 2)), plastic(rng, np.ones(3)), "pen")


def blade(rng: np.random.Generator) -> Body:
    """Cutlery, a ruler, a remote control."""
    steel = Material(palette.grey(rng, 0.35, 0.6), roughness=0.15, metal=True)
    mesh = box(rng.uniform(0.012, 0.045), rng.uniform(0.1, 0.28), log_uniform(rng, 0.002, 0.02))
    return _flat(mesh, steel if rng.random() < 0.4 else plastic(rng), "blade")


def cable(rng: np.random.Generator) -> Body:
    steps = int(rng.integers(25, 80))
    bends = np.interp(
        np.arange(steps), np.linspace(0, steps, steps // 8 + 2), rng.normal(0, 0.17, steps // 8 + 2)
    )
    heading = np.cumsum(bends)
    path = np.cumsum(
        0.012 * np.column_stack([np.cos(heading), np.sin(heading), 0 * heading]), axis=0
    )
    path[:, 2] = rng.uniform(0, 0.008) * np.sin(np.arange(steps) / rng.uniform(4, 9)) ** 2
    plug = box(0.03, 0.014, 0.008).at(*path[0])
    return _flat(
        join([tube(path, rng.uniform(0.0015, 0.004)), plug]),
        plastic(rng, palette.device_color(rng)),
        "cable",
    )


FLAT: dict[Maker, float] = {
    paper: 6,
    magazine: 1.5,
    book: 2,
    folder: 1.2,
    keyboard: 0.8,
    phone: 1.2,
    mouse_pad: 0.6,
    card: 2,
    plate: 0.5,
    pen: 3,
    blade: 1.2,
    cable: 2,
}
LARGE: dict[Maker, float] = {paper: 6, magazine: 1, folder: 2}
