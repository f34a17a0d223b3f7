"""Stamps, headers, vectors, poses and transforms."""

import math
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from clutter_perception.errors import InputError

Fields = dict[str, Any]
"""A message as nested dicts, lists and arrays. A field that is left out keeps its default."""

SECOND = 1_000_000_000
"""In nanoseconds, the unit of every stamp."""


def read_stamp(stamp: Any) -> int:
    """The nanoseconds of a Time or a Duration."""
    return int(stamp.sec) * SECOND + int(stamp.nanosec)


def stamp_fields(stamp_ns: int) -> Fields:
    seconds, nanoseconds = divmod(int(stamp_ns), SECOND)
    return {"sec": seconds, "nanosec": nanoseconds}


def header_fields(stamp_ns: int, frame_id: str) -> Fields:
    return {"stamp": stamp_fields(stamp_ns), "frame_id": frame_id}


def frame_name(text: str) -> str:
    """Without the leading slash that ROS 1 allowed and tf2 refuses."""
    return text.lstrip("/")


def read_vector(vector: Any) -> np.ndarray:
    """Of a Vector3 or a Point."""
    return np.array([vector.x, vector.y, vector.z], dtype=float)


def vector_fields(vector: ArrayLike) -> Fields:
    return dict(zip("xyz", np.asarray(vector, dtype=float).tolist(), strict=True))


def pose_matrix(position: Sequence[float], xyzw: Sequence[float]) -> np.ndarray:
    """The 4x4 transform. Written out, as a sweep needs thousands and SciPy's Rotation is ten times
    slower for one."""
    x, y, z, w = xyzw
    scale = 2 / (x * x + y * y + z * z + w * w)
    return np.array(
        [
            [
                1 - scale * (y * y + z * z),
                scale * (x * y - z * w),
                scale * (x * z + y * w),
                position[0],
            ],
            [
                scale * (x * y + z * w),
                1 - scale * (x * x + z * z),
                scale * (y * z - x * w),
                position[1],
            ],
            [
                scale * (x * z - y * w),
                scale * (y * z + x * w),
                1 - scale * (x * x + y * y),
                position[2],
            ],
            [0.0, 0.0, 0.0, 1.0],
        ]
    )


def quaternion_of(transform: np.ndarray) -> tuple[float, ...]:
    """(x, y, z, w) of the transform's rotation."""
    (xx, xy, xz), (yx, yy, yz), (zx, zy, zz) = transform[:3, :3].tolist()
    # Each row is the quaternion times one of its components. That with the largest is the most
    # exact.
    rows = (
        (1 + xx - yy - zz, xy + yx, xz + zx, zy - yz),
        (xy + yx, 1 - xx + yy - zz, yz + zy, xz - zx),
        (xz + zx, yz + zy, 1 - xx - yy + zz, yx - xy),
        (zy - yz, xz - zx, yx - xy, 1 + xx + yy + zz),
    )
    row = rows[max(range(4), key=lambda index: rows[index][index])]
    length = math.copysign(math.hypot(*row), row[3])
    return tuple(value / length for value in row)


def _read_rigid(position: Any, rotation: Any) -> np.ndarray:
    xyzw = rotation.x, rotation.y, rotation.z, rotation.w
    if not 0.9 < math.hypot(*xyzw) < 1.1:
        raise InputError(f"the quaternion {xyzw} is no rotation: its length must be 1")
    return pose_matrix((position.x, position.y, position.z), xyzw)


def read_pose(pose: Any) -> np.ndarray:
    """The transform from the posed thing's frame to the frame that the pose is given in."""
    return _read_rigid(pose.position, pose.orientation)


def pose_fields(transform: np.ndarray) -> Fields:
    orientation = dict(zip("xyzw", quaternion_of(transform), strict=True))
    return {"position": vector_fields(transform[:3, 3]), "orientation": orientation}


def read_transform(transform: Any) -> np.ndarray:
    """Of a Transform: from the child frame to its parent."""
    return _read_rigid(transform.translation, transform.rotation)


def transform_fields(transform: np.ndarray) -> Fields:
    pose = pose_fields(transform)
    return {"translation": pose["position"], "rotation": pose["orientation"]}


def tf_fields(stamp_ns: int, links: Mapping[tuple[str, str], np.ndarray]) -> Fields:
    """A TFMessage of `{(parent, child): transform_child_to_parent}`."""
    return {
        "transforms": [
            {
                "header": header_fields(stamp_ns, parent),
                "child_frame_id": child,
                "transform": transform_fields(link),
            }
            for (parent, child), link in links.items()
        ]
    }
