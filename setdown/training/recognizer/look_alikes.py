"""Strangers that differ from an enrolled object in one way only. A network that has met none trusts
any two cues, and takes a white mug for a white bowl or a small box for a large one."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from setdown.simulation.contents import palette, standing
from setdown.simulation.materials import GAMMA
from setdown.simulation.scene import Body

RESIZED = "resized"
"""The name of an object in another size, which no library has."""
RESHAPED = "reshaped"
"""Likewise of another model of it, which has its colours and other proportions."""
STRETCH = (0.1, 0.22)
"""The least and the most log by which that one is longer one way, and shorter another."""
RESIZING = (0.2, 0.5)
"""The least and the most log of the ratio of the sizes."""
OTHER_COLOR = 0.25
"""The least distance between two chromaticities that anyone would call different colours."""
PLAIN_THINGS = (standing.cup, standing.bowl, standing.lump, standing.carton, standing.bottle)


def look_alikes(bodies: Sequence[Body], rng: np.random.Generator) -> list[Body]:
    """One of the bodies in another size, one in another colour, some plain thing in a third's
    colour, and a fourth in another shape."""
    first, second, third, fourth = (bodies[index] for index in rng.choice(len(bodies), 4))
    scale = np.exp(rng.choice([-1, -1, 1]) * rng.uniform(*RESIZING))
    resized = replace(first.mesh, vertices=first.mesh.vertices * scale)
    plain = PLAIN_THINGS[rng.integers(len(PLAIN_THINGS))](rng)
    color = palette.white(rng) if rng.random() < 0.3 else _mean_color(third)
    return [
        replace(first, mesh=resized, name=RESIZED),
        replace(second, material=standing.plastic(rng, _other_color(second, rng)), name=""),
        replace(plain, material=standing.plastic(rng, color), name=""),
        _reshaped(fourth, rng),
    ]


def _reshaped(body: Body, rng: np.random.Generator) -> Body:
    """Stretched, tapered and bent. It still stands on z = 0."""
    vertices = body.mesh.vertices
    places = (vertices - vertices.mean(axis=0)) / np.ptp(vertices, axis=0).max()
    logs = rng.permutation([1, -1, -0.5]) * rng.uniform(*STRETCH, 3)
    warped = vertices * np.exp(logs + places @ rng.normal(0, 0.25, (3, 3)))
    return replace(body, mesh=replace(body.mesh, vertices=warped), name=RESHAPED)


def _mean_color(body: Body) -> np.ndarray:
    """sRGB from 0 to 1. A scan's texture has unused parts, so it is read at the vertices."""
    texture = body.material.texture
    if texture is None or body.mesh.uv is None:
        return body.material.mean_albedo ** (1 / GAMMA)
    across, up = np.clip(body.mesh.uv, 0, 0.999).T
    rows = (up * texture.shape[0]).astype(int)
    return texture[::-1][rows, (across * texture.shape[1]).astype(int)].mean(axis=0) / 255


def _other_color(body: Body, rng: np.random.Generator) -> np.ndarray:
    own = _mean_color(body) + 0.02
    while True:
        color = palette.product_color(rng)
        if np.abs((color + 0.02) / (color + 0.02).sum() - own / own.sum()).sum() > OTHER_COLOR:
            return color
