"""The gripper: which joint drives it, and how wide it is open."""

from dataclasses import dataclass

import numpy as np
import pinocchio as pin

from clutter_perception.errors import InputError
from clutter_perception.robot.description import Positions, Robot
from placement_planner.robot.chain import Chain
from placement_planner.robot.settings import HandSettings, read_numbers


@dataclass(frozen=True)
class Gripper:
    joint: str
    positions: np.ndarray
    gaps: np.ndarray
    """Metres between the fingers at each of `positions`, rising."""

    @classmethod
    def on(cls, robot: Robot, chain: Chain, settings: HandSettings) -> "Gripper":
        joint = _driven_joint(robot, chain, settings.gripper_joint)
        if settings.gripper_gaps:
            numbers = read_numbers(settings.gripper_gaps, "gripper_gaps")
            if len(numbers) < 4 or len(numbers) % 2:
                raise InputError(
                    "gripper_gaps must be two or more pairs of a joint position and a gap"
                )
            positions, gaps = numbers.reshape(-1, 2).T
        else:
            positions, gaps = _measure_gaps(robot, chain, joint, "xyz".index(settings.tool_axis))
        gaps, order = np.unique(gaps, return_index=True)
        steps = np.diff(positions[order])
        if not len(steps) or not ((steps > 0).all() or (steps < 0).all()):
            raise InputError(
                f"the gap does not widen steadily with joint {joint!r}; set gripper_gaps"
            )
        return cls(joint, positions[order], gaps)

    def gap(self, position: float) -> float:
        order = slice(None, None, 1 if self.positions[0] < self.positions[-1] else -1)
        return float(np.interp(position, self.positions[order], self.gaps[order]))

    def position(self, gap: float) -> float:
        return float(np.interp(gap, self.gaps, self.positions))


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
        pin.CollisionPair(*_fingertips(robot, chain, {joint: positions[4]}, axis))
    )
    placed = shapes.createData()
    gaps = []
    for position in positions:
        pin.computeDistances(
            model, robot.data, shapes, placed, robot.configuration({joint: position})
        )
        gaps.append(max(placed.distanceResults[0].min_distance, 0.0))
    return positions, np.round(gaps, 5)


def _fingertips(robot: Robot, chain: Chain, positions: Positions, axis: int) -> tuple[int, int]:
    """The shapes of two different fingers that reach farthest along the tool's axis."""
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
    return tips[0], next(
        index for index, owner in zip(tips, owners, strict=True) if owner != owners[0]
    )
