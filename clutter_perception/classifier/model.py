"""The default method's model. Its file is plain arrays."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from clutter_perception.classifier.features import input_features
from clutter_perception.classifier.input_window import InputWindow, find_window
from clutter_perception.classifier.network import SHAPES, Layers, Pass
from clutter_perception.classifier.tabletop import Tabletop
from clutter_perception.files.arrays import ArrayFormat

FORMAT = ArrayFormat("setdown-unet", 1, "a model for the default method")
"""The weights mean nothing without the cues and layers that they were trained with."""
SHIPPED = Path(__file__).with_name("default.npz")


@dataclass(frozen=True)
class Model:
    layers: Layers

    def predict(self, top: Tabletop) -> tuple[np.ndarray, np.ndarray]:
        """For each of the range image's cells, the probability that it is bare surface, and whether
        what is not bare there is on the surface."""
        bare, standing = np.zeros((2, *top.range_image.shape), np.float32)
        if top.zone.any():
            window = find_window(top)
            odds = Pass(self.layers).forward(input_features(InputWindow.of(top, window)))
            bare[window], standing[window] = answers(odds, bare[window].shape)
        return bare * top.could_be_bare, (standing > 0.5) & top.could_stand

    def save(self, path: Path) -> None:
        FORMAT.write(path, layer_arrays(self.layers))

    @classmethod
    def load(cls, path: Path = SHIPPED) -> "Model":
        with FORMAT.reading(path) as arrays:
            return cls(read_layers(arrays))


def layer_arrays(layers: Layers) -> dict[str, np.ndarray]:
    return {str(index): layer.astype(np.float16) for index, layer in enumerate(layers)}


def read_layers(arrays: Mapping[str, np.ndarray]) -> Layers:
    return tuple(
        arrays[str(index)].reshape(side * side * inputs + 1, outputs).astype(np.float32)
        for index, (side, inputs, outputs) in enumerate(SHAPES)
    )


def answers(odds: np.ndarray, shape: tuple[int, ...]) -> np.ndarray:
    """The two images of probabilities, from the network's map."""
    images = np.moveaxis(odds[1 : shape[0] + 1, 1 : shape[1] + 1, :2], 2, 0).copy()
    return 0.5 + 0.5 * np.tanh(images / 2)
