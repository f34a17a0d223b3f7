"""The faults that `setdown bench faults` draws from."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from clutter_perception.geometry import rigid, unit
from placement_planner.faults import Code, Fault, Phase
from placement_planner.request import Footprint
from setdown.simulation.faults.rig import Conditions, Rig
from setdown.simulation.meshes import turn
from setdown.simulation.noise import log_uniform
from setdown.simulation.robot.desk import TOP
from setdown.simulation.robot.world import TICK
from setdown.simulation.robot.world_description import Intruder

Course = Iterator[None]
"""A fault that unfolds, by one step for each tick."""
CARRYING = (Phase.APPROACH, Phase.DESCEND, Phase.TOUCH)
ALWAYS = (*CARRYING, Phase.RELEASE, Phase.WITHDRAW)
LEASE = 0.5
SHOULDER_ROOM = 0.2
"""Metres from the base's axis within which an intruder's middle would put it inside the robot."""


@dataclass(frozen=True)
class Injection:
    act: Callable[[Rig], Course | None] = lambda rig: None
    phases: tuple[Phase, ...] = ALWAYS
    """Those in which it may begin."""
    prepare: Callable[[Conditions, np.random.Generator], None] = lambda conditions, rng: None
    is_impact: bool = False
    """The arm meets, at its full speed, something hard that no scan shows."""


def _apply(rig: Rig, force: np.ndarray) -> None:
    rig.world.data.xfrc_applied[rig.world.palm, :3] = force


def cable(rig: Rig) -> Course:
    """A steady pull, up or down, that comes at once or within a second."""
    force = np.array([0.0, 0.0, rig.rng.choice([-1, 1]) * rig.rng.uniform(1.5, 4.0)])
    for share in np.linspace(0, 1, rig.rng.choice([2, 100])):
        _apply(rig, share * force)
        yield


def slow_push(rig: Rig) -> Course:
    """It grows until the arm is told to stop, or the goal has ended."""
    step = TICK * log_uniform(rig.rng, 1.0, 15.0) * unit(rig.rng.normal(size=3))
    force = np.zeros(3)
    while not rig.arm.has_canceled and rig.phase not in (Phase.VERIFY, Phase.IDLE):
        force = force + step
        _apply(rig, force)
        yield
    _apply(rig, np.zeros(3))


def shove(rig: Rig) -> Course:
    _apply(rig, rig.rng.uniform(5.0, 40.0) * unit(rig.rng.normal(size=3)))
    yield from [None] * int(rig.rng.integers(5, 40))
    _apply(rig, np.zeros(3))


def spring(rig: Rig) -> Course:
    """Something soft across the tool's path, whose force builds at up to 30 N/s."""
    start = rig.world.tool_pose[:3, 3]
    while np.linalg.norm(rig.world.tool_pose[:3, 3] - start) < 0.003:
        yield
    normal = unit(start - rig.world.tool_pose[:3, 3])
    stiffness = rig.rng.uniform(5.0, 30.0) / min(rig.conditions.motion["tool_speed"], 0.22)
    while True:
        _apply(rig, stiffness * max(normal @ (start - rig.world.tool_pose[:3, 3]), 0.0) * normal)
        yield


def slide_in(rig: Rig) -> Course:
    """The intruder slides 30 cm onto the spot from any side, unless the object gets too low."""
    intruder = rig.conditions.intruder
    assert intruder is not None
    angle = rig.rng.uniform(0, 2 * np.pi)
    if rig.station.scale < 1:  # From its own side it would pass through so small a robot.
        angle = (angle - np.pi) / 2
    heading = rig.spot_in_world @ turn("z", angle)
    for distance in np.arange(0.3, -0.001, -TICK * rig.rng.uniform(0.2, 0.5)):
        if rig.world.thing_pose[2, 3] < TOP + intruder.size[2] + 0.002:
            return
        shift = distance + intruder.size[0] / 2 - 0.03
        pose = heading @ rigid(translation=(shift, 0.0, 0.0))
        if np.linalg.norm((pose - rig.base)[:2, 3]) > SHOULDER_ROOM * rig.station.scale:
            rig.world.put_intruder(pose)
        yield


def _fingers(conditions: Conditions, rng: np.random.Generator) -> None:
    conditions.intruder = Intruder((0.18, rng.uniform(0.03, 0.08), 0.012), rng.uniform(500, 3000))
    conditions.has_camera = bool(rng.random() < 0.5)


def _phone(conditions: Conditions, rng: np.random.Generator) -> None:
    conditions.intruder = Intruder((0.15, 0.075, rng.uniform(0.008, 0.011)))


def _unseen_block(conditions: Conditions, rng: np.random.Generator) -> None:
    conditions.intruder = Intruder((0.06, 0.06, rng.uniform(0.022, 0.036)))
    conditions.has_camera = False


def _tall_thing(conditions: Conditions, rng: np.random.Generator, is_seen: bool) -> None:
    conditions.intruder = Intruder((0.06, 0.06, 0.2))
    conditions.has_camera = is_seen
    conditions.latency = 0.1


