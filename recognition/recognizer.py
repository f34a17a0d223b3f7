"""The way in: a library and a method, asked about one frame at a time."""

from dataclasses import dataclass

import numpy as np

from clutter_perception.backbone.weights import WEIGHTS_HELP
from clutter_perception.errors import InputError
from clutter_perception.frame import Frame
from clutter_perception.segmentation import Segmentation
from clutter_perception.settings import Settings, setting
from recognition.detection import Detection
from recognition.library import Library
from recognition.paper.methods import PAPER_METHODS, PaperMethods
from recognition.proposals.frame_context import FrameContext, Method

METHODS = ("default", *PAPER_METHODS)
COLORLESS_METHODS = ("vfh", "our-cvfh", "sift-vfh")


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
        return context.detections(self._method(context))


def build_method(settings: RecognizerSettings, paper: PaperMethods) -> Method:
    if settings.method != "default":
        return paper.build(settings.method)
    from recognition.fused.method import FusedMethod  # Only this method needs ONNX Runtime.

    return FusedMethod(paper.library, settings.weights, settings.min_score)
