"""`setdown doctor` for a bag."""

from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np

from clutter_perception.errors import InputError
from clutter_perception.frame import Frame
from clutter_perception.segmentation import NO_SURFACE
from clutter_perception.sensor import SensorSettings
from clutter_perception.settings import Choices, Settings
from clutter_perception.surfaces import find_surfaces
from setdown.bags.frames import FrameSource
from setdown.bags.message_types import CAMERA_INFO
from setdown.bags.reader import Bag
from setdown.doctor.diagnostics import Finding, check_camera, check_frame


def check_bag(path: Path, settings: Sequence[Settings]) -> Iterator[Finding]:
    """Reads as far as the first frame, as `setdown replay` would."""
    with Bag(path) as bag:
        yield Finding(not bag.damage, bag.damage or f"{path} is whole")
        for name, topic in bag.topics.items():
            yield Finding(True, f"{name}: {topic.count} of {topic.type}")
        for name in bag.of_type(CAMERA_INFO):
            if (info := bag.first(name)) is not None:
                yield check_camera(name, info, Choices(*settings)[SensorSettings].off_center)
        try:
            source = FrameSource(bag, *settings)
            frame = next(source.map(lambda frame: frame))
        except InputError as error:
            yield Finding(False, str(error))
            return
        yield from (Finding(True, note) for note in source.notes)
        yield from (
            Finding(False, f"before the first frame, {n} left out: {why}")
            for why, n in bag.problems.items()
        )
        yield check_frame(source.topic, frame.frame_id, bag.transforms)
        yield _check_view(frame)


def _check_view(frame: Frame) -> Finding:
    text = f"the first frame has {np.isfinite(frame.points[..., 0]).sum():,} readings"
    surfaces = find_surfaces(frame)
    if not surfaces or surfaces[0].is_floor:
        return Finding(
            False, f"{text}, but shows only the floor" if surfaces else f"{text}; {NO_SURFACE}"
        )
    return Finding(True, f"{text}, and shows {surfaces[0].area:.2f} square metres of work surface")
