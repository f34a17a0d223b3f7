"""The study's robot, and its setups as scenes."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import cv2
import numpy as np

from clutter_perception.camera import Camera
from clutter_perception.geometry import basis_about, inverse, rigid, transform_points, unit
from setdown.simulation.caster import make_rays
from setdown.simulation.color_camera import Optics
from setdown.simulation.depth_camera import TRANSFORM_COLOR_TO_DEPTH, sense_rgbd
from setdown.simulation.materials import Material
from setdown.simulation.meshes import box, sheet, turn
from setdown.simulation.observation import Observation
from setdown.simulation.scene import Body, Kind, Light, Scene
from setdown.simulation.study.objects import Objects
from setdown.simulation.views import look_at


def _camera(width: int, height: int, degrees_wide: float, degrees_high: float) -> Camera:
    fx, fy = (
        np.array([width, height]) / 2 / np.tan(np.radians([degrees_wide, degrees_high]) / 2)
    ).tolist()
    return Camera(width, height, fx, fy, (width - 1) / 2, (height - 1) / 2)


DEPTH_CAMERA = _camera(640, 480, 57, 43)
COLOR_CAMERA = _camera(1280, 720, 60, 45)
EYE = np.array([0.0, 0.0, 1.6])
DOWN = np.radians(56)
TRANSFORM_CAMERA_TO_WORLD = look_at(EYE, EYE + np.array([np.cos(DOWN), 0, -np.sin(DOWN)]))
TABLE_SPOT = EYE + 1.04 * TRANSFORM_CAMERA_TO_WORLD[:3, 2]
FLOOR_SPOT = np.array([np.sqrt(1.77**2 - EYE[2] ** 2), 0.0, 0.0])
WHITE = Material((0.92, 0.92, 0.9), gloss=0.1)
BROWN = Material((0.5, 0.34, 0.2), gloss=0.1)
GREY = Material((0.55,) * 3)
BOARD = Material((0.75, 0.73, 0.68))
FIRST_OBJECT = 3
"""The instance number of a scene's first object, after the floor and what it stands on."""


@dataclass(frozen=True)
class Setup:
    group: str
    """table, floor, six or strangers."""
    background: str = "white"
    dim: bool = False
    half_hidden: bool = False


_CONDITIONS: list[dict] = [
    {},
    {"dim": True},
    {"background": "brown"},
    {"background": "varied"},
    {"half_hidden": True},
]
_PAPER = [
    Setup(group, **condition) for group in ("table", "floor", "six") for condition in _CONDITIONS
][:14]
SETUPS = {f"S{number}": setup for number, setup in enumerate(_PAPER, start=1)} | {
    "strangers": Setup("strangers")
}


