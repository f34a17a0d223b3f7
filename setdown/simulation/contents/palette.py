"""Random choices and colours, as often as homes and offices have them. Colours are sRGB from 0 to
1."""

import colorsys
from collections.abc import Mapping
from typing import TypeVar

import numpy as np

T = TypeVar("T")


def pick(rng: np.random.Generator, weights: Mapping[T, float]) -> T:
    shares = np.cumsum(list(weights.values()))
    return list(weights)[np.searchsorted(shares, rng.uniform(0, shares[-1]))]


def hsv(hue: float, saturation: float, value: float) -> np.ndarray:
    return np.array(colorsys.hsv_to_rgb(hue % 1, saturation, value))


def grey(rng: np.random.Generator, low: float, high: float) -> np.ndarray:
    return hsv(rng.random(), rng.uniform(0, 0.06), rng.uniform(low, high))


def vivid(rng: np.random.Generator) -> np.ndarray:
    return hsv(rng.random(), rng.uniform(0.45, 0.95), rng.uniform(0.35, 0.92))


def pastel(rng: np.random.Generator) -> np.ndarray:
    return hsv(rng.random(), rng.uniform(0.12, 0.45), rng.uniform(0.65, 0.95))


def black(rng: np.random.Generator) -> np.ndarray:
    return grey(rng, 0.07, 0.22)


def white(rng: np.random.Generator) -> np.ndarray:
    return grey(rng, 0.82, 0.95)


def mid_grey(rng: np.random.Generator) -> np.ndarray:
    return grey(rng, 0.25, 0.8)


def beige(rng: np.random.Generator) -> np.ndarray:
    return hsv(rng.uniform(0.06, 0.13), rng.uniform(0.08, 0.35), rng.uniform(0.65, 0.9))


def brown(rng: np.random.Generator) -> np.ndarray:
    """From birch to walnut."""
    darkness = rng.beta(1.2, 1.8)
    hue = 0.1 - 0.055 * darkness + rng.normal(0, 0.01)
    return hsv(hue, 0.28 + 0.35 * darkness + rng.uniform(-0.1, 0.12), 0.88 - 0.62 * darkness)


def paper_white(rng: np.random.Generator) -> np.ndarray:
    """Most office paper is a little blue; some is cream."""
    hue = rng.normal(0.65, 0.03) if rng.random() < 0.8 else 0.13
    return hsv(hue, rng.uniform(0, 0.07), rng.uniform(0.88, 0.97))


def product_color(rng: np.random.Generator) -> np.ndarray:
    return pick(rng, {vivid: 4, pastel: 1, black: 2, white: 2, mid_grey: 1, brown: 1, beige: 0.5})(
        rng
    )


def device_color(rng: np.random.Generator) -> np.ndarray:
    return pick(rng, {black: 6, white: 1.5, mid_grey: 2, beige: 0.5})(rng)


def laminate_color(rng: np.random.Generator) -> np.ndarray:
    return pick(
        rng, {white: 3, mid_grey: 2, beige: 2.5, black: 1.2, vivid: 0.8, pastel: 0.7, brown: 1}
    )(rng)
