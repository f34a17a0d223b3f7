"""Which detection each point or pixel belongs to."""

from collections.abc import Sequence

import numpy as np

from clutter_perception.frame import Frame
from clutter_perception.segmentation import Label, Segmentation
from clutter_perception.surfaces.outlines import convex_outline
from recognition.detection import Detection


def instance_labels(
    detections: Sequence[Detection],
    frame: Frame,
    segmentation: Segmentation,
    segments: np.ndarray | None = None,
) -> np.ndarray:
    """uint16 in the frame's shape: 0, or 1 + the index of a detection.

    An object is more than its readings. It has all of a segment that was given. Otherwise, in an
    image, it also has what within its convex outline gave no depth, such as a can's lid, or is low
    clutter, such as a bowl's floor.
    """
    labels = np.zeros(frame.shape, np.uint16)
    for number, detection in enumerate(detections, start=1):
        labels.reshape(-1)[detection.indices] = number
    could_be_object = np.isnan(frame.points[..., 2]) | (segmentation.labels == Label.CLUTTER)
    for number, detection in sorted(
        enumerate(detections, start=1), key=lambda pair: len(pair[1].indices)
    ):
        if segments is not None:
            labels[segments == segments.flat[detection.indices[0]]] = number
        elif frame.is_organised:
            labels[convex_outline(labels == number) & could_be_object & (labels == 0)] = number
    return labels
