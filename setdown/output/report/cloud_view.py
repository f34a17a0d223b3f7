"""A frame's points, thinned and packed for the page's 3D view."""

import base64
from typing import Any

import numpy as np

from clutter_perception.frame import Frame
from clutter_perception.geometry import basis_about, inverse, rigid, transform_points
from clutter_perception.segmentation import Segmentation
from placement_planner.plan import Plan

MOST_LABELLED = 30_000
MOST_BACKGROUND = 8_000
FARTHEST = 32.0
"""Metres from the middle: what millimetres in 16 bits can hold."""


def cloud_view(frame: Frame, segmentation: Segmentation, plan: Plan) -> dict[str, Any]:
    """In a frame amid the surface, with z up and y away from the sensor."""
    points = frame.points.reshape(-1, 3)
    labels = segmentation.labels.reshape(-1)
    seen = np.isfinite(points[:, 0])
    rng = np.random.default_rng(0)
    groups = (
        (np.flatnonzero(seen & (labels > 0)), MOST_LABELLED),
        (np.flatnonzero(seen & (labels == 0)), MOST_BACKGROUND),
    )
    chosen = np.concatenate(
        [rng.choice(group, min(len(group), most), replace=False) for group, most in groups]
    )
    transform = _transform_cloud_to_view(frame, segmentation, points[chosen])
    local = transform_points(transform, points[chosen])
    near = np.abs(local).max(axis=1, initial=0) < FARTHEST
    chosen = chosen[near]
    local = local[near]
    colors = (
        np.full((len(chosen), 3), 170, np.uint8)
        if frame.colors is None
        else frame.colors.reshape(-1, 3)[chosen]
    )
    framed = local[labels[chosen] > 0] if labels[chosen].any() else local
    return {
        "millimetres": _packed(np.rint(1000 * local).astype("<i2")),
        "colorsAndLabels": _packed(np.column_stack([colors, labels[chosen]])),
        "radius": max(float(np.percentile(np.linalg.norm(framed, axis=1), 98)), 0.1)
        if len(framed)
        else 1.0,
        "spots": [
            transform_points(transform, one.position).round(4).tolist()
            for one in plan.candidates[:10]
        ],
    }


def _transform_cloud_to_view(
    frame: Frame, segmentation: Segmentation, points: np.ndarray
) -> np.ndarray:
    if segmentation.surfaces:
        middle = segmentation.surfaces[0].center
        up = segmentation.surfaces[0].normal
    else:
        middle = np.median(points, axis=0) if len(points) else frame.origin
        up = np.array([0.0, -1.0, 0.0]) if frame.up is None else frame.up
    return inverse(rigid(basis_about(up, np.cross(middle - frame.origin, up)), middle))


def _packed(values: np.ndarray) -> str:
    return base64.b64encode(values.tobytes()).decode()
