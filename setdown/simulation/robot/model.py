"""The MuJoCo model of a world."""

from itertools import product

import mujoco
import numpy as np
from scipy.spatial import ConvexHull
from scipy.spatial.transform import Rotation

from clutter_perception.geometry import basis_about, inverse, rigid, transform_points
from clutter_perception.robot.collision import coal
from placement_planner.robot.gripper import fingertips
from setdown.simulation.robot.description import SENSOR
from setdown.simulation.robot.dynamic_bodies import DynamicBody
from setdown.simulation.robot.objects import SimulatedObject
from setdown.simulation.robot.world_description import Intruder, WorldDescription, model_of

TIMESTEP = 0.002
CONTACT_STIFFNESS = 100_000.0
"""Newtons a metre, at each point where the object meets the table."""
THICKENING = np.array([[0.0, 0.0, 0.0], [0.0002, 0.0001, 0.0003]])
"""Shifts that give a sheet the volume that MuJoCo asks of it."""
GRIP_FORCE, GRIP_STIFFNESS, GRIP_SPEED = 25.0, 7500.0, 0.2
"""Newtons on each finger, newtons for each metre of the gap, and its metres a second."""
PAD_THICKNESS = 0.003
STUD_RADIUS = 0.004
STUD_HEIGHT = 0.0003
ROBOT_GROUP = 1
THING_GROUP = 2
INTRUDER_GROUP = 3
HARD = {"solref": (2 * TIMESTEP, 1.0), "solimp": (0.99, 0.99, 0.001, 0.5, 2.0)}
"""MuJoCo's contacts are softer the lighter the body. These keep a 20 g object stiffer than the
arm."""
ROBOT_BITS = {"contype": 5, "conaffinity": 2}
OTHER_BITS = {"contype": 2, "conaffinity": 3}
THING_BITS, LIMP_BITS = {"contype": 6, "conaffinity": 3}, {"contype": 0, "conaffinity": 4}
"""The robot meets everything but itself, and what is limp meets only the robot and its things."""
CLUTTER_FRICTION = 0.5


def build_model(stage: WorldDescription, servos: np.ndarray) -> mujoco.MjModel:
    """`servos` (joints, 3) are each arm joint's stiffness, damping and friction, in SI units."""
    keep_links = '<mujoco><compiler fusestatic="false" strippath="false"/></mujoco></robot>'
    spec = mujoco.MjSpec.from_string(stage.description.urdf.replace("</robot>", keep_links))
    spec.option.timestep = TIMESTEP
    spec.option.noslip_iterations = 3
    spec.option.integrator = mujoco.mjtIntegrator.mjINT_IMPLICITFAST
    spec.option.cone = mujoco.mjtCone.mjCONE_ELLIPTIC
    _fit_robot(spec, stage, servos)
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
    if stage.intruder is not None:
        _add_intruder(spec, stage.intruder, stage.things[0])
    return spec.compile()


def hand_joints(stage: WorldDescription) -> dict[str, tuple[float, float]]:
    """The driven joint and those that mimic it, each with its multiplier and its offset."""
    robot_model = model_of(stage.description)
    driven = robot_model.hand.joint
    mimics = robot_model.robot.mimics.items()
    return {driven: (1.0, 0.0)} | {name: rule[1:] for name, rule in mimics if rule[0] == driven}


def _table_contact(thing: SimulatedObject) -> dict[str, tuple[float, ...]]:
    """MuJoCo scales a contact's stiffness by the body's mass. This undoes that."""
    ratio = CONTACT_STIFFNESS * HARD["solref"][0] ** 2 / thing.mass
    return {"solref": HARD["solref"], "solimp": (*[ratio / (1 + ratio)] * 2, *HARD["solimp"][2:])}


def _fit_robot(spec: mujoco.MjSpec, stage: WorldDescription, servos: np.ndarray) -> None:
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
    joints = model_of(stage.description).chain.names
    for name, (stiffness, damping, friction) in zip(joints, servos, strict=True):
        # The control is the rate of the servo's set point, so that it glides between the
        # controller's ticks.
        servo = _add_servo(spec, name, stiffness, damping, 0.5)
        servo.dyntype = mujoco.mjtDyn.mjDYN_INTEGRATOR
        spec.joint(name).frictionloss = friction
    _fit_hand(spec, stage)
    sensor = spec.body(SENSOR)
    sensor.parent.add_site(name=SENSOR, pos=sensor.pos, quat=sensor.quat)
    for kind in (mujoco.mjtSensor.mjSENS_FORCE, mujoco.mjtSensor.mjSENS_TORQUE):
        spec.add_sensor(type=kind, objtype=mujoco.mjtObj.mjOBJ_SITE, objname=SENSOR)


