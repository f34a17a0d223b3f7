"""Where an object should go, as the fields of a PlacementRequest message, with no ROS needed."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np

from clutter_perception.errors import InputError
from clutter_perception.geometry import transform_points
from clutter_perception.messages.basics import (
    Fields,
    header_fields,
    read_pose,
    read_vector,
    vector_fields,
)
from placement_planner.request import PlacementRequest, Region, Side, Target
from placement_planner.targets import NamedObject

Placing = Callable[[str], np.ndarray]
"""Gives the transform from a TF frame, by its name, to the frame that is wanted."""


def with_places(request: PlacementRequest, message: Any, placing: Placing) -> PlacementRequest:
    """The request with the preferred place, the targets and the packing of a message."""
    if message.side not in list(Side):
        raise InputError(f"the side is {message.side}, but must be one of the SIDE_ constants")
    return replace(
        request,
        preferred=_read_region(message, placing),
        on=_read_target(message.on, placing),
        beside=_read_target(message.beside, placing),
        side=Side(message.side),
        gap=message.gap or None,
        pack=message.pack,
    )


def places_fields(request: PlacementRequest, frame_id: str) -> Fields:
    """What `with_places` reads, for a request whose places are in that frame."""
    fields: Fields = {"pack": request.pack}
    if request.preferred is not None:
        fields["preferred"] = point_fields(request.preferred.center, frame_id)
        fields["preferred_radius"] = request.preferred.radius or 0.0
    if request.on is not None:
        fields["on"] = _target_fields(request.on, frame_id)
    if request.beside is not None:
        fields["beside"] = _target_fields(request.beside, frame_id)
        fields["side"] = int(request.side)
        # In a message 0 stands for the default.
        fields["gap"] = 0.0 if request.gap is None else max(request.gap, 1e-9)
    return fields


def point_fields(point: np.ndarray, frame_id: str) -> Fields:
    """A PointStamped."""
    return {"header": header_fields(0, frame_id), "point": vector_fields(point)}


def read_named_objects(message: Any, transform: np.ndarray) -> list[NamedObject]:
    """Those of a Detection3DArray that have a name, moved by a transform. A second result is the
    category."""
    return [
        NamedObject(
            one.results[0].hypothesis.class_id,
            one.results[1].hypothesis.class_id if len(one.results) > 1 else None,
            one.results[0].hypothesis.score,
            transform @ read_pose(one.bbox.center),
            one.bbox.size.z,
        )
        for one in message.detections
        if one.results
    ]


def _read_region(message: Any, placing: Placing) -> Region | None:
    frame_id = message.preferred.header.frame_id
    radius = message.preferred_radius
    point = read_vector(message.preferred.point)
    if not (np.isfinite([*point, radius]).all() and radius >= 0 and (frame_id or not radius)):
        raise InputError(
            "a preferred place needs a frame and finite numbers, and its radius must not be negative"
        )
    return Region(transform_points(placing(frame_id), point), radius or None) if frame_id else None


def _read_target(target: Any, placing: Placing) -> Target | None:
    frame_id = target.point.header.frame_id
    point = read_vector(target.point.point)
    if frame_id and target.name:
        raise InputError("a target has a point or a name, but not both")
    if frame_id:
        return Target.at(transform_points(placing(frame_id), point))
    if point.any():
        raise InputError("a target's point needs a frame")
    return Target(target.name) if target.name else None


def _target_fields(target: Target, frame_id: str) -> Fields:
    if target.name:
        return {"name": target.name}
    return {"point": point_fields(target.points[0], frame_id)}
