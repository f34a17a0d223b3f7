"""The MuJoCo model of a stage."""

from itertools import product

import mujoco
import numpy as np
from scipy.spatial.transform import Rotation

from setdown.simulation.robot.description import FINGER_JOINT, SENSOR
from setdown.simulation.robot.dynamic_bodies import DynamicBody
from setdown.simulation.robot.objects import SimulatedObject
from setdown.simulation.robot.world_description import WorldDescription

TIMESTEP = 0.002
SERVO_LAG = 0.015
"""Seconds: a joint's damping over its stiffness."""
CONTACT_STIFFNESS = 100_000.0
"""Newtons a metre, at each point where the object meets the table."""
THICKENING = np.array([[0.0, 0.0, 0.0], [0.0002, 0.0001, 0.0003]])
"""Shifts that give a sheet the volume that MuJoCo asks of it."""
GRIP_FORCE = 25.0
STUD_RADIUS = 0.004
STUD_HEIGHT = 0.0003
FINGERS = (FINGER_JOINT, "right_finger_joint")
ROBOT_GROUP = 1
THING_GROUP = 2
HARD = {"solref": (2 * TIMESTEP, 1.0), "solimp": (0.99, 0.99, 0.001, 0.5, 2.0)}
"""MuJoCo's contacts are softer the lighter the body. These keep a 20 g object stiffer than the
arm."""
ROBOT_BITS = {"contype": 5, "conaffinity": 2}
OTHER_BITS = {"contype": 2, "conaffinity": 3}
THING_BITS, LIMP_BITS = {"contype": 6, "conaffinity": 3}, {"contype": 0, "conaffinity": 4}
"""The robot meets everything but itself, and what is limp meets only the robot and its things."""
CLUTTER_FRICTION = 0.5


def build_model(
    stage: WorldDescription, joints: tuple[str, ...], stiffness: float
) -> mujoco.MjModel:
    """`stiffness` is that of each of the arm's position servos, in newton metres a radian."""
    keep_links = '<mujoco><compiler fusestatic="false"/></mujoco></robot>'
    spec = mujoco.MjSpec.from_string(stage.description.urdf.replace("</robot>", keep_links))
    spec.option.timestep = TIMESTEP
    spec.option.noslip_iterations = 3
    spec.option.integrator = mujoco.mjtIntegrator.mjINT_IMPLICITFAST
    spec.option.cone = mujoco.mjtCone.mjCONE_ELLIPTIC
    _fit_robot(spec, stage, joints, stiffness)
    spec.worldbody.add_geom(
        type=mujoco.mjtGeom.mjGEOM_PLANE, size=(5, 5, 1), contype=2, conaffinity=2
    )
    table = spec.worldbody.add_body(name="table")
    fixed = spec.worldbody.add_body(name="fixed")
    for vertices in stage.table:
        _add_hull(
            spec,
            table,
            vertices,
            friction=(0.6, 0.005, 0.0001),
            priority=1,
            **_table_contact(stage.things[0]),
        )
    for low, high in stage.fixed:
        fixed.add_geom(
            type=mujoco.mjtGeom.mjGEOM_BOX,
            pos=(low + high) / 2,
            size=(high - low) / 2,
            **OTHER_BITS,
        )
    for index, loose in enumerate(stage.loose):
        _add_loose(spec, f"clutter{index}", loose, stage.things[0].mass)
    for index, thing in enumerate(stage.things):
        _add_thing(spec, index, thing)
    return spec.compile()


def _table_contact(thing: SimulatedObject) -> dict[str, tuple[float, ...]]:
    """MuJoCo scales a contact's stiffness by the body's mass. This undoes that."""
    ratio = CONTACT_STIFFNESS * HARD["solref"][0] ** 2 / thing.mass
    return {"solref": HARD["solref"], "solimp": (*[ratio / (1 + ratio)] * 2, *HARD["solimp"][2:])}


def _fit_robot(
    spec: mujoco.MjSpec, stage: WorldDescription, joints: tuple[str, ...], stiffness: float
) -> None:
    base = spec.body(stage.description.base)
    # `World` brings it down. With its joints at zero it might lie in the clutter, which then could
    # not start asleep.
    base.mocap = True
    base.pos = (0.0, 0.0, 10.0)
    for body in spec.bodies[1:]:
        body.gravcomp = 1.0
    for geom in spec.geoms:
        geom.group, geom.contype, geom.conaffinity = ROBOT_GROUP, *ROBOT_BITS.values()
        geom.condim, geom.friction, geom.solref, geom.solimp = (
            4,
            (1.0, 0.01, 0.0001),
            *HARD.values(),
        )
    for equality in list(spec.equalities):
        spec.delete(equality)
    coupling = spec.add_equality(
        type=mujoco.mjtEq.mjEQ_JOINT, name1=FINGERS[0], name2=FINGERS[1], **HARD
    )
    coupling.data[:5] = (0, 1, 0, 0, 0)
    for name in joints:
        # The control is the rate of the servo's set point, so that it glides between the
        # controller's ticks.
        servo = _add_servo(spec, name, stiffness, SERVO_LAG * stiffness)
        servo.dyntype = mujoco.mjtDyn.mjDYN_INTEGRATOR
    for name in FINGERS:
        spec.joint(name).damping[0] = GRIP_FORCE / 0.1
        servo = _add_servo(spec, name, 15_000.0, 0.0)
        servo.forcerange = (-GRIP_FORCE, GRIP_FORCE)
    _add_studs(spec)
    sensor = spec.body(SENSOR)
    spec.body("palm").add_site(name=SENSOR, pos=sensor.pos, quat=sensor.quat)
    for kind in (mujoco.mjtSensor.mjSENS_FORCE, mujoco.mjtSensor.mjSENS_TORQUE):
        spec.add_sensor(type=kind, objtype=mujoco.mjtObj.mjOBJ_SITE, objname=SENSOR)


