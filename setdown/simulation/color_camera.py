"""A colour camera with automatic exposure."""

from dataclasses import dataclass

import cv2
import numpy as np

from clutter_perception.camera import Camera
from setdown.simulation.caster import make_rays
from setdown.simulation.materials import GAMMA
from setdown.simulation.noise import log_uniform, smooth_noise
from setdown.simulation.ray_hits import GBuffer, look
from setdown.simulation.scene import Scene
from setdown.simulation.shading import shade

MIDDLE_GREY = 0.24
"""The mean radiance that the exposure aims for."""
GAINS = (0.15, 5.0)
TONE_STEPS = 4096
WHITE = 2.0
"""The exposed radiance at which the tone curve ends."""


@dataclass(frozen=True)
class Optics:
    blur: float = 0.7
    """The lens's standard deviation, in pixels."""
    noise: float = 0.01
    """The sensor's standard deviation, as a share of white."""
    exposure: float = 1.0
    """A multiple of the automatic exposure."""
    tint: tuple[float, float, float] = (1.0, 1.0, 1.0)
    """What the white balance leaves wrong: a gain for each of R, G and B."""
    vignette: float = 0.1
    """The share of light lost in the corners."""
    saturation: float = 1.0
    motion: float = 0.0
    """The length of a shake, in pixels."""
    contrast: float = 1.0
    shoulder: float = 0.0
    """0 clips highlights; 1 rolls them off."""
    corner_tint: tuple[float, float, float] = (1.0, 1.0, 1.0)
    """Cheap lenses change colour from the middle to the corners."""
    flare: float = 0.0
    """The share of light that the lens scatters widely."""
    sharpening: float = 0.0
    jpeg_quality: int | None = None

    @classmethod
    def random(cls, rng: np.random.Generator) -> "Optics":
        """Anything from a good camera to a poor webcam."""

        def gains(spread: float) -> tuple[float, float, float]:
            red, green, blue = np.exp(rng.normal(0, spread, 3) * (1, 0.5, 1.2))
            return red, green, blue

        return cls(
            blur=log_uniform(rng, 0.5, 1.3),
            noise=log_uniform(rng, 0.003, 0.022),
            exposure=log_uniform(rng, 0.6, 1.8),
            tint=gains(0.09),
            vignette=rng.uniform(0, 0.45),
            saturation=rng.uniform(0.8, 1.3),
            motion=rng.uniform(2, 6) * (rng.random() < 0.1),
            contrast=rng.uniform(0.9, 1.4),
            shoulder=rng.uniform(0, 1),
            corner_tint=gains(0.05),
            flare=log_uniform(rng, 0.003, 0.1),
            sharpening=rng.uniform(0.2, 1.0) * (rng.random() < 0.5),
            jpeg_quality=int(rng.integers(65, 96)) if rng.random() < 0.4 else None,
        )


GOOD_OPTICS = Optics()


@dataclass(frozen=True)
class Picture:
    image: np.ndarray
    """uint8 RGB, nowhere pure black."""
    truth: np.ndarray
    instances: np.ndarray
    depth: np.ndarray
    """The exact z of the first opaque body, in metres; inf with none."""


def photograph(
    scene: Scene,
    camera: Camera,
    transform_camera_to_world: np.ndarray,
    rng: np.random.Generator,
    optics: Optics = GOOD_OPTICS,
) -> Picture:
    """A colour picture of the scene, with what each of its pixels shows.

    Args:
        scene: The bodies and lights.
        camera: The intrinsics, in pixels.
        transform_camera_to_world: The 4x4 pose of its optical frame, in metres.
        rng: The source of the noise.
        optics: The flaws of the lens and the sensor.
    """
    sight = look_through(scene, camera, transform_camera_to_world)
    shape = (camera.height, camera.width)
    instances = sight.instances.reshape(shape)
    image = develop(shade(scene, sight, shape, rng), optics, rng)
    return Picture(image, scene.kinds[instances], instances, sight.solid.distances.reshape(shape))


