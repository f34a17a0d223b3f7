"""Reads what a calibration needs from a bag."""

from contextlib import suppress
from dataclasses import dataclass

from tqdm import tqdm

from clutter_perception.calibration.board import Board
from clutter_perception.calibration.recording import Recording
from clutter_perception.errors import InputError
from clutter_perception.head.mount import MountSettings, TiltSourceSettings
from clutter_perception.head.scan import read_scan
from clutter_perception.messages.basics import SECOND, frame_name, read_stamp
from clutter_perception.messages.camera_info import read_camera_info
from clutter_perception.messages.images import read_color
from clutter_perception.messages.lens import LensSettings
from clutter_perception.settings import setting
from setdown.bags.message_types import JOINT_STATE, SCAN, TF
from setdown.bags.reader import Bag
from setdown.bags.topics import TopicFinder, TopicSettings

IMAGE_PERIOD_NS = SECOND // 4
"""The board is looked for no more often than this."""
MOST_SCANS = 36_000
"""Fifteen minutes at 40 Hz. They are all held in memory."""


@dataclass(frozen=True)
class BoardBagSettings(LensSettings, TiltSourceSettings):
    image_topic: str = setting("", "the camera's topic, if the bag has several")
    camera_info_topic: str = setting("", "its camera_info topic, if that is not beside it")
    scan_topic: str = setting(
        "", "the tilting scanner's topic, if the bag has several; 'none' to leave it out"
    )


def read_recording(
    bag: Bag, board: Board, settings: BoardBagSettings, mount: MountSettings
) -> Recording:
    finder = TopicFinder(
        bag,
        TopicSettings(
            color_topic=settings.image_topic, camera_info_topic=settings.camera_info_topic
        ),
    )
    if (images := finder.color("")) is None:
        raise InputError(f"{bag.path} has no camera images, only {bag.contents()}")
    recording = Recording(board, camera_frame=frame_name(finder.firsts[images].header.frame_id))
    if info := finder.camera_info(images, may_be_chosen=True):
        with suppress(InputError):
            recording.camera = read_camera_info(finder.firsts[info], settings.is_rectified(images))
    scans = _scan_topics(bag, settings.scan_topic)
    topics = [
        images,
        *scans,
        *bag.of_type(TF),
        *(bag.of_type(JOINT_STATE) if settings.tilt_from_joint_states else ()),
    ]
    total = sum(bag.topics[topic].count for topic in topics)
    for topic, message in tqdm(
        bag.messages(topics), "reading", total, leave=False, unit=" messages", delay=1
    ):
        if bag.topics[topic].type == TF:
            recording.transforms.add_message(message, static=topic.endswith("tf_static"))
            continue
        stamp_ns = read_stamp(message.header.stamp)
        if topic in scans:
            recording.scans.append(read_scan(message))
        elif topic != images:
            mount.add_joint_state(recording.transforms, message)
        elif (
            not recording.sightings
            or abs(stamp_ns - recording.sightings[-1].stamp_ns) >= IMAGE_PERIOD_NS
        ):
            recording.add_image(read_color(message), stamp_ns)
    return recording


def _scan_topics(bag: Bag, wanted: str) -> list[str]:
    if wanted == "none" or not (wanted or bag.of_type(SCAN)):
        return []
    topic = bag.choose(SCAN, wanted, "--scan-topic")
    if bag.topics[topic].count > MOST_SCANS:
        raise InputError(
            f"{topic} has {bag.topics[topic].count:,} scans; the limit for a calibration is {MOST_SCANS:,}"
        )
    return [topic]
