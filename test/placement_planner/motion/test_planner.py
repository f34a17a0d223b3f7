from dataclasses import replace

import numpy as np
import pytest
from support.arm import BASE_DROP, Desk, block, desk, spot, stage_at

from clutter_perception.robot.description import Robot
from placement_planner.execution.robot_model import RobotModel
from placement_planner.faults import Code
from placement_planner.motion.planner import Spot
from placement_planner.motion.rrt import RrtConnect, densify
from placement_planner.planner import PlannerSettings, plan_placement
from placement_planner.request import Region
from placement_planner.robot.collision_model import HELD, CollisionModel
from setdown.simulation.meshes import turn
from setdown.simulation.robot.objects import PILL_BOTTLE


def test_the_next_spot_is_taken_when_one_is_out_of_reach_kept_out_or_covered():
    cell = Desk(desk(block(0.5, 0.3, (0.06, 0.06, 0.06))), keep_out=("0.5 -0.35 0 0.6 -0.25 0.2",))
    outcome = cell.place(spot(0.93, 0.45), spot(0.55, -0.3), spot(0.5, 0.3), spot(), dry_run=True)
    assert np.allclose(outcome.pose[:3, 3], spot().pose[:3, 3])


def test_the_path_goes_around_a_tall_thing_and_a_thin_keep_out_box():
    wall = block(0.45, 0.03, (0.14, 0.02, 0.13))
    cell = Desk(desk(wall), carry_height=0.0)
    assert cell.place(spot(0.48, 0.17)).code == Code.NONE
    assert cell.stands and cell.world.clutter_shift() < 1e-6
    assert len(cell.jobs[0].motion_plan.approach) > 2

    cell = Desk(keep_out=("0.38 0.03 0 0.54 0.03 0.28",))
    assert cell.place(spot(0.48, 0.17), dry_run=True).code == Code.NONE
    job = cell.jobs[0]
    spheres = job.carrying.spheres(
        densify(job.motion_plan.approach, job.carrying.levers, 0.003)
    ).reshape(-1, 4)
    nearest = spheres[:, :3].clip((0.38, 0.03, 0.0), (0.54, 0.03, 0.28))
    assert (np.linalg.norm(spheres[:, :3] - nearest, axis=1) > spheres[:, 3]).all()


def test_unseen_space_over_the_table_is_occupied_even_inside_the_workspace():
    cell = Desk(workspace=("-2 -2 -2 2 2 2",))
    scan = cell.scan()
    points = scan.frame.points.copy()
    points[75:105, 55:80] = np.nan
    hidden = scan.transform_cloud_to_base[:3] @ np.append(scan.frame.points[90, 67], 1)
    assert cell.place(spot(*hidden[:2]), dry_run=True).code == Code.NONE
    blind = replace(
        scan,
        frame=replace(scan.frame, points=points),
        segmentation=replace(
            scan.segmentation, labels=scan.segmentation.labels * np.isfinite(points[..., 0])
        ),
    )
    assert cell.place(spot(*hidden[:2]), scan=blind, dry_run=True).code == Code.UNREACHABLE


def test_unseen_space_beside_the_table_is_free_only_if_declared():
    outcome = Desk(stage=stage_at(desk(), start=None), workspace=()).place(dry_run=True)
    assert outcome.code == Code.UNREACHABLE and "no workspace is declared" in outcome.message
    assert Desk(stage=stage_at(desk(), start=None)).place(dry_run=True).code == Code.NONE


def test_the_free_yaw_is_used_where_the_arm_needs_it():
    cell, sideways = (
        Desk(keep_out=("0.4 0.1 0 0.6 0.3 0.3", "0.4 -0.3 0 0.6 -0.1 0.3")),
        spot(0.48, 0.0).pose @ turn("z", np.pi / 2),
    )
    assert cell.place(Spot(sideways), dry_run=True).code == Code.UNREACHABLE
    outcome = cell.place(Spot(sideways, tuple(np.radians(range(-90, 90, 15)))))
    assert outcome.code == Code.NONE and outcome.pose[0, 0] > 0.5 and cell.stands


