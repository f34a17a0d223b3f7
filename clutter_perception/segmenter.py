"""From a frame to bare surface and clutter."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np

from clutter_perception.classifier.labelling import label_points
from clutter_perception.classifier.model import SHIPPED, Model
from clutter_perception.classifier.tabletop import Tabletop, view_tabletop
from clutter_perception.classifier.temporal_filter import filter_over_time
from clutter_perception.errors import InputError
from clutter_perception.frame import Frame
from clutter_perception.paper.methods import METHODS, label_scan
from clutter_perception.paper.model import PaperModel
from clutter_perception.segmentation import NO_SURFACE, Segmentation
from clutter_perception.settings import Settings, setting
from clutter_perception.surfaces import PlaneDetection, detect_planes
from clutter_perception.surfaces.glass import sees_through_glass
from clutter_perception.surfaces.tracking import PlaneTracker

AUTOMATIC = -1
Memory = tuple[Tabletop, np.ndarray]
"""A frame, and the probability that each of its cells was bare."""


@dataclass(frozen=True)
class SegmenterSettings(Settings):
    method: str = setting(
        "default", "how surface is told from clutter", choices=("default", *METHODS)
    )
    model: str = setting("", "a model file from 'setdown train', in place of the shipped one")
    surface: int = setting(
        AUTOMATIC,
        "which of the listed surfaces to use, from 0, even the floor; -1 for the work surface",
        AUTOMATIC,
        99,
    )


class Segmenter:
    def __init__(self, settings: SegmenterSettings, model: Model | None = None) -> None:
        """Loads the method's model.

        Args:
            settings: The method, a user's model file, and which surface to label.
            model: A model in memory, in place of the default method's file.
        """
        self.settings = settings
        path = Path(settings.model).expanduser() if settings.model else None
        self._model: Model | PaperModel | None
        if settings.method == "default":
            self._model = model or Model.load(path or SHIPPED)
        else:
            self._model = None if path is None else PaperModel.load(path)
        self._chosen = max(settings.surface, 0)
        self._last: Memory | None = None
        self._tracker = PlaneTracker(self._chosen)

    def segment(self, frame: Frame) -> Segmentation:
        """Finds the work surface of one scan, and labels each point as bare, clutter or background.

        Args:
            frame: A cloud in metres. With no `up`, that direction is found from the data.

        Returns:
            The level surfaces, and labels in the frame's shape for the first of them.
        """
        return self._segment(frame, detect_planes(frame), None)[0]

    def segment_next(self, frame: Frame) -> Segmentation:
        """As `segment`, for the next frame of one sensor's stream. It reuses what has not changed.

        Args:
            frame: A cloud in metres, whose `stamp_ns` is no earlier than the last one's.
        """
        segmentation, self._last = self._segment(frame, self._tracker.detection(frame), self._last)
        return segmentation

    def reset(self) -> None:
        """Forgets the stream so far."""
        self._last = None
        self._tracker = PlaneTracker(self._chosen)

    def _segment(
        self, frame: Frame, detection: PlaneDetection, last: Memory | None
    ) -> tuple[Segmentation, Memory | None]:
        chosen = self._chosen
        count = len(detection.surfaces)
        if chosen >= count:
            if self.settings.surface != AUTOMATIC:
                raise InputError(
                    f"there is no surface {chosen}: the scan shows {count}, numbered from 0"
                )
            return Segmentation(
                (), np.zeros(frame.shape, np.uint8), np.zeros(frame.shape, np.float32), NO_SURFACE
            ), None
        surface = detection.surfaces[chosen]
        level = detection.levels[chosen]
        memory = None
        if isinstance(self._model, Model):
            top = view_tabletop(frame, detection.range_image, level)
            bare, standing = self._model.predict(top)
            memory = top, bare if last is None else filter_over_time(top, bare, *last)
            labels, probability = label_points(*memory, standing)
        else:
            labels, probability = label_scan(frame, surface, self.settings.method, self._model)
        surfaces = (surface, *detection.surfaces[:chosen], *detection.surfaces[chosen + 1 :])
        refusal = _refusal(detection) if self.settings.surface == AUTOMATIC else ""
        return Segmentation(
            surfaces, labels.reshape(frame.shape), probability.reshape(frame.shape), refusal
        ), memory


def _refusal(detection: PlaneDetection) -> str:
    if sees_through_glass(
        detection.range_image, detection.levels[0], detection.surfaces[0].is_floor
    ):
        return "glass: things rest on a top that the sensor sees through, so none of it was seen to be bare"
    if detection.surfaces[0].is_floor:
        return (
            "floor: no table was seen (one of glass cannot be), "
            "and the floor gets a spot only when chosen as surface 0"
        )
    return ""
