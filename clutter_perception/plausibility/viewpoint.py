"""Whether a cloud can have been seen from its origin. Shadows and free air depend on that place."""

from dataclasses import replace

import cv2
import numpy as np

from clutter_perception.errors import InputError
from clutter_perception.frame import Frame
from clutter_perception.plausibility.readings import is_a_picture, lies_ahead, sample_readings
from clutter_perception.segmentation import Surface
from clutter_perception.surfaces import find_surfaces
from clutter_perception.surfaces.range_image import to_range_image

BEHIND = 0.03
"""Metres, and as much again for each metre of range, by which a hidden point is behind others."""
MOST_HIDDEN = 0.01
"""Of one view's points. Some show through gaps that are narrower than a cell."""
SURELY_FUSED = 0.1
"""The share of hidden points that a roughly measured viewpoint does not explain."""
FEWEST_POINTS = 2000
"""Fewer cover nothing, and show no table."""
SAME_PLACE = 0.05
LARGEST_OBJECT = 0.5
HIGHEST_TABLE = 1.3
"""Metres."""
EXACTLY_LEVEL = np.cos(np.radians(3))
SETTLE = "say where the sensor was with --sensor-at X Y Z, or for a topic with sensor_frame"


def check_viewpoint(frame: Frame) -> None:
    if (doubt := _doubt(frame)) and not _is_one_object(frame):
        raise InputError(
            f"the cloud is no single view from {_place(frame)}: {doubt}. It may be in a robot's or "
            f"a room's frame, or fused from several views; {SETTLE}"
        )


def choose_viewpoint(frame: Frame) -> Frame:
    """For a file that states a viewpoint, which is the frame's `origin`.

    Some tools mean by it the sensor's place among the points. Others leave the points in the
    sensor's own frame, and mean the sensor's pose in the world.
    """
    if np.linalg.norm(frame.origin) > SAME_PLACE:
        own = replace(frame, origin=np.zeros(3))
        if (lies_ahead(own, axis=2) or lies_ahead(own, axis=0)) and not _doubt(own):
            if _doubt(frame):
                return own
            raise InputError(
                f"the cloud may have been seen from its stated viewpoint, {_place(frame)}, "
                f"or be in the sensor's own frame, at 0 0 0; {SETTLE}"
            )
    check_viewpoint(frame)
    return frame


def as_one_view(frame: Frame) -> Frame:
    """Of a fused cloud, only what shows from its origin. Any other cloud stays whole."""
    hidden, share = _find_hidden(frame)
    if share < SURELY_FUSED:
        return frame
    return replace(frame, points=np.where(hidden[..., None], np.float32(np.nan), frame.points))


def _find_hidden(frame: Frame) -> tuple[np.ndarray, float]:
    """Which points lie behind others as seen from the origin, and their share of the readings."""
    view = to_range_image(frame)
    seen = np.flatnonzero(view.cell_of_point >= 0)
    cells = view.cell_of_point[seen]
    offsets = frame.points.reshape(-1, 3).take(seen, axis=0) - view.origin
    ranges = np.sqrt(np.einsum("ij,ij->i", offsets, offsets))
    nearest = np.full(view.counts.size, np.inf, np.float32)
    np.minimum.at(nearest, cells, ranges)
    nearest[np.isinf(nearest)] = 0
    # At an object's outline a cell holds what is behind it too, but so does one beside it.
    cover = cv2.dilate(nearest.reshape(view.shape), np.ones((3, 3), np.uint8)).ravel()
    hidden = np.zeros(frame.shape, bool)
    hidden.flat[seen] = ranges > cover[cells] * (1 + BEHIND) + BEHIND
    return hidden, np.count_nonzero(hidden) / max(len(seen), 1)


def _doubt(frame: Frame) -> str:
    """Why the origin cannot be the viewpoint, or nothing if it can."""
    if is_a_picture(frame) or len(sample_readings(frame, 10 * FEWEST_POINTS)) < FEWEST_POINTS:
        return ""
    if (share := _find_hidden(frame)[1]) > MOST_HIDDEN:
        return f"from that viewpoint {share:.0%} of its points are hidden behind others"
    if _is_seen_from_below(frame):
        return "that viewpoint is beneath its table"
    return ""


def _is_one_object(frame: Frame) -> bool:
    """Such as a cluster that was cut out of a scan. No spot can come of it, from anywhere."""
    extent = np.ptp(sample_readings(frame, 5000), axis=0).max()
    return extent < LARGEST_OBJECT and not find_surfaces(frame)


def _is_seen_from_below(frame: Frame) -> bool:
    """As a table is from the origin of a level frame on the floor."""
    over = [one for one in _level_surfaces(frame, -1) if _distance(one, frame) < HIGHEST_TABLE]
    if not over or any(_distance(one, frame) > 0.1 for one in _level_surfaces(frame, 1)):
        return False
    # A camera that looks straight down has the table across its z too, but sees what stands on it.
    return not lies_ahead(frame, axis=2) or _has_things_behind(over[0], frame)


def _level_surfaces(frame: Frame, sign: int) -> list[Surface]:
    """Those of a table's size that face exactly along z, or with a `sign` of -1 against it."""
    surfaces = find_surfaces(replace(frame, up=np.array([0.0, 0.0, sign])))
    return [one for one in surfaces if sign * one.normal[2] > EXACTLY_LEVEL and one.area > 0.05]


def _distance(surface: Surface, frame: Frame) -> float:
    return float(surface.plane @ [*frame.origin, 1])


def _has_things_behind(surface: Surface, frame: Frame) -> bool:
    """Whether what lies within the surface's outline is on its far side, and not on its near."""
    local = surface.local(sample_readings(frame, 5000) + frame.origin).astype(np.float32)
    flat = local[np.abs(local[:, 2]) < 0.01, :2]
    if len(flat) < 3:
        return False
    outline = cv2.convexHull(flat)
    things = local[(np.abs(local[:, 2]) > 0.015) & (np.abs(local[:, 2]) < 0.3)].tolist()
    sides = [z < 0 for x, y, z in things if cv2.pointPolygonTest(outline, (x, y), True) > 0.02]
    return len(sides) > 0.003 * len(local) and sum(sides) > 0.8 * len(sides)


def _place(frame: Frame) -> str:
    return " ".join(f"{value:.3g}" for value in frame.origin)
