from dataclasses import replace

import cv2
import numpy as np
import pytest
from support.recognition import see

from recognition.detection import Finding
from recognition.fused import instances
from recognition.fused.instances import canonical_crop_of, find_instances
from recognition.proposals.frame_context import FrameContext
from recognition.view import disc


def test_two_objects_that_both_claim_a_crumb_both_keep_their_names(monkeypatch):
    seen, segmentation = see(
        ("crème box", 0, 0, 0), ("ball", 0.02, 0, 0, 0.05), ("tea 1/2", 0, -0.095, 10)
    )
    look = FrameContext(seen.frame, segmentation)
    blob = look.segments[0]
    left, crumb, right = np.split(np.arange(len(blob)), [len(blob) // 2, len(blob) // 2 + 100])
    monkeypatch.setattr(
        instances,
        "split",
        lambda points: [left, crumb, right] if len(points) == len(blob) else [slice(None)],
    )

    def judge(segments):
        def name(indices):
            has_left, has_crumb, has_right = (
                blob[part[0]] in indices for part in (left, crumb, right)
            )
            return (
                None if not has_crumb or has_left == has_right else "left" if has_left else "right"
            )

        return [
            Finding(indices, name(indices), 0.9 if name(indices) else 0.0) for indices in segments
        ]

    named = [finding for finding in find_instances(look, judge, 0.75) if finding.name]
    assert sorted(finding.name for finding in named) == ["left", "right"]
    assert sorted(np.concatenate([finding.indices for finding in named])) == sorted(blob)


@pytest.mark.parametrize(
    ("share", "score", "name"),
    [(0.3, 0.85, None), (0.3, 0.94, "brick"), (0.08, 0.94, None), (0.02, 0.98, "brick")],
)
def test_a_corner_of_a_large_stranger_needs_more_evidence(monkeypatch, share, score, name):
    seen, segmentation = see(("stranger", 0, 0, 0))
    look = FrameContext(seen.frame, segmentation)
    count = int(share * len(look.segments[0]))
    corner, rest = np.split(np.arange(len(look.segments[0])), [count])
    monkeypatch.setattr(instances, "split", lambda points: [corner, rest])

    def judge(segments):
        return [
            Finding(each, "brick", score, {"brick": score}) if len(each) == count else Finding(each)
            for each in segments
        ]

    assert [found.name for found in find_instances(look, judge, 0.75)] == [name, None]


def test_a_part_that_gives_no_depth_stays_in_the_portrait():
    seen, segmentation = see(("ball", 0, 0, 0), seed=1)
    ball = seen.instances == 2
    column, row = np.argwhere(ball).mean(axis=0).astype(int)[::-1]
    hole = cv2.circle(np.zeros(ball.shape, np.uint8), (column, row - 22), 24, 1, -1) & cv2.dilate(
        ball.view("u1"), disc(2)
    )
    holed = replace(
        seen.frame, points=np.where(hole[..., None], np.float32(np.nan), seen.frame.points)
    )
    looks = (
        FrameContext(seen.frame, segmentation),
        FrameContext(holed, replace(segmentation, labels=segmentation.labels * (1 - hole))),
    )
    whole, mended = (canonical_crop_of(look, look.segments[0]) for look in looks)
    assert mended.unread > 0.2
    assert mended.mask.sum() / mended.focal**2 == pytest.approx(
        whole.mask.sum() / whole.focal**2, rel=0.06
    )
