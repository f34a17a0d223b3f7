from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from support.arm import BASE, BASE_DROP, EYE, TOP, Desk, desk, spot, stage_at
from support.tables import CAMERA, WHITE, WOOD, floor

from clutter_perception.geometry import inverse, rigid
from clutter_perception.segmenter import Segmenter, SegmenterSettings
from placement_planner.faults import Code
from placement_planner.motion.choice import SLIGHT, least_risky
from placement_planner.motion.hazards import Hazards
from setdown.simulation.depth_camera import sense_rgbd
from setdown.simulation.materials import Material
from setdown.simulation.meshes import lathe, sheet
from setdown.simulation.robot.direct_map import DirectMap
from setdown.simulation.scene import Body, Kind

CLEAR = Material((0.96, 0.96, 0.96), gloss=1, roughness=0.1, clear=True)
BOTTLE = lathe([(0, 0), (0.035, 0), (0.035, 0.17), (0.014, 0.22), (0.014, 0.26), (0, 0.26)])
GLASS_AT, PAPER_AT = (0.45, 0.1), (0.5, -0.22)


@pytest.fixture(scope="module")
def scan():
    """The depth is that of a bare desk, and only the colours show the bottle and the sheet."""
    bare = [replace(desk().bodies[0], material=WOOD), floor()]
    glass = Body(BOTTLE, CLEAR, rigid(translation=(*GLASS_AT, TOP)), kind=Kind.CLEAR)
    paper = Body(
        sheet(0.15, 0.15), WHITE, rigid(translation=(*PAPER_AT, TOP + 2e-4)), kind=Kind.FLAT
    )
    empty, laden = (
        sense_rgbd(replace(desk(), bodies=bodies), CAMERA, EYE, np.random.default_rng(0)).frame
        for bodies in (bare, [*bare, glass, paper])
    )
    exact = Desk(stage=stage_at(desk(), start=None)).scan()
    frame = replace(empty, colors=laden.colors, photo=laden.photo, stamp_ns=exact.frame.stamp_ns)
    segmentation = Segmenter(SegmenterSettings()).segment(frame)
    return replace(
        exact, frame=frame, segmentation=segmentation, transform_cloud_to_base=inverse(BASE) @ EYE
    )


def test_glass_that_the_depth_missed_is_suspected_in_the_air_but_paper_is_not(scan):
    cell = Desk()
    local = DirectMap(cell.robot_model).add(scan).read(cell.held, np.zeros((1, 3)))
    hazards = Hazards(local.surfaces[0], local.glass[0])
    glass, paper = (
        hazards.of_glass(np.array([*at, BASE_DROP + 0.15, 0.01]), 0.0)
        for at in (GLASS_AT, PAPER_AT)
    )
    assert glass > 0.1 and paper < 0.01
    hazards.rule_out(np.array([*GLASS_AT, BASE_DROP + 0.15, 0.03]), 0.0)
    assert [
        hazards.of_glass(np.array([*GLASS_AT, BASE_DROP + z, 0.01]), 0.0) > 0.1
        for z in (0.15, 0.05)
    ] == [0, 1]
    held = Desk().held
    assert (
        hazards.of_cover(held, spot(*PAPER_AT).pose[None]) > 0.4
        and hazards.of_cover(held, spot(0.35, -0.08).pose[None]) < 0.02
    )


def test_a_spot_beside_glass_is_refused_and_the_next_is_taken(scan):
    beside, apart = spot(GLASS_AT[0] + 0.12, GLASS_AT[1] + 0.04), spot(0.55, -0.06)
    parked = stage_at(desk(), start=None)
    assert Desk(stage=parked, max_risk=1.0).place(beside, scan=scan, dry_run=True).code == Code.NONE
    refused = Desk(stage=parked).place(beside, scan=scan, dry_run=True)
    assert refused.code == Code.UNREACHABLE and "glass may stand in the path" in refused.message
    outcome = Desk(stage=parked, max_risk=1.0).place(beside, apart, scan=scan, dry_run=True)
    assert np.allclose(outcome.pose[:3, 3], apart.pose[:3, 3])


RISK = st.floats(0, 0.15)


@given(st.lists(st.tuples(RISK, st.lists(RISK, max_size=3)), min_size=1, max_size=8))
def test_the_way_that_is_chosen_keeps_the_limit_and_is_nearly_the_safest(spots):
    def seek(rank, limit):
        return next((((rank, glass), glass) for glass in spots[rank][1] if glass <= limit), None)

    chosen = least_risky([cover for cover, _ in spots], 0.1, seek)
    totals = [
        cover + glass
        for cover, ways in spots
        for glass in ways
        if cover < 0.1 and glass <= 0.1 - cover
    ]
    assert (chosen is None) == (not totals)
    if totals:
        rank, glass = chosen
        assert spots[rank][0] + glass <= min(0.1 + 1e-9, 3.5 * min(totals) + 2 * SLIGHT)


def test_rank_decides_between_spots_that_are_about_as_risky():
    assert least_risky([0.01, 0.0097, 0.0095], 0.1, lambda rank, _: (rank, 0.003)) == 0
    assert least_risky([0.01, 0.0097, 0.002], 0.1, lambda rank, _: (rank, 0.003)) == 2
