"""Finding a hand's two jaws among the URDF's collision shapes. Places are in the tool's frame."""

from dataclasses import dataclass
from itertools import product

import numpy as np
import pinocchio as pin

from clutter_perception.errors import InputError
from clutter_perception.geometry import transform_points, unit
from clutter_perception.robot.collision import coal
from clutter_perception.robot.description import Positions, Robot
from placement_planner.robot.chain import Chain

PAD_LENGTH = 0.02
"""Metres from a jaw's end over which it is taken to grip."""
OFF_TIPS = 0.03
"""Metres from the middle of the pads beyond which a tool frame is not between them."""
SAMPLES = 17
"""Positions of the gripper's joint at which the jaws are measured."""


@dataclass(frozen=True)
class Jaws:
    """The first is on the side that `closing_axis` points to."""

    shapes: tuple[int, ...]
    """Their indices in `Robot.shapes`."""
    closing_axis: np.ndarray
    """The unit vector along which they part."""
    positions: np.ndarray
    """Of the gripper's joint, over its whole range."""
    faces: np.ndarray
    """(positions, 2): metres along `closing_axis` to each pad's inner face."""
    extended: float
    """The position at which both reach farthest out."""
    centre: np.ndarray
    """The point between the pads when they are shut."""
    fixed: int | None
    """Which of the two does not move, if any."""

    @property
    def gaps(self) -> np.ndarray:
        return self.faces[:, 0] - self.faces[:, 1]


def find_jaws(robot: Robot, chain: Chain, joint: str, outward: np.ndarray) -> Jaws:
    """The shapes of two different bodies that reach farthest along the unit vector `outward`, as
    the gripper's `joint` moves them."""
    model = robot.model
    slot = model.joints[model.getJointId(joint)].idx_q
    positions = np.linspace(model.lowerPositionLimit[slot], model.upperPositionLimit[slot], SAMPLES)
    poses = [hand_shapes(robot, chain, {joint: position}) for position in positions]
    shapes = robot.shapes.geometryObjects
    points = {index: corners(shapes[index].geometry) for index in poses[0]}
    reaches = {
        index: np.array([(transform_points(at[index], own) @ outward).max() for at in poses])
        for index, own in points.items()
    }
    order = sorted(reaches, key=lambda index: -reaches[index].max())
    others = [one for one in order if shapes[one].parentJoint != shapes[order[0]].parentJoint]
    if not others:
        raise InputError("the URDF does not show two jaws with collision shapes; set gripper_gaps")
    tips = [order[0], others[0]]
    extended = int(np.minimum(reaches[tips[0]], reaches[tips[1]]).argmax())
    pads = []
    for index in tips:
        along = transform_points(poses[extended][index], points[index]) @ outward
        pad = points[index][along > along.max() - PAD_LENGTH]
        pads.append(np.array([transform_points(at[index], pad) for at in poses]))
    middles = np.array([(pad.min(axis=1) + pad.max(axis=1)) / 2 for pad in pads])
    travel = np.diff((middles[0] - middles[1])[[0, SAMPLES // 2]], axis=0)[0]
    across = travel - (travel @ outward) * outward
    if np.linalg.norm(across) < 0.002:
        raise InputError(f"joint {joint!r} does not part two jaws; set gripper_joint")
    axis = unit(across) * np.sign(across[np.abs(across).argmax()])
    if ((middles[0] - middles[1]) @ axis).mean() < 0:
        tips.reverse()
        pads.reverse()
    faces = np.column_stack([(pads[0] @ axis).min(axis=1), (pads[1] @ axis).max(axis=1)])
    shut = int((faces[:, 0] - faces[:, 1]).argmin())
    centre = middles[:, shut].mean(axis=0)
    end = min((pad[shut] @ outward).max() for pad in pads)
    centre += axis * (faces[shut].mean() - centre @ axis)
    centre += outward * (end - PAD_LENGTH / 2 - centre @ outward)
    is_fixed = [shapes[index].parentJoint == chain.joint_ids[-1] for index in tips]
    fixed = is_fixed.index(True) if any(is_fixed) else None
    return Jaws(tuple(tips), axis, positions, faces, float(positions[extended]), centre, fixed)


def hand_shapes(robot: Robot, chain: Chain, positions: Positions) -> dict[int, np.ndarray]:
    """The pose of each shape beyond the arm's last joint, by its index in `Robot.shapes`."""
    wrist = chain.joint_ids[-1]
    pin.forwardKinematics(robot.model, robot.data, robot.configuration(positions))
    to_tool = (robot.data.oMi[wrist] * pin.SE3(chain.offsets[-1])).inverse()
    hand = set(robot.model.subtrees[wrist])
    return {
        index: (to_tool * robot.data.oMi[shape.parentJoint] * shape.placement).homogeneous
        for index, shape in enumerate(robot.shapes.geometryObjects)
        if shape.parentJoint in hand
    }


def corners(solid: coal.CollisionGeometry) -> np.ndarray:
    """A mesh's vertices, or those of the box around another shape."""
    if isinstance(solid, coal.BVHModelBase):
        return np.array(solid.vertices())
    solid.computeLocalAABB()
    return np.array(list(product(*zip(solid.aabb_local.min_, solid.aabb_local.max_, strict=True))))


def triangles(mesh: coal.BVHModelBase) -> np.ndarray:
    """(n, 3): indices into its `corners`."""
    rows = map(mesh.tri_indices, range(mesh.num_tris))
    return np.array([(row[0], row[1], row[2]) for row in rows])
