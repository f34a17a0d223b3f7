"""A tray's own look counts as bare surface, but what is on it does not."""

import numpy as np

from clutter_perception.backbone.dinov2 import WIDTH
from clutter_perception.classifier.semantic_map import SemanticMap
from clutter_perception.semantics import Semantic

MIDDLE = np.s_[3:5, 3:5]


def tray():
    """The tokens and the logits of one that fills the picture."""
    logits = np.full((8, 8, 4, len(Semantic)), -3.0, np.float32)
    logits[..., Semantic.STANDING] = 4.0
    return np.ones((8, 8, 3 * WIDTH), np.float32), logits


def bareness(tokens, logits):
    coordinates = (np.dstack(np.indices((8, 8), np.float32)[::-1]) + 0.5) / 8
    semantics = SemanticMap(tokens, logits, coordinates)
    return semantics.taken_as_bare(np.ones((8, 8), bool)).chances[..., Semantic.SURFACE]


def test_faint_glass_on_a_tray_is_not_taken_as_bare_with_the_tray():
    tokens, logits = tray()
    logits[*MIDDLE, :, Semantic.STANDING] = 1.0
    logits[*MIDDLE, :, Semantic.CLEAR] = 0.5
    bare = bareness(tokens, logits)
    assert bare[0, 0] > 0.9 and bare[3, 3] < 0.1


def test_a_part_that_seems_flat_is_a_thing_only_if_it_looks_unlike_the_tray():
    tokens, logits = tray()
    logits[*MIDDLE, :, Semantic.FLAT] = 8.0
    assert bareness(tokens, logits).min() > 0.85
    tokens[*MIDDLE, ::4] = -1.0
    bare = bareness(tokens, logits)
    assert bare[0, 0] > 0.9 and bare[3, 3] < 0.1
