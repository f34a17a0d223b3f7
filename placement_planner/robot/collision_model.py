"""The moving part of the robot as a solid: the arm, the hand at one opening, and what it holds."""

from itertools import combinations

import numpy as np
import pinocchio as pin

from clutter_perception.compiled import kernel
from clutter_perception.errors import InputError
from clutter_perception.geometry import move_spheres
from clutter_perception.robot.description import Positions, Robot
from placement_planner.robot.chain import Chain
from placement_planner.robot.held_object import HeldObject
from placement_planner.robot.kinematics import forward

SELF_CLEARANCE = 0.005
"""Metres between the robot's own parts."""
LONGEST_BARE_LINK = 0.12
"""A link that spans more metres than this must have a collision shape."""
OUTLINE_ERROR = 0.008
HELD = "the held object"


class CollisionModel:
    """Joints outside the chain stay at `positions`. Spheres meet the scene; the exact shapes meet
    each other."""

    def __init__(
        self, robot: Robot, chain: Chain, positions: Positions, held: HeldObject | None = None
    ) -> None:
        self.robot = robot
        self.chain = chain
        self.held = held
        self._configuration = robot.configuration(positions)
        self._slots = [
            (robot.model.joints[index].idx_q, robot.model.joints[index].nq)
            for index in chain.joint_ids
        ]
        poses = robot.link_poses(positions)
        parts = []
        owners = []
        for link, spheres in robot.spheres.items():
            owner = self._owner(robot.joint_of(link))
            if owner >= 0:
                to_joint = robot.data.oMi[chain.joint_ids[owner]].inverse().homogeneous
                parts.append(move_spheres(to_joint @ poses[link], spheres))
                owners += [owner] * len(spheres)
        self.own_count = len(owners)
        """How many of the spheres are the robot's; the rest are the held object's."""
        if held is not None:
            parts.append(held.spheres(held.grasp))
            owners += [len(chain.names)] * len(parts[-1])
        self._spheres = np.concatenate(parts)
        self.owners = np.array(owners)
        self.outline = _outline(self._spheres, self.owners, np.argsort(-self._spheres[:, 3]))
        """The indices of a few spheres, from which the others stand out by `OUTLINE_ERROR` metres at
        most."""
        spans = np.linalg.norm(chain.offsets[1:, :3, 3], axis=1)
        outmost = np.linalg.norm(self._spheres[self.owners >= len(spans) - 1, :3], axis=1).max()
        self.levers = np.where(
            chain.twists[:, 3:].any(axis=1), np.cumsum(spans[::-1])[::-1] + outmost / 2, 1.0
        )
        """About the most metres that any part moves for one radian of each joint."""
        self._pair_shapes(np.array([positions.get(name, 0.0) for name in chain.names]))

    def spheres(self, configurations: np.ndarray) -> np.ndarray:
        """(configurations, spheres, 4), in the base frame."""
        rows = np.ascontiguousarray(np.atleast_2d(configurations))
        return _place(self.chain.offsets, self.chain.twists, rows, self._spheres, self.owners)

    def displacement(self, first: np.ndarray, second: np.ndarray) -> float:
        """The most metres that any part lies apart between two configurations."""
        before, after = self.spheres(np.array([first, second]))
        return float(np.linalg.norm(after - before, axis=1).max())

    def touching(self, joints: np.ndarray) -> str:
        """Names two parts of the robot that meet at this configuration, if any do."""
        if not self._collides(joints, True):
            return ""
        first = next(
            index
            for index, result in enumerate(self._state.collisionResults)
            if result.isCollision()
        )
        pair = self._shapes.collisionPairs[first]
        return f"{self._names[pair.first]} touches {self._names[pair.second]}"

    def touching_pairs(self, joints: np.ndarray) -> set[tuple[str, str]]:
        """The names of all pairs of links that meet at this configuration."""
        self._collides(joints, False)
        results = zip(self._shapes.collisionPairs, self._state.collisionResults, strict=True)
        return {
            (self._names[pair.first], self._names[pair.second])
            for pair, result in results
            if result.isCollision()
        }

    def _collides(self, joints: np.ndarray, stop_at_first: bool) -> bool:
        for (start, size), value in zip(self._slots, joints, strict=True):
            self._configuration[start : start + size] = (
                value if size == 1 else (np.cos(value), np.sin(value))
            )
        robot = self.robot
        return pin.computeCollisions(
            robot.model, robot.data, self._shapes, self._state, self._configuration, stop_at_first
        )

    def _owner(self, joint: int) -> int:
        """The last of the chain's joints that moves a joint of the robot, or -1."""
        return len(set(self.robot.model.supports[joint]) & set(self.chain.joint_ids)) - 1

    def _pair_shapes(self, joints: np.ndarray) -> None:
        model = self.robot.model
        shapes = self.robot.shapes.copy()
        self._names = [model.frames[shape.parentFrame].name for shape in shapes.geometryObjects]
        if self.held is not None:
            placement = pin.SE3(self.chain.offsets[-1] @ self.held.grasp @ self.held.middle)
            # By keyword, since Pinocchio 2 orders them differently.
            solid = {
                "parent_joint": self.chain.joint_ids[-1],
                "collision_geometry": self.held.shape,
            }
            shapes.addGeometryObject(pin.GeometryObject(name=HELD, placement=placement, **solid))
            self._names.append(HELD)
        parents = [shape.parentJoint for shape in shapes.geometryObjects]
        owners = [self._owner(parent) for parent in parents]
        for first, second in combinations(range(len(parents)), 2):
            names = frozenset((self._names[first], self._names[second]))
            hinged = (
                model.parents[parents[first]] == parents[second]
                or model.parents[parents[second]] == parents[first]
            )
            if (
                owners[first] != owners[second]
                and not hinged
                and names not in self.robot.allowed_pairs
            ):
                shapes.addCollisionPair(pin.CollisionPair(first, second))
        self._shapes = shapes
        self._state = shapes.createData()
        for request in self._state.collisionRequests:
            request.security_margin = SELF_CLEARANCE
        if self._collides(
            joints, False
        ):  # Parts that are built closer than that need only not touch.
            for request, result in zip(
                self._state.collisionRequests, self._state.collisionResults, strict=True
            ):
                request.security_margin = 0.0 if result.isCollision() else SELF_CLEARANCE


