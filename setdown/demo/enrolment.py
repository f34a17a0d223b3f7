"""Teaching the demo's robot some of the things on its table."""

from pathlib import Path

import numpy as np

from recognition.library import Library
from setdown.simulation.robot.enrolment import enroll_bodies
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
    library = Library(folder, create=True)
    enroll_bodies(_things(scene), scene, sensor, TURNS, np.random.default_rng(seed), library)
    return library


def _things(scene: Scene) -> list[Body]:
    """The largest that a hand could hold, one of each name."""
    standing = [body for body in scene.clutter if body.kind == Kind.STANDING and body.name]
    standing = [body for body in standing if np.ptp(body.vertices, axis=0).max() < LARGEST_NAMED]
    by_name = {body.name: body for body in sorted(standing, key=lambda body: body.mass)}
    return sorted(by_name.values(), key=lambda body: -body.mass)[:NAMED]
