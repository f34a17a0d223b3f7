"""The `clutter_segmenter` executable."""

import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from functools import partial
from threading import Event
from typing import Any

import cv2
import numpy as np
from sensor_msgs.msg import CameraInfo, CompressedImage, Image, PointCloud2
from setdown_interfaces.msg import Focus as FocusMessage
from setdown_interfaces.msg import Photo, Scene
from std_msgs.msg import String

from clutter_perception.frame import Frame
from clutter_perception.geometry import transform_points
from clutter_perception.messages.basics import SECOND, frame_name, read_stamp, read_vector
from clutter_perception.messages.clouds import read_cloud
from clutter_perception.messages.pairing import Pairing
from clutter_perception.messages.readings import readings_fields
from clutter_perception.messages.scene import scene_fields, with_photo
from clutter_perception.messages.transforms import Lookup, MissingTransform, OutOfTime
from clutter_perception.nodes.common.base import SetdownNode, run
from clutter_perception.nodes.common.conversions import cloud_message, picture_message, to_message
from clutter_perception.nodes.common.inputs import Input
from clutter_perception.nodes.common.scenes import SCAN_PATIENCE
from clutter_perception.nodes.common.throughput import keep_freed_memory, share_cores
from clutter_perception.robot.description import Robot
from clutter_perception.segmentation import LABEL_COLORS, Focus, Segmentation
from clutter_perception.segmenter import Segmenter, SegmenterSettings
from clutter_perception.sensor import (
    Intake,
    SensorSettings,
    Shot,
    read_points,
    read_rgbd,
    without_robot,
)
from clutter_perception.settings import Settings, setting

TF_WAIT = 0.3
"""Seconds that a frame waits, in all, for TF to catch up with its stamp."""
REPEAT_GAP = 0.3
"""Seconds after a frame was sent before it is sent again for a new focus. Receivers pair the cloud
with its scene by stamp, so the first pair must have arrived."""
NICENESS = 4
"""A frame that is further along, being sent or planned on, goes before the one that is being
labelled."""

Reading = Callable[[Lookup], Frame]
"""Messages that are not decoded yet, since a newer frame may replace them."""


@dataclass(frozen=True)
class TransportSettings(Settings):
    depth_transport: str = setting(
        "raw", "how depth images arrive", choices=("raw", "compressedDepth")
    )
    color_transport: str = setting("raw", "how colour images arrive", choices=("raw", "compressed"))


