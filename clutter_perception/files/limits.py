"""What a scan must keep within."""

import numpy as np

from clutter_perception.errors import InputError
from clutter_perception.frame import Frame

MOST_POINTS = 20_000_000
FARTHEST_MEDIAN = 25.0
"""Metres. No indoor scan lies mostly beyond this, and every scan in millimetres does."""


def check_point_count(count: int, source: object) -> None:
    if count <= 0:
        raise InputError(f"{source} holds no points")
    if count > MOST_POINTS:
        raise InputError(f"{source} claims {count:,} points; the limit is {MOST_POINTS:,}")


def check_readings(frame: Frame, source: object) -> None:
    points = frame.points.reshape(-1, 3)
    # An odd stride does not keep to a few columns of an image.
    for sample in (points[:: 1 + 2 * (len(points) // 10_000)], points):
        if len(readings := sample[np.isfinite(sample[:, 0])]):
            break
    else:
        raise InputError(f"{source} holds no valid reading: every point is NaN, infinite or zero")
    distance = np.median(np.linalg.norm(readings - frame.origin, axis=1))
    if distance > FARTHEST_MEDIAN:
        raise InputError(
            f"{source} is not in the units that it was taken for: half its points are over {distance:.0f} m "
            "from the sensor; give the metres in one unit with --depth-scale (0.001 for millimetres), "
            "or the sensor's place with --sensor-at"
        )
