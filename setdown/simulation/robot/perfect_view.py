"""What a sensor without noise, and with the best of views, would see of one surface."""

from dataclasses import replace

import numpy as np

from clutter_perception.camera import Camera
from clutter_perception.frame import Frame
from clutter_perception.geometry import inverse, rigid
from clutter_perception.segmentation import Segmentation
from setdown.simulation.meshes import sheet, turn
from setdown.simulation.robot.sensors import look_exactly
from setdown.simulation.scene import Body, Kind, Scene
from setdown.simulation.table import Table
from setdown.simulation.views import look_at

OVERHEAD = Camera(720, 720, 800.0, 800.0, 359.5, 359.5)
FRONTAL = Camera(960, 720, 300.0, 300.0, 479.5, 359.5)


def perfect_view(scene: Scene, surface: Table) -> tuple[Frame, Segmentation, np.ndarray]:
    """Exact depth and labels, and `transform_camera_to_world`.

    A table or a container's floor is seen from 2.2 m over it. A board is seen from 35 cm
    before it and just under its ceiling, which then hides nothing.
    """
    if scene.cabinet is not None:
        height = surface.height + scene.cabinet.headroom(surface) - 0.005
        front = surface.outline[:, 0].min()
        to_world = look_at((front - 0.35, 0.0, height), surface.center)
        bodies = [_demoted(body, surface) for body in scene.bodies]
        camera = FRONTAL
    else:
        to_world = rigid(translation=(0.5, 0.0, surface.height + 2.2)) @ turn("x", np.pi)
        bodies = [_demoted(body, surface) for body in scene.bodies if body.kind != Kind.BACKGROUND]
        if scene.container is not None:
            floor = sheet(*np.ptp(surface.outline, axis=0)).at(*surface.center).at(0, 0, 1e-4)
            bodies.append(Body(floor, kind=Kind.SURFACE))
        camera = OVERHEAD
    frame, segmentation = look_exactly(
        replace(scene, bodies=bodies, table=surface), camera, to_world
    )
    (seen,) = segmentation.surfaces
    center = inverse(to_world) @ rigid(translation=surface.center)
    seen = replace(seen, transform_surface_to_cloud=center, is_object=scene.container is not None)
    return frame, replace(segmentation, surfaces=(seen,)), to_world


def _demoted(body: Body, surface: Table) -> Body:
    """Any other surface is background."""
    is_other = body.kind == Kind.SURFACE and abs(body.vertices[0, 2] - surface.height) > 1e-3
    return replace(body, kind=Kind.BACKGROUND) if is_other else body
