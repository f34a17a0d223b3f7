"""The physics of a world, and what can be read from it."""

import math
from functools import cached_property

import mujoco
import numpy as np

from clutter_perception.geometry import rigid
from setdown.simulation.materials import Material
from setdown.simulation.meshes import Mesh, box, cylinder, sphere
from setdown.simulation.robot.description import SENSOR
from setdown.simulation.robot.hardware import HARDWARE, STIFFNESS, Hardware
from setdown.simulation.robot.model import (
    PLAY,
    ROBOT_GROUP,
    STUD_HEIGHT,
    THING_GROUP,
    TIMESTEP,
    build_model,
    hand_joints,
    quaternion,
)
from setdown.simulation.robot.world_description import (
    WorldDescription,
    model_of,
    parked_configuration,
)
from setdown.simulation.scene import Body

TICK = 0.01
"""Seconds between two readings of the sensors, and two updates of the controllers."""
STEPS = round(TICK / TIMESTEP)
HINGE_ROOM = 0.003
"""Metres by which a single moving jaw starts wider, since it meets an object askew."""
UPRIGHT = np.radians(5)
PAINTS = {ROBOT_GROUP: Material((0.78, 0.8, 0.84)), THING_GROUP: Material((0.95, 0.5, 0.1))}


class World:
    def __init__(
        self,
        stage: WorldDescription,
        stiffness: float = STIFFNESS,
        hardware: Hardware = HARDWARE["own"],
    ) -> None:
        """`stiffness` is that of each position servo, in newton metres a radian."""
        self.stage = stage
        self.hardware = hardware
        self.chain = model_of(stage.description).chain
        self.hand = model_of(stage.description).hand
        dynamics = model_of(stage.description).dynamics
        self.rated = dynamics.rated
        servos = hardware.servos(dynamics, stiffness, np.random.default_rng(stage.seed))
        # A hobby servo is told no speed, so it trails its set point.
        self._lags = servos[:, 1] / servos[:, 0] * (hardware.source != "position")
        self.model = build_model(stage, hardware, servos)
        self._tool_offset = stage.description.frames.transform_tool_to_link
        self.data = mujoco.MjData(self.model)
        self.data.mocap_pos[0] = stage.transform_base_to_world[:3, 3]
        self.data.mocap_quat[0] = quaternion(stage.transform_base_to_world)
        self._arm = np.array([self.model.joint(name).qposadr[0] for name in self.chain.names])
        plays = [PLAY + name for name in self.chain.names] if hardware.backlash else []
        self._plays = [self.model.joint(name).qposadr[0] for name in plays]
        rules = hand_joints(stage)
        self._fingers = np.array([self.model.joint(name).qposadr[0] for name in rules])
        self._multipliers, self._offsets = np.array(list(rules.values())).T
        self.palm = int(self.model.site(SENSOR).bodyid[0])
        """The body that the wrist sensor carries."""
        self.wrenches = np.zeros((1 if hardware.wrench_rate * TICK == 1 else STEPS, 6))
        """The last tick's forces and torques of the world on the hand, in the sensor's frame."""
        self._robot = self.model.body_rootid == self.model.body(stage.description.base).rootid
        self._clutter = [self.model.body(f"clutter{index}").id for index in range(len(stage.loose))]
        self.data.qpos[self._arm] = self.data.act[:] = (
            parked_configuration(stage.description, stage.things[0])
            if stage.start is None
            else stage.start
        )
        self.peak_force = 0.0
        """The most that `contact_force` has been."""
        self.held = 0
        """Which of the stage's things was last put in the hand."""
        self.hand_over(0)

    @property
    def joints(self) -> np.ndarray:
        motors = self.data.qpos[self._arm]
        return motors + self.data.qpos[self._plays] if self._plays else motors

    @property
    def torques(self) -> np.ndarray:
        """What the arm's motors give."""
        return (self.data.qfrc_actuator + self.data.qfrc_gravcomp)[self._arm]

    @property
    def finger(self) -> float:
        return float(self.data.qpos[self._fingers[0]])

    @property
    def hand_weight(self) -> np.ndarray:
        """Newtons in the sensor's frame."""
        return self._into_sensor(self.model.body_subtreemass[self.palm] * self.model.opt.gravity)

    @property
    def contact_in_sensor(self) -> np.ndarray:
        """`contact_force` as a vector in the sensor's frame."""
        return self._into_sensor(self._pressing.dot(self.data.cfrc_ext)[3:])

    def _into_sensor(self, vector: np.ndarray) -> np.ndarray:
        return vector @ self.data.site_xmat[0].reshape(3, 3)

    @property
    def robot_force(self) -> float:
        """Newtons with which the robot alone presses on anything, its own object included."""
        return math.hypot(*self._robot.dot(self.data.cfrc_ext)[3:].tolist())

    @property
    def gap(self) -> float:
        return self.hand.gap(self.finger)

    @property
    def tool_pose(self) -> np.ndarray:
        return self.pose_of(self.stage.description.tool) @ self._tool_offset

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
        is_hinged = self.hand.jaws is not None and self.hand.jaws.fixed is not None
        position = self.hand.position(thing.width + 2 * STUD_HEIGHT + HINGE_ROOM * is_hinged)
        self.data.qpos[self._fingers] = self._multipliers * position + self._offsets
        self.grip(self.hand.position(0.0))
        mujoco.mj_kinematics(self.model, self.data)
        self.put_thing(self.tool_pose @ thing.grasp @ (np.eye(4) if error is None else error))

    def put_thing(self, pose: np.ndarray) -> None:
        joint = self.data.joint(f"thing{self.held}")
        joint.qpos = np.append(pose[:3, 3], quaternion(pose))
        joint.qvel = 0.0
        mujoco.mj_forward(self.model, self.data)

    def put_intruder(self, pose: np.ndarray) -> None:
        """By the middle of its base."""
        self.data.mocap_pos[1] = pose[:3, 3]
        self.data.mocap_quat[1] = quaternion(pose)

    def grip(self, position: float) -> None:
        self.grip_target = position
        self.data.ctrl[len(self._arm) :] = self._multipliers * position + self._offsets

    def step(self, position: np.ndarray, velocity: np.ndarray) -> None:
        """One tick, at whose end the arm is meant to be in this state."""
        self.data.ctrl[: len(self._arm)] = (position + self._lags * velocity - self.data.act) / TICK
        for wrench in self.wrenches:
            mujoco.mj_step(self.model, self.data, STEPS // len(self.wrenches))
            np.negative(self.data.sensordata, out=wrench)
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

    @property
    def thing_clearance(self) -> float:
        """Metres between the object and the nearest part of the table."""
        return self._thing_to(self.model.geom_bodyid == self.model.body("table").id)

    @property
    def robot_clearance(self) -> float:
        """Metres between the object and the nearest part of the robot."""
        return self._thing_to(self.model.geom_group == ROBOT_GROUP)

    def _thing_to(self, is_other: np.ndarray) -> float:
        own = np.flatnonzero(self.model.geom_bodyid == self.model.body(f"thing{self.held}").id)
        return min(
            mujoco.mj_geomDistance(self.model, self.data, one, other, 1.0, None)
            for one in own
            for other in np.flatnonzero(is_other)
        )

    def touched_by_thing(self) -> set[str]:
        """The names of the bodies that it touches; the floor is the world."""
        pairs = self.model.geom_bodyid[self.data.contact.geom].reshape(-1, 2)
        own = self.model.body(f"thing{self.held}").id
        return {
            self.model.body(body).name
            for body in pairs[(pairs == own).any(axis=1)].ravel()
            if body != own
        }

    def holds(self, touched: set[str]) -> bool:
        """Whether any of these bodies is the robot's."""
        return any(self._robot[self.model.body(name).id] for name in touched)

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
        gains = self.model.actuator_gainprm[: len(self._arm), 0]
        return float(1 / np.sum(self._jacobian()[2] ** 2 / gains))

    def least_singular_value(self) -> float:
        return float(np.linalg.svd(self._jacobian(), compute_uv=False)[-1])

    def _jacobian(self) -> np.ndarray:
        """(6, arm joints), of the tool."""
        jacobian = np.zeros((6, self.model.nv))
        tool = self.model.body(self.stage.description.tool).id
        place = self.tool_pose[:3, 3].copy()
        mujoco.mj_jac(self.model, self.data, jacobian[:3], jacobian[3:], place, tool)
        return jacobian[:, self._arm]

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
            mesh, half_height = _mesh(self.model, int(geom))
            found.append((int(geom), mesh, rigid(translation=(0.0, 0.0, -half_height))))
        return found


def _mesh(model: mujoco.MjModel, geom: int) -> tuple[Mesh, float]:
    kind = model.geom_type[geom]
    size = model.geom_size[geom]
    if kind == mujoco.mjtGeom.mjGEOM_MESH:
        mesh = model.mesh(model.geom_dataid[geom])
        vertices = model.mesh_vert[mesh.vertadr[0] :][: mesh.vertnum[0]]
        return Mesh(
            vertices.copy(), model.mesh_face[mesh.faceadr[0] :][: mesh.facenum[0]].copy()
        ), 0.0
    if kind == mujoco.mjtGeom.mjGEOM_SPHERE:
        return sphere(size[0]), size[0]
    if kind == mujoco.mjtGeom.mjGEOM_CYLINDER:
        return cylinder(size[0], 2 * size[1]), size[1]
    return box(*2 * size), size[2]
