"""Fits the fusion network, and prints what each cue adds on scenes that it was not fitted on."""

import argparse
from pathlib import Path

import numpy as np
from tqdm import tqdm

from clutter_perception.files.atomic import replacing
from clutter_perception.segmenter import Segmenter, SegmenterSettings
from recognition.fused.cues import FEATURE_CUES, Templates, load_network
from recognition.fused.fusion import SHIPPED, Examples, Fusion, fit
from recognition.library import Arrays, Library
from recognition.recognizer import RecognizerSettings
from setdown.bench.recognition import enroll
from setdown.bench.study.objects import load_objects
from setdown.fitting.examples import after_mishaps, compare, scene_sightings
from setdown.mesh_views import render_views
from setdown.options import add_out

HELD_OUT_EVERY = 3
MISHAPS = 3
SCENES = 160


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m setdown.fitting", description=__doc__)
    parser.add_argument("assets", type=Path, help="holds meshes/ and materials/")
    parser.add_argument("--scenes", type=int, default=SCENES)
    add_out(parser, "fitting")
    args = parser.parse_args()
    scenes = gather(args.assets, args.scenes, args.out)
    fit(_examples(_joined(scenes))).save(args.out / SHIPPED.name)
    print(f"copy {args.out / SHIPPED.name} over {SHIPPED} to use it")
    training = _examples(_joined([scene for number, scene in enumerate(scenes) if number % HELD_OUT_EVERY]))
    held_out = _joined(scenes[::HELD_OUT_EVERY])
    print("| cues | tame, photos | tame, meshes | wild, meshes | wrong names | strangers named | log loss |")
    for cue in ("", *sorted(set(FEATURE_CUES) - {"context"})):
        print(
            f"| {f'without {cue}' if cue else 'all'} |",
            report(fit(training, np.not_equal(FEATURE_CUES, cue)), held_out),
        )


def gather(assets: Path, count: int, folder: Path) -> list[Arrays]:
    """Each scene's examples. They and the libraries are kept in the folder, so that a run can be resumed."""
    objects, segmenter, network = load_objects(assets), Segmenter(SegmenterSettings()), load_network()
    library = Library(folder / "meshes", create=True)
    for body in tqdm(objects.enrolled + objects.strangers, "rendering meshes"):
        if body.name not in library.names:
            library.add(body.name, *render_views(body))
    meshes, photos = Templates(library, network), Templates(enroll(objects, folder / "photos", segmenter), network)
    paths = [folder / "scenes" / f"{number}.npz" for number in range(count)]
    for number, path in enumerate(tqdm(paths, "scenes")):
        if not path.exists():
            examples = compare(*scene_sightings(objects, number, segmenter, network), meshes, photos)
            with replacing(path) as stream:
                np.savez(stream, **examples)  # type: ignore[arg-type]
    return [dict(np.load(path)) for path in paths]


def report(fusion: Fusion, arrays: Arrays) -> str:
    """The share of enrolled objects named rightly in each kind of scene; of names, the share that is wrong;
    of those objects, the share that gets a name when left out of the library; and the mean log loss of both."""
    is_right, enrolled = arrays["is_right"], arrays["is_enrolled"]
    odds = np.exp(fusion.log_odds(arrays["features"]).astype(float))
    chances, left_out = (each / (1 + each.sum(axis=1, keepdims=True)) for each in (odds, odds * ~is_right))
    named = chances.max(axis=1) >= RecognizerSettings.min_score
    right = named & is_right[np.arange(len(named)), chances.argmax(axis=1)]
    truth = np.where(is_right.any(axis=1), (chances * is_right).sum(axis=1), 1 - chances.sum(axis=1))
    figures = [right[enrolled & (arrays["kind"] == kind)].mean() for kind in ("photos", "meshes", "wild")]
    figures += [1 - right.sum() / named.sum(), (left_out[enrolled].max(axis=1) >= RecognizerSettings.min_score).mean()]
    figures += [-np.log(np.append(truth, 1 - left_out[enrolled].sum(axis=1))).mean()]
    return " | ".join(f"{figure:.3f}" for figure in figures) + " |"


def _joined(scenes: list[Arrays]) -> Arrays:
    return {key: np.concatenate([scene[key] for scene in scenes if scene]) for key in next(filter(None, scenes))}


def _examples(arrays: Arrays) -> Examples:
    """Each sighting as it is, and those of wild scenes also as they would be after a mishap."""
    wild, rng = np.flatnonzero(arrays["kind"] == "wild").repeat(MISHAPS), np.random.default_rng(0)
    features = np.concatenate([arrays["features"], after_mishaps(arrays["features"][wild], rng)])
    return Examples(features, np.concatenate([arrays["is_right"], arrays["is_right"][wild]]))


if __name__ == "__main__":
    main()
