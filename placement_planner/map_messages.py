"""The map as ROS messages, with no ROS needed."""

import zlib
from dataclasses import fields
from typing import Any

import numpy as np

from clutter_perception.frame import Frame
from clutter_perception.geometry import transform_points
from clutter_perception.mapping.blocks import CELL, State
from clutter_perception.mapping.glass import LAYERS
from clutter_perception.mapping.local_map import LocalMap
from clutter_perception.mapping.table_map import TableMap
from clutter_perception.messages.basics import (
    Fields,
    header_fields,
    pose_fields,
    read_pose,
    read_stamp,
    read_vector,
    vector_fields,
)
from clutter_perception.segmentation import LABEL_COLORS

GRIDS = [field.name for field in fields(TableMap)][1:-1]
MASKS = ("bare", "clutter", "table")
STATE_COLORS = np.array([(0, 0, 0), (0, 0, 0), LABEL_COLORS[1], (150, 150, 150), LABEL_COLORS[2]])


def map_fields(local: LocalMap, frame_id: str) -> Fields:
    """A setdown_interfaces/LocalMap."""
    surfaces = [
        {
            "pose": pose_fields(table.transform_grid_to_cloud),
            "rows": table.bare.shape[0],
            "columns": table.bare.shape[1],
            **{name: getattr(table, name) for name in (*GRIDS, "noise")},
            "glass": glass[table.table],
        }
        for table, glass in zip(local.surfaces, local.glass, strict=True)
    ]
    return {
        "header": header_fields(local.stamp_ns, frame_id),
        "pose": pose_fields(local.transform_grid_to_frame),
        "shape": local.states.shape,
        "states": np.frombuffer(zlib.compress(local.states.tobytes(), 1), np.uint8),
        "up": vector_fields(np.zeros(3) if local.up is None else local.up),
        "surfaces": surfaces,
    }


def read_map(message: Any) -> LocalMap:
    tables = []
    glass = []
    for one in message.surfaces:
        shape = (one.rows, one.columns)
        grids = {
            name: np.array(getattr(one, name), bool if name in MASKS else np.float32).reshape(shape)
            for name in GRIDS
        }
        tables.append(TableMap(read_pose(one.pose), **grids, noise=one.noise))
        glass.append(np.zeros((*shape, LAYERS), np.float32))
        glass[-1][tables[-1].table] = np.reshape(one.glass, (-1, LAYERS))
    states = np.frombuffer(zlib.decompress(message.states), np.uint8).reshape(message.shape)
    up = read_vector(message.up)
    return LocalMap(
        read_pose(message.pose),
        states,
        tuple(tables),
        tuple(glass),
        up if up.any() else None,
        read_stamp(message.header.stamp),
    )


def occupied_cloud(local: LocalMap, frame_id: str) -> Frame:
    """A point in each occupied voxel, coloured by what was seen there."""
    flat = np.flatnonzero(local.states.ravel() >= State.SURFACE)
    indices = np.column_stack(np.unravel_index(flat, local.states.shape))
    points = transform_points(local.transform_grid_to_frame, (indices + 0.5) * CELL)
    colors = STATE_COLORS.astype(np.uint8)[local.states.take(flat)]
    return Frame(points, colors, stamp_ns=local.stamp_ns, frame_id=frame_id)


def unseen_fields(places: np.ndarray | None, header: Fields) -> Fields:
    """A MarkerArray with a cube at each place (n, 3); with None, it takes the last ones away."""
    cube_list = 6
    delete = 2
    marker = {"header": header, "ns": "unseen", "type": cube_list}
    if places is None:
        return {"markers": [{**marker, "action": delete}]}
    look = {"scale": vector_fields([0.02] * 3), "color": {"r": 0.7, "g": 0.3, "b": 1.0, "a": 0.6}}
    return {"markers": [{**marker, **look, "points": list(map(vector_fields, places))}]}
