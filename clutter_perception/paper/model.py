"""The trained classifiers behind the paper's methods, and their file."""

from dataclasses import dataclass
from functools import cache
from pathlib import Path

from clutter_perception.errors import InputError
from clutter_perception.files.arrays import ArrayFormat
from clutter_perception.paper.features import MOST_NEIGHBOURS, NAMES
from clutter_perception.paper.trees import Trees

FORMAT = ArrayFormat(
    "setdown-paper-model", 1, "a model of the paper's methods (see 'setdown train --method')"
)
SHIPPED = Path(__file__).with_name("shipped.npz")


@dataclass(frozen=True)
class PaperModel:
    classifiers: dict[str, Trees]
    """By name: `range`, `color`, `all` and `robot`. A model of scans with no colour has only the
    first."""
    most_neighbours: int = MOST_NEIGHBOURS
    """What its features were computed with. 0 is the whole ball."""

    def save(self, path: Path) -> None:
        arrays = {
            f"{name}.{part}": array
            for name, trees in self.classifiers.items()
            for part, array in vars(trees).items()
        }
        FORMAT.write(path, {"most_neighbours": self.most_neighbours, **arrays})

    @classmethod
    def load(cls, path: Path) -> "PaperModel":
        with FORMAT.reading(path) as stored:
            names = [key.removesuffix(".nodes") for key in stored if key.endswith(".nodes")]
            classifiers = {
                name: Trees(stored[f"{name}.nodes"], stored[f"{name}.roots"]) for name in names
            }
            model = cls(classifiers, int(stored["most_neighbours"]))
        if model.most_neighbours < 0 or not all(
            trees.is_sound(len(NAMES)) for trees in classifiers.values()
        ):
            raise InputError(f"{path} is damaged: its trees do not hold together")
        return model

    @staticmethod
    @cache
    def shipped() -> "PaperModel":
        return PaperModel.load(SHIPPED)
