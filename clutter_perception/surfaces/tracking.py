"""Surveying a stream, where the last frame's table is this one's start."""

from dataclasses import replace

import numpy as np

from clutter_perception.frame import Frame
from clutter_perception.surfaces.detection import Survey, survey_raster
from clutter_perception.surfaces.range_image import Raster, rasterize
from clutter_perception.surfaces.support_planes import Level

TRUSTED_FRAMES, TRUSTED_NS = 10, 10**9
"""After either, everything is sought afresh, so that a mistake cannot last."""
SHIFT = 0.01
"""Metres. A surface that is this far off the last one's plane may be another."""
STILL = 0.95
"""The share of a level that must be seen where it was."""


class Surveyor:
    def __init__(self, chosen: int) -> None:
        """`chosen` is the index of the surface that is in use."""
        self._chosen = chosen
        self._last: Survey | None = None
        self._trust = self._since_ns = 0

    def survey(self, frame: Frame) -> Survey:
        raster, is_recent = rasterize(frame), 0 <= frame.stamp_ns - self._since_ns < TRUSTED_NS
        if self._last and self._trust and is_recent:
            self._trust -= 1
            if survey := self._stayed(self._last, raster) or self._moved(self._last, frame, raster):
                return survey
        survey = survey_raster(frame, raster)
        self._last = survey if self._chosen < len(survey.levels) else None
        self._trust, self._since_ns = TRUSTED_FRAMES, frame.stamp_ns
        return survey

    def _stayed(self, last: Survey, raster: Raster) -> Survey | None:
        """The same surfaces, with the chosen one measured anew, if the sensor has kept still."""
        levels, surfaces, plane = list(last.levels), list(last.surfaces), last.levels[self._chosen].plane
        cells = raster.locate(plane.facets.points.astype(np.float32))
        points = raster.points.reshape(-1, 3).take(cells, axis=0).astype(float)
        rises = (points - plane.facets.points) @ plane.normal
        kept = np.flatnonzero((cells >= 0) & (np.abs(rises) < plane.facets.tolerances / 2))
        if len(kept) < STILL * len(cells):
            return None
        facets = replace(plane.facets, points=plane.facets.points + np.outer(rises, plane.normal))[kept]
        levels[self._chosen] = level = Level.of(facets, raster.origin)
        surfaces[self._chosen] = level.surface(surfaces[self._chosen].is_floor)
        return Survey(raster, tuple(levels), tuple(surfaces))

    def _moved(self, last: Survey, frame: Frame, raster: Raster) -> Survey | None:
        """With no TF, the search for up is spared while the last table's normal leads to the same table."""
        if frame.up is not None:
            return None
        survey = survey_raster(replace(frame, up=last.surfaces[0].normal), raster)
        is_same = survey.surfaces and abs(last.surfaces[0].local(survey.surfaces[0].center)[2]) < SHIFT
        return survey if is_same else None