class ClutterSegmenter(SetdownNode):
    """Labels each point as bare work surface, clutter or background. Give it either a cloud or
    depth and colour."""

    NAME = "clutter_segmenter"
    SETTINGS = (SegmenterSettings, SensorSettings, TransportSettings)
    FIXED = ("depth_transport", "color_transport")

    def __init__(self, **options: Any) -> None:
        super().__init__(**options)
        self._segmenter = Segmenter(self.settings(SegmenterSettings))
        self._tf = self.transforms
        self._intake = Intake(self._tf.send_static)
        self._robot: Robot | None = None
        self._infos: dict[str, CameraInfo] = {}
        self._last_stamp_ns = 0
        self._heard_ns = (0, 0)
        """The stamps of the last two scans that came, whether or not they were dropped."""
        self._focus = FocusMessage()
        self._newest: Reading | None = None
        self._is_superseded = Event()
        self._sent_at = 0.0
        self._decoded: tuple[Reading, Frame] | None = None
        self._cloud_and_photo = Pairing(2, depth=2)
        self._depth_and_color = Pairing(2)
        self._worker = self.newest_only(self._process, NICENESS)
        self._sender = ThreadPoolExecutor(1)
        self._sending = self._sender.submit(lambda: None)

        self._cloud_out = self.publisher(
            PointCloud2,
            "labelled_cloud",
            "`label` is 0 background, 1 bare surface, 2 clutter; `probability` is that of bare surface.",
        )
        self._readings_out = self.publisher(
            PointCloud2,
            "readings",
            "The same with no colour, and from a depth image with `depth` in place of `x y z`.",
        )
        self._scene_out = self.publisher(
            Scene, "scene", "The surfaces, the sensor's origin and the photo.", depth=3
        )
        self._image_out = self.publisher(
            Image, "labelled_image", "The labels over an organised cloud's colours."
        )
        self._cloud = self.listen(
            PointCloud2, "cloud", self._on_cloud, "A cloud in metres.", patience=SCAN_PATIENCE
        )
        self._photo = self.listen(
            Photo,
            "photo",
            partial(self._pair_cloud, 1),
            "The image that coloured `cloud`, if any.",
            required=False,
        )
        transports = self.settings(TransportSettings)
        self._depth, self._depth_info = self._listen_to_camera(
            0, "depth", transports.depth_transport
        )
        self._color, _ = self._listen_to_camera(1, "color", transports.color_transport)
        self._depth.required = True
        self.listen(
            String,
            "robot_description",
            self._on_robot,
            "The URDF, to cut the robot out.",
            latched=True,
            required=False,
        )
        self.listen(
            FocusMessage,
            "focus",
            self._on_focus,
            "Where a request points. The surface there is labelled, from the last frame on.",
            latched=True,
            required=False,
            patience=None,
        )

    def _listen_to_camera(self, stream: int, name: str, transport: str) -> tuple[Input, Input]:
        topic = f"{name}/image"
        kind = Image
        if transport != "raw":
            topic = f"{self.resolve_topic_name(topic)}/{transport}"
            kind = CompressedImage
        receive = partial(self._on_image, stream)
        remember = partial(self._infos.__setitem__, name)
        return (
            self.listen(kind, topic, receive, "In place of `cloud`.", depth=2, required=False),
            self.listen(
                CameraInfo,
                f"{name}/camera_info",
                remember,
                "Its calibration.",
                required=False,
                patience=None,
            ),
        )

    def reconfigure(self, settings: Settings) -> None:
        if isinstance(settings, SegmenterSettings):
            self._segmenter = Segmenter(settings)

    def close(self) -> None:
        self._sender.shutdown()

    def _on_robot(self, description: String) -> None:
        robot = Robot(description.data)
        # Asking reads the meshes, so that a missing one is reported once and does not fail every
        # frame.
        self._robot = robot if robot.shaped_links else None

    def _on_focus(self, focus: FocusMessage) -> None:
        self._focus = focus
        if self._newest is not None:
            self._worker.submit(self._newest)

    def _submit(self, read: Reading) -> None:
        self._newest = read
        self._is_superseded.set()
        self._worker.submit(read)

    def _note_stamp(self, scan: Any) -> None:
        self._heard_ns = self._heard_ns[1], read_stamp(scan.header.stamp)

    def _on_cloud(self, cloud: PointCloud2) -> None:
        self._note_stamp(cloud)
        self._cloud.required = True
        self._depth.required = False
        if self._photo.has_publisher and any(field.name == "u" for field in cloud.fields):
            self._pair_cloud(0, cloud)
        else:
            self._submit(lambda _: read_points(cloud, self.settings(SensorSettings)))

    def _pair_cloud(self, stream: int, message: Any) -> None:
        if pair := self._cloud_and_photo.add(stream, message):
            self._submit(lambda _: with_photo(read_cloud(pair[0]), pair[1]))

    def _on_image(self, stream: int, image: Any) -> None:
        settings = self.settings(SensorSettings)
        if stream == 0:
            self._note_stamp(image)
            self._cloud.required = False
            self._depth.required = True
            self._color.required = settings.use_color
            self._depth_info.required = not self._infos
        if not settings.use_color:
            if stream == 0:
                self._submit_images(image, None)
            return
        self._depth_and_color.tolerance_ns = int(settings.max_stamp_gap * SECOND)
        if pair := self._depth_and_color.add(stream, image):
            self.status.clear("stamps")
            self._submit_images(*pair)
        elif self._depth_and_color.is_stuck:
            gap = self._depth_and_color.gap_ns / SECOND
            self.status.warn(
                "stamps", f"depth and colour do not pair: their stamps are {gap:.2g} s apart"
            )

    def _submit_images(self, depth: Any, color: Any) -> None:
        if self._infos:
            depth_shot = Shot(depth, self._depth.topic, self._infos.get("depth"))
            color_shot = (
                None if color is None else Shot(color, self._color.topic, self._infos.get("color"))
            )
            self._submit(partial(read_rgbd, depth_shot, color_shot, self.settings(SensorSettings)))

    def _process(self, read: Reading) -> None:
        segmenter = self._segmenter
        lookup = partial(self._lookup_by, time.monotonic() + TF_WAIT)
        if self._decoded is None or self._decoded[0] is not read:
            self._is_superseded.clear()
            self._decoded = read, self._decode(read, lookup)
        elif self._is_superseded.wait(self._sent_at + REPEAT_GAP - time.monotonic()):
            self._is_superseded.clear()
            if self._newest is not read:
                return
        frame = self._decoded[1]
        if frame.stamp_ns < self._last_stamp_ns:
            segmenter.reset()
        self._last_stamp_ns = frame.stamp_ns
        focus_id, focus = self._focus_in(frame, lookup)
        before_ns, last_ns = self._heard_ns
        period = (last_ns - before_ns) / SECOND
        segmentation = replace(segmenter.segment_next(frame, focus, period), focus=focus_id)
        self._warn_if(segmentation.refusal, "surface", segmentation.refusal)
        # One frame is sent while the next is segmented. Waiting for the one before keeps a queue
        # from growing.
        self._sent_at = time.monotonic()
        before = self._sending
        self._sending = self._sender.submit(self._publish, frame, segmentation)
        before.result()

    def _decode(self, read: Reading, lookup: Lookup) -> Frame:
        settings = self.settings(SensorSettings)
        frame = self._intake.take(read(lookup), settings, lookup)
        if self._robot is not None:
            frame, lost = without_robot(frame, self._robot, settings, lookup)
            self._warn_if(
                lost,
                "robot",
                f"TF does not place {', '.join(lost)} in {frame.frame_id!r}: taken for clutter",
            )
        return frame

    def _focus_in(self, frame: Frame, lookup: Lookup) -> tuple[int, Focus | None]:
        """The newest focus's id, and that focus in the cloud's frame. One that TF cannot place
        counts as none, and gets the id 0."""
        message = self._focus
        source = frame_name(message.point.header.frame_id)
        self.status.clear("focus")
        if not source:
            return message.id, None
        try:
            to_cloud = lookup(frame.frame_id, source, frame.stamp_ns)
        except MissingTransform as error:
            self.status.warn("focus", f"the request's point is left aside: {error}")
            return 0, None
        point = transform_points(to_cloud, read_vector(message.point.point))
        return message.id, Focus(point, message.is_object, message.id)

    def _lookup_by(
        self, deadline: float, target: str, source: str, stamp_ns: int | None = None
    ) -> np.ndarray:
        """Waits for a transform that is late, but not for one that TF has never had."""
        try:
            return self._tf.lookup(target, source, stamp_ns)
        except OutOfTime:
            return self._tf.lookup(target, source, stamp_ns, max(deadline - time.monotonic(), 0))

    def _warn_if(self, condition: object, key: str, text: str) -> None:
        if condition:
            self.status.warn(key, text)
        else:
            self.status.clear(key)

    def _publish(self, frame: Frame, segmentation: Segmentation) -> None:
        self._scene_out.publish(to_message(Scene, scene_fields(frame, segmentation)))
        if self._readings_out.get_subscription_count():
            readings = readings_fields(frame, segmentation)
            self._readings_out.publish(to_message(PointCloud2, readings))
        if self._cloud_out.get_subscription_count():
            self._cloud_out.publish(cloud_message(frame, segmentation))
        if (
            frame.is_organised
            and frame.colors is not None
            and self._image_out.get_subscription_count()
        ):
            tinted = cv2.addWeighted(frame.colors, 0.6, LABEL_COLORS[segmentation.labels], 0.4, 0)
            self._image_out.publish(picture_message(tinted, frame))


def main() -> None:
    keep_freed_memory()
    share_cores()
    run(ClutterSegmenter)
