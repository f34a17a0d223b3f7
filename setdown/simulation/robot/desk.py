"""A plain desk with the simulated arm at it, seen by an exact camera."""

from dataclasses import replace

import numpy as np

from clutter_perception.camera import Camera
from clutter_perception.geometry import inverse, rigid
from placement_planner.motion.planner import Spot
from placement_planner.motion.scan import SegmentedScan
from setdown.simulation.meshes import box
from setdown.simulation.robot.direct_arm import DirectArm
from setdown.simulation.robot.sensors import look_exactly
from setdown.simulation.robot.world_description import BASE_DROP
from setdown.simulation.scene import Body, Kind, Scene
from setdown.simulation.table import Table
from setdown.simulation.views import look_at

TOP = 0.75
CAMERA = Camera(256, 192, 190.0, 190.0, 127.5, 95.5)
EYE = look_at((0.05, 0.35, TOP + 0.8), (0.45, 0.0, TOP))
BASE = rigid(translation=(0.0, 0.0, TOP - BASE_DROP))
"""Poses in the world."""


def block(x: float, y: float, size: tuple[float, float, float], z: float = 0.0) -> Body:
    """A box whose base is `z` metres over the desk."""
    return Body(box(*size), pose=rigid(translation=(x, y, TOP + z)))


def desk(*clutter: Body) -> Scene:
    pose = rigid(translation=(0.6, 0.0, TOP - 0.03))
    top = Body(box(0.7, 1.0, 0.03), pose=pose, kind=Kind.SURFACE)
    return Scene([top, *clutter], table=Table.build("rectangle", (0.7, 1.0), TOP, 0.03, 0.25))


def spot(x: float = 0.42, y: float = 0.1, yaws: tuple[float, ...] = (0.0,)) -> Spot:
    return Spot(rigid(translation=(x, y, BASE_DROP)), yaws)


def exact_scan(scene: Scene, arm: DirectArm, base: np.ndarray = BASE) -> SegmentedScan:
    """With true labels, and with the up that gravity gives. `base` is where the robot takes
    itself to be."""
    frame, segmentation = look_exactly(scene, CAMERA, EYE)
    gravity = arm.world.model.opt.gravity
    up = -gravity / np.linalg.norm(gravity) @ EYE[:3, :3]
    frame = replace(frame, stamp_ns=round(arm.now() * 1e9), up=up)
    return SegmentedScan(frame, segmentation, inverse(base) @ EYE, arm.joints().positions)