def trial(objects: Objects, name: str, number: int, seed: int) -> tuple[Observation, list[str]]:
    """What the robot sees in one trial of a setup, and the names of the objects, in the order of
    their instances."""
    setup = SETUPS[name]
    key = [seed, list(SETUPS).index(name)]
    rng = np.random.default_rng([*key, number, 1])
    pool = objects.strangers if setup.group == "strangers" else objects.enrolled
    if setup.group == "strangers":
        setup = _PAPER[(number + number // len(pool)) % 4]
    if setup.group == "six":
        pool = (objects.textured, objects.uniform, pool, pool)[number % 4]
        chosen = [pool[index] for index in rng.choice(len(pool), 6, replace=False)]
    else:
        chosen = [pool[np.random.default_rng(key).permutation(len(pool))[number % len(pool)]]]
    spot = FLOOR_SPOT if setup.group == "floor" else TABLE_SPOT
    bodies = _scatter(chosen, spot, rng)
    if setup.half_hidden:
        between_cameras = transform_points(
            TRANSFORM_CAMERA_TO_WORLD, TRANSFORM_COLOR_TO_DEPTH[:3, 3] / 2
        )
        bodies.append(board_before(bodies[0], between_cameras, spot[2], rng))
    material = {"white": WHITE, "brown": BROWN}.get(setup.background) or objects.background(rng)
    lamp = spot + np.array([*rng.uniform(-1, 1, 2), 0]) + (0, 0, 2.5 - spot[2])
    scene = _stage(
        bodies, spot, material, Light(lamp, np.full(3, rng.uniform(0.6, 1.3)), 0.3, spot)
    )
    tint = np.exp(rng.normal(0, 0.02, 3)) * ((1.15, 1.0, 0.8) if setup.dim else 1.0)
    exposure = rng.uniform(0.85, 1.15) * (0.3 if setup.dim else 1.0)
    optics = Optics(noise=0.015 if setup.dim else 0.01, exposure=exposure, tint=tuple(tint))
    seen = sense_rgbd(
        scene,
        DEPTH_CAMERA,
        TRANSFORM_CAMERA_TO_WORLD,
        rng,
        optics=optics,
        color_camera=COLOR_CAMERA,
    )
    return seen, [body.name for body in chosen]


def gallery_shot(body: Body, yaw: float, rng: np.random.Generator) -> Observation:
    """The object alone on the white table, under a lamp of its own. Only the middle of the photo is
    rendered."""
    posed = replace(body, pose=rigid(translation=TABLE_SPOT) @ turn("z", yaw))
    scene = _stage([posed], TABLE_SPOT, WHITE, Light((0.2, 0.3, 2.5), radius=0.3, focus=TABLE_SPOT))
    middle = replace(
        COLOR_CAMERA, width=440, height=400, cx=COLOR_CAMERA.cx - 394, cy=COLOR_CAMERA.cy - 130
    )
    return sense_rgbd(scene, DEPTH_CAMERA, TRANSFORM_CAMERA_TO_WORLD, rng, color_camera=middle)


def _stage(bodies: Sequence[Body], spot: np.ndarray, material: Material, lamp: Light) -> Scene:
    size = (0.9, 1.3) if spot[2] else (4.0, 4.0)
    top = sheet(*size)
    assert top.uv is not None
    top = replace(top, uv=top.uv * size)
    floor = Body(sheet(8, 8), GREY, rigid(translation=(0, 0, -0.001)), kind=Kind.BACKGROUND)
    return Scene(
        [
            floor,
            Body(
                top, material, rigid(translation=spot + np.array([0.08, 0, 0])), kind=Kind.SURFACE
            ),
            *bodies,
        ],
        [lamp],
    )


def _scatter(bodies: Sequence[Body], spot: np.ndarray, rng: np.random.Generator) -> list[Body]:
    """At random places and yaws, none touching or hiding another."""
    reach = np.array([0.08, 0.1]) if len(bodies) == 1 else np.array([0.22, 0.36])
    placed: list[Body] = []
    misses = 0
    while len(placed) < len(bodies):
        pose = rigid(translation=spot + np.append(rng.uniform(-reach, reach), 0)) @ turn(
            "z", rng.uniform(0, 2 * np.pi)
        )
        body = replace(bodies[len(placed)], pose=pose)
        if not any(_interfere(body, other) for other in placed):
            placed.append(body)
        elif (misses := misses + 1) % 50 == 0:
            placed = []
            reach = reach * 1.03
    return placed


def _interfere(first: Body, second: Body) -> bool:
    """Whether their footprints come within 2 cm, or their outlines overlap in the image."""
    corners = 0.01 * np.array([(-1, -1, 0), (-1, 1, 0), (1, -1, 0), (1, 1, 0)])
    grown = [
        (body.vertices[:: 1 + len(body.vertices) // 300, None] + corners).reshape(-1, 3)
        for body in (first, second)
    ]
    seen = [transform_points(inverse(TRANSFORM_CAMERA_TO_WORLD), points) for points in grown]
    for shapes in (
        [points[:, :2] for points in grown],
        [points[:, :2] / points[:, 2:] for points in seen],
    ):
        if (
            cv2.intersectConvexConvex(
                *(cv2.convexHull(1000 * shape.astype(np.float32)) for shape in shapes)
            )[0]
            > 0
        ):
            return True
    return False


def board_before(
    body: Body, eye: np.ndarray, level: float, rng: np.random.Generator, material: Material = BOARD
) -> Body:
    """An upright board, 3 cm before the object, that hides its left, right or lower half from an
    eye that faces +x."""
    toward = body.vertices.mean(axis=0) - eye
    reach = np.ptp(body.vertices, axis=0).max() / np.linalg.norm(toward)
    slopes = np.linspace(-reach, reach, 80)
    directions = (
        np.stack(np.meshgrid(slopes, slopes, [1.0]), axis=-1).reshape(-1, 3)
        @ basis_about(unit(toward)).T
    )
    directions = directions[Scene([body]).caster.cast(make_rays(eye, directions)).instances > 0]
    x = body.vertices[:, 0].min() - 0.03
    _, y, z = (eye + directions * (x - eye[0]) / directions[:, :1]).T
    left = y.max() + 0.02
    right = y.min() - 0.02
    top = z.max() + 0.02
    halves = (left, np.median(y), top), (np.median(y), right, top), (left, right, np.median(z))
    left, right, top = halves[rng.integers(3)]
    pose = rigid(translation=(x - 0.002, (left + right) / 2, level))
    return Body(box(0.004, left - right, top - level), material, pose, "board")
