"""Views of a mesh from all round, for a library."""

from dataclasses import replace

import numpy as np

from clutter_perception.camera import Camera
from clutter_perception.errors import InputError
from clutter_perception.geometry import inverse, rigid, transform_points
from recognition.boxes import fit_box
from recognition.enrolment import LARGEST_OBJECT
from recognition.library import Size
from recognition.view import View, crop_camera, window_round
from setdown.simulation.color_camera import Optics, develop, look_through
from setdown.simulation.scene import Body, Light, Scene
from setdown.simulation.shading import shade
from setdown.simulation.views import look_at

RINGS = {88: 1, 60: 8, 30: 12, 0: 12, -35: 8, -65: 4, -88: 1}
"""How many views are taken at each elevation, in degrees. Objects are mostly seen as they stand,
from above."""
DISTANCE = 0.9
"""Metres, for all but large objects."""
FOCAL = 900.0
PIXELS_ACROSS = (90, 220)
"""The least and the most that the object's bounding sphere may span."""
SMALLEST_OBJECT = 0.005
BACKDROP = 0.4
"""Its linear radiance."""
OPTICS = Optics(blur=0.6, noise=0.0, vignette=0.0, exposure=1.4)


def render_views(body: Body) -> tuple[list[View], Size]:
    """The views, and the size of the body as it stands with z up."""
    low = body.vertices.min(axis=0)
    high = body.vertices.max(axis=0)
    if not SMALLEST_OBJECT <= (high - low).max() <= LARGEST_OBJECT:
        raise InputError(
            f"the mesh is {(high - low).max():g} units across, but must be in metres "
            f"and from {SMALLEST_OBJECT:g} to {LARGEST_OBJECT:g} across; "
            "give the metres in one unit with --mesh-scale (0.001 for millimetres)"
        )
    scene = Scene([replace(body, pose=rigid(translation=-(low + high) / 2) @ body.pose)])
    radius = float(np.linalg.norm(scene.bodies[0].vertices, axis=1).max())
    distance = max(DISTANCE, 4 * radius)
    across = np.clip(2 * radius * FOCAL / distance, *PIXELS_ACROSS)
    side = 2 * int(across / 2) + 48
    focal = float(across * distance / (2 * radius))
    camera = Camera(side, side, focal, focal, (side - 1) / 2, (side - 1) / 2)
    views = []
    for degrees, count in RINGS.items():
        for azimuth in 2 * np.pi * np.arange(count) / count:
            up = np.sin(np.radians(degrees))
            out = np.cos(np.radians(degrees))
            eye = distance * np.array([out * np.cos(azimuth), out * np.sin(azimuth), up])
            views.append(_render(scene, camera, look_at(eye, np.zeros(3))))
    # A sheet shows nothing from its edge.
    views = [view.cropped() for view in views if len(view.points) >= 30]
    if not views:
        raise InputError("the mesh shows no surface from any side")
    return views, size_of(body)


def size_of(body: Body) -> Size:
    """Length, width and height in metres, as it stands with z up."""
    box = fit_box(body.vertices, np.array([0.0, 0.0, 1.0]), strays=0.0)
    length, width, height = box.size.tolist()
    return length, width, height


def _render(scene: Scene, camera: Camera, transform_camera_to_world: np.ndarray) -> View:
    """Lit softly from above the camera, before a plain backdrop."""
    rng = np.random.default_rng(0)
    shape = (camera.height, camera.width)
    lamp = Light(
        transform_camera_to_world[:3] @ (0.3, -1.0, -0.5, 1.0),
        (0.6, 0.6, 0.6),
        radius=0.6,
        focus=np.zeros(3),
    )
    lit = replace(scene, lights=[lamp], ambient=(0.7, 0.7, 0.7))
    vars(lit)["caster"] = scene.caster
    # Rays are cast only where the mesh is, which is about half of the picture.
    corners = camera.project(
        transform_points(inverse(transform_camera_to_world), scene.bodies[0].hull())
    )
    window = window_round(corners, camera, margin=2)
    mask = np.zeros(shape, bool)
    radiance = np.full((*shape, 3), BACKDROP, np.float32)
    close = crop_camera(camera, window)
    own = mask[window]
    sight = look_through(lit, close, transform_camera_to_world)
    own[:] = sight.instances.reshape(own.shape) > 0
    radiance[window][own] = shade(lit, sight, own.shape, rng)[own]
    points = close.back_project(sight.distances.reshape(own.shape))[::2, ::2][own[::2, ::2]]
    return View(
        develop(radiance, OPTICS, rng),
        mask,
        points,
        camera,
        transform_camera_to_world[2, :3],
        rendered=True,
    )
