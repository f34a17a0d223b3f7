"""How a sighting compares with the templates of the enrolled objects."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from recognition.clouds import diameter
from recognition.fused import surface_fit, visibility
from recognition.fused.appearance import compare_patches, descriptors
from recognition.fused.color import USUAL_LIGHTS, compare_tones
from recognition.fused.cues import TURNS, Sighting
from recognition.fused.metric import Metric, whiten
from recognition.fused.size import TOLERANCES, differences, mismatch, rescaling
from recognition.library import Arrays

LONG_LIST, SHORTLIST = 16, 4
"""So many objects are picked by appearance alone, and of them so many by all cues."""
TEMPLATES_TRIED = 4
NEAR_TIE = 0.08
"""Templates whose merits are about this close count alike. Which of them is the very best is down
to noise."""
BLENDED = 8
RIDGE = 0.5
MOST_SCALE = 0.4
"""The log of a ratio of sizes, past which it is all the same how much larger or smaller."""

_AGAINST_TEMPLATE = (
    *("appearance.likeness", "color.likeness", "color.likeness", "size.distance"),
    *(
        "appearance.likeness",
        "appearance.likeness",
        "appearance.layout",
        "appearance.scale",
        "color.distance",
    ),
    *(
        "color.likeness",
        "color.saturation",
        "color.difference",
        "color.distance",
        "color.brightness",
    ),
    *["size.difference"] * len(TOLERANCES),
)
FEATURES = (
    *_AGAINST_TEMPLATE,
    *surface_fit.FEATURES,
    *_AGAINST_TEMPLATE,
    *(
        "appearance.likeness",
        "color.likeness",
        "size.distance",
        "appearance.likeness",
        "appearance.likeness",
    ),
    *["appearance.likeness"] * 2,
    *["appearance.plainness"] * 4,
    *("context.hidden", "context.unread", "context.range", "context.zoom"),
    *["context.visibility"] * visibility.COUNT,
    *("size.scale", "size.distance", "size.scale", "size.excess"),
    *("context.rendered", "context.sized", "context.to_scale"),
)
"""The cue and the kind of each feature of a comparison."""
FEATURE_CUES = np.array([feature.split(".")[0] for feature in FEATURES])
RENDERED = FEATURES.index("context.rendered")
TO_SCALE = FEATURES.index("context.to_scale")
"""The feature that is 1 if both sides have depth, and 0 if either is a plain photograph."""


class Templates:
    """Those of a whole library: `described` has the arrays of each enrolment, and `names` its
    name. Only meshes get the surface cue, unless `every_surface` is asked for."""

    def __init__(
        self,
        names: Sequence[str],
        described: Sequence[Arrays],
        metric: Metric,
        every_surface: bool = False,
    ) -> None:
        self._every_surface = every_surface
        self.names = names
        self._objects = described
        self._metric = metric
        by_size = sorted(zip((float(each["diameter"]) for each in described), names, strict=True))
        self.diameters = {name: metres for metres, name in by_size}
        self._starts = np.cumsum([0, *(len(each["summaries"]) for each in described)])
        self._descriptors = np.concatenate(
            [whiten(descriptors_of(each), metric.of_descriptors) for each in described]
        )

    def compare(
        self, sightings: Sequence[Sighting], most: int = SHORTLIST, leaving_out: str | None = None
    ) -> list[dict[str, np.ndarray]]:
        """For each sighting, the features of the likeliest names, other than the one left out."""
        if not sightings:
            return []
        ours = whiten(
            np.array([seen.appearance.descriptor for seen in sightings]),
            self._metric.of_descriptors,
        )
        likeness = (self._descriptors @ ours.T).T
        commonness = self._metric.commonness(ours)
        return [
            self._compare(*each, most, leaving_out)
            for each in zip(sightings, likeness, commonness, strict=True)
        ]

    def _compare(
        self,
        seen: Sighting,
        likeness: np.ndarray,
        commonness: float,
        most: int,
        leaving_out: str | None,
    ) -> dict[str, np.ndarray]:
        candidates: dict[str, list[_Candidate]] = {}
        for number in np.argsort(-np.maximum.reduceat(likeness, self._starts[:-1])):
            if self.names[number] == leaving_out:
                continue
            if self.names[number] not in candidates and len(candidates) == LONG_LIST:
                break
            rows = slice(*self._starts[number : number + 2])
            known = self._objects[number]
            candidate = _Candidate(
                known, self._descriptors[rows], _rough_cues(seen, known, likeness[rows])
            )
            candidates.setdefault(self.names[number], []).append(candidate)
        best = {name: max(rivals, key=_Candidate.promise) for name, rivals in candidates.items()}
        tokens = whiten(seen.appearance.tokens, self._metric.of_tokens)
        canonical_crop = seen.canonical_crop
        shortlist = sorted(best, key=lambda name: -best[name].promise())[:most]
        own = [
            np.linalg.norm(tokens.mean(axis=0)),
            commonness,
            canonical_crop.hidden,
            canonical_crop.unread,
        ]
        own += [np.log(canonical_crop.points[:, 2].mean()), np.log(canonical_crop.focal)]
        own += seen.visibility.tolist()
        across = diameter(canonical_crop.points) if canonical_crop.has_depth else 0.0
        return {
            name: np.array(
                _features(seen, tokens, best[name], self._metric, self._every_surface)
                + own
                + _overall_size(seen, across, best[name]),
                np.float32,
            )
            for name in shortlist
        }


@dataclass(frozen=True)
class _Candidate:
    known: Arrays
    descriptors: np.ndarray
    """Whitened."""
    cues: np.ndarray
    """For each template: likeness of appearance, of colour in usual light and in any, and mismatch
    of size."""

    @property
    def rough(self) -> np.ndarray:
        return self.cues @ np.array([1, 0.2, 0.2, -0.2], np.float32)

    def promise(self) -> float:
        return float(self.rough.max())

    def blended_likeness(self) -> float:
        """To the best blend of the nearest templates. A sighting mostly falls between the views of
        an enrolment."""
        nearest = np.argsort(-self.cues[:, 0])[:BLENDED]
        likeness = self.cues[nearest, 0]
        basis = self.descriptors[nearest]
        return float(
            np.sqrt(
                likeness @ np.linalg.solve(basis @ basis.T + RIDGE * np.eye(len(basis)), likeness)
            )
        )

    def overall_likeness(self) -> float:
        """To the mean of the templates, which holds what the object shows from every side and in
        every light."""
        return float(self.cues[:, 0].mean() / np.linalg.norm(self.descriptors.mean(axis=0)))


def descriptors_of(known: Arrays) -> np.ndarray:
    return descriptors(known["summaries"], known["tokens"], known["patch_starts"][:-1])


def patches_of(known: Arrays, template: int) -> slice:
    return slice(*known["patch_starts"][template : template + 2])


def _is_to_scale(seen: Sighting, known: Arrays) -> bool:
    return seen.canonical_crop.has_depth and bool(known["has_depth"])


def _size_differences(seen: Sighting, known: Arrays) -> np.ndarray:
    return differences(seen.dimensions, known["dimensions"], _is_to_scale(seen, known))


def _overall_size(seen: Sighting, across: float, candidate: _Candidate) -> list[float]:
    """Whether the sighting, which is `across` metres wide, is the object in another size: by what
    scale it differs from the views that it is most like at any scale, and what mismatch is then
    left; the ratio of the diameters, and its excess over 1; and which of these could be told."""
    known = candidate.known
    wholes = slice(int(known["whole_count"]))
    offsets = _size_differences(seen, known)[known["portrait"][wholes]]
    scales, left = rescaling(offsets)
    merits = candidate.cues[wholes, 0] - 0.3 * left
    weights = np.exp(2 * (merits - merits.max()) / NEAR_TIE)
    is_sized = across > 0 and float(known["diameter"]) > 0
    ratio = np.log(across / known["diameter"]) if is_sized else 0.0
    return [
        np.clip(np.average(scales, weights=weights), -MOST_SCALE, MOST_SCALE),
        np.average(left, weights=weights),
        float(np.clip(ratio, -2 * MOST_SCALE, MOST_SCALE)),
        float(np.clip(ratio, 0, MOST_SCALE)),
        float(known["rendered"]),
        is_sized,
        _is_to_scale(seen, known),
    ]


def _rough_cues(seen: Sighting, known: Arrays, likeness: np.ndarray) -> np.ndarray:
    color = seen.histograms @ known["histograms"].T
    by_canonical_crop = (
        color[USUAL_LIGHTS].max(axis=0),
        color.max(axis=0),
        mismatch(_size_differences(seen, known)),
    )
    return np.array([likeness, *(cue[known["portrait"]] for cue in by_canonical_crop)]).T


def _features(
    seen: Sighting, tokens: np.ndarray, candidate: _Candidate, metric: Metric, every_surface: bool
) -> list[float]:
    """Against the best whole templates, their surfaces, and the best halves; then against them all; then how plain
    the object is."""
    known = candidate.known
    cues = candidate.cues
    rough = candidate.rough
    order = np.argsort(-rough)
    is_whole = order < known["whole_count"]
    features = []
    found: list[np.ndarray] = []
    for templates in (order[is_whole], order[~is_whole] if not is_whole.all() else order):
        tried = templates[:TEMPLATES_TRIED].tolist()
        cosines = [
            tokens @ whiten(known["tokens"][patches_of(known, each)], metric.of_tokens).T
            for each in tried
        ]
        nearest = np.array([each.max(axis=1) for each in cosines])
        merits = rough[tried] + nearest.mean(axis=1)
        rows = np.hstack([cues[tried], _against(seen, known, tried, cosines)])
        features += np.average(
            rows, axis=0, weights=np.exp((merits - merits.max()) / NEAR_TIE)
        ).tolist()
        if not found:
            features += _surface_fit(seen, known, tried, cosines, every_surface)
        found.append(nearest.max(axis=0))
    anywhere = np.maximum(*found)
    features += [
        cues[:, 0].max(),
        cues[:, 1].max(),
        cues[:, 3].min(),
        anywhere.mean(),
        anywhere.max(),
    ]
    features += [candidate.blended_likeness(), candidate.overall_likeness()]
    turns = candidate.descriptors[order[is_whole][0] // TURNS * TURNS :][:TURNS]
    return [
        *features,
        float(np.linalg.norm(turns.mean(axis=0))),
        metric.commonness(candidate.descriptors[order[:1]])[0],
    ]


def _surface_fit(
    seen: Sighting,
    known: Arrays,
    templates: list[int],
    cosines: list[np.ndarray],
    every_surface: bool,
) -> list[float]:
    if not _is_to_scale(seen, known) or not (every_surface or known["rendered"]):
        return [0.0] * len(surface_fit.FEATURES)
    poses = [
        surface_fit.first_pose(
            seen.appearance.patches, known["patches"][patches_of(known, each)], pairs, each % TURNS
        )
        for each, pairs in zip(templates, cosines, strict=True)
    ]
    views = known["surfaces"][known["portrait"][templates]]
    return surface_fit.compare_surfaces(seen.surface, views, poses)


def _against(
    seen: Sighting, known: Arrays, templates: list[int], cosines: list[np.ndarray]
) -> np.ndarray:
    canonical_crops = known["portrait"][templates]
    patches = [known["patches"][patches_of(known, each)] for each in templates]
    tones = [compare_tones(seen.tones, theirs) for theirs in known["tones"][canonical_crops]]
    sizes = np.clip(_size_differences(seen, known)[canonical_crops], -1, 1)
    if not _is_to_scale(seen, known):
        scales = np.exp(seen.dimensions[0] - known["dimensions"][canonical_crops, 0])
        patches = [each * (s, s, 1, 1, 1) for each, s in zip(patches, scales, strict=True)]
    return np.hstack([compare_patches(seen.appearance.patches, patches, cosines), tones, sizes])
