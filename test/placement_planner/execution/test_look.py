"""A camera on the hand, and what is said when the space that a placement needs is unseen."""

from dataclasses import replace

import numpy as np
import pytest
from support.arm import BASE, CAMERA, Desk, block, desk, spot, stage_at

from clutter_perception.geometry import inverse, transform_points
from placement_planner.execution.preparation import Goal
from placement_planner.faults import Code, Phase
from placement_planner.motion.scan import SegmentedScan
from setdown.simulation.robot.direct_map import DirectMap
from setdown.simulation.robot.sensors import look_exactly
from setdown.simulation.robot.wrist_camera import LINK, with_wrist_camera
from setdown.simulation.views import look_at


def with_camera_on_the_hand(scene):
    """It starts out facing away from the desk, and gives an exact view twice a second."""
    stage = stage_at(scene, start=None)
    cell = Desk(scene, replace(stage, description=with_wrist_camera(stage.description)))
    cell.sequence.map = DirectMap(cell.robot_model, cell.arm.now)
    cell.phases = []

    def look():
        pose = cell.world.pose_of(LINK)
        frame, segmentation = look_exactly(scene, CAMERA, pose)
        frame = replace(frame, stamp_ns=round(cell.arm.now() * 1e9))
        if np.count_nonzero(segmentation.labels == 1) < 500:
            segmentation = replace(segmentation, surfaces=())
        positions = cell.arm.joints().positions
        scan = SegmentedScan(frame, segmentation, inverse(BASE) @ pose, positions, (LINK,))
        cell.arm.newest_scan = scan
        cell.sequence.map.add(scan)

    look()
    cell.arm.observers.append(
        lambda: cell.phases[-1:] == [Phase.LOOK] and cell.drives.ticks % 50 == 0 and look()
    )
    return cell


def run(cell, **options):
    goal = Goal(cell.held, (), may_look=True, **options)
    outcome = cell.sequence.place(cell.robot_model, goal, cell.phases.append)
    assert not outcome.trace, outcome.trace
    return outcome


def test_the_arm_looks_around_and_then_places_between_the_clutter():
    cell = with_camera_on_the_hand(desk(block(0.4, -0.2, (0.1, 0.25, 0.25))))
    joints = cell.world.joints
    dry = run(cell, dry_run=True)
    assert "unseen" in dry.message and np.allclose(cell.world.joints, joints, atol=1e-3)
    outcome = run(cell)
    assert outcome.code == Code.NONE, outcome.message
    assert cell.stands and cell.world.clutter_shift() < 1e-6
    assert 1 <= cell.phases.count(Phase.LOOK) <= 4


def test_the_force_limit_guards_a_look():
    cell = with_camera_on_the_hand(desk())
    cell.after(1.0, lambda: cell.push((0, 30, 0)))
    assert run(cell).code == Code.FORCE_LIMIT and cell.phases[-1] == Phase.LOOK


def test_a_head_that_sees_too_little_air_is_told_where_to_look():
    cell = Desk(stage=stage_at(desk(), start=None))
    place = spot(0.45, 0.1)

    def scan_from(pose):
        frame, segmentation = look_exactly(cell.scene, CAMERA, BASE @ pose)
        return replace(
            cell.scan(),
            frame=replace(frame, stamp_ns=round(cell.arm.now() * 1e9)),
            segmentation=segmentation,
            transform_cloud_to_base=pose,
        )

    close = look_at((0.44, 0.1, 0.5), place.pose[:3, 3])
    outcome = cell.place(place, scan=scan_from(close))
    assert outcome.code == Code.UNREACHABLE and "unseen space" in outcome.message
    x, y, z = transform_points(inverse(close), outcome.unseen).T
    assert np.mean((np.abs(x) > 0.66 * z) | (np.abs(y) > 0.49 * z)) == pytest.approx(1, abs=0.05)
    x, y, z = transform_points(inverse(outcome.next_view), outcome.unseen).T
    assert np.mean((np.abs(x) < 0.67 * z) & (np.abs(y) < 0.5 * z)) > 0.5
