"""How a body looks."""

from dataclasses import dataclass
from functools import cached_property

import cv2
import numpy as np
from numpy.typing import ArrayLike

GAMMA = 2.2


def linear(color: ArrayLike) -> np.ndarray:
    """The reflectance of an sRGB colour from 0 to 1."""
    return np.asarray(color, np.float32) ** GAMMA


@dataclass(frozen=True, eq=False)
class Material:
    color: ArrayLike = (1.0, 1.0, 1.0)
    """sRGB from 0 to 1."""
    texture: np.ndarray | None = None
    """uint8 RGB, which multiplies the colour."""
    gloss: float = 0.0
    """How much it mirrors: 0 is matt, 1 is varnish."""
    roughness: float = 0.3
    """The width of its highlights, in radians."""
    metal: bool = False
    clear: bool = False
    """Light passes through it, tinted by its colour."""

    @cached_property
    def mipmaps(self) -> list[np.ndarray]:
        """The texture, and then each half the size of the last; empty with no texture."""
        levels = [] if self.texture is None else [np.ascontiguousarray(self.texture)]
        while levels and min(levels[-1].shape[:2]) >= 16:
            rows, columns = levels[-1].shape[:2]
            size = (columns // 2, rows // 2)
            levels.append(cv2.resize(levels[-1], size, interpolation=cv2.INTER_AREA))
        return levels

    @cached_property
    def mean_albedo(self) -> np.ndarray:
        pattern = (
            1.0 if self.texture is None else linear(self.texture[::8, ::8] / 255).mean(axis=(0, 1))
        )
        return linear(self.color) * pattern
