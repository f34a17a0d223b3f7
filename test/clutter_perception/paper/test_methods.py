from dataclasses import replace

import numpy as np
import pytest

from clutter_perception.errors import InputError
from clutter_perception.files import read_frame
from clutter_perception.frame import Frame
from clutter_perception.geometry import rigid
from clutter_perception.paper.methods import METHODS, classify, label_scan
from clutter_perception.paper.model import PaperModel
from clutter_perception.paper.ransac import on_level_plane
from clutter_perception.paper.trees import NODE, Trees
from clutter_perception.segmentation import Label, Surface
from clutter_perception.surfaces import find_surfaces
from setdown.simulation.generator import Recipe, random_scene
from setdown.simulation.lidar import sense_sweep
from setdown.simulation.views import paper_view

FIRST_FEATURE = Trees(
    np.array([(0, 0.5, 1, 2, 0), (-1, 0, 0, 0, 0), (-1, 0, 0, 0, 1)], NODE), np.array([0])
)
ECHO = PaperModel({"all": FIRST_FEATURE, "robot": FIRST_FEATURE})
"""It calls a point surface if its first feature is 1."""
SURFACE = Surface(rigid(translation=(1, 0, 0.7)), 1.0)


def patch(low, high, count, seed=0):
    return np.random.default_rng(seed).uniform(low, high, (count, 3))


def frame_of(*parts):
    points = np.vstack(parts).astype(np.float32)
    return Frame(
        points, origin=np.array([0.0, 0.0, 1.2]), up=np.array([0.0, 0.0, 1.0]), floor_level=0.0
    )


def test_the_ransac_step_turns_surface_off_the_plane_into_clutter():
    points = np.vstack(
        [patch((0, 0, -0.01), (1, 1, 0.01), 700), patch((0, 0, 0.15), (1, 1, 0.16), 300)]
    )
    features = np.ones((1000, 35))
    assert (classify(points, features, "schuster-all", ECHO) == 1).all()
    assert (classify(points, features, "schuster", ECHO) == (np.arange(1000) < 700)).all()


def test_the_plane_must_be_level_and_have_40_percent_support():
    rng = np.random.default_rng(0)
    table, wall = patch((0, 0, 0), (1, 1, 0.001), 450), patch((1, 0, 0.2), (1.001, 1, 2), 550)
    assert (on_level_plane(np.vstack([table, wall]), rng) == (np.arange(1000) < 450)).all()
    assert on_level_plane(np.vstack([table[:150], wall]), rng).all()


def test_the_robots_version_removes_isolated_clutter_and_keeps_clusters():
    points = np.column_stack([np.indices((20, 20)).reshape(2, -1).T * 0.03, np.zeros(400)])
    features = np.ones((400, 35))
    features[[42, 250, 251, 270]] = 0
    assert np.flatnonzero(classify(points, features, "schuster-robot", ECHO) <= 0.5).tolist() == [
        250,
        251,
        270,
    ]


def test_the_baseline_finds_what_stands_and_misses_what_lies_flat():
    parts = {
        "table": patch((0.6, -0.4, 0.699), (1.4, 0.2, 0.701), 6000),
        "paper": patch((0.9, -0.1, 0.701), (1.1, 0.1, 0.702), 500),
        "dense box": patch((1.2, 0.0, 0.8), (1.3, 0.1, 0.801), 9000),
        "chair": patch((0.6, 0.55, 0.699), (0.7, 0.65, 0.701), 200),
        "speck": np.array([[0.7, -0.3, 0.95]]),
        "floor": patch((0, -1, 0), (2, 1, 0.001), 9000),
    }
    labels = label_scan(frame_of(*parts.values()), SURFACE, "baseline")[0]
    found = np.split(labels, np.cumsum([len(part) for part in parts.values()])[:-1])
    assert [set(each) for each in found] == [{1}, {1}, {2}, {0}, {0}, {0}]


def test_a_scan_with_no_colour_is_refused_by_the_methods_that_need_it():
    frame = frame_of(patch((0.6, -0.4, 0.699), (1.4, 0.4, 0.701), 3000), np.full((5, 3), np.nan))
    labels = label_scan(frame, SURFACE, "schuster-range")[0]
    assert (labels > 0).tolist() == [True] * 3000 + [False] * 5
    with pytest.raises(InputError, match="no colour"):
        label_scan(frame, SURFACE, "schuster")
    with pytest.raises(InputError, match="serves schuster-range"):
        label_scan(
            replace(frame, colors=np.ones((3005, 3), np.uint8)), SURFACE, "schuster", PaperModel({})
        )


@pytest.fixture(scope="module")
def sweeps():
    scenes = [
        random_scene(seed, Recipe(0.35, 0.74, "rectangle", glass=False, clear=False))
        for seed in range(3)
    ]
    return [sense_sweep(scene, paper_view(scene), np.random.default_rng(0)) for scene in scenes]


@pytest.mark.parametrize("method", METHODS)
def test_the_shipped_weights_tell_surface_from_clutter_on_new_tables(sweeps, method):
    results = [label_scan(seen.frame, find_surfaces(seen.frame)[0], method) for seen in sweeps]
    labels, votes = np.hstack(results)
    truth = np.concatenate([seen.truth for seen in sweeps])
    assert (labels[truth == 1] == Label.SURFACE).mean() + (
        labels[truth > 1] == Label.CLUTTER
    ).mean() > 1.3
    assert ((votes > 0.5) == (labels == Label.SURFACE)).all()


def test_schuster_finds_the_table_in_the_authors_own_scan(data):
    frame, truth = read_frame(data / "desks/cody/cloud.pcd"), np.load(data / "desks/cody/truth.npy")
    labels = label_scan(frame, find_surfaces(frame)[0], "schuster")[0]
    assert (labels[truth == 1] == Label.SURFACE).mean() > 0.7
    assert (labels[truth == 2] == Label.CLUTTER).mean() > 0.4
