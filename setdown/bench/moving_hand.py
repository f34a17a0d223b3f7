"""A stream made from one scan, in which a hand moves over the table."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from clutter_perception.frame import Frame
from clutter_perception.geometry import basis_about, unit

RATE = 30
SPEED = 0.3
"""Metres a second."""
COVERED = 0.1
"""The share of the readings that the hand hides."""
NEARNESS = 0.7
"""The hand's distance, as a share of the scan's median range."""
SKIN = (200, 150, 125)


def to_and_fro(number: int, count: int) -> int:
    """Which of `count` frames to show, when they are played forward and backward without end."""
    return count - 1 - abs(number % max(2 * count - 2, 1) - count + 1)


def with_moving_hand(frame: Frame, count: int) -> Iterator[Frame]:
    """So many frames at `RATE`. The hand is a disc that sweeps to and fro across the view."""
    rays = frame.points - frame.origin.astype(np.float32)
    ranges = np.linalg.norm(rays, axis=-1)
    is_read = np.isfinite(ranges)
    distance = NEARNESS * float(np.median(ranges[is_read]))
    directions = rays / ranges[..., None]
    axes = basis_about(unit(directions[is_read].mean(axis=0)))
    radius = np.arccos(np.quantile(directions[is_read] @ axes[:, 2], 1 - COVERED))
    for number in range(count):
        travel = SPEED * number / RATE / distance
        bearing = abs((travel + radius) % (4 * radius) - 2 * radius) - radius
        middle = axes @ (np.sin(bearing), 0, np.cos(bearing))
        on_hand = (directions @ middle.astype(np.float32) > np.cos(radius))[..., None]
        points = np.where(on_hand, frame.origin + distance * directions, frame.points)
        moved = replace(
            frame, points=points.astype(np.float32), stamp_ns=10**9 + number * 10**9 // RATE
        )
        if frame.colors is not None:
            colors = np.where(on_hand, np.array(SKIN, np.uint8), frame.colors)
            is_own_grid = frame.photo is not None and frame.pixels is None
            photo = replace(frame.photo, image=colors) if frame.photo and is_own_grid else None
            moved = replace(moved, colors=colors, photo=photo, pixels=None)
        yield moved
