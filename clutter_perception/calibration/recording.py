"""What a calibration is made from, and the moments in it at which the board was still."""

from contextlib import suppress
from dataclasses import dataclass, field, replace

import cv2
import numpy as np

from clutter_perception.calibration.board import Board, rms
from clutter_perception.camera import Camera
from clutter_perception.errors import InputError
from clutter_perception.frame import Frame
from clutter_perception.geometry import transform_points
from clutter_perception.head.scan import PlanarScan
from clutter_perception.head.sweep import Sweep
from clutter_perception.messages.basics import SECOND
from clutter_perception.messages.transforms import MissingTransform, TransformTree

STILL = 0.003
"""Of the image's width: how far the corners of a board that is held still may stray."""
ARM_REST_NS = SECOND // 5
"""The arm must be still for this long before and after an image, so that the camera's delay does
not matter."""
ARM_STILL, ARM_MOVED = 0.001, 0.01
"""In metres and radians."""


@dataclass(frozen=True)
class Sighting:
    stamp_ns: int
    pixels: np.ndarray | None
    """None if the image does not show the whole board."""
    jpeg: np.ndarray | None

    @property
    def image(self) -> np.ndarray:
        assert self.jpeg is not None
        return np.asarray(cv2.imdecode(self.jpeg, cv2.IMREAD_COLOR))


@dataclass
class Recording:
    board: Board
    sightings: list[Sighting] = field(default_factory=list)
    size: tuple[int, int] | None = None
    """The images' width and height."""
    camera: Camera | None = None
    """What camera_info says, if it is calibrated."""
    camera_frame: str = ""
    scans: list[PlanarScan] = field(default_factory=list)
    transforms: TransformTree = field(default_factory=lambda: TransformTree(np.inf))

    def add_image(self, image: np.ndarray, stamp_ns: int) -> None:
        size = (image.shape[1], image.shape[0])
        if self.size and self.size != size:
            raise InputError(
                "the images are not of one size: {}x{} and {}x{}".format(*self.size, *size)
            )
        self.size = size
        pixels = self.board.find(image)
        self.sightings.append(
            Sighting(stamp_ns, pixels, None if pixels is None else cv2.imencode(".jpg", image)[1])
        )

    def is_same_view(self, first: int, second: int) -> bool:
        one = self.sightings[first].pixels
        other = self.sightings[second].pixels
        return (
            one is not None
            and other is not None
            and rms(one - other) < STILL * (self.size or (0,))[0]
        )

    def sighting_of(self, sweep: Sweep, camera_tilts: bool) -> int | None:
        """The one nearest to the sweep's middle, unless the board was seen to move or to be missing
        meanwhile."""
        apart = np.abs([one.stamp_ns - sweep.stamp_ns for one in self.sightings])
        during = np.flatnonzero(apart <= sweep.lines[-1].stamp_ns - sweep.stamp_ns).tolist()
        seen = [index for index in during if self.sightings[index].pixels is not None]
        if not seen:
            return None
        nearest = min(seen, key=lambda index: apart[index])
        return (
            nearest
            if camera_tilts or all(self.is_same_view(nearest, index) for index in during)
            else None
        )

    def arm_rests(self, stand_frame: str, holder_frame: str) -> list[tuple[Sighting, np.ndarray]]:
        """For each pose in which the arm rested, its middle sighting and the transform from holder
        to stand."""
        self.transforms.lookup(stand_frame, holder_frame)
        rests: list[list[tuple[Sighting, np.ndarray]]] = []
        for sighting in self.sightings:
            with suppress(MissingTransform):
                stamps = (sighting.stamp_ns + way * ARM_REST_NS for way in (-1, 0, 1))
                poses = np.array(
                    [self.transforms.lookup(stand_frame, holder_frame, stamp) for stamp in stamps]
                )
                if sighting.pixels is None or np.ptp(poses, axis=0).max() > ARM_STILL:
                    continue
                if not rests or np.abs(rests[-1][0][1] - poses[1]).max() > ARM_MOVED:
                    rests.append([])
                rests[-1].append((sighting, poses[1]))
        return [rest[len(rest) // 2] for rest in rests]


def moved(cloud: Frame, transform: np.ndarray) -> Frame:
    points, origin = (transform_points(transform, one) for one in (cloud.points, cloud.origin))
    return replace(cloud, points=points, origin=origin)
