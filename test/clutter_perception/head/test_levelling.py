import numpy as np
import pytest

from clutter_perception.errors import InputError
from clutter_perception.frame import Frame
from clutter_perception.geometry import inverse, transform_points
from clutter_perception.head.levelling import LevellingSettings, level
from clutter_perception.messages.transforms import TransformTree
from setdown.simulation.generator import Recipe, random_scene
from setdown.simulation.lidar import sense_sweep
from setdown.simulation.meshes import turn
from setdown.simulation.views import paper_view


@pytest.fixture(scope="module")
def leaning():
    """A sweep from a head that leans, the head's pose, and which points are of the table."""
    scene = random_scene(3, Recipe(clutter=0.1, height=0.75))
    pose = paper_view(scene) @ turn("y", 0.15) @ turn("x", -0.1)
    seen = sense_sweep(scene, pose, np.random.default_rng(0))
    return Frame(seen.frame.points, origin=seen.frame.origin, frame_id="head"), pose, seen.truth > 0


def test_by_tf(leaning):
    frame, pose, _ = leaning
    tree = TransformTree()
    tree.add("base_link", "head", pose)
    assert level(frame, LevellingSettings(), tree.lookup).up == pytest.approx(pose[2, :3])


@pytest.mark.parametrize("level_by", ["floor", "tf"])
def test_by_the_floor_which_also_stands_in_for_missing_tf(leaning, level_by):
    frame, pose, _ = leaning
    levelled = level(frame, LevellingSettings(level_by), TransformTree().lookup)
    assert levelled.up == pytest.approx(pose[2, :3], abs=0.01)
    assert levelled.floor_level == pytest.approx(-pose[2, 3], abs=0.015)


def test_a_table_is_not_taken_for_the_floor(leaning):
    frame, _, of_table = leaning
    assert (
        level(
            Frame(frame.points[of_table]), LevellingSettings("floor"), TransformTree().lookup
        ).floor_level
        is None
    )


@pytest.mark.parametrize("order", [1, -1])
def test_by_three_points_in_either_order(leaning, order):
    frame, pose, _ = leaning
    points = transform_points(inverse(pose), np.array([[1.0, 0, 0], [2, 0.5, 0], [1, 1, 0]]))[
        ::order
    ]
    levelled = level(
        frame,
        LevellingSettings("points", floor_points=tuple(points.ravel())),
        TransformTree().lookup,
    )
    assert (*levelled.up, levelled.floor_level) == pytest.approx((*pose[2, :3], -pose[2, 3]))


@pytest.mark.parametrize("points", [(0.0,) * 9, (0.0, 0, 0, 1, 0, 0, 2, 0.02, 0), (1.0, 2.0)])
def test_points_that_fix_no_plane_are_refused(points):
    with pytest.raises(InputError, match="floor_points"):
        LevellingSettings("points", floor_points=points)
