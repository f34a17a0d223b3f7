"""The torques that an arm's weight asks of its joints, and the sizes that follow from them."""

import numpy as np
import pinocchio as pin

from clutter_perception.geometry import unit
from clutter_perception.robot.description import Positions, Robot
from placement_planner.robot.chain import Chain

GRAVITY = 9.81
RESERVE, MOST_RESERVE = 4.0, 10.0
"""A motor usually has so many times the torque that the stretched arm's weight asks, and at most so
many."""
FRICTION_SHARE = 0.07
"""Of a geared joint's rated torque: a generous guess of its friction."""


class Dynamics:
    """Torques are newton metres, or newtons for a sliding joint. It keeps its own copy of the
    model, so another thread may use the robot meanwhile."""

    def __init__(self, robot: Robot, chain: Chain, positions: Positions, base: str) -> None:
        """Joints outside the chain stay at `positions`. Gravity starts along the `base`'s -z."""
        self.chain = chain
        self._model = robot.model.copy()
        self._data = self._model.createData()
        self._configuration = robot.configuration(positions)
        self._base_to_root = robot.link_poses(positions)[base][:3, :3]
        joints = [self._model.joints[index] for index in chain.joint_ids]
        self._slots = np.array([joint.idx_q for joint in joints])
        self._rows = np.array([joint.idx_v for joint in joints])
        self._is_continuous = np.array([joint.nq == 2 for joint in joints])
        self.set_up(np.array([0.0, 0.0, 1.0]))
        configurations = chain.random_configurations(200, seed=0)
        self.heaviest = np.abs([self.gravity(one) for one in configurations]).max(axis=0)
        """The most that the arm's own weight asks of each joint."""
        self.rated = self._rated()
        """What each joint's motor can give."""

    @property
    def friction(self) -> np.ndarray:
        """A guess for each joint, where none has been measured."""
        return FRICTION_SHARE * self.rated

    def set_up(self, up: np.ndarray) -> None:
        """Makes gravity pull against a direction in the base frame."""
        self._model.gravity.linear = -GRAVITY * self._base_to_root @ unit(up)

    def gravity(self, joints: np.ndarray) -> np.ndarray:
        """What each joint must give to hold the arm and its empty hand still."""
        torques = pin.computeGeneralizedGravity(self._model, self._data, self._whole(joints))
        return torques[self._rows]

    def inertia(self, joints: np.ndarray) -> np.ndarray:
        """What each joint must give for each unit of its own acceleration."""
        return np.diag(pin.crba(self._model, self._data, self._whole(joints)))[self._rows]

    def _whole(self, joints: np.ndarray) -> np.ndarray:
        turning = self._is_continuous
        self._configuration[self._slots] = np.where(turning, np.cos(joints), joints)
        self._configuration[self._slots[turning] + 1] = np.sin(joints[turning])
        return self._configuration

    def _rated(self) -> np.ndarray:
        """The URDF's effort limits. Many give a round number, such as 1000, that means nothing."""
        units = self.chain.units
        load = (self.heaviest * units).max()
        given = self._model.effortLimit[self._rows] * units
        is_real = (given > self.heaviest * units) & (given < MOST_RESERVE * load)
        return np.where(is_real, given, RESERVE * load) / units
