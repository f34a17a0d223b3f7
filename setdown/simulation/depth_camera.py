"""An RGB-D camera that measures disparity, by structured light or by stereo."""

from dataclasses import dataclass

import cv2
import numpy as np
from scipy.special import ndtri

from clutter_perception.camera import Camera
from clutter_perception.frame import Frame, Photo
from clutter_perception.geometry import inverse, rigid
from setdown.simulation.color_camera import GOOD_OPTICS, Optics, develop, look_through, photograph
from setdown.simulation.noise import log_uniform, smooth_noise
from setdown.simulation.observation import Observation, levelled, with_photo
from setdown.simulation.ray_hits import GBuffer, facing, infrared
from setdown.simulation.scene import Scene
from setdown.simulation.shading import shade

FARTHEST = 8.0
REFERENCE_WIDTH = 640
"""Sizes in pixels hold for an image this wide, and scale with it."""
TRANSFORM_COLOR_TO_DEPTH = rigid(translation=(0.025, 0.0, 0.0))
EDGE_STEP = 0.025
"""Inverse depths that differ by this share belong to different surfaces."""


@dataclass(frozen=True)
class DepthSensor:
    """Errors are metres at a depth of 1 m, and grow with its square. The defaults are like a first
    Kinect's."""

    noise: float = 0.0012
    grain: float = 4.0
    """The size of the noise's blobs, in pixels."""
    step: float = 0.0028
    """Between the depths that it can report."""
    bow: float = 0.004
    """A smooth warp of the whole image."""
    ripple: float = 0.0005
    """A warp in patches a twentieth of the image wide."""
    smoothing: float = 1.5
    """The pixels over which small steps are smeared."""
    baseline: float = 0.075
    """Metres along x to the projector, whose shadows have no depth."""
    raggedness: float = 0.7
    """The pixels by which outlines wander."""
    edge_loss: float = 0.4
    """The share of pixels along an outline that have no depth."""
    dropout: float = 1.0
    """How readily dark, shiny and slanted things give no depth."""
    speckle: float = 0.001
    """The share of pixels lost in small patches anywhere."""
    misregistration: float = 0.8
    """The pixels by which colour is off."""
    border: float = 0.0
    """The share of the image's width that has no depth along one side."""
    nearest: float = 0.25
    """Metres under which it is blind."""

    @classmethod
    def random(cls, rng: np.random.Generator) -> "DepthSensor":
        stereo = rng.random() < 0.4
        return cls(
            noise=log_uniform(rng, 0.0005, 0.003 if stereo else 0.0018),
            grain=rng.uniform(6, 14) if stereo else rng.uniform(2.5, 6),
            step=rng.uniform(0.0003, 0.001) if stereo else rng.uniform(0.002, 0.0032),
            bow=log_uniform(rng, 0.001, 0.01),
            ripple=log_uniform(rng, 0.0002, 0.002 if stereo else 0.001),
            smoothing=rng.uniform(1.5, 4) if stereo else rng.uniform(1, 2.5),
            baseline=rng.choice([-1, 1]) * rng.uniform(0.02, 0.08),
            raggedness=rng.uniform(0.3, 1.2),
            edge_loss=rng.uniform(0.05, 0.7),
            dropout=log_uniform(rng, 0.3, 2.0),
            speckle=log_uniform(rng, 0.0001, 0.03 if stereo else 0.002),
            misregistration=log_uniform(rng, 0.3, 2.5),
            border=rng.uniform(0.02, 0.08) * (rng.random() < 0.5),
        )


STRUCTURED_LIGHT = DepthSensor()


def sense_rgbd(
    scene: Scene,
    camera: Camera,
    transform_camera_to_world: np.ndarray,
    rng: np.random.Generator,
    sensor: DepthSensor = STRUCTURED_LIGHT,
    optics: Optics = GOOD_OPTICS,
    color_camera: Camera | None = None,
) -> Observation:
    """An organised frame. With a `color_camera`, that one takes the photo, from 25 mm to the
    side.

    Args:
        scene: The bodies and lights.
        camera: The depth image's intrinsics, in pixels.
        transform_camera_to_world: The 4x4 pose of its optical frame, in metres.
        rng: The source of the noise.
        sensor: The flaws of the depth.
        optics: The flaws of the colour.
        color_camera: The intrinsics of a separate colour camera.
    """
    shape = (camera.height, camera.width)
    sight = look_through(scene, camera, transform_camera_to_world)
    sources = _wandering_pixels(shape, sensor, rng)
    depth = _measure(
        _returned_depth(scene, sight, shape, sensor, rng).take(sources), camera, sensor, rng
    )
    if color_camera is None:
        radiance = _misregistered(shade(scene, sight, shape, rng), sensor, rng)
        frame = Frame.from_depth(depth, develop(radiance, optics, rng), camera)
    else:
        picture = photograph(
            scene, color_camera, transform_camera_to_world @ TRANSFORM_COLOR_TO_DEPTH, rng, optics
        )
        photo = Photo(picture.image, color_camera, inverse(TRANSFORM_COLOR_TO_DEPTH))
        frame = with_photo(Frame.from_depth(depth, None, camera), photo, picture.depth)
    instances = sight.instances.take(sources)
    frame = levelled(frame, transform_camera_to_world)
    return Observation(frame, scene.kinds[instances], instances, transform_camera_to_world)


def _blobs(rng: np.random.Generator, shape: tuple[int, ...], grain: float) -> np.ndarray:
    return smooth_noise(rng, shape, grain * shape[1] / REFERENCE_WIDTH)


