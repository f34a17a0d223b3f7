"""Any of the simulator's bodies as an object in the hand: held around its middle, by its handle or
by its rim."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import pairwise, product

import cv2
import numpy as np
import trimesh
from trimesh.intersections import slice_faces_plane

from clutter_perception.errors import InputError
from clutter_perception.geometry import rigid, transform_points
from placement_planner.execution.robot_model import RobotModel
from placement_planner.request import Footprint
from setdown.simulation.assets import FLAT_HEIGHT
from setdown.simulation.meshes import Mesh, turn
from setdown.simulation.robot.dynamic_bodies import DynamicBody
from setdown.simulation.robot.grasps import (
    INTO_PADS,
    PALM_ROOM,
    SPARE_STROKE,
    clears_knuckles,
    mount_at,
)
from setdown.simulation.robot.objects import SimulatedObject
from setdown.simulation.scene import Body

SAMPLES = 20_000
PAD = 0.012
"""Metres from the middle of a finger's pad to its edges."""
TAPER = 0.004
"""Metres by which the width may change from one half of a pad to the other."""
INTO_TIPS = 0.005
"""Metres from the fingers' ends to where they hold a flat thing."""
RIM, SECTORS = 0.03, 24
"""A hollow thing is solid but for its top so many metres, which are a ring of so many solids."""
FLARES = np.linspace(-1.0, 1.0, 201)
"""The slopes that such a wall may have, in metres outward for each metre up."""
SHELL_WEIGHT = 4.0
"""Kilograms for each square metre of it, as of thick plastic or enamelled steel."""
HEAVIEST = 0.6
"""Kilograms."""
DOWNWARD = np.pi / 2


def upright(body: Body) -> Body:
    """The body in the object's frame: on z = 0, centred, and narrowest along y."""
    vertices = body.mesh.vertices
    middle, sizes, degrees = cv2.minAreaRect(vertices[:, :2].astype(np.float32))
    yaw = np.radians(degrees + 90 * (sizes[0] < sizes[1]))
    shift = rigid(translation=-np.append(middle, vertices[:, 2].min()))
    return replace(body, mesh=body.mesh.moved(turn("z", -yaw) @ shift), pose=np.eye(4))


def handed_over(body: Body, robot_model: RobotModel, pitch: float) -> SimulatedObject:
    """The body in the first grasp that suits the hand.

    Args:
        body: Its mesh stands as it is to be set down. The object's frame is that of `upright`.
        robot_model: The robot, for its hand.
        pitch: Radians below level at which the hand should point. A handle or a rim is held from
            straight above.

    Raises:
        InputError: If the hand cannot hold it.
    """
    body = upright(body)
    mesh = trimesh.Trimesh(body.mesh.vertices, body.mesh.triangles, process=False)
    points = trimesh.sample.sample_surface(mesh, SAMPLES, seed=0)[0]
    length, width, height = np.ptp(body.vertices, axis=0).tolist()
    diameter = 2 * float(np.linalg.norm(body.vertices[:, :2], axis=1).max())
    footprint = Footprint(diameter) if diameter < 1.05 * width else Footprint(length, width)
    solids = tuple(DynamicBody.of(body).parts)
    mass = min(body.mass, HEAVIEST)
    thing = SimulatedObject(body.name, ((footprint, height),), mass, 0.0, pitch, solids=solids)
    hand = robot_model.hand
    for found, depth, is_whole in _grasps(thing, body.mesh, points):
        if found.width < hand.gaps[-1] - SPARE_STROKE:
            found = replace(found, mount=mount_at(robot_model, found.width, depth))
            is_clear = not is_whole or hand.jaws is None or clears_knuckles(found, robot_model)
            if is_clear and hand.palm_distance(found.held) > PALM_ROOM:
                return found
    raise InputError(f"the hand cannot hold a {body.name} that is {100 * width:.0f} cm wide")


