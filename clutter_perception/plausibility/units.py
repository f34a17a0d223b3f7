"""Whether a scan has the size of a table and a room, in the unit that it was taken to be in."""

import numpy as np

from clutter_perception.errors import InputError
from clutter_perception.frame import Frame
from clutter_perception.plausibility.readings import sample_readings
from clutter_perception.surfaces import find_surfaces

NEAREST_MEDIAN = 0.1
"""Metres. No depth camera sees a table from nearer."""
NEAR = 1.2
"""Metres. A view that begins nearer would begin within 30 cm in any finer unit."""
FAR = 2.6
"""Metres. A view that begins farther off shows no table well enough."""
HIGHEST_OVER_TABLE = 1.15
USUAL_OVER_FLOOR = 1.4
HIGHEST_OVER_FLOOR = 2.0
"""Metres, of a sensor that a person or a robot carries."""


def check_units(frame: Frame) -> None:
    offsets = sample_readings(frame, 5000)
    if len(offsets) < 100:
        return
    near, median = np.percentile(np.linalg.norm(offsets, axis=1), (5, 50))
    counts = _depth_counts(frame, offsets)
    if counts is not None and _is_eight_bit(counts, frame):
        raise InputError(
            "the depth has only 8-bit values, like a picture of it: save it in 16 bits, "
            "or if it is a measurement give its units with --depth-scale (0.001 for millimetres)"
        )
    if median < NEAREST_MEDIAN and frame.is_organised:  # another cloud may be of one small object
        raise InputError(
            f"half the scan is within {median:.2g} m of the sensor, so its units are in doubt: "
            "give the metres in one unit with --depth-scale"
        )
    if near <= NEAR or _stands_on_floor(frame, offsets):
        return
    # Only a depth image's integers come in units that are so nearly right as to pass for a room.
    if near > FAR or (counts is not None and not _is_a_room(frame, near)):
        raise InputError(
            f"the scan begins {near:.1f} m from the sensor, so its units are in doubt: give the "
            "metres in one unit with --depth-scale (1 for metres, 0.001 for millimetres; "
            "some cameras and data sets use 0.00025, 0.0002 or 0.0001)"
        )


def _depth_counts(frame: Frame, offsets: np.ndarray) -> np.ndarray | None:
    """The depth image's own integers, if the points came from one that was read as millimetres."""
    millimetres = 1000 * offsets[:, 2].astype(float)
    counts = np.rint(millimetres)
    is_whole = (np.abs(millimetres - counts) < 0.01).all() and 0 < counts.min() < 1e6
    return counts.astype(np.int64) if is_whole and not frame.origin.any() else None


def _is_eight_bit(counts: np.ndarray, frame: Frame) -> bool:
    """A wrist camera may see nothing past 255 mm either, but not so near, nor up to just that."""
    if counts.max() <= 255:
        farthest = round(1000 * float(np.nanmax(frame.points[..., 2])))
        return farthest == 255 or (farthest < 255 and np.median(counts) < 150)
    return np.gcd.reduce(counts) in (256, 257)


def _stands_on_floor(frame: Frame, offsets: np.ndarray) -> bool:
    """Whether TF gives the floor, and the scan does not sink through it."""
    if frame.up is None or frame.floor_level is None:
        return False
    heights = (offsets + frame.origin) @ frame.up - frame.floor_level
    return bool(np.percentile(heights, 5) > -0.2)


def _is_a_room(frame: Frame, near: float) -> bool:
    """Whether the sensor is as high over what it sees as one in a room is."""
    heights = [surface.plane @ [*frame.origin, 1] for surface in find_surfaces(frame)]
    if not heights:
        return near < USUAL_OVER_FLOOR
    is_over_table = min(heights) < HIGHEST_OVER_TABLE
    return max(heights) < (HIGHEST_OVER_FLOOR if is_over_table else USUAL_OVER_FLOOR)
