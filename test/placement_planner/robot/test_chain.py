import csv

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from clutter_perception.errors import InputError
from clutter_perception.geometry import inverse, rigid
from clutter_perception.robot.description import Robot, read_urdf
from placement_planner.execution.robot_model import PlacementSettings, RobotModel
from placement_planner.motion.cartesian_path import CartesianPath
from placement_planner.motion.settings import MotionSettings
from placement_planner.motion.timing import PERIOD, time_path
from placement_planner.robot.chain import Chain
from placement_planner.robot.settings import ArmFrames
from setdown.simulation.meshes import turn
from setdown.simulation.robot.description import OWN_ARM

ROBOT = Robot(read_urdf(OWN_ARM[0]))
CHAIN = Chain.between(ROBOT, *OWN_ARM[1:])
CONFIGURATIONS = st.lists(st.floats(0, 1), min_size=6, max_size=6).map(
    lambda shares: CHAIN.ranges[0] + np.ptp(CHAIN.ranges, axis=0) * shares
)


def test_every_shared_arm_agrees_with_pinocchio_and_is_solved(data):
    for row in csv.DictReader((data / "arms" / "arms.csv").read_text().splitlines()):
        robot = Robot(read_urdf(data / "arms" / row["file"]))
        chain = Chain.between(robot, row["base_link"], row["tip_link"])
        assert (len(chain.names), np.isinf(chain.limits[0]).sum()) == (
            int(row["dof"]),
            int(row["continuous_joints"]),
        )
        for joints in np.random.default_rng(0).uniform(*chain.ranges, size=(30, len(chain.names))):
            poses = robot.link_poses(
                {"waist_yaw_joint": 0.4, **dict(zip(chain.names, joints, strict=True))}
            )
            pose = inverse(poses[row["base_link"]]) @ poses[row["tip_link"]]
            assert np.allclose(chain.tool_pose(joints), pose, atol=1e-9)
            solved = chain.solve(pose, chain.ranges.mean(axis=0), restarts=300)
            assert np.allclose(chain.tool_pose(solved), pose, atol=1e-4)
            assert (solved >= chain.limits[0]).all() and (solved <= chain.limits[1]).all()


def test_a_pose_out_of_reach_has_no_solution():
    assert (
        CHAIN.solve(rigid(translation=(CHAIN.reach + 0.01, 0.0, 0.1)), np.zeros(6), restarts=20)
        is None
    )


def test_a_line_is_straight_and_one_through_a_singularity_is_refused():
    start = np.array([0.3, 0.4, 1.5, 0.5, 0.2, 0.0])
    line = CartesianPath.solve(CHAIN, start, np.array([0.0, 0.0, -0.1]))
    expected = rigid(translation=(0.0, 0.0, -0.0333)) @ CHAIN.tool_pose(start)
    assert np.allclose(CHAIN.tool_pose(line.at(0.0333)), expected, atol=1e-4)
    overhead = CHAIN.solve(
        rigid(translation=(0.05, 0.002, 0.9)), np.array([0.0, -0.5, 1.2, -0.7, 0.0, 0.0])
    )
    assert CartesianPath.solve(CHAIN, overhead, np.array([-0.1, 0.0, 0.0])) is None


@given(CONFIGURATIONS, CONFIGURATIONS)
def test_a_trajectory_keeps_to_the_speed_limits_and_ends_at_rest(start, end):
    settings = MotionSettings()
    path = time_path(CHAIN, np.array([start, end]), settings, lambda travels: 0.2)
    speeds = np.diff(path.positions, axis=0) / PERIOD
    assert (np.abs(speeds) <= 1.001 * settings.speed_share * CHAIN.speeds).all()
    assert np.abs(np.diff(speeds, axis=0)).max() / PERIOD < 1.05 * settings.joint_acceleration
    assert np.diff(path.travel).max() / PERIOD < 0.2 * 1.05
    assert np.allclose(path.positions[[0, -1]], [start, end]) and not path.velocities[-1].any()


@pytest.mark.parametrize(
    ("base", "tool", "words"),
    [
        ("base_link", "flange", "no <collision> shape"),
        ("base_link", "gripper", "no link 'gripper'; it has base_link"),
        ("flange", "base_link", "no chain"),
        ("base_link", "forearm", "needs at least 4"),
    ],
)
def test_an_arm_that_cannot_be_checked_is_refused(base, tool, words):
    with pytest.raises(InputError, match=words):
        RobotModel(ROBOT, PlacementSettings(frames=ArmFrames(base, tool)))


@pytest.mark.parametrize("box", ["0 0 0 1 1", "0 0 0 1 1 one", "0 0 0 1 1 nan"])
def test_a_bad_box_is_refused(box):
    with pytest.raises(InputError, match=box):
        MotionSettings(keep_out=(box,))


@pytest.mark.parametrize(
    ("file", "base", "tip", "freedoms"),
    [
        ("open_manipulator_x.urdf", "link1", "end_effector_link", 4),
        ("so101.urdf", "base_link", "gripper_frame_link", 5),
    ],
)
def test_a_short_chain_keeps_place_and_tilt_and_takes_its_own_yaw(data, file, base, tip, freedoms):
    robot = Robot(read_urdf(data / "robots" / file))
    chain = Chain.between(robot, base, tip)
    assert chain.freedoms == freedoms
    rng = np.random.default_rng(0)
    for joints in chain.narrowed(0.1).random_configurations(50, seed=1):
        pose = chain.tool_pose(joints)
        wanted = rigid(turn("z", rng.uniform(-3, 3))[:3, :3] @ pose[:3, :3], pose[:3, 3])
        found = chain.solve(wanted, chain.ranges.mean(axis=0), restarts=60)
        poses = robot.link_poses(dict(zip(chain.names, found, strict=True)))
        reached = inverse(poses[base]) @ poses[tip]
        assert reached[:3, 3] == pytest.approx(pose[:3, 3], abs=4e-4)
        assert reached[2, :3] @ pose[2, :3] > np.cos(0.04)
