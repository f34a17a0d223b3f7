"""The comparisons that the default method makes in a scene, with the right answer to each."""

import numpy as np

from clutter_perception.segmenter import Segmenter
from recognition.detection import Finding
from recognition.fused.cues import FEATURES, Sighting, Templates, sightings
from recognition.fused.dinov2 import Dinov2
from recognition.fused.instances import find_instances, portrait_of
from recognition.library import Arrays
from recognition.look import Look
from recognition.segments import FEWEST_POINTS
from setdown.bench.study.objects import Objects
from setdown.fitting.scenes import lesson

CANDIDATES = 6
MOST_SIGHTINGS = 11
PURE, MIXED = 0.85, 0.75
"""Shares of a segment that lie on one object. Between the two, it is neither that object nor a wrong grouping."""
ENOUGH, FRAGMENT = 0.6, 0.3
"""Likewise, shares of what is seen of the object."""


def scene_sightings(
    objects: Objects, number: int, segmenter: Segmenter, network: Dinov2
) -> tuple[list[tuple[Sighting, str]], bool]:
    """The groupings that a perfect judge would be asked about, each with its name or ""; and if the scene is tame."""
    scene, seen, tame = lesson(objects, number)
    look = Look(seen.frame, segmenter.segment(seen.frame))
    instances = seen.instances.ravel()
    totals = np.bincount(instances[np.concatenate([np.zeros(0, int), *look.segments])], minlength=len(scene.bodies) + 1)
    asked: list[tuple[np.ndarray, str]] = []

    def oracle(segments: list[np.ndarray]) -> list[Finding]:
        findings = []
        for indices in segments:
            counts = np.bincount(instances[indices])
            body = int(counts.argmax())
            purity, share = counts[body] / len(indices), counts[body] / totals[body]
            whole = purity >= PURE and share >= ENOUGH and body > 1
            if (whole or purity < MIXED or share < FRAGMENT) and len(indices) >= FEWEST_POINTS:
                asked.append((indices, scene.bodies[body - 1].name if whole else ""))
            findings.append(Finding(indices, score=float(whole and share > 0.9)))
        return findings

    find_instances(look, oracle)
    order = np.random.default_rng(number).permutation(len(asked))
    chosen = sorted((asked[index] for index in order), key=lambda pair: pair[1] in ("", "board"))[:MOST_SIGHTINGS]
    portraits = [(portrait, name) for indices, name in chosen if (portrait := portrait_of(look, indices))]
    found = sightings(network, [portrait for portrait, _ in portraits])
    return [(sighting, name) for sighting, (_, name) in zip(found, portraits, strict=True)], tame


def compare(named: list[tuple[Sighting, str]], tame: bool, meshes: Templates, photos: Templates) -> Arrays:
    """Every scene is compared with the library of meshes, and a tame one with that of photographs too."""
    rows = []
    for sighting, name in named:
        for templates in (meshes, photos) if tame else (meshes,):
            features = templates.compare(sighting, CANDIDATES)
            kind = "wild" if not tame else "photos" if templates is photos else "meshes"
            rows.append((list(features.values()), [each == name for each in features], name in templates.names, kind))
    keys = ("features", "is_right", "is_enrolled", "kind")
    return {key: np.array(column) for key, column in zip(keys, zip(*rows, strict=True), strict=False)}


def after_mishaps(features: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """The features (sightings, candidates, features) with now one cue and now another gone astray.

    Real things fail in ways that the simulator lacks: dye that a camera sees otherwise than the scanner did, a lid
    that gives no depth, grain that upsets the network. A mishap befalls the sighting, so all its candidates alike.
    """
    shape, kinds = (len(features), 1, 1), np.array(FEATURES)
    grain, dye, holes = (rng.random(shape) * (rng.random(shape) < 0.5) for _ in range(3))
    noise = rng.normal(size=(len(features), 1, len(kinds)))
    gain = 1 - 0.22 * grain * (kinds == "appearance.likeness") - 0.45 * dye * (kinds == "color.likeness")
    gain -= 0.3 * holes * (kinds == "appearance.layout")
    shift = dye * (0.1 * (kinds == "color.distance") + 0.4 * noise * (kinds == "color.brightness"))
    shift += holes * (0.5 * (kinds == "size.distance") + 0.25 * noise * (kinds == "size.difference"))
    return (features * gain + shift).astype(np.float32)
