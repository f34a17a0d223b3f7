"""A bag's frames, from its clouds, its depth and colour images, or its laser scans."""

import argparse
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, replace
from functools import partial
from itertools import islice
from typing import Any, TypeVar

from tqdm import tqdm

from clutter_perception.errors import InputError
from clutter_perception.files.calibration import CalibrationSettings
from clutter_perception.frame import Frame
from clutter_perception.head.chain import HEAD_SETTINGS, HeadChain
from clutter_perception.head.sweep_agreement import SweepAgreement
from clutter_perception.messages.basics import SECOND
from clutter_perception.messages.camera_info import read_camera_info
from clutter_perception.messages.clouds import read_cloud
from clutter_perception.messages.pairing import Pairing
from clutter_perception.messages.scene import with_photo
from clutter_perception.robot.description import Robot
from clutter_perception.sensor import (
    Intake,
    SensorSettings,
    Shot,
    find_level_frame,
    read_points,
    read_rgbd,
    without_robot,
)
from clutter_perception.settings import Choices, Settings, setting
from setdown.bags.message_types import CLOUD, JOINT_STATE, SCAN
from setdown.bags.reader import Bag
from setdown.bags.topics import TopicFinder, TopicSettings
from setdown.options import add_settings, read_settings

T = TypeVar("T")
Reading = Callable[[], Frame]
"""Messages that are decoded only if their frame is wanted."""

MOST_PROBLEMS = 10


@dataclass(frozen=True)
class BagSettings(TopicSettings):
    every: int = setting(1, "use one frame in so many", 1, 1_000_000)


GROUPS = {BagSettings: "the bag", SensorSettings: "the sensor"} | dict.fromkeys(HEAD_SETTINGS, "")


def add_bag_options(parser: argparse.ArgumentParser) -> None:
    for group, title in GROUPS.items():
        add_settings(
            parser,
            group,
            title or f"laser scans: {group.__name__.removesuffix('Settings').lower()}",
        )


def bag_settings(args: argparse.Namespace) -> list[Settings]:
    return [read_settings(args, group) for group in GROUPS]


def read_frames(bag: Bag, *settings: Settings) -> Iterator[Frame]:
    """The frames that can be made, with a progress bar; `bag.problems` says why others cannot.

    `settings` are any of `GROUPS`. Raises an `InputError` if there is no frame at all.
    """
    return FrameSource(bag, *settings).map(lambda frame: frame)


