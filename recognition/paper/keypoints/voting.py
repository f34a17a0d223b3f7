"""Lowe's Hough transform over similarity transforms."""

from dataclasses import dataclass
from itertools import product

import numpy as np

from recognition.clouds import groups
from recognition.paper.keypoints.matching import Gallery, Matches

ANGLE_BINS = 12
LOCATION_BIN = 0.25
"""Of the model's size in the scene. A scale bin is a factor of 2."""
FEWEST_VOTES = 3

_NEAREST_BINS = np.array(list(product((0, 1), repeat=4)))


@dataclass(frozen=True)
class Hypothesis:
    """That a model is in the scene."""

    model: int
    cells: np.ndarray
    """(n, 4): the angle, scale, column and row of each Hough bin that holds just these matches."""
    members: np.ndarray
    """Indices of the matches that support it, no two at one place."""
    transform: np.ndarray
    """2x3, from the model's pixels to the scene's."""
    probability: float = 0.0

    @property
    def scale(self) -> float:
        return float(np.sqrt(abs(np.linalg.det(self.transform[:, :2]))))

    def project(self, xy: np.ndarray) -> np.ndarray:
        return xy @ self.transform[:, :2].T + self.transform[:, 2]


def vote(matches: Matches, gallery: Gallery) -> list[Hypothesis]:
    """A hypothesis for each bin with enough votes. A match votes for the two nearest bins in each
    dimension."""
    if not len(matches.model):
        return []
    # As complex numbers, a similarity transform is a product and a sum.
    turns = similarities(matches)
    centers = _complex(np.array([model.center for model in gallery.models]))[matches.model]
    sizes = np.array([model.size for model in gallery.models])[matches.model]
    places = _complex(matches.in_scene) + turns * (centers - _complex(matches.in_model))
    angles = (
        np.floor(np.angle(turns) * ANGLE_BINS / (2 * np.pi))[:, None] + _NEAREST_BINS[:, 0]
    ) % ANGLE_BINS
    octaves = np.floor(np.log2(np.abs(turns)))[:, None] + _NEAREST_BINS[:, 1]
    in_bins = places[:, None] / (LOCATION_BIN * sizes[:, None] * 2**octaves)
    columns = np.floor(in_bins.real) + _NEAREST_BINS[:, 2]
    rows = np.floor(in_bins.imag) + _NEAREST_BINS[:, 3]
    cells = np.stack([angles, octaves, columns, rows], axis=-1).reshape(-1, 4).astype(np.int64)
    voters = np.repeat(np.arange(len(turns)), len(_NEAREST_BINS))
    keys = (matches.model[voters].astype(np.int64) << 40) + cells @ (
        1 << np.array([35, 28, 14, 0], np.int64)
    )
    _, owner, counts = np.unique(keys, return_inverse=True, return_counts=True)
    votes = np.flatnonzero(counts[owner] >= FEWEST_VOTES)
    # Neighbouring bins often hold the very same matches.
    bins: dict[bytes, list[np.ndarray]] = {}
    for group in groups(owner[votes]):
        bins.setdefault(voters[votes[group]].tobytes(), []).append(votes[group])
    hypotheses = []
    for ballots in bins.values():
        members = distinct(matches, voters[ballots[0]])
        if len(members) >= FEWEST_VOTES:
            turn = turns[members].mean()
            shift = places[members].mean() - turn * centers[members[0]]
            transform = np.array(
                [[turn.real, -turn.imag, shift.real], [turn.imag, turn.real, shift.imag]]
            )
            model = int(matches.model[members[0]])
            hypotheses.append(
                Hypothesis(model, cells[[ballot[0] for ballot in ballots]], members, transform)
            )
    return hypotheses


def similarities(matches: Matches) -> np.ndarray:
    """Each match's change of scale and angle, as a complex factor."""
    scene = matches.in_scene
    model = matches.in_model
    return scene[:, 2] / model[:, 2] * np.exp(1j * (scene[:, 3] - model[:, 3]))


def distinct(matches: Matches, members: np.ndarray) -> np.ndarray:
    """One member for each place: a blob that was found at several angles or scales is one piece of
    evidence."""
    kept = members.tolist()
    for spots in matches.spots:
        kept = list({spots[member]: member for member in kept}.values())
    return np.array(kept, int)


def _complex(places: np.ndarray) -> np.ndarray:
    return places[:, 0] + 1j * places[:, 1]
