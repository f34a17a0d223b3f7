"""Ways in under a ceiling and between walls, judged by the physics."""

from dataclasses import replace

import numpy as np
import pytest
from support.arm import BASE_DROP, TOP, Desk, block, desk, spot, stage_at

from clutter_perception.geometry import rigid
from placement_planner.execution.preparation import Goal
from placement_planner.faults import Code, Fault, Holder, Phase
from placement_planner.motion.glass_search import tile_bounds, worst_chance
from placement_planner.motion.planner import Spot
from setdown.simulation.meshes import turn
from setdown.simulation.robot.objects import PILL_BOTTLE

LEVEL = replace(PILL_BOTTLE, pitch=np.radians(10))
DOWNWARD = replace(PILL_BOTTLE, pitch=np.radians(80), grasp_height=0.06)
FRONT = 0.56
OUTSIDE = rigid(translation=(0.42, -0.15, BASE_DROP + 0.1)) @ turn("z", -0.3)


def under_board(thing, height):
    """The board floats, so the least touch moves it."""
    scene = desk(block(FRONT + 0.15, 0.0, (0.3, 0.8, 0.02), height))
    return Desk(scene, stage_at(scene, [thing], OUTSIDE))


def asking(cell, **wishes):
    return replace(cell.held, request=replace(cell.held.request, **wishes))


def test_the_object_goes_in_level_just_above_the_board_and_the_hand_backs_straight_out():
    cell = under_board(LEVEL, 0.28)
    places = {Phase.APPROACH: [], Phase.WITHDRAW: []}
    phases = []
    cell.arm.observers.append(
        lambda: places.get(phases[-1], []).append(cell.world.tool_pose[:3, 3])
    )
    outcome = cell.place(spot(0.61, 0.1), enter=phases.append)
    assert outcome.code == Code.NONE and cell.stands and cell.world.clutter_shift() < 1e-6
    for phase, height in ((Phase.APPROACH, 0.03), (Phase.WITHDRAW, 0.0)):
        inside = np.array([place for place in places[phase] if place[0] > FRONT - 0.02])
        assert np.abs(inside[:, 2] - TOP - LEVEL.grasp_height - height).max() < 0.004


def test_the_room_that_is_needed_is_that_of_the_hand():
    assert under_board(LEVEL, 0.28).place(spot(0.61, 0.1), dry_run=True).code == Code.NONE
    outcome = under_board(DOWNWARD, 0.28).place(spot(0.61, 0.1), dry_run=True)
    assert outcome.code == Code.UNREACHABLE and "no room for the hand" in outcome.message


def test_after_a_stop_under_the_ceiling_the_next_goal_leaves_level():
    cell = under_board(LEVEL, 0.28)

    def cancel():
        raise Fault(Code.CANCELED, "canceled")

    assert cell.place(spot(0.61, 0.1), enter=cell.at(Phase.TOUCH, cancel)).code == Code.CANCELED
    outcome = cell.sequence.place(cell.robot_model, Goal(cell.held, (spot(0.61, 0.22),)))
    assert outcome.code == Code.NONE, outcome.message
    assert cell.stands and cell.world.clutter_shift() < 1e-6


def narrow_bin(*more):
    """Wide enough for the fingers, but not for the palm, which is 11 cm across."""
    walls = [block(0.4, y, (0.4, 0.004, 0.16)) for y in (0.285, 0.415)]
    scene = desk(*walls)
    start = rigid(translation=(0.3, 0.1, BASE_DROP + 0.2))
    stage = stage_at(desk(*walls, *more), [DOWNWARD], start)
    return Desk(scene, stage, workspace=("-0.9 -0.9 -0.1 0.25 0.9 1.3",), carry_height=0.2)


def test_a_hand_that_cannot_reach_the_floor_drops_only_as_far_as_is_allowed():
    cell = narrow_bin()
    inside = spot(0.3, 0.35)
    for max_drop in (0.0, 0.02):
        refusal = cell.place(inside, held=asking(cell, max_drop=max_drop))
        assert refusal.code == Code.UNREACHABLE and "max_drop" in refusal.message
    heights = []
    note = cell.at(Phase.RELEASE, lambda: heights.append(cell.world.thing_pose[2, 3] - TOP))
    outcome = cell.place(inside, held=asking(cell, max_drop=0.3), enter=note)
    assert outcome.code == Code.NONE and "dropped" in outcome.message
    assert 0.01 < heights[0] < 0.1
    assert cell.world.touched_by_thing() == {"table"} and cell.world.clutter_shift() < 0.001


def test_a_touch_on_the_way_to_a_drop_is_an_obstacle():
    cell = narrow_bin(block(0.3, 0.35, (0.05, 0.05, 0.075)))
    outcome = cell.place(spot(0.3, 0.35), held=asking(cell, max_drop=0.3))
    assert (outcome.code, outcome.holder) == (Code.OBSTACLE, Holder.GRIPPER)


def test_a_yaw_that_is_asked_for_is_not_turned_by_half():
    cell = Desk()
    away = Spot(spot().pose @ turn("z", np.pi))
    assert cell.place(away, dry_run=True).pose[0, 0] > 0.99
    outcome = cell.place(away, held=asking(cell, yaw=np.pi), dry_run=True)
    assert outcome.code == Code.UNREACHABLE or outcome.pose[0, 0] < -0.99


@pytest.mark.parametrize("seed", range(5))
def test_branch_and_bound_finds_the_worst_glass(seed):
    rng = np.random.default_rng(seed)
    glass = np.sort(rng.random((30, 27, 10), np.float32) ** 8)[..., ::-1].copy()
    level = rng.normal(0, 0.01, (30, 27)).astype(np.float32)
    centres = rng.uniform((-0.05, -0.05, 0.0), (0.35, 0.3, 0.25), (12, 3))
    radii = rng.uniform(0.005, 0.05, 12)
    middles = (np.indices(level.shape).transpose(1, 2, 0) + 0.5) * 0.01
    worst = 0.0
    for centre, radius in zip(centres, radii, strict=True):
        left = radius**2 - ((middles - centre[:2]) ** 2).sum(axis=2)
        layers = ((centre[2] - np.sqrt(left.clip(0)) - level) / 0.02).astype(int).clip(0)
        met = (left > 0) & (layers < 10)
        worst = max(worst, glass[met][np.arange(met.sum()), layers[met]].max(initial=0))
    assert worst_chance(glass, level, tile_bounds(glass, level), 0.02, centres, radii) == worst