def _fit_hand(spec: mujoco.MjSpec, stage: WorldDescription) -> None:
    """The joints are coupled, and each has a servo with its share of the grip."""
    hand = model_of(stage.description).hand
    rules = hand_joints(stage)
    lever = float(np.ptp(hand.gaps) / np.ptp(hand.positions))
    for name, (multiplier, offset) in rules.items():
        share = (lever / multiplier) ** 2 / len(rules)
        spec.joint(name).damping[0] = share * GRIP_FORCE / GRIP_SPEED
        servo = _add_servo(spec, name, share * GRIP_STIFFNESS, 0.0, share / 4)
        force = GRIP_FORCE * lever / abs(multiplier) / len(rules)
        servo.forcerange = (-force, force)
        if name != hand.joint:
            coupling = spec.add_equality(
                type=mujoco.mjtEq.mjEQ_JOINT, name1=name, name2=hand.joint, **HARD
            )
            coupling.data[:5] = (offset, multiplier, 0, 0, 0)
    if stage.description.has_own_hand:
        _add_pads(spec, stage)
    else:
        _add_studs(spec)


def _add_pads(spec: mujoco.MjSpec, stage: WorldDescription) -> None:
    """Gives a robot's own fingertips the studs of `_add_studs`, on a truly flat pad. A decimated
    mesh is not flat, and a bottle creeps down between two of them."""
    robot_model = model_of(stage.description)
    robot = robot_model.robot
    hand = robot_model.hand
    positions = {hand.joint: float(hand.positions.mean())}
    tips = fingertips(robot, robot_model.chain, positions, 2)
    poses = robot.link_poses(positions)
    outward = np.array([0.0, 0.0, 1.0])
    for index, middle in tips.items():
        shape = robot.shapes.geometryObjects[index]
        link = robot.model.frames[shape.parentFrame].name
        inward = -np.sign((middle - np.mean(list(tips.values()), axis=0)) @ hand.closing_axis)
        axes = basis_about(outward, np.cross(inward * hand.closing_axis, outward))
        pad_to_root = poses[stage.description.tool] @ rigid(axes)
        shape_to_root = (robot.data.oMi[shape.parentJoint] * shape.placement).homogeneous
        corners = transform_points(inverse(pad_to_root) @ shape_to_root, _corners(shape.geometry))
        face = corners[corners[:, 1] > corners[:, 1].max() - PAD_THICKNESS / 2]
        half = np.ptp(face, axis=0) / 2
        centre = face.min(axis=0) + half
        centre[1] = face[:, 1].max() + STUD_HEIGHT / 2 - PAD_THICKNESS / 2
        to_link = inverse(poses[link]) @ pad_to_root @ rigid(translation=centre)
        grip = {"condim": 4, "friction": (1.0, 0.01, 0.0001), "mass": 0.0, **ROBOT_BITS, **HARD}
        spec.body(link).add_geom(
            type=mujoco.mjtGeom.mjGEOM_BOX,
            size=(half[0], PAD_THICKNESS / 2, half[2]),
            pos=to_link[:3, 3],
            quat=quaternion(to_link),
            **grip,
        )
        for x, z in product((-0.006, 0.006), (half[2] - 0.004, half[2] - 0.016)):
            place = np.array([x, PAD_THICKNESS / 2 + STUD_HEIGHT / 2 - STUD_RADIUS, z])
            spec.body(link).add_geom(
                size=(STUD_RADIUS, 0, 0), pos=transform_points(to_link, place), **grip
            )


def _corners(solid: coal.CollisionGeometry) -> np.ndarray:
    """A mesh's vertices, or those of the box around another shape."""
    if isinstance(solid, coal.BVHModelBase):
        return np.array(solid.vertices())
    solid.computeLocalAABB()
    return np.array(list(product(*zip(solid.aabb_local.min_, solid.aabb_local.max_, strict=True))))


def _add_intruder(spec: mujoco.MjSpec, intruder: Intruder, thing: SimulatedObject) -> None:
    """It meets only the robot and its objects. A soft one sinks on a spring."""
    holder = spec.worldbody.add_body(name="intruder_holder", mocap=True, pos=(-4.0, -2.0, 0.5))
    body = holder.add_body(name="intruder", gravcomp=1.0)
    if intruder.stiffness is not None:
        joint = body.add_joint(type=mujoco.mjtJoint.mjJNT_SLIDE, axis=(0, 0, 1))
        joint.stiffness[0] = intruder.stiffness
        joint.damping[0] = 10.0
    half_sizes = np.array(intruder.size) / 2
    body.add_geom(
        type=mujoco.mjtGeom.mjGEOM_BOX,
        size=half_sizes,
        pos=(0.0, 0.0, half_sizes[2]),
        mass=0.1,
        group=INTRUDER_GROUP,
        priority=1,
        **LIMP_BITS,
        **_table_contact(thing),
    )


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
    spec: mujoco.MjSpec, name: str, stiffness: float, damping: float, armature: float
) -> mujoco.MjsActuator:
    joint = spec.joint(name)
    joint.armature = armature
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
    surface = {"friction": (0.6, 0.005, 0.0001), "group": THING_GROUP, **THING_BITS, **HARD}
    if thing.solids:
        solids = [np.vstack([solid + shift for shift in THICKENING]) for solid in thing.solids]
        density = thing.mass / sum(ConvexHull(solid).volume for solid in solids)
        for solid in solids:
            _add_hull(spec, body, solid, density=density, **surface)
        return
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
            **surface,
        )
        bottom += height


def quaternion(transform: np.ndarray) -> np.ndarray:
    """(w, x, y, z)."""
    return np.roll(Rotation.from_matrix(transform[:3, :3]).as_quat(), 1)
