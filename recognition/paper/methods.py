"""The methods of Martinez, Loncomilla and Ruiz-del-Solar's study, put together from their shared
stages."""

from recognition.detection import Finding
from recognition.library import Library
from recognition.paper.keypoints.checks import LR_CHECKS, OBJ_REC_CHECKS
from recognition.paper.keypoints.features import FINE_SURF, SIFT, SURF, Detector
from recognition.paper.keypoints.matching import Gallery
from recognition.paper.keypoints.method import KeypointMethod
from recognition.paper.nearest import HISTOGRAM, OUR_CVFH, VFH, NearestView
from recognition.proposals.frame_context import FrameContext, Method

KEYPOINT_METHODS = {
    "lr-sift": (SIFT, False, LR_CHECKS),
    "lr-surf": (SURF, False, LR_CHECKS),
    "lr-sift-segm": (SIFT, True, LR_CHECKS),
    "lr-surf-segm": (SURF, True, LR_CHECKS),
    "obj-rec-surf": (FINE_SURF, False, OBJ_REC_CHECKS),
    "obj-rec-surf-segm": (FINE_SURF, True, OBJ_REC_CHECKS),
    "obj-rec-surf-lr": (FINE_SURF, False, LR_CHECKS),
}
"""The detector, whether it sees only the segments, and the checks."""
NEAREST_VIEW_METHODS = {"vfh": VFH, "our-cvfh": OUR_CVFH, "histogram": HISTOGRAM}
PAPER_METHODS = (*KEYPOINT_METHODS, *NEAREST_VIEW_METHODS, "sift-vfh")


class PaperMethods:
    """Builds methods over one library. Those with the same detector share its kd-trees, and so a
    look's stages."""

    def __init__(self, library: Library) -> None:
        self.library = library
        self._galleries: dict[Detector, Gallery] = {}

    def build(self, name: str) -> Method:
        if name in NEAREST_VIEW_METHODS:
            return NearestView(self.library, NEAREST_VIEW_METHODS[name])
        if name == "sift-vfh":
            return SiftThenVfh(self.build("lr-sift-segm"), NearestView(self.library, VFH))
        detector, segmented, checks = KEYPOINT_METHODS[name]
        if detector not in self._galleries:
            self._galleries[detector] = Gallery.from_library(self.library, detector)
        return KeypointMethod(self._galleries[detector], detector, segmented, checks)


class SiftThenVfh:
    def __init__(self, sift: Method, vfh: NearestView) -> None:
        self.sift = sift
        self.vfh = vfh

    def __call__(self, context: FrameContext) -> list[Finding]:
        return [
            finding
            if finding.name
            else self.vfh.identify(finding.indices, context.cut_out(finding.indices))
            for finding in self.sift(context)
        ]
