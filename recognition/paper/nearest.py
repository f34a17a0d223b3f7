"""The methods that give each segment the name of the nearest enrolled view: `vfh`, `our-cvfh` and
`histogram`."""

from collections.abc import Callable
from dataclasses import dataclass

import cv2
import numpy as np

from clutter_perception.errors import InputError
from recognition.clouds import close_pairs, estimate_normals, thin
from recognition.detection import Finding
from recognition.library import Arrays, Library
from recognition.paper.shape.our_cvfh import our_cvfh
from recognition.paper.shape.vfh import vfh
from recognition.proposals.frame_context import FrameContext
from recognition.view import View

VOXEL = 0.005
NORMAL_RADIUS = 0.02
HUE_BINS = 30
SATURATION_BINS = 32


@dataclass(frozen=True)
class Descriptor:
    cache_name: str
    describe: Callable[[View], np.ndarray]
    """One or more rows for a view."""
    distances: Callable[[np.ndarray, np.ndarray], np.ndarray]
    """From one row to each of many, from 0 to 1."""
    farthest: float
    """The distance beyond which a segment is unknown."""
    needs_depth: bool = True


class NearestView:
    def __init__(self, library: Library, descriptor: Descriptor) -> None:
        self.descriptor = descriptor
        described = library.described(descriptor.cache_name, self._describe)
        self.rows = np.array([row for arrays in described for row in arrays["rows"]])
        if not len(self.rows):
            raise InputError(
                f"{library.folder} has only plain photographs, which show no shape: try another method"
            )
        self.names = [
            e.name
            for e, arrays in zip(library.enrolments, described, strict=True)
            for _ in arrays["rows"]
        ]

    def __call__(self, context: FrameContext) -> list[Finding]:
        return [
            self.identify(indices, view)
            for indices, view in zip(context.segments, context.views, strict=True)
        ]

    def identify(self, indices: np.ndarray, view: View | None) -> Finding:
        if view is None:
            return Finding(indices)
        rows = self.descriptor.describe(view).astype(np.float32)
        distances = np.min([self.descriptor.distances(row, self.rows) for row in rows], axis=0)
        nearest = int(np.argmin(distances))
        name = self.names[nearest] if distances[nearest] <= self.descriptor.farthest else None
        return Finding(indices, name, float(np.clip(1 - distances[nearest], 0, 1)))

    def _describe(self, views: list[View]) -> Arrays:
        usable = [view for view in views if view.has_depth or not self.descriptor.needs_depth]
        rows = [row for view in usable for row in self.descriptor.describe(view)]
        return {"rows": np.array(rows, np.float32)}


def oriented_points(view: View) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The view's points at an even density, with their normals and curvature."""
    points, _ = thin(view.points, VOXEL)
    return points, *estimate_normals(points, close_pairs(points, NORMAL_RADIUS))


def hue_saturation(view: View) -> np.ndarray:
    """The share of the object's pixels in each of 30 x 32 bins."""
    hsv = cv2.cvtColor(view.image, cv2.COLOR_RGB2HSV)
    counts = cv2.calcHist(
        [hsv], [0, 1], view.mask.astype(np.uint8), [HUE_BINS, SATURATION_BINS], [0, 180, 0, 256]
    )
    return counts.reshape(1, -1) / max(counts.sum(), 1)


def hellinger(row: np.ndarray, rows: np.ndarray) -> np.ndarray:
    """For histograms that sum to 1."""
    return np.sqrt(np.maximum(1 - np.sqrt(rows) @ np.sqrt(row), 0))


def chi_square(row: np.ndarray, rows: np.ndarray) -> np.ndarray:
    total = rows + row
    return ((rows - row) ** 2 / np.maximum(total, 1e-9)).sum(axis=1) / total.sum(axis=1)


def overlap_distance(row: np.ndarray, rows: np.ndarray) -> np.ndarray:
    """CVFH's metric, which forgives a missing part more than a squared distance does."""
    shared = np.minimum(rows, row).sum(axis=1)
    return 1 - (1 + shared) / (1 + rows.sum(axis=1) + row.sum() - shared)


VFH = Descriptor(
    "vfh-1", lambda view: vfh(*oriented_points(view)[:2])[None], chi_square, farthest=0.1
)
OUR_CVFH = Descriptor(
    "our-cvfh-1", lambda view: our_cvfh(*oriented_points(view)), overlap_distance, farthest=0.45
)
HISTOGRAM = Descriptor("histogram-1", hue_saturation, hellinger, farthest=0.5, needs_depth=False)
