"""Every form of a cloud gives the same frame as the clean one, or names what is wrong."""

from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sensor_msgs.msg import PointCloud2
from sensor_msgs_py.point_cloud2 import read_points

from clutter_perception.errors import InputError
from clutter_perception.frame import Frame
from clutter_perception.messages.clouds import cloud_fields, point_fields, read_cloud, read_labels
from clutter_perception.nodes.common.conversions import cloud_message, to_message
from clutter_perception.segmentation import Segmentation
from setdown.bags.message_types import CLOUD
from setdown.bags.writer import build_message

RNG = np.random.default_rng(0)
POINTS = RNG.uniform(0.5, 2, (4, 5, 3)).astype(np.float32)
POINTS[RNG.random((4, 5)) < 0.6] = np.nan
COLORS = RNG.integers(0, 256, (4, 5, 3), np.uint8)
FRAME = Frame(POINTS, COLORS, stamp_ns=7_000_000_123, frame_id="camera")
BUILDERS = [
    lambda fields: to_message(PointCloud2, fields),
    lambda fields: build_message(CLOUD, fields),
]


@given(
    order=st.sampled_from("<>"),
    coordinate=st.sampled_from(["f4", "f8"]),
    color=st.tuples(st.sampled_from(["rgb", "rgba"]), st.sampled_from(["f4", "u4", "i4"])),
    point_padding=st.integers(0, 9),
    row_padding=st.integers(0, 9),
    no_reading=st.sampled_from([np.nan, np.inf, 0.0]),
    is_dense=st.booleans(),
    build=st.sampled_from(BUILDERS),
)
def test_layout_does_not_matter(
    order, coordinate, color, point_padding, row_padding, no_reading, is_dense, build
):
    size = int(coordinate[1])
    layout = {
        "names": [color[0], "z", "y", "x"],
        "formats": [order + color[1]] + [order + coordinate] * 3,
    }
    offsets = [0, 4 + point_padding, 4 + point_padding + size, 4 + point_padding + 2 * size]
    records = np.zeros(
        (4, 5), {**layout, "offsets": offsets, "itemsize": 4 + 3 * size + 2 * point_padding}
    )
    for axis, name in enumerate("xyz"):
        records[name] = np.nan_to_num(POINTS[..., axis], nan=no_reading)
    records[color[0]].view(order + "u4")[:] = 0xFF000000 + COLORS.astype(np.int64) @ (
        1 << 16,
        1 << 8,
        1,
    )
    rows = np.pad(
        records.view(np.uint8).reshape(4, -1), ((0, 0), (0, row_padding)), constant_values=255
    )
    fields = cloud_fields(replace(FRAME, frame_id="/camera")) | {
        "fields": point_fields(records.dtype),
        "point_step": records.itemsize,
        "row_step": rows.shape[1],
        "data": rows,
        "is_bigendian": order == ">",
        "is_dense": is_dense,
    }
    frame = read_cloud(build(fields))
    np.testing.assert_array_equal(frame.points, POINTS)
    np.testing.assert_array_equal(frame.colors, COLORS)
    assert (frame.stamp_ns, frame.frame_id) == (FRAME.stamp_ns, "camera")


@pytest.mark.parametrize("shape", [(4, 5), (20,)])
def test_a_frame_survives_the_round_trip(shape):
    frame = Frame(
        POINTS.reshape(*shape, 3),
        COLORS.reshape(*shape, 3),
        intensity=RNG.random(shape, np.float32),
        origin=np.array([0.5, -1.0, 2.0]),
        pixels=RNG.random((*shape, 2), np.float32),
    )
    labels, probability = RNG.integers(3, size=shape, dtype=np.uint8), RNG.random(shape, np.float32)
    labelled = cloud_message(frame, Segmentation((), labels, probability))
    assert read_points(labelled, ["label"])["label"].tolist() == labels.ravel().tolist()
    np.testing.assert_array_equal(read_labels(labelled), (labels, probability))
    np.testing.assert_array_equal(read_cloud(labelled).pixels, frame.pixels)
    message = cloud_message(frame)
    for copy in (read_cloud(message), read_cloud(build_message(CLOUD, cloud_fields(frame)))):
        for name in ("points", "colors", "intensity", "origin", "pixels"):
            np.testing.assert_array_equal(getattr(copy, name), getattr(frame, name))


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"width": 1_000_000_000, "height": 1}, "claims 1,000,000,000 points"),
        ({"width": 0}, "no points"),
        ({"height": 5}, "needs 400 bytes, but has 320"),
        ({"point_step": 12}, "'rgb' ends past its point_step"),
        ({"fields": [{"name": "range", "datatype": 7, "count": 1}]}, "x, y and z, but has range"),
    ],
)
def test_a_broken_cloud_names_the_cause(change, cause):
    with pytest.raises(InputError, match=cause):
        read_cloud(build_message(CLOUD, cloud_fields(FRAME) | change))
