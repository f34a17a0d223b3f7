"""The joints between an arm's base and its tool. Poses are in the base link's frame."""

from dataclasses import dataclass, field, replace

import numpy as np
import pinocchio as pin

from clutter_perception.errors import InputError
from clutter_perception.robot.description import Robot
from placement_planner.robot import kinematics

DEFAULT_SPEED = 1.0
"""Radians a second, for a continuous joint whose URDF gives no limit."""
MOST_LEAN = 0.04
"""Radians by which an arm with fewer than six freedoms may miss an orientation."""
SLIDE_LEVER = 0.25
"""The metres of a sliding joint that count as much as one radian of a turning one."""
NO_AXIS = np.zeros(3)


@dataclass(frozen=True)
class Chain:
    names: tuple[str, ...]
    joint_ids: tuple[int, ...]
    """In the robot's Pinocchio model."""
    offsets: np.ndarray
    """(n + 1, 4, 4): each joint's frame at position 0 in the frame before it, and last the
    tool's."""
    twists: np.ndarray
    """(n, 6): each joint's direction of sliding and its axis of turning, one of which is zero."""
    limits: np.ndarray
    """(2, n): lower and upper; infinite for a continuous joint."""
    speeds: np.ndarray
    freedoms: int = 6
    """In how many independent ways the tool can move. With under six, it takes the yaw it can."""
    up: np.ndarray = field(default_factory=lambda: np.array([0.0, 0.0, 1.0]))
    """The axis of that yaw."""

    @classmethod
    def between(cls, robot: Robot, base: str, tip: str) -> "Chain":
        model = robot.model
        first = robot.frame_of(base)
        last = robot.frame_of(tip)
        line = list(model.supports[robot.joint_of(tip)])
        if robot.joint_of(base) not in line[:-1]:
            raise InputError(
                f"no chain of movable joints leads out from link {base!r} to link {tip!r}"
            )
        ids = line[line.index(robot.joint_of(base)) + 1 :]
        for index in ids:
            if model.joints[index].nv != 1 or model.names[index] in robot.mimics:
                raise InputError(
                    f"joint {model.names[index]!r} is not one that turns or slides on its own"
                )
        offsets = [model.jointPlacements[index].homogeneous for index in ids] + [
            last.placement.homogeneous
        ]
        offsets[0] = first.placement.inverse().homogeneous @ offsets[0]
        joints = [model.joints[index] for index in ids]
        neutral = pin.neutral(model)
        twists = [
            pin.computeJointJacobian(model, robot.data, neutral, joint.id).reshape(6, -1)[
                :, joint.idx_v
            ]
            for joint in joints
        ]
        limits = [
            (model.lowerPositionLimit[joint.idx_q], model.upperPositionLimit[joint.idx_q])
            if joint.nq == 1
            else (-np.inf, np.inf)
            for joint in joints
        ]
        speeds = np.array([model.velocityLimit[joint.idx_v] for joint in joints])
        speeds[~((speeds > 0) & (speeds < np.inf))] = DEFAULT_SPEED
        names = tuple(model.names[index] for index in ids)
        chain = cls(
            names,
            tuple(ids),
            np.array(offsets),
            np.array(twists),
            np.array(limits).T.copy(),
            speeds,
        )
        jacobians = [chain.jacobian(joints) for joints in chain.random_configurations(3, seed=0)]
        return replace(chain, freedoms=int(np.linalg.matrix_rank(jacobians, tol=1e-4).max()))

    def extended(self, transform_tip_to_tool: np.ndarray) -> "Chain":
        """The same joints, ending in another frame that the tool carries."""
        last = self.offsets[-1] @ transform_tip_to_tool
        return replace(self, offsets=np.concatenate([self.offsets[:-1], last[None]]))

    @property
    def units(self) -> np.ndarray:
        """For each joint, the travel that counts as one radian."""
        return np.where(self.twists[:, 3:].any(axis=1), 1.0, SLIDE_LEVER)

    @property
    def ranges(self) -> np.ndarray:
        """The limits, with one turn for a continuous joint."""
        return np.nan_to_num(self.limits, neginf=-np.pi, posinf=np.pi)

    def narrowed(self, room: float) -> "Chain":
        """With each limit moved in. An arm with a joint to spare then finds configurations that
        keep from its limits."""
        return replace(self, limits=self.limits + np.outer([room, -room], self.units))

    def allows(self, joints: np.ndarray) -> bool:
        """Whether configurations (..., n) are all within the limits."""
        return bool(((joints >= self.limits[0]) & (joints <= self.limits[1])).all())

    def random_configurations(self, count: int, seed: int) -> np.ndarray:
        low, high = self.ranges
        return np.random.default_rng(seed).uniform(low, high, (count, len(low)))

    @property
    def reach(self) -> float:
        """Metres from the first joint beyond which the tool cannot be."""
        slides = np.linalg.norm(self.twists[:, :3], axis=1) * np.abs(self.ranges).max(axis=0)
        return float(np.linalg.norm(self.offsets[1:, :3, 3], axis=1).sum() + slides.sum())

    def tool_pose(self, joints: np.ndarray) -> np.ndarray:
        """(..., 4, 4), for configurations (..., n)."""
        configurations = np.ascontiguousarray(joints).reshape(-1, len(self.names))
        return kinematics.tool_poses(self.offsets, self.twists, configurations).reshape(
            *joints.shape[:-1], 4, 4
        )

    def solve(
        self, pose: np.ndarray, start: np.ndarray, restarts: int = 0, seed: int = 0
    ) -> np.ndarray | None:
        """Inverse kinematics: a joint configuration within the limits, or None if none was found.

        A chain with under six freedoms may miss the orientation by `MOST_LEAN`. If it cannot have
        the pose's yaw about `up` even so, it takes another.

        Args:
            pose: The tool's 4x4 pose in the base frame, in metres.
            start: The first guess, in radians or metres. With no restarts, the answer is near it.
            restarts: How many random guesses follow if that one fails.
            seed: Picks those guesses.
        """
        target = np.ascontiguousarray(pose)
        is_short = self.freedoms < 6
        slack = MOST_LEAN if is_short else 0.0
        for free_axis in (NO_AXIS, self.up) if is_short else (NO_AXIS,):
            joints = np.array(start, dtype=float)
            arrays = (self.offsets, self.twists, self.limits, target, joints)
            if kinematics.inverse(*arrays, restarts, seed, free_axis, slack):
                return joints
        return None

    def jacobian(self, joints: np.ndarray) -> np.ndarray:
        """(6, n): the tool's shift and its turn for one radian or metre of each joint."""
        frames = np.empty_like(self.offsets)
        rows = np.empty((len(self.names), 6))
        kinematics.forward(self.offsets, self.twists, np.ascontiguousarray(joints), frames)
        kinematics.fill_jacobian(frames, self.twists, rows)
        rows[:, 3:] /= kinematics.LEVER
        return rows.T

    def compliance(self, joints: np.ndarray, direction: np.ndarray) -> float:
        """Metres that the tool yields to one newton along a unit direction, if each joint has a
        stiffness of one newton metre a radian."""
        return float(np.sum((direction @ self.jacobian(joints)[:3] * self.units) ** 2))

    def steepness(self, joints: np.ndarray, direction: np.ndarray) -> float:
        """The most radians that a joint turns as the tool goes one metre along a unit direction."""
        jacobian = self.jacobian(joints)
        damped = jacobian.T @ jacobian + 1e-6 * np.eye(len(joints))
        return float(np.abs(np.linalg.solve(damped, direction @ jacobian[:3]) / self.units).max())

    def unwrapped(self, joints: np.ndarray, before: np.ndarray) -> np.ndarray:
        """A reading with its continuous joints within half a turn of the reading before."""
        if np.abs(joints - before).max() <= np.pi:
            return joints
        return np.where(np.isinf(self.limits[0]), self.nearest_turn(joints, before), joints)

    def nearest_turn(
        self, joints: np.ndarray, reference: np.ndarray, spare: float = 0.0
    ) -> np.ndarray:
        """The same configuration, each joint whole turns closer to the reference if it stays
        `spare` inside its limits."""
        turned = joints + 2 * np.pi * np.round((reference - joints) / (2 * np.pi))
        allowed = (turned >= self.limits[0] + spare) & (turned <= self.limits[1] - spare)
        return np.where(allowed & self.twists[:, 3:].any(axis=1), turned, joints)
