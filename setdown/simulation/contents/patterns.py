"""Procedural finishes for tables, floors and walls. A pattern is float sRGB (SIZE, SIZE, 3) over
SPAN metres."""

from collections.abc import Callable

import cv2
import numpy as np

from setdown.simulation.assets import Assets
from setdown.simulation.contents import palette
from setdown.simulation.contents.palette import pick
from setdown.simulation.materials import Material
from setdown.simulation.noise import log_uniform, smooth_noise

SIZE = 640
SPAN = 1.3
SHAPE = (SIZE, SIZE)
METRES = np.linspace(0, SPAN, SIZE, dtype=np.float32)


def table_finish(rng: np.random.Generator, assets: Assets | None) -> Material:
    photographs = 2.0 if assets and assets.texture_names else 0.0
    pattern = pick(
        rng,
        {
            laminate: 5.5,
            veneer: 3,
            planks: 1.2,
            stone: 0.5,
            tiles: 0.4,
            cloth: 1.2,
            None: photographs,
        },
    )
    gloss = (
        rng.uniform(0.3, 1.3)
        if pattern is not cloth and rng.random() < 0.7
        else rng.uniform(0, 0.2)
    )
    texture = _photograph(rng, assets) if pattern is None else _bytes(pattern(rng))
    return Material(texture=texture, gloss=gloss, roughness=log_uniform(rng, 0.04, 0.45))


def floor_finish(rng: np.random.Generator, assets: Assets | None) -> Material:
    photographs = 3.0 if assets and assets.texture_names else 0.0
    pattern = pick(
        rng, {carpet: 3, planks: 2, tiles: 1.5, stone: 1, laminate: 1, None: photographs}
    )
    texture = _photograph(rng, assets) if pattern is None else _bytes(pattern(rng))
    return Material(
        palette.grey(rng, 0.6, 1), texture, gloss=rng.uniform(0, 0.7) * (pattern is not carpet)
    )


def finish_of(
    pattern: Callable[[np.random.Generator], np.ndarray], rng: np.random.Generator
) -> Material:
    """A matt finish of one of the patterns."""
    return Material(texture=_bytes(pattern(rng)))


def laminate(rng: np.random.Generator) -> np.ndarray:
    shade = 1 + log_uniform(rng, 0.002, 0.025) * smooth_noise(rng, SHAPE, 2)
    return _colored(_worn(rng, shade), palette.laminate_color(rng))


def veneer(rng: np.random.Generator) -> np.ndarray:
    return _colored(
        _worn(rng, _grain(rng, log_uniform(rng, 0.008, 0.08))), palette.brown(rng), deepening=0.35
    )


def planks(rng: np.random.Generator) -> np.ndarray:
    shade = _grain(rng, log_uniform(rng, 0.025, 0.13))
    width = int(rng.integers(20, 130))
    variety = rng.uniform(0.01, 0.1)
    seam = rng.uniform(0.35, 1)
    for row in range(0, SIZE, width):
        board = shade[row : row + width]
        board[:] = np.roll(board, rng.integers(SIZE), axis=1) * rng.normal(1, variety)
        board[: rng.integers(1, 3)] *= seam
    return _colored(_worn(rng, shade), palette.brown(rng), deepening=0.35)


def stone(rng: np.random.Generator) -> np.ndarray:
    clouds = _clouds(rng)
    veins = np.exp(-np.abs(clouds) * rng.uniform(6, 25)) * rng.uniform(0, 0.35)
    shade = (
        1
        + 0.03 * clouds
        - veins
        + log_uniform(rng, 0.01, 0.12) * smooth_noise(rng, SHAPE, rng.uniform(1.5, 4))
    )
    return _colored(
        shade,
        pick(rng, {palette.white: 2, palette.mid_grey: 2, palette.beige: 1, palette.black: 1})(rng),
    )


def tiles(rng: np.random.Generator) -> np.ndarray:
    pitch = int(rng.integers(20, 150))
    index = np.arange(SIZE) // pitch
    shade = rng.normal(1, rng.uniform(0, 0.05), (index[-1] + 1,) * 2).astype(np.float32)[index][
        :, index
    ]
    image = _colored(shade + 0.015 * _clouds(rng), palette.laminate_color(rng))
    grout = np.arange(SIZE) % pitch < rng.integers(1, 4)
    image[grout] = image[:, grout] = palette.grey(rng, 0.25, 0.9)
    return image


def carpet(rng: np.random.Generator) -> np.ndarray:
    shade = (
        1
        + rng.uniform(0.03, 0.2) * smooth_noise(rng, SHAPE, (2, rng.uniform(2, 12)))
        + 0.03 * _clouds(rng)
    )
    return _colored(shade, palette.hsv(rng.random(), rng.uniform(0, 0.45), rng.uniform(0.2, 0.65)))