def _add_studs(spec: mujoco.MjSpec) -> None:
    """Four on each fingertip. Between two flat faces, MuJoCo's contact points flicker and a box
    walks out."""
    for name, side in (("left_finger", 1), ("right_finger", -1)):
        for x, z in product((-0.006, 0.006), (0.086, 0.104)):
            place = (x, side * (STUD_RADIUS - STUD_HEIGHT), z)
            spec.body(name).add_geom(
                size=(STUD_RADIUS, 0, 0), pos=place, condim=4, **ROBOT_BITS, **HARD
            )


def _add_servo(
    spec: mujoco.MjSpec, name: str, stiffness: float, damping: float
) -> mujoco.MjsActuator:
    joint = spec.joint(name)
    joint.armature = 0.5
    joint.actfrclimited = mujoco.mjtLimited.mjLIMITED_FALSE
    servo = spec.add_actuator(name=name, target=name, trntype=mujoco.mjtTrn.mjTRN_JOINT)
    servo.biastype = mujoco.mjtBias.mjBIAS_AFFINE
    servo.gainprm[0] = stiffness
    servo.biasprm[1:3] = (-stiffness, -damping)
    return servo


def _add_hull(
    spec: mujoco.MjSpec, body: mujoco.MjsBody, vertices: np.ndarray, **more: object
) -> None:
    mesh = spec.add_mesh(name=f"hull{len(spec.meshes)}", uservert=vertices.ravel(), maxhullvert=100)
    body.add_geom(type=mujoco.mjtGeom.mjGEOM_MESH, meshname=mesh.name, **{**OTHER_BITS, **more})


def _add_loose(spec: mujoco.MjSpec, name: str, loose: DynamicBody, borne: float) -> None:
    """It sleeps, and costs nothing, until something touches it. What is limp slides as if it bore
    `borne` kilograms."""
    spec.option.enableflags |= mujoco.mjtEnableBit.mjENBL_SLEEP
    middle = np.vstack(loose.parts).mean(axis=0)
    body = spec.worldbody.add_body(name=name, pos=middle, sleep=mujoco.mjtSleepPolicy.mjSLEEP_INIT)
    surface: dict[str, object] = {"friction": (CLUTTER_FRICTION, 0.005, 0.0001)}
    if loose.is_limp:
        surface |= {**LIMP_BITS, **HARD}
        drag = CLUTTER_FRICTION * (loose.mass + borne) * -spec.option.gravity[2]
        for axis in np.eye(3)[:2]:
            body.add_joint(
                type=mujoco.mjtJoint.mjJNT_SLIDE, axis=axis, frictionloss=drag, armature=borne
            )
    else:
        body.add_freejoint()
    for part in loose.parts:
        thickened = np.vstack([part - middle + shift for shift in THICKENING])
        _add_hull(spec, body, thickened, mass=loose.mass / len(loose.parts), **surface)


def _add_thing(spec: mujoco.MjSpec, index: int, thing: SimulatedObject) -> None:
    """It waits on the floor, far behind the robot."""
    body = spec.worldbody.add_body(name=f"thing{index}", pos=(-4.0, 0.3 * index, 0.0))
    body.sleep = mujoco.mjtSleepPolicy.mjSLEEP_NEVER
    body.add_freejoint(name=body.name)
    volumes = np.array([np.prod(part.half_sizes) * height for part, height in thing.parts])
    bottom = 0.0
    for (part, height), share in zip(thing.parts, volumes / volumes.sum(), strict=True):
        body.add_geom(
            type=mujoco.mjtGeom.mjGEOM_CYLINDER if part.is_round else mujoco.mjtGeom.mjGEOM_BOX,
            size=(part.length / 2, height / 2, 0.0)
            if part.is_round
            else (*part.half_sizes, height / 2),
            pos=(0.0, 0.0, bottom + height / 2),
            mass=share * thing.mass,
            friction=(0.6, 0.005, 0.0001),
            group=THING_GROUP,
            **THING_BITS,
            **HARD,
        )
        bottom += height


def quaternion(transform: np.ndarray) -> np.ndarray:
    """(w, x, y, z)."""
    return np.roll(Rotation.from_matrix(transform[:3, :3]).as_quat(), 1)
