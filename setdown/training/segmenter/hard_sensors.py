"""Faults of real cameras beyond those that the simulated ones have."""

from dataclasses import replace

import cv2
import numpy as np

from clutter_perception.frame import Frame
from setdown.simulation.noise import log_uniform, smooth_noise


def wear(frame: Frame, truth: np.ndarray, rng: np.random.Generator) -> Frame:
    """For an RGB-D camera's frame."""
    nearness = 1 / frame.points[..., 2]
    worn = _smeared(nearness, rng) if rng.random() < 0.45 else nearness
    worn = worn + _warp(frame.shape, rng) / np.maximum(
        np.minimum(np.nanmedian(nearness), 1.0), 0.4
    ) * np.minimum(nearness, 1.5)
    assert frame.photo is not None
    colors = _recolored(frame.photo.image, rng)
    if rng.random() < 0.2:
        colors = _glared(colors, truth, rng)
    if rng.random() < 0.3:
        colors = _processed(colors, rng)
    return replace(
        frame,
        points=(frame.points * (nearness / worn)[..., None]).astype(np.float32),
        colors=colors,
        photo=replace(frame.photo, image=colors),
    )


def _processed(image: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Firmware that aims to please, with crushed shadows, strong colours and sharpened noise; or a
    dim, soft picture."""
    light = image / np.float32(255)
    if rng.random() < 0.6:
        light = light ** np.float32(rng.uniform(1, 2)) * np.float32(rng.uniform(0.9, 1.25))
        saturation = rng.uniform(1, 1.8)
        light = cv2.transform(light, saturation * np.eye(3) + (1 - saturation) / 3)
        light += rng.uniform(0, 0.015) * smooth_noise(rng, light.shape, 2)
        light += np.float32(rng.uniform(0, 2)) * (light - cv2.blur(light, (3, 3)))
    else:
        light = cv2.GaussianBlur(light, (0, 0), rng.uniform(0.5, 2.2))
        light *= (rng.uniform(0.45, 1) * np.exp(rng.normal(0, 0.1, 3))).astype(np.float32)
    return np.clip(255 * light, 1, 255).astype(np.uint8)


def _smeared(nearness: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Stereo matching and depth filters round every step into a ramp, and hide the noise."""
    seen = np.isfinite(nearness)
    sigma = rng.uniform(1.5, 7) * nearness.shape[1] / 640
    total, weight = (
        cv2.GaussianBlur(image, (0, 0), sigma)
        for image in (np.nan_to_num(nearness), seen.astype(np.float32))
    )
    change = total / np.maximum(weight, 1e-3) - nearness
    return nearness + change * np.exp(-((change / (log_uniform(rng, 0.01, 0.04) * nearness)) ** 2))


def _warp(shape: tuple[int, ...], rng: np.random.Generator) -> np.ndarray:
    """An error in inverse depth: swells that no quadratic fits, waves, and a structured-light
    camera's bands."""
    width = shape[1]
    warp = log_uniform(rng, 0.0004, 0.004) * smooth_noise(rng, shape, width / rng.uniform(2.5, 7))
    if rng.random() < 0.4:
        warp += log_uniform(rng, 0.0005, 0.003) * smooth_noise(
            rng, shape, width / rng.uniform(18, 45)
        )
    if rng.random() < 0.4:
        bands = np.cumsum(rng.random(width) < 10 / width)
        warp += rng.normal(0, rng.uniform(0.0003, 0.0015), width + 1)[bands]
    return warp


def _glared(image: np.ndarray, truth: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """A window's broad sheen on all that lies level, which can wash a dark table out to white."""
    rows, columns = truth.shape
    down, across = (np.linspace(0, 1, size, dtype=np.float32) for size in truth.shape)
    blob = np.outer(
        np.exp(-(((down - rng.uniform(0, 0.7)) / rng.uniform(0.15, 0.5)) ** 2)),
        np.exp(-(((across - rng.random()) / rng.uniform(0.1, 0.5)) ** 2)),
    )
    gloss = np.array([0.05, 1, 0.1, rng.uniform(0.2, 1), 1], np.float32)[truth]
    sheen = (
        cv2.blur(gloss, (3, 3))
        * blob
        * (1 + 0.05 * smooth_noise(rng, (rows, columns), (3, rng.uniform(3, 40))))
    )
    sky = log_uniform(rng, 0.15, 2) * np.exp(rng.uniform(-0.05, 0.3) * np.array([-0.8, -0.4, 1.0]))
    light = np.square(image / np.float32(255)) * rng.uniform(0.6, 1) + sheen[
        ..., None
    ] * np.float32(sky)
    return np.clip(255 * np.sqrt(light), 1, 255).astype(np.uint8)


def _recolored(image: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Light of two colours from two sides, and at times too long an exposure."""
    shape = image.shape[:2]
    cast = np.array([-1.0, 0.0, 1.2]) * log_uniform(rng, 0.005, 0.06) + rng.normal(
        0, (0.006, 0.006, 0.006)
    )
    field = smooth_noise(rng, shape, shape[1] / rng.uniform(1, 3))[..., None]
    gain = rng.uniform(1.1, 1.6) if rng.random() < 0.2 else rng.uniform(0.85, 1.05)
    return np.clip(image * (gain + field * np.float32(cast + rng.normal(0, 0.03))), 1, 255).astype(
        np.uint8
    )
