"""From a frame to bare surface and clutter."""

from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path

import numpy as np

from clutter_perception.backbone.patch_tokens import load_backbone
from clutter_perception.backbone.weights import WEIGHTS_HELP
from clutter_perception.chosen_surface import Labelled, label_chosen, surface_refusal
from clutter_perception.classifier.color_check import (
    NO_COLOR,
    exposure_fault,
    registration_fault,
)
from clutter_perception.classifier.model import SHIPPED, Model
from clutter_perception.classifier.picture_encoder import PictureEncoder
from clutter_perception.classifier.scan_labeller import ScanLabeller
from clutter_perception.classifier.semantic_map import SemanticMap
from clutter_perception.classifier.surface_labels import SurfaceLabels
from clutter_perception.classifier.temporal_filter import Belief
from clutter_perception.errors import InputError
from clutter_perception.frame import Frame
from clutter_perception.pacing import Judgement, Pacer
from clutter_perception.paper.methods import METHODS, label_scan
from clutter_perception.paper.model import PaperModel
from clutter_perception.segmentation import (
    NO_SURFACE,
    Focus,
    HazardMap,
    Label,
    Segmentation,
)
from clutter_perception.semantics import Semantic
from clutter_perception.settings import Settings, setting
from clutter_perception.surfaces import PlaneDetection
from clutter_perception.surfaces.evidence import Doubt
from clutter_perception.surfaces.range_image import RangeImage, to_range_image
from clutter_perception.surfaces.ranking import is_laden
from clutter_perception.surfaces.selection import choose_levels
from clutter_perception.surfaces.tracking import PlaneTracker

AUTOMATIC = -1
TOP_IN_VIEW = 0.03
"""The share of the view that must look like a table's top, for one to be there."""
NO_DEPTH = (
    "surface: the picture shows a table, but the depth shows no level surface there; "
    "it may be too dark or too polished for the sensor, or up or the sensor's place may be wrong"
)
NOT_LOOKED_AT = "colour: the whole picture has just changed, and is still being looked at"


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
    geometry_only: bool = setting(
        False, "offer spots even with no usable colour, where paper and flat things cannot be seen"
    )
    weights: str = setting("", WEIGHTS_HELP)


