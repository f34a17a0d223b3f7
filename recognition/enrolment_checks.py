"""What a user should hear about an enrolment before relying on it."""

from collections import Counter
from collections.abc import Sequence

import numpy as np

from recognition.enrolment import Shot, spread_out
from recognition.fused.canonical_crop import portray
from recognition.fused.color import LIGHTS, USUAL_LIGHTS, color_histograms
from recognition.fused.cues import sightings
from recognition.fused.method import FusedMethod
from recognition.library import Enrolment, Library, Size
from recognition.recognizer import RecognizerSettings

OTHER_SIZE = 1.4
"""The ratio of two longest sides past which they are hardly of one object."""
OTHER_COLORS = 0.6
"""The likeness of two colour histograms below which they are hardly of one object."""
VIEWS_TRIED = 6
CONFUSED_SHARE = 1 / 3
TOLD_APART = 1.25
"""The ratio of two longest sides by which look-alikes are told apart."""


def size_warnings(shots: Sequence[Shot], expected: Size | None) -> list[str]:
    """Of views whose longest side differs from the others', or from that of the `expected` size."""
    sides = [(shot.source, max(shot.size)) for shot in shots if shot.size]
    if not sides:
        return []
    usual = float(np.median([side for _, side in sides]))
    warnings = []
    if max(side for _, side in sides) > OTHER_SIZE * min(side for _, side in sides):
        odd = [(source, side) for source, side in sides if _ratio(side, usual) > OTHER_SIZE]
        if len(sides) == 2:
            odd = sides
        listed = ", ".join(f"{side:.3f} m in {source}" for source, side in odd[:4])
        if odd:
            warnings.append(
                f"the views disagree in size: it is about {usual:.3f} m long, but {listed}; "
                "a part may be missing there, or a neighbour cut out with it"
            )
    if expected and _ratio(usual, max(expected)) > OTHER_SIZE:
        warnings.append(
            f"these views show it {usual:.3f} m long, but it is said to be {max(expected):.3f} m"
        )
    return warnings


def color_warnings(shots: Sequence[Shot]) -> list[str]:
    """Of plain photographs, which have no size, that share their colours with none of the others."""
    plain = [shot for shot in shots if not shot.view.has_depth]
    if len(plain) < 3:
        return []
    histograms = np.array(
        [color_histograms(portray(shot.view), LIGHTS[USUAL_LIGHTS]) for shot in plain]
    )
    likeness = (histograms @ histograms[:, 0].T).max(axis=1)
    np.fill_diagonal(likeness, 0)
    return [
        f"what was cut out of {shot.source} looks like none of the other photographs"
        for shot, nearest in zip(plain, likeness.max(axis=1), strict=True)
        if nearest < OTHER_COLORS
    ]


def confusion_warnings(library: Library, enrolment: Enrolment, weights_folder: str) -> list[str]:
    """Of the other objects whose name the enrolment's views would get, were it not there."""
    if len(library.names) < 2:
        return []
    method = FusedMethod(library, weights_folder, RecognizerSettings.min_score)
    crops = [portray(view) for view in spread_out(enrolment.views(), VIEWS_TRIED)]
    answers = method.chances(sightings(method.network, crops), leaving_out=enrolment.name)
    # Two look-alikes that are already there share the probability between them.
    votes = Counter(
        max(chances, key=chances.__getitem__)
        for chances in answers
        if sum(chances.values()) >= method.min_score
    )
    return [
        f"{enrolment.name!r} may be confused with {name!r}: "
        f"{count} of {len(crops)} views that were tried look like it"
        for name, count in votes.most_common()
        if count >= CONFUSED_SHARE * len(crops) and not _size_tells(library, enrolment, name)
    ]


def _size_tells(library: Library, enrolment: Enrolment, other: str) -> bool:
    """Photographs are compared with no scale, though a sighting will have one."""
    sizes = [each.size for each in library.named(other) if each.size]
    if enrolment.has_depth or enrolment.size is None or not sizes:
        return False
    return _ratio(max(enrolment.size), np.max(sizes)) > TOLD_APART


def _ratio(first: float, second: float) -> float:
    return max(first, second) / max(min(first, second), 1e-6)
