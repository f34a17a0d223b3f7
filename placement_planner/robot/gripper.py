"""The gripper: which joint drives it, how wide it is open, and where its fingers and palm are."""

from contextlib import suppress
from dataclasses import dataclass

import numpy as np
import pinocchio as pin

from clutter_perception.errors import InputError
from clutter_perception.geometry import unit
from clutter_perception.robot.collision import coal
from clutter_perception.robot.description import Positions, Robot
from placement_planner.robot.chain import Chain
from placement_planner.robot.held_object import HeldObject
from placement_planner.robot.settings import HandSettings, read_numbers


@dataclass(frozen=True)
class Gripper:
    joint: str
    positions: np.ndarray
    gaps: np.ndarray
    """Metres between the fingers at each of `positions`, rising."""
    closing_axis: np.ndarray
    """The unit vector, in the tool's frame, from one fingertip to the other."""
    palm: tuple[tuple[coal.CollisionGeometry, np.ndarray], ...]
    """The convex hulls of the hand's fixed shapes, with their poses in the tool's frame."""
    mass: float
    """Kilograms beyond the arm's last joint, which is the most that a wrist sensor can carry."""

    @classmethod
    def on(cls, robot: Robot, chain: Chain, settings: HandSettings) -> "Gripper":
        joint = _driven_joint(robot, chain, settings.gripper_joint)
        axis = "xyz".index(settings.tool_axis)
        if settings.gripper_gaps:
            numbers = read_numbers(settings.gripper_gaps, "gripper_gaps")
            if len(numbers) < 4 or len(numbers) % 2:
                raise InputError(
                    "gripper_gaps must be two or more pairs of a joint position and a gap"
                )
            positions, gaps = numbers.reshape(-1, 2).T
        else:
            positions, gaps = _measure_gaps(robot, chain, joint, axis)
        gaps, order = np.unique(gaps, return_index=True)
        steps = np.diff(positions[order])
        if not len(steps) or not ((steps > 0).all() or (steps < 0).all()):
            raise InputError(
                f"the gap does not widen steadily with joint {joint!r}; set gripper_gaps"
            )
        half_open = {joint: float(positions.mean())}
        closing_axis = np.eye(3)[1]
        with suppress(InputError):  # A hand that only `gripper_gaps` describes closes along y.
            first, second = fingertips(robot, chain, half_open, axis).values()
            across = unit(np.where(np.arange(3) == axis, 0.0, first - second))
            closing_axis = across * np.sign(across[np.abs(across).argmax()])
        wrist = chain.joint_ids[-1]
        mass = sum(robot.model.inertias[index].mass for index in robot.model.subtrees[wrist])
        return cls(joint, positions[order], gaps, closing_axis, _palm(robot, chain), mass)

    def gap(self, position: float) -> float:
        order = slice(None, None, 1 if self.positions[0] < self.positions[-1] else -1)
        return float(np.interp(position, self.positions[order], self.gaps[order]))

    def position(self, gap: float) -> float:
        return float(np.interp(gap, self.gaps, self.positions))

    def palm_distance(self, held: HeldObject) -> float:
        """Metres from the held object to the hand's fixed parts; negative where they overlap."""
        pose = pin.SE3(held.grasp @ held.middle)
        request = coal.DistanceRequest()
        distances = [
            coal.distance(held.shape, pose, shape, pin.SE3(place), request, coal.DistanceResult())
            for shape, place in self.palm
        ]
        return min(distances, default=np.inf)


def _palm(robot: Robot, chain: Chain) -> tuple[tuple[coal.CollisionGeometry, np.ndarray], ...]:
    to_tool = pin.SE3(chain.offsets[-1]).inverse()
    parts = []
    for shape in robot.shapes.geometryObjects:
        if shape.parentJoint == chain.joint_ids[-1]:
            solid = shape.geometry
            if isinstance(solid, coal.BVHModelBase):  # A mesh is only a skin.
                solid.buildConvexRepresentation(False)
                solid = solid.convex
            parts.append((solid, (to_tool * shape.placement).homogeneous))
    return tuple(parts)


def _driven_joint(robot: Robot, chain: Chain, named: str) -> str:
    names = [
        robot.model.names[index] for index in list(robot.model.subtrees[chain.joint_ids[-1]])[1:]
    ]
    free = [name for name in names if name not in robot.mimics]
    if named in names:
        return named
    if named or len(free) != 1:
        raise InputError(
            f"set gripper_joint to one of the hand's joints, which are: {', '.join(names) or 'none'}"
        )
    return free[0]


def _measure_gaps(
    robot: Robot, chain: Chain, joint: str, axis: int
) -> tuple[np.ndarray, np.ndarray]:
    """The distance between the two fingers' outermost shapes, over the joint's range."""
    model = robot.model
    shapes = robot.shapes.copy()
    slot = model.joints[model.getJointId(joint)].idx_q
    positions = np.linspace(model.lowerPositionLimit[slot], model.upperPositionLimit[slot], 9)
    shapes.addCollisionPair(
        pin.CollisionPair(*fingertips(robot, chain, {joint: positions[4]}, axis))
    )
    placed = shapes.createData()
    gaps = []
    for position in positions:
        pin.computeDistances(
            model, robot.data, shapes, placed, robot.configuration({joint: position})
        )
        gaps.append(max(placed.distanceResults[0].min_distance, 0.0))
    return positions, np.round(gaps, 5)


def fingertips(
    robot: Robot, chain: Chain, positions: Positions, axis: int
) -> dict[int, np.ndarray]:
    """The shapes of two different fingers that reach farthest along the tool's axis: their indices
    in `robot.shapes`, and their middles in the tool's frame."""
    shapes = robot.shapes
    placed = robot.shapes.createData()
    wrist = chain.joint_ids[-1]
    pin.updateGeometryPlacements(
        robot.model, robot.data, shapes, placed, robot.configuration(positions)
    )
    to_tool = (robot.data.oMi[wrist] * pin.SE3(chain.offsets[-1])).inverse()
    fingers = set(robot.model.subtrees[wrist]) - {wrist}
    centres = {}
    for index, shape in enumerate(shapes.geometryObjects):
        if shape.parentJoint in fingers:
            shape.geometry.computeLocalAABB()
            centres[index] = (to_tool * placed.oMg[index]).act(shape.geometry.aabb_center)
    tips = sorted(centres, key=lambda index: -centres[index][axis])
    owners = [shapes.geometryObjects[index].parentJoint for index in tips]
    if len(set(owners)) < 2:
        raise InputError(
            "the URDF does not show two moving fingers with collision shapes; set gripper_gaps"
        )
    second = next(index for index, owner in zip(tips, owners, strict=True) if owner != owners[0])
    return {index: centres[index] for index in (tips[0], second)}
