"""All the cues of a sighting, and how they compare with those of each enrolled object."""

from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import lru_cache, partial

import numpy as np

from recognition.clouds import diameter
from recognition.enrolment import spread_out
from recognition.fused.appearance import GRID, Appearance, appearances, compare_patches, patch_cosines
from recognition.fused.color import LIGHTS, color_histograms, compare_tones, tones
from recognition.fused.dinov2 import Dinov2
from recognition.fused.portrait import Portrait, portray
from recognition.fused.prints import agreeing_matches, find_print
from recognition.fused.size import TOLERANCES, dimensions, mismatch
from recognition.fused.weights import load_weights
from recognition.keypoints.features import Keypoints
from recognition.library import Arrays, Enrolment, Library
from recognition.view import View

CACHE_NAME = "default-1"
TURNS = 4
MOST_HALVED_VIEWS = 24
SHORTLIST = 4
TEMPLATES_TRIED = VIEWS_TRIED = 3

_AGAINST_TEMPLATE = (
    *("appearance.likeness", "appearance.likeness", "appearance.likeness", "appearance.layout", "appearance.scale"),
    *("color.distance", "color.likeness", "color.saturation", "color.difference", "color.distance", "color.brightness"),
    *("size.distance", *["size.difference"] * len(TOLERANCES)),
)
FEATURES = (
    *_AGAINST_TEMPLATE * 2,
    *("appearance.likeness", "color.likeness", "size.distance", "print.matches", "print.keypoints"),
    *("context.hidden", "context.range", "context.zoom"),
)
"""The cue and the kind of each feature of a comparison."""
FEATURE_CUES = np.array([feature.split(".")[0] for feature in FEATURES])


@dataclass(frozen=True)
class Sighting:
    portrait: Portrait
    appearance: Appearance
    histograms: np.ndarray
    tones: np.ndarray
    dimensions: np.ndarray
    keypoints: Keypoints


def sightings(network: Dinov2, portraits: Sequence[Portrait]) -> list[Sighting]:
    """The network runs beside the other cues, which are mostly Python and would leave a core idle."""
    with ThreadPoolExecutor(1) as beside:
        looks = beside.submit(appearances, network, [(portrait, 0) for portrait in portraits])
        rest = [(color_histograms(each), tones(each), dimensions(each), find_print(each)) for each in portraits]
        return [Sighting(each, look, *cues) for each, look, cues in zip(portraits, looks.result(), rest, strict=True)]


@lru_cache(maxsize=1)
def load_network(weights_folder: str = "") -> Dinov2:
    return Dinov2(load_weights(weights_folder), GRID)


def describe_enrolment(library: Library, enrolment: Enrolment, network: Dinov2) -> None:
    """Puts its templates in the library's cache."""
    library.cached(enrolment, CACHE_NAME, partial(describe_views, network))


def describe_views(network: Dinov2, views: list[View]) -> Arrays:
    """An object's templates: each view at four turns, since it may lie any way up, and some of them half hidden."""
    wholes = [portray(view) for view in views]
    halves = [
        (number, half)
        for number, whole in spread_out(list(enumerate(wholes)), MOST_HALVED_VIEWS)
        for half in whole.halves()
    ]
    portraits = wholes + [half for _, half in halves]
    repeats = [TURNS] * len(wholes) + [1] * len(halves)
    looks = appearances(
        network, [(p, turn) for p, count in zip(portraits, repeats, strict=True) for turn in range(count)]
    )
    prints = [find_print(whole) for whole in wholes]
    return {
        "view": np.repeat([*range(len(wholes)), *(number for number, _ in halves)], repeats),
        "diameter": np.array(max(diameter(whole.points) for whole in wholes)),
        "whole_count": np.array(TURNS * len(wholes)),
        "summaries": np.array([look.summary for look in looks], np.float16),
        "tokens": np.concatenate([look.tokens for look in looks]),
        "patches": np.concatenate([look.patches for look in looks]).astype(np.float16),
        "patch_starts": np.cumsum([0, *(len(look.tokens) for look in looks)]),
        "portrait": np.repeat(np.arange(len(portraits)), repeats),
        "histograms": np.concatenate([color_histograms(portrait, LIGHTS[:1]) for portrait in portraits]),
        "tones": np.array([tones(portrait) for portrait in portraits]),
        "dimensions": np.array([dimensions(portrait) for portrait in portraits]),
        **vars(Keypoints.joined(prints)),
        "keypoint_starts": np.cumsum([0, *map(len, prints)]),
    }


