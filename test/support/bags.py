"""A small RGB-D view of a table with a box on it, as arrays, as messages and as bags of every
format."""

from dataclasses import replace
from functools import cache

import numpy as np
from rosbags import rosbag2
from rosbags.convert import convert

from clutter_perception.camera import Camera
from clutter_perception.frame import Frame
from clutter_perception.geometry import rigid
from clutter_perception.messages.basics import SECOND, header_fields, tf_fields
from clutter_perception.messages.camera_info import camera_info_fields
from clutter_perception.messages.clouds import cloud_fields
from clutter_perception.messages.images import image_fields
from setdown.bags.message_types import CAMERA_INFO, CLOUD, IMAGES, TF, ros2_types
from setdown.bags.writer import build_message

IMAGE, COMPRESSED = IMAGES
CAMERA = Camera(240, 180, 200.0, 200.0, 119.5, 89.5)
CAMERA_TO_BASE = rigid([[0, -0.8, 0.6], [-1, 0, 0], [0, -0.6, -0.8]], (0.1, 0, 1.4))
TABLE_HEIGHT = 0.7
TABLE = (0.35, -0.4, TABLE_HEIGHT - 0.03), (0.95, 0.4, TABLE_HEIGHT)
BOX = (0.55, 0.05, TABLE_HEIGHT), (0.7, 0.2, TABLE_HEIGHT + 0.1)
FLOOR = (-5, -5, -1), (5, 5, 0)
START = 1000 * SECOND


@cache
def view(camera=CAMERA, shift=0.0):
    """(depth in millimetres, RGB), from a camera that stands `shift` metres to the right."""
    rays = camera.rays() @ CAMERA_TO_BASE[:3, :3].T
    eye = CAMERA_TO_BASE[:3, 3] + shift * CAMERA_TO_BASE[:3, 0]
    entries = []
    for corners in (FLOOR, TABLE, BOX):
        low, high = np.sort(
            [(corner - eye) / (rays + 1e-12) for corner in np.array(corners)], axis=0
        )
        entries.append(np.where(low.max(axis=-1) < high.min(axis=-1), low.max(axis=-1), np.inf))
    rng = np.random.default_rng(0)
    colors = np.array([(70, 70, 80), (180, 140, 100), (200, 30, 30)])[np.argmin(entries, axis=0)]
    depth = 1000 * np.min(entries, axis=0) + rng.normal(0, 0.7, rays.shape[:2])
    return depth.round().astype(np.uint16), (colors + rng.normal(0, 2, colors.shape)).astype(
        np.uint8
    )


def table_frame(stamp_ns=START):
    depth, color = view()
    return replace(
        Frame.from_depth(depth / np.float32(1000), color, CAMERA),
        stamp_ns=stamp_ns,
        frame_id="camera",
    )


def cloud_records(count=3, topic="/points"):
    """(topic, type, fields, stamp) of a stream at 10 Hz."""
    stamps = [START + index * SECOND // 10 for index in range(count)]
    return [(topic, CLOUD, cloud_fields(table_frame(stamp)), stamp) for stamp in stamps]


def rgbd_records(count=3, camera=CAMERA):
    records = []
    for stamp in (START + index * SECOND // 10 for index in range(count)):
        header, (depth, color) = header_fields(stamp, "camera"), view(camera)
        records += [
            ("/depth/image", IMAGE, image_fields(depth, header), stamp),
            ("/color/image", IMAGE, image_fields(color, header), stamp),
            ("/depth/camera_info", CAMERA_INFO, camera_info_fields(camera, header), stamp),
        ]
    return records


def static_record(links=None, stamp=START):
    return (
        "/tf_static",
        TF,
        tf_fields(stamp, links or {("base_footprint", "camera"): CAMERA_TO_BASE}),
        stamp,
    )


def write_bag(path, records, form="mcap"):
    """`form` is mcap, sqlite3 or ros1. Returns the bag's path."""
    plugin = rosbag2.StoragePlugin.SQLITE3 if form == "sqlite3" else rosbag2.StoragePlugin.MCAP
    store, connections = ros2_types(), {}
    with rosbag2.Writer(path, version=8, storage_plugin=plugin) as writer:
        for topic, kind, fields, stamp in sorted(records, key=lambda record: record[3]):
            if topic not in connections:
                connections[topic] = writer.add_connection(topic, kind, typestore=store)
            data = (
                fields
                if isinstance(fields, bytes)
                else store.serialize_cdr(build_message(kind, fields), kind)
            )
            writer.write(connections[topic], stamp, data)
    if form != "ros1":
        return path
    convert([path], path.with_suffix(".bag"), "", 0, None, "file", None, None, (), (), (), ())
    return path.with_suffix(".bag")