@pytest.mark.parametrize(("side", "is_offered"), [(0.08, False), (0.16, True)])
def test_a_gap_that_fits_the_object_but_not_the_open_gripper_is_not_offered(side, is_offered):
    walls = [
        block(0.45 + x * side / 2, y * side / 2, (0.005 if x else side, 0.005 if y else side, 0.04))
        for x, y in [(1, 0), (-1, 0), (0, 1), (0, -1)]
    ]
    cell = Desk(desk(*walls))
    scan = cell.scan()
    inside = np.linalg.inv(scan.transform_cloud_to_base) @ (0.45, 0.0, BASE_DROP, 1.0)
    request = replace(PILL_BOTTLE.held.request, preferred=Region(inside[:3], side / 2))
    assert (
        bool(plan_placement(scan.frame, scan.segmentation, request, PlannerSettings()).candidates)
        == is_offered
    )
    assert (cell.place(spot(0.45, 0.0), dry_run=True).code == Code.NONE) == is_offered


def test_the_robot_may_touch_itself_only_where_the_srdf_allows():
    cell = Desk()
    chain, folded = cell.robot_model.chain, np.array([0.0, 0.3, 2.75, 1.2, 0.0, 0.0])
    body = CollisionModel(cell.robot_model.robot, chain, cell.arm.joints().positions, cell.held)
    assert not body.touching(cell.world.joints) and "touches" in body.touching(folded)
    links = [*cell.robot_model.robot.links, HELD]
    rules = "".join(f'<disable_collisions link1="{a}" link2="{b}"/>' for a in links for b in links)
    lenient = Robot(cell.world.stage.description.urdf, f"<robot>{rules}</robot>")
    assert not CollisionModel(lenient, chain, cell.arm.joints().positions, cell.held).touching(
        folded
    )


def test_the_object_crosses_the_table_above_a_glass_that_the_scan_does_not_show():
    cell = Desk(stage=stage_at(desk(block(0.42, -0.03, (0.06, 0.06, 0.12))), start=None))
    assert cell.place(spot(0.45, 0.25)).code == Code.NONE
    assert cell.stands and cell.world.clutter_shift() < 1e-6


def test_a_search_finds_a_path_past_a_wall():
    cell = Desk(keep_out=("0.3 0.04 0 0.6 0.04 0.25",))
    assert cell.place(spot(0.48, 0.2), dry_run=True).code == Code.NONE
    job, lifts = cell.jobs[0], np.zeros(len(cell.jobs[0].carrying.owners))
    rrt = RrtConnect(
        cell.robot_model.chain,
        job.carrying.levers,
        np.array([0.0, 0.0, 1.0]),
        lambda configurations: (
            not job.voxel_map.is_blocked(job.carrying.spheres(configurations), lifts)
        ),
    )
    ends = job.motion_plan.approach[[0, -1]]
    route = rrt.search(ends[0], [ends[1]])
    assert not rrt.passes(ends) and rrt.passes(route) and np.array_equal(route[[0, -1]], ends)


def test_a_limb_outside_the_chain_is_an_obstacle_where_its_joint_holds_it():
    """As a humanoid's other arm is."""
    cell = Desk()
    limb = """<link name="limb"><collision><origin xyz="0.3 -0.1 0.28"/>
        <geometry><sphere radius="0.04"/></geometry></collision></link>
      <joint name="swing" type="continuous"><parent link="base_link"/><child link="limb"/><axis xyz="0 0 1"/></joint>"""
    robot = Robot(
        cell.world.stage.description.urdf.replace("</robot>", f"{limb}</robot>"),
        cell.world.stage.description.srdf,
    )
    chain = RobotModel(robot, cell.robot_model.settings).chain
    near, away = (
        CollisionModel(robot, chain, {**cell.arm.joints().positions, "swing": angle}, cell.held)
        for angle in (0.0, 2.0)
    )
    assert "limb" in near.touching(cell.world.joints) and not away.touching(cell.world.joints)
