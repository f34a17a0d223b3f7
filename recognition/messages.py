"""Detections as message fields, for the node and for bags alike."""

from collections.abc import Sequence

import numpy as np

from clutter_perception.messages.basics import Fields, pose_fields, vector_fields
from recognition.detection import Detection

CUBE = 1
TEXT_VIEW_FACING = 9
DELETEALL = 3
TEXT_HEIGHT = 0.03
NAMED = {"r": 1.0, "g": 0.9, "b": 0.0}
UNKNOWN = {"r": 0.7, "g": 0.7, "b": 0.7}


def detections_fields(detections: Sequence[Detection], header: Fields) -> Fields:
    """A `vision_msgs/Detection3DArray`. An unknown object has no result. A known one has its name,
    and then its category if it has one."""
    entries = []
    for detection in detections:
        pose = pose_fields(detection.box.transform_box_to_cloud)
        results = [
            {"hypothesis": {"class_id": name, "score": detection.score}, "pose": {"pose": pose}}
            for name in (detection.name, detection.category)
            if name and detection.name
        ]
        box = {"center": pose, "size": vector_fields(detection.box.size)}
        entries.append(
            {
                "header": header,
                "id": str(detection.id),
                "results": results,
                "bbox": box,
            }
        )
    return {"header": header, "detections": entries}


def labels_fields(detections: Sequence[Detection], header: Fields) -> Fields:
    """A `visualization_msgs/MarkerArray` that clears the last, then draws each box and any name
    above it."""
    markers: list[Fields] = [{"header": header, "action": DELETEALL}]
    for number, detection in enumerate(detections):
        box = detection.box
        color = NAMED if detection.name else UNKNOWN
        pose = pose_fields(box.transform_box_to_cloud)
        size = vector_fields(np.maximum(box.size, 0.001))
        common = {"header": header, "id": number, "frame_locked": True}
        markers.append(
            common
            | {
                "ns": "boxes",
                "type": CUBE,
                "pose": pose,
                "scale": size,
                "color": color | {"a": 0.25},
            }
        )
        if detection.name:
            above = pose | {
                "position": vector_fields(box.center + box.up * (box.size[2] / 2 + TEXT_HEIGHT))
            }
            text = {
                "text": detection.name,
                "scale": {"z": TEXT_HEIGHT},
                "color": color | {"a": 1.0},
            }
            markers.append(common | {"ns": "names", "type": TEXT_VIEW_FACING, "pose": above} | text)
    return {"markers": markers}