class FrameSource:
    """Chooses the topics at once, and reads frames as they are asked for."""

    def __init__(self, bag: Bag, *settings: Settings) -> None:
        self._bag = bag
        self._settings = Choices(*settings)
        bag.replace_links(self._settings[CalibrationSettings].load().links())
        self._finder = TopicFinder(bag, self._settings[BagSettings])
        self.topic = self._finder.source()
        self._sensor = self._settings[SensorSettings]
        if not self._sensor.depth_scale:
            self._sensor = replace(self._sensor, depth_scale=bag.depth_scale(self.topic))
        self._intake = Intake(bag.replace_links)
        self.notes: dict[str, None] = {}
        """What was used and what was missing, in order."""
        self._robot = self._read_robot()

    def map(self, process: Callable[[Frame], T]) -> Iterator[T]:
        """What `process` makes of each frame. If it raises an `InputError`, the frame is left
        out."""
        kind = self._bag.topics[self.topic].type
        readings = {CLOUD: self._clouds, SCAN: self._sweeps}.get(kind, self._depth_images)()
        count = 0
        problems = self._bag.problems
        for read in islice(readings, 0, None, self._settings[BagSettings].every):
            try:
                outcome = process(self._prepare(read()))
            except InputError as error:
                self._count_problem(str(error))
                continue
            count += 1
            yield outcome
        if count == 0:
            cause = "; ".join(filter(None, [next(iter(problems), ""), self._bag.damage]))
            raise InputError(f"{self._bag.path} gives no frame on {self.topic}: {cause}")

    def _prepare(self, frame: Frame) -> Frame:
        settings = self._sensor
        lookup = self._bag.transforms.lookup
        if frame.up is None:
            level = find_level_frame(frame, settings, lookup)
            self.notes[f"up is the z of {level[0]}" if level else "up was found from the data"] = (
                None
            )
        named_frame = frame.frame_id
        frame = self._intake.take(frame, settings, lookup)
        if frame.frame_id != named_frame:
            self.notes[
                f"the points do not have the axes of {named_frame}, but of {frame.frame_id}"
            ] = None
        if frame.colors is None:
            self.notes["there is no colour, so flat things such as paper cannot be seen"] = None
        return (
            frame if self._robot is None else without_robot(frame, self._robot, settings, lookup)[0]
        )

    def _read_robot(self) -> Robot | None:
        topic = self._finder.robot_description()
        if topic and (message := self._bag.first(topic)) is not None:
            try:
                robot = Robot(message.data)
                return robot if robot.shaped_links else None
            except InputError as error:
                self.notes[f"the robot is not cut out of the scans: {error}"] = None
        return None

    def _messages(self, *others: str | None) -> Iterator[tuple[str, Any]]:
        topics = [self.topic, *filter(None, others)]
        self.notes[f"read {', '.join(dict.fromkeys(topics))}"] = None
        # Not on stderr, where a refusal must be the only line.
        total = self._bag.topics[self.topic].count
        with tqdm(total=total, unit=" messages", leave=False, delay=1, file=sys.stdout) as progress:
            for topic, message in self._bag.messages(topics):
                progress.update(topic == self.topic)
                yield topic, message

    def _clouds(self) -> Iterator[Reading]:
        photo = self._finder.photo()
        pairing = Pairing(2, depth=2)
        for topic, message in self._messages(photo):
            if topic == self.topic and not (
                photo and any(field.name == "u" for field in message.fields)
            ):
                yield partial(read_points, message, self._sensor)
            elif pair := pairing.add(topic == photo, message):
                yield partial(_read_photographed, *pair)

    def _depth_images(self) -> Iterator[Reading]:
        settings = self._sensor
        finder = self._finder
        color = finder.color(self.topic) if settings.use_color else None
        images = [self.topic, *filter(None, [color])]
        info_topics = [
            finder.camera_info(image, may_be_chosen=image == self.topic) for image in images
        ]
        infos = {topic: finder.firsts[topic] for topic in info_topics if topic}
        pairing = Pairing(len(images), int(settings.max_stamp_gap * SECOND), depth=30)
        count = 0
        for topic, message in self._messages(color, *info_topics):
            if topic in infos:
                infos[topic] = message
            elif matched := pairing.add(images.index(topic), message):
                cameras = [infos.get(name or "") for name in info_topics]
                shots = [Shot(*one) for one in zip(matched, images, cameras, strict=True)]
                count += 1
                yield partial(
                    read_rgbd,
                    shots[0],
                    shots[1] if color else None,
                    settings,
                    self._bag.transforms.lookup,
                )
        if unpaired := self._bag.topics[self.topic].count - count:
            gap = (
                f"; the last were {pairing.gap_ns / SECOND:.2g} s apart (see --max-stamp-gap)"
                if not count
                else ""
            )
            self._bag.problems[f"no image on {color} has the depth's stamp{gap}"] += unpaired

    def _sweeps(self) -> Iterator[Reading]:
        agreement = SweepAgreement()
        for sweep in self._assembled():
            agreement.add(sweep)
            yield partial(replace, sweep)
        if agreement.doubt:
            self._bag.doubts.append(agreement.doubt)

    def _assembled(self) -> Iterator[Frame]:
        chain = HeadChain(self._bag.transforms, self._settings)
        settings = self._sensor
        color = self._finder.color(self.topic) if settings.use_color else None
        info = self._finder.camera_info(color, may_be_chosen=True) if color else None
        for topic, message in self._messages(color, info, *self._bag.of_type(JOINT_STATE)):
            with self._counting_problems():
                if topic == self.topic:
                    yield from chain.add_scan(message)
                elif topic == color:
                    chain.add_image(message)
                elif topic == info:
                    # A stored calibration may have the lens; if not, the chain names the lack.
                    with suppress(InputError):
                        chain.add_camera(
                            read_camera_info(message, settings.is_rectified(color or ""))
                        )
                else:
                    chain.add_joint_state(message)
        with self._counting_problems():
            yield from chain.finish()
        for cause in chain.skipped:
            self._count_problem(cause)

    @contextmanager
    def _counting_problems(self) -> Iterator[None]:
        try:
            yield
        except InputError as error:
            self._count_problem(str(error))

    def _count_problem(self, cause: str) -> None:
        problems = self._bag.problems
        problems[
            cause if cause in problems or len(problems) < MOST_PROBLEMS else "other causes"
        ] += 1


def _read_photographed(cloud: Any, photo: Any) -> Frame:
    return with_photo(read_cloud(cloud), photo)