def _wandering_pixels(
    shape: tuple[int, int], sensor: DepthSensor, rng: np.random.Generator
) -> np.ndarray:
    """For each pixel, the flat index of the nearby one whose surface it reports."""
    offsets = np.rint(
        _blobs(rng, (*shape, 2), 4) * (sensor.raggedness * shape[1] / REFERENCE_WIDTH)
    ).astype(np.int32)
    rows = np.clip(np.arange(shape[0], dtype=np.int32)[:, None] + offsets[..., 0], 0, shape[0] - 1)
    return rows * shape[1] + np.clip(
        np.arange(shape[1], dtype=np.int32) + offsets[..., 1], 0, shape[1] - 1
    )


def _returned_depth(
    scene: Scene,
    sight: GBuffer,
    shape: tuple[int, int],
    sensor: DepthSensor,
    rng: np.random.Generator,
) -> np.ndarray:
    """For each ray, the depth of what sends light back, negated where too little comes."""
    hits = sight.solid
    luck = _blobs(rng, shape, 9).ravel()
    depth = np.minimum(hits.distances, 2 * FARTHEST)
    shine = scene.look_up(
        (0.9 if body.material.metal else 0.4 * body.material.gloss for body in scene.bodies), 0.0
    )
    cosine = facing(hits.normals, sight.rays)
    scattered = (infrared(hits.albedo) + 0.012) * np.maximum(1 - shine, 0.05).astype(np.float32)[
        hits.instances
    ]
    strength = np.sqrt(scattered) * cosine * np.minimum(4 * cosine, 1) / np.sqrt(depth)
    lost = strength < 0.03 * sensor.dropout * np.exp(0.35 * luck)
    if len(sight.through):
        # Each clear body has its own habit, from showing what is behind it to giving nothing at
        # all.
        habit = rng.normal(0.1, 0.9, len(scene.bodies) + 1)[sight.glass.instances]
        slant = 1 - facing(sight.glass.normals, sight.rays[sight.through])
        trouble = habit + 1.5 * (slant - 0.5) + 0.6 * _blobs(rng, shape, 22).ravel()[sight.through]
        lost[sight.through] |= trouble > 0
        depth[sight.through] *= 1 + 0.003 * slant * luck[sight.through]
    return np.where(lost, -depth, depth)


def _measure(
    returned: np.ndarray, camera: Camera, sensor: DepthSensor, rng: np.random.Generator
) -> np.ndarray:
    """The depth image in metres, rounded to millimetres, with 0 for no reading."""
    shape = returned.shape
    nearness = 1 / np.abs(returned)
    kernel = np.ones((3, 3), np.uint8)
    steps = cv2.morphologyEx(nearness, cv2.MORPH_GRADIENT, kernel) * shape[1] / REFERENCE_WIDTH
    edges = steps > 2 * EDGE_STEP * nearness
    luck = _blobs(rng, shape, 7)
    lost = (returned < 0) | _projector_shadows(nearness, camera.fx * sensor.baseline)
    # The matching window bridges gaps that are much narrower than itself.
    lost = cv2.morphologyEx(lost.view(np.uint8), cv2.MORPH_OPEN, kernel).view(bool)
    lost |= (edges & (luck < ndtri(sensor.edge_loss))) | (luck > -ndtri(sensor.speckle))
    lost[:, :: 1 if sensor.baseline > 0 else -1][:, : round(sensor.border * shape[1])] = True
    if sensor.smoothing:
        smooth = cv2.GaussianBlur(nearness, (0, 0), sensor.smoothing * shape[1] / REFERENCE_WIDTH)
        nearness = np.where(
            np.abs(smooth - nearness) < 0.3 * EDGE_STEP * nearness, smooth, nearness
        )
    nearness += sensor.noise * _blobs(rng, shape, sensor.grain) + sensor.ripple * _blobs(
        rng, shape, 32
    )
    nearness += sensor.bow * _bowing(shape, rng)
    if sensor.step:
        nearness = np.rint(nearness / sensor.step) * sensor.step
    lost |= (nearness * sensor.nearest > 1) | (nearness < 1 / FARTHEST)
    return np.where(lost, 0, np.rint(1000 / np.maximum(nearness, 1e-3)) / 1000)


def _projector_shadows(nearness: np.ndarray, disparity_at_1m: float) -> np.ndarray:
    """Pixels that a nearer one in their row hides from the projector."""
    way = -1 if disparity_at_1m > 0 else 1
    projected = (
        np.arange(nearness.shape[1], dtype=np.float32) + abs(disparity_at_1m) * nearness[:, ::way]
    )
    return (projected < np.maximum.accumulate(projected, axis=1) - 0.5)[:, ::way]


def _bowing(shape: tuple[int, ...], rng: np.random.Generator) -> np.ndarray:
    y, x = np.meshgrid(np.linspace(-1, 1, 24), np.linspace(-1, 1, 32), indexing="ij")
    terms = np.dstack([x * x + y * y - 0.67, x * y, x * x - y * y, x**3 - 0.6 * x, y**3 - 0.6 * y])
    return cv2.resize(
        (terms @ rng.normal(0, (1, 0.5, 0.5, 0.5, 0.5))).astype(np.float32), shape[::-1]
    )


def _misregistered(
    radiance: np.ndarray, sensor: DepthSensor, rng: np.random.Generator
) -> np.ndarray:
    rows, columns = radiance.shape[:2]
    shift_x, shift_y, zoom = rng.normal(
        0, 0.6 * sensor.misregistration * columns / REFERENCE_WIDTH, 3
    )
    scale = 1 + 2 * zoom / columns
    warp = np.array([[scale, 0, shift_x - zoom], [0, scale, shift_y - zoom * rows / columns]])
    return cv2.warpAffine(radiance, warp, (columns, rows), borderMode=cv2.BORDER_REPLICATE)
