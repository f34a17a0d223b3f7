"""What the backbone and its head make of a picture, brought to the cells of the range image."""

from dataclasses import dataclass, replace
from functools import cached_property

import cv2
import numpy as np

from clutter_perception.backbone.dinov2 import WIDTH
from clutter_perception.backbone.picture import Picture
from clutter_perception.classifier.semantic_head import as_image
from clutter_perception.semantics import BARE_CLASSES, THING_CLASSES, Semantic
from clutter_perception.surfaces.range_image import RangeImage

LEAST_SPREAD = 0.03
"""Of the cosine between tokens, on a table that looks the same all over."""
FAINT_GLASS = 0.1
"""The head's chance of glass from which part of a tray counts less as tray; not at all at twice it."""
BARE_LEAD = 3.0
"""By which the logit of a bare table's top usually exceeds those of things."""
OPAQUE_THINGS = [Semantic.FLAT, Semantic.STANDING]


def picture_coordinates(picture: Picture, range_image: RangeImage) -> np.ndarray:
    """Where each cell shows, as `Picture.locate` gives it. One with no depth is taken to be at the
    scan's usual range."""
    usual = np.float32(
        np.median(np.linalg.norm(range_image.sample[::31] - range_image.origin, axis=1))
    )
    guessed = range_image.origin + usual * range_image.grid.directions()
    return picture.locate(np.where(range_image.counts[..., None] > 0, range_image.points, guessed))


def pixel_indices(coordinates: np.ndarray, rows: int, columns: int) -> np.ndarray:
    """The flat index of each of some picture coordinates (n, 2), all in view, in an image of
    `rows` and `columns` that spans the picture."""
    across, down = (coordinates * (columns, rows)).astype(int).T
    return np.minimum(down, rows - 1) * columns + np.minimum(across, columns - 1)


def class_chances(logits: np.ndarray) -> np.ndarray:
    """The probability of each `Semantic` class, for logits (..., classes)."""
    odds = np.exp(logits.clip(-30, 30))
    return odds / (odds @ np.ones((len(Semantic), 1), np.float32))


@dataclass(frozen=True)
class SemanticMap:
    tokens: np.ndarray
    """(patch rows, patch columns, DEPTH), from `PatchTokens`."""
    logits: np.ndarray
    """(patch rows, patch columns, QUARTERS, classes), from the head."""
    coordinates: np.ndarray
    """(rows, columns, 2) of cells, from `picture_coordinates`."""
    is_stale: np.ndarray | None = None
    """bool, for each patch: the picture has changed there since the backbone saw it."""

    @cached_property
    def cell_logits(self) -> np.ndarray:
        """(rows, columns, classes); 0 out of view."""
        return self._at_cells(as_image(self.logits))

    @cached_property
    def chances(self) -> np.ndarray:
        """(rows, columns, classes): the probability of each `Semantic` class."""
        return class_chances(self.cell_logits)

    @property
    def is_thing(self) -> np.ndarray:
        """bool (rows, columns): the cell looks like something that lies or stands about."""
        return self.chances @ np.isin(list(Semantic), THING_CLASSES).astype(np.float32) > 0.5

    @property
    def unchecked(self) -> np.ndarray:
        """bool (rows, columns): the backbone has not seen what the cell shows now."""
        is_unseen = np.isnan(self.coordinates[..., 0])
        if self.is_stale is None or not self.is_stale.any():
            return is_unseen
        return is_unseen | (self._at_cells(self.is_stale.astype(np.float32)) > 0.25)

    def taken_as_bare(self, cells: np.ndarray) -> "SemanticMap":
        """With the way that most of these cells look counted as bare surface.

        To the head a tray is a thing, like the cup on it. Measured against the tray, only the cup
        is. The head is also surer of some parts of a plain tray than of others, so what it calls
        flat or standing counts only where the tokens are unlike the tray's. What may be glass keeps
        the look that it has.
        """
        usual = np.median(self.cell_logits[cells], axis=0)
        wanted = np.minimum(usual, usual.max() - BARE_LEAD)
        wanted[Semantic.SURFACE] = usual.max()
        wanted[Semantic.CLEAR] = usual[Semantic.CLEAR]
        glass = class_chances(self.logits)[..., Semantic.CLEAR, None]
        shares = np.clip(2 - glass / np.float32(FAINT_GLASS), 0, 1)
        logits = self.logits + shares * (wanted - usual)
        unlike = self._unlikeness(cells, by_bareness=False).mean(axis=-1)
        alike = shares * np.clip(1 - unlike, 0, 1)[..., None, None]
        lead = logits[..., OPAQUE_THINGS] - logits[..., [Semantic.SURFACE]] + BARE_LEAD
        logits[..., OPAQUE_THINGS] -= alike * np.maximum(lead, 0)
        return replace(self, logits=logits)

    def evidence(self, on_plane: np.ndarray) -> np.ndarray:
        """(rows, columns, classes + 3): each cell's logits, and how unlike the bare table it looks.

        The table's own look is the mean token of the cells `on_plane` that the head takes for bare.
        Whatever the head gets wrong about a new table, a thing on it still differs from that.
        """
        unlike = self._unlikeness(on_plane, by_bareness=True)
        return np.dstack([self.cell_logits, self._at_cells(unlike)])

    def _unlikeness(self, cells: np.ndarray, by_bareness: bool) -> np.ndarray:
        """(patch rows, patch columns, 3): for each of the three blocks, how far a patch's token is
        from the mean of those of the cells, in their own deviations. `by_bareness` weights each cell
        by how bare the head takes it to be."""
        rows, columns, _ = self.tokens.shape
        chosen = cells[::2, ::2] & np.isfinite(self.coordinates[::2, ::2, 0])
        patches = pixel_indices(self.coordinates[::2, ::2][chosen], rows, columns)
        bare = self.chances[::2, ::2][chosen][:, BARE_CLASSES].sum(axis=1)
        votes = np.bincount(patches, bare**4 if by_bareness else None, rows * columns)
        weights = votes.astype(np.float32) + 1e-9
        weights /= weights.sum()
        unlike = []
        for tokens in self.tokens.reshape(rows * columns, -1, WIDTH).swapaxes(0, 1):
            table = weights @ tokens
            lengths = np.sqrt(np.einsum("ij,ij->i", tokens, tokens) * (table @ table))
            cosines = tokens @ table / lengths
            deviations = weights @ cosines - cosines
            unlike.append(deviations / (np.sqrt(weights @ deviations**2) + LEAST_SPREAD))
        return np.column_stack(unlike).reshape(rows, columns, -1)

    def _at_cells(self, image: np.ndarray) -> np.ndarray:
        """An image that spans the picture, interpolated at the cells."""
        size = np.array(image.shape[1::-1], np.float32)
        places = np.clip(self.coordinates * size - np.float32(0.5), 0, size - 1)
        places = cv2.patchNaNs(places, -9)
        # OpenCV interpolates at most four channels at once.
        channels = np.atleast_3d(image)
        parts = [
            cv2.remap(channels[..., first : first + 4], places, None, cv2.INTER_LINEAR)
            for first in range(0, channels.shape[2], 4)
        ]
        return parts[0] if len(parts) == 1 else np.dstack(parts)
