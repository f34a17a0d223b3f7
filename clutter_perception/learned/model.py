"""The classifier: small neural networks in a row, each correcting the one before. Its file is plain arrays."""

import zipfile
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from clutter_perception.errors import InputError
from clutter_perception.files.atomic import replacing
from clutter_perception.learned.context import read_context
from clutter_perception.learned.cues import Cues, read_cues
from clutter_perception.learned.sheet import Sheet
from clutter_perception.tabletop import Tabletop

FORMAT, VERSION = "setdown-cascade", 1
"""The weights mean nothing without the cues that they were trained on: a change to the cues is a new version."""
SHIPPED = Path(__file__).with_name("default.npz")


@dataclass(frozen=True)
class Stage:
    """Rectified layers, then a logistic one. Each matrix has a row for each unit, and the biases as its last column."""

    layers: tuple[np.ndarray, ...]

    def predict(self, fixed: np.ndarray, context: np.ndarray) -> np.ndarray:
        first, *others = self.layers
        values = first[:, : len(fixed)] @ fixed + first[:, len(fixed) : -1] @ context + first[:, -1:]
        for layer in others:
            values = layer[:, :-1] @ np.maximum(values, 0, out=values) + layer[:, -1:]
        return 1 / (1 + np.exp(-np.clip(values[0], -30, 30)))


@dataclass(frozen=True)
class Model:
    stages: tuple[Stage, ...]

    def predict(self, top: Tabletop) -> np.ndarray:
        """The probability that each of the raster's cells is bare surface."""
        bare = np.zeros(top.raster.shape, np.float32)
        if top.zone.any():
            sheet = Sheet.of(top)
            bare[sheet.window] = sheet.spread(self.believe(read_cues(sheet)))
        return bare

    def believe(self, cues: Cues) -> np.ndarray:
        bare = cues.first_guess
        for stage in self.stages:
            bare = stage.predict(cues.fixed, read_context(cues, bare))
        return bare

    def save(self, path: Path) -> None:
        arrays: dict[str, Any] = {
            f"{i}.{j}": layer for i, stage in enumerate(self.stages) for j, layer in enumerate(stage.layers)
        }
        depths = [len(stage.layers) for stage in self.stages]
        with replacing(path) as stream:
            np.savez_compressed(stream, format=FORMAT, version=VERSION, depths=depths, **arrays)

    @classmethod
    def load(cls, path: Path = SHIPPED) -> "Model":
        try:
            with np.load(path, allow_pickle=False) as file:
                if file["format"] != FORMAT:
                    raise InputError(f"{path} is a model for another method: its format is {file['format']}")
                if file["version"] != VERSION:
                    raise InputError(f"{path} has format version {file['version']}; this Setdown reads {VERSION}")
                depths = enumerate(file["depths"])
                return cls(tuple(Stage(tuple(file[f"{i}.{j}"] for j in range(depth))) for i, depth in depths))
        except (ValueError, KeyError, TypeError, EOFError, zipfile.BadZipFile) as error:
            raise InputError(f"{path} is damaged, or is not a model for the default method") from error
