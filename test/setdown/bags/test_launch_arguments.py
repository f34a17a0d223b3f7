from support.bags import START, rgbd_records, static_record, write_bag

from setdown.bags.launch_arguments import launch_arguments
from setdown.bags.message_types import STRING


def test_only_what_the_nodes_need_is_played_and_each_topic_reaches_them(tmp_path):
    depth_only = [record for record in rgbd_records(1) if record[0] != "/color/image"]
    texts = [
        (topic, STRING, {"data": "text"}, START)
        for topic in ("/ur/robot_description", "/ur/script_command")
    ]
    bag = write_bag(tmp_path / "bag", [*depth_only, *texts, static_record()])
    topics = {
        "depth": "/depth/image",
        "depth_info": "/depth/camera_info",
        "robot_description": "/ur/robot_description",
    }
    launch_file, arguments, played = launch_arguments(bag, "", "")
    assert (launch_file, arguments) == (
        "rgbd",
        topics | {"use_color": "false", "fixed_frame": "base_footprint"},
    )
    assert set(played) == {*topics.values(), "/tf_static"}
