"""The level surfaces of a scene, in their order."""

from dataclasses import dataclass
from functools import reduce
from operator import add

from clutter_perception.frame import Frame
from clutter_perception.segmentation import Surface
from clutter_perception.surfaces.range_image import Raster, rasterize
from clutter_perception.surfaces.ranking import is_floor, is_furniture, merit
from clutter_perception.surfaces.support_planes import Level, find_levels
from clutter_perception.surfaces.surfels import find_facets
from clutter_perception.surfaces.up import find_up


@dataclass(frozen=True)
class Survey:
    raster: Raster
    levels: tuple[Level, ...] = ()
    """The work surface first."""
    surfaces: tuple[Surface, ...] = ()
    """The same, as later stages see them."""


def survey_scene(frame: Frame) -> Survey:
    return survey_raster(frame, rasterize(frame))


def survey_raster(frame: Frame, raster: Raster) -> Survey:
    facets = find_facets(raster)
    up = find_up(raster, facets) if frame.up is None else frame.up
    if up is None:
        return Survey(raster)
    levels = find_levels(raster, facets, up)
    lowest = [is_floor(level, levels, frame, raster) for level in levels]
    tables = [level for level, low in zip(levels, lowest, strict=True) if not low]
    tables = sorted(tables, key=lambda level: -merit(level, tables, raster))
    floor_parts = [level.plane.facets for level, low in zip(levels, lowest, strict=True) if low]
    floor = Level.of(reduce(add, floor_parts), raster.origin) if floor_parts else None
    ranked = tables
    if floor is not None:  # the top of a box on the floor comes after it
        furniture = [level for level in tables if is_furniture(level, floor)]
        ranked = [*furniture, floor, *(level for level in tables if not is_furniture(level, floor))]
    return Survey(raster, tuple(ranked), tuple(level.surface(is_floor=level is floor) for level in ranked))


def find_surfaces(frame: Frame) -> tuple[Surface, ...]:
    """Every level surface, the work surface first."""
    return survey_scene(frame).surfaces
