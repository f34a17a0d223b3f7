"""A two-layer network that says, from the backbone's tokens, what each quarter of a patch shows.

Its functions use only operators, so they serve NumPy's arrays here and JAX's in training.
"""

from typing import Any

import numpy as np

from clutter_perception.backbone.patch_tokens import DEPTH
from clutter_perception.semantics import Semantic

HIDDEN = 192
QUARTERS = 4
HEAD_SHAPES = ((DEPTH + 1, HIDDEN), (HIDDEN + 1, QUARTERS * len(Semantic)))
"""Each layer is a matrix with a row for each input, and a last row of biases."""


def hidden_units(first_layer: Any, tokens: Any) -> Any:
    """(..., HIDDEN), for tokens (..., DEPTH)."""
    sums = tokens @ first_layer[:-1] + first_layer[-1]
    return sums * (sums > 0)


def class_logits(last_layer: Any, hidden: Any) -> Any:
    """(..., QUARTERS, classes), for hidden units (..., HIDDEN)."""
    logits = hidden @ last_layer[:-1] + last_layer[-1]
    return logits.reshape(*hidden.shape[:-1], QUARTERS, len(Semantic))


def as_image(quarters: np.ndarray) -> np.ndarray:
    """Values (rows, columns, QUARTERS, k) of patches, as an image (2 rows, 2 columns, k)."""
    rows, columns, _, depth = quarters.shape
    split = quarters.reshape(rows, columns, 2, 2, depth)
    return split.swapaxes(1, 2).reshape(2 * rows, 2 * columns, depth)


def as_quarters(image: np.ndarray) -> np.ndarray:
    """The reverse of `as_image`."""
    rows = image.shape[0] // 2
    columns = image.shape[1] // 2
    split = image.reshape(rows, 2, columns, 2, -1)
    return split.swapaxes(1, 2).reshape(rows, columns, QUARTERS, -1)