def look_through(scene: Scene, camera: Camera, transform_camera_to_world: np.ndarray) -> GBuffer:
    """One ray a pixel. Its distances are depths along the optical axis."""
    directions = cv2.transform(camera.rays(), transform_camera_to_world[:3, :3])
    return look(scene, make_rays(transform_camera_to_world[:3, 3], directions), 1 / camera.fx)


def develop(radiance: np.ndarray, optics: Optics, rng: np.random.Generator) -> np.ndarray:
    """What lens, sensor and firmware make of linear radiance."""
    exposed = _through_lens(radiance, optics, rng)
    metered = np.sqrt(exposed[::8, ::8]).mean() ** 2
    gain = optics.exposure * np.clip(MIDDLE_GREY / max(metered, 1e-6), *GAINS) ** 0.8
    mixing = optics.saturation * np.eye(3) + (1 - optics.saturation) * np.array([0.3, 0.55, 0.15])
    steps = cv2.transform(exposed, mixing * optics.tint * gain * TONE_STEPS / WHITE)
    image = _tone_curve(optics).take(np.clip(steps, 0, TONE_STEPS - 1, out=steps).astype(np.uint16))
    if optics.sharpening:
        image = cv2.addWeighted(
            image, 1 + optics.sharpening, cv2.blur(image, (3, 3)), -optics.sharpening, 0
        )
    image += 0.8 * 255 * optics.noise * rng.standard_normal((*image.shape[:2], 1), np.float32)
    image += 0.6 * 255 * optics.noise * smooth_noise(rng, image.shape, 3)
    result = np.clip(image + 0.5, 0, 255, out=image).astype(np.uint8)
    if optics.jpeg_quality:
        encoded = cv2.imencode(
            ".jpg", result[..., ::-1], (cv2.IMWRITE_JPEG_QUALITY, optics.jpeg_quality)
        )[1]
        result = np.asarray(cv2.imdecode(encoded, cv2.IMREAD_COLOR))[..., ::-1]
    return np.ascontiguousarray(np.maximum(result, 1))


def _through_lens(radiance: np.ndarray, optics: Optics, rng: np.random.Generator) -> np.ndarray:
    size = radiance.shape[1::-1]
    outward = (np.linspace(-1, 1, 17)[:, None] ** 2 + np.linspace(-1, 1, 17) ** 2)[..., None] / 2
    falloff = (1 - optics.vignette * outward) * np.power(optics.corner_tint, outward)
    image = radiance * cv2.resize(falloff.astype(np.float32), size)
    if optics.flare:
        scattered = cv2.GaussianBlur(cv2.resize(image, (64, 48)), (0, 0), 4)
        image = cv2.addWeighted(
            image, 1 - optics.flare, cv2.resize(scattered, size), optics.flare, 0
        )
    if optics.motion:
        middle = int(optics.motion / 2) + 1
        angle = rng.uniform(0, np.pi)
        kernel = np.zeros((2 * middle + 1, 2 * middle + 1), np.float32)
        along = np.linspace(-0.5, 0.5, 32)[:, None] * optics.motion * (np.sin(angle), np.cos(angle))
        np.add.at(kernel, tuple(np.rint(middle + along).astype(int).T), 1 / 32)
        image = cv2.filter2D(image, -1, kernel)
    return cv2.GaussianBlur(image, (0, 0), optics.blur) if optics.blur else image


def _tone_curve(optics: Optics) -> np.ndarray:
    """The pixel value of each step of exposed radiance."""
    light = (np.arange(TONE_STEPS) + 0.5) * WHITE / TONE_STEPS
    rolled = np.where(light < 0.5, light, 0.5 + 0.5 * np.tanh(2 * light - 1))
    light = optics.shoulder * rolled + (1 - optics.shoulder) * np.minimum(light, 1)
    value = light ** (1 / GAMMA)
    steep = value**optics.contrast
    return (256 * steep / (steep + (1 - value) ** optics.contrast)).astype(np.float32)
