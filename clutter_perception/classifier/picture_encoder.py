"""Running the backbone and its head over a stream of pictures, within a share of the time.

What is encoded when depends on the frames' stamps alone, so a replay gives the same answers on any
machine.
"""

from collections.abc import Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from copy import copy

import cv2
import numpy as np

from clutter_perception.backbone.dinov2 import PATCH, Dinov2
from clutter_perception.backbone.patch_tokens import PatchTokens
from clutter_perception.backbone.picture import Picture
from clutter_perception.classifier.semantic_head import class_logits, hidden_units
from clutter_perception.classifier.semantic_map import SemanticMap, picture_coordinates
from clutter_perception.frame import Frame
from clutter_perception.surfaces.range_image import RangeImage

PATCHES_PER_SECOND = 600
"""That a stream may have encoded again. It takes about a third of one core."""
QUICK_SHARE = 0.27
"""Of those, that a quick stream spends on patches in motion, which are stale again by its next
frame; and likewise on old ones, which would else all be due at once."""
BATCH_TIME = 0.095
"""The least seconds between two such updates, since each has a cost of its own."""
LEAST_CHANGE, MOST_NOISE = 2.5, 5.0
"""Levels of RGB, in the mean of a quarter patch, that count as a change: in a quiet picture, and
in the noisiest."""
MOST_GAIN = 1.2
"""By which the exposure may drift before the picture counts as another."""
MOSTLY = 0.5
"""If this share of the patches has changed, the camera has moved, and all are encoded."""
OLDEST = 5.0
"""Seconds after which an unchanged patch is encoded again, since what is around it has changed."""
CAMERA_RATE = 0.08
"""Seconds between frames, below which the stream is not held up for a picture that changes once."""
BACKGROUND_TIME = 0.25
"""Seconds of the stream that go by while such a picture is encoded on another thread."""


class PictureEncoder:
    """Starts from one whole picture. `next` follows it through a stream."""

    def __init__(self, backbone: Dinov2, head: Sequence[np.ndarray], frame: Frame) -> None:
        self._backbone = backbone
        self._head = head
        self._stamp = frame.stamp_ns / 1e9
        self._encoding = self._encode(frame)
        self._settled: _Encoding | None = None
        """Each patch as it was when it last kept its look for `OLDEST`, or else at the start."""
        self._picture = self._encoding.picture
        self._last_means = self._encoding.means.copy()
        self._is_stale = np.zeros(self._encoding.stamps.shape, bool)
        self._is_moving = False
        self._pending: Future[_Encoding] | None = None
        self._pending_since = 0.0
        self._saved_time = 0.0

    @property
    def image(self) -> np.ndarray:
        """The newest frame's picture, as the backbone takes it."""
        return self._picture.image

    def semantic_map(self, range_image: RangeImage) -> SemanticMap | None:
        """Of the newest frame, and good until `next`. None while a new view is being encoded."""
        if self._pending is not None:
            return None
        coordinates = picture_coordinates(self._picture, range_image)
        tokens = self._encoding.patches.tokens
        return SemanticMap(tokens, self._encoding.logits, coordinates, self._is_stale)

    def next(self, frame: Frame, skipped: Frame | None) -> None:
        """Takes in a later frame. `skipped` is the one just before it, unless that was taken in."""
        now = frame.stamp_ns / 1e9
        elapsed = now - self._stamp if now > self._stamp else np.inf
        gap = elapsed if skipped is None else min(now - skipped.stamp_ns / 1e9, elapsed)
        self._stamp = now
        if self._pending is not None:
            if gap < CAMERA_RATE and now - self._pending_since < BACKGROUND_TIME:
                return
            self._start_from(self._pending.result())
        picture = self._picture.of_next(frame)
        if picture.camera != self._picture.camera:
            self._start_from(self._encode(frame))
            return
        means = _quarter_means(picture.image)
        changed = _changed(means, self._encoding.means)
        if skipped is not None and changed.any():
            self._last_means = _quarter_means(picture.of_next(skipped).image)
        in_motion = _changed(means, self._last_means) if changed.any() else changed
        if changed.mean() <= MOSTLY:
            self._catch_up(picture, means, changed, in_motion, elapsed, gap < CAMERA_RATE)
        elif gap < CAMERA_RATE and in_motion.mean() > MOSTLY and not self._is_moving:
            thread = ThreadPoolExecutor(1)
            self._pending = thread.submit(self._encode, frame)
            self._pending_since = now
            thread.shutdown(wait=False)
        else:
            self._start_from(self._encode(frame))

    def _budget(self, elapsed: float) -> float:
        """How many patches may be encoded now, so many seconds after the last call."""
        self._saved_time += elapsed
        if self._saved_time < BATCH_TIME:
            return 0
        budget = PATCHES_PER_SECOND * self._saved_time
        self._saved_time = 0.0
        return budget

    def _catch_up(
        self,
        picture: Picture,
        means: np.ndarray,
        changed: np.ndarray,
        in_motion: np.ndarray,
        elapsed: float,
        is_quick: bool,
    ) -> None:
        """Encodes as many patches as the time allows: the most changed, of those only the ones at
        rest if they are too many, and then old ones. The other changed ones are stale. Those that
        look again as they did before something passed over them get their former tokens back."""
        budget = self._budget(elapsed)
        if self._settled is not None and changed.any():
            is_back = changed & ~_changed(means, self._settled.means)
            self._encoding.take_from(self._settled, is_back)
            changed = changed & ~is_back
        few = budget * (QUICK_SHARE if is_quick else 1)
        wanted = changed if changed.sum() <= few else changed & ~in_motion
        is_old = (np.abs(self._stamp - self._encoding.stamps) > OLDEST) & ~changed
        queue = np.flatnonzero(wanted)
        if len(queue) > budget:
            queue = queue[np.argsort(-_changes(means, self._encoding.means).take(queue))]
        old = np.flatnonzero(is_old)
        old = old[np.argsort(self._encoding.stamps.take(old), kind="stable")]
        queue = np.append(queue, old[: int(min(few, len(old)))])
        chosen = np.zeros_like(changed)
        chosen.put(queue[: int(min(budget, len(queue)))], True)
        if chosen.any():
            self._settled = self._settled or self._encoding.copy()
            self._encoding.update(picture, means, chosen, self._stamp)
            self._settled.take_from(self._encoding, chosen & is_old)
        self._picture = picture
        self._last_means = means
        self._is_stale = changed & ~chosen
        self._is_moving = False

    def _encode(self, frame: Frame) -> "_Encoding":
        return _Encoding(self._backbone, self._head, Picture.of(frame), frame.stamp_ns / 1e9)

    def _start_from(self, encoding: "_Encoding") -> None:
        self._encoding = encoding
        self._settled = None
        self._picture = encoding.picture
        self._last_means = encoding.means.copy()
        self._is_stale = np.zeros(encoding.stamps.shape, bool)
        self._is_moving = True
        self._pending = None