def cloth(rng: np.random.Generator) -> np.ndarray:
    ground = pick(rng, {palette.white: 2, palette.pastel: 2, palette.vivid: 2, palette.beige: 1})(
        rng
    )
    ink = ground + rng.uniform(0.25, 1) * (palette.product_color(rng) - ground)
    wave = np.sin(2 * np.pi * METRES / log_uniform(rng, 0.015, 0.12))
    bands = (wave > rng.uniform(0, 0.8)).astype(np.float32)
    designs = {
        lambda: (bands + bands[:, None]) / 2: 2.0,
        lambda: np.tile(bands, (SIZE, 1)): 1.0,
        lambda: (wave + wave[:, None] > rng.uniform(0.8, 1.6)).astype(np.float32): 1.0,
        lambda: np.clip(4 * smooth_noise(rng, SHAPE, rng.uniform(5, 16)) - 2, 0, 1): 1.5,
        lambda: np.clip(0.3 + 0.12 * _clouds(rng), 0, 1): 2.0,
        lambda: np.zeros(SHAPE, np.float32): 1.5,
    }
    image = cv2.transform(
        cv2.merge([pick(rng, designs)(), np.ones(SHAPE, np.float32)]), np.c_[ink - ground, ground]
    )
    creases = rng.uniform(0, 0.025) * smooth_noise(rng, SHAPE, (rng.uniform(12, 40), 120))
    return image * (1 + creases + 0.02 * smooth_noise(rng, SHAPE, 1.5))[..., None]


def weave(rng: np.random.Generator) -> np.ndarray:
    """Coarse threads of uneven shade, as in a place mat."""
    warp, weft = (smooth_noise(rng, SHAPE, grain) for grain in ((1.5, 60), (60, 1.5)))
    wave = np.sin(2 * np.pi * np.arange(SIZE, dtype=np.float32) / rng.uniform(3, 8))
    threads = rng.uniform(0, 0.25) * np.outer(wave, wave)
    return _colored(
        1 + threads + rng.uniform(0.02, 0.2) * (warp + weft), palette.product_color(rng)
    )


def _clouds(rng: np.random.Generator) -> np.ndarray:
    return (
        smooth_noise(rng, SHAPE, 110)
        + 0.5 * smooth_noise(rng, SHAPE, 35)
        + 0.25 * smooth_noise(rng, SHAPE, 9)
    )


def _grain(rng: np.random.Generator, contrast: float) -> np.ndarray:
    """Growth rings cut lengthwise, fibres, and sometimes knots."""
    rings = METRES[:, None] * rng.uniform(30, 110) + rng.uniform(0.5, 3) * smooth_noise(
        rng, SHAPE, (60, 300)
    )
    fibres = smooth_noise(rng, SHAPE, (1.5, 30)) + 0.7 * smooth_noise(rng, SHAPE, (14, 220))
    shade = 1 + contrast * (
        0.6 * fibres - rng.uniform(0.5, 3) * ((rings - np.floor(rings)) ** 3 - 0.25)
    )
    for _ in range(rng.poisson(40 * contrast)):
        _darken(shade, rng, (rng.uniform(2, 6), rng.uniform(3, 10)), rng.uniform(0.15, 0.5))
    return shade


def _worn(rng: np.random.Generator, shade: np.ndarray) -> np.ndarray:
    """With smudges, and at times small stains and the joint between two tops."""
    shade = shade + log_uniform(rng, 0.002, 0.015) * smooth_noise(rng, SHAPE, rng.uniform(25, 120))
    for _ in range(rng.poisson(5) * (rng.random() < 0.4)):
        _darken(
            shade,
            rng,
            (log_uniform(rng, 0.7, 8), log_uniform(rng, 0.7, 8)),
            rng.uniform(0.02, 0.15),
        )
    if rng.random() < 0.15:
        column = rng.integers(SIZE - 2)
        shade[:, column : column + rng.integers(1, 3)] *= rng.uniform(0.3, 0.8)
    return shade


def _darken(
    shade: np.ndarray, rng: np.random.Generator, radii: tuple[float, float], depth: float
) -> None:
    row, column = rng.integers(0, SIZE - 48, 2)
    down, across = (np.exp(-((np.arange(-24, 24) / radius) ** 2)) for radius in radii)
    shade[row : row + 48, column : column + 48] *= 1 - depth * np.outer(down, across)


def _colored(shade: np.ndarray, color: np.ndarray, deepening: float = 0.0) -> np.ndarray:
    """`deepening` makes dark parts redder, as in wood."""
    slopes = (1 - deepening, 1, 1 + deepening)
    return cv2.merge(
        [
            (1 + slope * (shade - 1)) * float(value)
            for slope, value in zip(slopes, color, strict=True)
        ]
    )


def _bytes(image: np.ndarray) -> np.ndarray:
    return cv2.convertScaleAbs(np.maximum(image, 0), alpha=255)


def _photograph(rng: np.random.Generator, assets: Assets | None) -> np.ndarray:
    assert assets
    return assets.texture(rng.choice(assets.texture_names))
