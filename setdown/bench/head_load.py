"""What the live scan_assembler costs: it runs in a process of its own, and is fed over DDS with TF
that is late."""

import time
from collections.abc import Callable
from itertools import count
from math import radians

import numpy as np
import rclpy
from rclpy.signals import SignalHandlerOptions
from sensor_msgs.msg import LaserScan, PointCloud2
from tf2_msgs.msg import TFMessage
from tqdm import tqdm

from clutter_perception.head.scan import PlanarScan, scan_fields
from clutter_perception.messages.basics import SECOND, read_stamp, tf_fields
from clutter_perception.nodes.common.base import SetdownNode, Spinning
from clutter_perception.nodes.common.conversions import to_message
from setdown.bench.processes import cpu_seconds, node_process, resident_megabytes, wait_for
from setdown.launching.loopback import private_graph
from setdown.simulation.head.sensors import MOUNT, RAY_SECONDS, SCAN_PERIOD_NS
from setdown.simulation.lidar import RANGE, RAY_STEP

TICK_NS = 5_000_000
TF_PERIOD_NS = SECOND // 50
TF_DELAY_NS = SECOND // 10
SPEED = radians(60)
LINES = 24
"""In each sweep. Short sweeps cost more for each second than long ones."""
TIMED_SWEEPS = 50
WARM_SWEEPS = 100
SWEEPS = 1000
LEAD = 2
"""Sweeps from the middle of the newest cloud to the newest scan, beyond which the feeder waits."""


class Feeder(SetdownNode):
    NAME = "feeder"

    def __init__(self) -> None:
        super().__init__()
        self.scans = self.publisher(LaserScan, "scan", "", depth=400)
        self.tf = self.publisher(TFMessage, "/tf", "", depth=400)
        self.heights: list[int] = []
        self.listen(PointCloud2, "sweep_cloud", self._on_cloud, "", 10, required=False)
        self.fed_ns = self.cloud_ns = 0
        self._ticks = count(SECOND, TICK_NS)
        self._rng = np.random.default_rng(0)

    def _on_cloud(self, cloud: PointCloud2) -> None:
        self.heights.append(cloud.height)
        self.cloud_ns = read_stamp(cloud.header.stamp)

    def feed(self, sweeps: int, pause: Callable[[], None]) -> None:
        for _ in range(sweeps * LINES * SCAN_PERIOD_NS // TICK_NS):
            now_ns = self.fed_ns = next(self._ticks)
            if now_ns % SCAN_PERIOD_NS == 0:
                ranges, intensities = (
                    self._rng.normal((1.0, 3000), (0.012, 100), (1081, 2)).astype(np.float32).T
                )
                layout = (MOUNT.laser_frame, -540 * RAY_STEP, RAY_STEP, RAY_SECONDS, *RANGE)
                fields = scan_fields(
                    PlanarScan(now_ns, *layout, ranges, intensities), SCAN_PERIOD_NS / SECOND
                )
                self.scans.publish(to_message(LaserScan, fields))
            if now_ns % TF_PERIOD_NS == 0:
                stamp_ns = now_ns - TF_DELAY_NS
                half_ns = LINES * SCAN_PERIOD_NS
                tilt = SPEED * abs((stamp_ns - SECOND) % (2 * half_ns) - half_ns) / SECOND
                self.tf.publish(to_message(TFMessage, tf_fields(stamp_ns, MOUNT.link(tilt))))
            pause()


def measure_load() -> dict[str, float]:
    with private_graph(), node_process("clutter_perception.nodes.scan_assembler") as pid:
        rclpy.init(signal_handler_options=SignalHandlerOptions.NO)
        feeder = Feeder()
        spinning = Spinning(feeder)
        try:
            wait_for(
                lambda: all(one.get_subscription_count() for one in (feeder.scans, feeder.tf)),
                "scan_assembler",
            )
            return _timed(feeder, pid) | _long_run(feeder, pid)
        finally:
            spinning.stop()
            rclpy.shutdown()


def _timed(feeder: Feeder, pid: int) -> dict[str, float]:
    """In real time."""
    feeder.feed(3, lambda: time.sleep(TICK_NS / SECOND))
    start = time.monotonic()
    used = cpu_seconds(pid)
    first = len(feeder.heights)
    due = count(start, TICK_NS / SECOND)
    feeder.feed(TIMED_SWEEPS, lambda: time.sleep(max(0, next(due) - time.monotonic())))
    share = (cpu_seconds(pid) - used) / (TIMED_SWEEPS * LINES * SCAN_PERIOD_NS / SECOND)
    heights = feeder.heights[first:]
    return {
        "assembler_cpu_percent": 100 * share,
        "scans_lost_with_late_tf": LINES * len(heights) - sum(heights),
    }


def _long_run(feeder: Feeder, pid: int) -> dict[str, float]:
    """As fast as the node takes them."""
    sizes = []
    first = len(feeder.heights)
    for number in tqdm(range(SWEEPS), "sweeps", leave=False):
        while len(feeder.heights) <= first + number:
            feeder.feed(1, lambda: None)
            wait_for(
                lambda: feeder.fed_ns - feeder.cloud_ns < LEAD * LINES * SCAN_PERIOD_NS,
                "scan_assembler",
            )
        sizes.append(resident_megabytes(pid))
    return {
        f"assembler_mb_at_sweep_{number}": sizes[number - 1] for number in (WARM_SWEEPS, SWEEPS)
    }
