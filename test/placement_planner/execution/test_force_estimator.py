import numpy as np
from hypothesis import given
from hypothesis import strategies as st
from scipy.spatial.transform import Rotation

from placement_planner.execution.arm import ForceReadings
from placement_planner.execution.force_estimator import ForceEstimator
from placement_planner.execution.settings import ContactSettings

UP = np.array([0.0, 0.0, 1.0])


@given(st.integers(0, 2**31), st.floats(0, 20), st.floats(0, 0.45), st.sampled_from([-1, 1]))
def test_a_push_is_told_from_bias_and_weight_however_the_hand_turns(seed, newtons, tilt, sign):
    rng = np.random.default_rng(seed)
    bias = rng.uniform(-2, 2, 3)
    weight = -rng.uniform(0, 25) * UP
    push = Rotation.from_quat(rng.normal(size=4)).apply(newtons * UP)
    first = Rotation.from_quat(rng.normal(size=4))
    turned = Rotation.from_euler("zx", [rng.uniform(-3, 3), tilt]) * first
    wrist = ForceEstimator(ContactSettings(), 0.0)

    def feed(now, rotation, force):
        reading = bias + sign * rotation.inv().apply(weight + force)
        wrist.add(ForceReadings(np.array([now]), reading[None]), rotation.as_matrix(), now)

    feed(0.0, first, np.zeros(3))
    wrist.zero(0.25, UP, 3.0)
    feed(0.1, turned, push)
    assert np.linalg.norm(wrist.force - sign * push) <= tilt * np.linalg.norm(bias) + 1e-6
