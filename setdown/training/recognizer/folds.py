"""Cross-validation over objects: each third is judged by what was fitted on sightings of the other
two."""

from collections.abc import Iterator, Sequence
from itertools import product

import numpy as np

from recognition.fused.fusion import Examples, Fusion, fit
from recognition.fused.templates import FEATURE_CUES
from recognition.library import Arrays
from recognition.recognizer import RecognizerSettings
from setdown.training.recognizer.examples import (
    Described,
    Example,
    after_mishaps,
    compare,
    fit_metric,
)
from setdown.training.recognizer.look_alikes import RESHAPED, RESIZED

FOLDS = 3
MISHAPS = {"meshes": 4, "snapshots": 2, "packages": 1, "few": 1}
"""For each wild sighting, by library."""
RECALLS = (("turntable", True), *product(MISHAPS, (True, False)))
"""The library, and whether the scenes are tame."""
PHOTOGRAPHED = ("photographs", "photographs with sizes")
"""The libraries that have no depth, for which a network of their own is fitted."""
SCORE_BANDS = (0.7, 0.85, 0.95)


def compare_in_folds(examples: Sequence[Example], libraries: dict[str, Described]) -> Arrays:
    """No object has shaped the metric that it is compared by, as none of a user's will have."""
    names = sorted({name for library in libraries.values() for name in library})
    folds = [
        (names.index(each.name) if each.name in names else n) % FOLDS
        for n, each in enumerate(examples)
    ]
    parts = []
    for fold in range(FOLDS):
        others = [example for example, own in zip(examples, folds, strict=True) if own != fold]
        metric = fit_metric(others, list(libraries.values()))
        for kind, library in libraries.items():
            chosen = [
                e
                for e, own in zip(examples, folds, strict=True)
                if own == fold and _suits(e, kind, library)
            ]
            marks = {"fold": np.full(len(chosen), fold), "library": np.full(len(chosen), kind)}
            parts.append(compare(chosen, library, metric) | marks)
    return {key: np.concatenate([part[key] for part in parts]) for key in parts[0]}


def _suits(example: Example, kind: str, library: Described) -> bool:
    """A turntable shows only how a thing stands. The two small libraries need no strangers but
    their own objects. Photographs alone cannot tell a thing from itself in another size."""
    if kind == "photographs":
        return example.name not in (RESIZED, RESHAPED)
    if kind == "turntable":
        return example.tame
    return kind not in ("packages", "few") or example.name in library


def apart_from_photographs(comparisons: Arrays) -> tuple[Arrays, Arrays]:
    """The comparisons with views that have depth, and those with plain photographs."""
    is_plain = np.isin(comparisons["library"], PHOTOGRAPHED)
    with_depth = {key: values[~is_plain] for key, values in comparisons.items()}
    return with_depth, {key: values[is_plain] for key, values in comparisons.items()}


def fit_fusion(comparisons: Arrays, used: np.ndarray | None = None) -> Fusion:
    """On each sighting as it is, and on those of wild scenes also as they would be after a mishap.

    Against meshes only the latter count: the simulator shows the very mesh that was enrolled, and
    no camera does.
    """
    features = comparisons["features"]
    is_right = comparisons["is_right"]
    library = comparisons["library"]
    plain = np.flatnonzero(library != "meshes")
    wild = np.flatnonzero(~comparisons["tame"])
    wild = wild.repeat([MISHAPS.get(kind, 1) for kind in library[wild]])
    astray = after_mishaps(features[wild], np.random.default_rng(0))
    return fit(
        Examples(np.concatenate([features[plain], astray]), is_right[np.append(plain, wild)]), used
    )


def fit_without_surfaces(comparisons: Arrays) -> Fusion:
    """For a camera's views. The reshaped copies are left out, as only the surface cue tells them."""
    kept = comparisons["name"] != RESHAPED
    return fit_fusion(
        {key: values[kept] for key, values in comparisons.items()},
        np.not_equal(FEATURE_CUES, "surface"),
    )


def report(comparisons: Arrays) -> Iterator[str]:
    """The rows of two tables: what each cue adds, and how often the scores come true."""
    odds = held_out_odds(comparisons)
    recalls = " | ".join(f"{kind}, {'tame' if tame else 'wild'}" for kind, tame in RECALLS)
    yield f"| cues | {recalls} | wrong names | named when not enrolled | log loss |"
    yield f"| all | {figures(odds, comparisons)} |"
    for cue in sorted(set(FEATURE_CUES) - {"context"}):
        yield f"| without {cue} | {figures(held_out_odds(comparisons, np.not_equal(FEATURE_CUES, cue)), comparisons)} |"
    yield "| library | score: share right (names) |"
    # In a library of 5 in place of 60, few of an object's rivals are enrolled.
    kept = comparisons["is_right"] | (np.random.default_rng(0).random(odds.shape) < 4 / 59)
    for title, each in (("24 to 60 objects", odds), ("about 5", odds * kept)):
        scores, right = _answers(each, comparisons["is_right"])
        bands = [np.digitize(scores, SCORE_BANDS) == band + 1 for band in range(len(SCORE_BANDS))]
        cells = (
            f"{scores[band].mean():.2f}: {right[band].mean():.2f} ({band.sum()})" for band in bands
        )
        yield f"| {title} | {' | '.join(cells)} |"


def held_out_odds(comparisons: Arrays, used: np.ndarray | None = None) -> np.ndarray:
    odds = np.zeros(comparisons["is_right"].shape)
    for fold in range(FOLDS):
        own = comparisons["fold"] == fold
        fusion = fit_fusion({key: values[~own] for key, values in comparisons.items()}, used)
        odds[own] = np.exp(fusion.log_odds(comparisons["features"][own]).astype(float))
    return odds


def figures(odds: np.ndarray, comparisons: Arrays) -> str:
    """The share of enrolled objects named rightly in each of `RECALLS`; of names, the share that is
    wrong; of those objects, the share that gets a name when left out of the library; and the mean
    log loss of both."""
    is_right = comparisons["is_right"]
    enrolled = comparisons["is_enrolled"]
    least = RecognizerSettings.min_score
    (scores, right) = _answers(odds, is_right)
    rivals = (odds * ~is_right)[enrolled]
    right &= scores >= least
    kinds = [
        (comparisons["library"] == kind) & (comparisons["tame"] == tame) for kind, tame in RECALLS
    ]
    found = [right[enrolled & kind].mean() for kind in kinds]
    found += [
        1 - right.sum() / (scores >= least).sum(),
        (_answers(rivals, is_right[enrolled])[0] >= least).mean(),
    ]
    truth = np.where(is_right.any(axis=1), (odds * is_right).sum(axis=1), 1) / (
        1 + odds.sum(axis=1)
    )
    found += [-np.log(np.append(truth, 1 / (1 + rivals.sum(axis=1)))).mean()]
    return " | ".join(f"{figure:.3f}" for figure in found)


def _answers(odds: np.ndarray, is_right: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The likeliest name's probability, and whether it is right."""
    return odds.max(axis=1) / (1 + odds.sum(axis=1)), is_right[
        np.arange(len(odds)), odds.argmax(axis=1)
    ]
