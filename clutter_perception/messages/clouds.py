"""sensor_msgs/PointCloud2.

Besides x, y, z, rgb and intensity, a cloud may hold the sensor's origin as vp_x, vp_y and vp_z (as PCL and
laser_geometry write it) and each point's pixel as u and v.
"""

from typing import Any

import cv2
import numpy as np
from numpy.lib.recfunctions import structured_to_unstructured

from clutter_perception.errors import InputError
from clutter_perception.files.limits import MOST_POINTS
from clutter_perception.frame import Frame
from clutter_perception.messages.basics import Fields, frame_name, header_fields, read_stamp

DATATYPES = {1: "i1", 2: "u1", 3: "i2", 4: "u2", 5: "i4", 6: "u4", 7: "f4", 8: "f8"}
"""The constants of PointField."""
XYZ, VIEWPOINT, PIXEL = ["x", "y", "z"], ["vp_x", "vp_y", "vp_z"], ["u", "v"]


def view_points(cloud: Any) -> np.ndarray:
    """The message's own bytes as a structured array: (rows, columns) if the cloud is organised, else (n,)."""
    rows, columns, point_step = int(cloud.height), int(cloud.width), int(cloud.point_step)
    if rows * columns > MOST_POINTS:
        raise InputError(f"the cloud claims {rows * columns:,} points; the limit is {MOST_POINTS:,}")
    if rows * columns == 0:
        raise InputError("the cloud has no points")
    # Some drivers leave row_step at 0.
    row_step = max(int(cloud.row_step), columns * point_step)
    needed = (rows - 1) * row_step + columns * point_step
    if len(cloud.data) < needed:
        raise InputError(f"the cloud of {columns}x{rows} points needs {needed:,} bytes, but has {len(cloud.data):,}")
    records = np.ndarray((rows, columns), _point_type(cloud), cloud.data, strides=(row_step, point_step))
    return records.reshape(-1) if 1 in records.shape else records


def _point_type(cloud: Any) -> np.dtype:
    order = ">" if cloud.is_bigendian else "<"
    layout = {
        field.name: (np.dtype(order + DATATYPES[field.datatype]), int(field.offset))
        for field in cloud.fields
        if field.name and field.datatype in DATATYPES
    }
    for name, (kind, offset) in layout.items():
        if offset + kind.itemsize > cloud.point_step:
            raise InputError(f"the cloud's field {name!r} ends past its point_step of {cloud.point_step} bytes")
    kinds, offsets = [kind for kind, _ in layout.values()], [offset for _, offset in layout.values()]
    return np.dtype({"names": list(layout), "formats": kinds, "offsets": offsets, "itemsize": int(cloud.point_step)})


def read_cloud(cloud: Any) -> Frame:
    """`is_dense` is not believed: a point with NaN or Inf, or at the sensor's very origin, is no reading."""
    records = view_points(cloud)
    names = set(records.dtype.names or ())
    if not names.issuperset(XYZ):
        raise InputError(f"the cloud needs the fields x, y and z, but has {', '.join(sorted(names)) or 'none'}")
    points = _columns(records, XYZ)
    with np.errstate(invalid="ignore", over="ignore"):
        extent = np.abs(points.reshape(-1, 3)) @ np.ones(3, np.float32)
    seen = (extent > 0) & (extent < np.inf)
    points.reshape(-1, 3)[np.flatnonzero(~seen)] = np.nan
    return Frame(
        points,
        colors=_read_colors(records, names),
        intensity=records["intensity"].astype(np.float32) if "intensity" in names else None,
        origin=_read_origin(records, seen) if names.issuperset(VIEWPOINT) else np.zeros(3),
        pixels=_columns(records, PIXEL) if names.issuperset(PIXEL) else None,
        stamp_ns=read_stamp(cloud.header.stamp),
        frame_id=frame_name(cloud.header.frame_id),
    )


def _columns(records: np.ndarray, names: list[str]) -> np.ndarray:
    columns = np.empty((*records.shape, len(names)), np.float32)
    for index, name in enumerate(names):
        columns[..., index] = records[name]
    return columns


def _read_colors(records: np.ndarray, names: set[str]) -> np.ndarray | None:
    for name in names.intersection(("rgb", "rgba")):
        kind = records.dtype[name]
        if kind.itemsize != 4:
            raise InputError(f"the cloud's field {name!r} has {kind.itemsize} bytes, but a packed colour has 4")
        # The bits are the colour, whatever type the field claims: as a float, a red point is NaN.
        packed = records[name].view(np.dtype("u4").newbyteorder(kind.byteorder)).astype("<u4")
        bgra = packed.view(np.uint8).reshape(1, -1, 4)
        return cv2.cvtColor(bgra, cv2.COLOR_BGRA2RGB).reshape(*records.shape, 3)
    if names.issuperset("rgb") and records.dtype["r"] == np.uint8:
        return np.stack([records[name] for name in "rgb"], axis=-1)
    return None


def _read_origin(records: np.ndarray, seen: np.ndarray) -> np.ndarray:
    sample = np.flatnonzero(seen)[:: max(1, seen.size // 1000)]
    viewpoints = structured_to_unstructured(records[np.unravel_index(sample, records.shape)][VIEWPOINT], float)
    viewpoints = viewpoints[np.isfinite(viewpoints).all(axis=1)]
    return np.median(viewpoints, axis=0) if len(viewpoints) else np.zeros(3)


def pack_points(frame: Frame, **more: np.ndarray) -> np.ndarray:
    """The frame as a structured array of its shape. A further column becomes uint32 or float32."""
    columns: dict[str, Any] = dict(zip(XYZ, np.moveaxis(frame.points, -1, 0), strict=True))
    if frame.colors is not None:
        bgra = cv2.cvtColor(np.ascontiguousarray(frame.colors).reshape(1, -1, 3), cv2.COLOR_RGB2BGRA)
        columns["rgb"] = bgra.view("<f4").reshape(frame.shape)
    columns |= more
    if frame.intensity is not None:
        columns["intensity"] = frame.intensity
    if frame.origin.any():
        columns |= zip(VIEWPOINT, frame.origin.astype(float), strict=True)
    if frame.pixels is not None:
        columns |= zip(PIXEL, np.moveaxis(frame.pixels, -1, 0), strict=True)
    kinds = [(name, "<f4" if column.dtype.kind == "f" else "<u4") for name, column in columns.items()]
    records = np.empty(frame.shape, kinds)
    for name, column in columns.items():
        records[name] = column
    return records


def point_fields(point_type: np.dtype) -> list[Fields]:
    """The PointField of each column of a structured array."""
    codes = {kind: code for code, kind in DATATYPES.items()}
    return [
        {"name": name, "offset": entry[1], "datatype": codes[entry[0].str[1:]], "count": 1}
        for name, entry in (point_type.fields or {}).items()
    ]


def cloud_fields(frame: Frame, **more: np.ndarray) -> Fields:
    records = np.atleast_2d(pack_points(frame, **more))
    return {
        "header": header_fields(frame.stamp_ns, frame.frame_id),
        "height": records.shape[0],
        "width": records.shape[1],
        "fields": point_fields(records.dtype),
        "point_step": records.itemsize,
        "row_step": records.itemsize * records.shape[1],
        "data": records.reshape(-1).view(np.uint8),
    }
