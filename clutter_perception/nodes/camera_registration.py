"""The camera_registration node."""

from dataclasses import replace
from typing import Any

import numpy as np
from sensor_msgs.msg import CameraInfo, CompressedImage, Image, PointCloud2
from setdown_interfaces.msg import Photo as PhotoMessage

from clutter_perception.files.calibration import CalibrationSettings
from clutter_perception.frame import Frame, Photo
from clutter_perception.head.levelling import LevellingSettings, level
from clutter_perception.head.photo_chooser import PhotoChooser, PhotoSettings
from clutter_perception.head.registration import register
from clutter_perception.messages.camera_info import read_camera_info
from clutter_perception.messages.clouds import read_cloud
from clutter_perception.messages.lens import LensSettings
from clutter_perception.messages.scene import photo_fields
from clutter_perception.nodes.common.base import SetdownNode, run
from clutter_perception.nodes.common.conversions import cloud_message, to_message
from clutter_perception.nodes.common.throughput import keep_freed_memory

RETRY = 0.2


class CameraRegistration(SetdownNode):
    """Gives each point of a sweep its pixel and colour, from the image that is nearest in time."""

    NAME = "camera_registration"
    SETTINGS = (PhotoSettings, LensSettings, LevellingSettings, CalibrationSettings)
    FIXED = ("calibration",)

    def __init__(self, **options: Any) -> None:
        super().__init__(**options)
        calibration = self.settings(CalibrationSettings).load()
        self._chooser = PhotoChooser(self.transforms.lookup, calibration)
        self._waiting: Frame | None = None
        self._worker = self.newest_only(self._register)
        self._clouds = self.publisher(
            PointCloud2, "cloud", "the whole sweep; black where the camera does not see it"
        )
        self._photos = self.publisher(
            PhotoMessage, "photo", "the full image, the camera's pose, and which way is up"
        )
        self._views = self.publisher(
            PointCloud2, "cloud_in_view", "only the points that the camera sees"
        )
        self.listen(
            PointCloud2, "sweep_cloud", self._on_cloud, "the assembler's clouds", patience=None
        )
        self._raw = self.listen(Image, "image", self._on_raw, "the camera's images", depth=2)
        compressed = self.resolve_topic_name("image") + "/compressed"
        self.listen(
            CompressedImage,
            compressed,
            self._on_compressed,
            "or the same, compressed",
            2,
            required=False,
        )
        if calibration.camera is None:
            self.listen(
                CameraInfo,
                "camera_info",
                self._on_info,
                "unless the calibration has the lens",
                patience=None,
            )
        self.create_timer(RETRY, self._match)

    def _on_raw(self, message: Image) -> None:
        self._chooser.images.add(message)

    def _on_compressed(self, message: CompressedImage) -> None:
        if not self._raw.has_publisher or self._raw.last_heard is None:
            self._raw.required = False
            self._chooser.images.add(message)

    def _on_info(self, message: CameraInfo) -> None:
        self._chooser.camera = read_camera_info(
            message, self.settings(LensSettings).is_rectified(self._raw.topic)
        )

    def _on_cloud(self, message: PointCloud2) -> None:
        self._waiting = read_cloud(message)
        self._match()

    def _match(self) -> None:
        """A cloud waits for its image, intrinsics and TF until the next cloud takes its place."""
        if self._waiting is not None:
            with self.status.reporting("photo"):
                photo = self._chooser.photo_for(self._waiting, self.settings(PhotoSettings))
                self._worker.submit((self._waiting, photo))
                self._waiting = None

    def _register(self, pair: tuple[Frame, Photo]) -> None:
        frame = level(register(*pair), self.settings(LevellingSettings), self.transforms.lookup)
        assert frame.pixels is not None and frame.colors is not None
        seen = np.isfinite(frame.pixels[..., 0])
        self.status.value("points in view", int(seen.sum()))
        if seen.any():
            self.status.clear("view")
        else:
            self.status.warn(
                "view",
                "the camera sees no point of the sweep; is its frame an optical one, z forward?",
            )
        if frame.up is None and self.settings(LevellingSettings).level_by == "floor":
            self.status.warn(
                "level", "the sweep shows no floor, so the segmenter has to find which way is up"
            )
        else:
            self.status.clear("level")
        self._photos.publish(to_message(PhotoMessage, photo_fields(frame)))
        self._clouds.publish(cloud_message(frame))
        if self._views.get_subscription_count():
            arrays = {
                name: getattr(frame, name) for name in ("points", "colors", "pixels", "intensity")
            }
            cut = {name: array[seen] for name, array in arrays.items() if array is not None}
            self._views.publish(cloud_message(replace(frame, **cut)))


def main() -> None:
    keep_freed_memory()
    run(CameraRegistration)
