"""Faults of real cameras beyond those that the simulated ones have."""

from dataclasses import replace

import cv2
import numpy as np

from clutter_perception.frame import Frame
from setdown.simulation.noise import log_uniform, smooth_noise


def wear(frame: Frame, rng: np.random.Generator) -> Frame:
    """For an RGB-D camera's frame."""
    nearness = 1 / frame.points[..., 2]
    worn = _smeared(nearness, rng) if rng.random() < 0.45 else nearness
    worn = worn + _warp(frame.shape, rng) / np.maximum(np.minimum(np.nanmedian(nearness), 1.0), 0.4) * np.minimum(
        nearness, 1.5
    )
    colors = None if frame.colors is None else _recolored(frame.colors, rng)
    return replace(frame, points=(frame.points * (nearness / worn)[..., None]).astype(np.float32), colors=colors)


def _smeared(nearness: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Stereo matching and depth filters round every step into a ramp, and hide the noise."""
    seen, sigma = np.isfinite(nearness), rng.uniform(1.5, 7) * nearness.shape[1] / 640
    total, weight = (cv2.GaussianBlur(image, (0, 0), sigma) for image in (np.nan_to_num(nearness), np.float32(seen)))
    change = total / np.maximum(weight, 1e-3) - nearness
    return nearness + change * np.exp(-((change / (log_uniform(rng, 0.01, 0.04) * nearness)) ** 2))


def _warp(shape: tuple[int, ...], rng: np.random.Generator) -> np.ndarray:
    """An error in inverse depth: swells that no quadratic fits, waves, and a structured-light camera's bands."""
    width = shape[1]
    warp = log_uniform(rng, 0.0004, 0.004) * smooth_noise(rng, shape, width / rng.uniform(2.5, 7))
    if rng.random() < 0.4:
        warp += log_uniform(rng, 0.0005, 0.003) * smooth_noise(rng, shape, width / rng.uniform(18, 45))
    if rng.random() < 0.4:
        bands = np.cumsum(rng.random(width) < 10 / width)
        warp += rng.normal(0, rng.uniform(0.0003, 0.0015), width + 1)[bands]
    return warp


def _recolored(image: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Light of two colours from two sides, and at times too long an exposure."""
    shape = image.shape[:2]
    cast = np.array([-1.0, 0.0, 1.2]) * log_uniform(rng, 0.005, 0.06) + rng.normal(0, (0.006, 0.006, 0.006))
    field = smooth_noise(rng, shape, shape[1] / rng.uniform(1, 3))[..., None]
    gain = rng.uniform(1.1, 1.5) if rng.random() < 0.15 else rng.uniform(0.85, 1.05)
    return np.clip(image * (gain + field * np.float32(cast + rng.normal(0, 0.03))), 1, 255).astype(np.uint8)
