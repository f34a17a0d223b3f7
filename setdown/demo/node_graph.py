"""Starting the demo's nodes, on a graph that no real robot can be on."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, TypeVar

import rclpy
from rclpy.parameter import Parameter
from rclpy.signals import SignalHandlerOptions

from clutter_perception.nodes.clutter_segmenter import ClutterSegmenter
from clutter_perception.nodes.common.base import SetdownNode, Spinning
from placement_planner.nodes.placement_planner import PlacementPlanner
from placement_planner.nodes.placement_server import PlacementServer
from recognition.nodes.object_recognizer import ObjectRecognizer
from setdown.bags.writer import BagWriter
from setdown.demo.enrolment import METHOD, enroll_things
from setdown.demo.recorder import Recorder
from setdown.launching.loopback import private_graph
from setdown.simulation.nodes.lockstep import Lockstep
from setdown.simulation.nodes.simulated_head import head_nodes
from setdown.simulation.nodes.simulated_robot import WORLD_FRAME, SimulatedRobot
from setdown.simulation.robot.rooms import Room
from setdown.simulation.robot.sensors import head_pose
from setdown.simulation.scene import Scene

N = TypeVar("N", bound=SetdownNode)

NAMESPACE = "setdown_demo"
QUIET = ["--ros-args", "--log-level", "error", "--disable-external-lib-logs"]
SCAN_PERIOD = 3.0
HEAD_LEAD_NS = 600_000_000


@dataclass(frozen=True)
class NodeGraph:
    robot: SimulatedRobot
    planner: PlacementPlanner
    server: PlacementServer
    recorder: Recorder
    lockstep: Lockstep
    has_recognizer: bool


@contextmanager
def started(room: Room, sensor: str, seed: int, bag: BagWriter) -> Iterator[NodeGraph]:
    with private_graph(), TemporaryDirectory() as library, ExitStack() as endings:
        context = rclpy.Context()
        spinning = []
        rclpy.init(args=QUIET, context=context, signal_handler_options=SignalHandlerOptions.NO)
        endings.callback(context.try_shutdown)
        options: dict[str, Any] = {
            "context": context,
            "namespace": NAMESPACE,
            "start_parameter_services": False,
        }

        def spin(node: N) -> N:
            spinning.append(Spinning(node))
            endings.callback(spinning[-1].stop)
            return node

        def given(**values: Any) -> dict[str, Any]:
            return {
                **options,
                "parameter_overrides": [Parameter(name, value=one) for name, one in values.items()],
            }

        robot = spin(
            SimulatedRobot(
                room, **given(seed=seed, scan_period=0.0 if sensor == "lidar" else SCAN_PERIOD)
            )
        )
        recorder = spin(Recorder(bag, robot, **options))
        has_recognizer = room.scene is not None and bool(
            enroll_things(room.scene, sensor, seed, Path(library)).names
        )
        if has_recognizer:
            spin(ObjectRecognizer(**given(objects=library, method=METHOD)))
        segmenter = spin(ClutterSegmenter(**given(level_frame=WORLD_FRAME)))
        planner = spin(PlacementPlanner(**given(use_sim_time=True, preview_footprint=0.0)))
        server = spin(PlacementServer(**given(use_sim_time=True, workspace=list(room.workspace))))
        lockstep = Lockstep(robot, server)
        lockstep.nodes = spinning
        lockstep.wait_for_tf([segmenter, planner, server])
        lockstep.wait_for_scans(
            lambda: max(recorder.cloud_ns, robot.scanned_ns), [planner.map, server.arm.scans]
        )
        if has_recognizer:
            lockstep.laggards.append(lambda: recorder.named_ns < recorder.scene_ns)
        if sensor == "lidar" and (scene := room.scene) is not None:

            def scene_at(_: int) -> Scene:
                with robot.lock:
                    return scene.with_bodies(robot.world.bodies())

            head, *_ = [
                spin(node)
                for node in head_nodes(scene_at, head_pose(scene), WORLD_FRAME, seed, **options)
            ]
            lockstep.laggards.append(
                lambda: 0 < head.scanned_until_ns < robot.stamp_ns - HEAD_LEAD_NS  # type: ignore[attr-defined]
            )
        yield NodeGraph(robot, planner, server, recorder, lockstep, has_recognizer)
