import numpy as np
import pytest
from geometry_msgs.msg import PoseArray
from nav_msgs.msg import OccupancyGrid
from setdown_interfaces.action import Place
from setdown_interfaces.srv import FindSpots
from std_srvs.srv import Trigger
from support.arm import BASE, EYE, NEAR, block, desk, spot, stage_at
from support.placement import Cell
from visualization_msgs.msg import MarkerArray

from clutter_perception.geometry import inverse, rigid
from clutter_perception.messages.basics import header_fields, read_pose, read_vector, vector_fields
from clutter_perception.nodes.common.conversions import to_message
from placement_planner.faults import Code, Holder, Phase, Verification
from placement_planner.messages import held_object_fields
from setdown.simulation.robot.objects import PILL_BOTTLE


def near(x, y, radius=0.0):
    place = {
        "header": header_fields(0, "base_link"),
        "point": vector_fields(spot(x, y).pose[:3, 3]),
    }
    return {"preferred": place, "preferred_radius": radius}


def test_the_numbers_are_those_of_the_action():
    for enum, message, prefix in [
        (Code, Place.Result, ""),
        (Holder, Place.Result, "HOLDER_"),
        (Verification, Place.Result, "SIGHT_"),
        (Phase, Place.Feedback, ""),
    ]:
        assert all(getattr(message, prefix + member.name) == member for member in enum)


def test_two_objects_in_a_row_get_two_spots_even_with_no_new_scan(ros):
    cell = Cell(ros, planner=True, look_timeout=0.3)
    cell.send(request=near(0.42, 0.1))
    cell.reach(Phase.APPROACH)
    busy = cell.call(
        cell.client.send_goal_async,
        to_message(Place.Goal, {"request": held_object_fields(PILL_BOTTLE.held)}),
    )
    assert not ros.result(busy).accepted
    first = cell.result()
    assert first.success and first.sight == Verification.UNSEEN
    assert cell.phases == list(Phase)[2:-1]
    assert np.allclose(
        read_pose(first.pose.pose)[:3, 3],
        (inverse(BASE) @ cell.world.thing_pose)[:3, 3],
        atol=0.002,
    )
    assert np.allclose(read_vector(first.pose.pose.position)[:2], (0.42, 0.1), atol=0.015)

    hand_over = ros.node.create_client(Trigger, "hand_over")
    ros.wait(hand_over.service_is_ready)
    assert ros.result(hand_over.call_async(Trigger.Request())).success
    cell.idle(0.1)
    cell.send(request=near(0.42, 0.1))
    cell.reach(Phase.VERIFY, 0.02)
    cell.show()
    second = cell.result()
    assert second.success and second.sight == Verification.STANDING
    assert (
        np.linalg.norm(
            read_vector(first.pose.pose.position) - read_vector(second.pose.pose.position)
        )
        > 0.05
    )
    assert cell.world.pose_of("thing0")[2, 2] > 0.999


def test_the_last_spot_is_free_again_once_it_is_seen_empty(ros):
    cell = Cell(ros, planner=True)
    cell.succeeds(request=near(0.42, 0.1, 0.02))
    cell.world.put_thing(rigid(translation=(-2.0, 0.0, 0.0)))
    with cell.robot.lock:
        cell.robot.drives.hand_over(1)
    cell.idle(0.1)
    assert cell.place(request=near(0.42, 0.1, 0.02), dry_run=True).error_code == Code.NO_SPOT
    cell.show()
    assert cell.place(request=near(0.42, 0.1, 0.02), dry_run=True).success


def test_the_spot_that_the_stopped_arm_hides_is_still_offered(ros):
    cell = Cell(ros, planner=True)
    cell.send(request=near(0.42, 0.1, 0.02))
    cell.reach(Phase.TOUCH)
    cell.cancel()
    cell.fails(Code.CANCELED)
    cell.show()
    cell.succeeds(request=near(0.42, 0.1, 0.02))


def test_a_dry_run_shows_the_motion_and_refusals_name_their_cause(ros):
    cell = Cell(ros, planner=True)
    motions, grids = (
        ros.collect(MarkerArray, "placement/motion", True),
        ros.collect(OccupancyGrid, "placement/scores", True),
    )
    candidates, joints = ros.collect(PoseArray, "placement/candidates", True), cell.world.joints
    result = cell.place(dry_run=True)
    assert result.success and result.holder == Holder.GRIPPER
    path, _, thing = ros.wait(lambda: motions)[-1].markers
    assert np.allclose(
        read_vector(path.points[0]), (NEAR @ inverse(PILL_BOTTLE.grasp))[:3, 3], atol=0.002
    )
    assert np.allclose(
        read_vector(thing.pose.position)[:2], read_vector(result.pose.pose.position)[:2]
    )
    grid, best = ros.wait(lambda: grids)[-1], read_pose(ros.wait(lambda: candidates)[-1].poses[0])
    column, row = (
        (inverse(read_pose(grid.info.origin)) @ best)[:2, 3] / grid.info.resolution
    ).astype(int)
    assert grid.data[row * grid.info.width + column] == max(grid.data) > 0

    for request, code, words in [
        (near(0.1, 0.0, 0.05), Code.NO_SPOT, "region"),
        ({"length": 45.0}, Code.INVALID_REQUEST, "metres"),
        ({"mass": float("nan")}, Code.INVALID_REQUEST, "mass"),
        ({"preferred_radius": 0.1}, Code.INVALID_REQUEST, "frame"),
        ({"grasp_width": 0.02}, Code.NOT_HOLDING, "45 mm apart"),
    ]:
        result = cell.place(request=request)
        assert (result.error_code, words in result.error_msg) == (code, True), result.error_msg
    assert np.allclose(cell.world.joints, joints, atol=1e-3)


def test_the_ranked_poses_alone(ros):
    cell = Cell(ros, planner=True)
    cell.show(block(0.45, 0.1, (0.1, 0.1, 0.05)))
    client = ros.node.create_client(FindSpots, "find_spots")
    ros.wait(client.service_is_ready)
    found = ros.result(
        client.call_async(
            to_message(FindSpots.Request, {"request": held_object_fields(PILL_BOTTLE.held)})
        )
    )
    assert found.error_code == Code.NONE and len(found.spots) > 5
    assert [one.score for one in found.spots] == sorted(
        (one.score for one in found.spots), reverse=True
    )
    for one in found.spots:
        assert np.allclose(
            read_pose(one.tool_pose) @ PILL_BOTTLE.grasp, read_pose(one.pose), atol=1e-6
        )
        assert np.abs((EYE @ read_pose(one.pose))[:2, 3] - (0.45, 0.1)).max() > 0.07


@pytest.mark.parametrize(("kind", "sign"), [("GripperCommand", 1), ("ParallelGripperCommand", -1)])
def test_the_descent_alone_with_each_gripper_and_a_turned_sensor_of_each_sign(ros, kind, sign):
    over = spot().pose @ rigid(translation=(0.0, 0.0, 0.015))
    stage = stage_at(desk(), start=over, sensor_rpy=(2.0, 0.7, -1.0))
    cell = Cell(
        ros,
        robot={"gripper_kind": kind, "wrench_reversed": sign < 0},
        stage=stage,
        wrench_sign=sign,
    )
    assert cell.place([spot(y=0.2)], descend_only=True).error_code == Code.INVALID_REQUEST
    cell.succeeds(descend_only=True)
    assert Phase.APPROACH not in cell.phases
