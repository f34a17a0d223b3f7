"""Teaching the demo's robot some of the things on its table."""

from contextlib import suppress
from dataclasses import replace
from pathlib import Path

import numpy as np

from clutter_perception.geometry import rigid
from recognition.enrolment import NoObject, cut_out_object, overall_size
from recognition.library import Library, Size
from recognition.view import View
from setdown.simulation.meshes import turn
from setdown.simulation.robot.sensors import observe
from setdown.simulation.scene import Body, Kind, Scene

METHOD = "histogram"
"""It needs no download. Most generated things are plain, so they have no keypoints, and VFH gives a
stranger the name of whatever has its shape."""
NAMED = 6
"""How many of the table's things are enrolled. The others are strangers."""
LARGEST_NAMED = 0.3
TURNS = np.radians([45, 135, 225, 315])


def enroll_things(scene: Scene, sensor: str, seed: int, folder: Path) -> Library:
    """The robot's own sensor sees them on the cleared table, turned four ways other than they will
    stand."""
    things = _things(scene)
    rng = np.random.default_rng(seed)
    found: dict[str, list[tuple[View, Size]]] = {body.name: [] for body in things}
    room = [body for body in scene.bodies if body.kind < Kind.STANDING]
    for angle in TURNS:
        seen = observe(
            replace(scene, bodies=[*(_turned(body, angle) for body in things), *room]), sensor, rng
        )
        for instance, body in enumerate(things, start=1):
            with suppress(NoObject):
                found[body.name].append(
                    cut_out_object(seen.frame, None, seen.instances == instance)
                )
    library = Library(folder, create=True)
    for name, cut_outs in found.items():
        if cut_outs:
            library.add(
                name, [view for view, _ in cut_outs], overall_size(size for _, size in cut_outs)
            )
    return library


def _things(scene: Scene) -> list[Body]:
    """The largest that a hand could hold, one of each name."""
    standing = [body for body in scene.clutter if body.kind == Kind.STANDING and body.name]
    standing = [body for body in standing if np.ptp(body.vertices, axis=0).max() < LARGEST_NAMED]
    by_name = {body.name: body for body in sorted(standing, key=lambda body: body.mass)}
    return sorted(by_name.values(), key=lambda body: -body.mass)[:NAMED]


def _turned(body: Body, angle: float) -> Body:
    middle = body.vertices.mean(axis=0)
    return replace(
        body,
        pose=rigid(translation=middle) @ turn("z", angle) @ rigid(translation=-middle) @ body.pose,
    )
