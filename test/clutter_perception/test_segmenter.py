from dataclasses import replace

import numpy as np
import pytest
from support.tables import BLUE, HEIGHT, WHITE, block, floor, in_world, look, paper, slab, top, wall

from clutter_perception.errors import InputError
from clutter_perception.frame import Frame
from clutter_perception.segmentation import Label
from clutter_perception.segmenter import Segmenter, SegmenterSettings
from setdown.simulation.depth_camera import DepthSensor
from setdown.simulation.materials import Material
from setdown.simulation.scene import Kind

MUG, PEN = block((0.75, 0.83), (0.2, 0.28), 0.1), block((0.5, 0.51), (0.1, 0.24), 0.008)
THINGS = (MUG, PEN, paper(0.68, -0.15))


@pytest.fixture(scope="module")
def segmenter():
    return Segmenter(SegmenterSettings())


@pytest.fixture(scope="module")
def desk():
    return look(top(), floor(), wall(1.01), *THINGS)


def share(seen, segmentation, body, label):
    """Of the readings of a body, given by its place in the scene; of the table, only those on its
    top."""
    own = (seen.instances == body + 1) & np.isfinite(seen.frame.points[..., 0])
    if body == 0:
        own &= in_world(seen, seen.frame.points)[..., 2] > HEIGHT - 0.005
    return np.mean(segmentation.labels[own] == label)


def test_mug_pen_and_paper_are_clutter_and_the_room_is_background(segmenter, desk):
    found = segmenter.segment(desk.frame)
    assert share(desk, found, 0, Label.SURFACE) > 0.94
    assert min(share(desk, found, body, Label.BACKGROUND) for body in (1, 2)) > 0.95
    assert min(share(desk, found, body, Label.CLUTTER) for body in (3, 5)) > 0.97
    assert share(desk, found, 4, Label.CLUTTER) > 0.75
    assert np.array_equal(found.probability >= 0.5, found.labels == Label.SURFACE)
    assert not found.labels[np.isnan(desk.frame.points[..., 0])].any()


def test_a_sheet_that_covers_more_than_the_bare_table(segmenter):
    seen = look(top(), floor(), paper(0.7, 0, (0.48, 0.66), yaw=0.03))
    assert np.sum(seen.instances == 3) > np.sum(seen.instances == 1)
    found = segmenter.segment(seen.frame)
    assert (
        share(seen, found, 2, Label.CLUTTER) > 0.95 and share(seen, found, 0, Label.SURFACE) > 0.8
    )


def test_white_paper_on_a_white_table(segmenter):
    seen = look(
        top(material=Material((0.86, 0.85, 0.82))),
        paper(0.68, -0.1, material=WHITE),
        floor((0.8, 0.8, 0.8)),
    )
    assert (
        seen.frame.colors[seen.instances == 1].mean() < 240
    )  # a light floor keeps the exposure from clipping both
    found = segmenter.segment(seen.frame)
    assert share(seen, found, 1, Label.CLUTTER) > 0.9 and share(seen, found, 0, Label.SURFACE) > 0.9


def test_a_table_that_bows_by_two_centimetres_is_bare_all_over(segmenter):
    seen = look(top(), floor(), MUG, sensor=DepthSensor(bow=0))
    x, y, _ = np.moveaxis(in_world(seen, seen.frame.points), -1, 0)
    bow = 0.02 * np.minimum(((x - 0.7) ** 2 + y**2) / 0.25, 1.2)
    bent = seen.frame.points + (bow[..., None] * seen.transform_cloud_to_world[2, :3]).astype(
        np.float32
    )
    assert share(seen, segmenter.segment(replace(seen.frame, points=bent)), 0, Label.SURFACE) > 0.94


def test_with_no_colour_what_stands_is_still_clutter(segmenter, desk):
    found = segmenter.segment(Frame(desk.frame.points))
    assert (
        share(desk, found, 3, Label.CLUTTER) > 0.95 and share(desk, found, 0, Label.SURFACE) > 0.85
    )


def test_the_order_of_the_points_and_a_stray_one_change_nothing(segmenter, desk):
    order = np.random.default_rng(0).permutation(desk.truth.size)
    points = np.vstack([desk.frame.points.reshape(-1, 3)[order], np.float32([[1000, 0, 1000]])])
    colors = np.vstack([desk.frame.colors.reshape(-1, 3)[order], np.uint8([[9, 9, 9]])])
    shuffled = segmenter.segment(Frame(points, colors)).labels
    assert np.mean(shuffled[:-1] == segmenter.segment(desk.frame).labels.ravel()[order]) > 0.99
    assert shuffled[-1] == Label.BACKGROUND


def test_what_the_camera_did_not_see_is_not_bare(segmenter, desk):
    pixels = np.dstack(np.meshgrid(np.arange(400), np.arange(300))).astype(np.float32)
    pixels[:, 250:] = np.nan
    labels = segmenter.segment(replace(desk.frame, pixels=pixels)).labels
    assert (labels[:, :250] == Label.SURFACE).any() and not (labels[:, 250:] == Label.SURFACE).any()


@pytest.mark.parametrize("levelled", [False, True])
def test_the_floor_is_labelled_but_refused_until_it_is_asked_for(segmenter, levelled):
    seen = look(
        floor(), block((0.9, 1.1), (0, 0.2), 0.15, on=0), target=(1, 0, 0), levelled=levelled
    )
    found = segmenter.segment(seen.frame)
    assert found.surfaces[0].is_floor and found.refusal.startswith("floor")
    assert share(seen, found, 1, Label.CLUTTER) > 0.9
    assert not Segmenter(SegmenterSettings(surface=0)).segment(seen.frame).refusal


def test_another_surface_can_be_chosen_and_a_missing_one_is_named(desk):
    found = Segmenter(
        SegmenterSettings(
            surface=len(Segmenter(SegmenterSettings()).segment(desk.frame).surfaces) - 1
        )
    )
    assert share(desk, found.segment(desk.frame), 1, Label.SURFACE) > 0.5
    with pytest.raises(InputError, match="no surface 9"):
        Segmenter(SegmenterSettings(surface=9)).segment(desk.frame)


def test_paper_on_a_glass_table_is_not_taken_for_the_table(segmenter):
    frame = [
        slab(x, y, (HEIGHT - 0.02, HEIGHT), BLUE, Kind.BACKGROUND)
        for x, y in [((0.4, 0.42), (-0.4, 0.4)), ((0.98, 1), (-0.4, 0.4))]
    ]
    seen = look(floor(), *frame, paper(0.68, -0.17), paper(0.72, 0.2, (0.15, 0.21)))
    assert segmenter.segment(seen.frame).refusal.startswith("glass")


def test_a_stream_measures_a_table_that_creeps_anew_in_each_frame(desk):
    stream = Segmenter(SegmenterSettings())
    first = stream.segment_next(desk.frame).surfaces[0]
    for rise in (0.001, 0.003, 0.006, 0.02):
        frame = replace(desk.frame, points=desk.frame.points + np.float32(rise * first.normal))
        assert first.local(stream.segment_next(frame).surfaces[0].center)[2] == pytest.approx(
            rise, abs=3e-4
        )


def test_a_stream_follows_a_sensor_that_is_turned_at_once(desk):
    stream = Segmenter(SegmenterSettings())
    turned = look(top(), floor(), wall(1.01), *THINGS, eye=(0.45, 0.1, 1.5))
    for seen in (desk, desk, turned, turned):
        assert (
            stream.segment_next(seen.frame).surfaces[0].normal
            @ seen.transform_cloud_to_world[2, :3]
            > 0.999
        )
