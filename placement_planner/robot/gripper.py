"""The gripper: which joints drive it, how wide it is open, and where its fingers and palm are."""

from dataclasses import dataclass

import numpy as np
import pinocchio as pin

from clutter_perception.errors import InputError
from clutter_perception.geometry import transform_points
from clutter_perception.robot.collision import coal
from clutter_perception.robot.description import Robot
from placement_planner.robot.chain import Chain
from placement_planner.robot.held_object import HeldObject
from placement_planner.robot.jaws import Jaws, corners, find_jaws, hand_shapes
from placement_planner.robot.settings import HandSettings, read_numbers

SIDESTEP = 0.2
"""Metres that a fixed jaw moves off the object for each metre that the hand backs away."""
BEYOND_JAW = 0.003
"""Metres inside a fixed jaw's face from which its shape counts as palm."""


@dataclass(frozen=True)
class Gripper:
    joint: str
    """The one whose position tells the gap."""
    positions: np.ndarray
    gaps: np.ndarray
    """Metres between the fingers at each of `positions`, rising."""
    outward: np.ndarray
    """The unit vector, in the tool's frame, that points out of the hand."""
    jaws: Jaws | None
    """None for a hand that only `gripper_gaps` describes."""
    palm: tuple[tuple[coal.CollisionGeometry, np.ndarray], ...]
    """The convex hulls of the hand's fixed shapes, with their poses in the tool's frame."""
    mass: float
    """Kilograms beyond the arm's last joint, which is the most that a wrist sensor can carry."""
    driven: dict[str, float]
    """The joints that a command names, each with its position as a multiple of `joint`'s."""

    @classmethod
    def on(cls, robot: Robot, chain: Chain, settings: HandSettings) -> "Gripper":
        """`robot` comes from `with_coupled_fingers`."""
        joint, *others = _driven_joints(robot, chain, settings)
        outward = np.eye(3)["xyz".index(settings.tool_axis)]
        try:
            jaws = find_jaws(robot, chain, joint, outward)
            table = _opening(jaws)
        except InputError:
            if not settings.gripper_gaps:
                raise
            jaws = None
        positions, gaps = _read_gaps(settings.gripper_gaps) if settings.gripper_gaps else table
        gaps, order = np.unique(gaps, return_index=True)
        steps = np.diff(positions[order])
        if not len(steps) or not ((steps > 0).all() or (steps < 0).all()):
            raise InputError(
                f"the gap does not widen steadily with joint {joint!r}; set gripper_gaps"
            )
        wrist = chain.joint_ids[-1]
        mass = sum(robot.model.inertias[index].mass for index in robot.model.subtrees[wrist])
        driven = {joint: 1.0} | {name: robot.mimics[name][1] for name in others}
        palm = _palm(robot, chain, jaws)
        return cls(joint, positions[order], gaps, outward, jaws, palm, mass, driven)

    @property
    def closing_axis(self) -> np.ndarray:
        """The unit vector, in the tool's frame, from one fingertip to the other."""
        return np.eye(3)[1] if self.jaws is None else self.jaws.closing_axis

    @property
    def backward(self) -> np.ndarray:
        """The direction, in the tool's frame, in which the open hand leaves an object. A fixed jaw
        still touches it then, and would drag it if it went straight back."""
        if self.jaws is None or self.jaws.fixed is None:
            return -self.outward
        aside = self.closing_axis * (-SIDESTEP if self.jaws.fixed else SIDESTEP)
        return (aside - self.outward) / np.hypot(1.0, SIDESTEP)

    def gap(self, position: float) -> float:
        order = slice(None, None, 1 if self.positions[0] < self.positions[-1] else -1)
        return float(np.interp(position, self.positions[order], self.gaps[order]))

    def position(self, gap: float) -> float:
        return float(np.interp(gap, self.gaps, self.positions))

    def middle(self, gap: float) -> np.ndarray:
        """Where the middle of a held object is in the tool's frame: at the origin, unless a fixed
        jaw keeps it to one side."""
        jaws = self.jaws
        if jaws is None or jaws.fixed is None:
            return np.zeros(3)
        return jaws.closing_axis * (jaws.faces[0, jaws.fixed] + (gap if jaws.fixed else -gap) / 2)

    def palm_distance(self, held: HeldObject) -> float:
        """Metres from the held object to the hand's fixed parts; negative where they overlap."""
        pose = pin.SE3(held.grasp @ held.middle)
        request = coal.DistanceRequest()
        distances = [
            coal.distance(held.shape, pose, shape, pin.SE3(place), request, coal.DistanceResult())
            for shape, place in self.palm
        ]
        return min(distances, default=np.inf)


