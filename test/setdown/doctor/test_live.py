"""`setdown doctor` on a live system."""

import numpy as np
from sensor_msgs.msg import CameraInfo, Image
from std_msgs.msg import String
from support.bags import CAMERA_TO_BASE, rgbd_records

from clutter_perception.nodes.common.conversions import to_message
from setdown.cli.main import main


def test_each_fault_is_named(ros, capsys):
    depth, _, info = (record[2] for record in rgbd_records(1))
    ros.publisher(Image, "/depth", latched=True).publish(to_message(Image, depth))
    ros.publisher(CameraInfo, "/info", latched=True).publish(
        to_message(CameraInfo, info | {"k": np.zeros(9), "p": np.zeros(12)})
    )
    ros.node.transforms.send_static({("base", "head"): CAMERA_TO_BASE})
    ros.publisher(String, "/chatter", reliable=False)
    ros.collect(String, "/chatter")
    ros.node.status.warn("input", "waiting for /cloud")
    expected = [
        "PROBLEM /probe: waiting for /cloud",
        "PROBLEM /depth: TF has no 'camera', only base, head",
        "PROBLEM /info: the camera is not calibrated",
        "PROBLEM /chatter: probe cannot hear probe: ERROR: Best effort publisher and reliable subscription",
    ]
    seconds = iter(range(1, 60, 2))

    def names_them():
        assert main(["doctor", "--seconds", str(next(seconds))]) == 1
        said = capsys.readouterr().out
        return all(line in said for line in expected)

    ros.wait(names_them)


def test_an_empty_graph_is_a_problem(ros, capsys):
    ros.stop(ros.node)
    ros.wait(
        lambda: (
            main(["doctor", "--seconds", "0.2"]) == 1
            and "no node is in reach" in capsys.readouterr().out
        )
    )
