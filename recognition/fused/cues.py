"""All the cues of a sighting, and of an enrolled object's templates."""

from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from functools import lru_cache, partial

import numpy as np

from clutter_perception.backbone.weights import load_weights
from recognition.clouds import diameter
from recognition.enrolment import spread_out
from recognition.fused.appearance import Appearance, appearances
from recognition.fused.canonical_crop import CanonicalCrop, portray
from recognition.fused.color import LIGHTS, color_histograms, tones
from recognition.fused.crop_encoder import CropEncoder
from recognition.fused.size import dimensions, likely_diameter
from recognition.fused.surface_fit import KNOWN_SAMPLES, SEEN_SAMPLES, sample_surface
from recognition.fused.visibility import visibility
from recognition.library import Arrays, Enrolment, Library
from recognition.view import View

CACHE_NAME = "default-2"
TURNS = 4
MOST_HALVED_VIEWS = 24
EIGHTH_TURN = np.array([(1, -1, 0), (1, 1, 0), (0, 0, 2**0.5)]) / 2**0.5
"""About the camera's axis."""


@dataclass(frozen=True)
class Sighting:
    canonical_crop: CanonicalCrop
    appearance: Appearance
    histograms: np.ndarray
    tones: np.ndarray
    dimensions: np.ndarray
    visibility: np.ndarray
    surface: np.ndarray


def sightings(network: CropEncoder, canonical_crops: Sequence[CanonicalCrop]) -> list[Sighting]:
    """The network runs beside the other cues, which are mostly Python and would leave a core
    idle."""
    with ThreadPoolExecutor(1) as beside:
        looks = beside.submit(
            appearances, network, [(canonical_crop, 0) for canonical_crop in canonical_crops]
        )
        rest = [
            (
                color_histograms(each),
                tones(each),
                dimensions(each),
                visibility(each),
                sample_surface(each, SEEN_SAMPLES),
            )
            for each in canonical_crops
        ]
        return [
            Sighting(each, look, *cues)
            for each, look, cues in zip(canonical_crops, looks.result(), rest, strict=True)
        ]


@lru_cache(maxsize=1)
def load_network(weights_folder: str = "") -> CropEncoder:
    return CropEncoder(load_weights(weights_folder))


def describe_library(library: Library, network: CropEncoder) -> list[Arrays]:
    """The templates of each enrolment."""
    described = zip(
        library.described(CACHE_NAME, partial(describe_views, network)),
        library.enrolments,
        strict=True,
    )
    return [with_facts(arrays, enrolment) for arrays, enrolment in described]


def with_facts(templates: Arrays, enrolment: Enrolment) -> Arrays:
    """The templates, with how they were come by. Those of photographs take their diameter from the
    size that was given, and have 0 without one."""
    facts = {"rendered": enrolment.rendered, "has_depth": enrolment.has_depth}
    described = templates | {key: np.array(fact) for key, fact in facts.items()}
    if not enrolment.has_depth:
        described["diameter"] = np.array(likely_diameter(enrolment.size) if enrolment.size else 0.0)
    return described


def describe_enrolment(library: Library, enrolment: Enrolment, network: CropEncoder) -> None:
    """Puts its templates in the library's cache."""
    library.cached(enrolment, CACHE_NAME, partial(describe_views, network))


def describe_views(network: CropEncoder, views: list[View]) -> Arrays:
    """An object's templates: each view at four turns, since it may lie any way up, and some of them
    half hidden. Photographs are few and show it lying at few angles, so they also get the turns
    between those."""
    wholes = [portray(view) for view in views]
    halves = [half for whole in spread_out(wholes, MOST_HALVED_VIEWS) for half in whole.halves()]
    wholes += [
        portray(replace(view, up=EIGHTH_TURN @ view.up)) for view in views if not view.has_depth
    ]
    canonical_crops = wholes + halves
    repeats = [TURNS] * len(wholes) + [1] * len(halves)
    looks = appearances(
        network,
        [
            (p, turn)
            for p, count in zip(canonical_crops, repeats, strict=True)
            for turn in range(count)
        ],
    )
    return {
        "diameter": np.array(max(diameter(whole.points) for whole in wholes)),
        "whole_count": np.array(TURNS * len(wholes)),
        "summaries": np.array([look.summary for look in looks], np.float16),
        "tokens": np.concatenate([look.tokens for look in looks]),
        "patches": np.concatenate([look.patches for look in looks]).astype(np.float16),
        "patch_starts": np.cumsum([0, *(len(look.tokens) for look in looks)]),
        "portrait": np.repeat(np.arange(len(canonical_crops)), repeats),
        "histograms": np.concatenate(
            [color_histograms(canonical_crop, LIGHTS[:1]) for canonical_crop in canonical_crops]
        ),
        "tones": np.array([tones(canonical_crop) for canonical_crop in canonical_crops]),
        "dimensions": np.array([dimensions(canonical_crop) for canonical_crop in canonical_crops]),
        "surfaces": np.array(
            [sample_surface(whole, KNOWN_SAMPLES) for whole in wholes if whole.has_depth],
            np.float16,
        ),
    }
