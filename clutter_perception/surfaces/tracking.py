"""Tracking the planes through a stream, where the last frame's table is this one's start."""

from dataclasses import replace

import numpy as np

from clutter_perception.frame import Frame
from clutter_perception.surfaces.detection import PlaneDetection, detect_planes_in
from clutter_perception.surfaces.range_image import RangeImage
from clutter_perception.surfaces.support_planes import SupportPlane

TRUSTED_FRAMES, TRUSTED_NS = 10, 10**9
"""After either, everything is sought afresh, so that a mistake cannot last."""
SHIFT = 0.01
"""Metres. A surface that is this far off the last one's plane may be another."""
STILL = 0.95
"""The share of a level that must be seen where it was."""


class PlaneTracker:
    def __init__(self, chosen: int) -> None:
        """`chosen` is the index of the surface that is in use."""
        self._chosen = chosen
        self._last: PlaneDetection | None = None
        self._trust = self._since_ns = 0
        self._had_color = False

    def detect(
        self, frame: Frame, range_image: RangeImage, chances: np.ndarray | None
    ) -> PlaneDetection:
        """As `detect_planes_in`, for the stream's next frame."""
        is_recent = 0 <= frame.stamp_ns - self._since_ns < TRUSTED_NS
        if self._last and self._trust and is_recent and self._had_color == (chances is not None):
            self._trust -= 1
            detection = self._stayed(self._last, range_image)
            if detection := detection or self._moved(self._last, frame, range_image, chances):
                return detection
        detection = detect_planes_in(frame, range_image, chances)
        self._had_color = chances is not None
        self._last = detection if self._chosen < len(detection.levels) else None
        self._trust = TRUSTED_FRAMES
        self._since_ns = frame.stamp_ns
        return detection

    def _stayed(self, last: PlaneDetection, range_image: RangeImage) -> PlaneDetection | None:
        """The same surfaces, with the chosen one measured anew, if the sensor has kept still."""
        levels = list(last.levels)
        surfaces = list(last.surfaces)
        plane = last.levels[self._chosen].plane
        cells = range_image.grid.locate(plane.surfels.points.astype(np.float32))
        points = range_image.points.reshape(-1, 3).take(cells, axis=0).astype(float)
        rises = (points - plane.surfels.points) @ plane.normal
        kept = np.flatnonzero((cells >= 0) & (np.abs(rises) < plane.surfels.tolerances / 2))
        if len(kept) < STILL * len(cells):
            return None
        surfels = replace(
            plane.surfels, points=plane.surfels.points + np.outer(rises, plane.normal)
        )[kept]
        levels[self._chosen] = level = SupportPlane.of(surfels, range_image.origin)
        surfaces[self._chosen] = level.surface(surfaces[self._chosen].is_floor)
        return PlaneDetection(range_image, tuple(levels), tuple(surfaces), last.doubt)

    def _moved(
        self,
        last: PlaneDetection,
        frame: Frame,
        range_image: RangeImage,
        chances: np.ndarray | None,
    ) -> PlaneDetection | None:
        """With no TF, the search for up is spared while the last table's normal leads to the same
        table."""
        if frame.up is not None or last.doubt:
            return None
        detection = detect_planes_in(
            replace(frame, up=last.surfaces[0].normal), range_image, chances
        )
        is_same = (
            detection.surfaces
            and abs(last.surfaces[0].local(detection.surfaces[0].center)[2]) < SHIFT
        )
        return detection if is_same else None
