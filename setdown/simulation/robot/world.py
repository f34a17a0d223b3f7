"""The physics of a stage, and what can be read from it."""

import math
from functools import cached_property

import mujoco
import numpy as np

from clutter_perception.geometry import rigid
from placement_planner.robot.chain import Chain
from setdown.simulation.materials import Material
from setdown.simulation.meshes import Mesh, box, cylinder, sphere
from setdown.simulation.robot.description import TOOL
from setdown.simulation.robot.model import (
    FINGERS,
    ROBOT_GROUP,
    SERVO_LAG,
    STUD_HEIGHT,
    THING_GROUP,
    TIMESTEP,
    build_model,
    quaternion,
)
from setdown.simulation.robot.world_description import (
    WorldDescription,
    parked_configuration,
    robot_of,
)
from setdown.simulation.scene import Body

TICK = 0.01
"""Seconds between two readings of the sensors, and two updates of the controllers."""
STIFFNESS = 14_000.0
UPRIGHT = np.radians(5)
PAINTS = {ROBOT_GROUP: Material((0.78, 0.8, 0.84)), THING_GROUP: Material((0.95, 0.5, 0.1))}


class World:
    def __init__(self, stage: WorldDescription, stiffness: float = STIFFNESS) -> None:
        self.stage = stage
        self.chain = Chain.between(robot_of(stage.description), stage.description.base, TOOL)
        self.model = build_model(stage, self.chain.names, stiffness)
        self.data = mujoco.MjData(self.model)
        self.data.mocap_pos[0] = stage.transform_base_to_world[:3, 3]
        self.data.mocap_quat[0] = quaternion(stage.transform_base_to_world)
        self._arm = np.array([self.model.joint(name).qposadr[0] for name in self.chain.names])
        self._fingers = np.array([self.model.joint(name).qposadr[0] for name in FINGERS])
        self._robot = self.model.body_rootid == self.model.body(stage.description.base).rootid
        self._clutter = [self.model.body(f"clutter{index}").id for index in range(len(stage.loose))]
        self.data.qpos[self._arm] = self.data.act[:] = (
            parked_configuration(stage.description) if stage.start is None else stage.start
        )
        self.peak_force = 0.0
        """The most that `contact_force` has been."""
        self.held = 0
        """Which of the stage's things was last put in the hand."""
        self.hand_over(0)

    @property
    def joints(self) -> np.ndarray:
        return self.data.qpos[self._arm]

    @property
    def finger(self) -> float:
        return float(self.data.qpos[self._fingers[0]])

    @property
    def wrench(self) -> np.ndarray:
        """The force and the torque of the world on the hand, in the sensor's frame."""
        return -self.data.sensordata

    @property
    def contact_force(self) -> float:
        """Newtons with which the robot and its thing together press on the table, the clutter or
        anything else."""
        return math.hypot(*self._pressing.dot(self.data.cfrc_ext)[3:].tolist())

    def hand_over(self, index: int, error: np.ndarray | None = None) -> None:
        """Puts a thing between the closed fingers. `error` moves it from its grasp, in its own
        frame."""
        thing = self.stage.things[index]
        self.held = index
        self._pressing = self._robot.astype(float)
        self._pressing[self.model.body(f"thing{index}").id] = 1.0
        self.data.qpos[self._fingers] = thing.width / 2 + STUD_HEIGHT
        self.grip(0.0)
        mujoco.mj_kinematics(self.model, self.data)
        self.put_thing(self.pose_of(TOOL) @ thing.grasp @ (np.eye(4) if error is None else error))

    def put_thing(self, pose: np.ndarray) -> None:
        joint = self.data.joint(f"thing{self.held}")
        joint.qpos = np.append(pose[:3, 3], quaternion(pose))
        joint.qvel = 0.0
        mujoco.mj_forward(self.model, self.data)

    def grip(self, position: float) -> None:
        self.data.ctrl[-2:] = position

    def step(self, position: np.ndarray, velocity: np.ndarray) -> None:
        """One tick, at whose end the arm is meant to be in this state."""
        self.data.ctrl[:-2] = (position + SERVO_LAG * velocity - self.data.act) / TICK
        mujoco.mj_step(self.model, self.data, round(TICK / TIMESTEP))
        self.peak_force = max(self.peak_force, self.contact_force)

    def pose_of(self, name: str) -> np.ndarray:
        body = self.data.body(name)
        return rigid(body.xmat.reshape(3, 3), body.xpos)

    @property
    def thing_pose(self) -> np.ndarray:
        return self.pose_of(f"thing{self.held}")

    @property
    def is_upright(self) -> bool:
        return bool(self.thing_pose[2, 2] > np.cos(UPRIGHT))

    def touched_by_thing(self) -> set[str]:
        """The names of the bodies that it touches; the floor is the world."""
        pairs = self.model.geom_bodyid[self.data.contact.geom].reshape(-1, 2)
        own = self.model.body(f"thing{self.held}").id
        return {
            self.model.body(body).name
            for body in pairs[(pairs == own).any(axis=1)].ravel()
            if body != own
        }

    def clutter_shift(self) -> float:
        """The most metres that any corner of any loose thing has moved."""
        shifts = [0.0]
        for body, loose in zip(self._clutter, self.stage.loose, strict=True):
            vertices = np.vstack(loose.parts)
            moved = (vertices - self.model.body_pos[body]) @ self.data.xmat[body].reshape(
                3, 3
            ).T + self.data.xpos[body]
            shifts.append(np.linalg.norm(moved - vertices, axis=1).max())
        return float(max(shifts))

    def tool_stiffness(self) -> float:
        """Newtons a metre with which the servos resist an upward push on the tool."""
        jacobian = np.zeros((3, self.model.nv))
        mujoco.mj_jacBody(self.model, self.data, jacobian, None, self.model.body(TOOL).id)
        return float(self.model.actuator_gainprm[0, 0] / np.sum(jacobian[2] ** 2))

    def poses(self) -> list[np.ndarray]:
        """Of `bodies`."""
        data = self.data
        return [
            rigid(data.geom_xmat[geom].reshape(3, 3), data.geom_xpos[geom]) @ lowered
            for geom, _, lowered in self._meshes
        ]

    def bodies(self) -> list[Body]:
        """The robot and the things, for the simulated sensors to see."""
        return [
            Body(mesh, PAINTS[self.model.geom_group[geom]], pose)
            for (geom, mesh, _), pose in zip(self._meshes, self.poses(), strict=True)
        ]

    @cached_property
    def _meshes(self) -> list[tuple[int, Mesh, np.ndarray]]:
        """Each visible geom with its mesh, and the transform from the mesh's base to the geom's
        middle."""
        found = []
        for geom in np.flatnonzero(np.isin(self.model.geom_group, list(PAINTS))):
            mesh, half_height = _mesh(self.model.geom_type[geom], self.model.geom_size[geom])
            found.append((int(geom), mesh, rigid(translation=(0.0, 0.0, -half_height))))
        return found


def _mesh(kind: int, size: np.ndarray) -> tuple[Mesh, float]:
    if kind == mujoco.mjtGeom.mjGEOM_SPHERE:
        return sphere(size[0]), size[0]
    if kind == mujoco.mjtGeom.mjGEOM_CYLINDER:
        return cylinder(size[0], 2 * size[1]), size[1]
    return box(*2 * size), size[2]
