"""The live segmenter and planner, each in its own process, fed by a camera over DDS on this
machine."""

import argparse
import tempfile
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from itertools import pairwise
from pathlib import Path
from threading import Condition
from typing import Any

import numpy as np
import rclpy
from geometry_msgs.msg import PoseArray
from rclpy.signals import SignalHandlerOptions
from sensor_msgs.msg import CameraInfo, Image
from tqdm import tqdm
from vision_msgs.msg import Detection3DArray

from clutter_perception.errors import InputError
from clutter_perception.frame import Frame
from clutter_perception.messages.basics import SECOND, header_fields, read_stamp
from clutter_perception.messages.camera_info import camera_info_fields
from clutter_perception.messages.images import image_fields
from clutter_perception.nodes.common.base import SetdownNode, Spinning
from clutter_perception.nodes.common.conversions import cloud_message, to_message
from clutter_perception.nodes.common.throughput import keep_freed_memory, widen_shared_memory
from clutter_perception.segmenter import Segmenter, SegmenterSettings
from recognition.enrolment import cut_out_object
from recognition.library import Library
from setdown.bench.moving_camera import with_panning_camera
from setdown.bench.moving_hand import RATE, to_and_fro, with_moving_hand
from setdown.bench.processes import cpu_seconds, node_process, resident_megabytes, wait_for
from setdown.bench.scans import add_scans, chosen_scans, depth_millimetres
from setdown.launching.loopback import private_graph

MOTIONS = {"hand": with_moving_hand, "camera": with_panning_camera}
WARM_FRAMES = 60
RECOGNIZER_FRAMES = 450
LOST = 10.0
"""Seconds after which a frame in lockstep is given up."""
STAND = "camera_stand"
SEGMENTER = "clutter_perception.nodes.clutter_segmenter"
PLANNER = "placement_planner.nodes.placement_planner"
RECOGNIZER = "recognition.nodes.object_recognizer"


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_scans(parser)
    parser.add_argument("--frames", type=int, default=900, help="to time (default: %(default)s)")
    parser.add_argument(
        "--size", default="640x480", help="use the scans of this size (default: %(default)s)"
    )
    parser.add_argument(
        "--rate", type=int, default=RATE, help="frames a second (default: %(default)s)"
    )
    parser.add_argument(
        "--moving", choices=MOTIONS, help="show only the first scan, with this in motion"
    )
    parser.add_argument(
        "--fixed",
        action="store_true",
        help="show only the first scan, and place the camera on TF, so that the map is kept",
    )
    parser.add_argument(
        "--clouds", action="store_true", help="send coloured clouds, not depth and colour images"
    )
    parser.add_argument(
        "--lockstep",
        action="store_true",
        help="send a frame when the last is answered, not at --rate",
    )
    parser.add_argument(
        "--no-recognizer", action="store_true", help="leave out the run with the recognizer"
    )


def measure(args: argparse.Namespace) -> dict[str, Any]:
    if not 10 <= args.frames <= 1_000_000:
        raise InputError(f"--frames is {args.frames}, but must be from 10 to 1000000")
    if not 1 <= args.rate <= 120:
        raise InputError(f"--rate is {args.rate}, but must be from 1 to 120")
    if args.fixed and args.moving == "camera":
        raise InputError("a --fixed camera cannot be --moving")
    frames = [
        scan.frame
        for scan in chosen_scans(args)
        if scan.frame.photo and "x".join(map(str, scan.frame.shape[::-1])) == args.size
    ]
    if not frames:
        raise InputError(f"none of the scans is an RGB-D folder of --size {args.size}")
    frames = frames[:1] if args.fixed else frames
    with _camera(frames, args) as camera, ExitStack() as running:
        if args.fixed:
            camera.transforms.send_static({(STAND, "camera"): np.eye(4)})
        start = time.monotonic()
        pids = {
            "segmenter": running.enter_context(node_process(SEGMENTER)),
            "planner": running.enter_context(node_process(PLANNER, still_frame=STAND)),
        }
        wait_for(lambda: camera.latencies_ms, "the planner", camera.shoot_and_wait)
        headline = {"start_seconds": time.monotonic() - start} | _timed(camera, pids, args.frames)
        if not args.no_recognizer:
            library = _enrolled(frames, Path(running.enter_context(tempfile.TemporaryDirectory())))
            start = time.monotonic()
            pids["recognizer"] = running.enter_context(node_process(RECOGNIZER, objects=library))
            wait_for(lambda: camera.recognitions, "the recognizer", camera.shoot_and_wait)
            headline["recognizer_start_seconds"] = time.monotonic() - start
            crowded = _timed(camera, pids, min(args.frames, RECOGNIZER_FRAMES))
            headline |= {f"with_recognizer_{name}": value for name, value in crowded.items()}
    print(*(f"{name:44}{value:8.1f}" for name, value in headline.items()), sep="\n")
    return {"headline": headline}


