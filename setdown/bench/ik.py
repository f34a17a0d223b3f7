"""`setdown bench ik`: how often and how fast inverse kinematics finds a pose that is known to be
reachable."""

import argparse
import time
from typing import Any

import numpy as np
from scipy.spatial.transform import Rotation
from tqdm import tqdm

from clutter_perception.errors import InputError
from clutter_perception.geometry import inverse
from clutter_perception.robot.description import Robot, read_urdf
from placement_planner.robot.chain import Chain
from setdown.simulation.robot.description import add_arm_options, chosen_arm

POSITION_TOLERANCE = 1e-4
ANGLE_TOLERANCE = 1e-3
RESTARTS = 300


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_arm_options(parser)
    parser.add_argument(
        "--poses", type=int, default=10_000, help="how many to solve (default: 10000)"
    )


def measure(args: argparse.Namespace) -> dict[str, Any]:
    if args.poses < 1:
        raise InputError(f"--poses is {args.poses}, but must be at least 1")
    path, base, tip = chosen_arm(args)
    robot = Robot(read_urdf(path))
    chain = Chain.between(robot, base, tip)

    def pose_by_pinocchio(joints: np.ndarray) -> np.ndarray:
        poses = robot.link_poses(dict(zip(chain.names, joints, strict=True)))
        return inverse(poses[base]) @ poses[tip]

    middle = chain.ranges.mean(axis=0)
    chain.solve(np.eye(4), middle)  # Compiles the solver.
    configurations = chain.random_configurations(args.poses, args.seed)
    solved = 0
    seconds = []
    for configuration in tqdm(configurations, unit="pose", disable=None, leave=False):
        target = pose_by_pinocchio(configuration)
        began = time.perf_counter()
        joints = chain.solve(target, middle, RESTARTS)
        seconds.append(time.perf_counter() - began)
        if joints is not None and ((joints >= chain.limits[0]) & (joints <= chain.limits[1])).all():
            solved += _is_small(inverse(target) @ pose_by_pinocchio(joints))
    headline = {
        "solved_percent": 100 * solved / args.poses,
        "median_ms": 1000 * float(np.median(seconds)),
        "p99_ms": 1000 * float(np.percentile(seconds, 99)),
    }
    print(f"{'arm':<20}{'joints':>7}{'poses':>7}{'solved %':>10}{'median ms':>11}{'99% ms':>9}")
    print(
        "{:<20}{:>7}{:>7}{:>10.2f}{:>11.3f}{:>9.3f}".format(
            path.stem, len(middle), args.poses, *headline.values()
        )
    )
    return {
        "headline": headline,
        "arm": path.name,
        "joints": list(chain.names),
        "poses": args.poses,
    }


def _is_small(error: np.ndarray) -> bool:
    turn = Rotation.from_matrix(error[:3, :3]).magnitude()
    return bool(np.linalg.norm(error[:3, 3]) <= POSITION_TOLERANCE and turn <= ANGLE_TOLERANCE)
