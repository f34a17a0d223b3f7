"""The `object_recognizer` node."""

import os
from dataclasses import dataclass
from typing import Any

from vision_msgs.msg import Detection3DArray
from visualization_msgs.msg import MarkerArray

from clutter_perception.frame import Frame
from clutter_perception.messages.basics import header_fields
from clutter_perception.nodes.common.base import SetdownNode, run
from clutter_perception.nodes.common.conversions import to_message
from clutter_perception.nodes.common.scenes import listen_to_scenes
from clutter_perception.nodes.common.throughput import keep_freed_memory, return_freed_memory
from clutter_perception.segmentation import Segmentation
from clutter_perception.settings import Settings, setting
from recognition.messages import detections_fields, labels_fields
from recognition.recognizer import Recognizer, RecognizerSettings
from recognition.tracker import Tracker

TF_PATIENCE = 0.2
"""Seconds."""
NICENESS = 14
"""Names can wait; the segmenter and the planner must keep up with the camera."""


@dataclass(frozen=True)
class TrackingSettings(Settings):
    fixed_frame: str = setting(
        "", "a frame in which objects stand still while the sensor moves; empty for the cloud's"
    )


class ObjectRecognizer(SetdownNode):
    """Names the objects on the work surface, and keeps their ids from frame to frame."""

    NAME = "object_recognizer"
    SETTINGS = (RecognizerSettings, TrackingSettings)
    FIXED = (*RecognizerSettings.tunables(), "fixed_frame")

    def __init__(self, **options: Any) -> None:
        super().__init__(**options)
        settings = self.settings(RecognizerSettings)
        self._recognizer = Recognizer(settings) if settings.objects else None
        self._tracker = Tracker(settings.min_score)
        self._fixed_frame = self.settings(TrackingSettings).fixed_frame
        self._lookup = self.transforms.lookup if self._fixed_frame else None
        self._objects = self.publisher(
            Detection3DArray,
            "objects",
            "Each object in view: its id, box, and any name and category.",
        )
        self._labels = self.publisher(
            MarkerArray, "object_labels", "The boxes and names, for RViz."
        )
        listen_to_scenes(self, self._process)

    def _process(self, frame: Frame, segmentation: Segmentation) -> None:
        if self._recognizer is None or self._recognizer.library.has_changed():
            self._recognizer = Recognizer(self.settings(RecognizerSettings))
            self._tracker.forget_names()
        transform_cloud_to_fixed = None
        if self._lookup is not None:
            transform_cloud_to_fixed = self._lookup(
                self._fixed_frame, frame.frame_id, frame.stamp_ns, TF_PATIENCE
            )
        detections = self._tracker.update(
            self._recognizer.recognize(frame, segmentation), frame, transform_cloud_to_fixed
        )
        detections = self._recognizer.with_categories(detections)
        header = header_fields(frame.stamp_ns, frame.frame_id)
        self._objects.publish(to_message(Detection3DArray, detections_fields(detections, header)))
        self._labels.publish(to_message(MarkerArray, labels_fields(detections, header)))
        return_freed_memory()


def main() -> None:
    keep_freed_memory()
    os.nice(NICENESS)
    run(ObjectRecognizer)
