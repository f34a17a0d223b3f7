"""Every launch file starts, works and shuts down cleanly. These need a ROS 2 install: `colcon test`
runs them."""

import os
import re
import signal
import subprocess
from contextlib import contextmanager, suppress
from itertools import pairwise
from pathlib import Path

import pytest
from geometry_msgs.msg import PoseArray
from sensor_msgs.msg import CameraInfo, Image
from support.bags import CAMERA_TO_BASE, rgbd_records, static_record, write_bag
from support.ros_graph import FIRST_COMPILE

from clutter_perception.messages.basics import read_stamp

pytest.importorskip("launch_ros", reason="needs ROS 2's launch, which has no wheel")


@contextmanager
def launched(tmp_path, name, frame="base_link", **arguments):
    """With `rviz:=true`. RViz should then be started in the nodes' namespace, with `frame` as its
    fixed frame."""
    log, words = tmp_path / "launch.log", [f"{key}:={value}" for key, value in arguments.items()]
    command = [
        "ros2",
        "launch",
        "--noninteractive",
        "setdown",
        f"{name}.launch.py",
        "rviz:=true",
        *words,
    ]
    with log.open("w") as stream:
        # A shell's background job ignores SIGINT, and so would its children.
        process = subprocess.Popen(
            ["env", "--default-signal=INT", *command],
            env=without_a_window(tmp_path),
            stdout=stream,
            stderr=stream,
        )
    try:
        yield
    finally:
        process.send_signal(signal.SIGINT)
        process.wait(60)
        print(said := log.read_text())
    assert process.returncode == 0
    assert "Traceback" not in said
    assert "process has died" not in said
    config, fixed_frame, rest = re.search(r"rviz2 -d (.*) -f (\S+) (.*)", said).groups()
    assert Path(config).is_file() and fixed_frame == frame
    assert f"__ns:=/{arguments.get('namespace', name)} " in rest


def without_a_window(prefix):
    """An environment whose rviz2 only prints its arguments, since the real one needs a display."""
    entry, program = (
        prefix / "share/ament_index/resource_index/packages/rviz2",
        prefix / "lib/rviz2/rviz2",
    )
    for path, text in ((entry, ""), (program, '#!/bin/sh\necho rviz2 "$@"\n')):
        path.parent.mkdir(parents=True)
        path.write_text(text)
    program.chmod(0o755)
    return {**os.environ, "AMENT_PREFIX_PATH": f"{prefix}:{os.environ['AMENT_PREFIX_PATH']}"}


def stamp_of(message):
    return read_stamp(message.header.stamp)


def command_line(path):
    with suppress(OSError):
        return path.read_text(errors="replace")
    return ""


def has_spots(candidates):
    return lambda: any(message.poses for message in candidates)


def test_rgbd_in_a_namespace_with_arguments_over_the_file(ros, tmp_path):
    params = tmp_path / "params.yaml"
    params.write_text(
        "/**/clutter_segmenter:\n  ros__parameters:\n    level_frame: from_the_file\n"
    )
    topics = {"depth": "/d", "color": "/c", "depth_info": "/i"}
    publishers = [
        ros.publisher(kind, topic)
        for kind, topic in zip((Image, Image, CameraInfo), topics.values(), strict=True)
    ]
    candidates = ros.collect(PoseArray, "/left/placement/candidates")
    # Left to itself, launch would take this frame's name for a date.
    arguments = {"level_frame": "2026-01-05", "robot_description": "/urdf", **topics}

    def send():
        for publisher, record in zip(publishers, rgbd_records(1), strict=True):
            ros.publish(publisher, record[2])

    with launched(tmp_path, "rgbd", namespace="left", params_file=params, **arguments):
        ros.said("2026-01-05", each=send)
        ros.node.transforms.send_static({("2026-01-05", "camera"): CAMERA_TO_BASE})
        ros.wait(has_spots(candidates), FIRST_COMPILE, send)
        ros.said("waiting for /left/joint_states")
        listeners = {one.node_name for one in ros.node.get_subscriptions_info_by_topic("/urdf")}
        assert listeners == {"clutter_segmenter", "placement_server"}


def test_a_misspelt_section_starts_nothing(ros, tmp_path):
    params = tmp_path / "params.yaml"
    params.write_text("/**/placment_server:\n  ros__parameters:\n    force_limit: 10.0\n")
    command = ["ros2", "launch", "setdown", "rgbd.launch.py", f"params_file:={params}"]
    ended = subprocess.run(command, capture_output=True, text=True, timeout=60)
    assert ended.returncode == 1
    assert "name it /**/placement_server" in ended.stdout + ended.stderr
    assert not [
        path for path in Path("/proc").glob("[0-9]*/cmdline") if str(params) in command_line(path)
    ]


def test_bag_finds_its_topics_loops_and_commands_no_arm(ros, tmp_path):
    bag = write_bag(tmp_path / "bag", [*rgbd_records(10), static_record()])
    candidates = ros.collect(PoseArray, "/replay/placement/candidates")
    arguments = {
        "loop": "true",
        "delay": "0.1",
        "namespace": "replay",
        "level_frame": "base_footprint",
    }
    with launched(tmp_path, "bag", "base_footprint", bag=bag, **arguments):
        ros.wait(has_spots(candidates), FIRST_COMPILE)
        ros.wait(
            lambda: any(
                b.poses and stamp_of(b) <= stamp_of(a) for a, b in pairwise(list(candidates))
            )
        )
        assert "placement_server" not in ros.node.get_node_names()


def test_head_says_that_it_has_no_servo_no_scans_and_no_clock(ros, tmp_path):
    nodes = {
        "tilt_servo",
        "scan_assembler",
        "camera_registration",
        "clutter_segmenter",
        "placement_planner",
    }
    params = tmp_path / "params.yaml"
    params.write_text("/**/scan_assembler:\n  ros__parameters:\n    use_sim_time: true\n")
    arguments = {
        "port": tmp_path / "no_port",
        "scan": "/lidar",
        "arm": "false",
        "params_file": params,
    }
    with launched(tmp_path, "head", namespace="head", **arguments):
        ros.said("nobody publishes /clock")
        ros.said("no_port")
        ros.said("waiting for /lidar")
        ros.wait(lambda: {f"/head/{name}" for name in nodes} <= ros.statuses().keys())


def test_simulator_shows_spots(ros, tmp_path):
    candidates = ros.collect(PoseArray, "/simulator/placement/candidates")
    with launched(tmp_path, "simulator"):
        ros.wait(has_spots(candidates), FIRST_COMPILE)
        ros.wait(lambda: ros.statuses().get("/simulator/placement_server") == "OK")
