from dataclasses import replace

import numpy as np
import pytest
from support.head import floor_scan, nodding, stamp, tilt_tree

from clutter_perception.errors import InputError
from clutter_perception.geometry import rigid
from clutter_perception.head.assembler import AssemblerSettings, SweepAssembler
from setdown.simulation.meshes import turn


def assemble(
    seconds, tilt_at=nodding, tree=None, change=lambda scan: scan, offset=0.0, rays=61, **settings
):
    tree = tree or tilt_tree(np.arange(-0.1, seconds + 0.1, 0.02), tilt_at)
    assembler = SweepAssembler(AssemblerSettings(**settings), tree.lookup, offset)
    scans = [change(floor_scan(time, tilt_at, rays)) for time in np.arange(0, seconds, 0.025)]
    sweeps = [sweep for scan in scans for sweep in assembler.add(scan, scan.stamp_ns)]
    return [assembler.cloud(sweep) for sweep in sweeps], assembler


def off_the_floor(clouds):
    return max(np.nanmax(np.abs(cloud.points[..., 2] + 0.6)) for cloud in clouds)


def test_each_sweep_is_one_flat_cloud_with_intensity():
    clouds, _ = assemble(2.3, rays=1081)
    assert [len(cloud.points) for cloud in clouds] == pytest.approx([28] * 3, abs=1)
    assert off_the_floor(clouds) < 0.005
    assert max(np.nanstd(cloud.points[..., 2]) for cloud in clouds) < 0.0003
    assert (clouds[0].intensity == np.arange(1081)).all()
    assert clouds[1].stamp_ns == pytest.approx(stamp(1.05), abs=3e7)
    assert clouds[0].origin == pytest.approx([0.037, 0, 0.039], abs=0.002)


def test_the_time_offset_undoes_late_stamps():
    def late(scan):
        return replace(scan, stamp_ns=scan.stamp_ns + 30_000_000)

    assert off_the_floor(assemble(1.6, change=late)[0]) > 0.03
    assert off_the_floor(assemble(1.6, change=late, offset=-0.03)[0]) < 0.001


def test_readings_outside_the_limits_are_no_points():
    def spoil(scan):
        scan.ranges[:7] = [np.nan, np.inf, -np.inf, 0.003, 0.0, 4.01, -1.0]
        return scan

    (cloud,), _ = assemble(1.0, change=spoil)
    assert np.isnan(cloud.points[:, :7]).all()
    assert np.isfinite(cloud.points[:, 7:]).all()


def test_a_scanner_with_no_intensity_and_a_varying_count_of_rays():
    def vary(scan):
        return replace(
            scan,
            ranges=scan.ranges[: 58 + scan.stamp_ns // 25_000_000 % 3],
            intensities=np.empty(0),
        )

    (cloud,), _ = assemble(1.0, change=vary)
    assert cloud.intensity is None
    assert off_the_floor([cloud]) < 0.001


def feed_live(tf_times, seconds, lateness):
    tree = tilt_tree([-0.02])
    assembler, clouds = SweepAssembler(AssemblerSettings(), tree.lookup), []
    for time in np.arange(0, seconds, 0.025):
        tilt_tree(
            tf_times[(tf_times <= time - lateness) & (tf_times > time - lateness - 0.03)], tree=tree
        )
        clouds += map(assembler.cloud, assembler.add(floor_scan(time, rays=61), stamp(time)))
    return clouds, assembler


def test_late_tf_loses_no_scan():
    clouds, assembler = feed_live(np.arange(0, 2, 0.02), 2, lateness=0.1)
    assert (assembler.lost, [len(cloud.points) for cloud in clouds]) == (0, [29, 28])


def test_no_scan_is_placed_by_a_guess_across_an_outage_of_tf():
    clouds, assembler = feed_live(np.r_[0:0.5:0.02, 1.7:3.2:0.02], 3.2, lateness=0.0)
    assert assembler.lost >= 46
    assert off_the_floor(clouds) < 0.001


def test_a_backlog_loses_no_scan_while_tf_keeps_coming():
    tree = tilt_tree([-0.02])
    assembler = SweepAssembler(AssemblerSettings(), tree.lookup)
    for time in np.arange(0, 1, 0.025):
        assembler.add(floor_scan(time, rays=61), 0)
    for time in np.arange(0, 1.05, 0.02):
        tilt_tree([time], tree=tree)
        assembler.retry(round(5e9 * time))
    assert (assembler.placed, assembler.lost) == (40, 0)


def test_missing_tf_is_named():
    _, assembler = assemble(1.0, fixed_frames=("nowhere",))
    assert "nowhere" in assembler.problem
    assert not assembler.placed


def test_a_base_that_drives_and_turns_is_followed_in_odom():
    tree = tilt_tree(np.arange(-0.1, 1.7, 0.02))
    for time in np.arange(-0.1, 1.7, 0.02):
        tree.add(
            "odom", "tilt_mount", rigid(translation=(time, 0, 0)) @ turn("z", 2 * time), stamp(time)
        )
    clouds, _ = assemble(1.6, tree=tree)
    assert [(cloud.frame_id, len(cloud.points)) for cloud in clouds] == [("odom", 29), ("odom", 28)]
    assert clouds[1].origin[0] == pytest.approx(1.05, abs=0.05)


def test_a_single_sweep_ends_when_the_head_rests_and_a_resting_head_gives_nothing():
    def once(seconds):
        return 0.4 + np.clip(np.asarray(seconds) - 2, 0, 0.7)

    (cloud,), _ = assemble(6, once)
    assert 28 <= len(cloud.points) <= 36


def test_a_coarse_servo_that_crawls_and_jitters_gives_one_sweep():
    def crawl(seconds):
        steps = np.floor(np.minimum(seconds, 8) * 4) + (np.floor(np.asarray(seconds) * 10) % 7 == 0)
        return 0.4 + 0.0051 * steps

    assert len(assemble(10, crawl)[0]) == 1


def test_starts_afresh_when_time_jumps_back():
    _, assembler = assemble(1.0)
    again = [floor_scan(time, rays=61) for time in np.arange(0, 1, 0.025)]
    (sweep,) = [sweep for scan in again for sweep in assembler.add(scan, scan.stamp_ns)]
    assert len(sweep.sweep.lines) == 29


@pytest.mark.parametrize(
    "fault",
    [
        {"angle_increment": 0.25},
        {"time_increment": np.nan},
        {"range_max": 0.0},
        {"intensities": np.ones(3)},
    ],
    ids=str,
)
def test_a_senseless_scan_is_refused(fault):
    with pytest.raises(InputError, match="scan"):
        replace(floor_scan(0), **fault)
