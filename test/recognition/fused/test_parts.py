import numpy as np
from support.recognition import see

from recognition.fused.parts import split
from recognition.proposals.frame_context import FrameContext


def test_touching_and_stacked_objects_come_apart_with_no_library():
    seen, segmentation = see(
        ("crème box", 0, 0, 0), ("ball", 0.02, 0, 0, 0.05), ("tea 1/2", 0, -0.095, 10)
    )
    look = FrameContext(seen.frame, segmentation)
    assert len(look.segments) < 3
    parts = [blob[part] for blob in look.segments for part in split(look.points[blob])]
    counts = np.array([np.bincount(seen.instances.ravel()[part], minlength=5) for part in parts])
    assert sorted(counts.argmax(axis=1)) == [2, 3, 4]
    assert counts.max(axis=1).sum() > 0.93 * counts.sum()
