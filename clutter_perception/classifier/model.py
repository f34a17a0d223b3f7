"""The default method's model: the semantic head and the U-Net. Its file is plain arrays."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import numpy as np

from clutter_perception.classifier.features import input_features
from clutter_perception.classifier.input_window import InputWindow, find_window
from clutter_perception.classifier.network import (
    BARE,
    FEATURES,
    GLASS,
    ON_SURFACE,
    SCAN_FEATURES,
    SHAPES,
    Network,
)
from clutter_perception.classifier.semantic_head import HEAD_SHAPES
from clutter_perception.classifier.tabletop import Tabletop
from clutter_perception.files.arrays import ArrayFormat

FORMAT = ArrayFormat("setdown-unet", 2, "a model for the default method", oldest=1)
"""The weights mean nothing without the features and layers that they were trained with."""
SHIPPED = Path(__file__).with_name("default.npz")
Layers = tuple[np.ndarray, ...]


@dataclass(frozen=True)
class Model:
    head: Layers
    layers: Layers

    def predict(self, top: Tabletop, semantics: np.ndarray) -> np.ndarray:
        """(3, rows, columns): the probabilities `BARE`, `ON_SURFACE` and `GLASS` of each cell.

        Args:
            top: The scan, sorted by its height over the surface.
            semantics: From `SemanticMap.evidence`; with no channels for a scan with no colour.
        """
        answers = np.zeros((3, *top.range_image.shape), np.float32)
        if top.zone.any():
            window = find_window(top)
            odds = self._network.run(input_features(InputWindow.of(top, window, semantics)))
            answers[:, *window] = 0.5 + 0.5 * np.tanh(odds / 2)
        answers[BARE] *= top.could_be_bare
        answers[ON_SURFACE] *= top.could_stand
        return answers

    @cached_property
    def _network(self) -> Network:
        return Network(self.layers)

    def save(self, path: Path) -> None:
        arrays = {str(index): layer.astype(np.float16) for index, layer in enumerate(self.layers)}
        arrays |= {
            f"head{index}": layer.astype(np.float16) for index, layer in enumerate(self.head)
        }
        FORMAT.write(path, arrays)

    @classmethod
    def load(cls, path: Path = SHIPPED) -> "Model":
        with FORMAT.reading(path) as arrays:
            if arrays["version"] == 1:
                return cls(cls.load().head, _from_version_1(arrays))
            head = [_matrix(arrays[f"head{n}"], shape) for n, shape in enumerate(HEAD_SHAPES)]
            layers = [
                _matrix(arrays[str(n)], (side * side * inputs + 1, outputs))
                for n, (side, inputs, outputs) in enumerate(SHAPES)
            ]
            return cls(tuple(head), tuple(layers))


def _matrix(stored: np.ndarray, shape: tuple[int, int]) -> np.ndarray:
    return stored.reshape(shape).astype(np.float32)


def _from_version_1(arrays: Mapping[str, np.ndarray]) -> Layers:
    """Version 1 had no backbone. Its features get no weight, so the labels stay the model's own.
    Only glass, of which that version said nothing, is taken from the semantic head."""
    added = {0: FEATURES - SCAN_FEATURES, 2: FEATURES - SCAN_FEATURES, 16: FEATURES}
    layers = []
    for index, (side, inputs, outputs) in enumerate(SHAPES):
        new_rows = added.get(index, 0)
        old = _matrix(arrays[str(index)], (side * side * inputs + 1 - new_rows, max(outputs, 16)))
        layers.append(np.insert(old[:, :outputs], [len(old) - 1] * new_rows, 0, axis=0))
    chance_of_clear = 16 + SCAN_FEATURES
    layers[-1][:, GLASS] = 0
    layers[-1][[chance_of_clear, -1], GLASS] = (10, -6)
    return tuple(layers)
