"""From frames of one object to the views that a library keeps."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np
from scipy.spatial import cKDTree

from clutter_perception.errors import InputError
from clutter_perception.frame import Frame
from clutter_perception.segmentation import Segmentation
from recognition.boxes import fit_box
from recognition.library import Size
from recognition.proposals.frame_context import FrameContext
from recognition.proposals.segments import FEWEST_POINTS
from recognition.view import View

LARGEST_OBJECT = 1.0
"""Metres."""
HIGHEST_PLATTER = 0.12
PLATTER_BAND = 0.005
"""Metres above and below a turntable's top within which readings are its own."""
BESIDE = 0.015
"""Metres round an object within which what it stands on shows."""

Pixel = tuple[int, int]
"""A column and a row."""


@dataclass(frozen=True)
class Shot:
    """The object, cut out of one picture."""

    source: str
    """Which picture that was, for messages."""
    view: View
    size: Size | None
    """As that view shows it. A plain photograph shows none."""


class NoObject(InputError):
    """The frame is sound, but no object can be cut out of it."""


def cut_out_object(
    frame: Frame,
    segmentation: Segmentation | None,
    mask: np.ndarray | None = None,
    on_turntable: bool = False,
) -> tuple[View, Size]:
    """The view and size of what the mask marks, or else of the thing that stands nearest the middle
    of the photo."""
    context = FrameContext(
        frame, segmentation, None if mask is None else (mask > 0).astype(np.uint8)
    )
    if not context.has_color:
        raise InputError("it has no colour")
    seen = [
        (indices, view)
        for indices, view in zip(context.segments, context.views, strict=True)
        if view is not None
    ]
    seen = [(indices, view) for indices, view in seen if len(indices) >= FEWEST_POINTS]
    if not seen and mask is not None:
        raise NoObject("its mask marks nothing that has depth")
    if not seen:
        raise NoObject(
            "no object was found standing on a surface; --at X Y or a mask.png can mark it"
        )
    indices, view = max(seen, key=lambda pair: _prominence(pair[1]))
    level = None
    if context.surface is not None and mask is None:
        level = context.level_under(context.points[indices].mean(axis=0))
    if on_turntable and level is not None:
        heights = context.points[indices] @ context.up - level
        if platter := _platter_height(context.points[indices], heights, context.up):
            indices = indices[heights > platter + PLATTER_BAND]
            level = level + platter
            view = context.cut_out(indices) or view
    return view, _size(context.points[indices], context.up, level)


def cut_out_outlined(
    frame: Frame, segmentation: Segmentation, outline: np.ndarray
) -> tuple[View, Size]:
    """The view and size of the thing that a bool mask marks in the frame's photo."""
    context = FrameContext(frame, segmentation)
    pixels = context.pixels(np.arange(len(context.points)))
    columns, rows = np.rint(np.nan_to_num(pixels)).astype(int).T
    is_marked = outline[rows.clip(0, len(outline) - 1), columns.clip(0, outline.shape[1] - 1)]
    is_marked &= np.isfinite(pixels[:, 0])
    view, (length, width, height) = cut_out_object(
        frame, segmentation, is_marked.reshape(frame.shape)
    )
    standing = np.concatenate([np.zeros(0, int), *context.segments])
    if context.surface is not None and is_marked[standing].sum() >= FEWEST_POINTS:
        own = is_marked[standing]
        middle = context.points[standing[own]].mean(axis=0, keepdims=True)
        (board,) = segmentation.surface_under(middle)
        local = segmentation.surfaces[board].local(context.points[standing])
        height = max(height, _height_over_support(local[own], local[~own]))
    return view, (length, width, height)


def _height_over_support(own: np.ndarray, others: np.ndarray) -> float:
    """Seen from above, a thing shows no sides. It reaches down to what else is under it, or to the
    surface. Both sets of points are in the surface's frame."""
    bottom, top = np.quantile(own[:, 2], [0.005, 0.995])
    lower = others[others[:, 2] < bottom + BESIDE]
    gaps, _ = cKDTree(own[:, :2]).query(lower[:, :2], distance_upper_bound=BESIDE)
    under = lower[np.isfinite(gaps), 2]
    return float(top - (np.median(under) if len(under) > 0.05 * len(own) else 0.0))


def check_in_picture(at: Pixel, size: np.ndarray) -> None:
    """`size` is the picture's width and height."""
    if min(at) < 0 or (np.array(at) >= size).any():
        raise InputError("pixel {} {} is outside the picture, which is {}x{}".format(*at, *size))


def _size(points: np.ndarray, up: np.ndarray, level: float | None) -> Size:
    box = fit_box(points, up)
    box = box if level is None else box.reaching(level)
    if box.size.max() > LARGEST_OBJECT:
        raise NoObject(
            f"the object is {box.size.max():.1f} m across, but may be {LARGEST_OBJECT:g} m at most"
        )
    length, width, height = box.size.tolist()
    return length, width, height


def overall_size(sizes: Iterable[Size]) -> Size:
    """One view shows too little of most objects and now and then too much, so this is near the
    largest."""
    length, width, height = np.quantile(list(sizes), 0.85, axis=0).tolist()
    return length, width, height


def spread_out(items: Sequence, most: int) -> list:
    """At most so many of the items, evenly spaced."""
    return [
        items[index]
        for index in np.linspace(0, len(items), min(most, len(items)), endpoint=False).astype(int)
    ]


def _prominence(view: View) -> float:
    """Greater for a segment that is larger and nearer the optical axis."""
    x, y, z = view.points.mean(axis=0)
    return float(np.sqrt(view.mask.sum()) * np.exp(-(x * x + y * y) / (0.15 * z) ** 2 / 2))


def _platter_height(points: np.ndarray, heights: np.ndarray, up: np.ndarray) -> float | None:
    """Of a level top that holds a quarter of the points and reaches out round all that is above
    it."""
    levels = np.arange(PLATTER_BAND, HIGHEST_PLATTER, 0.002)
    level = levels[np.argmax([(np.abs(heights - each) < PLATTER_BAND).sum() for each in levels])]
    top = np.abs(heights - level) < PLATTER_BAND
    above = heights > level + 3 * PLATTER_BAND
    if top.mean() < 0.25 or above.sum() < FEWEST_POINTS:
        return None
    (length, width, _) = fit_box(points[top], up).size
    (carried, _, _) = fit_box(points[above], up).size
    return float(np.median(heights[top])) if width > 0.7 * length and length > carried else None
