"""Labelling the surface that was chosen, or the thing on it that a request points at, and saying
why it may take no object."""

from dataclasses import replace
from typing import NamedTuple

from clutter_perception.classifier.scan_labeller import ScanLabeller
from clutter_perception.classifier.semantic_map import SemanticMap
from clutter_perception.classifier.surface_labels import SurfaceLabels
from clutter_perception.classifier.temporal_filter import Belief
from clutter_perception.segmentation import THICKEST_BOARD, Focus, Surface
from clutter_perception.surfaces import PlaneDetection
from clutter_perception.surfaces.evidence import Appearance, Doubt
from clutter_perception.surfaces.glass import sees_through_glass
from clutter_perception.surfaces.outlines import depth_inside
from clutter_perception.surfaces.support_planes import SupportPlane

GLASS = (
    "glass: things rest on a top that the sensor sees through, so none of it was seen to be bare"
)
NO_TOP = (
    "on: nothing level and wide enough was seen at the target; "
    "it may be too small, tilted, full or hidden, or the point may be in another frame"
)


class Labelled(NamedTuple):
    surfaces: list[Surface]
    found: SurfaceLabels
    refusal: str


def label_chosen(
    labeller: ScanLabeller,
    detection: PlaneDetection,
    chosen: list[int],
    focus: Focus | None,
    is_automatic: bool,
) -> tuple[Labelled, Belief]:
    """By the default method. A focus on an object that is bare table means that table."""
    host = detection.levels[chosen[0]]
    refusal = surface_refusal(detection, chosen[0]) if is_automatic else ""
    if focus is not None and focus.is_object:
        is_table = labeller.bare_cells(host)
        if not labeller.is_among(focus.point, is_table):
            thing = labeller.object_at(focus.point, host.plane.normal, is_table)
            if thing is not None:
                found, belief = labeller.label_object(thing)
                surface = replace(thing.level.surface(), is_object=True)
                doubt = _doubt_about_top(thing.level, detection, chosen[0], labeller.semantics)
                return Labelled([surface], found, doubt.value if is_automatic else ""), belief
            refusal = NO_TOP
    found, belief = labeller.label_boards([detection.levels[index] for index in chosen])
    return Labelled([detection.surfaces[index] for index in chosen], found, refusal), belief


def _doubt_about_top(
    top: SupportPlane, detection: PlaneDetection, host: int, semantics: SemanticMap | None
) -> Doubt:
    """A bin may stand on the floor. But the floor itself is no thing, and nor is a seat."""
    if detection.doubts[host] not in (Doubt.NONE, Doubt.FLOOR, Doubt.MAYBE_FLOOR):
        return detection.doubts[host]
    if semantics is None or (
        detection.is_work_surface(host) and _is_over(top, detection.levels[host])
    ):
        return Doubt.NONE
    appearance = Appearance.of(top.plane, detection.range_image, semantics.chances)
    if appearance.soft > 0.5:
        return Doubt.SOFT
    return Doubt.FLOOR if appearance.floor > 0.5 else Doubt.NONE


def _is_over(top: SupportPlane, host: SupportPlane) -> bool:
    x, y, (height,) = host.local(top.plane.center)
    return bool(height > -THICKEST_BOARD and depth_inside(host.hull, x, y)[0] > 0)


def surface_refusal(detection: PlaneDetection, index: int) -> str:
    is_floor = detection.surfaces[index].is_floor
    if sees_through_glass(detection.range_image, detection.levels[index], is_floor):
        return GLASS
    return detection.doubts[index].value
