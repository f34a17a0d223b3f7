"""Scenes to fit on. They are far more varied than the study's, and share no seed with it."""

from collections.abc import Iterator
from dataclasses import replace

import cv2
import numpy as np
from scipy.spatial import ConvexHull
from scipy.spatial.transform import Rotation

from clutter_perception.camera import Camera
from clutter_perception.frame import Frame
from clutter_perception.geometry import rigid, transform_points
from recognition.view import disc
from setdown.simulation.color_camera import GOOD_OPTICS, Optics, photograph
from setdown.simulation.contents.lighting import random_lights
from setdown.simulation.depth_camera import DepthSensor, sense_rgbd
from setdown.simulation.generator import random_scene
from setdown.simulation.materials import Material
from setdown.simulation.meshes import sheet, turn
from setdown.simulation.noise import log_uniform, smooth_noise
from setdown.simulation.observation import Observation
from setdown.simulation.scene import Body, Kind, Scene
from setdown.simulation.study.objects import Objects, generated_object
from setdown.simulation.study.scenes import board_before
from setdown.simulation.views import look_at, random_camera, random_view
from setdown.training.recognizer.look_alikes import look_alikes
from setdown.training.recognizer.packages import packages

ROOM_SEEDS = 700_000


def training_sample(objects: Objects, number: int) -> tuple[Scene, Observation, bool]:
    """A scene, what is seen of it, and whether it is a tame one.

    In a tame scene things stand upright and are seen from high up by two good cameras, as in the
    study. In a wild one they lie any way, close together, and look as unlike their meshes as real
    things on a webcam do.
    """
    rng = np.random.default_rng([number, 3])
    tame = number % 2 == 0
    pool = objects.enrolled if tame and rng.random() < 0.7 else objects.enrolled + objects.strangers
    bodies = [pool[index] for index in rng.choice(len(pool), 6, replace=False)]
    first, second = (packages()[index] for index in rng.choice(len(packages()), 2, replace=False))
    nameless = replace(generated_object(int(rng.integers(100, 10_000))), name="")
    bodies = [first, *bodies, second if rng.random() < 0.6 else nameless]
    bodies += look_alikes(pool + packages(), rng)
    rng.shuffle(bodies)  # type: ignore[arg-type]
    if not tame:
        bodies = [
            _weathered(_toppled(body, rng) if rng.random() < 0.4 else body, rng) for body in bodies
        ]
    down = np.radians(rng.uniform(48, 68) if tame else rng.uniform(20, 60))
    distance = rng.uniform(0.9, 1.9) if tame else rng.uniform(0.6, 1.2)
    eye = distance * np.array([-np.cos(down), 0, np.sin(down)])
    bodies = _pack(bodies, 0.05 if tame else -0.015, rng)
    if tame:
        bodies += [
            board_before(body, eye, 0.0, rng, _paint(rng))
            for body in bodies[-4:-1]
            if rng.random() < 0.7
        ]
    scene = _room(objects, bodies, rng, any_light=not tame)
    pose = look_at(eye, (0, 0, 0.04), rng.normal(0, 0.04))
    if tame:
        warmth = rng.normal(0, 0.08)
        tint = (np.exp(warmth), np.exp(rng.normal(0, 0.02)), np.exp(-1.3 * warmth))
        optics = Optics(
            noise=rng.uniform(0.006, 0.018), exposure=log_uniform(rng, 0.25, 1.6), tint=tint
        )
        fine = _camera(int(800 / distance), rng.uniform(850, 1100))
        return (
            scene,
            sense_rgbd(scene, _camera(640, 580), pose, rng, optics=optics, color_camera=fine),
            tame,
        )
    optics = _poor_optics(rng)
    camera = _camera(640, rng.uniform(650, 1000) * distance)
    return (
        scene,
        _without_lids(sense_rgbd(scene, camera, pose, rng, DepthSensor.random(rng), optics), rng),
        tame,
    )


def room_sample(number: int) -> tuple[Scene, Observation]:
    """A messy table in a room, with nothing on it that is in any library."""
    rng = np.random.default_rng([number, 6])
    scene = random_scene(ROOM_SEEDS + number)
    optics = _poor_optics(rng) if number % 2 else Optics.random(rng)
    pose = random_view(scene, rng)
    return scene, sense_rgbd(scene, random_camera(rng), pose, rng, DepthSensor.random(rng), optics)