@kernel
def _outline(spheres: np.ndarray, owners: np.ndarray, largest_first: np.ndarray) -> np.ndarray:
    is_kept = np.ones(len(spheres), np.bool_)
    for rank, large in enumerate(largest_first):
        if not is_kept[large]:
            continue
        for small in largest_first[rank + 1 :]:
            square = 0.0
            for axis in range(3):
                square += (spheres[small, axis] - spheres[large, axis]) ** 2
            stands_out = np.sqrt(square) + spheres[small, 3] - spheres[large, 3]
            is_kept[small] &= stands_out > OUTLINE_ERROR or owners[small] != owners[large]
    return largest_first[is_kept[largest_first]]


def check_shapes(robot: Robot, chain: Chain) -> None:
    """Refuses an arm whose collisions cannot be checked."""
    if chain.freedoms < 4:
        raise InputError(
            f"the joints from base to tool move it in {chain.freedoms} ways, but it needs at least 4"
        )
    shaped = {shape.parentJoint for shape in robot.shapes.geometryObjects}
    spans = np.linalg.norm(chain.offsets[1:, :3, 3], axis=1)
    for name, index, span in zip(chain.names, chain.joint_ids, spans, strict=True):
        if index not in shaped and (span > LONGEST_BARE_LINK or index == chain.joint_ids[-1]):
            raise InputError(
                f"the URDF has no <collision> shape after joint {name!r}, so its motion cannot be checked"
            )


@kernel
def _place(
    offsets: np.ndarray,
    twists: np.ndarray,
    configurations: np.ndarray,
    spheres: np.ndarray,
    owners: np.ndarray,
) -> np.ndarray:
    frames = np.empty_like(offsets)
    placed = np.empty((len(configurations), len(spheres), 4))
    for step in range(len(configurations)):
        forward(offsets, twists, configurations[step], frames)
        for index in range(len(spheres)):
            owner = owners[index]
            x = spheres[index, 0]
            y = spheres[index, 1]
            z = spheres[index, 2]
            for row in range(3):
                turned = (
                    frames[owner, row, 0] * x
                    + frames[owner, row, 1] * y
                    + frames[owner, row, 2] * z
                )
                placed[step, index, row] = turned + frames[owner, row, 3]
            placed[step, index, 3] = spheres[index, 3]
    return placed
