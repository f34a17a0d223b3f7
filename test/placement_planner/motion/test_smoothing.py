"""Routes are split only at sharp corners, and timed within the limits around their bends."""

import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st

from placement_planner.motion.settings import MotionSettings
from placement_planner.motion.smoothing import stretches
from placement_planner.motion.timing import PERIOD, TOOL_ACCELERATION, time_path
from setdown.simulation.robot.description import description
from setdown.simulation.robot.world_description import model_of

CHAIN = model_of(description()).chain
LEVERS = np.array([0.9, 0.9, 0.5, 0.2, 0.2, 0.1])
SEEDS = st.integers(0, 10**6)


@settings(max_examples=20, derandomize=True, deadline=None)
@given(SEEDS)
def test_stretches_join_up_and_end_at_the_sharp_corners(seed):
    start, step = np.random.default_rng(seed).uniform(-1, 1, (2, 6))
    route = start + np.outer([0, 0.3, 0.3, 1.0, 0.5], step)
    out, back = stretches(route, LEVERS)
    assert np.allclose([out[0], out[-1], back[0], back[-1]], route[[0, 3, 3, 4]])
    assert np.allclose(np.diff(out, 2, axis=0), 0)
    assert not stretches(route[[1, 2]], LEVERS)


@settings(max_examples=20, derandomize=True, deadline=None)
@given(SEEDS, st.floats(0.03, 0.3))
def test_a_bend_is_taken_without_a_stop_and_within_the_accelerations(seed, radius):
    turns = np.linspace(0, np.pi, 60)
    arc = np.tile(np.random.default_rng(seed).uniform(-1, 1, 6), (60, 1))
    arc[:, :2] += radius * np.column_stack([np.cos(turns), np.sin(turns)])
    limits = MotionSettings()
    path = time_path(CHAIN, arc, limits, lambda travels: 1.0)
    assert np.linalg.norm(path.velocities[5:-5], axis=1).min() > 0
    of_joints = np.diff(path.positions[::5], 2, axis=0) / (5 * PERIOD) ** 2
    of_tool = np.diff(path.places[::5], 2, axis=0) / (5 * PERIOD) ** 2
    assert np.abs(of_joints).max() < 2 * limits.joint_acceleration
    assert np.linalg.norm(of_tool, axis=1).max() < 2 * TOOL_ACCELERATION
