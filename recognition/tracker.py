"""Keeps each object's id from frame to frame, and decides its name on all that has been seen of
it."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from itertools import count

import numpy as np
from scipy.optimize import linear_sum_assignment

from clutter_perception.frame import Frame
from clutter_perception.geometry import inverse, transform_points, unit
from recognition.detection import Detection
from recognition.recognizer import RecognizerSettings

LEAST_REACH = 0.05
"""Metres that any object may seem to move between frames. One may also move by half its length."""
NAMED_REACH = 0.3
"""Metres that it may move if it keeps its name."""
SAME_VIEWPOINT = np.cos(np.radians(15))
NEWEST_SHARE = 0.4
"""Of the evidence from one viewpoint, the share that the newest frame has."""
FADING = 0.95
"""What remains, after each frame, of the weight of the other viewpoints."""
DOUBT = 0.02
"""No viewpoint rules a name out altogether."""
SURE = 0.9
MEMORY_NS = 30 * 10**9
"""How long an object that is hidden or out of view keeps its id."""

Chances = dict[str | None, float]
"""By name, with None for a stranger."""


@dataclass
class _Viewpoint:
    direction: np.ndarray
    chances: Chances
    weight: float = 1.0


@dataclass
class _Track:
    id: int
    center: np.ndarray
    stamp_ns: int
    name: str | None = None
    viewpoints: list[_Viewpoint] = field(default_factory=list)

    def observe(self, direction: np.ndarray, chances: Chances) -> None:
        """Frames from one viewpoint share their errors, so they are averaged and count as one."""
        for viewpoint in self.viewpoints:
            viewpoint.weight *= FADING
        same = next(
            (each for each in self.viewpoints if each.direction @ direction > SAME_VIEWPOINT), None
        )
        if same is None:
            self.viewpoints.append(_Viewpoint(direction, chances))
            return
        old = same.chances
        same.weight = 1.0
        mixed = {
            n: (1 - NEWEST_SHARE) * old.get(n, 0) + NEWEST_SHARE * chances.get(n, 0)
            for n in old | chances
        }
        same.chances = {name: chance for name, chance in mixed.items() if chance > 1e-3}

    def belief(self) -> Chances:
        """The viewpoints' chances multiplied, and tempered since they are not independent
        either."""
        names = list(
            dict.fromkeys(name for viewpoint in self.viewpoints for name in viewpoint.chances)
        )
        weights = np.array([viewpoint.weight for viewpoint in self.viewpoints])
        table = np.array(
            [[viewpoint.chances.get(name, 0.0) for name in names] for viewpoint in self.viewpoints]
        )
        product = np.exp(
            weights @ np.log(table + DOUBT * (len(table) > 1) + 1e-9) / np.sqrt(weights.sum())
        )
        return dict(zip(names, (product / product.sum()).tolist(), strict=True))


class Tracker:
    def __init__(self, min_score: float = RecognizerSettings.min_score) -> None:
        self.min_score = min_score
        self._tracks: list[_Track] = []
        self._ids = count(1)

    def reset(self) -> None:
        self._tracks = []

    def forget_names(self) -> None:
        """Keeps the ids but drops the evidence, which is stale once the library has changed."""
        self._tracks = [_Track(track.id, track.center, track.stamp_ns) for track in self._tracks]

    def update(
        self,
        detections: Sequence[Detection],
        frame: Frame,
        transform_cloud_to_fixed: np.ndarray | None = None,
    ) -> tuple[Detection, ...]:
        """The frame's detections, with their ids and the names that all the evidence gives.

        The fixed frame is one in which objects stand still while the sensor moves.
        """
        transform = np.eye(4) if transform_cloud_to_fixed is None else transform_cloud_to_fixed
        self._tracks = [
            track for track in self._tracks if 0 <= frame.stamp_ns - track.stamp_ns <= MEMORY_NS
        ]
        centers = [transform_points(transform, detection.box.center) for detection in detections]
        matched = self._associate(detections, centers)
        unseen = [
            track for track in self._tracks if all(track is not other for other in matched.values())
        ]
        self._tracks = [
            t
            for t in unseen
            if not _seen_through(frame, transform_points(inverse(transform), t.center))
        ]
        tracked = []
        for index, (detection, center) in enumerate(zip(detections, centers, strict=True)):
            track = matched.get(index) or _Track(next(self._ids), center, frame.stamp_ns)
            track.center = center
            track.stamp_ns = frame.stamp_ns
            track.observe(
                unit(transform_points(transform, frame.origin) - center), _chances(detection)
            )
            self._tracks.append(track)
            tracked.append(self._decide(track, detection))
        return tuple(tracked)

    def _decide(self, track: _Track, detection: Detection) -> Detection:
        named = {name: chance for name, chance in track.belief().items() if name is not None}
        best = max(named, key=named.__getitem__, default=None)
        score = 0.0 if best is None else named[best]
        track.name = best if score >= (self.min_score if detection.chances else 0.5) else None
        if not detection.chances and track.name == detection.name:
            score = detection.score
        return replace(detection, id=track.id, name=track.name, score=score)

    def _associate(
        self, detections: Sequence[Detection], centers: list[np.ndarray]
    ) -> dict[int, _Track]:
        costs = np.ones((len(detections), len(self._tracks)))
        for (row, column), _ in np.ndenumerate(costs):
            detection = detections[row]
            track = self._tracks[column]
            both_named = detection.name is not None and track.name is not None
            if (
                both_named
                and detection.name != track.name
                and detection.chances
                and detection.score >= SURE
            ):
                continue  # Something else has taken its place.
            distance = float(np.linalg.norm(centers[row] - track.center))
            reach = NAMED_REACH if both_named and detection.name == track.name else 0.0
            if distance < max(reach, LEAST_REACH, detection.box.size[0] / 2):
                # The root makes it cheaper for one object to move far than for a row of twins to
                # shift along.
                costs[row, column] = np.sqrt(min(distance, 0.9))
        pairs = zip(*linear_sum_assignment(costs), strict=True)
        return {int(row): self._tracks[column] for row, column in pairs if costs[row, column] < 1}


def _chances(detection: Detection) -> Chances:
    """A method that gives no probabilities votes for its answer."""
    if not detection.chances:
        return {detection.name: 1.0}
    chances: Chances = {None: max(1 - sum(detection.chances.values()), 0.0)}
    return chances | detection.chances


def _seen_through(frame: Frame, place: np.ndarray) -> bool:
    """Whether the rays that pass within a centimetre of this place in the cloud end beyond it."""
    rays = frame.points.reshape(-1, 3)[:: 1 + frame.points.size // 300_000] - frame.origin
    distance = np.linalg.norm(place - frame.origin)
    along = rays @ unit(place - frame.origin)
    near = (along > 0) & (
        np.einsum("ij,ij->i", rays, rays) - along**2 < (0.01 * along / distance) ** 2
    )
    return bool(near.any() and np.median(along[near]) > distance)
