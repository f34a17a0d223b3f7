"""Teaching a simulated robot some objects with its own sensor."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace

import numpy as np

from clutter_perception.geometry import rigid
from recognition.enrolment import NoObject, cut_out_object, overall_size
from recognition.library import Library, Size
from recognition.view import View
from setdown.simulation.meshes import turn
from setdown.simulation.robot.sensors import observe
from setdown.simulation.scene import Body, Kind, Scene


def enroll_bodies(
    things: Sequence[Body],
    scene: Scene,
    sensor: str,
    turns: np.ndarray,
    rng: np.random.Generator,
    library: Library,
) -> None:
    """Adds each thing under its name. They are seen together in the cleared scene, where they
    stand, turned by each of `turns` radians."""
    found: dict[str, list[tuple[View, Size]]] = {body.name: [] for body in things}
    room = [body for body in scene.bodies if body.kind < Kind.STANDING]
    for angle in turns:
        seen = observe(
            replace(scene, bodies=[*(_turned(body, angle) for body in things), *room]), sensor, rng
        )
        for instance, body in enumerate(things, start=1):
            with suppress(NoObject):
                found[body.name].append(
                    cut_out_object(seen.frame, None, seen.instances == instance)
                )
    for name, cut_outs in found.items():
        if cut_outs:
            library.add(
                name, [view for view, _ in cut_outs], overall_size(size for _, size in cut_outs)
            )


def _turned(body: Body, angle: float) -> Body:
    middle = body.vertices.mean(axis=0)
    return replace(
        body,
        pose=rigid(translation=middle) @ turn("z", angle) @ rigid(translation=-middle) @ body.pose,
    )
