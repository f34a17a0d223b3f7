"""Finding the topics that make a bag's frames."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from clutter_perception.errors import InputError
from clutter_perception.messages.basics import frame_name
from clutter_perception.messages.images import encoding_of, is_depth
from clutter_perception.messages.lens import LensSettings
from clutter_perception.settings import Settings, setting
from setdown.bags import realsense
from setdown.bags.message_types import CAMERA_INFO, CLOUD, IMAGES, PHOTO, SCAN, STRING
from setdown.bags.reader import Bag

TRANSPORTS = ("/compressed", "/compressedDepth")
OWN_CLOUDS = ("labelled_cloud", "readings")


@dataclass(frozen=True)
class TopicSettings(Settings):
    topic: str = setting("", "the cloud, depth image or laser scan topic, if the bag has several")
    color_topic: str = setting("", "the colour image topic, if the bag has several")
    camera_info_topic: str = setting(
        "", "the depth's camera_info topic, or with laser scans the camera's"
    )


class TopicFinder:
    """Goes by each topic's type, its first message, and the names that image_transport gives."""

    def __init__(self, bag: Bag, settings: TopicSettings) -> None:
        self._bag = bag
        self._settings = settings
        firsts = {topic: bag.first(topic) for topic in bag.of_type((*IMAGES, CAMERA_INFO))}
        self.firsts: dict[str, Any] = {
            topic: first for topic, first in firsts.items() if first is not None
        }
        images = [topic for topic in bag.of_type(IMAGES) if topic in self.firsts]
        deep = [topic for topic in images if is_depth(self.firsts[topic])]
        self._depths = [topic for topic in deep if not realsense.is_other_than_depth(topic)]
        self._colors = [topic for topic in images if topic not in deep]
        self._infos = [topic for topic in bag.of_type(CAMERA_INFO) if topic in self.firsts]

    def source(self) -> str:
        """The topic of the ranges."""
        bag = self._bag
        scans = self._bag.of_type(SCAN)
        choices = bag.of_type(CLOUD) + self._depths
        if not choices + scans:
            cause = f"; {bag.damage}" if bag.damage else ""
            raise InputError(
                f"{bag.path} has no point cloud, depth image or laser scan, only {bag.contents()}{cause}"
            )
        if self._settings.topic:
            return bag.choose_among(choices + scans, self._settings.topic, "--topic")
        # Setdown's own steps, when a whole run was recorded.
        choices = _narrow(choices, lambda topic: not topic.endswith(OWN_CLOUDS))
        choices = _narrow(choices, lambda topic: not topic.endswith("sweep_cloud"))
        return bag.choose_among(_without_twins(choices) or scans, "", "--topic")

    def color(self, source: str) -> str | None:
        """None if the bag has no colour."""
        choices = self._colors
        if not self._settings.color_topic:
            if not choices:
                return None
            choices = _narrow(
                _without_twins(choices), lambda topic: not topic.endswith("labelled_image")
            )
            choices = _narrow(
                choices, lambda topic: encoding_of(self.firsts[topic]) not in ("mono8", "8UC1")
            )
            if source in self.firsts:
                choices = _narrow(choices, lambda topic: self._frame(topic) == self._frame(source))
                is_rectified = LensSettings().is_rectified
                choices = _narrow(
                    choices, lambda topic: is_rectified(topic) == is_rectified(source)
                )
        return self._bag.choose_among(choices, self._settings.color_topic, "--color-topic")

    def camera_info(self, image: str, may_be_chosen: bool) -> str | None:
        """The one beside the image, else the one of its frame."""
        if may_be_chosen and self._settings.camera_info_topic:
            return self._bag.choose_among(
                self._infos, self._settings.camera_info_topic, "--camera-info-topic"
            )
        beside = f"{base_topic(image).rpartition('/')[0]}/camera_info".strip("/")
        choices = [topic for topic in self._infos if topic.strip("/") == beside]
        choices = choices or [
            topic for topic in self._infos if self._frame(topic) in (self._frame(image), "")
        ]
        if len(choices) > 1 and may_be_chosen:
            return self._bag.choose_among(choices, "", "--camera-info-topic")
        return choices[0] if choices else None

    def photo(self) -> str | None:
        """The images that coloured a tilting head's clouds."""
        return next(iter(self._bag.of_type(PHOTO)), None)

    def robot_description(self) -> str | None:
        return next(
            (topic for topic in self._bag.of_type(STRING) if topic.endswith("robot_description")),
            None,
        )

    def _frame(self, topic: str) -> str:
        return frame_name(self.firsts[topic].header.frame_id)


def _narrow(topics: list[str], is_better: Callable[[str], bool]) -> list[str]:
    return list(filter(is_better, topics)) or topics


def base_topic(topic: str) -> str:
    """Without the name of its transport."""
    return topic.rpartition("/")[0] if topic.endswith(TRANSPORTS) else topic


def _without_twins(topics: list[str]) -> list[str]:
    """Of a stream that was recorded in several transports, the least lossy."""
    best = {
        base_topic(topic): topic
        for topic in sorted(topics, key=lambda one: (base_topic(one) == one, "Depth" in one))
    }
    return sorted(best.values())
