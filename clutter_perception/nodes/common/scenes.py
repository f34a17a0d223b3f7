"""How the planner and the recognizer hear from the segmenter."""

from collections.abc import Callable
from functools import partial
from typing import Any

from sensor_msgs.msg import PointCloud2
from setdown_interfaces.msg import Scene

from clutter_perception.frame import Frame
from clutter_perception.messages.pairing import Pairing
from clutter_perception.messages.scene import read_scene
from clutter_perception.nodes.common.base import SetdownNode
from clutter_perception.segmentation import Segmentation

SCAN_PATIENCE = 30.0
"""Seconds between clouds before the silence is reported. A tilting head's sweep is slow."""


def listen_to_scenes(
    node: SetdownNode, process: Callable[[Frame, Segmentation], None], with_color: bool = True
) -> None:
    """Calls `process` on a worker thread with each segmented frame, or with the newest if it cannot
    keep up. Without colour, the segmenter need only send its readings."""

    def decode(pair: tuple[Any, ...]) -> None:
        process(*read_scene(pair[0], pair[1], with_color))

    worker = node.newest_only(decode)
    pairing = Pairing(2, depth=3)

    def receive(stream: int, message: Any) -> None:
        if pair := pairing.add(stream, message):
            worker.submit(pair)

    node.listen(
        PointCloud2,
        "labelled_cloud" if with_color else "readings",
        partial(receive, 0),
        "The segmenter's cloud."
        if with_color
        else "The segmenter's; a labelled cloud also serves.",
        patience=SCAN_PATIENCE,
    )
    node.listen(
        Scene,
        "scene",
        partial(receive, 1),
        "Its surfaces, origin and photo.",
        depth=3,
        patience=None,
    )
