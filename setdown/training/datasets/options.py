"""What `train` and `evaluate` can be told."""

from dataclasses import dataclass

from clutter_perception.paper.features import MOST_NEIGHBOURS
from clutter_perception.paper.methods import CLASSIFIER_OF
from clutter_perception.settings import Settings, setting

DEFAULT = "default"
LEARNED_METHODS = (DEFAULT, *CLASSIFIER_OF)


@dataclass(frozen=True)
class TrainingSettings(Settings):
    seed: int = setting(0, "picks the training points", 0, 2**31 - 1)
    neighbours: int = setting(
        MOST_NEIGHBOURS,
        "for the paper's methods, how many points within 3 cm count; 0 for all",
        0,
        100_000,
    )
