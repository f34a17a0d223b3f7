"""Tracking the planes through a stream, where the last frame's table is this one's start."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from clutter_perception.frame import Frame
from clutter_perception.surfaces.detection import PlaneDetection, detect_planes_in
from clutter_perception.surfaces.evidence import Doubt
from clutter_perception.surfaces.range_image import RangeImage
from clutter_perception.surfaces.support_planes import SupportPlane

TRUSTED_FRAMES, TRUSTED_NS = 10, 10**9
"""After either, everything is sought afresh, so that a mistake cannot last."""
SHIFT = 0.01
"""Metres. A surface that is this far off the last one's plane may be another."""
STILL = 0.95
"""The share of a level that must be seen where it was."""


class PlaneTracker:
    def __init__(self) -> None:
        self._last: PlaneDetection | None = None
        self._trust = self._since_ns = 0
        self._had_color = False

    def detect(
        self,
        frame: Frame,
        range_image: RangeImage,
        chances: np.ndarray | None,
        choose: Callable[[PlaneDetection], list[int]],
    ) -> PlaneDetection:
        """As `detect_planes_in`, for the stream's next frame. `choose` gives the indices of the
        surfaces that are in use."""
        is_recent = 0 <= frame.stamp_ns - self._since_ns < TRUSTED_NS
        if self._last and self._trust and is_recent and self._had_color == (chances is not None):
            self._trust -= 1
            detection = _stayed(self._last, choose(self._last), range_image)
            if detection := detection or _moved(self._last, frame, range_image, chances):
                return detection
        detection = detect_planes_in(frame, range_image, chances)
        self._had_color = chances is not None
        # A seat that was chosen while something hid the table must give way as soon as that is back.
        is_sure = any(detection.doubts[index] is Doubt.NONE for index in choose(detection))
        self._last = detection if is_sure else None
        self._trust = TRUSTED_FRAMES
        self._since_ns = frame.stamp_ns
        return detection


def _stayed(
    last: PlaneDetection, chosen: list[int], range_image: RangeImage
) -> PlaneDetection | None:
    """The same surfaces, with the chosen ones measured anew, if the sensor has kept still."""
    levels = list(last.levels)
    surfaces = list(last.surfaces)
    for index in chosen:
        level = _measured_anew(levels[index], range_image)
        if level is None:
            return None
        levels[index] = level
        surfaces[index] = level.surface(surfaces[index].is_floor)
    return replace(last, range_image=range_image, levels=tuple(levels), surfaces=tuple(surfaces))


def _measured_anew(level: SupportPlane, range_image: RangeImage) -> SupportPlane | None:
    plane = level.plane
    cells = range_image.grid.locate(plane.surfels.points.astype(np.float32))
    points = range_image.points.reshape(-1, 3).take(cells, axis=0).astype(float)
    rises = (points - plane.surfels.points) @ plane.normal
    kept = np.flatnonzero((cells >= 0) & (np.abs(rises) < plane.surfels.tolerances / 2))
    if len(kept) < STILL * len(cells):
        return None
    surfels = replace(plane.surfels, points=plane.surfels.points + np.outer(rises, plane.normal))
    return SupportPlane.of(surfels[kept], range_image.origin)


def _moved(
    last: PlaneDetection, frame: Frame, range_image: RangeImage, chances: np.ndarray | None
) -> PlaneDetection | None:
    """With no TF, the search for up is spared while the last table's normal leads to the same
    table."""
    if frame.up is not None or last.doubts[0] is not Doubt.NONE:
        return None
    table = last.surfaces[0]
    detection = detect_planes_in(frame, range_image, chances, table.normal)
    is_same = detection.surfaces and abs(table.local(detection.surfaces[0].center)[2]) < SHIFT
    return detection if is_same else None
