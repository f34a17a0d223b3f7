"""The MuJoCo model of a world."""

from itertools import pairwise, product

import mujoco
import numpy as np
import pinocchio as pin
import trimesh
from scipy.spatial import ConvexHull
from scipy.spatial.transform import Rotation

from clutter_perception.errors import InputError
from clutter_perception.geometry import basis_about, inverse, rigid, transform_points
from clutter_perception.robot.collision import coal
from placement_planner.robot.jaws import PAD_LENGTH, corners, hand_shapes, triangles
from setdown.simulation.robot.description import SENSOR
from setdown.simulation.robot.dynamic_bodies import DynamicBody
from setdown.simulation.robot.hardware import Hardware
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
VISCOUS = 0.5
"""The share by which a geared joint's friction grows at one radian a second."""
PLAY = "play of "
SLABS = np.array([0.0, 0.02, 0.035, 0.05, 0.065, np.inf])
"""Metres from a jaw's end at which it is cut into convex pieces."""


def build_model(stage: WorldDescription, hardware: Hardware, servos: np.ndarray) -> mujoco.MjModel:
    """`servos` are those of `Hardware.servos`."""
    keep_links = '<mujoco><compiler fusestatic="false" strippath="false"/></mujoco></robot>'
    spec = mujoco.MjSpec.from_string(stage.description.urdf.replace("</robot>", keep_links))
    spec.compiler.discardvisual = False  # It would take a jaw that is cut up for one.
    spec.option.timestep = TIMESTEP
    spec.option.noslip_iterations = 3
    spec.option.integrator = mujoco.mjtIntegrator.mjINT_IMPLICITFAST
    spec.option.cone = mujoco.mjtCone.mjCONE_ELLIPTIC
    _fit_robot(spec, stage, hardware, servos)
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


def _fit_robot(
    spec: mujoco.MjSpec, stage: WorldDescription, hardware: Hardware, servos: np.ndarray
) -> None:
    base = spec.body(stage.description.base)
    # `World` brings it down. With its joints at zero it might lie in the clutter, which then could
    # not start asleep.
    base.mocap = True
    base.pos = (0.0, 0.0, 10.0)
    rng = np.random.default_rng(stage.seed)
    for body in spec.bodies[1:]:
        body.gravcomp = float(hardware.source != "position")
        body.mass *= 1 + hardware.mass_error * rng.choice([-1, 1])
    for geom in spec.geoms:
        geom.group, geom.contype, geom.conaffinity = ROBOT_GROUP, *ROBOT_BITS.values()
        geom.condim, geom.friction, geom.solref, geom.solimp = (
            4,
            (1.0, 0.01, 0.0001),
            *HARD.values(),
        )
    for equality in list(spec.equalities):
        spec.delete(equality)
    chain = model_of(stage.description).chain
    for name, unit, servo_row in zip(chain.names, chain.units, servos, strict=True):
        stiffness, damping, friction, armature = servo_row
        # The control is the rate of the servo's set point, so that it glides between the
        # controller's ticks.
        servo = _add_servo(spec, name, stiffness, damping, armature)
        servo.dyntype = mujoco.mjtDyn.mjDYN_INTEGRATOR
        spec.joint(name).frictionloss = friction
        if hardware.source == "effort":
            spec.joint(name).damping[0] = VISCOUS * friction / unit
        if hardware.backlash:
            _add_play(spec.joint(name), hardware.backlash * unit)
    _fit_hand(spec, stage)
    sensor = spec.body(SENSOR)
    sensor.parent.add_site(name=SENSOR, pos=sensor.pos, quat=sensor.quat)
    for kind in (mujoco.mjtSensor.mjSENS_FORCE, mujoco.mjtSensor.mjSENS_TORQUE):
        spec.add_sensor(type=kind, objtype=mujoco.mjtObj.mjOBJ_SITE, objname=SENSOR)


def _add_play(joint: mujoco.MjsJoint, backlash: float) -> None:
    """A second joint on the same axis, which is free within the backlash."""
    play = joint.parent.add_joint(
        name=PLAY + joint.name,
        type=joint.type,
        pos=joint.pos,
        axis=joint.axis,
        range=(-backlash / 2, backlash / 2),
        limited=mujoco.mjtLimited.mjLIMITED_TRUE,
        armature=joint.armature / 10,
        solref_limit=HARD["solref"],
        solimp_limit=HARD["solimp"],
    )
    play.damping[0] = joint.armature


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
    jaws = hand.jaws
    if jaws is None:
        raise InputError("the simulator needs a hand whose URDF shows two jaws")
    positions = {hand.joint: jaws.extended}
    in_tool = hand_shapes(robot, robot_model.chain, positions)
    poses = robot.link_poses(positions)
    frames = robot_model.settings.frames
    tool_to_root = poses[frames.tool_frame] @ frames.transform_tool_to_link
    for index, inward in zip(jaws.shapes, (-1, 1), strict=True):
        shape = robot.shapes.geometryObjects[index]
        link = robot.model.frames[shape.parentFrame].name
        axes = rigid(basis_about(hand.outward, np.cross(inward * hand.closing_axis, hand.outward)))
        pad_to_link = inverse(poses[link]) @ tool_to_root @ axes
        points = transform_points(inverse(axes) @ in_tool[index], corners(shape.geometry))
        end = points[:, 2].max()
        inner = points[points[:, 2] > end - PAD_LENGTH, 1].max()
        if points[:, 1].max() > inner + PAD_THICKNESS:
            _cut_up(spec, spec.body(link), shape, points, inner, pad_to_link)
        is_face = (np.abs(points[:, 1] - inner) < PAD_THICKNESS / 2) & (
            points[:, 2] > end - SLABS[3]
        )
        face = points[is_face]
        half = np.maximum(np.ptp(face, axis=0), (0.016, 0.0, PAD_LENGTH)) / 2
        middle = (face[:, 0].min() + face[:, 0].max()) / 2
        depth = inner + STUD_HEIGHT / 2 - PAD_THICKNESS / 2
        to_link = pad_to_link @ rigid(translation=(middle, depth, face[:, 2].max() - half[2]))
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


def _cut_up(
    spec: mujoco.MjSpec,
    body: mujoco.MjsBody,
    shape: pin.GeometryObject,
    points: np.ndarray,
    inner: float,
    transform_pad_to_link: np.ndarray,
) -> None:
    """MuJoCo takes a mesh for its convex hull, and that of a hooked jaw would fill the grip. So
    slabs of it collide in its place. `points` are its vertices in the pad's frame, and `inner` is
    the y of the pad, which stands proud of a face that is nearly flat."""
    solid = shape.geometry
    if not isinstance(solid, coal.BVHModelBase):
        return
    whole = body.geoms[int(shape.name.rpartition("_")[2])]
    whole.contype = whole.conaffinity = 0
    skin = trimesh.sample.sample_surface(trimesh.Trimesh(points, triangles(solid)), 3000, seed=0)[0]
    skin[np.abs(skin[:, 1] - inner) < PAD_THICKNESS, 1] = inner - STUD_HEIGHT
    depths = points[:, 2].max() - skin[:, 2]
    for near, far in pairwise(SLABS):
        slab = skin[(depths >= near) & (depths < far)]
        if len(slab) > 10:
            vertices = transform_points(transform_pad_to_link, slab)
            _add_hull(spec, body, vertices, mass=0.0, **ROBOT_BITS, **HARD)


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
