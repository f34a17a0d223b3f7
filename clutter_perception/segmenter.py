"""From a frame to bare surface and clutter."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np

from clutter_perception.errors import InputError
from clutter_perception.frame import Frame
from clutter_perception.geometry import inverse
from clutter_perception.labelling import label_points
from clutter_perception.learned.model import SHIPPED, Model
from clutter_perception.segmentation import Segmentation
from clutter_perception.settings import Settings, setting
from clutter_perception.standing import find_standing
from clutter_perception.steadying import steady
from clutter_perception.surfaces import survey_scene
from clutter_perception.tabletop import Tabletop, view_tabletop

AUTOMATIC = -1


@dataclass(frozen=True)
class SegmenterSettings(Settings):
    method: str = setting("default", "how surface is told from clutter", choices=("default",))
    model: str = setting("", "a model file from 'setdown train', in place of the shipped one")
    surface: int = setting(
        AUTOMATIC, "which of the listed surfaces to use, from 0, even the floor; -1 for the work surface", AUTOMATIC, 99
    )


class Segmenter:
    def __init__(self, settings: SegmenterSettings, model: Model | None = None) -> None:
        self.settings = settings
        self._model = model or Model.load(Path(settings.model).expanduser() if settings.model else SHIPPED)
        self._last: tuple[Tabletop, np.ndarray] | None = None

    def segment(self, frame: Frame) -> Segmentation:
        """The frame on its own."""
        return self._segment(frame, None)[0]

    def follow(self, frame: Frame) -> Segmentation:
        """The next frame of a stream, steadied by those before it."""
        segmentation, self._last = self._segment(frame, self._last)
        return segmentation

    def reset(self) -> None:
        """Forgets the stream so far."""
        self._last = None

    def _segment(
        self, frame: Frame, last: tuple[Tabletop, np.ndarray] | None
    ) -> tuple[Segmentation, tuple[Tabletop, np.ndarray] | None]:
        survey = survey_scene(frame)
        chosen = max(self.settings.surface, 0)
        if chosen >= len(survey.surfaces):
            if self.settings.surface != AUTOMATIC:
                raise InputError(
                    f"there is no surface {chosen}: the scan shows {len(survey.surfaces)}, numbered from 0"
                )
            return Segmentation((), np.zeros(frame.shape, np.uint8), np.zeros(frame.shape, np.float32)), None
        surface, level = survey.surfaces[chosen], survey.levels[chosen]
        top = view_tabletop(frame, survey.raster, level)
        bare = self._model.predict(top)
        if last is not None:
            bare = steady(top, bare, *last)
        standing = find_standing(top, survey.upright_planes, inverse(level.transform_level_to_cloud))
        labels, probability = label_points(top, bare, standing)
        refusal = ""
        if surface.is_floor and self.settings.surface == AUTOMATIC:
            refusal = "floor: the only surface in view is the floor, which gets a spot only when chosen as surface 0"
        surfaces = (surface, *survey.surfaces[:chosen], *survey.surfaces[chosen + 1 :])
        return Segmentation(surfaces, labels.reshape(frame.shape), probability.reshape(frame.shape), refusal), (
            top,
            bare,
        )
