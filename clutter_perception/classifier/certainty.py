"""Where the network's word that a cell is bare is not enough to call it free."""

import numpy as np

from clutter_perception.classifier.color_check import blown_out
from clutter_perception.classifier.model import Model
from clutter_perception.classifier.network import BARE
from clutter_perception.classifier.semantic_map import SemanticMap
from clutter_perception.classifier.tabletop import Tabletop

UNSURE = 0.55
"""A probability of bare surface at which a cell keeps its label, but is not free."""


def classify(model: Model, top: Tabletop, semantics: SemanticMap | None) -> np.ndarray:
    """`Model.predict`, with nothing surely bare that the picture does not vouch for.

    It does not where it is clipped to white, which hides any paper, nor where it has changed since
    the backbone saw it.
    """
    if semantics is None:
        return model.predict(top, np.zeros((*top.range_image.shape, 0), np.float32))
    answers = model.predict(top, semantics.evidence(top.zone))
    bare = answers[BARE]
    is_doubtful = semantics.unchecked | blown_out(top.color)
    trusted = np.where(is_doubtful, np.float32(0), _against_the_odds(bare, top.support))
    answers[BARE] = np.maximum(trusted, np.minimum(bare, UNSURE))
    return answers


def _against_the_odds(bare: np.ndarray, support: np.ndarray) -> np.ndarray:
    """On a top that is mostly under paper, what looks bare may be paper whose print is too far
    away to show. The odds of each cell are multiplied by the odds over the whole top."""
    share = float(bare[support].mean()) if support.any() else 1.0
    if share >= 0.5:
        return bare
    weighted = np.float32(share / (1 - share)) * bare
    return weighted / (weighted + 1 - bare + np.float32(1e-9))