class Templates:
    """Those of a whole library."""

    def __init__(self, library: Library, network: Dinov2) -> None:
        self.names = [enrolment.name for enrolment in library.enrolments]
        self._objects = library.described(CACHE_NAME, partial(describe_views, network))
        by_size = sorted(zip((float(each["diameter"]) for each in self._objects), self.names, strict=True))
        self.diameters = {name: metres for metres, name in by_size}
        self._starts = np.cumsum([0, *(len(each["view"]) for each in self._objects)])
        self._summaries = np.concatenate([each.pop("summaries") for each in self._objects], dtype=np.float32)
        first_portraits = np.cumsum([0, *(len(each["tones"]) for each in self._objects)])
        self._portrait = np.concatenate(
            [e["portrait"] + n for e, n in zip(self._objects, first_portraits, strict=False)]
        )
        self._histograms = np.concatenate([each.pop("histograms") for each in self._objects])
        self._dimensions = np.concatenate([each["dimensions"] for each in self._objects])

    def compare(self, seen: Sighting, most: int = SHORTLIST) -> dict[str, np.ndarray]:
        """The features of the likeliest names, the likeliest first."""
        summary = self._summaries @ seen.appearance.summary
        color = (seen.histograms @ self._histograms.T).max(axis=0)[self._portrait]
        size = mismatch(seen.dimensions, self._dimensions)[self._portrait]
        cues = np.column_stack([summary, color, size])
        rough = summary + 0.4 * color - 0.2 * size
        found: dict[str, np.ndarray] = {}
        for number in np.argsort(-np.maximum.reduceat(rough, self._starts[:-1])):
            if len(found) == most:
                break
            if self.names[number] not in found:
                own = slice(self._starts[number], self._starts[number + 1])
                found[self.names[number]] = _features(seen, self._objects[number], cues[own], rough[own])
        return found


def _features(seen: Sighting, known: Arrays, cues: np.ndarray, rough: np.ndarray) -> np.ndarray:
    """Against the best whole template, then the best half; then each cue's best over all; then the circumstances."""
    order = np.argsort(-rough)
    is_whole = order < known["whole_count"]
    features = []
    for templates in (order[is_whole], order[~is_whole] if not is_whole.all() else order):
        tried = templates[:TEMPLATES_TRIED].tolist()
        cosines = [patch_cosines(seen.appearance, known["tokens"][_patches_of(known, each)]) for each in tried]
        best = int(np.argmax(rough[tried] + [each.max(axis=1).sum() / len(each) for each in cosines]))
        features += _against(seen, known, tried[best], cues[tried[best]], cosines[best])
    starts, keypoints = known["keypoint_starts"], Keypoints(known["places"], known["descriptors"])
    views = list(dict.fromkeys(known["view"][order[:24]].tolist()))[:VIEWS_TRIED]
    matches = max(agreeing_matches(seen.keypoints, keypoints.select(slice(starts[v], starts[v + 1]))) for v in views)
    portrait = seen.portrait
    features += [cues[:, 0].max(), cues[:, 1].max(), cues[:, 2].min(), np.log1p(matches), np.log1p(len(seen.keypoints))]
    features += [portrait.hidden, np.log(portrait.points[:, 2].mean()), np.log(portrait.focal)]
    return np.array(features, np.float32)


def _patches_of(known: Arrays, template: int) -> slice:
    return slice(*known["patch_starts"][template : template + 2])


def _against(seen: Sighting, known: Arrays, template: int, cues: np.ndarray, cosines: np.ndarray) -> list[float]:
    portrait = known["portrait"][template]
    patches = compare_patches(seen.appearance.patches, known["patches"][_patches_of(known, template)], cosines)
    sizes = np.clip(seen.dimensions - known["dimensions"][portrait], -1, 1)
    return [cues[0], *patches, cues[1], *compare_tones(seen.tones, known["tones"][portrait]), cues[2], *sizes]
