from dataclasses import replace

import numpy as np
import pytest
from scipy.spatial.distance import cdist
from scipy.spatial.transform import Rotation
from support.recognition import need_weights, views_of

from recognition.fused.canonical_crop import portray
from recognition.fused.cues import TURNS, describe_views
from recognition.fused.registration import INDEX_MASK, moved, nearest, register
from recognition.fused.surface_fit import (
    KNOWN_SAMPLES,
    SEEN_SAMPLES,
    compare_surfaces,
    first_pose,
    sample_surface,
)
from recognition.photographs.views import photograph_view


def crop_of(name, number=0):
    return portray(views_of(name)[0][number])


def compared(seen, known):
    views = sample_surface(known, KNOWN_SAMPLES)[None]
    return compare_surfaces(sample_surface(seen, SEEN_SAMPLES), views, [np.eye(3, 4)])


def test_the_nearest_points_are_those_of_a_plain_search():
    points, others = np.random.default_rng(0).random((2, KNOWN_SAMPLES, 3), np.float32)
    distances = cdist(points, others)
    found = distances[np.arange(len(points)), nearest(points, others)]
    assert KNOWN_SAMPLES <= INDEX_MASK + 1
    assert found == pytest.approx(distances.min(axis=1), rel=1e-3)


def test_a_turned_and_shifted_surface_is_brought_back():
    surface = sample_surface(crop_of("crème box"), KNOWN_SAMPLES)
    turn = Rotation.from_euler("xyz", (12, -10, 8), degrees=True).as_matrix()
    points = (surface[:, :3] @ turn.T + (0.006, -0.005, 0.01)).astype(np.float32)
    pose, closeness = register(points, surface, np.eye(3, 4), np.geomspace(0.02, 0.005, 20))
    assert np.abs(moved(points, pose) - surface[:, :3]).max() < 0.001
    assert closeness > 0.95


@pytest.mark.parametrize("turns", range(TURNS))
def test_the_first_pose_undoes_a_templates_quarter_turns(turns):
    numbers = np.arange(16).reshape(4, 4)
    places = 0.01 * np.argwhere(numbers >= 0)[:, ::-1]
    cosines = numbers.reshape(-1, 1) == np.rot90(numbers, turns).ravel()
    assert first_pose(places, places, cosines, turns) == pytest.approx(np.eye(3, 4), abs=1e-6)


def test_a_thing_fits_its_own_view_and_not_one_in_other_proportions():
    known, seen = crop_of("tea 1/2"), crop_of("tea 1/2", 1)
    middle = seen.points.mean(axis=0)
    other = replace(seen, points=middle + (seen.points - middle) * (1.4, 0.75, 1))
    own, foreign = compared(seen, known), compared(other, known)
    assert own[1] > 0.9 > 0.8 > foreign[1]
    assert own[4] < 0.02 < foreign[4]


@pytest.mark.parametrize("count", [1, 3])
def test_a_view_of_hardly_any_readings_gives_finite_features(count):
    whole = crop_of("ball")
    scant = replace(whole, points=whole.points[:count])
    assert np.isfinite([compared(scant, whole), compared(whole, scant)]).all()


def test_a_photograph_has_no_surface_and_twice_the_turns():
    view = views_of("stranger")[0][0]
    scanned = describe_views(need_weights(), [view])
    plain = describe_views(need_weights(), [photograph_view(view.image, view.mask)])
    assert (len(scanned["surfaces"]), len(plain["surfaces"])) == (1, 0)
    assert (scanned["whole_count"], plain["whole_count"]) == (TURNS, 2 * TURNS)
    assert plain["summaries"][0] @ plain["summaries"][TURNS] < 0.99
