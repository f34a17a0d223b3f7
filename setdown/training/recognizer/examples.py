"""The comparisons that the default method makes in a scene, with the right answer to each."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import product

import numpy as np

from clutter_perception.segmenter import Segmenter
from recognition.clouds import diameter
from recognition.detection import Finding
from recognition.fused.crop_encoder import CropEncoder
from recognition.fused.cues import Sighting, sightings
from recognition.fused.instances import canonical_crop_of, find_instances
from recognition.fused.metric import Metric, fit_descriptor_whitening, fit_whitening, whiten
from recognition.fused.parts import split
from recognition.fused.templates import FEATURES, TO_SCALE, Templates, descriptors_of, patches_of
from recognition.library import Arrays
from recognition.proposals.frame_context import FrameContext
from recognition.proposals.segments import FEWEST_POINTS
from setdown.simulation.study.objects import Objects
from setdown.training.recognizer.scenes import room_sample, training_sample
from setdown.training.recognizer.scraps import scraps

CANDIDATES = 6
COHORT = 400
MOST_SIGHTINGS = 14
MOST_IN_ROOM = 14
SCRAPS_IN_ROOM = 8
LARGEST = 0.45
"""Metres across, of what in a room is asked about."""
SEGMENTS_GIVEN_EVERY = 8
PURE, MIXED = 0.85, 0.75
"""Shares of a segment that lie on one object. Between the two, it is neither that object nor a
wrong grouping."""
ENOUGH, FRAGMENT = 0.6, 0.3
"""Likewise, shares of what is seen of the object."""

Described = dict[str, Arrays]
"""A library's templates, by name."""


@dataclass(frozen=True)
class Example:
    seen: Sighting
    name: str
    """Empty for a wrong grouping or a generated object, and `RESIZED` or `RESHAPED` for a changed
    copy of an enrolled one."""
    tame: bool


def scene_examples(
    objects: Objects, number: int, segmenter: Segmenter, network: CropEncoder
) -> list[Example]:
    """The groupings that a perfect judge would be asked about."""
    scene, seen, tame = training_sample(objects, number)
    given = (
        np.where(seen.instances > 1, seen.instances, 0)
        if number % SEGMENTS_GIVEN_EVERY == 1
        else None
    )
    context = FrameContext(seen.frame, segmenter.segment(seen.frame), given)
    instances = seen.instances.ravel()
    totals = np.bincount(
        instances[np.concatenate([np.zeros(0, int), *context.segments])],
        minlength=len(scene.bodies) + 1,
    )
    asked: list[tuple[np.ndarray, str]] = []

    def oracle(segments: list[np.ndarray]) -> list[Finding]:
        findings = []
        for indices in segments:
            counts = np.bincount(instances[indices])
            body = int(counts.argmax())
            purity = counts[body] / len(indices)
            share = counts[body] / totals[body]
            whole = purity >= PURE and share >= ENOUGH and body > 1
            if (whole or purity < MIXED or share < FRAGMENT) and len(indices) >= FEWEST_POINTS:
                asked.append((indices, scene.bodies[body - 1].name if whole else ""))
            findings.append(Finding(indices, score=float(whole and share > 0.9)))
        return findings

    find_instances(context, oracle, min_score=1.0)
    order = np.random.default_rng(number).permutation(len(asked))
    chosen = sorted((asked[index] for index in order), key=lambda pair: pair[1] in ("", "board"))[
        :MOST_SIGHTINGS
    ]
    canonical_crops = [
        (canonical_crop, name)
        for indices, name in chosen
        if (canonical_crop := canonical_crop_of(context, indices))
    ]
    found = sightings(network, [canonical_crop for canonical_crop, _ in canonical_crops])
    return [
        Example(sighting, name, tame)
        for sighting, (_, name) in zip(found, canonical_crops, strict=True)
    ]


