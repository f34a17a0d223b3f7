"""Finding the outline of the object that a photograph is of, with SAM 2.1."""

from dataclasses import dataclass
from functools import cached_property, lru_cache
from itertools import product

import cv2
import numpy as np

from clutter_perception.backbone.weights import Published, load_weights
from recognition.enrolment import NoObject, Pixel, check_in_picture
from recognition.fused.visibility import outline_contrast
from recognition.photographs.depth_steps import stands_apart
from recognition.photographs.sam_decoder import SamDecoder
from recognition.photographs.sam_encoder import WHOLE_WINDOWS, ImageFeatures, SamEncoder

SAM = Published(
    "facebook/sam2.1-hiera-tiny",
    "de431c4043854a71d8101e17995dfe596bf101a5",
    "48c14467e5cf9e51870511feb72c89688e82dd74523142c0538b663e193ac2a7",
    156,
    "--sam-weights",
)
PROMPTS = (
    *(np.array([place]) for place in product((0.38, 0.5, 0.62), repeat=2)),
    *(np.array([(edge, edge), (1 - edge, 1 - edge)]) for edge in (0.06, 0.18, 0.3)),
)
"""Places and boxes round the middle. The very middle may be a hole, as it is in scissors."""
FOR_A_PORTRAIT, FOR_A_SCENE = 2 * WHOLE_WINDOWS, 4 * WHOLE_WINDOWS
"""The pixels at which the model sees a picture of one object, and one of many. It was trained at
1024, but the time grows with the square."""
LEAST_STABILITY = 0.6
LEAST_QUALITY = 0.5
GOOD_QUALITY = 0.8
SURE_QUALITY = 0.9
MOST_GUESSES = 4
LEAST_AREA = 0.001
"""Of the picture."""
MOST_AT_EDGE = 0.15
"""The share of the picture's edge that an object may run along. A table runs along more."""
OFF_MIDDLE = 0.17
"""How far from the middle people put what they photograph, as a share of the picture."""
EDGE_BAND = 3
FAINT_EDGE = 0.08
"""As `outline_contrast` takes and gives them."""
COARSE = 120
"""An object that spans fewer of the model's pixels is looked at again from close up."""
CLOSE_UP_MARGIN = 0.25


@dataclass(frozen=True)
class _Outline:
    logits: np.ndarray
    """Over the whole picture, at the model's resolution; above 0 on the object."""
    overlap: float
    """With the true outline, as the model expects it."""

    @cached_property
    def mask(self) -> np.ndarray:
        return self.logits > 0

    @cached_property
    def stability(self) -> float:
        """Near 1 if a slightly different threshold would not move it."""
        return float((self.logits > 1).sum() / max((self.logits > -1).sum(), 1))

    @property
    def quality(self) -> float:
        return self.overlap * self.stability

    @property
    def box(self) -> np.ndarray:
        """The corners of its main pieces, as a prompt."""
        left, top, width, height = cv2.boundingRect(_main_pieces(self.mask).astype(np.uint8))
        return np.array([(left, top), (left + width, top + height)]) / self.mask.shape[::-1]

    def may_be_an_object(self) -> bool:
        mask = self.mask
        at_edge = np.concatenate([mask[1], mask[-2], mask[:, 1], mask[:, -2]]).mean()
        is_sharp = self.stability >= LEAST_STABILITY
        return bool(is_sharp and mask.mean() >= LEAST_AREA and at_edge <= MOST_AT_EDGE)

    def completes(self, part: "_Outline") -> bool:
        """Whether it is a good one, and is that outline with less than half as much again."""
        area = part.mask.sum()
        holds = (self.mask & part.mask).sum() > 0.95 * area
        return bool(holds and area < self.mask.sum() < 1.5 * area and self.quality >= GOOD_QUALITY)

    def centrality(self) -> float:
        offset = np.argwhere(self.mask).mean(axis=0) / self.mask.shape - 0.5
        return float(np.exp(-(offset @ offset) / OFF_MIDDLE**2 / 2))


