"""Things of kitchens and living rooms that lie low on a table, and could pass for part of it."""

from dataclasses import replace

import cv2
import numpy as np

from setdown.simulation.contents import palette, patterns, prints
from setdown.simulation.contents.palette import pick
from setdown.simulation.contents.standing import Maker, packaging, plastic
from setdown.simulation.materials import Material
from setdown.simulation.meshes import Mesh, box, cylinder, join, lathe, sheet, sphere, tube, turn
from setdown.simulation.noise import log_uniform
from setdown.simulation.scene import Body, Kind


def _steel(rng: np.random.Generator) -> Material:
    return Material(palette.grey(rng, 0.3, 0.7), roughness=rng.uniform(0.05, 0.3), metal=True)


def _oval(half_x: float, half_y: float, height: float) -> Mesh:
    ball = sphere(1.0)
    return replace(ball, vertices=ball.vertices * (half_x, half_y, height / 2), normals=None)


def _ring(half_x: float, half_y: float, wire: float) -> Mesh:
    angles = np.linspace(0, 2 * np.pi, 17)
    path = np.column_stack([half_x * np.cos(angles), half_y * np.sin(angles), 0 * angles + wire])
    return tube(path, wire)


def cutlery(rng: np.random.Generator) -> Body:
    """A knife, a fork or a spoon, of steel or of white or coloured plastic."""
    length = rng.uniform(0.08, 0.12)
    handle = box(rng.uniform(0.008, 0.02), length, rng.uniform(0.002, 0.012)).at(0, -length / 2, 0)
    has_grip = rng.random() < 0.35
    handle = handle.painted(palette.product_color(rng) if has_grip else (1, 1, 1))
    blade = rng.uniform(0.08, 0.19)
    heads = [
        _oval(blade * rng.uniform(0.09, 0.15), blade / 2, 0.002).at(0.004, 0.45 * blade, 0),
        _oval(0.02, 0.03, 0.008).at(0, 0.025, 0),
        join(box(0.0035, 0.055, 0.002).at(x, 0.025, 0) for x in (-0.009, -0.003, 0.003, 0.009)),
    ]
    white = plastic(rng, palette.white(rng))
    material = pick(rng, {_steel(rng): 3, white: 2, plastic(rng): 1})
    return Body(join([handle, heads[rng.integers(3)]]), material, name="cutlery", kind=Kind.FLAT)


def spectacles(rng: np.random.Generator) -> Body:
    """Or scissors: two thin rings and two thin arms."""
    wire = rng.uniform(0.001, 0.003)
    front = join(_ring(0.027, rng.uniform(0.016, 0.022), wire).at(x, 0, 0) for x in (-0.033, 0.033))
    if rng.random() < 0.6:
        front = front.moved(turn("x", rng.uniform(0.6, 1.5))).at(0, 0, 0.02)
    splay = rng.uniform(-0.2, 1.4)
    arm = box(2 * wire, 0.13, 2 * wire).at(0, 0.065, 0)
    arms = [arm.moved(turn("z", side * splay)).at(side * 0.06, 0, 0) for side in (-1, 1)]
    material = _steel(rng) if rng.random() < 0.4 else plastic(rng)
    return Body(join([front, *arms]), material, name="spectacles", kind=Kind.FLAT)


def place_mat(rng: np.random.Generator) -> Body:
    """Or a desk pad, a cutting board, a tea towel: of the stuff that tables are made of."""
    length = rng.uniform(0.28, 0.7)
    thickness = log_uniform(rng, 0.001, 0.006)
    mesh = box(length * rng.uniform(0.55, 0.8), length, thickness)
    if rng.random() < 0.2:
        mesh = cylinder(0.4 * length, thickness, 40)
    mesh = replace(mesh, uv=mesh.vertices[:, :2] / patterns.SPAN + rng.random(2))
    finishes = {patterns.table_finish(rng, None): 2.0, Material(palette.product_color(rng)): 1.5}
    return Body(mesh, pick(rng, finishes), name="mat", kind=Kind.FLAT)


def tray(rng: np.random.Generator) -> Body:
    length = rng.uniform(0.28, 0.5)
    width = length * rng.uniform(0.6, 0.8)
    height = rng.uniform(0.008, 0.028)
    rims = [box(length, 0.008, height).at(0, side * width / 2, 0) for side in (-1, 1)]
    rims += [box(0.008, width, height).at(side * length / 2, 0, 0) for side in (-1, 1)]
    material = pick(rng, {plastic(rng): 3, _steel(rng): 1, Material(palette.brown(rng)): 1})
    return Body(join([box(length, width, 0.003), *rims]), material, name="tray", kind=Kind.FLAT)


def hob(rng: np.random.Generator) -> Body:
    """Glass with rings printed on it, or steel with plates."""
    is_glass = rng.random() < 0.7
    image = np.full((256, 288, 3), rng.integers(15, 50) if is_glass else 190, np.uint8)
    ink = (int(rng.integers(70, 200)) if is_glass else 45,) * 3
    for center in ((75, 65), (213, 65), (75, 170), (213, 170)):
        radius = int(rng.integers(30, 52))
        cv2.circle(image, center, radius, ink, 2 if is_glass else -1, cv2.LINE_AA)
    for column in range(100, 200, 22):
        cv2.circle(image, (column, 238), 5, ink, -1, cv2.LINE_AA)
    material = Material(texture=image, gloss=1.3, roughness=log_uniform(rng, 0.03, 0.2))
    mesh = box(0.58, 0.5, rng.uniform(0.001, 0.006)).moved(turn("z", -np.pi / 2))
    return Body(mesh, material, name="hob", kind=Kind.FLAT)


def newspaper(rng: np.random.Generator) -> Body:
    """Or an open magazine, a map, a printed chart."""
    designs = {prints.newsprint: 4.0, prints.document: 1.0, prints.cover: 2.0, prints.markers: 1.0}
    color = palette.paper_white(rng) * rng.uniform(0.8, 1)
    material = Material(color, prints.printed(rng, pick(rng, designs)), rng.uniform(0, 0.6))
    width = rng.uniform(0.2, 0.45)
    return Body(sheet(width, 1.4 * width), material, name="paper", kind=Kind.FLAT)


def marker_board(rng: np.random.Generator) -> Body:
    side = rng.uniform(0.08, 0.3)
    material = replace(packaging(rng), texture=prints.printed(rng, prints.markers))
    return Body(box(side, side, 0.001), material, name="card", kind=Kind.FLAT)


def stemmed_glass(rng: np.random.Generator) -> Body:
    radius = rng.uniform(0.025, 0.045)
    stem = rng.uniform(0.05, 0.1)
    top = stem + rng.uniform(0.07, 0.12)
    foot = [(0, 0), (0.035, 0), (0.004, 0.007), (0.004, stem)]
    bowl = [(0.8 * radius, stem + 0.02), (radius, stem + 0.045), (0.8 * radius, top)]
    roughness = log_uniform(rng, 0.02, 0.2)
    material = Material(palette.grey(rng, 0.94, 1), gloss=1, roughness=roughness, clear=True)
    return Body(lathe(foot + bowl), material, name="clear glass", kind=Kind.CLEAR)


SMALL: dict[Maker, float] = {cutlery: 5, spectacles: 2, marker_board: 1, stemmed_glass: 1}
LARGE: dict[Maker, float] = {place_mat: 4, tray: 2, hob: 1, newspaper: 1.5}
