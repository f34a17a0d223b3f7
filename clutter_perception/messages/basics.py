"""Stamps, headers, vectors, poses and transforms."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from scipy.spatial.transform import Rotation

from clutter_perception.errors import InputError
from clutter_perception.geometry import rigid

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


def read_quaternion(quaternion: Any) -> np.ndarray:
    """(x, y, z, w), scaled to length 1."""
    xyzw = np.array([quaternion.x, quaternion.y, quaternion.z, quaternion.w], dtype=float)
    length = np.linalg.norm(xyzw)
    if not 0.9 < length < 1.1:
        raise InputError(f"the quaternion {xyzw.tolist()} is no rotation: its length must be 1")
    return xyzw / length


def read_pose(pose: Any) -> np.ndarray:
    """The transform from the posed thing's frame to the frame that the pose is given in."""
    return rigid(Rotation.from_quat(read_quaternion(pose.orientation)).as_matrix(), read_vector(pose.position))


def pose_fields(transform: np.ndarray) -> Fields:
    xyzw = Rotation.from_matrix(np.array(transform[:3, :3])).as_quat().tolist()
    return {"position": vector_fields(transform[:3, 3]), "orientation": dict(zip("xyzw", xyzw, strict=True))}


def read_transform(transform: Any) -> np.ndarray:
    """Of a Transform: from the child frame to its parent."""
    rotation = Rotation.from_quat(read_quaternion(transform.rotation))
    return rigid(rotation.as_matrix(), read_vector(transform.translation))


def transform_fields(transform: np.ndarray) -> Fields:
    pose = pose_fields(transform)
    return {"translation": pose["position"], "rotation": pose["orientation"]}


def tf_fields(stamp_ns: int, links: Mapping[tuple[str, str], np.ndarray]) -> Fields:
    """A TFMessage of `{(parent, child): transform_child_to_parent}`."""
    return {
        "transforms": [
            {"header": header_fields(stamp_ns, parent), "child_frame_id": child, "transform": transform_fields(link)}
            for (parent, child), link in links.items()
        ]
    }
