"""The way in: a library and a method, asked about one frame at a time."""

from dataclasses import dataclass, replace

import numpy as np

from clutter_perception.backbone.weights import WEIGHTS_HELP
from clutter_perception.errors import InputError
from clutter_perception.frame import Frame
from clutter_perception.segmentation import Segmentation
from clutter_perception.settings import Settings, setting
from recognition.detection import Detection
from recognition.fused.instances import canonical_crop_of
from recognition.library import Library
from recognition.paper.methods import PAPER_METHODS, PaperMethods
from recognition.proposals.frame_context import FrameContext, Method

METHODS = ("default", *PAPER_METHODS)
COLORLESS_METHODS = ("vfh", "our-cvfh", "sift-vfh")
SURE_OF_SIZE = 0.9
MOST_HIDDEN = 0.05
MOST_UNREAD = 0.25
"""The least score, and the most of its outline hidden and of its area without depth, of a sighting
whose size is kept."""


@dataclass(frozen=True)
class RecognizerSettings(Settings):
    objects: str = setting("", "the object library's folder")
    method: str = setting("default", "how objects are recognized", choices=METHODS)
    weights: str = setting("", WEIGHTS_HELP)
    min_score: float = setting(
        0.75, "the least probability at which the default method gives a name", 0.0, 1.0
    )


class Recognizer:
    def __init__(self, settings: RecognizerSettings) -> None:
        """Opens the library, and prepares the method for its objects.

        Args:
            settings: The library's folder, the method, and the least score for a name.
        """
        if not settings.objects:
            raise InputError("name an object library with 'objects'; 'setdown enroll' makes one")
        self.settings = settings
        self.library = Library(settings.objects)
        if not self.library.enrolments:
            raise InputError(f"{settings.objects} holds no objects: add some with 'setdown enroll'")
        self._method = build_method(settings, PaperMethods(self.library))

    def recognize(
        self, frame: Frame, segmentation: Segmentation | None, labels: np.ndarray | None = None
    ) -> tuple[Detection, ...]:
        """Names the objects in a scan.

        Args:
            frame: A cloud in metres, with colour unless the method judges by shape alone.
            segmentation: That scan's labels. The objects are sought on its work surface.
            labels: In place of that search, 0 or an object's number for each point.

        Returns:
            One detection for each object, with no name if it is unknown.
        """
        context = FrameContext(frame, segmentation, labels)
        if not context.has_color and self.settings.method not in COLORLESS_METHODS:
            raise InputError(
                f"the scan has no colour, which method {self.settings.method} needs: try vfh or our-cvfh"
            )
        detections = context.detections(self._method(context))
        self._note_sizes(context, detections)
        return self.with_categories(detections)

    def with_categories(self, detections: tuple[Detection, ...]) -> tuple[Detection, ...]:
        """Each with the category of its name. A tracker may have changed that name."""
        return tuple(
            replace(one, category=self.library.category_of(one.name) if one.name else None)
            for one in detections
        )

    def _note_sizes(self, context: FrameContext, detections: tuple[Detection, ...]) -> None:
        """An object from photographs gets its size from its first sure sighting in full view."""
        for found in detections:
            is_sure = bool(found.chances) and found.score >= SURE_OF_SIZE
            if is_sure and found.name and self.library.known_size(found.name) is None:
                crop = canonical_crop_of(context, found.indices)
                if crop and crop.hidden <= MOST_HIDDEN and crop.unread <= MOST_UNREAD:
                    self.library.note_sighted_size(found.name, found.box.size)


def build_method(settings: RecognizerSettings, paper: PaperMethods) -> Method:
    if settings.method != "default":
        return paper.build(settings.method)
    from recognition.fused.method import FusedMethod  # Only this method needs ONNX Runtime.

    return FusedMethod(paper.library, settings.weights, settings.min_score)
