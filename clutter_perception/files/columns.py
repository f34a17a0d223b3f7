"""From a cloud file's named columns to a frame."""

from collections.abc import Mapping
from pathlib import Path

import numpy as np

from clutter_perception.errors import InputError
from clutter_perception.frame import Frame

CHANNEL_NAMES = (
    ("red", "green", "blue"),
    ("r", "g", "b"),
    ("diffuse_red", "diffuse_green", "diffuse_blue"),
)
INTENSITY_NAMES = ("intensity", "intensities", "scalar_intensity")


@np.errstate(over="ignore", invalid="ignore")
def frame_from_columns(
    columns: Mapping[str, np.ndarray], shape: tuple[int, ...], path: Path
) -> Frame:
    columns = {
        name.lower(): column.reshape(shape)
        for name, column in columns.items()
        if column.size == np.prod(shape)
    }
    if not columns.keys() >= set("xyz"):
        raise InputError(
            f"{path} needs the fields x, y and z, but has {', '.join(columns) or 'none'}"
        )
    points = np.stack([columns[axis] for axis in "xyz"], axis=-1).astype(np.float32)
    # Many tools write a missing reading as (0, 0, 0).
    points[~np.isfinite(points).all(axis=-1) | ~points.any(axis=-1)] = np.nan
    intensity = next(
        (columns[name].astype(np.float32) for name in INTENSITY_NAMES if name in columns), None
    )
    return Frame(points, _colors(columns), intensity)


def _colors(columns: Mapping[str, np.ndarray]) -> np.ndarray | None:
    packed = columns.get("rgb", columns.get("rgba"))
    if packed is not None:
        # A float's bits are the colour. An 8-byte float holds that 4-byte one, widened.
        bits = (
            packed.astype(np.float32, copy=False).view(np.uint32)
            if packed.dtype.kind == "f"
            else packed
        )
        return np.stack(
            [(bits.astype(np.uint32) >> shift).astype(np.uint8) for shift in (16, 8, 0)], axis=-1
        )
    for names in CHANNEL_NAMES:
        if columns.keys() >= set(names):
            channels = np.nan_to_num(np.stack([columns[name] for name in names], axis=-1))
            brightest = channels.max()
            scale = (
                255
                if channels.dtype.kind == "f" and brightest <= 1
                else 1 / 257
                if brightest > 255
                else 1
            )
            return np.clip(np.round(channels * float(scale)), 0, 255).astype(np.uint8)
    return None
