"""The handover from MoveIt, with the test in MoveIt's part."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from moveit_msgs.msg import AttachedCollisionObject, CollisionObject
from scipy.spatial.transform import Rotation
from setdown_interfaces.srv import FindSpots
from std_srvs.srv import Trigger
from support.arm import BASE, BASE_DROP, EYE, block, desk, spot, stage_at
from support.placement import Cell

from clutter_perception.errors import InputError
from clutter_perception.geometry import inverse, rigid, transform_points
from clutter_perception.messages.basics import (
    header_fields,
    pose_fields,
    read_pose,
    read_vector,
    vector_fields,
)
from clutter_perception.nodes.common.conversions import to_message
from placement_planner.faults import Code, Phase
from placement_planner.motion.boxes import boxes_of
from placement_planner.motion.planner import Spot
from placement_planner.motion.timing import Trajectory
from placement_planner.moveit_messages import BOX, CYLINDER, SPHERE, attached_fields
from setdown.simulation.robot.objects import PILL_BOTTLE


def attached(kind, dimensions, pose):
    shape = {"primitives": [{"type": kind, "dimensions": dimensions}], "primitive_poses": [{}]}
    thing = {"header": header_fields(0, "tool"), "id": "it", "pose": pose_fields(pose), **shape}
    return {"link_name": "tool", "object": thing, "weight": 0.06}


def holds(message, point):
    local = transform_points(inverse(read_pose(message.pose)), np.array(point))
    return any(
        (np.abs(local - read_vector(pose.position)) <= np.array(box.dimensions) / 2).all()
        for box, pose in zip(message.primitives, message.primitive_poses, strict=True)
    )


def test_moveit_picks_and_carries_and_setdown_finds_the_spot_and_lowers(ros):
    cell = Cell(ros, planner=True)
    maps = ros.collect(CollisionObject, "map/collision_object", True)
    tall = block(0.6, -0.25, (0.1, 0.1, 0.15))
    cell.show(tall)
    bottle = attached(CYLINDER, [0.085, 0.0225], PILL_BOTTLE.grasp @ PILL_BOTTLE.held.middle)
    near = {"header": header_fields(0, "base_link"), "point": vector_fields((0.42, 0.1, BASE_DROP))}
    request = {"attached": [bottle], "preferred": near}
    client = ros.node.create_client(FindSpots, "find_spots")
    ros.wait(
        lambda: client.service_is_ready() and cell.planner.map._boxes_out.get_subscription_count()
    )
    found = ros.result(client.call_async(to_message(FindSpots.Request, {"request": request})))
    assert found.error_code == Code.NONE, found.error_msg

    boxes = ros.wait(lambda: maps)[-1]
    assert boxes.header.frame_id == "base_link"
    solid, hidden, top = (0.56, -0.21, 0.29), (0.68, -0.33, 0.19), (0.5, 0.2, 0.14)
    assert all(holds(boxes, point) for point in (solid, hidden, top))
    assert not holds(boxes, (0.42, 0.1, 0.19))
    assert not holds(boxes, (inverse(BASE) @ cell.world.tool_pose)[:3, 3])

    location = found.locations[0]
    to_base = inverse(BASE) @ EYE
    down = to_base[:3, :3] @ read_vector(location.pre_place_approach.direction.vector)
    assert down == pytest.approx((0, 0, -1), abs=1e-3)
    hover = rigid(translation=-0.04 * down) @ to_base @ read_pose(location.place_pose.pose)
    joints = np.array([cell.world.joints, cell.world.chain.solve(hover, cell.world.joints)])
    with cell.robot.lock:
        cell.robot.drives.follow(Trajectory(np.array([0.0, 1.5]), joints, 0 * joints))
    cell.idle(1.8)
    best = Spot(to_base @ read_pose(found.spots[0].pose))
    blank = {"length": 0.0, "height": 0.0, "has_object_pose": False, "attached": [bottle]}

    cell.succeeds([best], blank, descend_only=True)
    assert Phase.APPROACH not in cell.phases


def test_the_descent_alone_is_checked_against_the_map_which_a_service_clears(ros):
    over = spot().pose @ rigid(translation=(0.0, 0.0, 0.08))
    cell = Cell(ros, stage=stage_at(desk(), start=over))
    hidden_by_the_hand = cell.place(descend_only=True)
    assert hidden_by_the_hand.error_code == Code.UNREACHABLE
    clear = ros.node.create_client(Trigger, "map/clear")
    ros.wait(clear.service_is_ready)
    assert ros.result(clear.call_async(Trigger.Request())).success
    assert cell.place(descend_only=True).error_code == Code.NO_SCAN


@given(st.integers(0, 1000))
def test_a_box_stands_on_the_side_that_faces_down(seed):
    rng = np.random.default_rng(seed)
    sizes = rng.uniform(0.02, 0.2, 3)
    pose = rigid(Rotation.random(random_state=seed).as_matrix(), rng.normal(0, 0.05, 3))
    axis, sign = rng.integers(3), rng.choice([-1, 1])
    up = sign * pose[:3, axis]
    message = to_message(AttachedCollisionObject, attached(BOX, sizes, pose))
    fields = attached_fields(message, np.eye(4), up, 0.0)
    base = read_vector(to_message(CollisionObject, {"pose": fields["object_pose"]}).pose.position)
    assert [fields["width"], fields["length"]] == pytest.approx(np.sort(np.delete(sizes, axis)))
    assert fields["height"] == pytest.approx(sizes[axis])
    assert base == pytest.approx(pose[:3, 3] - up * sizes[axis] / 2)


def test_a_ball_is_refused():
    message = to_message(AttachedCollisionObject, attached(SPHERE, [0.03], np.eye(4)))
    with pytest.raises(InputError, match="roll"):
        attached_fields(message, np.eye(4), np.eye(3)[2], 0.0)


@given(st.integers(0, 1000))
def test_the_boxes_hold_what_is_blocked_and_nothing_else(seed):
    rng = np.random.default_rng(seed)
    blocked = rng.random((6, 7, 8)) < rng.random()
    held = np.zeros_like(blocked)
    for low, high in boxes_of(blocked, 1):
        held[tuple(map(slice, low, high))] = True
    assert np.array_equal(held, blocked)