def _grasps(
    thing: SimulatedObject, mesh: Mesh, points: np.ndarray
) -> Iterator[tuple[SimulatedObject, float, bool]]:
    """Each with the metres from the fingers' ends at which they hold it, and whether they close
    around the whole of it."""
    if thing.height < FLAT_HEIGHT:
        yield _by_handle(thing, points), INTO_TIPS, False
        return
    half_length, half_width = thing.footprint.half_sizes
    setbacks = (0.0,) if thing.footprint.is_round else (0.0, max(half_length - 0.02, 0.0))
    # Fingers meet the solids of the physics, which fill in a bottle's shoulders.
    hulls = trimesh.util.concatenate([trimesh.convex.convex_hull(one) for one in thing.solids])
    outside = trimesh.sample.sample_surface(hulls, SAMPLES, seed=0)[0]
    heights = np.append(np.linspace(0.55, 1.0, 4) * (thing.height - INTO_PADS), 0.4 * thing.height)
    for pitch, height, setback in product((thing.pitch, DOWNWARD), heights, setbacks):
        under_pad = outside[(np.abs(outside - (-setback, 0.0, height))[:, ::2] < PAD).all(axis=1)]
        halves = [
            under_pad[(under_pad[:, 2] > height) == is_upper, 1] for is_upper in (False, True)
        ]
        if all(map(len, halves)) and abs(np.ptp(halves[0]) - np.ptp(halves[1])) < TAPER:
            held = _pinching(thing, under_pad[:, 1])
            yield replace(held, pitch=pitch, grasp_height=height, setback=setback), INTO_PADS, True
    is_core = np.abs(points[:, :2] / (half_length, half_width)).max(axis=1) < 0.5
    if not (is_core & (points[:, 2] > thing.height - RIM)).any():
        yield _by_rim(thing, mesh), INTO_PADS, False


def _pinching(thing: SimulatedObject, across: np.ndarray) -> SimulatedObject:
    """With the fingers on the least and the greatest of some y."""
    return replace(thing, pinched=float(np.ptp(across)), sideways=(across.min() + across.max()) / 2)


def _by_handle(thing: SimulatedObject, points: np.ndarray) -> SimulatedObject:
    """Where it is narrow for its thickness, and of such places the nearest to its middle."""
    half_length = thing.footprint.half_sizes[0]
    places = sorted(np.linspace(-0.8, 0.8, 17) * half_length, key=abs)
    sections = [(x, points[np.abs(points[:, 0] - x) < PAD]) for x in places]
    sections = [(x, section) for x, section in sections if len(section)]
    sizes = np.array([np.ptp(section, axis=0) for _, section in sections])
    merits = sizes[:, 2] / sizes[:, 1]
    x, section = sections[int(np.argmax(merits > 0.9 * merits.max()))]
    held = _pinching(thing, section[:, 1])
    return replace(held, pitch=DOWNWARD, grasp_height=section[:, 2].max() / 2, setback=-x)


def _by_rim(thing: SimulatedObject, mesh: Mesh) -> SimulatedObject:
    """On its left side, with one finger inside, and the hand along the wall."""
    height = thing.height - INTO_PADS
    solids = _hollow_solids(mesh, thing.height - RIM)
    _, y, z = (max(solids[1:], key=lambda solid: solid[:, 1].mean()) - (0.0, 0.0, height)).T
    flare = FLARES[np.ptp(y - FLARES[:, None] * z, axis=1).argmin()]
    held = _pinching(thing, y - flare * z)
    shell = trimesh.Trimesh(mesh.vertices, mesh.triangles, process=False).area / 2
    return replace(
        held,
        pitch=DOWNWARD,
        grasp_height=height,
        roll=-np.arctan(flare),
        solids=solids,
        mass=min(thing.mass, SHELL_WEIGHT * shell),
    )


def _hollow_solids(mesh: Mesh, level: float) -> tuple[np.ndarray, ...]:
    """All that is under a `level` as one solid, and the wall above it in sectors."""
    up = np.array([0.0, 0.0, 1.0])
    solids = [_cut(mesh, [-up], level * up)]
    for first, last in pairwise(np.linspace(0, 2 * np.pi, SECTORS + 1) + np.pi / SECTORS):
        inward = [
            transform_points(turn("z", angle), np.array([0.0, side, 0.0]))
            for angle, side in ((first, 1.0), (last, -1.0))
        ]
        solids.append(_cut(mesh, [up, *inward], level * up))
    return tuple(solid for solid in solids if len(solid) > 3)


def _cut(mesh: Mesh, normals: list[np.ndarray], origin: np.ndarray) -> np.ndarray:
    """The vertices of the part that lies before all of some planes through one point."""
    vertices = np.asarray(mesh.vertices, float)
    faces = mesh.triangles
    for normal in normals:
        vertices, faces, _ = slice_faces_plane(vertices, faces, normal, origin)
    return vertices
