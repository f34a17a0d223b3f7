"""One frame as the methods see it, with the stages that several of them share."""

from collections.abc import Callable, Hashable
from dataclasses import replace
from typing import Any, Protocol, TypeVar

import cv2
import numpy as np

from clutter_perception.backbone.painted_photo import point_spacing, with_photo
from clutter_perception.errors import InputError
from clutter_perception.frame import Frame
from clutter_perception.geometry import transform_points
from clutter_perception.segmentation import Segmentation
from recognition.boxes import fit_box
from recognition.detection import Detection, Finding
from recognition.proposals.segments import labelled_segments, lie_over, standing_blobs
from recognition.view import View, crop_camera, disc, window_round

T = TypeVar("T")


class FrameContext:
    """With `labels`, an image of 0 or a number for each object, the segments are given and no
    surface is needed."""

    def __init__(
        self, frame: Frame, segmentation: Segmentation | None, labels: np.ndarray | None = None
    ) -> None:
        if labels is not None and labels.shape != frame.shape:
            sizes = ["x".join(map(str, shape[::-1])) for shape in (labels.shape, frame.shape)]
            raise InputError(f"the label image is {sizes[0]}, but the depth is {sizes[1]}")
        self.has_color = frame.photo is not None or frame.colors is not None
        self.frame = with_photo(frame)
        assert self.frame.photo is not None
        self.photo = self.frame.photo
        self.points = self.frame.points.reshape(-1, 3)
        self.segmentation = segmentation
        self.labels = labels
        self.surface = segmentation.surfaces[0] if segmentation and segmentation.surfaces else None
        if (
            labels is not None
            and segmentation
            and self.surface
            and not lie_over(frame, labels, segmentation)
        ):
            self.surface = None
        self._stages: dict[Hashable, Any] = {}

    def stage(self, compute: Callable[..., T], *arguments: Hashable) -> T:
        """`compute(self, *arguments)`, worked out once."""
        key = (compute, arguments)
        if key not in self._stages:
            self._stages[key] = compute(self, *arguments)
        return self._stages[key]

    @property
    def up(self) -> np.ndarray:
        """In the cloud's frame. With nothing better to go by, the top of the photo."""
        if self.surface is not None:
            return self.surface.normal
        return (
            -self.photo.transform_cloud_to_camera[1, :3] if self.frame.up is None else self.frame.up
        )

    @property
    def grey(self) -> np.ndarray:
        return self.stage(_grey)

    @property
    def segments(self) -> list[np.ndarray]:
        """The indices of each thing that stands on the surface, or of each given segment."""
        return self.stage(_segments)

    @property
    def views(self) -> list[View | None]:
        """Of each segment."""
        return self.stage(_views)

    def pixels(self, indices: np.ndarray) -> np.ndarray:
        """The points' (column, row) in the photo; NaN for one that the camera did not see."""
        if self.frame.pixels is not None:
            return self.frame.pixels.reshape(-1, 2).take(indices, axis=0)
        rows, columns = np.divmod(indices, self.photo.camera.width)
        return np.column_stack([columns, rows]).astype(np.float32)

    def seen_pixels(self, indices: np.ndarray) -> np.ndarray:
        """The whole-numbered (column, row) of those of the points that the camera saw."""
        pixels = self.pixels(indices)
        return np.rint(pixels.compress(np.isfinite(pixels[:, 0]), axis=0)).astype(np.int32)

    def cut_out(self, indices: np.ndarray) -> View | None:
        """The view of these points; None if the camera saw none of them."""
        pixels = self.seen_pixels(indices)
        if not len(pixels):
            return None
        window = window_round(pixels, self.photo.camera)
        camera = crop_camera(self.photo.camera, window)
        if self.labels is not None and self.frame.pixels is None:
            mask = self.labels[window] == self.labels.flat[indices[0]]
        else:
            spacing = 1.0 if self.frame.pixels is None else point_spacing(pixels)
            mask = _silhouette(
                pixels - (window[1].start, window[0].start), (camera.height, camera.width), spacing
            )
        transform = self.photo.transform_cloud_to_camera
        points = transform_points(transform, self.points[indices])
        return View(self.photo.image[window], mask, points, camera, transform[:3, :3] @ self.up)

    def corner_of(self, view: View) -> tuple[int, int]:
        """The (column, row) in the photo at which a view that was cut from it starts."""
        return round(self.photo.camera.cx - view.camera.cx), round(
            self.photo.camera.cy - view.camera.cy
        )

    def detections(self, findings: list[Finding]) -> tuple[Detection, ...]:
        """The findings with their boxes, the surest name first. A box reaches down to what the
        object stands on."""
        findings = sorted(findings, key=lambda finding: (finding.name is None, -finding.score))
        found = [self._detection(finding) for finding in findings]
        if self.surface is None:
            return tuple(found)
        standing = []
        for detection in found:
            ground = self.level_under(detection.box.center)
            below = [other.box for other in found if detection.box.is_over(other.box)]
            tops = [self.up @ box.center + box.size[2] / 2 for box in below]
            standing.append(replace(detection, box=detection.box.reaching(max([ground, *tops]))))
        return tuple(standing)

    def level_under(self, point: np.ndarray) -> float:
        """`up @ p` for a point p of the surface that is next beneath this one."""
        assert self.segmentation is not None
        (index,) = self.segmentation.surface_under(point[None])
        surface = self.segmentation.surfaces[index]
        return float(self.up @ (point - surface.local(point)[2] * surface.normal))

    def _detection(self, finding: Finding) -> Detection:
        left, top, width, height = cv2.boundingRect(self.seen_pixels(finding.indices))
        box = fit_box(self.points.take(finding.indices, axis=0), self.up)
        pixel_box = (left, top, left + width, top + height)
        return Detection(
            finding.name, finding.score, finding.indices, box, pixel_box, finding.chances
        )


def _grey(context: FrameContext) -> np.ndarray:
    return cv2.cvtColor(context.photo.image, cv2.COLOR_RGB2GRAY)


def _segments(context: FrameContext) -> list[np.ndarray]:
    if context.labels is not None:
        return labelled_segments(context.frame, context.labels)
    return standing_blobs(context.frame, context.segmentation) if context.segmentation else []


def _views(context: FrameContext) -> list[View | None]:
    return [context.cut_out(indices) for indices in context.segments]


def _silhouette(pixels: np.ndarray, shape: tuple[int, int], spacing: float) -> np.ndarray:
    """The area that these pixels sample, about `spacing` apart."""
    mask = np.zeros(shape, np.uint8)
    mask[np.minimum(pixels[:, 1], shape[0] - 1), np.minimum(pixels[:, 0], shape[1] - 1)] = 1
    reach = int(np.ceil(spacing)) + 1
    return cv2.erode(cv2.dilate(mask, disc(reach)), disc(reach - int(spacing / 2 + 0.25))) > 0


class Method(Protocol):
    def __call__(self, context: FrameContext) -> list[Finding]: ...