def phone_photographs(
    objects: Objects, body: Body, number: int, count: int = 6, width: int = 480
) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    """RGB photographs from all round, taken by hand from close by, each with its true mask.

    The object stands on a table or a floor, off the middle of the picture, with two other things
    some way off. For the last photograph it is laid on another side.
    """
    rng = np.random.default_rng([number, 7])
    optics = replace(Optics.random(rng), saturation=rng.uniform(1, 1.4), shoulder=1.0, noise=0.004)
    across = np.linalg.norm(np.ptp(body.vertices, axis=0))
    others = []
    for angle in rng.uniform(0, 2 * np.pi, 2):
        spot = (across + 0.2) * np.array([np.cos(angle), np.sin(angle), 0])
        other = generated_object(int(rng.integers(100, 10_000)))
        others.append(replace(other, pose=rigid(translation=spot)))
    scene = _room(objects, [body, *others], rng, any_light=True)
    for step in range(count):
        if step == count - 1:
            scene = replace(scene, bodies=[scene.bodies[0], _toppled(body, rng), *others])
        azimuth = 2 * np.pi * (step + rng.uniform(-0.25, 0.25)) / max(count - 1, 1)
        down = np.radians(rng.uniform(25, 60))
        back = np.append(np.cos(down) * np.array([np.cos(azimuth), np.sin(azimuth)]), np.sin(down))
        middle = scene.bodies[1].vertices.mean(axis=0)
        eye = middle + max(across * rng.uniform(1.3, 2.4), 0.18) * back
        pose = look_at(eye, middle + across * rng.normal(0, 0.08, 3), rng.normal(0, 0.08))
        picture = photograph(scene, _camera(width, 0.8 * width), pose, rng, optics)
        yield picture.image, picture.instances == 2


def snapshots(
    objects: Objects, body: Body, number: int, careful: bool
) -> Iterator[tuple[Frame, np.ndarray]]:
    """Twenty RGB-D photographs with loose masks, as a user would take them: by hand, in a light of
    their own, of the object standing and then lying in two ways. For every other object, nothing
    tells which way is up.

    Careful ones are taken with a good camera. The others make the object look as a poor one does in
    a wild scene.
    """
    rng = np.random.default_rng([number, 4])
    weathered = _weathered(body, rng)
    sensor = DepthSensor.random(rng)
    optics = _poor_optics(rng)
    optics = replace(
        optics, tint=tuple(optics.tint * np.exp(rng.normal(0, 0.12) * np.array([1, 0, -1.3])))
    )
    body, optics = (body, GOOD_OPTICS) if careful else (weathered, optics)
    across = np.linalg.norm(np.ptp(body.vertices, axis=0))
    for posed, count in ((body, 12), (_toppled(body, rng), 4), (_toppled(body, rng), 4)):
        scene = _room(objects, [posed], rng, any_light=True)
        middle = posed.vertices.mean(axis=0)
        for azimuth in 2 * np.pi * (np.arange(count) + rng.uniform(-0.5, 0.5, count)) / count:
            down = np.radians(rng.uniform(15, 65))
            distance = rng.uniform(0.55, 1.0)
            eye = middle + distance * np.append(
                np.cos(down) * np.array([np.cos(azimuth), np.sin(azimuth)]), np.sin(down)
            )
            camera = _camera(240, min(160 * distance / across, 1000))
            pose = look_at(eye, middle, rng.normal(0, 0.1))
            seen = _without_lids(sense_rgbd(scene, camera, pose, rng, sensor, optics), rng)
            mask = cv2.dilate((seen.instances == 2).astype(np.uint8), disc(int(rng.integers(3))))
            yield replace(seen.frame, up=None) if number % 2 else seen.frame, mask


