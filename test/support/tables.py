"""Small composed scenes, whose every part a test can name."""

from dataclasses import replace

import numpy as np

from clutter_perception.camera import Camera
from clutter_perception.geometry import inverse, rigid, transform_points
from clutter_perception.segmentation import Segmentation, Surface
from setdown.simulation.depth_camera import STRUCTURED_LIGHT, DepthSensor, sense_rgbd
from setdown.simulation.materials import Material
from setdown.simulation.meshes import box, sheet, turn
from setdown.simulation.scene import Body, Kind, Scene
from setdown.simulation.views import look_at

CAMERA = Camera(400, 300, 330.0, 330.0, 199.5, 149.5)
EXACT = DepthSensor(0, 4, 0, 0, 0, 0, 1e-6, 0, 1e-9, 0, 1e-9, 0)
HEIGHT = 0.7
WOOD, WHITE, BLUE = (
    Material((0.72, 0.55, 0.36)),
    Material((0.93, 0.93, 0.96)),
    Material((0.15, 0.25, 0.7)),
)


def slab(x, y, z, material=WOOD, kind=Kind.SURFACE):
    """A box between two values on each axis."""
    mesh = box(x[1] - x[0], y[1] - y[0], z[1] - z[0]).at(np.mean(x), np.mean(y), z[0])
    return Body(mesh, material, kind=kind)


def top(x=(0.4, 1.0), y=(-0.4, 0.4), height=HEIGHT, material=WOOD):
    return slab(x, y, (height - 0.025, height), material)


def block(x, y, tall, material=BLUE, on=HEIGHT):
    return slab(x, y, (on, on + tall), material, Kind.STANDING if tall > 0.03 else Kind.FLAT)


def paper(x, y, size=(0.21, 0.297), yaw=0.3, material=WHITE):
    return Body(
        sheet(*size),
        material,
        rigid(translation=(x, y, HEIGHT + 2e-4)) @ turn("z", yaw),
        kind=Kind.FLAT,
    )


def floor(color=(0.35, 0.37, 0.4)):
    return Body(sheet(12, 12), Material(color), kind=Kind.BACKGROUND)


def wall(x):
    return slab((x, x + 0.1), (-4, 4), (0, 2.6), Material((0.85, 0.85, 0.8)), Kind.BACKGROUND)


def look(
    *bodies,
    eye=(0.0, 0.0, 1.35),
    target=(0.7, 0.0, HEIGHT),
    sensor=STRUCTURED_LIGHT,
    seed=0,
    levelled=False,
):
    """Unless `levelled`, the frame is like a file's: it does not know which way is up."""
    seen = sense_rgbd(
        Scene(bodies), CAMERA, look_at(eye, target), np.random.default_rng(seed), sensor
    )
    return seen if levelled else replace(seen, frame=replace(seen.frame, up=None, floor_level=None))


def with_picture(frame, image):
    """The RGB-D frame, with another colour image."""
    image = np.ascontiguousarray(image)
    return replace(frame, colors=image, photo=replace(frame.photo, image=image))


def in_world(seen, points):
    return transform_points(seen.transform_cloud_to_world, np.asarray(points))


def in_cloud(seen, points):
    return transform_points(inverse(seen.transform_cloud_to_world), np.asarray(points, float))


def true_segmentation(seen):
    """What a perfect segmenter would say of a table at the usual height."""
    level = np.abs(in_world(seen, seen.frame.points)[..., 2] - HEIGHT) < 0.008
    labels = np.where(seen.truth == Kind.SURFACE, level, 2 * (seen.truth > Kind.SURFACE))
    labels = (labels * np.isfinite(seen.frame.points[..., 0])).astype(np.uint8)
    surface = Surface(
        inverse(seen.transform_cloud_to_world) @ rigid(translation=(0.7, 0, HEIGHT)), 0.5
    )
    return Segmentation((surface,), labels, (labels == 1).astype(np.float32))
