"""Four generated objects, their library, and simulated looks at them on a table."""

from dataclasses import replace
from functools import cache

import cv2
import numpy as np
import pytest

from clutter_perception.camera import Camera
from clutter_perception.geometry import rigid
from clutter_perception.segmentation import Label, Segmentation, Surface
from recognition.enrolment import cut_out_object, overall_size
from recognition.library import Library
from setdown.simulation.depth_camera import DepthSensor, sense_rgbd
from setdown.simulation.materials import Material
from setdown.simulation.meshes import box, cylinder, sheet, sphere, turn
from setdown.simulation.scene import Body, Kind, Scene
from setdown.simulation.views import look_at

CAMERA = Camera(400, 300, 520.0, 520.0, 199.5, 149.5)
POSE = look_at((-0.42, 0, 1.2), (0, 0, 0.74))
HEIGHT = 0.7


def print_(seed, color):
    """Blotches of a colour on white."""
    noise = cv2.GaussianBlur(np.random.default_rng(seed).normal(size=(160, 160)), (0, 0), 4)
    return np.where(noise[..., None] > 0, np.uint8(color), np.uint8(240))


BODIES = {
    "crème box": Body(box(0.13, 0.1, 0.05), Material(texture=print_(1, (170, 20, 20)))),
    "tea 1/2": Body(cylinder(0.045, 0.11), Material(texture=print_(2, (20, 30, 150)))),
    "ball": Body(sphere(0.04), Material((0.1, 0.7, 0.15))),
    "stranger": Body(box(0.16, 0.03, 0.13), Material((0.9, 0.7, 0.1))),
    "small crème box": Body(box(0.085, 0.065, 0.033), Material(texture=print_(1, (170, 20, 20)))),
}
ENROLLED = ["crème box", "tea 1/2", "ball"]


@cache
def see(*placed, color_camera=None, seed=0):
    """The observation of (name, x, y, degrees[, z]) objects, and its true segmentation. Instances
    start at 2."""
    table = Body(
        sheet(1.0, 1.2),
        Material((0.6, 0.55, 0.5)),
        rigid(translation=(0, 0, HEIGHT)),
        kind=Kind.SURFACE,
    )
    bodies = [
        replace(
            BODIES[name],
            pose=rigid(translation=(x, y, HEIGHT + sum(z))) @ turn("z", np.radians(degrees)),
        )
        for name, x, y, degrees, *z in placed
    ]
    sensor = DepthSensor(bow=0.001, grain=6.0)
    seen = sense_rgbd(
        Scene([table, *bodies]),
        CAMERA,
        POSE,
        np.random.default_rng(seed),
        sensor,
        color_camera=color_camera,
    )
    labels = np.minimum(seen.truth, Label.CLUTTER) * np.isfinite(seen.frame.points[..., 2])
    surface = Surface(np.linalg.inv(POSE) @ table.pose, 1.2)
    return seen, Segmentation(
        (surface,), labels.astype(np.uint8), (labels == Label.SURFACE).astype(np.float32)
    )


@cache
def views_of(name):
    shots = (see((name, 0, 0, degrees), seed=1) for degrees in (0, 30))
    views, sizes = zip(
        *(cut_out_object(seen.frame, segmentation) for seen, segmentation in shots), strict=True
    )
    return views, overall_size(sizes)


def make_library(folder):
    library = Library(folder, create=True)
    for name in ENROLLED:
        library.add(name, *views_of(name))
    return library


def names_by_body(detections, seen):
    """For each detection, the index of the body that it lies on and its name."""
    return sorted(
        (
            (int(np.bincount(seen.instances.ravel()[each.indices]).argmax()) - 2, each.name)
            for each in detections
        ),
        key=str,
    )


def write_view(folder, seen, mask=None):
    """As an RGB-D folder."""
    folder.mkdir(parents=True)
    cv2.imwrite(str(folder / "rgb.png"), seen.frame.photo.image[..., ::-1])
    cv2.imwrite(
        str(folder / "depth.png"),
        np.rint(1000 * np.nan_to_num(seen.frame.points[..., 2])).astype(np.uint16),
    )
    camera = seen.frame.photo.camera
    matrix = f"camera_matrix: {{rows: 3, cols: 3, data: {camera.matrix.ravel().tolist()}}}"
    (folder / "camera.yaml").write_text(
        f"image_width: {camera.width}\nimage_height: {camera.height}\n{matrix}\n"
    )
    if mask is not None:
        cv2.imwrite(str(folder / "mask.png"), 255 * mask.astype(np.uint8))
    return folder


def need_weights():
    return _network() or pytest.skip(
        "needs DINOv2's weights, which are not cached and cannot be fetched"
    )


def need_sam():
    from clutter_perception.backbone.weights import MissingWeights, load_weights
    from recognition.photographs.cutter import SAM

    try:
        load_weights("", SAM)
    except MissingWeights:
        pytest.skip("needs SAM's weights, which are not cached and cannot be fetched")


@cache
def _network():
    from clutter_perception.backbone.weights import MissingWeights
    from recognition.fused.cues import load_network

    try:
        return load_network("")
    except MissingWeights:
        return None
