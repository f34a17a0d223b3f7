"""Light on what a camera sees. It is gathered on a coarse grid and spread over the pixels along
each surface."""

import numpy as np

from clutter_perception.compiled import kernel
from clutter_perception.geometry import unit
from setdown.simulation.caster import make_rays
from setdown.simulation.ray_hits import GBuffer, facing
from setdown.simulation.scene import Light, Scene
from setdown.simulation.spreading import smooth_along_surfaces, spread

GRID_WIDTH = 320
LIFT = 0.0008
"""Metres above a surface at which its secondary rays start."""
FAR = 50.0
BOUNCE_REACH = 0.6
"""Metres within which a body hides the ambient light."""
METAL_GLOSS = 6.0


def shade(
    scene: Scene, sight: GBuffer, shape: tuple[int, int], rng: np.random.Generator
) -> np.ndarray:
    """The linear RGB radiance of each pixel, float32 (*shape, 3)."""
    hits = sight.solid
    stride = max(2, round(shape[1] / GRID_WIDTH))
    points = _points(sight.rays, hits.distances).reshape(*shape, 3)
    normals = hits.normals.reshape(*shape, 3)

    def coarse(values: np.ndarray) -> np.ndarray:
        return np.ascontiguousarray(values.reshape(*shape, *values.shape[1:])[::stride, ::stride])

    materials = [body.material for body in scene.bodies]
    gloss = scene.look_up(
        (METAL_GLOSS if each.metal else each.gloss for each in materials), 0.0
    ).astype(np.float32)
    roughness = scene.look_up((each.roughness for each in materials), 1.0).astype(np.float32)
    grid_points = coarse(points.reshape(-1, 3))
    grid_normals = coarse(hits.normals)
    mirrored = _mirrored(coarse(sight.rays), grid_normals)
    light = _gather(
        scene, grid_points, grid_normals, mirrored, roughness[coarse(hits.instances)], rng
    )
    glossy = gloss[hits.instances].reshape(shape)
    radiance = spread(light, stride, points, normals, hits.albedo.reshape(*shape, 3), glossy)
    _add_glass(scene, sight, radiance.reshape(-1, 3))
    return radiance


def _gather(
    scene: Scene,
    points: np.ndarray,
    normals: np.ndarray,
    mirrored: np.ndarray,
    roughness: np.ndarray,
    rng: np.random.Generator,
) -> np.ndarray:
    """(rows, columns, 6): the irradiance, and the radiance that a varnish there would mirror."""
    starts = points + LIFT * normals
    ball = _ball_pattern(points.shape[:2], rng)
    ambient = np.asarray(scene.ambient, np.float32)
    bounced = _surroundings(scene, starts, normals + 0.95 * ball, BOUNCE_REACH)
    reflected = _surroundings(
        scene, starts, mirrored[..., :3] + 0.5 * roughness[..., None] * ball, FAR
    )
    seen = [
        ~scene.opaque_caster.blocked(
            make_rays(starts, np.asarray(lamp.position, np.float32) + lamp.radius * ball - starts)
        )
        for lamp in scene.lights
    ]
    samples = np.dstack([bounced, reflected, *(each.reshape(points.shape[:2]) for each in seen)])
    smooth = smooth_along_surfaces(samples, points, normals)
    light = smooth[..., :6] * np.tile(ambient, 2)
    light[..., 3:] *= mirrored[..., 3:]
    for index, lamp in enumerate(scene.lights, 6):
        sharpness = np.float32(np.exp(-25 * _angular_radius(scene, lamp)))
        visible = sharpness * samples[..., index] + (1 - sharpness) * smooth[..., index]
        place = (
            np.asarray(lamp.position, float),
            _focus(scene, lamp),
            np.asarray(lamp.color, float),
        )
        form = (float(lamp.radius), float(lamp.beam), float(lamp.mottle))
        _add_lamp(light, points, normals, mirrored, roughness, visible, *place, *form)
    return light


def _focus(scene: Scene, lamp: Light) -> np.ndarray:
    return scene.focus if lamp.focus is None else np.asarray(lamp.focus, float)


def _angular_radius(scene: Scene, lamp: Light) -> float:
    return float(lamp.radius / np.linalg.norm(_focus(scene, lamp) - lamp.position))


