"""Where the simulated robot's sensors are, and what they see of a generated scene."""

import numpy as np

from clutter_perception.camera import Camera
from clutter_perception.frame import Frame
from clutter_perception.geometry import inverse, rigid, transform_points
from clutter_perception.segmentation import Label, Segmentation, Surface
from setdown.simulation.caster import make_rays
from setdown.simulation.depth_camera import sense_rgbd
from setdown.simulation.lidar import sense_sweep
from setdown.simulation.meshes import turn
from setdown.simulation.observation import Observation
from setdown.simulation.scene import Scene
from setdown.simulation.views import KINECT, look_at

SENSORS = ("lidar", "rgbd")
HEAD = np.array([-0.05, 0.0, 0.72])
GAZE = np.array([0.55, 0.0, 0.0])
"""Metres from the robot's middle, at the height of the table top."""
AT_CABINET = np.array([(-0.05, 0.22, 0.42), (0.72, 0.0, 0.08)])
AT_BIN = np.array([(-0.05, 0.0, 1.05), (0.5, 0.0, 0.1)])
"""Likewise the head and its gaze, where it rides on a mast: over the board that it looks at, or
high enough to see over a bin's wall."""
UNDER_CEILING = np.array([(-0.05, 0.22, 0.2), (0.72, 0.0, 0.15)])
OVER_BIN = np.array([(-0.05, 0.0, 1.05), (0.5, 0.0, 0.75)])
"""The views that show the air which the arm needs there."""
HEAD_PITCH = np.radians(15)
"""Of the tilting head's mount, when it looks from `HEAD` at `GAZE`."""
FAR = 5.0
_MOUNT_IN_CAMERA = inverse(look_at(HEAD, GAZE)) @ rigid(translation=HEAD) @ turn("y", HEAD_PITCH)


def camera_pose(scene: Scene) -> np.ndarray:
    if scene.cabinet is not None:
        return view_pose(scene, AT_CABINET)
    is_bin = scene.container is not None and scene.container.name == "bin"
    return view_pose(scene, AT_BIN if is_bin else np.array([HEAD, GAZE]))


def view_pose(scene: Scene, view: np.ndarray) -> np.ndarray:
    """The camera's pose in the world, for a head and its gaze."""
    return look_at(*_over_table(scene, view))


def head_pose(scene: Scene) -> np.ndarray:
    """Of the tilting head's mount, in the world."""
    return camera_pose(scene) @ _MOUNT_IN_CAMERA


def observe(
    scene: Scene, sensor: str, rng: np.random.Generator, pose: np.ndarray | None = None
) -> Observation:
    """From the camera's usual pose, or from another. The tilting head goes with it."""
    pose = camera_pose(scene) if pose is None else pose
    if sensor == "lidar":
        return sense_sweep(scene, pose @ _MOUNT_IN_CAMERA, rng)
    return sense_rgbd(scene, KINECT, pose, rng)


def look_exactly(
    scene: Scene, camera: Camera, transform_camera_to_world: np.ndarray
) -> tuple[Frame, Segmentation]:
    """True depth and true labels. A ray that meets nothing ends far away."""
    rays = camera.rays()
    to_world = transform_camera_to_world
    found = scene.caster.cast(
        make_rays(to_world[:3, 3], transform_points(rigid(to_world[:3, :3]), rays))
    )
    depth = np.minimum(found.distances, FAR).reshape(rays.shape[:2])
    labels = (
        np.minimum(scene.kinds[found.instances], Label.CLUTTER)
        .astype(np.uint8)
        .reshape(depth.shape)
    )
    surface = Surface(inverse(to_world) @ rigid(translation=_over_table(scene, GAZE)), 1.0)
    return Frame.from_depth(depth, None, camera), Segmentation(
        (surface,), labels, (labels == Label.SURFACE) * np.float32(1)
    )


def _over_table(scene: Scene, place: np.ndarray) -> np.ndarray:
    assert scene.table is not None
    return place + np.array([0.0, 0.0, scene.table.height])