class _Encoding:
    """Each patch's tokens and logits, and how it looked and when, as it was last encoded."""

    def __init__(
        self, backbone: Dinov2, head: Sequence[np.ndarray], picture: Picture, stamp: float
    ) -> None:
        self._head = head
        self.picture = picture
        self.patches = PatchTokens(backbone, picture.image)
        self.logits = self._classify(self.patches.tokens)
        self.means = _quarter_means(picture.image)
        self.stamps = np.full(self.logits.shape[:2], stamp)

    def update(self, picture: Picture, means: np.ndarray, chosen: np.ndarray, stamp: float) -> None:
        self.patches.update(picture.image, chosen)
        self.logits[chosen] = self._classify(self.patches.tokens[chosen])
        quarters = _quarters(chosen)
        self.means[quarters] = means[quarters] / exposure_gain(means, self.means)
        self.stamps[chosen] = stamp

    def copy(self) -> "_Encoding":
        twin = copy(self)
        twin.patches = self.patches.copy()
        twin.logits, twin.means, twin.stamps = map(np.copy, (self.logits, self.means, self.stamps))
        return twin

    def take_from(self, other: "_Encoding", chosen: np.ndarray) -> None:
        if chosen.any():
            self.patches.take_from(other.patches, chosen)
            self.logits[chosen] = other.logits[chosen]
            quarters = _quarters(chosen)
            self.means[quarters] = other.means[quarters]
            self.stamps[chosen] = other.stamps[chosen]

    def _classify(self, tokens: np.ndarray) -> np.ndarray:
        hidden = hidden_units(self._head[0], tokens.reshape(-1, tokens.shape[-1]))
        return class_logits(self._head[1], hidden.reshape(*tokens.shape[:-1], -1))


def _quarters(patches: np.ndarray) -> np.ndarray:
    return patches.repeat(2, axis=0).repeat(2, axis=1)


def _quarter_means(image: np.ndarray) -> np.ndarray:
    size = (2 * image.shape[1] // PATCH, 2 * image.shape[0] // PATCH)
    return cv2.resize(image, size, interpolation=cv2.INTER_AREA).astype(np.float32) + 1


def exposure_gain(now: np.ndarray, before: np.ndarray) -> np.ndarray:
    """What automatic exposure and white balance have done to each of R, G and B."""
    ratios = np.median((now / before).reshape(-1, 3)[::5], axis=0)
    return np.clip(ratios, 1 / MOST_GAIN, MOST_GAIN)


def _changed(now: np.ndarray, before: np.ndarray) -> np.ndarray:
    """bool, for each patch, from two pictures' `_quarter_means`."""
    return _changes(now, before) > 1


def _changes(now: np.ndarray, before: np.ndarray) -> np.ndarray:
    """Each patch's change, as a multiple of the least that counts."""
    differences = now - before * exposure_gain(now, before)
    red, green, blue = cv2.split(np.abs(differences))
    changes = np.maximum(np.maximum(red, green), blue)
    # Noise differs from each quarter patch to the next, as a change of light or a sheet does not.
    noise = np.median(np.abs(differences[::2, 1:] - differences[::2, :-1]))
    threshold = np.clip(5 * noise, LEAST_CHANGE, MOST_NOISE)
    rows, columns = changes.shape
    return (changes / threshold).reshape(rows // 2, 2, columns // 2, 2).max(axis=(1, 3))
