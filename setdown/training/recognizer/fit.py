"""Fits the default recognizer's metric and fusion network, and tests them on objects that they were
not fitted on."""

import argparse
from pathlib import Path

from tqdm import trange

from clutter_perception.nodes.common.throughput import keep_freed_memory, stop_blas_spinning
from clutter_perception.segmenter import Segmenter, SegmenterSettings
from recognition.fused import fusion, metric
from recognition.fused.cues import load_network
from setdown.options import add_out
from setdown.simulation.study.objects import load_objects
from setdown.training.recognizer.examples import fit_metric, scene_examples
from setdown.training.recognizer.folds import compare_in_folds, fit_fusion, report
from setdown.training.recognizer.libraries import make_libraries

SCENES = 200


def main() -> None:
    parser = argparse.ArgumentParser(
        prog="python -m setdown.training.recognizer", description=__doc__
    )
    parser.add_argument("assets", type=Path, help="holds meshes/ and materials/")
    parser.add_argument("--scenes", type=int, default=SCENES)
    add_out(parser, "fitting")
    args = parser.parse_args()
    stop_blas_spinning()
    keep_freed_memory()
    objects = load_objects(args.assets)
    segmenter = Segmenter(SegmenterSettings())
    network = load_network()
    libraries = make_libraries(objects, args.out, segmenter, network)
    examples = [
        e
        for n in trange(args.scenes, desc="scenes")
        for e in scene_examples(objects, n, segmenter, network)
    ]
    comparisons = compare_in_folds(examples, libraries)
    fit_metric(examples, list(libraries.values())).save(args.out / metric.SHIPPED.name)
    fit_fusion(comparisons).save(args.out / fusion.SHIPPED.name)
    print(f"to use them, copy the two .npz files of {args.out} into {fusion.SHIPPED.parent}")
    for line in report(comparisons):
        print(line, flush=True)


if __name__ == "__main__":
    main()