def hand_joints(robot: Robot, chain: Chain) -> list[str]:
    """The names of all joints beyond the arm's last."""
    return [robot.model.names[one] for one in list(robot.model.subtrees[chain.joint_ids[-1]])[1:]]


def twins(robot: Robot, leader: str, names: list[str]) -> dict[str, float]:
    """Those of some free joints that have the leader's range (1) or its mirror image (-1)."""

    def limits(name: str) -> np.ndarray:
        slot = robot.model.joints[robot.model.getJointId(name)].idx_q
        model = robot.model
        return np.array([model.lowerPositionLimit[slot], model.upperPositionLimit[slot]])

    return {
        name: sign
        for name in names
        for sign in (-1.0, 1.0)
        if name != leader
        and name not in robot.mimics
        and np.allclose(np.sort(sign * limits(name)), limits(leader), atol=1e-4)
    }


def with_coupled_fingers(robot: Robot, chain: Chain, settings: HandSettings) -> Robot:
    """The robot, with a second finger that has no <mimic> following the first."""
    leader, *others = _driven_joints(robot, chain, settings)
    followers = twins(robot, leader, hand_joints(robot, chain))
    if unlike := [name for name in others if name not in {*followers, *robot.mimics}]:
        raise InputError(f"the gripper's joints {leader!r} and {unlike[0]!r} have different ranges")
    return robot.coupled(leader, followers) if followers else robot


def _driven_joints(robot: Robot, chain: Chain, settings: HandSettings) -> list[str]:
    names = hand_joints(robot, chain)
    free = [name for name in names if name not in robot.mimics]
    named = settings.gripper_joint.split()
    if named and {*named} <= {*names}:
        return named
    if named or len(free) != 1:
        raise InputError(
            f"set gripper_joint to one of the hand's joints, which are: {', '.join(names) or 'none'}"
        )
    return free


def _read_gaps(text: str) -> np.ndarray:
    numbers = read_numbers(text, "gripper_gaps")
    if len(numbers) < 4 or len(numbers) % 2:
        raise InputError("gripper_gaps must be two or more pairs of a joint position and a gap")
    return numbers.reshape(-1, 2).T


def _opening(jaws: Jaws) -> np.ndarray:
    """Positions and gaps, from shut to the widest. A jaw that turns further comes round again."""
    gaps = np.round(jaws.gaps, 5)
    shut = int(gaps.argmin())
    step = 1 if gaps.argmax() > shut else -1
    rows = np.arange(shut, gaps.argmax() + step, step)
    if 0 < (crossed := np.count_nonzero(gaps[rows] < 0)) < len(rows):
        rows = rows[crossed - 1 :]
        touching = np.interp(0.0, gaps[rows], jaws.positions[rows])
        return np.array([[touching, *jaws.positions[rows[1:]]], [0.0, *gaps[rows[1:]]]])
    return np.array([jaws.positions[rows], gaps[rows]])


def _palm(
    robot: Robot, chain: Chain, jaws: Jaws | None
) -> tuple[tuple[coal.CollisionGeometry, np.ndarray], ...]:
    parts = []
    for index, pose in hand_shapes(robot, chain, {}).items():
        shape = robot.shapes.geometryObjects[index]
        solid = shape.geometry
        if shape.parentJoint != chain.joint_ids[-1]:
            continue
        if jaws is not None and jaws.fixed is not None and index == jaws.shapes[jaws.fixed]:
            # The hull of a jaw that is of one piece with the palm would fill the grip.
            points = transform_points(pose, corners(solid))
            depths = points @ jaws.closing_axis - jaws.faces[0, jaws.fixed]
            root = points[(depths if jaws.fixed else -depths) > BEYOND_JAW]
            if len(root):
                box = coal.Box(*np.ptp(root, axis=0))
                middle = (root.min(axis=0) + root.max(axis=0)) / 2
                parts.append((box, pin.SE3(np.eye(3), middle).homogeneous))
            continue
        if isinstance(solid, coal.BVHModelBase):  # A mesh is only a skin.
            solid.buildConvexRepresentation(False)
            solid = solid.convex
        parts.append((solid, pose))
    return tuple(parts)
