"""The level surfaces of a scene, in their order."""

from dataclasses import dataclass
from functools import reduce
from operator import add

from clutter_perception.frame import Frame
from clutter_perception.segmentation import Surface
from clutter_perception.surfaces.range_image import RangeImage, to_range_image
from clutter_perception.surfaces.ranking import is_floor, is_furniture, merit
from clutter_perception.surfaces.support_planes import SupportPlane, find_support_planes
from clutter_perception.surfaces.surfels import find_surfels
from clutter_perception.surfaces.up import find_up


@dataclass(frozen=True)
class PlaneDetection:
    range_image: RangeImage
    levels: tuple[SupportPlane, ...] = ()
    """The work surface first."""
    surfaces: tuple[Surface, ...] = ()
    """The same, as later stages see them."""


def detect_planes(frame: Frame) -> PlaneDetection:
    return detect_planes_in(frame, to_range_image(frame))


def detect_planes_in(frame: Frame, range_image: RangeImage) -> PlaneDetection:
    surfels = find_surfels(range_image)
    up = find_up(range_image, surfels) if frame.up is None else frame.up
    if up is None:
        return PlaneDetection(range_image)
    levels = find_support_planes(range_image, surfels, up)
    lowest = [is_floor(level, levels, frame, range_image) for level in levels]
    tables = [level for level, low in zip(levels, lowest, strict=True) if not low]
    tables = sorted(tables, key=lambda level: -merit(level, tables, range_image))
    floor_parts = [level.plane.surfels for level, low in zip(levels, lowest, strict=True) if low]
    floor = SupportPlane.of(reduce(add, floor_parts), range_image.origin) if floor_parts else None
    ranked = tables
    if floor is not None:  # the top of a box on the floor comes after it
        furniture = [level for level in tables if is_furniture(level, floor)]
        ranked = [*furniture, floor, *(level for level in tables if not is_furniture(level, floor))]
    return PlaneDetection(
        range_image,
        tuple(ranked),
        tuple(level.surface(is_floor=level is floor) for level in ranked),
    )


def find_surfaces(frame: Frame) -> tuple[Surface, ...]:
    """Every level surface, the work surface first."""
    return detect_planes(frame).surfaces
