import numpy as np
import pytest
import trimesh

from clutter_perception.errors import InputError
from clutter_perception.robot.description import Robot, read_urdf

XACRO = """<?xml version="1.0"?>
<robot name="toy" xmlns:xacro="http://www.ros.org/wiki/xacro">
  <xacro:property name="reach" value="0.25"/>
  <link name="base"/>
  <link name="boom"><collision><origin xyz="0.1 0 0"/><geometry>
    <mesh filename="package://toy_description/boom.stl" scale="0.001 0.001 0.001"/></geometry></collision></link>
  <link name="left"/><link name="right"/>
  <joint name="turn" type="continuous"><parent link="base"/><child link="boom"/><axis xyz="0 0 1"/></joint>
  <joint name="open" type="prismatic"><parent link="boom"/><child link="left"/><origin xyz="${2 * reach} 0 0"/>
    <axis xyz="0 1 0"/><limit lower="0" upper="1" effort="1" velocity="1"/></joint>
  <joint name="follow" type="prismatic"><parent link="boom"/><child link="right"/><axis xyz="0 1 0"/>
    <limit lower="-1" upper="1" effort="1" velocity="1"/><mimic joint="open" multiplier="-1" offset="0.01"/></joint>
</robot>
"""


@pytest.fixture
def toy(tmp_path):
    path = tmp_path / "toy.urdf.xacro"
    path.write_bytes(XACRO.replace("\n", "\r\n").encode("utf-8-sig"))
    return Robot(read_urdf(path))


def test_links_follow_continuous_and_mimic_joints(toy):
    poses = toy.link_poses({"turn": 2.5 * np.pi, "open": 0.1})
    assert np.allclose(poses["left"][:3, 3], (-0.1, 0.5, 0.0))
    assert np.allclose(poses["right"][:3, 3], (0.09, 0.0, 0.0))


def test_a_package_mesh_is_found_scaled_and_placed(toy, tmp_path, monkeypatch):
    with pytest.raises(InputError, match=r"package://toy_description/boom\.stl is not there"):
        _ = toy.spheres
    (tmp_path / "share" / "toy_description").mkdir(parents=True)
    trimesh.creation.box((200, 40, 40)).export(tmp_path / "share" / "toy_description" / "boom.stl")
    monkeypatch.setenv("AMENT_PREFIX_PATH", f"/nowhere:{tmp_path}")
    x, radius = toy.spheres["boom"][:, [0, 3]].T
    assert -0.015 < (x - radius).min() <= 0 and 0.2 <= (x + radius).max() < 0.215


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("", "not XML"),
        ("<sdf/>", "not <robot>"),
        ("<robot name='r'/>", "no links"),
        ("<robot name='r'><link name='a'/><link name='b'/></robot>", "one tree"),
        (
            "<robot name='r'><link name='a'/><joint name='j' type='fixed'><child link='b'/></joint></robot>",
            "'b'",
        ),
        ("<robot name='r'><link name='a'/><joint name='j' type='revolute'/></robot>", "no <limit>"),
    ],
)
def test_a_bad_urdf_is_refused_with_its_cause(text, words):
    with pytest.raises(InputError, match=words):
        Robot(text)