class Cutter:
    def __init__(self, weights_folder: str, side: int) -> None:
        """`side` is `FOR_A_PORTRAIT` or `FOR_A_SCENE`."""
        weights = load_weights(weights_folder, SAM)
        self._side = side
        self._encoder = SamEncoder(weights, side)
        self._decoder = SamDecoder(weights, side)

    def mask_of(self, image: np.ndarray, at: Pixel | None, depths: np.ndarray | None) -> np.ndarray:
        """Asked about a place, the model is surest of small parts, such as a label. So its answers
        are only guesses, and it is asked again with the box round each. A whole object then beats
        its label by its area, and a group of objects by its quality or by a step in depth."""
        size = np.array(image.shape[1::-1])
        features = self._encoder.encode(image)

        small = cv2.resize(image, features.fine.shape[:2], interpolation=cv2.INTER_AREA)

        def prominence(outline: _Outline) -> float:
            # Given a box, the model will also cut that box out of a plain table.
            along_edges = (outline_contrast(small, outline.mask, EDGE_BAND) > FAINT_EDGE).mean()
            centrality = 1.0 if at else outline.centrality()
            return outline.mask.mean() ** 0.5 * centrality * (along_edges + 0.1) ** 3

        guesses = [
            outline
            for prompt in (PROMPTS if at is None else [np.array([at]) / size])
            for outline in self._outlines(features, prompt)
            if outline.may_be_an_object()
        ]
        guesses.sort(key=lambda each: -prominence(each) * each.stability**2)
        answers = [
            max(self._outlines(features, guess.box), key=lambda each: each.quality)
            for guess in _distinct(guesses)
        ]
        answers = [
            one for one in answers if one.may_be_an_object() and one.quality >= LEAST_QUALITY
        ]
        if not answers and at is not None:
            raise NoObject("no whole object was found where --at points")
        if not answers:
            raise NoObject("no whole object was found near its middle; --at X Y can point at it")
        best = max(answers, key=lambda each: prominence(each) * each.quality**2)
        # A box's top has sharper edges than the box, if its side is as pale as the table.
        best = next((one for one in answers if one.completes(best)), best)
        mask = _enlarged(best, image)
        for smaller in answers:
            part = _enlarged(smaller, image)
            is_sure = smaller.quality >= SURE_QUALITY and part.sum() < 0.7 * mask.sum()
            if depths is not None and is_sure and stands_apart(part, mask, depths):
                best, mask = smaller, part
        if np.ptp(best.box, axis=0).max() * self._side < COARSE:
            self._sharpen(mask, image, best.box * size)
        return mask

    def _sharpen(self, mask: np.ndarray, image: np.ndarray, corners: np.ndarray) -> None:
        """Draws the mask again from a crop round the box with these corners, in pixels."""
        reach = (0.5 + CLOSE_UP_MARGIN) * np.ptp(corners, axis=0).max()
        start = np.maximum(corners.mean(axis=0) - reach, 0).astype(int)
        stop = (corners.mean(axis=0) + reach + 1).astype(int)
        window = slice(start[1], stop[1]), slice(start[0], stop[0])
        crop = image[window]
        box = (corners - start) / crop.shape[1::-1]
        finer = [_enlarged(each, crop) for each in self._outlines(self._encoder.encode(crop), box)]
        best = max(finer, key=lambda each: _overlap(each, mask[window]))
        if _overlap(best, mask[window]) > 0.5:
            mask[window] = best

    def _outlines(self, features: ImageFeatures, prompt: np.ndarray) -> list[_Outline]:
        masks, overlaps = self._decoder.masks(features, prompt)
        return [_Outline(*pair) for pair in zip(masks, overlaps.tolist(), strict=True)]


def object_mask(
    image: np.ndarray,
    at: Pixel | None = None,
    weights_folder: str = "",
    depths: np.ndarray | None = None,
) -> np.ndarray:
    """Cuts an object out of a picture.

    Args:
        image: uint8 RGB.
        at: A pixel on the object. Without one, it is the object in the middle.
        weights_folder: One with SAM's weights, in place of the hub's copy.
        depths: Metres at each pixel, if they are known; NaN for no reading.

    Returns:
        bool, of the image's size.
    """
    if at is not None:
        check_in_picture(at, np.array(image.shape[1::-1]))
    return _cutter(weights_folder, FOR_A_SCENE if at else FOR_A_PORTRAIT).mask_of(image, at, depths)


@lru_cache(maxsize=1)
def _cutter(weights_folder: str, side: int) -> Cutter:
    return Cutter(weights_folder, side)


def _distinct(outlines: list[_Outline]) -> list[_Outline]:
    """The first few that are not much the same as an earlier one."""
    kept: list[_Outline] = []
    for outline in outlines:
        if len(kept) < MOST_GUESSES and all(
            _overlap(outline.mask, one.mask) < 0.85 for one in kept
        ):
            kept.append(outline)
    return kept


def _overlap(first: np.ndarray, second: np.ndarray) -> float:
    return float((first & second).sum() / max((first | second).sum(), 1))


def _enlarged(outline: _Outline, image: np.ndarray) -> np.ndarray:
    """Its mask at the image's size."""
    return _main_pieces(cv2.resize(outline.logits, image.shape[1::-1]) > 0)


def _main_pieces(mask: np.ndarray) -> np.ndarray:
    """Without stray specks."""
    count, pieces = cv2.connectedComponents(mask.astype(np.uint8))
    areas = np.bincount(pieces[mask], minlength=count)
    return mask & (areas >= 0.1 * areas.max())[pieces]
