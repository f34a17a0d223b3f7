import numpy as np
import pytest
from support.recognition import see

from recognition.fused.canonical_crop import portray
from recognition.fused.visibility import visibility
from recognition.proposals.frame_context import FrameContext


def test_an_objects_outline_follows_an_edge_and_that_of_a_patch_of_table_does_not():
    seen, _ = see(("ball", 0, 0, 0), seed=1)
    ball = seen.instances == 2
    labels = (ball + 2 * np.roll(ball, 120, axis=1)).astype(np.uint8)
    of_ball, of_table = (
        visibility(portray(v)) for v in FrameContext(seen.frame, None, labels).views
    )
    assert of_ball[1] > 0.9 and of_table[1] < 0.1
    assert np.exp(of_table[2]) == pytest.approx(ball.sum(), rel=0.25)
