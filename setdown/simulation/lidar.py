"""A scanning laser range finder like the Hokuyo UTM-30LX, and the paper's tilting head."""

from dataclasses import dataclass

import numpy as np

from clutter_perception.camera import Camera
from clutter_perception.frame import Frame, Photo
from clutter_perception.geometry import inverse, rigid, transform_points
from setdown.simulation.caster import make_rays
from setdown.simulation.color_camera import GOOD_OPTICS, Optics, photograph
from setdown.simulation.meshes import turn
from setdown.simulation.observation import Observation, levelled, with_photo
from setdown.simulation.ray_hits import facing, infrared, look
from setdown.simulation.scene import Kind, Scene
from setdown.simulation.views import look_at

RAY_STEP = np.radians(0.25)
RANGE = (0.1, 30.0)
SCAN_PLANE_HEIGHT = 0.055
"""Metres above the tilt axis."""
WEBCAM = Camera(640, 480, 362.0, 362.0, 319.5, 239.5)
TRANSFORM_WEBCAM_TO_HEAD = look_at((0.03, -0.055, 0.02), (1.03, -0.055, -0.98))
"""Beside the scanner, looking 45 degrees down."""
TILTS = np.radians(np.arange(12.0, 78.0, 0.3))
ANGLES = RAY_STEP * np.arange(-180, 181)
VEILED_STEPS = (0.05, 1.5)
"""Two echoes merge into one reading when they are between these metres apart."""


@dataclass(frozen=True)
class Lidar:
    noise: float = 0.012
    """The range's standard deviation in metres on a light surface. It is up to half as much again
    on a dark one."""
    veiling: bool = True
    dark_bias: float = 0.0
    """The metres by which a black surface reads too far."""


HOKUYO = Lidar()


@dataclass(frozen=True)
class Returns:
    ranges: np.ndarray
    """Metres; inf for no return."""
    intensities: np.ndarray
    truth: np.ndarray
    """A veiling point is clutter if it trails from clutter, else background."""
    instances: np.ndarray
    veiled: np.ndarray
    """bool: a veiling point, which lies in the air between an edge and what is behind it."""


def measure_ranges(
    scene: Scene,
    origins: np.ndarray,
    directions: np.ndarray,
    rng: np.random.Generator,
    lidar: Lidar = HOKUYO,
) -> Returns:
    """For unit directions (..., rays of a scan line, 3) in the world, and origins that broadcast
    against them.

    Args:
        scene: The bodies.
        origins: Where each ray starts, in metres in the world.
        directions: Each ray's unit vector in the world.
        rng: The source of the noise.
        lidar: The scanner's range, beam and noise.
    """
    shape = directions.shape[:-1]
    sight = look(scene, make_rays(origins, directions), RAY_STEP)
    ranges = sight.solid.distances.astype(float)
    echo = (0.03 + infrared(sight.solid.albedo)) * facing(sight.solid.normals, sight.rays)
    # Glass mostly passes the beam. Met squarely it echoes, and now and then it sends the beam
    # astray.
    fate = rng.random(len(sight.through))
    echoes = fate < 0.6 * facing(sight.glass.normals, sight.rays[sight.through]) ** 8
    ranges[sight.through] = np.select(
        [echoes, fate > 0.8], [sight.glass.distances, np.inf], ranges[sight.through]
    )
    echo[sight.through] *= 0.4
    ranges = ranges.reshape(shape)
    echo = echo.reshape(shape)
    instances = sight.instances.reshape(shape)
    truth = scene.kinds[instances]
    veiled = np.zeros(shape, bool)
    if lidar.veiling:
        _veil(ranges, echo, truth, instances, veiled, rng)
    darkness = np.exp(-8 * echo)
    ranges += lidar.dark_bias * darkness + lidar.noise * (1 + 0.5 * darkness) * rng.standard_normal(
        shape
    )
    ranges[(ranges < RANGE[0]) | (ranges > RANGE[1])] = np.inf
    intensities = 4200 * (echo / ranges) ** 0.3 * (1 + 0.025 * rng.standard_normal(shape))
    return Returns(ranges, intensities.astype(np.float32), truth, instances, veiled)


def _veil(
    ranges: np.ndarray,
    echo: np.ndarray,
    truth: np.ndarray,
    instances: np.ndarray,
    veiled: np.ndarray,
    rng: np.random.Generator,
) -> None:
    """Moves the ray that just misses an edge to somewhere between that edge and what it hit."""
    exact = np.minimum(ranges, 2 * RANGE[1])
    for own, beside in ((np.s_[..., 1:], np.s_[..., :-1]), (np.s_[..., :-1], np.s_[..., 1:])):
        step = exact[own] - exact[beside]
        mixed = (step > VEILED_STEPS[0] * np.maximum(exact[beside], 1)) & (step < VEILED_STEPS[1])
        mixed &= rng.random(step.shape) < 0.7
        ranges[own][mixed] -= step[mixed] * rng.uniform(0.15, 0.85, mixed.sum())
        echo[own][mixed] *= 0.5
        truth[own][mixed] = np.where(
            truth[beside][mixed] == Kind.SURFACE, Kind.BACKGROUND, truth[beside][mixed]
        )
        instances[own][mixed] = instances[beside][mixed]
        veiled[own] |= mixed


def sense_sweep(
    scene: Scene,
    transform_head_to_world: np.ndarray,
    rng: np.random.Generator,
    lidar: Lidar = HOKUYO,
    optics: Optics = GOOD_OPTICS,
) -> Observation:
    """One sweep of the paper's head with its photo, cut to the camera's view. Veiling points stay
    in.

    Args:
        scene: The bodies and lights.
        transform_head_to_world: The 4x4 pose of the head, in metres.
        rng: The source of the noise.
        lidar: The scanner's range, beam and noise.
        optics: The flaws of the head's camera.
    """
    tilted = np.array([turn("y", tilt)[:3, :3] for tilt in TILTS])
    directions = np.einsum(
        "tij,aj->tai", tilted, np.column_stack([np.cos(ANGLES), np.sin(ANGLES), 0 * ANGLES])
    )
    origins = SCAN_PLANE_HEIGHT * tilted[:, None, :, 2]
    world_origins = transform_points(transform_head_to_world, origins)
    world_directions = transform_points(rigid(transform_head_to_world[:3, :3]), directions)
    returns = measure_ranges(scene, world_origins, world_directions, rng, lidar)
    points = (
        origins
        + directions * np.where(np.isfinite(returns.ranges), returns.ranges, np.nan)[..., None]
    )
    transform_head_to_webcam = inverse(TRANSFORM_WEBCAM_TO_HEAD)
    kept = np.isfinite(WEBCAM.project(transform_points(transform_head_to_webcam, points))[..., 0])
    picture = photograph(
        scene, WEBCAM, transform_head_to_world @ TRANSFORM_WEBCAM_TO_HEAD, rng, optics
    )
    frame = Frame(
        points[kept].astype(np.float32),
        intensity=returns.intensities[kept],
        origin=origins.mean(axis=(0, 1)),
    )
    frame = with_photo(frame, Photo(picture.image, WEBCAM, transform_head_to_webcam), picture.depth)
    frame = levelled(frame, transform_head_to_world)
    return Observation(frame, returns.truth[kept], returns.instances[kept], transform_head_to_world)
