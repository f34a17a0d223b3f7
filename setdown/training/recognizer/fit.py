"""Fits the default recognizer's metric and fusion network, and tests them on objects that they were
not fitted on."""

from pathlib import Path

from tqdm import trange

from clutter_perception.nodes.common.throughput import keep_freed_memory, stop_blas_spinning
from clutter_perception.segmenter import Segmenter, SegmenterSettings
from recognition.fused import fusion, metric
from recognition.fused.cues import load_network
from setdown.simulation.study.objects import load_objects
from setdown.training.recognizer.examples import fit_metric, room_examples, scene_examples
from setdown.training.recognizer.folds import (
    apart_from_photographs,
    compare_in_folds,
    fit_fusion,
    fit_without_surfaces,
    report,
)
from setdown.training.recognizer.libraries import make_libraries

SCENES = 200
ROOMS_PER_SCENE = 0.3


def fit_recognizer(assets: Path, scenes: int, out: Path) -> None:
    """Writes the four files into `out`, from so many simulated scenes of the meshes in `assets`."""
    stop_blas_spinning()
    keep_freed_memory()
    objects = load_objects(assets)
    segmenter = Segmenter(SegmenterSettings())
    network = load_network()
    libraries = make_libraries(objects, out, segmenter, network)
    examples = [
        e
        for n in trange(scenes, desc="scenes")
        for e in scene_examples(objects, n, segmenter, network)
    ]
    for number in trange(round(ROOMS_PER_SCENE * scenes), desc="rooms"):
        examples += room_examples(number, segmenter, network)
    comparisons, with_photographs = apart_from_photographs(compare_in_folds(examples, libraries))
    fit_metric(examples, list(libraries.values())).save(out / metric.SHIPPED.name)
    fit_without_surfaces(comparisons).save(out / fusion.SHIPPED.name)
    fit_fusion(comparisons).save(out / fusion.SHIPPED_FOR_MESHES.name)
    fit_fusion(with_photographs).save(out / fusion.SHIPPED_FOR_PHOTOGRAPHS.name)
    print(f"to use them, copy the four .npz files of {out} into {fusion.SHIPPED.parent}")
    for line in report(comparisons):
        print(line, flush=True)