def _room(objects: Objects, bodies: list[Body], rng: np.random.Generator, any_light: bool) -> Scene:
    ground = sheet(3, 3)
    assert ground.uv is not None
    finish = objects.background(rng) if rng.random() < 0.5 else _paint(rng)
    scene = Scene([Body(replace(ground, uv=3 * ground.uv), finish, kind=Kind.SURFACE), *bodies])
    if any_light or rng.random() < 0.5:
        lights, ambient = random_lights(scene, rng)
        scene = replace(scene, lights=lights, ambient=ambient)
    return scene


def _poor_optics(rng: np.random.Generator) -> Optics:
    optics = replace(
        Optics.random(rng),
        saturation=log_uniform(rng, 0.8, 1.7),
        contrast=log_uniform(rng, 0.9, 2.0),
    )
    return replace(
        optics, noise=optics.noise * rng.uniform(1, 2.5), sharpening=optics.sharpening * 2
    )


def _without_lids(seen: Observation, rng: np.random.Generator) -> Observation:
    """The top of one object in five gives little depth, as bare metal does."""
    points = seen.frame.points.copy()
    heights = np.nan_to_num(transform_points(seen.transform_cloud_to_world, points)[..., 2])
    for instance in range(2, seen.instances.max() + 1):
        own = seen.instances == instance
        if own.any() and rng.random() < 0.2:
            top = heights > max(0.85 * np.quantile(heights[own], 0.98), 0.02)
            points[own & top & (smooth_noise(rng, own.shape, 12) < rng.uniform(0, 2))] = np.nan
    return replace(seen, frame=replace(seen.frame, points=points))


def _camera(width: int, focal: float) -> Camera:
    height = width * 3 // 4
    return Camera(width, height, focal, focal, (width - 1) / 2, (height - 1) / 2)


def _paint(rng: np.random.Generator) -> Material:
    return Material(
        np.clip(rng.uniform(0.25, 0.95) * np.exp(rng.normal(0, 0.1, 3)), 0, 1), gloss=0.1
    )


def _toppled(body: Body, rng: np.random.Generator) -> Body:
    """Lying on a surfel of its hull that has the hull's middle well above it; the larger the
    surfel, the likelier."""
    hull = ConvexHull(body.vertices)
    corners = body.vertices[hull.simplices]
    areas = np.linalg.norm(
        np.cross(corners[:, 1] - corners[:, 0], corners[:, 2] - corners[:, 0]), axis=1
    )
    normal = hull.equations[rng.choice(len(areas), p=areas / areas.sum()), :3]
    rotation = Rotation.align_vectors([(0, 0, -1)], [normal])[0].as_matrix()
    turned = body.vertices @ rotation.T
    low = turned.min(axis=0)
    high = turned.max(axis=0)
    return replace(body, pose=rigid(rotation, -np.append((low + high)[:2] / 2, low[2])) @ body.pose)


def _weathered(body: Body, rng: np.random.Generator) -> Body:
    """A scanned texture has its own light baked in, and its own camera's colours."""
    material = replace(
        body.material, gloss=rng.uniform(0.1, 1.5), roughness=log_uniform(rng, 0.05, 0.4)
    )
    if material.texture is not None:
        shades = (material.texture[::2, ::2] / np.float32(255)) ** np.float32(
            log_uniform(rng, 0.8, 1.6)
        )
        shades *= np.exp(rng.normal(0, 0.06, 3) + rng.normal(0.08, 0.12)).astype(np.float32)
        material = replace(material, texture=(255 * np.minimum(shades, 1)).astype(np.uint8))
    return replace(body, material=material)


def _pack(bodies: list[Body], gap: float, rng: np.random.Generator) -> list[Body]:
    """About the origin, with at least `gap` metres between circles that nearly hold their
    footprints."""
    placed = []
    circles = np.zeros((0, 3))
    for body in bodies:
        radius = np.ptp(body.vertices[:, :2], axis=0).max() / 2
        reach = 0.1
        while True:
            spot = rng.uniform(-reach, reach, 2) * (0.8, 1.2)
            if (np.linalg.norm(circles[:, :2] - spot, axis=1) > circles[:, 2] + radius + gap).all():
                break
            reach *= 1.03
        circles = np.vstack([circles, (*spot, radius)])
        pose = rigid(translation=(*spot, 0)) @ turn("z", rng.uniform(0, 2 * np.pi)) @ body.pose
        placed.append(replace(body, pose=pose))
    return placed
