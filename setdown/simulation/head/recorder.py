"""Writes a simulated head's messages into a bag, as its drivers would send them."""

import numpy as np

from clutter_perception.head.scan import scan_fields
from clutter_perception.messages.basics import SECOND, Fields, header_fields, tf_fields
from clutter_perception.messages.camera_info import camera_info_fields
from clutter_perception.messages.images import jpeg_fields
from setdown.bags.message_types import CAMERA_INFO, IMAGES, JOINT_STATE, SCAN, TF
from setdown.bags.writer import BagWriter
from setdown.simulation.head.rig import HeadRig
from setdown.simulation.head.sensors import CAMERA_FRAME, MOUNT, SCAN_PERIOD_NS
from setdown.simulation.scene import Scene

Entry = tuple[int, str, str, Fields]
"""Stamp, topic, type and message."""

BASE_FRAME = "base_link"
TOOL_FRAME = "tool"


def record(
    bag: BagWriter,
    rig: HeadRig,
    scene: Scene,
    seconds: float,
    tool: np.ndarray | None = None,
    info: bool = False,
) -> None:
    """Runs the head, with one image in the middle. `tool` is the pose of an arm that rests
    meanwhile."""
    stretch = rig.run(scene, seconds)
    entries: list[Entry] = []
    for reading in stretch.readings:
        state = {
            "header": header_fields(reading.stamp_ns, ""),
            "name": [MOUNT.joint],
            "position": [reading.angle],
        }
        entries.append((reading.stamp_ns, "/joint_states", JOINT_STATE, state))
        entries.append(
            (reading.stamp_ns, "/tf", TF, tf_fields(reading.stamp_ns, MOUNT.link(reading.angle)))
        )
    entries += [
        (scan.stamp_ns, "/scan", SCAN, scan_fields(scan, SCAN_PERIOD_NS / SECOND))
        for scan in stretch.scans
    ]
    entries += shot(rig.head.photograph(scene, stretch.middle_ns), stretch.middle_ns, tool)
    if info:
        fields = camera_info_fields(
            rig.head.design.camera, header_fields(stretch.middle_ns, CAMERA_FRAME)
        )
        entries.append((stretch.middle_ns, "/camera_info", CAMERA_INFO, fields))
    write(bag, entries)


def shot(image: np.ndarray, stamp_ns: int, tool: np.ndarray | None) -> list[Entry]:
    """An image, and the arm's TF for half a second around it."""
    entries = [
        (
            stamp_ns,
            "/image/compressed",
            IMAGES[1],
            jpeg_fields(image, header_fields(stamp_ns, CAMERA_FRAME)),
        )
    ]
    if tool is not None:
        stamps_ns = range(stamp_ns - SECOND // 4, stamp_ns + SECOND // 4 + 1, SECOND // 20)
        entries += [
            (at_ns, "/tf", TF, tf_fields(at_ns, {(BASE_FRAME, TOOL_FRAME): tool}))
            for at_ns in stamps_ns
        ]
    return entries


def write(bag: BagWriter, entries: list[Entry]) -> None:
    for stamp_ns, topic, type_name, fields in sorted(entries, key=lambda entry: entry[0]):
        bag.write(topic, type_name, fields, stamp_ns)
