"""Starting the demo's nodes, on a graph that no real robot can be on."""

from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from clutter_perception.nodes.clutter_segmenter import ClutterSegmenter
from placement_planner.nodes.placement_planner import PlacementPlanner
from placement_planner.nodes.placement_server import PlacementServer
from recognition.nodes.object_recognizer import ObjectRecognizer
from setdown.bags.writer import BagWriter
from setdown.commissioning.parameters import changed_values
from setdown.demo.enrolment import METHOD, enroll_things
from setdown.demo.recorder import Recorder
from setdown.launching.loopback import private_graph
from setdown.launching.own_node import Nodes
from setdown.simulation.nodes.lockstep import Lockstep
from setdown.simulation.nodes.simulated_head import head_nodes
from setdown.simulation.nodes.simulated_robot import WORLD_FRAME, SimulatedRobot
from setdown.simulation.robot.rooms import Room
from setdown.simulation.robot.sensors import head_pose
from setdown.simulation.robot.wrist_camera import WRIST
from setdown.simulation.scene import Scene

NAMESPACE = "setdown_demo"
QUIET = ["--ros-args", "--log-level", "error", "--disable-external-lib-logs"]
SCAN_PERIOD = 3.0
SCAN_PERIODS = {"lidar": 0.0, WRIST: 1.0}
"""Seconds between the depth camera's clouds, for the sensors that differ. 0: none."""
HEAD_LEAD_NS = 600_000_000


@dataclass(frozen=True)
class NodeGraph:
    robot: SimulatedRobot
    planner: PlacementPlanner
    server: PlacementServer
    recorder: Recorder
    lockstep: Lockstep
    has_recognizer: bool


def start_robot(nodes: Nodes, room: Room, seed: int, scan_period: float) -> SimulatedRobot:
    hardware = room.robot.hardware or "own"
    make = partial(SimulatedRobot, room)
    return nodes.start(make, seed=seed, scan_period=scan_period, hardware=hardware)


def start_stack(
    nodes: Nodes, robot: SimulatedRobot, sent_ns: Callable[[], int], **for_planner: Any
) -> tuple[PlacementPlanner, PlacementServer, Lockstep]:
    """The segmenter, the planner and the server, with the robot's parameters. `sent_ns` gives the
    stamp of the last cloud that went to the segmenter."""
    room = robot.room
    settings = room.robot.settings
    segmenter = nodes.start(ClutterSegmenter, level_frame=WORLD_FRAME)
    for_planner |= changed_values(settings.frames, room.robot.planner)
    planner = nodes.start(PlacementPlanner, use_sim_time=True, **for_planner)
    for_server = changed_values(*vars(settings).values())
    if room.workspace:
        for_server["workspace"] = list(room.workspace)
    server = nodes.start(PlacementServer, use_sim_time=True, **for_server)
    lockstep = Lockstep(robot, server)
    lockstep.nodes = nodes.spinning
    lockstep.wait_for_tf([segmenter, planner, server])
    lockstep.wait_for_scans(sent_ns, [planner.map, server.arm.scans])
    return planner, server, lockstep


@contextmanager
def started(room: Room, sensor: str, seed: int, bag: BagWriter) -> Iterator[NodeGraph]:
    with private_graph(), TemporaryDirectory() as library, ExitStack() as endings:
        nodes = Nodes(endings, NAMESPACE, QUIET)
        nodes.options["start_parameter_services"] = False
        robot = start_robot(nodes, room, seed, SCAN_PERIODS.get(sensor, SCAN_PERIOD))
        recorder = nodes.start(partial(Recorder, bag, robot))
        has_recognizer = (
            room.scene is not None
            and sensor != WRIST
            and bool(enroll_things(room.scene, sensor, seed, Path(library)).names)
        )
        if has_recognizer:
            nodes.start(ObjectRecognizer, objects=library, method=METHOD)
        planner, server, lockstep = start_stack(
            nodes, robot, lambda: max(recorder.cloud_ns, robot.scanned_ns), preview_footprint=0.0
        )
        if has_recognizer:
            lockstep.laggards.append(lambda: recorder.named_ns < recorder.scene_ns)
        if sensor == "lidar" and (scene := room.scene) is not None:

            def scene_at(_: int) -> Scene:
                with robot.lock:
                    return scene.with_bodies(robot.world.bodies())

            head, *_ = [
                nodes.spin(node)
                for node in head_nodes(
                    scene_at, head_pose(scene), WORLD_FRAME, seed, **nodes.options
                )
            ]
            lockstep.laggards.append(
                lambda: 0 < head.scanned_until_ns < robot.stamp_ns - HEAD_LEAD_NS  # type: ignore[attr-defined]
            )
        yield NodeGraph(robot, planner, server, recorder, lockstep, has_recognizer)
