"""What passes between Setdown and MoveIt, as the fields of its messages, with no ROS needed."""

from itertools import product
from typing import Any

import numpy as np

from clutter_perception.errors import InputError
from clutter_perception.geometry import inverse, rigid, transform_points
from clutter_perception.mapping.blocks import CELL
from clutter_perception.mapping.local_map import LocalMap
from clutter_perception.messages.basics import (
    Fields,
    header_fields,
    pose_fields,
    read_pose,
    read_vector,
    vector_fields,
)
from placement_planner.motion.boxes import boxes_of
from placement_planner.motion.settings import MotionSettings
from placement_planner.motion.voxel_map import VoxelMap

BOX, SPHERE, CYLINDER, CONE = 1, 2, 3, 4
"""The types of shape_msgs/SolidPrimitive."""
BOX_GRID = 2
"""Voxels along the side of the smallest box."""
APPROACH, RETREAT = (0.05, 0.03), (0.1, 0.05)
"""Metres, desired and least."""


def collision_object_fields(local: LocalMap, robot: np.ndarray, frame_id: str) -> Fields:
    """A CollisionObject that replaces the last: all that is occupied, and all that is unseen over
    and under a table, but for the room that the robot's spheres (n, 4) take up."""
    voxel_map = VoxelMap(local, next(iter(local.surfaces), None), MotionSettings())
    voxel_map.trust_beside_tables()
    voxel_map.free_robot(robot + np.array([0.0, 0.0, 0.0, BOX_GRID * CELL]))
    heights = np.arange(voxel_map.free.shape[2]) - voxel_map.floor[..., None]
    is_top = (heights < 0) & (heights > -BOX_GRID)
    boxes = CELL * boxes_of(~voxel_map.free | is_top, BOX_GRID)
    return {
        "header": header_fields(local.stamp_ns, frame_id),
        "pose": pose_fields(local.transform_grid_to_frame),
        "id": "setdown_map",
        "primitives": [{"type": BOX, "dimensions": high - low} for low, high in boxes],
        "primitive_poses": [{"position": vector_fields(box.mean(axis=0))} for box in boxes],
    }


def place_locations_fields(header: Fields, spots: list[Fields]) -> list[Fields]:
    """A PlaceLocation for each Spot that has a `tool_pose`: straight down, and straight up again."""
    locations = []
    for rank, spot in enumerate(spot for spot in spots if "tool_pose" in spot):
        x, y, z, w = spot["pose"]["orientation"].values()
        up = np.array([2 * (x * z + y * w), 2 * (y * z - x * w), 1 - 2 * (x * x + y * y)])
        locations.append(
            {
                "id": f"spot_{rank}",
                "place_pose": {"header": header, "pose": spot["tool_pose"]},
                "quality": spot["score"],
                "pre_place_approach": _translation_fields(header, -up, APPROACH),
                "post_place_retreat": _translation_fields(header, up, RETREAT),
            }
        )
    return locations


def _translation_fields(
    header: Fields, direction: np.ndarray, metres: tuple[float, float]
) -> Fields:
    return {
        "direction": {"header": header, "vector": vector_fields(direction)},
        "desired_distance": metres[0],
        "min_distance": metres[1],
    }


def attached_fields(
    attached: Any, transform_frame_to_tool: np.ndarray, up: np.ndarray, grasp_width: float
) -> Fields:
    """The size and the pose, as in a PlacementRequest, of an AttachedCollisionObject.

    It will stand on the side that now faces down. A cylinder or a cone on its end is round, and
    anything else counts as the box around it.

    Args:
        attached: The message.
        transform_frame_to_tool: From the frame that its object is given in.
        up: Against gravity, in the tool's frame.
        grasp_width: Metres between the fingers; with 0, they hold the narrower side.
    """
    thing = attached.object
    shapes = [*map(_primitive_corners, thing.primitives), *map(_mesh_corners, thing.meshes)]
    poses = [read_pose(pose) for pose in (*thing.primitive_poses, *thing.mesh_poses)]
    if not shapes or len(shapes) != len(poses):
        raise InputError(f"the attached object {thing.id!r} needs shapes, and a pose for each")
    to_first = inverse(poses[0])
    corners = np.vstack(list(map(transform_points, to_first @ np.array(poses), shapes)))
    sizes = np.ptp(corners, axis=0)
    middle = rigid(translation=corners.min(axis=0) + sizes / 2)
    pose = transform_frame_to_tool @ read_pose(thing.pose) @ poses[0] @ middle
    tall = int(np.abs(up @ pose[:3, :3]).argmax())
    level = [axis for axis in range(3) if axis != tall]
    across, along = sorted(level, key=lambda axis: abs(sizes[axis] - grasp_width))
    z_axis = pose[:3, tall] * np.sign(up @ pose[:3, tall])
    y_axis = pose[:3, across]
    rotation = np.column_stack([np.cross(y_axis, z_axis), y_axis, z_axis])
    kinds = [primitive.type for primitive in thing.primitives]
    is_round = len(shapes) == 1 and kinds in ([CYLINDER], [CONE]) and tall == 2
    return {
        "length": sizes[along],
        "width": 0.0 if is_round else sizes[across],
        "height": sizes[tall],
        "has_object_pose": True,
        "object_pose": pose_fields(rigid(rotation, pose[:3, 3] - z_axis * sizes[tall] / 2)),
    }


def _primitive_corners(primitive: Any) -> np.ndarray:
    """Of the box around it, which is centred on its pose."""
    sizes = list(primitive.dimensions)
    if primitive.type in (CYLINDER, CONE) and len(sizes) == 2:
        sizes = [2 * sizes[1], 2 * sizes[1], sizes[0]]
    elif primitive.type == SPHERE:
        raise InputError("the attached object is a sphere, which would roll")
    elif primitive.type != BOX or len(sizes) != 3:
        raise InputError("the attached object's primitives must be whole boxes, cylinders or cones")
    return np.array(list(product((-0.5, 0.5), repeat=3))) * sizes


def _mesh_corners(mesh: Any) -> np.ndarray:
    if not mesh.vertices:
        raise InputError("the attached object has a mesh with no vertices")
    return np.array([read_vector(vertex) for vertex in mesh.vertices])
