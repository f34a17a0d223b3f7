"""Finding the things that a request names, for callers that hold a recognizer themselves."""

from collections.abc import Iterable

import numpy as np

from clutter_perception.errors import InputError
from clutter_perception.frame import Frame
from clutter_perception.geometry import inverse
from clutter_perception.segmentation import Focus
from clutter_perception.segmenter import Segmenter
from placement_planner.request import PlacementRequest
from placement_planner.targets import NamedObject, focus_of, locate_targets, moved_request
from recognition.detection import Detection
from recognition.library import clean_name
from recognition.recognizer import Recognizer


def check_names(request: PlacementRequest, recognizer: Recognizer | None) -> None:
    """Refuses a name that could never be recognized."""
    for target in (request.on, request.beside):
        if target is None or len(target.points):
            continue
        if recognizer is None:
            raise InputError(
                f"the target {target.name!r} is a name, which needs a library: --objects"
            )
        library = recognizer.library
        known = {*library.names, *filter(None, map(library.category_of, library.names))}
        if clean_name(target.name) not in known:
            raise InputError(
                f"{library.folder} has no object or category {target.name!r}; "
                f"it has {', '.join(map(repr, sorted(known)))}"
            )


def locate_in_views(
    request: PlacementRequest,
    views: Iterable[tuple[Frame, np.ndarray]],
    segmenter: Segmenter,
    recognizer: Recognizer,
) -> PlacementRequest:
    """As `locate_targets`, among the objects in some frames, each with its transform to the frame
    of the request's places."""
    objects = []
    for frame, transform in views:
        segmentation = segmenter.segment(frame, focus_in(request, transform))
        objects += named_objects(recognizer.recognize(frame, segmentation), transform)
    return locate_targets(request, objects)


def focus_in(request: PlacementRequest, transform_cloud_to_request: np.ndarray) -> Focus | None:
    """The request's focus, in a cloud's frame."""
    return focus_of(moved_request(request, inverse(transform_cloud_to_request)))


def named_objects(
    detections: Iterable[Detection], transform: np.ndarray | None = None
) -> list[NamedObject]:
    """Those that have a name. With a `transform` from the cloud's frame, they are in that other."""
    transform = np.eye(4) if transform is None else transform
    return [
        NamedObject(
            one.name,
            one.category,
            one.score,
            transform @ one.box.transform_box_to_cloud,
            float(one.box.size[2]),
        )
        for one in detections
        if one.name
    ]
