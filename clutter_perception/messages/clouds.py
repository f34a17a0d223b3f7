"""sensor_msgs/PointCloud2.

Besides x, y, z, rgb and intensity, a cloud may hold the sensor's origin as vp_x, vp_y and vp_z (as
PCL and laser_geometry write it) and each point's pixel as u and v.
"""

from typing import Any

import cv2
import numpy as np
from numpy.lib.recfunctions import structured_to_unstructured
from numpy.typing import ArrayLike

from clutter_perception.compiled import kernel
from clutter_perception.errors import InputError
from clutter_perception.files.limits import MOST_POINTS
from clutter_perception.frame import Frame
from clutter_perception.messages.basics import Fields, frame_name, header_fields, read_stamp
from clutter_perception.segmentation import Segmentation

DATATYPES = {1: "i1", 2: "u1", 3: "i2", 4: "u2", 5: "i4", 6: "u4", 7: "f4", 8: "f8"}
"""The constants of PointField."""
XYZ = ["x", "y", "z"]
VIEWPOINT = ["vp_x", "vp_y", "vp_z"]
PIXEL = ["u", "v"]
OPAQUE = 0xFF << 24


def view_points(cloud: Any) -> np.ndarray:
    """The message's own bytes as a structured array: (rows, columns) if the cloud is organised,
    else (n,)."""
    rows = int(cloud.height)
    columns = int(cloud.width)
    point_step = int(cloud.point_step)
    if rows * columns > MOST_POINTS:
        raise InputError(
            f"the cloud claims {rows * columns:,} points; the limit is {MOST_POINTS:,}"
        )
    if rows * columns == 0:
        raise InputError("the cloud has no points")
    # Some drivers leave row_step at 0.
    row_step = max(int(cloud.row_step), columns * point_step)
    needed = (rows - 1) * row_step + columns * point_step
    if len(cloud.data) < needed:
        raise InputError(
            f"the cloud of {columns}x{rows} points needs {needed:,} bytes, but has {len(cloud.data):,}"
        )
    records = np.ndarray(
        (rows, columns), _layout(cloud), cloud.data, strides=(row_step, point_step)
    )
    return records.reshape(-1) if 1 in records.shape else records


def _layout(cloud: Any) -> np.dtype:
    order = ">" if cloud.is_bigendian else "<"
    layout = {
        field.name: (np.dtype(order + DATATYPES[field.datatype]), int(field.offset))
        for field in cloud.fields
        if field.name and field.datatype in DATATYPES
    }
    for name, (kind, offset) in layout.items():
        if offset + kind.itemsize > cloud.point_step:
            raise InputError(
                f"the cloud's field {name!r} ends past its point_step of {cloud.point_step} bytes"
            )
    kinds = [kind for kind, _ in layout.values()]
    offsets = [offset for _, offset in layout.values()]
    return np.dtype(
        {
            "names": list(layout),
            "formats": kinds,
            "offsets": offsets,
            "itemsize": int(cloud.point_step),
        }
    )


def read_cloud(cloud: Any, with_color: bool = True) -> Frame:
    """`is_dense` is not believed: a point with NaN or Inf, or at the sensor's very origin, is no
    reading."""
    records = view_points(cloud)
    names = set(records.dtype.names or ())
    if not names.issuperset(XYZ):
        raise InputError(
            f"the cloud needs the fields x, y and z, but has {', '.join(sorted(names)) or 'none'}"
        )
    points = _gather_readings(*(np.atleast_2d(_read_only(records[name])) for name in XYZ)).reshape(
        *records.shape, 3
    )
    return Frame(
        points,
        colors=_read_colors(records, names) if with_color else None,
        intensity=records["intensity"].astype(np.float32) if "intensity" in names else None,
        origin=_read_origin(records, np.isfinite(points[..., 0]))
        if names.issuperset(VIEWPOINT)
        else np.zeros(3),
        pixels=np.stack([_read_only(records[name]) for name in PIXEL], axis=-1)
        if names.issuperset(PIXEL)
        else None,
        stamp_ns=read_stamp(cloud.header.stamp),
        frame_id=frame_name(cloud.header.frame_id),
    )


def read_labels(cloud: Any) -> tuple[np.ndarray, np.ndarray]:
    """The labels and probabilities of a labelled cloud."""
    records = view_points(cloud)
    return records["label"].astype(np.uint8), records["probability"].astype(np.float32)


def _read_only(column: np.ndarray, kind: type = np.float32) -> np.ndarray:
    """A view if the type allows. Being read-only, it lets a kernel be compiled once for bags and
    for rclpy."""
    view = np.require(column, kind, "A").view()
    view.flags.writeable = False
    return view


@kernel
def _gather_readings(x: np.ndarray, y: np.ndarray, z: np.ndarray) -> np.ndarray:
    points = np.empty((x.shape[0], x.shape[1], 3), np.float32)
    for row in range(x.shape[0]):
        for column in range(x.shape[1]):
            point = x[row, column], y[row, column], z[row, column]
            is_reading = 0 < abs(point[0]) + abs(point[1]) + abs(point[2]) < np.inf
            for axis in range(3):
                points[row, column, axis] = point[axis] if is_reading else np.nan
    return points


