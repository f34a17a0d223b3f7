"""What every node does on a bad day."""

import os
from dataclasses import dataclass
from threading import Event

import numpy as np
import pytest
from control_msgs.action import GripperCommand
from rclpy.action import ActionServer
from sensor_msgs.msg import Image
from std_msgs.msg import String
from support.ros_graph import Graph
from tf2_msgs.msg import TFMessage

from clutter_perception.errors import InputError
from clutter_perception.geometry import rigid
from clutter_perception.messages.basics import SECOND, tf_fields
from clutter_perception.messages.transforms import MissingTransform
from clutter_perception.nodes.common.base import SetdownNode
from clutter_perception.settings import Settings, setting


@dataclass(frozen=True)
class EchoSettings(Settings):
    margin: float = setting(0.5, "A number.", 0.0, 2.0)
    mode: str = setting("fast", "A choice.", choices=("fast", "slow", "broken"))
    joints: tuple[str, ...] = setting((), "A list.")
    port: str = setting("", "Fixed.")


class Echo(SetdownNode):
    NAME = "echo"
    SETTINGS = (EchoSettings,)
    FIXED = ("port",)

    def __init__(self, **options):
        super().__init__(**options)
        self.heard = []
        self.listen(String, "words", self.hear, "Words.")
        self.listen(Image, "picture", self.heard.append, "A picture.")

    def hear(self, message):
        if message.data == "bad":
            raise InputError("that word is bad")
        self.heard.append(message.data)

    def reconfigure(self, settings):
        if settings.mode == "broken":
            raise InputError("that mode cannot start")


def test_parameters_change_at_run_time_and_bad_ones_are_refused_by_name(ros):
    node = ros.start(Echo, margin=1, joints=["a"])
    assert node.settings(EchoSettings) == EchoSettings(margin=1.0, joints=("a",))
    assert ros.set(node, margin=2, mode="slow").successful
    for name, value, reason in [
        ("margin", 2.5, "margin is 2.5, but must be from 0.0 to 2.0"),
        ("margin", float("nan"), "margin is nan"),
        ("margin", "wide", "margin is 'wide', but must be a number"),
        ("mode", "quick", "mode is 'quick'"),
        ("mode", "broken", "cannot start"),
        ("joints", [1], "joints"),
        ("port", "/dev/other", "port"),
        ("margn", 1.0, "margn"),
    ]:
        result = ros.set(node, **{name: value})
        assert not result.successful
        assert reason in result.reason
    assert node.settings(EchoSettings) == EchoSettings(2.0, "slow", ("a",))
    assert node.get_parameter("margin").value == 2


@pytest.mark.parametrize(
    ("parameters", "reason"),
    [({"margn": 1.0}, "'margn'; did you mean 'margin'"), ({"margin": 3.0}, "margin is 3.0")],
)
def test_a_bad_parameter_stops_the_start(ros, parameters, reason):
    with pytest.raises(InputError, match=reason):
        ros.start(Echo, **parameters)


def test_a_silent_topic_is_explained_in_the_diagnostics_and_the_log(ros, request, capfd):
    ros.publisher(String, "/robot/wordz")
    ros.start(Echo, namespace="robot", use_sim_time=True).expect_action("grip")
    ActionServer(ros.node, GripperCommand, "/grip", lambda goal: None)
    # One DDS participant cannot know a topic by two types.
    other = Graph()
    request.addfinalizer(other.close)
    other.publisher(String, "/robot/picture")
    ros.said(
        "waiting for /robot/words: nobody publishes it; std_msgs/msg/String is on /robot/wordz"
    )
    ros.said("probe publishes it as std_msgs/msg/String, not as sensor_msgs/msg/Image")
    ros.said("nobody publishes /clock")
    ros.said("waiting for the action /robot/grip: nobody serves it; served are /grip")
    ActionServer(other.node, GripperCommand, "/robot/grip", lambda goal: None)
    ros.wait(lambda: "grip" not in ros.statuses()["/robot/echo"])
    logged = []
    ros.wait(
        lambda: "is on /robot/wordz" in "".join(logged),
        each=lambda: logged.append(capfd.readouterr().err),
    )


def test_a_best_effort_publisher_is_heard_and_a_bad_message_is_survived(ros):
    node = ros.start(Echo)
    words = ros.publisher(String, "words", reliable=False)
    ros.said("that word is bad", each=lambda: words.publish(String(data="bad")))
    ros.wait(lambda: node.heard, each=lambda: words.publish(String(data="good")))
    ros.wait(lambda: "bad" not in ros.statuses()["/echo"])


def test_a_slow_worker_takes_the_newest_item_and_survives_a_fault(ros):
    taken, may_go_on = [], Event()

    def process(item):
        taken.append(item)
        may_go_on.wait()
        return 1 / item

    worker = ros.node.newest_only(process)
    worker.submit(0)
    ros.wait(lambda: taken)
    for item in range(1, 10):
        worker.submit(item)
    may_go_on.set()
    ros.wait(lambda: len(taken) == 2)
    assert taken == [0, 9]


def test_a_worker_lowers_the_priority_of_its_own_thread_alone(ros):
    before, seen = os.nice(0), []
    ros.node.newest_only(lambda _: seen.append(os.nice(0)), niceness=3).submit(0)
    ros.wait(lambda: seen)
    assert (seen[0], os.nice(0)) == (min(before + 3, 19), before)


def height(node, target, source, stamp_ns=None):
    try:
        return node.transforms.lookup(target, source, stamp_ns)[2, 3]
    except MissingTransform:
        return None


def test_tf_interpolates_and_starts_afresh_when_time_jumps_back(ros):
    node = ros.start(Echo)
    with pytest.raises(MissingTransform, match="it has no 'arm', only silence"):
        node.transforms.lookup("base", "arm")
    ros.node.transforms.send_static({("/arm", "/camera"): rigid(translation=(0, 0, 10))})

    def send(start):
        for step in (0, 1):
            ros.node.transforms.send(
                start + step * SECOND // 2, {("base", "arm"): rigid(translation=(0, 0, 1 + step))}
            )

    for start in (1000 * SECOND, 5 * SECOND):
        moment = start + SECOND // 8
        found = ros.wait(
            lambda t=moment: height(node, "/base", "camera", t), each=lambda t=start: send(t)
        )
        assert found == pytest.approx(11.25)
    with pytest.raises(MissingTransform, match="waiting for TF from 'camera' to 'base'"):
        node.transforms.lookup("base", "camera", 1000 * SECOND)

    def complaint():
        with pytest.raises(MissingTransform) as raised:
            node.transforms.lookup("odom", "camera")
        return str(raised.value)

    ros.wait(lambda: "no 'odom', only arm, base, camera" in complaint())

    ros.node.transforms.send_static({("arm", "camera"): np.eye(4)})
    ros.wait(lambda: height(node, "arm", "camera") == 0)


def test_volatile_tf_static_is_heard(ros):
    node = ros.start(Echo)
    assert height(node, "base", "camera") is None
    publisher = ros.publisher(TFMessage, "/tf_static")
    link = tf_fields(0, {("base", "camera"): rigid(translation=(0, 0, 2))})
    assert (
        ros.wait(lambda: height(node, "base", "camera"), each=lambda: ros.publish(publisher, link))
        == 2
    )
