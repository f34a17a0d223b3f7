"""A tray's own look counts as bare surface, but what may be glass on it does not."""

import numpy as np

from clutter_perception.classifier.semantic_map import SemanticMap
from clutter_perception.semantics import Semantic


def test_faint_glass_on_a_tray_is_not_taken_as_bare_with_the_tray():
    logits = np.full((8, 8, 4, len(Semantic)), -3.0, np.float32)
    logits[..., Semantic.STANDING] = 4.0
    logits[3:5, 3:5, :, Semantic.STANDING] = 1.0
    logits[3:5, 3:5, :, Semantic.CLEAR] = 0.5
    coordinates = (np.dstack(np.indices((8, 8), np.float32)[::-1]) + 0.5) / 8
    semantics = SemanticMap(np.zeros((8, 8, 0), np.float32), logits, coordinates)
    bare = semantics.taken_as_bare(np.ones((8, 8), bool)).chances[..., Semantic.SURFACE]
    assert bare[0, 0] > 0.9 and bare[3, 3] < 0.1