@dataclass
class _Stream:
    """What one frame leaves for the next."""

    pacer: Pacer = field(default_factory=Pacer)
    planes: PlaneTracker = field(default_factory=PlaneTracker)
    encoder: PictureEncoder | None = None
    belief: Belief | None = None
    subject: tuple[int, bool] | None = None
    """The id and the kind of the focus that the belief was formed with."""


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
        if isinstance(self._model, Model) and not settings.geometry_only:
            load_backbone(settings.weights)  # So that missing weights are reported at the start.
        self.reset()

    def segment(self, frame: Frame, focus: Focus | None = None) -> Segmentation:
        """Finds the work surface of one scan, and labels each point as bare, clutter or background.

        Args:
            frame: A cloud in metres. With no `up`, that direction is found from the data.
            focus: Where a request points, if it may mean another surface.

        Returns:
            The level surfaces, and labels in the frame's shape for the first of them, or for all
            the boards of a cabinet.
        """
        return self._judge(frame, focus, _Stream(), None).segmentation

    def segment_next(
        self, frame: Frame, focus: Focus | None = None, period: float | None = None
    ) -> Segmentation:
        """As `segment`, for the next frame of one sensor's stream. It reuses what has not changed.

        Args:
            frame: A cloud in metres, whose `stamp_ns` is no earlier than the last one's. The
                segmenter may go on reading its arrays, so do not write the next frame into them.
            focus: As for `segment`.
            period: Seconds between the sensor's frames, if you drop some of them.
        """
        judge = partial(self._judge, frame, focus, self._stream)
        place = None if focus is None else np.round(focus.point, 1).tolist()
        return self._stream.pacer.next(
            frame, period, (frame.frame_id, _subject(focus), place), judge
        )

    def reset(self) -> None:
        """Forgets the stream so far."""
        self._stream = _Stream()

    def _judge(
        self, frame: Frame, focus: Focus | None, stream: _Stream, skipped: Frame | None
    ) -> Judgement:
        """`skipped` is the stream's last frame, if that was not judged."""
        range_image = to_range_image(frame)
        semantics, color_fault = self._look(frame, range_image, stream, skipped)
        if color_fault:
            frame = replace(frame, colors=None, photo=None, pixels=None)
        chances = None if semantics is None else semantics.chances
        if (subject := _subject(focus)) != stream.subject:
            stream.belief = None
            stream.subject = subject
        choose = partial(self._choose, focus)
        detection = stream.planes.detect(frame, range_image, chances, choose)
        chosen = choose(detection)
        is_automatic = self.settings.surface == AUTOMATIC
        if not chosen and not is_automatic:
            raise InputError(
                f"there is no surface {self.settings.surface}: "
                f"the scan shows {len(detection.surfaces)}, numbered from 0"
            )
        if not chosen:
            return Judgement(_with_no_surface(frame, range_image, semantics, NO_SURFACE))
        is_wall = is_automatic and detection.doubts[chosen[0]] is Doubt.WALL
        if is_wall and not _may_bear_objects(detection, chances):
            return Judgement(_with_no_surface(frame, range_image, semantics, Doubt.WALL.value))

        if isinstance(self._model, Model):
            labeller = ScanLabeller(self._model, frame, range_image, semantics, stream.belief)
            choice, stream.belief = label_chosen(labeller, detection, chosen, focus, is_automatic)
        else:
            choice = self._label_as_paper(frame, detection, chosen[0], focus)

        refusal = choice.refusal
        if color_fault == NOT_LOOKED_AT:
            refusal = NOT_LOOKED_AT
        elif color_fault and not self.settings.geometry_only:
            refusal = f"colour: {color_fault}, so paper cannot be seen; geometry_only accepts that"
        found = choice.found
        others = [one for one in detection.surfaces if all(one is not s for s in choice.surfaces)]
        segmentation = Segmentation(
            (*choice.surfaces, *others),
            found.labels.reshape(frame.shape),
            found.probability.reshape(frame.shape),
            refusal,
            None if found.hazards is None else HazardMap(range_image.grid, found.hazards),
            labelled=len(choice.surfaces),
        )
        return Judgement(segmentation, stream.belief.verdicts if stream.belief else (), semantics)

    def _label_as_paper(
        self, frame: Frame, detection: PlaneDetection, index: int, focus: Focus | None
    ) -> Labelled:
        """The paper's methods know one table at a time, and nothing on it as a surface."""
        assert not isinstance(self._model, Model)
        surface = detection.surfaces[index]
        labels, probability = label_scan(frame, surface, self.settings.method, self._model)
        refusal = surface_refusal(detection, index) if self.settings.surface == AUTOMATIC else ""
        if focus is not None and focus.is_object:
            refusal = "on: only the default method can take a thing for the surface; see method"
        return Labelled([surface], SurfaceLabels(labels, probability, None), refusal)

    def _choose(self, focus: Focus | None, detection: PlaneDetection) -> list[int]:
        """The indices of the surfaces to label."""
        index = self.settings.surface
        if index == AUTOMATIC:
            return choose_levels(detection, None if focus is None else focus.point)
        return [index] if index < len(detection.levels) else []

    def _look(
        self, frame: Frame, range_image: RangeImage, stream: _Stream, skipped: Frame | None
    ) -> tuple[SemanticMap | None, str]:
        """What the picture shows in each cell, or else what is wrong with the colour."""
        if not isinstance(self._model, Model) or not len(range_image.sample):
            return None, ""
        if frame.colors is None:
            return None, NO_COLOR
        if fault := exposure_fault(frame):
            return None, fault
        if stream.encoder is None:
            backbone = load_backbone(self.settings.weights)
            stream.encoder = PictureEncoder(backbone, self._model.head, frame)
        else:
            stream.encoder.next(frame, skipped)
        semantics = stream.encoder.semantic_map(range_image)
        if semantics is None:
            return None, NOT_LOOKED_AT
        fault = registration_fault(stream.encoder.image, range_image, semantics)
        return (None, fault) if fault else (semantics, "")


def _subject(focus: Focus | None) -> tuple[int, bool] | None:
    return None if focus is None else (focus.id, focus.is_object)


def _shows_a_top(chances: np.ndarray) -> bool:
    return bool(np.mean(chances[..., Semantic.SURFACE] > 0.5) > TOP_IN_VIEW)


def _may_bear_objects(detection: PlaneDetection, chances: np.ndarray | None) -> bool:
    """Whether a plane that looks like a wall may be a plain table after all. It then gets no spot,
    but labels, so that what stands on it can be named."""
    has_objects = is_laden(detection.levels[0], detection.range_image)
    return has_objects and not (chances is not None and _shows_a_top(chances))


def _with_no_surface(
    frame: Frame, range_image: RangeImage, semantics: SemanticMap | None, refusal: str
) -> Segmentation:
    """Nothing is bare. If the picture shows a top that the depth does not, such as a polished black
    one, the things that it shows are still clutter."""
    labels = np.zeros(frame.shape, np.uint8)
    if semantics is not None and _shows_a_top(semantics.chances):
        is_thing = np.append(semantics.is_thing, False)
        labels[is_thing[range_image.cell_of_point].reshape(frame.shape)] = Label.CLUTTER
        refusal = NO_DEPTH
    return Segmentation((), labels, np.zeros(frame.shape, np.float32), refusal)
