"""From what a request names to where that is, and to the surface that must be labelled for it."""

import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from clutter_perception.geometry import transform_points
from clutter_perception.segmentation import Focus
from placement_planner.request import PlacementRequest, Region, Target


@dataclass(frozen=True)
class NamedObject:
    """A recognized object, in the frame of the request's places."""

    name: str
    category: str | None
    score: float
    transform_box_to_cloud: np.ndarray
    """Its upright box has the origin at its centre, and z up."""
    height: float

    def point_at(self, share: float) -> np.ndarray:
        """On its axis, at this share of its height."""
        local = np.array([0.0, 0.0, (share - 0.5) * self.height])
        return transform_points(self.transform_box_to_cloud, local)


def needs_objects(request: PlacementRequest) -> bool:
    """Whether a target has a name, and no place yet."""
    return any(one is not None and not len(one.points) for one in (request.on, request.beside))


def missing_target(request: PlacementRequest) -> str:
    """Says so if a target has no place; else ''."""
    for keyword, target in (("on", request.on), ("beside", request.beside)):
        if target is not None and not len(target.points):
            recognized = ", ".join(target.recognized) or "none"
            return f"{keyword}: no {target.name!r} is in view; recognized are: {recognized}"
    return ""


def locate_targets(request: PlacementRequest, objects: Sequence[NamedObject]) -> PlacementRequest:
    """The request with the places of the objects that it names. A target that no object matches
    stays without a place, and the planner then says what was recognized."""
    return replace(
        request,
        on=_located(request.on, objects, share=1.0),
        beside=_located(request.beside, objects, share=0.5),
    )


def focus_of(request: PlacementRequest) -> Focus | None:
    """What the segmenter must label for a request whose targets have been located."""
    if request.on is not None and len(request.on.points):
        return Focus(request.on.points[0], is_object=True)
    if request.preferred is not None:
        return Focus(request.preferred.center)
    if request.beside is not None and len(request.beside.points):
        return Focus(request.beside.points[0])
    return None


def moved_request(request: PlacementRequest, transform: np.ndarray) -> PlacementRequest:
    """The same request, with its places and its direction in another frame."""

    def moved(target: Target | None) -> Target | None:
        return target and replace(target, points=transform_points(transform, target.points))

    preferred = request.preferred
    return replace(
        request,
        robot=None if request.robot is None else transform_points(transform, request.robot),
        hand=None if request.hand is None else transform_points(transform, request.hand),
        forward=None if request.forward is None else transform[:3, :3] @ request.forward,
        preferred=preferred
        and Region(transform_points(transform, preferred.center), preferred.radius),
        on=moved(request.on),
        beside=moved(request.beside),
    )


def _located(target: Target | None, objects: Sequence[NamedObject], share: float) -> Target | None:
    """The surest match comes first. An object's own name goes before a category's."""
    if target is None or len(target.points):
        return target
    name = unicodedata.normalize("NFC", target.name).strip()
    ranked = sorted(objects, key=lambda one: -one.score)
    named = [one for one in ranked if one.name == name]
    found = named or [one for one in ranked if one.category == name]
    if not found:
        known = {one.name + (f" ({one.category})" if one.category else "") for one in objects}
        return replace(target, recognized=tuple(sorted(known)))
    points = np.array([one.point_at(share) for one in found])
    return Target(name, points, is_category=not named)
