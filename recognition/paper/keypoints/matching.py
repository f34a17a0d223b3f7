"""The library's keypoints in kd-trees, and a scene's matches to them."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import cv2
import numpy as np

from recognition.library import Arrays, Library
from recognition.paper.keypoints.features import Detector, Keypoints
from recognition.view import View

NEIGHBOURS = 5
RATIO = 0.92
"""A match must be this much nearer than the nearest keypoint of any other object."""
TREES = 4
LEAVES_SEARCHED = 48


@dataclass(frozen=True)
class Model:
    """An enrolled view, as the checks need it."""

    name: str
    grey: np.ndarray
    mask: np.ndarray
    keypoints: Keypoints
    center: np.ndarray
    """Of the object, in pixels."""
    size: float
    """Its longer side, in pixels."""

    @classmethod
    def from_view(cls, name: str, view: View, keypoints: Keypoints) -> "Model":
        left, top, width, height = cv2.boundingRect(view.mask.astype(np.uint8))
        center = np.array([left + width / 2, top + height / 2])
        return cls(name, view.grey, view.mask, keypoints, center, max(width, height))


@dataclass(frozen=True)
class Matches:
    """Pairs of a scene keypoint and a model's. Places are as in `Keypoints`."""

    model: np.ndarray
    """Each pair's index into the gallery's models."""
    in_model: np.ndarray
    in_scene: np.ndarray

    @cached_property
    def spots(self) -> list[list[complex]]:
        """In the scene, then in the model: the square of 2 pixels that each pair lies in."""
        return [
            (places[:, :2] // 2 @ (1, 1j)).tolist() for places in (self.in_scene, self.in_model)
        ]


class Gallery:
    def __init__(self, models: Sequence[Model]) -> None:
        self.models = models
        self.keypoints = Keypoints.joined([model.keypoints for model in models])
        self.model_of = np.repeat(
            np.arange(len(models)), [len(model.keypoints) for model in models]
        )
        self.object_of = np.unique([model.name for model in models], return_inverse=True)[1][
            self.model_of
        ]
        self.index = None
        if len(self.keypoints) >= NEIGHBOURS:
            cv2.setRNGSeed(0)
            self.index = cv2.flann.Index(
                self.keypoints.descriptors, {"algorithm": 1, "trees": TREES}
            )

    @classmethod
    def from_library(cls, library: Library, detector: Detector) -> "Gallery":
        def describe(views: list[View]) -> Arrays:
            found = [detector.on_object(view) for view in views]
            return {
                **vars(Keypoints.joined(found)),
                "view": np.repeat(np.arange(len(found)), list(map(len, found))),
            }

        models = []
        for enrolment, arrays in zip(
            library.enrolments, library.described(detector.cache_name, describe), strict=True
        ):
            keypoints = Keypoints(arrays["places"], arrays["descriptors"])
            for number, view in enumerate(enrolment.views()):
                models.append(
                    Model.from_view(
                        enrolment.name, view, keypoints.select(arrays["view"] == number)
                    )
                )
        return cls(models)

    def match(self, scene: Keypoints) -> Matches:
        """Each scene keypoint's distinctive matches: one at most in each view, all of one
        object."""
        if self.index is None or not len(scene):
            return Matches(np.zeros(0, int), np.zeros((0, 4)), np.zeros((0, 4)))
        found = self.index.knnSearch(
            scene.descriptors, NEIGHBOURS, params={"checks": LEAVES_SEARCHED}
        )
        nearest = found[0].astype(int)
        squares = found[1]
        objects = self.object_of[nearest]
        models = self.model_of[nearest]
        same = objects == objects[:, :1]
        # Where every neighbour is of one object, its rival is taken to be just far enough.
        rival = np.minimum(np.where(same, np.inf, squares).min(axis=1), squares[:, -1] / RATIO**2)
        repeated = np.tril(models[:, :, None] == models[:, None, :], -1).any(axis=2)
        rows, ranks = np.nonzero(same & ~repeated & (squares <= RATIO**2 * rival[:, None]))
        return Matches(
            models[rows, ranks], self.keypoints.places[nearest[rows, ranks]], scene.places[rows]
        )
