"""The yaws at which an arm can hold an object over a spot."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from clutter_perception.geometry import inverse, rigid
from placement_planner.motion.motion_plan import Spot
from placement_planner.robot.chain import Chain
from placement_planner.robot.held_object import HeldObject

CORNER_SHIFT = 0.007
"""Metres by which the yaw that an arm must take may move the object's outline from a safe yaw."""


def turned_poses(
    chain: Chain, held: HeldObject, spot: Spot, guesses: Sequence[np.ndarray]
) -> np.ndarray:
    """(n, 4, 4): the object standing on the spot, at each yaw that is worth trying.

    Those are the spot's safe yaws, and their half turns unless the request fixes the yaw. An arm
    with under six freedoms takes the yaws that it can, as found from the `guesses`. Any will do
    for a round object whose yaw is free; otherwise it must be close to a safe one.
    """
    request = held.request
    yaws = np.array(spot.yaws)
    if request.yaw is None:
        yaws = np.append(yaws, yaws + np.pi)
    if chain.freedoms == 6:
        return _turned(spot.pose, yaws)
    to_object = replace(chain.extended(held.grasp), up=spot.pose[:3, 2].copy())
    is_any_safe = request.footprint.is_round and request.yaw is None
    taken = {}
    for index, pose in enumerate(_turned(spot.pose, yaws)):
        guess = guesses[index % len(guesses)]
        joints = to_object.solve(pose, guess, restarts=2, seed=index)
        if joints is None:
            continue
        x, y = (inverse(spot.pose) @ to_object.tool_pose(joints))[:2, 0]
        yaw = float(np.arctan2(y, x))
        shift = np.abs(np.sin((yaws - yaw) / 2)).min() * request.footprint.diameter
        if is_any_safe or shift < CORNER_SHIFT:
            taken[round(yaw, 2)] = yaw
    return _turned(spot.pose, np.array(list(taken.values())))


def has_yaw(chain: Chain, joints: np.ndarray, tool_pose: np.ndarray) -> bool:
    """Whether a solution for the tool's pose kept its yaw, which a short chain's may not."""
    return chain.freedoms == 6 or np.abs(chain.tool_pose(joints) - tool_pose).max() < 0.05


def _turned(pose: np.ndarray, yaws: np.ndarray) -> np.ndarray:
    turns = np.tile(rigid(), (len(yaws), 1, 1))
    turns[:, 0, 0] = turns[:, 1, 1] = np.cos(yaws)
    turns[:, 1, 0] = np.sin(yaws)
    turns[:, 0, 1] = -np.sin(yaws)
    return pose @ turns
