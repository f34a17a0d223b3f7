"""A stream of frames: time only adds doubt, and a changed place is not free until it is looked at."""

from dataclasses import replace

import numpy as np
import pytest
from support.tables import block, floor, look, paper, top, with_picture

from clutter_perception.backbone.patch_tokens import PatchTokens, fit_to_patches, load_backbone
from clutter_perception.segmentation import Label
from clutter_perception.segmenter import Segmenter, SegmenterSettings
from setdown.bench.moving_hand import with_moving_hand
from setdown.simulation.materials import Material

FREE = 0.7
MUG = block((0.75, 0.83), (0.2, 0.28), 0.1)


@pytest.fixture(scope="module")
def desk():
    return look(top(), floor(), MUG)


def run(frames):
    """The frames' segmentations, at 30 Hz."""
    segmenter = Segmenter(SegmenterSettings())
    stamped = (replace(one, stamp_ns=10**9 + n * 10**9 // 30) for n, one in enumerate(frames))
    return [segmenter.segment_next(frame) for frame in stamped]


def test_a_faint_new_sheet_is_not_free_in_the_first_frame_that_shows_it(desk):
    faint = look(top(), floor(), MUG, paper(0.65, -0.15, material=Material((0.76, 0.58, 0.38))))
    found = run([desk.frame] * 3 + [faint.frame] * 6)[3:]
    assert max(np.mean(one.probability[faint.instances == 4] > FREE) for one in found) < 0.02


def test_a_place_is_free_again_within_half_a_second_of_being_left(desk):
    laden = look(top(), floor(), MUG, paper(0.65, -0.15, (0.15, 0.15)))
    place = (laden.instances == 4) & np.isfinite(desk.frame.points[..., 0])
    found = run([laden.frame] + [desk.frame] * 15)
    assert np.mean(found[1].probability[place] > FREE) < 0.02
    assert np.mean(found[-1].probability[place] > FREE) > 0.95


def test_a_place_is_as_free_as_before_soon_after_something_has_passed_over_it(desk):
    found = run([desk.frame, *with_moving_hand(desk.frame, 12), *[desk.frame] * 9])
    was_free = found[0].probability > FREE
    assert np.mean(found[12].probability[was_free] > FREE) < 0.95
    assert np.mean(found[-1].probability[was_free] > FREE) > 0.99


@pytest.mark.parametrize("wait", [1, 2, 4, 7])
def test_a_low_thing_of_the_tables_own_colour_is_never_free_whenever_it_comes(desk, wait):
    laden = look(top(), floor(), MUG, block((0.6, 0.66), (-0.2, -0.14), 0.012))
    unseen = with_picture(laden.frame, desk.frame.colors)
    for one in run([desk.frame] * wait + [unseen] * 3)[wait:]:
        assert np.mean(one.probability[laden.instances == 4] > FREE) < 0.02


def test_a_sheet_that_the_robot_uncovers_is_not_taken_for_table(desk):
    laden = look(top(), floor(), MUG, paper(0.65, -0.15, (0.1, 0.1)))
    sheet = laden.instances == 4
    hidden = replace(laden.frame, points=np.where(sheet[..., None], np.nan, laden.frame.points))
    found = run([hidden] * 2 + [laden.frame] * 13)[2:]
    assert max(np.mean(one.probability[sheet] > FREE) for one in found) < 0.02
    assert np.mean(found[0].labels[sheet] == Label.SURFACE) < 0.1
    assert np.mean(found[-1].labels[sheet] == Label.CLUTTER) > 0.9


def test_an_unchanged_frame_between_two_judgements_keeps_its_labels(desk):
    first, second = run([desk.frame] * 2)
    assert np.mean(first.labels == second.labels) > 0.9999
    assert np.mean(np.abs(first.probability - second.probability) < 1e-3) > 0.999


def test_a_stream_is_never_surer_than_the_frame_alone(desk):
    rng = np.random.default_rng(0)
    noisy = [
        replace(
            desk.frame, points=desk.frame.points * np.float32(rng.normal(1, 0.003, (300, 400, 1)))
        )
        for _ in range(3)
    ]
    alone = Segmenter(SegmenterSettings()).segment(noisy[-1]).probability
    assert np.mean(run(noisy)[-1].probability > alone + 0.05) < 0.003


def test_a_new_view_gets_no_spot_until_it_has_been_looked_at_and_the_stream_goes_on(desk):
    other = look(
        top(material=Material((0.3, 0.35, 0.4))), floor((0.7, 0.6, 0.5)), MUG, eye=(0.1, 0.3, 1.3)
    )
    found = run([desk.frame] * 2 + [other.frame] * 10)
    assert "still being looked at" in found[2].refusal
    assert not found[1].refusal and not found[-1].refusal


def test_a_picture_that_freezes_while_the_camera_turns_is_refused(desk):
    turned = look(top(), floor(), MUG, target=(0.7, 0.15, 0.7))
    found = run([desk.frame, with_picture(turned.frame, desk.frame.colors)])
    assert "does not fit the depth" in found[1].refusal


def test_patches_that_are_encoded_again_get_the_tokens_of_a_whole_run(desk):
    laden = look(top(), floor(), MUG, paper(0.65, -0.15, (0.1, 0.1)))
    before, after = (fit_to_patches(seen.frame.colors) for seen in (desk, laden))
    changed = np.abs(after.astype(int) - before).reshape(24, 14, 32, -1).max(axis=(1, 3)) > 40
    patches = PatchTokens(load_backbone(""), before)
    whole = PatchTokens(load_backbone(""), after).tokens[changed]
    stale_error = np.linalg.norm(patches.tokens[changed] - whole)
    patches.update(after, changed)
    assert np.linalg.norm(patches.tokens[changed] - whole) < 0.4 * stale_error
