"""`setdown setup`, and `setdown doctor` on what it writes."""

from xml.etree import ElementTree

import numpy as np
import pytest
import yaml
from hypothesis import given
from hypothesis import strategies as st
from support.robots import SLIDING

from clutter_perception.geometry import inverse
from clutter_perception.robot.description import Robot, read_robot
from placement_planner.execution.robot_model import PlacementSettings, RobotModel
from setdown.cli.main import main
from setdown.commissioning.draft import draft
from setdown.commissioning.parameter_text import file_text, with_entries
from setdown.commissioning.sizing import Entry
from setdown.commissioning.survey import survey
from setdown.commissioning.wiring import GRIPPERS, TRAJECTORY, Graph


@pytest.mark.parametrize(
    ("file", "base", "tool", "count", "outward", "closing"),
    [
        ("ur5e_robotiq", "base_link", "grasp_link", 6, 2, 0),
        ("so101", "base_link", "gripper_frame_link", 5, 2, 0),
        ("open_manipulator_x", "link1", "end_effector_link", 4, 0, 1),
    ],
)
def test_the_makers_tool_is_found_without_its_link(data, file, base, tool, count, outward, closing):
    whole = read_robot(data / "robots" / f"{file}.urdf")
    tree = ElementTree.fromstring(ElementTree.tostring(whole.tree))
    tree.remove(tree.find(f"link[@name='{tool}']"))
    tree.remove(tree.find(f"joint/child[@link='{tool}']/.."))
    robot = Robot(ElementTree.tostring(tree, "unicode"))
    robot.spheres = {link: np.array([[0, 0, 0, 0.01]]) for link in robot.links}  # They are slow.
    found = survey(robot)
    model = RobotModel(robot, PlacementSettings(found.frames, found.hand))
    poses = whole.link_poses({})
    ours = inverse(poses[tool]) @ poses[base] @ model.chain.tool_pose(np.zeros(count))
    assert (found.frames.base_frame, found.doubts) == (base, [])
    assert np.linalg.norm(ours[:3, 3]) < 0.012
    assert (ours[:3, :3] @ model.hand.outward)[outward] > 0.999
    assert abs(ours[:3, :3] @ model.hand.closing_axis)[closing] > 0.999


def test_each_shared_arm_is_found_and_its_lack_is_named(data):
    for row in (data / "arms" / "arms.csv").read_text().splitlines()[1:]:
        file, _, _, count, *_ = row.split(",")
        found = survey(read_robot(data / "arms" / file))
        assert len(found.joints) == int(count) and not found.has_hand
        assert "The URDF has no" in found.doubts[-1]


@pytest.fixture(scope="module")
def files(tmp_path_factory):
    folder = tmp_path_factory.mktemp("slider")
    (folder / "robot.urdf").write_text(SLIDING)
    (folder / "robot.yaml").write_text("# mine\n")
    paths = [str(folder / name) for name in ("robot.urdf", "robot.yaml")]
    assert main(["setup", paths[0], "--out", paths[1], "--contact", "effort"]) == 0
    return folder, paths


def test_a_torso_is_held_still_and_two_free_fingers_are_driven(files, capsys):
    folder, (urdf, params) = files
    text = (folder / "robot.yaml").read_text()
    values = yaml.safe_load(text)["/**/placement_server"]["ros__parameters"]
    assert (values["base_frame"], values["gripper_joint"]) == ("body", "a b")
    assert values["tool_offset"] == pytest.approx([0.11, 0, 0, 0, 0, 0])
    assert "riser will be held still" in text
    assert (folder / "robot.png").read_bytes().startswith(b"\x89PNG")
    assert (folder / "robot.yaml.old").read_text() == "# mine\n"
    assert main(["doctor", "--urdf", urdf, "--params", params]) == 0
    assert "from 0 to 80 mm" in capsys.readouterr().out


@pytest.mark.parametrize(
    ("old", "new", "words"),
    [
        ('"palm"', '"tool0"', "no link 'tool0'"),
        ("[0.11,", "[0.0,", "110 mm from the middle of the pads"),
        ('"a b"', '"thumb"', "one of the hand's joints, which are: a, b"),
        ("contact_source", "contact_sorce", "did you mean 'contact_source'"),
        ('base_frame: "body"\n', 'base_frame: "floor"\n', "must have the same base"),
    ],
)
def test_doctor_names_a_parameter_that_does_not_fit(files, tmp_path, capsys, old, new, words):
    folder, (urdf, _) = files
    (tmp_path / "bad.yaml").write_text((folder / "robot.yaml").read_text().replace(old, new))
    assert main(["doctor", "--urdf", urdf, "--params", str(tmp_path / "bad.yaml")]) == 1
    lines = capsys.readouterr().out.splitlines()
    assert any(line.startswith("PROBLEM") and words in line for line in lines), lines


def test_a_source_is_never_switched_silently(files, capsys):
    _, (urdf, params) = files
    words = ["bench", "placement", "--urdf", urdf, "--params", params, "--hardware", "hobby"]
    assert main(words) == 2
    assert "has contact_source effort, but --hardware hobby" in capsys.readouterr().err


def test_a_live_robots_controllers_and_topics_are_chosen(tmp_path):
    camera = "/camera/camera"
    arm = ("riser", "swing", "lift", "extend", "tilt")
    graph = Graph(
        topics={
            "/ft/wrench": "geometry_msgs/msg/WrenchStamped",
            f"{camera}/depth/image_rect_raw": "sensor_msgs/msg/Image",
            **{
                f"{camera}/{stream}/{name}": f"sensor_msgs/msg/{kind}"
                for stream in ("color", "aligned_depth_to_color")
                for name, kind in (("image_raw", "Image"), ("camera_info", "CameraInfo"))
            },
        },
        actions={"/one/go": TRAJECTORY, "/two/go": TRAJECTORY, "/three/go": GRIPPERS[0]},
        joints={"/one/go": ("look",), "/two/go": arm, "/three/go": ("b",)},
    )
    drafted = draft(Robot(SLIDING), tmp_path / "robot.yaml", None, graph)
    values = yaml.safe_load(drafted.text)["/**/placement_server"]["ros__parameters"]
    assert (values["trajectory_action"], values["gripper_action"]) == ("/two/go", "/three/go")
    assert (values["base_frame"], values["gripper_joint"]) == ("floor", "b")
    assert f"depth:={camera}/aligned_depth_to_color/image_raw" in drafted.text
    assert "wrench:=/ft/wrench" in drafted.text


TEXT = st.text("a: #'\"\\\n\r\x00\x85\u2028é-{[")


@given(TEXT, TEXT, st.floats(1e-7, 1e7))
def test_any_text_stays_text_and_an_update_keeps_the_rest(remark, name, number):
    sections = {"placement_server": {"srdf": Entry(name, remark), "stop_delay": Entry(0.07)}}
    text = file_text([remark], sections | {"other": {"stop_delay": Entry(1.0)}})
    updated = yaml.safe_load(with_entries(text, {"stop_delay": Entry(number), "new": Entry(1)}))
    server = {"srdf": name, "stop_delay": number, "new": 1}
    assert [one["ros__parameters"] for one in updated.values()] == [server, {"stop_delay": 1.0}]
