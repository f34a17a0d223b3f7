"""What is a work surface, in files that say nothing of up or the floor."""

from dataclasses import replace

import numpy as np
import pytest
from support.tables import HEIGHT, WOOD, block, floor, look, top, wall

from clutter_perception.geometry import rigid
from clutter_perception.segmentation import Label
from clutter_perception.segmenter import Segmenter, SegmenterSettings
from setdown.simulation.contents import furnishings, household


def segment(seen):
    return Segmenter(SegmenterSettings()).segment(seen.frame)


def moved(bodies, *place):
    return [replace(body, pose=rigid(translation=place) @ body.pose) for body in bodies]


def test_a_wall_is_none_whatever_hangs_on_it():
    picture = block((0.97, 1.0), (-0.2, 0.1), 0.25, WOOD, on=1.1)
    found = segment(look(wall(1.0), floor(), picture, target=(1.0, 0, 1.2)))
    assert found.refusal and not (found.labels == Label.SURFACE).any()


@pytest.mark.parametrize("make", [furnishings.sofa, furnishings.bed])
def test_nor_is_soft_furniture(make):
    bodies = moved(make(np.random.default_rng(3)), 1.3, 0, 0)
    seen = look(*bodies, floor(), wall(2.4), target=(1.2, 0, 0.45), levelled=True)
    assert segment(seen).refusal.startswith("soft")


def test_nor_is_a_bare_plane_with_no_edge_in_view():
    view = {"eye": (0.55, 0, 1.05), "target": (0.9, 0, HEIGHT)}
    endless = top((-1, 3), (-2, 2))
    assert segment(look(endless, **view)).refusal


def test_a_hob_and_a_tray_are_clutter_on_a_counter():
    rng = np.random.default_rng(0)
    things = [
        *moved([household.hob(rng)], 0.7, -0.35, HEIGHT),
        *moved([household.tray(rng)], 0.7, 0.35, HEIGHT),
    ]
    seen = look(top(y=(-0.8, 0.8)), floor(), wall(1.0), *things)
    found = segment(seen)
    is_read = np.isfinite(seen.frame.points[..., 0])
    assert not found.refusal
    for number in (4, 5):
        assert np.mean(found.labels[is_read & (seen.instances == number)] == Label.CLUTTER) > 0.95
