import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.spatial.transform import Rotation, Slerp

from clutter_perception.geometry import inverse, rigid
from clutter_perception.messages.basics import SECOND, tf_fields
from clutter_perception.messages.transforms import (
    MissingTransform,
    OutOfTime,
    TransformTree,
    UnknownFrame,
)
from setdown.bags.message_types import TF
from setdown.bags.writer import build_message


@given(st.integers(0, 10**6), st.integers(0, 1000))
def test_a_lookup_agrees_with_scipy(seed, stamp):
    turns, shifts = Rotation.random(4, seed), np.random.default_rng(seed).normal(size=(4, 3))
    start, end, tool, camera = (
        rigid(turn.as_matrix(), shift) for turn, shift in zip(turns, shifts, strict=True)
    )
    tree = TransformTree()
    tree.add("base", "arm", end, 1000)
    tree.add("/base", "/arm", start, 0)
    tree.add_message(
        build_message(TF, tf_fields(0, {("arm", "tool"): tool, ("base", "camera"): camera})),
        static=True,
    )
    arm = rigid(
        Slerp([0, 1000], turns[:2])(stamp).as_matrix(),
        shifts[0] + stamp / 1000 * (shifts[1] - shifts[0]),
    )
    np.testing.assert_allclose(
        tree.lookup("camera", "/tool", stamp), inverse(camera) @ arm @ tool, atol=1e-9
    )
    np.testing.assert_allclose(tree.lookup("tool", "base"), inverse(end @ tool), atol=1e-9)


@pytest.mark.parametrize("axis", np.eye(3))
def test_a_half_turn_survives_and_a_still_link_interpolates(axis):
    tree, turned = TransformTree(), rigid(Rotation.from_rotvec(np.pi * axis).as_matrix())
    for stamp in (0, 10):
        tree.add("base", "arm", turned, stamp)
    np.testing.assert_allclose(tree.lookup("base", "arm", 3), turned, atol=1e-12)


def test_each_failure_says_what_is_there():
    tree = TransformTree(keep_seconds=5)
    for second in range(100, 111):
        tree.add("base", "arm", np.eye(4), second * SECOND)
    tree.add("head", "camera", np.eye(4))
    with pytest.raises(OutOfTime, match=r"from 105\.000 to 110\.000 s, but not at 104\.000"):
        tree.lookup("base", "arm", 104 * SECOND)
    with pytest.raises(UnknownFrame, match="no frame 'odom'; it has arm, base, camera, head"):
        tree.lookup("odom", "arm")
    with pytest.raises(MissingTransform, match="does not join 'arm'"):
        tree.lookup("arm", "camera")
    tree.add("camera", "head", np.eye(4))
    with pytest.raises(MissingTransform, match="loop"):
        tree.lookup("arm", "camera")


def test_a_jump_back_starts_the_link_afresh():
    tree = TransformTree()
    tree.add("base", "arm", np.eye(4), 100 * SECOND)
    tree.add("base", "arm", rigid(translation=(1, 0, 0)), 90 * SECOND)
    assert tree.lookup("base", "arm")[0, 3] == 1
    with pytest.raises(OutOfTime):
        tree.lookup("base", "arm", 95 * SECOND)
