"""Training both networks on simulated scans. It needs JAX, and resumes where it was stopped."""

import hashlib
import pickle
from collections.abc import Sequence
from pathlib import Path

import cv2
import numpy as np
from tqdm import trange

from clutter_perception.backbone.dinov2 import Dinov2
from clutter_perception.classifier.model import Model
from clutter_perception.classifier.semantic_head import as_quarters
from clutter_perception.files.atomic import replacing
from clutter_perception.semantics import Semantic
from setdown.simulation.assets import Assets
from setdown.training.segmenter.head_fitting import fit_head
from setdown.training.segmenter.network_fitting import fit_network
from setdown.training.segmenter.samples import Example, prepare_example
from setdown.training.segmenter.scans import simulated_scan

PASSES = 16


def train_on_simulation(
    count: int, assets: Assets | None, backbone: Dinov2, start: Model, seed: int, work: Path
) -> Model:
    """Learns the head from nothing, and then trains the U-Net on with that head's answers.

    Args:
        count: How many scans to simulate.
        assets: Scanned meshes and photographed materials for their scenes.
        backbone: From `load_backbone`.
        start: The model whose U-Net is trained on.
        seed: For the first weights, the order and the augmentation.
        work: A folder for the prepared scans and the checkpoints, about 4 MB a scan.
    """
    folder = work / _digest(assets and (assets.mesh_names, assets.texture_names))
    prepared = [
        _prepared(number, assets, backbone, folder)
        for number in trange(count, desc="simulating", unit="scan", disable=None, leave=False)
    ]
    head = _head(prepared, seed)
    samples = [sample for example, _ in prepared if (sample := example.sample_for(head))]
    del prepared
    checkpoint = folder / f"run-{_digest((count, seed, start.layers[0].tobytes()))}.pickle"
    return Model(head, fit_network(samples, start.layers, PASSES, seed, checkpoint))


def _digest(value: object) -> str:
    return hashlib.sha256(repr(value).encode()).hexdigest()[:12]


def _prepared(
    number: int, assets: Assets | None, backbone: Dinov2, folder: Path
) -> tuple[Example, np.ndarray | None]:
    """A scan's example, and each quarter patch's share of each class if its pixels are labelled."""
    path = folder / f"{number}.pickle"
    if not path.exists():
        scan = simulated_scan(number, assets)
        example = prepare_example(scan.frame, scan.truth, backbone)
        shares = None
        if example.tokens is not None and scan.classes is not None:
            shares = _class_shares(scan.classes, example.tokens.shape)
        with replacing(path) as stream:
            pickle.dump((example, shares), stream)
    return pickle.loads(path.read_bytes())


def _class_shares(classes: np.ndarray, patches: tuple[int, ...]) -> np.ndarray:
    size = (2 * patches[1], 2 * patches[0])
    masks = ((classes == kind).astype(np.float32) for kind in Semantic)
    shares = np.dstack([cv2.resize(mask, size, interpolation=cv2.INTER_AREA) for mask in masks])
    return as_quarters(shares).astype(np.float16)


def _head(
    prepared: Sequence[tuple[Example, np.ndarray | None]], seed: int
) -> tuple[np.ndarray, np.ndarray]:
    tokens = []
    shares = []
    for example, known in prepared:
        if example.tokens is not None and known is not None:
            tokens.append(example.tokens.reshape(-1, example.tokens.shape[-1]))
            shares.append(known.reshape(-1, *known.shape[2:]))
    return fit_head(tokens, shares, seed)