class Camera(SetdownNode):
    """Shows each scan for a second, or one in motion, and notes how long after each frame's stamp
    its candidates come."""

    NAME = "camera"

    def __init__(self, frames: list[Frame], args: argparse.Namespace) -> None:
        super().__init__()
        self.latencies_ms: dict[int, float] = {}
        """By stamp."""
        self.with_spots: set[int] = set()
        """The stamps whose answers were not empty."""
        self.recognitions: list[int] = []
        self.rate: int = args.rate
        self._in_lockstep = args.lockstep
        self._is_moving = args.moving is not None
        if self._is_moving:
            frames = list(MOTIONS[args.moving](frames[0], RATE))
        self._answered = Condition()
        self._shots = [_messages(frame, args.clouds) for frame in frames]
        self._count = 0
        self._outs = {
            topic: self.publisher(type(one), topic, "", depth=2)
            for topic, one in self._shots[0].items()
        }
        self.listen(PoseArray, "placement/candidates", self._on_candidates, "", 100, required=False)
        self.listen(
            Detection3DArray,
            "objects",
            lambda _: self.recognitions.append(self._count),
            "",
            required=False,
        )

    def _on_candidates(self, candidates: PoseArray) -> None:
        stamp_ns = read_stamp(candidates.header.stamp)
        with self._answered:
            if candidates.poses:
                self.with_spots.add(stamp_ns)
            self.latencies_ms[stamp_ns] = (
                1000 * (self.get_clock().now().nanoseconds - stamp_ns) / SECOND
            )
            self._answered.notify()

    def shoot(self) -> int:
        """Returns the stamp."""
        now = self.get_clock().now()
        shown = self._count // self.rate % len(self._shots)
        if self._is_moving:
            shown = to_and_fro(self._count * RATE // self.rate, len(self._shots))
        for topic, message in self._shots[shown].items():
            message.header.stamp = now.to_msg()
            self._outs[topic].publish(message)
        self._count += 1
        return now.nanoseconds

    def shoot_and_wait(self, seconds: float = 0.5) -> int:
        """For the frame's candidates, or for so long."""
        stamp_ns = self.shoot()
        with self._answered:
            self._answered.wait_for(lambda: stamp_ns in self.latencies_ms, seconds)
        return stamp_ns

    def stream(self, frames: int) -> Iterator[int]:
        """The stamps. Unless in lockstep, it keeps to its own clock like a camera, and waits for
        nobody."""
        start = time.monotonic()
        for number in range(frames):
            if self._in_lockstep:
                yield self.shoot_and_wait(LOST)
            else:
                time.sleep(max(start + number / self.rate - time.monotonic(), 0))
                yield self.shoot()


def _messages(frame: Frame, as_cloud: bool) -> dict[str, Any]:
    assert frame.photo is not None
    header = header_fields(0, "camera")
    if as_cloud:
        return {"cloud": cloud_message(Frame(frame.points, frame.colors, frame_id="camera"))}
    return {
        "depth/camera_info": to_message(CameraInfo, camera_info_fields(frame.photo.camera, header)),
        "depth/image": to_message(Image, image_fields(depth_millimetres(frame), header)),
        "color/image": to_message(Image, image_fields(frame.photo.image, header)),
    }


@contextmanager
def _camera(frames: list[Frame], args: argparse.Namespace) -> Iterator[Camera]:
    with private_graph(), ExitStack() as endings:
        widen_shared_memory()
        keep_freed_memory()
        rclpy.init(signal_handler_options=SignalHandlerOptions.NO)
        endings.callback(rclpy.shutdown)
        camera = Camera(frames, args)
        endings.callback(Spinning(camera).stop)
        yield camera


def _timed(camera: Camera, pids: dict[str, int], frames: int) -> dict[str, float]:
    """A frame that a stage skipped lowers the rate, and has no latency."""
    list(camera.stream(min(frames, WARM_FRAMES)))
    used = {name: cpu_seconds(pid) for name, pid in pids.items()}
    recognized = len(camera.recognitions)
    stamps = []
    sizes = []
    for stamp_ns in tqdm(camera.stream(frames), "frames", frames, disable=None, leave=False):
        stamps.append(stamp_ns)
        sizes.append([resident_megabytes(pid) for pid in pids.values()])
    seconds = (stamps[-1] - stamps[0]) / SECOND + 1 / camera.rate
    figures = {
        f"{name}_cpu_percent": 100 * (cpu_seconds(pids[name]) - used[name]) / seconds
        for name in pids
    }
    if "recognizer" in pids:
        figures["objects_hz"] = (len(camera.recognitions) - recognized) / seconds
    wait_for(
        lambda: stamps[-1] <= max(camera.latencies_ms.copy()), "the planner", camera.shoot_and_wait
    )
    latencies = [
        camera.latencies_ms[stamp_ns] for stamp_ns in stamps if stamp_ns in camera.latencies_ms
    ]
    figures |= {
        f"latency_p{share}_ms": float(np.percentile(latencies, share))
        for share in (50, 99)
        if latencies
    }
    figures |= _spot_ages(camera, stamps)
    for name, megabytes in zip(pids, np.transpose(sizes), strict=True):
        fifths = [float(np.median(part)) for part in np.array_split(megabytes, 5)]
        figures |= {
            f"{name}_peak_mb": float(megabytes.max()),
            f"{name}_growth_mb": fifths[-1] - fifths[1],
        }
    return {"frames_answered": len(latencies), "candidates_hz": len(latencies) / seconds, **figures}


def _spot_ages(camera: Camera, stamps: list[int]) -> dict[str, float]:
    """The age that the spots reach before newer ones come."""
    useful = [stamp_ns for stamp_ns in stamps if stamp_ns in camera.with_spots]
    ages = [1000 * (new - old) / SECOND + camera.latencies_ms[new] for old, new in pairwise(useful)]
    figures = {"frames_with_spots": float(len(useful))}
    if ages:
        figures |= {"spot_age_p50_ms": float(np.median(ages)), "spot_age_most_ms": max(ages)}
    return figures


def _enrolled(frames: list[Frame], folder: Path) -> Path:
    """A library of the most prominent object of each scan."""
    library = Library(folder / "objects", create=True)
    segmenter = Segmenter(SegmenterSettings())
    for number, frame in enumerate(frames):
        with suppress(InputError):
            view, size = cut_out_object(frame, segmenter.segment(frame))
            library.add(f"object {number}", [view], size)
    if not Library(folder / "objects").enrolments:
        raise InputError("no scan shows an object for the recognizer to learn; add --no-recognizer")
    return folder / "objects"
