"""What a recognizer says of a frame."""

from dataclasses import dataclass, field

import numpy as np

from recognition.boxes import OrientedBox


@dataclass(frozen=True)
class Finding:
    """A method's answer for some points."""

    indices: np.ndarray
    """Into the frame's flattened points."""
    name: str | None = None
    score: float = 0.0
    chances: dict[str, float] = field(default_factory=dict)
    """The probability of each likely name, from a method that can tell. The rest is that of a
    stranger."""


@dataclass(frozen=True)
class Detection:
    name: str | None
    """None when unknown."""
    score: float
    """From 0 to 1: how sure the name is. For an unknown object, how near the best name came."""
    indices: np.ndarray
    """Into the frame's flattened points."""
    box: OrientedBox
    pixel_box: tuple[int, int, int, int]
    """Left, top, right and bottom in the photo."""
    chances: dict[str, float] = field(default_factory=dict)
    """As in `Finding`."""
    id: int = 0
    """The same for one object from frame to frame. 0 if it is not tracked."""
    category: str | None = None
    """The kind of thing that its name was enrolled as, such as "drinks"."""