def stand_on_spot(rig: Rig) -> None:
    """Unless the object is so near that no scan could come in time."""
    distance = np.linalg.norm((rig.world.thing_pose - rig.spot_in_world)[:2, 3])
    if distance > (0.25 if rig.conditions.has_camera else 0.12) * rig.station.scale:
        rig.world.put_intruder(rig.spot_in_world)


def _thin_can_on_a_slope(conditions: Conditions, rng: np.random.Generator) -> None:
    thing = conditions.thing
    if np.array_equal(thing.mount, np.eye(4)):
        thing = replace(thing, parts=((Footprint(0.035), 0.25),), grasp_height=0.11)
    conditions.thing = thing  # Another hand keeps the object that was fitted to it.
    conditions.said = conditions.thing.held
    conditions.slope = np.radians(rng.uniform(2.0, 12.0))


def _wrong_height(conditions: Conditions, rng: np.random.Generator) -> None:
    grasp = conditions.said.grasp @ rigid(translation=(0.0, 0.0, rng.uniform(-0.035, 0.035)))
    conditions.said = replace(conditions.said, transform_object_to_tool=grasp)


def _wrong_width(conditions: Conditions, rng: np.random.Generator) -> None:
    request = replace(conditions.said.request, footprint=Footprint(0.015), grasp_width=None)
    conditions.said = replace(conditions.said, request=request)


def lower_table(rig: Rig) -> None:
    """Unless the object stands on it already."""
    if rig.world.thing_pose[2, 3] > TOP + 0.003:
        rig.world.model.body("table").pos[2] = -rig.rng.uniform(0.035, 0.1)


def kill_server(rig: Rig) -> None:
    rig.arm.is_dead = True


def kill_relay(rig: Rig) -> Course:
    yield from [None] * round(LEASE / TICK)
    rig.arm.ending = Fault(Code.INTERRUPTED, "the lease has lapsed")


def cancel(rig: Rig, is_accepted: bool = True) -> None:
    rig.drives.controller.accepts_cancel = is_accepted
    rig.arm.ending = Fault(Code.CANCELED, "canceled")


def abort(rig: Rig, stays_active: bool = True) -> None:
    rig.drives.controller.is_active = stays_active
    rig.drives.controller.abort(rig.world.joints, "aborted")


def slider(rig: Rig) -> Course:
    """To 20%, or paused, for a few seconds."""
    rig.change(speed_slider=float(rig.rng.choice([0.0, 0.2])))
    yield from [None] * int(rig.rng.integers(100, 600))
    rig.change(speed_slider=1.0)


def silence(rig: Rig, of_fingers: bool) -> None:
    rig.drives.silent_joints = {rig.world.hand.joint} if of_fingers else {*rig.world.chain.names}


def drop_object(rig: Rig) -> None:
    rig.world.put_thing(rigid(translation=(-2.0, 0.0, 0.0)))


def freeze_gripper(rig: Rig) -> None:
    rig.drives.gripper.is_frozen = True


def keep_out(rig: Rig) -> None:
    """A box over the spot."""
    x, y, z = rig.spot.pose[:3, 3]
    rig.arm.boxes = (f"{x - 0.02} {y - 0.02} {z} {x + 0.02} {y + 0.02} {z + 0.02}",)


def _fail_wrench(fault: str) -> Injection:
    return Injection(lambda rig: rig.change(wrench_fault=fault))


FAULTS = {
    "cable": Injection(cable, CARRYING),
    "slow push": Injection(slow_push),
    "shove": Injection(shove),
    "soft spring": Injection(spring, (Phase.APPROACH, Phase.WITHDRAW)),
    "fingers on the spot": Injection(slide_in, CARRYING, _fingers),
    "phone on the spot": Injection(slide_in, CARRYING, _phone),
    "unseen block on the spot": Injection(slide_in, (Phase.DESCEND,), _unseen_block),
    "seen thing in the path": Injection(
        stand_on_spot, (Phase.PLAN,), partial(_tall_thing, is_seen=True)
    ),
    "unseen thing in the path": Injection(
        stand_on_spot, (Phase.PLAN,), partial(_tall_thing, is_seen=False), is_impact=True
    ),
    "slope": Injection(prepare=_thin_can_on_a_slope),
    "wrong height": Injection(prepare=_wrong_height),
    "wrong width": Injection(prepare=_wrong_width),
    "no table": Injection(lower_table, CARRYING),
    "server killed": Injection(kill_server),
    "relay killed": Injection(kill_relay),
    "cancel": Injection(cancel),
    "cancel rejected": Injection(partial(cancel, is_accepted=False)),
    "controller aborts": Injection(abort),
    "controller deactivated": Injection(partial(abort, stays_active=False)),
    "speed slider": Injection(slider),
    "keep_out set": Injection(keep_out, CARRYING),
    **{f"wrench {fault}": _fail_wrench(fault) for fault in ("silent", "late", "frozen", "nan")},
    "joints silent": Injection(partial(silence, of_fingers=False)),
    "fingers silent": Injection(partial(silence, of_fingers=True)),
    "object lost": Injection(drop_object, CARRYING),
    "gripper stuck": Injection(lambda rig: rig.change(gripper_stuck=True), CARRYING),
    "gripper's state frozen": Injection(freeze_gripper, CARRYING),
}
