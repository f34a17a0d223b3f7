"""Requests that point at a place, between the real segmenter and planner. The camera sends one
frame only, so each new surface must come from labelling that frame again."""

from dataclasses import replace

import numpy as np
import pytest
from geometry_msgs.msg import PointStamped, PoseArray
from sensor_msgs.msg import PointCloud2
from setdown_interfaces.srv import FindSpots
from support.places import TABLE_HEIGHT, table_with
from vision_msgs.msg import Detection3DArray

from clutter_perception.geometry import inverse
from clutter_perception.messages.basics import header_fields, read_pose
from clutter_perception.nodes.clutter_segmenter import ClutterSegmenter
from clutter_perception.nodes.common.conversions import cloud_message, to_message
from placement_planner.faults import Code
from placement_planner.nodes.placement_planner import PlacementPlanner
from placement_planner.request_messages import point_fields
from recognition.boxes import OrientedBox
from recognition.detection import Detection
from recognition.messages import detections_fields

FIRST_COMPILE = 240


def test_targets_by_point_and_by_category_and_a_click(ros):
    seen = table_with("tray", 0)
    tray = seen.places[0]
    to_world = seen.observation.transform_cloud_to_world
    ros.start(ClutterSegmenter)
    planner = ros.start(PlacementPlanner, max_scan_age=600.0, map_memory=600.0)
    ros.node.transforms.send_static({("base_link", "camera"): to_world})
    stamp_ns = ros.node.get_clock().now().nanoseconds
    cloud = cloud_message(replace(seen.frame, frame_id="camera", stamp_ns=stamp_ns))
    camera = ros.publisher(PointCloud2, "cloud")
    ros.wait(
        lambda: planner.map.frame_id == "base_link",
        FIRST_COMPILE,
        lambda: ros.publish(camera, cloud),
    )
    client = ros.node.create_client(FindSpots, "find_spots")
    ros.wait(client.service_is_ready)

    def ask(**fields):
        query = to_message(FindSpots.Request, {"request": {"length": 0.06, **fields}})
        answer = client.call_async(query)
        ros.wait(answer.done, FIRST_COMPILE)
        return answer.result()

    def poses(answer):
        assert answer.spots, answer.error_msg
        return [to_world @ read_pose(spot.pose) for spot in answer.spots]

    middle = point_fields(tray.pose[:3, 3], "base_link")
    assert all(tray.holds(pose[:3, 3], 0.03) for pose in poses(ask(on={"point": middle})))
    assert not any(tray.holds(pose[:3, 3], 0) for pose in poses(ask()))

    assert ask(beside={"name": "drinks"}).error_code == Code.NOT_READY
    thing = seen.things[1]
    box = OrientedBox(inverse(to_world) @ thing.pose, np.full(3, 0.01))
    tea = Detection("tea", 0.9, np.zeros(0, int), box, (0, 0, 1, 1), category="drinks")
    objects = ros.publisher(Detection3DArray, "objects")
    ros.wait(objects.get_subscription_count)
    ros.publish(objects, detections_fields([tea], header_fields(stamp_ns, "camera")))
    best = poses(ask(beside={"name": "drinks"}, side=1, has_yaw=True, yaw=3.0))[0]
    assert best[:2, 3] - thing.pose[:2, 3] == pytest.approx((0, 0.12), abs=0.05)
    assert np.arctan2(best[1, 0], best[0, 0]) == pytest.approx(3.0, abs=0.01)
    missing = ask(beside={"name": "snacks"})
    assert missing.error_code == Code.NO_SPOT and "tea (drinks)" in missing.error_msg
    for bad in (
        {"side": 9},
        {"gap": 0.1},
        {"max_drop": -1.0},
        {"on": {"point": middle, "name": "tea"}},
    ):
        assert ask(**bad).error_code == Code.INVALID_REQUEST

    shown = ros.collect(PoseArray, "placement/candidates", True)
    clicks = ros.publisher(PointStamped, "/clicked_point")
    ros.wait(clicks.get_subscription_count)

    def best_shown():
        is_empty = not shown or not shown[-1].poses
        return np.zeros(3) if is_empty else (to_world @ read_pose(shown[-1].poses[0]))[:3, 3]

    bare = np.array([0.76, -0.14, TABLE_HEIGHT])
    ros.publish(clicks, point_fields(bare, "base_link"))
    ros.wait(lambda: np.linalg.norm(best_shown() - bare) < 0.06, 20)
    ros.publish(clicks, middle)
    ros.wait(lambda: tray.holds(best_shown(), 0.03), 20)
