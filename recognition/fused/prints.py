"""The keypoint cue: print that is found again in the same arrangement, even when the rest is hidden."""

import cv2
import numpy as np

from recognition.fused.portrait import Portrait
from recognition.keypoints.features import SIFT, Keypoints, lie_on

RATIO = 0.85


def find_print(portrait: Portrait) -> Keypoints:
    """SIFT keypoints inside the outline, placed in metres, with byte descriptors."""
    grey = cv2.cvtColor(portrait.image, cv2.COLOR_RGB2GRAY)
    found = SIFT.detect(cv2.convertScaleAbs(grey, alpha=min(220 / max(np.quantile(grey[portrait.mask], 0.95), 1), 3)))
    found = found.select(lie_on(cv2.erode(portrait.mask.astype(np.uint8), np.ones((5, 5), np.uint8)), found.xy))
    metres = portrait.pixel_size
    # Roots of the shares make the dot product a Hellinger kernel.
    roots = np.sqrt(found.descriptors / np.maximum(found.descriptors.sum(axis=1, keepdims=True), 1))
    return Keypoints(
        (found.places * (metres, metres, metres, 1)).astype(np.float32), np.rint(255 * roots).astype(np.uint8)
    )


def agreeing_matches(seen: Keypoints, known: Keypoints) -> int:
    """The most matches that agree on one turn and shift, at true scale."""
    if len(seen) < 2 or len(known) < 2:
        return 0
    ours, theirs = seen.descriptors.astype(np.float32), known.descriptors.astype(np.float32)
    squares = (ours**2).sum(axis=1)[:, None] + (theirs**2).sum(axis=1) - 2 * ours @ theirs.T
    nearest, two = squares.argmin(axis=1), np.partition(squares, 1, axis=1)
    good = (two[:, 0] < RATIO**2 * two[:, 1]) & (squares.argmin(axis=0)[nearest] == np.arange(len(seen)))
    good &= np.abs(np.log(seen.places[:, 2] / known.places[nearest, 2])) < 0.45
    if not good.any():
        return 0
    here, there = seen.places[good], known.places[nearest[good]]
    turns = np.exp(1j * (here[:, 3] - there[:, 3]))
    offsets = [(z := places[:, 0] + 1j * places[:, 1]) - z[:, None] for places in (here, there)]
    near = np.abs(offsets[0] - turns[:, None] * offsets[1]) < 0.003 + 0.25 * np.abs(offsets[0])
    alike = (turns * turns[:, None].conj()).real > 0.87
    return int((near & alike & (offsets[0] != 0)).sum(axis=1).max()) + 1
