import pickle

import numpy as np
import pytest
from sklearn.ensemble import AdaBoostClassifier
from sklearn.tree import DecisionTreeClassifier

from clutter_perception.errors import InputError
from clutter_perception.paper import training
from clutter_perception.paper.features import ALL, COLOR
from clutter_perception.paper.model import FORMAT, PaperModel
from clutter_perception.paper.scan import LevelledScan
from clutter_perception.paper.training import (
    Samples,
    balance,
    fit_boosted,
    fit_tree,
    training_points,
)

FEATURES = np.random.default_rng(0).normal(size=(900, 35)).astype(np.float32)
IS_SURFACE = FEATURES[:, 3] + FEATURES[:, 8] - FEATURES[:, 20] ** 2 > -0.5
TRAIN, TEST = slice(0, 300), slice(300, None)


@pytest.fixture(scope="module")
def boosted():
    return fit_boosted(FEATURES[TRAIN], IS_SURFACE[TRAIN], COLOR, seed=0)


def test_the_stored_ensemble_decides_as_scikit_learn_does(boosted):
    reference = AdaBoostClassifier(
        DecisionTreeClassifier(max_depth=1), n_estimators=100, random_state=0
    )
    if reference.get_params().get("algorithm") == "SAMME.R":
        reference.set_params(algorithm="SAMME")
    expected = reference.fit(FEATURES[TRAIN, COLOR], IS_SURFACE[TRAIN]).predict(
        FEATURES[TEST, COLOR]
    )
    assert ((boosted.vote(FEATURES[TEST]) > 0.5) == expected).all()


def test_the_stored_tree_gives_scikit_learns_probabilities():
    reference = DecisionTreeClassifier(
        max_depth=25, min_samples_split=10, ccp_alpha=training.ROBOT_PRUNING, random_state=0
    ).fit(FEATURES[TRAIN], IS_SURFACE[TRAIN])
    found = fit_tree(FEATURES[TRAIN], IS_SURFACE[TRAIN], ALL, seed=0).vote(FEATURES[TEST])
    assert found == pytest.approx(reference.predict_proba(FEATURES[TEST])[:, 1])


def test_each_scan_gives_as_much_clutter_as_surface():
    def scan(number, surface, clutter):
        return Samples(np.full((surface, 35), number), np.full((clutter, 35), -number), True)

    features, is_surface = balance([scan(1, 500, 3), scan(2, 10, 90), scan(3, 50, 0)], total=200)
    assert dict(zip(*np.unique(features[:, 0], return_counts=True), strict=True)) == {
        -2: 50,
        -1: 50,
        1: 50,
        2: 50,
    }
    assert (is_surface == (features[:, 0] > 0)).all()
    with pytest.raises(InputError, match="both surface and clutter"):
        balance([scan(3, 50, 0)], total=200)


def test_points_on_the_edges_of_labels_are_left_out():
    x = np.linspace(-0.15, 0.15, 301)
    points = np.column_stack([x, 0 * x, 0 * x])
    scan = LevelledScan(
        np.arange(301),
        points,
        np.array([0.0, 0.0, 1.0]),
        np.zeros((301, 4)),
        np.zeros((301, 2)),
        True,
    )
    surface, clutter = training_points(
        scan, np.select([x < -0.1, x < 0], [0, 1], 2), np.random.default_rng(0)
    )
    assert (x[surface].min(), x[surface].max()) == pytest.approx((-0.09, -0.011), abs=0.0015)
    assert (x[clutter].min(), x[clutter].max()) == pytest.approx((0.01, 0.15), abs=0.0015)


def test_a_model_survives_its_file(boosted, tmp_path):
    PaperModel({"color": boosted}, most_neighbours=0).save(tmp_path / "model")
    model = PaperModel.load(tmp_path / "model")
    assert model.most_neighbours == 0
    assert (model.classifiers["color"].vote(FEATURES) == boosted.vote(FEATURES)).all()


@pytest.mark.parametrize(
    ("field", "value"), [("left", 0), ("right", 10**6), ("feature", 35), ("vote", np.nan)]
)
def test_trees_that_would_loop_or_read_out_of_bounds_are_refused(boosted, tmp_path, field, value):
    nodes = boosted.nodes.copy()
    nodes[field][0] = value
    PaperModel({"color": type(boosted)(nodes, boosted.roots)}).save(tmp_path / "model.npz")
    with pytest.raises(InputError, match="damaged"):
        PaperModel.load(tmp_path / "model.npz")


@pytest.mark.parametrize(
    ("write", "cause"),
    [
        (lambda path: path.write_bytes(pickle.dumps({})), "damaged"),
        (lambda path: path.write_bytes(b""), "damaged"),
        (lambda path: np.savez(path, format=np.array([{}])), "damaged"),
        (lambda path: np.savez(path, format="setdown-unet"), "not a model of the paper"),
        (lambda path: np.savez(path, format=FORMAT.name, version=99), "version 99"),
    ],
)
def test_other_files_are_refused_by_name(tmp_path, write, cause):
    write(tmp_path / "model.npz")
    with pytest.raises(InputError, match=cause):
        PaperModel.load(tmp_path / "model.npz")