def _read_colors(records: np.ndarray, names: set[str]) -> np.ndarray | None:
    for name in names.intersection(("rgb", "rgba")):
        kind = records.dtype[name]
        if kind.itemsize != 4:
            raise InputError(
                f"the cloud's field {name!r} has {kind.itemsize} bytes, but a packed colour has 4"
            )
        # The bits are the colour, whatever type the field claims: as a float, a red point is NaN.
        packed = records[name].view(np.dtype("u4").newbyteorder(kind.byteorder)).astype("<u4")
        bgra = packed.view(np.uint8).reshape(1, -1, 4)
        return cv2.cvtColor(bgra, cv2.COLOR_BGRA2RGB).reshape(*records.shape, 3)
    if names.issuperset("rgb") and records.dtype["r"] == np.uint8:
        return np.stack([records[name] for name in "rgb"], axis=-1)
    return None


def _read_origin(records: np.ndarray, seen: np.ndarray) -> np.ndarray:
    sample = np.flatnonzero(seen)[:: max(1, seen.size // 1000)]
    viewpoints = structured_to_unstructured(
        records[np.unravel_index(sample, records.shape)][VIEWPOINT], float
    )
    viewpoints = viewpoints[np.isfinite(viewpoints).all(axis=1)]
    return np.median(viewpoints, axis=0) if len(viewpoints) else np.zeros(3)


def point_type(frame: Frame, segmentation: Segmentation | None = None) -> np.dtype:
    """Of the frame's points in a message. A labelled cloud always has rgb, and its origin travels
    in the Scene."""
    names = [*XYZ]
    if segmentation is not None:
        names += ["rgb", "label", "probability"]
    elif frame.colors is not None:
        names += ["rgb"]
    names += ["intensity"] * (frame.intensity is not None)
    names += VIEWPOINT * bool(segmentation is None and frame.origin.any())
    names += PIXEL * (frame.pixels is not None)
    return np.dtype([(name, "<u4" if name == "label" else "<f4") for name in names])


def pack_points(frame: Frame, segmentation: Segmentation | None, data: Any) -> None:
    """Writes straight into a message's bytes."""
    records = np.frombuffer(data, point_type(frame, segmentation))
    labels, probability = (
        ((), ()) if segmentation is None else (segmentation.labels, segmentation.probability)
    )
    _interleave(
        _flat(frame.points, np.float32).view(np.uint32),
        _flat(() if frame.colors is None else frame.colors, np.uint8),
        _flat(labels, np.uint8),
        _flat(probability, np.float32).view(np.uint32),
        records.view(np.uint32).reshape(len(records), records.itemsize // 4),
    )
    for names, values in (
        (["intensity"], frame.intensity),
        (VIEWPOINT, frame.origin),
        (PIXEL, frame.pixels),
    ):
        if values is not None and names[0] in (records.dtype.names or ()):
            for name, column in zip(names, values.reshape(-1, len(names)).T, strict=True):
                records[name] = column


def _flat(values: ArrayLike, kind: type) -> np.ndarray:
    return _read_only(np.ascontiguousarray(values, kind).reshape(-1), kind)


@kernel
def _interleave(
    xyz: np.ndarray,
    colors: np.ndarray,
    labels: np.ndarray,
    probability: np.ndarray,
    words: np.ndarray,
) -> None:
    """The fields that come at camera rate, in one pass. An empty array has no field, but labels
    come with rgb."""
    for index in range(len(words)):
        for axis in range(3):
            words[index, axis] = xyz[3 * index + axis]
        if len(colors):
            words[index, 3] = (
                OPAQUE
                | colors[3 * index] << 16
                | colors[3 * index + 1] << 8
                | colors[3 * index + 2]
            )
        elif len(labels):
            words[index, 3] = 0
        if len(labels):
            words[index, 4] = labels[index]
            words[index, 5] = probability[index]


def point_fields(layout: np.dtype) -> list[Fields]:
    """The PointField of each column of a structured array."""
    codes = {kind: code for code, kind in DATATYPES.items()}
    return [
        {"name": name, "offset": entry[1], "datatype": codes[entry[0].str[1:]], "count": 1}
        for name, entry in (layout.fields or {}).items()
    ]


def layout_fields(frame: Frame, kind: np.dtype) -> Fields:
    """All but the data of the frame's cloud, with points of a kind. It is organised if the frame is."""
    (rows, columns) = (1, *frame.shape)[-2:]
    return {
        "header": header_fields(frame.stamp_ns, frame.frame_id),
        "height": rows,
        "width": columns,
        "fields": point_fields(kind),
        "point_step": kind.itemsize,
        "row_step": kind.itemsize * columns,
    }


def cloud_fields(frame: Frame, segmentation: Segmentation | None = None) -> Fields:
    fields = layout_fields(frame, point_type(frame, segmentation))
    data = np.empty(fields["height"] * fields["row_step"], np.uint8)
    pack_points(frame, segmentation, data)
    return fields | {"data": data}