def _ball_pattern(shape: tuple[int, ...], rng: np.random.Generator) -> np.ndarray:
    """Unit vectors such that every 3 x 3 block holds the same nine, evenly spread over the
    sphere."""
    heights = np.linspace(-8 / 9, 8 / 9, 9)
    angles = 2.39996 * np.arange(9) + rng.uniform(0, 2 * np.pi)
    radii = np.sqrt(1 - heights**2)
    nine = np.column_stack([radii * np.cos(angles), radii * np.sin(angles), heights])[
        [0, 5, 7, 8, 1, 3, 4, 6, 2]
    ]
    tiled = np.tile(
        nine.astype(np.float32).reshape(3, 3, 3), (shape[0] // 3 + 1, shape[1] // 3 + 1, 1)
    )
    return tiled[: shape[0], : shape[1]]


def _surroundings(
    scene: Scene, starts: np.ndarray, directions: np.ndarray, reach: float
) -> np.ndarray:
    """The light from each direction, as a multiple of the ambient: 1, or what a body that is in the
    way gives back."""
    found = scene.opaque_caster.cast(make_rays(starts, directions))
    given_back = scene.look_up(
        (1.1 * body.material.mean_albedo for body in scene.bodies), np.ones(3)
    )
    near = np.maximum(1 - found.distances / np.float32(reach), 0)[:, None]
    return (1 + near * (given_back - 1).astype(np.float32).take(found.instances, axis=0)).reshape(
        starts.shape
    )


def _add_glass(scene: Scene, sight: GBuffer, radiance: np.ndarray) -> None:
    """Tints what is seen through clear bodies, and adds their rims and glints."""
    if not len(sight.through):
        return
    glass = sight.glass
    rays = sight.rays[sight.through]
    cloudiness = scene.look_up((body.material.roughness for body in scene.bodies), 0.0)[
        glass.instances
    ]
    rim = np.clip(0.5 * (1 - facing(glass.normals, rays)) ** 3 + 0.5 * cloudiness, 0, 1)[:, None]
    glow = np.asarray(scene.ambient) + 0.3 * sum(np.asarray(lamp.color) for lamp in scene.lights)
    streaks = 0.55 + 0.45 * np.sin(glass.normals @ np.array([9.0, 7.0, 5.0]))[:, None]
    result = radiance[sight.through] * glass.albedo * (1 - rim) + rim * streaks * glow
    mirrored = _mirrored(rays[None], glass.normals[None])[0, :, :3]
    for lamp in scene.lights:
        toward = unit(lamp.position - _focus(scene, lamp))
        result += 0.8 * np.exp(60 * (mirrored @ toward - 1))[:, None] * lamp.color
    radiance[sight.through] = result


@kernel
def _points(rays: np.ndarray, distances: np.ndarray) -> np.ndarray:
    points = np.empty((len(rays), 3), np.float32)
    for ray in range(len(rays)):
        for k in range(3):
            points[ray, k] = rays[ray, k] + min(distances[ray], FAR) * rays[ray, 3 + k]
    return points


@kernel
def _mirrored(rays: np.ndarray, normals: np.ndarray) -> np.ndarray:
    """(rows, columns, 4): each ray's unit direction after a mirror bounce, and Schlick's share that
    bounces."""
    result = np.empty((*normals.shape[:2], 4), np.float32)
    for i, j in np.ndindex(normals.shape[:2]):
        length = np.sqrt(rays[i, j, 3] ** 2 + rays[i, j, 4] ** 2 + rays[i, j, 5] ** 2)
        cosine = 0.0
        for k in range(3):
            cosine -= rays[i, j, 3 + k] * normals[i, j, k] / length
        for k in range(3):
            result[i, j, k] = rays[i, j, 3 + k] / length + 2 * cosine * normals[i, j, k]
        result[i, j, 3] = 0.05 + 0.7 * (1 - cosine) ** 5
    return result


@kernel
def _add_lamp(
    light: np.ndarray,
    points: np.ndarray,
    normals: np.ndarray,
    mirrored: np.ndarray,
    roughness: np.ndarray,
    visible: np.ndarray,
    position: np.ndarray,
    focus: np.ndarray,
    color: np.ndarray,
    radius: float,
    beam: float,
    mottle: float,
) -> None:
    reach = np.sqrt(((position - focus) ** 2).sum())
    axis = (position - focus) / reach
    for i, j in np.ndindex(visible.shape):
        x = position[0] - points[i, j, 0]
        y = position[1] - points[i, j, 1]
        z = position[2] - points[i, j, 2]
        distance = np.sqrt(x * x + y * y + z * z) + 1e-6
        x = x / distance
        y = y / distance
        z = z / distance
        cosine = x * normals[i, j, 0] + y * normals[i, j, 1] + z * normals[i, j, 2]
        if cosine <= 0 or visible[i, j] == 0:
            continue
        strength = visible[i, j] * (reach**2 + radius**2) / (distance**2 + radius**2)
        if beam > 0:
            strength *= np.exp(beam * (x * axis[0] + y * axis[1] + z * axis[2] - 1))
        if mottle > 0:
            waves = np.sin(reach * (6 * x + 3 * z) + 40 * position[0]) + np.sin(
                reach * (5 * y - 4 * z) + 40 * radius
            )
            strength *= 1 - mottle * min(
                max(0.5 + 0.12 * (waves - 0.3) * reach / (radius + 0.02), 0.0), 1.0
            )
        lobe = roughness[i, j] ** 2 + 0.5 * (radius / distance) ** 2
        aligned = x * mirrored[i, j, 0] + y * mirrored[i, j, 1] + z * mirrored[i, j, 2]
        glare = mirrored[i, j, 3] * np.exp((aligned - 1) / lobe) / (2 * lobe)
        for k in range(3):
            light[i, j, k] += color[k] * strength * cosine
            light[i, j, 3 + k] += color[k] * strength * glare
