"""The trained classifiers behind the paper's methods, and their file."""

import zlib
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from zipfile import BadZipFile

import numpy as np

from clutter_perception.errors import InputError
from clutter_perception.files.atomic import replacing
from clutter_perception.paper.features import MOST_NEIGHBOURS, NAMES
from clutter_perception.paper.trees import Trees

FORMAT, VERSION = "setdown-paper-model", 1
SHIPPED = Path(__file__).with_name("shipped.npz")


@dataclass(frozen=True)
class PaperModel:
    classifiers: dict[str, Trees]
    """By name: `range`, `color`, `all` and `robot`. A model of scans with no colour has only the first."""
    most_neighbours: int = MOST_NEIGHBOURS
    """What its features were computed with. 0 is the whole ball."""

    def save(self, path: Path) -> None:
        arrays = {
            f"{name}.{part}": array for name, trees in self.classifiers.items() for part, array in vars(trees).items()
        }
        with replacing(path) as stream:
            np.savez_compressed(stream, format=FORMAT, version=VERSION, most_neighbours=self.most_neighbours, **arrays)

    @classmethod
    def load(cls, path: Path) -> "PaperModel":
        try:
            with path.open("rb") as stream, np.lib.npyio.NpzFile(stream) as stored:
                if str(stored.get("format")) != FORMAT:
                    raise InputError(f"{path} is not a model of the paper's methods; see 'setdown train --method'")
                if stored["version"] != VERSION:
                    raise InputError(f"{path} has format version {stored['version']}, but this Setdown reads {VERSION}")
                names = [key.removesuffix(".nodes") for key in stored if key.endswith(".nodes")]
                classifiers = {name: Trees(stored[f"{name}.nodes"], stored[f"{name}.roots"]) for name in names}
                model = cls(classifiers, int(stored["most_neighbours"]))
        except (BadZipFile, EOFError, KeyError, TypeError, ValueError, zlib.error) as error:
            raise InputError(f"{path} is not a readable model: {error}") from error
        if model.most_neighbours < 0 or not all(trees.is_sound(len(NAMES)) for trees in classifiers.values()):
            raise InputError(f"{path} is damaged: its trees do not hold together")
        return model

    @staticmethod
    @cache
    def shipped() -> "PaperModel":
        return PaperModel.load(SHIPPED)
