"""PointCloud2 messages from and to structured arrays."""

import array
from collections.abc import Iterable

import numpy as np
from numpy.lib.recfunctions import unstructured_to_structured
from sensor_msgs.msg import PointCloud2, PointField
from std_msgs.msg import Header

from clutter_perception.messages.clouds import DATATYPES, view_points


def dtype_from_fields(fields: Iterable[PointField]) -> np.dtype:
    return np.dtype({field.name: (DATATYPES[field.datatype], field.offset) for field in fields})


def create_cloud(header: Header, fields: list[PointField], points: np.ndarray) -> PointCloud2:
    """An unorganised cloud, of a structured array (n,) or of a plain one (n, fields)."""
    if points.dtype.names is None:
        points = unstructured_to_structured(points, dtype_from_fields(fields))
    cloud = PointCloud2(
        header=header,
        height=1,
        width=len(points),
        fields=fields,
        point_step=points.itemsize,
        row_step=points.nbytes,
    )
    cloud.data = array.array("B")
    cloud.data.frombytes(np.ascontiguousarray(points).view(np.uint8).data)
    return cloud


def read_points(cloud: PointCloud2, field_names: list[str] | None = None) -> np.ndarray:
    records = view_points(cloud).reshape(-1)
    return records if field_names is None else records[list(field_names)]