def room_examples(number: int, segmenter: Segmenter, network: CropEncoder) -> list[Example]:
    """What else a robot is asked about: strangers, their parts, and scraps of the background."""
    rng = np.random.default_rng([number, 8])
    _, seen = room_sample(number)
    context = FrameContext(seen.frame, segmenter.segment(seen.frame))
    if not context.segments:
        return []
    asked = list(context.segments)
    for blob in context.segments:
        if len(parts := split(context.points[blob])) > 1:
            asked += [blob[part] for part in parts[:3]]
    asked = [asked[index] for index in rng.permutation(len(asked))[:MOST_IN_ROOM]]
    asked += scraps(seen.frame, SCRAPS_IN_ROOM, rng)
    canonical_crops = [
        canonical_crop
        for indices in asked
        if len(indices) >= FEWEST_POINTS
        and diameter(context.points[indices]) <= LARGEST
        and (canonical_crop := canonical_crop_of(context, indices))
    ]
    return [Example(sighting, "", False) for sighting in sightings(network, canonical_crops)]


def fit_metric(examples: Sequence[Example], libraries: Sequence[Described]) -> Metric:
    """From each sighting and the nearest template of its own object, in each library that has it.
    The cohort is drawn from those objects' templates."""
    descriptors = []
    tokens = []
    pool = []
    for library, name in product(libraries, sorted({example.name for example in examples})):
        if not (known := library.get(name)):
            continue
        pool.append(descriptors_of(known))
        for seen in (example.seen.appearance for example in examples if example.name == name):
            nearest = int(np.argmax(known["summaries"] @ seen.summary))
            ours = seen.tokens.astype(np.float32)
            theirs = known["tokens"][patches_of(known, nearest)]
            descriptors.append((seen.descriptor[None], pool[-1][nearest, None]))
            tokens.append((ours, theirs[(ours @ theirs.T).argmax(axis=1)]))
    of_descriptors = fit_descriptor_whitening(*map(np.concatenate, zip(*descriptors, strict=True)))
    of_tokens = fit_whitening(*map(np.concatenate, zip(*tokens, strict=True)))
    cohort = np.random.default_rng(0).choice(np.concatenate(pool), COHORT, replace=False)
    return Metric(of_descriptors, of_tokens, whiten(cohort, of_descriptors))


def compare(examples: Sequence[Example], library: Described, metric: Metric) -> Arrays:
    compared = Templates(list(library), list(library.values()), metric, every_surface=True).compare(
        [e.seen for e in examples], CANDIDATES
    )
    names = np.array([example.name for example in examples])
    return {
        "features": np.array([list(features.values()) for features in compared]),
        "is_right": np.array([list(features) for features in compared]) == names[:, None],
        "is_enrolled": np.isin(names, list(library)),
        "tame": np.array([example.tame for example in examples]),
        "name": names,
    }


def after_mishaps(features: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """The features (sightings, candidates, features) with now one cue and now another gone astray.

    Real things fail in ways that the simulator lacks: dye that a camera sees otherwise than the
    scanner did, or far more vivid; a lid that gives no depth; depth that bends; grain that upsets the network. A
    mishap befalls the sighting, so all its candidates alike.
    """
    shape = (len(features), 1, 1)
    kinds = np.array(FEATURES)
    grain, dye, holes = (rng.random(shape) * (rng.random(shape) < 0.5) for _ in range(3))
    noise = rng.normal(size=(len(features), 1, len(kinds)))
    gain = (
        1
        - 0.22 * grain * (kinds == "appearance.likeness")
        - 0.45 * dye * (kinds == "color.likeness")
    )
    gain -= 0.3 * holes * (kinds == "appearance.layout")
    shift = dye * (0.1 * (kinds == "color.distance") + 0.4 * noise * (kinds == "color.brightness"))
    shift += holes * (
        0.5 * (kinds == "size.distance") + 0.25 * noise * (kinds == "size.difference")
    )
    shift += holes * 0.06 * noise * (kinds == "size.scale")
    vivid = rng.random(shape) * (rng.random(shape) < 0.4)
    gain *= 1 - 0.25 * vivid * (kinds == "color.likeness")
    shift += vivid * (
        0.5 * np.isin(kinds, ["color.saturation", "color.difference"])
        + 0.15 * (kinds == "color.distance")
    )
    warp = rng.random(shape) * (rng.random(shape) < 0.5)
    gain *= 1 - 0.2 * warp * (kinds == "surface.fit") - 0.6 * grain * (kinds == "surface.color")
    shift = shift + 0.15 * holes * (kinds == "surface.protrusion") * (features[..., [TO_SCALE]] > 0)
    return (features * gain + shift).astype(np.float32)
