"""A picture of the robot as the motion planner takes it: its spheres, and its tool frame."""

from pathlib import Path

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import EllipseCollection, PolyCollection
from matplotlib.figure import Figure
from scipy.spatial import ConvexHull

from clutter_perception.files.atomic import replacing
from clutter_perception.geometry import (
    basis_about,
    inverse,
    move_spheres,
    rigid,
    transform_points,
    unit,
)
from clutter_perception.robot.collision import coal
from placement_planner.execution.robot_model import RobotModel
from placement_planner.robot.collision_model import CollisionModel
from placement_planner.robot.jaws import corners, triangles

HAND_VIEW = 0.13
"""Metres around the tool that the close views show."""


def draw_robot(robot_model: RobotModel, path: Path) -> None:
    """The whole arm from the side, and the half-open hand from two sides."""
    hand = robot_model.hand
    joints = _outstretched(robot_model)
    positions = dict(zip(robot_model.chain.names, joints.tolist(), strict=True))
    positions[hand.joint] = hand.position(float(hand.gaps[[0, -1]].mean()))
    spheres = robot_model.spheres(positions)
    faces = _faces(robot_model, positions)
    tool = robot_model.chain.tool_pose(joints)
    outward = unit(tool[:3, 3] * (1, 1, 0))
    side = rigid(basis_about(np.cross(outward, (0, 0, 1)), outward))
    across = np.cross(hand.closing_axis, hand.outward)
    views = {
        "The arm": side,
        "The hand, as it closes": tool @ rigid(basis_about(across, hand.closing_axis)),
        "The hand, from the side": tool @ rigid(basis_about(-hand.closing_axis, across)),
    }
    figure = Figure((12, 4.6), layout="constrained")
    for index, (title, view) in enumerate(views.items()):
        axes = figure.add_subplot(1, 3, index + 1, title=title, aspect="equal", xlabel="m")
        to_view = inverse(view)
        _draw(axes, move_spheres(to_view, spheres), transform_points(to_view, faces))
        _draw_frame(axes, to_view @ tool, 0.03 if index else 0.1 * robot_model.chain.reach)
        if index:
            axes.set(xlim=(-HAND_VIEW, HAND_VIEW), ylim=(-1.5 * HAND_VIEW, 0.5 * HAND_VIEW))
    frames = robot_model.settings.frames
    title = f"From {frames.base_frame} to {frames.tool_frame}. The arrows must start between the fingertips."
    figure.suptitle(title, parse_math=False)
    with replacing(path) as stream:
        figure.savefig(stream, format="png", dpi=90)


def _outstretched(robot_model: RobotModel) -> np.ndarray:
    """A configuration, free of self-collision, in which the links hide little of each other."""
    chain = robot_model.chain
    body = CollisionModel(robot_model.robot, chain, {})
    configurations = chain.random_configurations(200, seed=0)
    places = chain.tool_pose(configurations)[:, :3, 3] / chain.reach
    misses = np.hypot(np.hypot(places[:, 0], places[:, 1]) - 0.7, places[:, 2] - 0.35)
    ranked = configurations[np.argsort(misses)]
    return next((joints for joints in ranked if not body.touching(joints)), ranked[0])


def _faces(robot_model: RobotModel, positions: dict[str, float]) -> np.ndarray:
    """(n, 3, 3): the triangles of the collision shapes, in the base frame. A shape that is no mesh
    is drawn as its box."""
    robot = robot_model.robot
    to_base = inverse(robot.link_poses(positions)[robot_model.settings.frames.base_frame])
    parts = []
    for shape in robot.shapes.geometryObjects:
        pose = to_base @ (robot.data.oMi[shape.parentJoint] * shape.placement).homogeneous
        points = corners(shape.geometry)
        is_mesh = isinstance(shape.geometry, coal.BVHModelBase)
        rows = (
            triangles(shape.geometry)
            if is_mesh
            else ConvexHull(points, qhull_options="QJ").simplices
        )
        parts.append(transform_points(pose, points)[rows])
    return np.concatenate(parts)


def _draw(axes: Axes, spheres: np.ndarray, faces: np.ndarray) -> None:
    sizes = 2 * spheres[:, 3]
    axes.add_collection(
        EllipseCollection(
            sizes,
            sizes,
            0 * sizes,
            units="xy",
            offsets=spheres[:, :2],
            offset_transform=axes.transData,
            facecolor="#d6e8fa",
            edgecolor="#8db8e0",
            linewidth=0.3,
        )
    )
    normals = np.cross(faces[:, 1] - faces[:, 0], faces[:, 2] - faces[:, 0])
    light = np.abs(normals[:, 2]) / (np.linalg.norm(normals, axis=1) + 1e-15)
    order = np.argsort(faces[:, :, 2].mean(axis=1))
    shades = np.repeat(0.35 + 0.4 * light[order, None], 3, axis=1)
    axes.add_collection(PolyCollection(list(faces[order, :, :2]), color=shades, linewidth=0.1))
    axes.margins(0.12)


def _draw_frame(axes: Axes, pose: np.ndarray, length: float) -> None:
    origin = pose[:2, 3]
    for axis, (name, color) in enumerate(
        zip("xyz", ("#d62728", "#2ca02c", "#1f4fd6"), strict=True)
    ):
        end = origin + length * pose[:2, axis]
        if np.linalg.norm(pose[:2, axis]) > 0.2:
            arrow = {"color": color, "width": 1.5, "headwidth": 6, "headlength": 6}
            axes.annotate("", tuple(end), tuple(origin), arrowprops=arrow)
            x, y = end + 0.15 * length
            axes.text(x, y, name, color=color, weight="bold")
