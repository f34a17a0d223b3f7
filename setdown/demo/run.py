"""One placement from start to end, and the files that tell of it."""

from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
from setdown_interfaces.action import Place
from tqdm import tqdm

from clutter_perception.errors import SetdownError
from clutter_perception.geometry import inverse
from clutter_perception.messages.basics import read_vector
from clutter_perception.nodes.common.conversions import to_message
from placement_planner.faults import Code, Holder, Phase, Verification
from placement_planner.messages import held_object_fields
from placement_planner.nodes.waiting import on_executor, wait_until
from placement_planner.request import PlacementRequest
from placement_planner.robot.held_object import HeldObject
from setdown.bags.writer import BagWriter
from setdown.demo.animation import Animation
from setdown.demo.node_graph import NodeGraph, started
from setdown.output.files import write_json
from setdown.output.report.page import Report
from setdown.output.results import describe
from setdown.output.stopwatch import Stopwatch
from setdown.simulation.nodes.simulated_robot import WORLD_FRAME
from setdown.simulation.robot.rooms import Room

FRESH = 5.0
"""Seconds. The request is made on a scan that is no older."""
PATIENCE = 120.0
"""Real seconds that a node may take to answer."""


def run_demo(room: Room, sensor: str, seed: int, out: Path) -> dict[str, Any]:
    progress = tqdm(
        desc="starting the nodes",
        bar_format="{desc}: {n:.1f} simulated s [{elapsed}]",
        disable=None,
    )
    with progress, BagWriter(out / "bag") as bag, started(room, sensor, seed, bag) as graph:
        graph.lockstep.observers = [lambda: progress.update(0.01)]
        progress.set_description_str("scanning")
        graph.lockstep.run_until(lambda: _is_ready(graph), 60.0, "a segmented scan")
        names = _names(graph)
        request = _aim(graph)
        assert graph.recorder.scene is not None
        frame, _ = graph.recorder.scene
        report = Report("Setdown demo")
        result = _show_map(graph, report, request)
        to_base = graph.planner.map.still.to_base(frame.frame_id, frame.stamp_ns)
        animation = Animation(graph.robot)
        clouds = [(frame, to_base)]

        def on_view() -> None:
            result.update(_show_map(graph, report, request))
            assert graph.recorder.scene is not None
            seen, _ = graph.recorder.scene
            clouds.append((seen, graph.planner.map.still.to_base(seen.frame_id, seen.stamp_ns)))

        answer = _place(graph, animation, progress, on_view)
    result |= {
        "sensor": sensor,
        "objects": [name for name, _ in names],
        **_outcome(graph, answer, animation),
    }
    *names_line, said, report.outcome = summary(result)
    report.notes += [said, *names_line]
    report.add_section("The placement", animation.html(clouds, names))
    report.write(out / "report.html")
    write_json(out / "result.json", result)
    return result


def summary(result: dict[str, Any]) -> list[str]:
    said = result["action"]
    where = "on the table"
    if "where_asked" in result:
        where = "where it was asked to" if result["where_asked"] else "in the wrong place"
    state = f"{'stands upright' if result['upright'] else 'lies'} {where}"
    physics = f"the object {state if result['placed'] else 'is not on the table'}"
    lines = [f"Recognized: {', '.join(result['objects'])}."] if result["objects"] else []
    return [
        *lines,
        f"The robot says: {said['message']}" + ("." if said["success"] else f" ({said['error']})."),
        f"The physics says: {physics}; the peak contact force was {result['peak_force']:.1f} N.",
    ]


def _is_ready(graph: NodeGraph) -> bool:
    stamps = {graph.planner.map.stamp_ns, graph.server.arm.scans.stamp_ns, graph.recorder.scene_ns}
    if graph.has_recognizer:
        stamps.add(graph.recorder.named_ns)
    return len(stamps) == 1 and graph.robot.stamp_ns - stamps.pop() < FRESH * 1e9


def _names(graph: NodeGraph) -> list[tuple[str, np.ndarray]]:
    """What the recognizer names in the scan that the request is made on, and where."""
    named = [one for one in graph.recorder.objects.detections if one.results]
    return [
        (one.results[0].hypothesis.class_id, read_vector(one.bbox.center.position)) for one in named
    ]


def _aim(graph: NodeGraph) -> PlacementRequest:
    """The request in the map's frame, once the scan is labelled for what it points at."""
    pointing = graph.planner.pointing
    with pointing.lock:
        request = pointing.aim(pointing.read(_goal(graph).request))
    recorder = graph.recorder
    wait_until(lambda: recorder.scene and recorder.scene[1].focus == pointing.heard, PATIENCE)
    return request


def _show_map(graph: NodeGraph, report: Report, request: PlacementRequest) -> dict[str, Any]:
    """Adds the newest scan to the report, with the spots that the planner finds on its map."""
    assert graph.recorder.scene is not None
    frame, segmentation = graph.recorder.scene
    owner = graph.planner.map
    held = _held_object(graph)
    base = inverse(owner.still.to_base(frame.frame_id, frame.stamp_ns))
    watch = Stopwatch()
    with owner.lock, watch.stage("plan"):
        owner.hold(held)
        plan = owner.plan(request).moved(inverse(owner.newest().transform_cloud_to_still))
    result = describe(segmentation, plan, watch.timings_ms)
    report.add(frame, segmentation, plan, result, robot=base[:3, 3])
    return result


def _held_object(graph: NodeGraph) -> HeldObject:
    """Its request's places are in the world."""
    room = graph.robot.room
    held = room.stage.things[0].held
    return held if room.task is None else replace(held, request=room.task.request(np.eye(4)))


def _goal(graph: NodeGraph) -> Place.Goal:
    return to_message(Place.Goal, {"request": held_object_fields(_held_object(graph), WORLD_FRAME)})


def _place(
    graph: NodeGraph, animation: Animation, progress: tqdm, on_view: Callable[[], None]
) -> Place.Result:
    """`on_view` is called after each view of a `LOOK` phase."""
    phase = Phase.IDLE

    def observe() -> None:
        nonlocal phase
        if phase == Phase.LOOK != graph.server.phase:
            on_view()
        phase = graph.server.phase
        animation.record(graph.server.phase)
        progress.update(0.01)
        if graph.server.phase != Phase.IDLE:
            progress.set_description_str(graph.server.phase.name.lower(), refresh=False)

    graph.lockstep.observers = [observe]
    wait_until(graph.recorder.client.server_is_ready, PATIENCE)
    goal = _goal(graph)
    sent = on_executor(graph.recorder, lambda: graph.recorder.client.send_goal_async(goal))
    if not wait_until(sent.done, PATIENCE):
        raise SetdownError("the planner does not answer")
    answer = on_executor(graph.recorder, sent.result().get_result_async)
    graph.lockstep.laggards.append(lambda: not answer.done() and graph.server.phase == Phase.IDLE)
    graph.lockstep.run_until(answer.done, 120.0, "the placement's result")
    end = graph.robot.drives.time + 0.5
    graph.lockstep.run_until(lambda: graph.robot.drives.time > end, 1.0, "rest")
    return answer.result().result


def _outcome(graph: NodeGraph, answer: Place.Result, animation: Animation) -> dict[str, Any]:
    world = graph.robot.world
    placed = world.touched_by_thing() == {"table"}
    position = (inverse(graph.robot.room.stage.transform_base_to_world) @ world.thing_pose)[:3, 3]
    task = graph.robot.room.task
    return {
        **({} if task is None else {"where_asked": task.is_where_asked(world.thing_pose)}),
        "placed": placed,
        "upright": placed and world.is_upright,
        "position_in_base": position.round(4).tolist(),
        "peak_force": round(world.peak_force, 2),
        "clutter_moved": round(world.clutter_shift(), 4),
        "phases": animation.phases,
        "released_at": animation.released_at,
        "action": {
            "success": answer.success,
            "error": Code(answer.error_code).name,
            "message": answer.error_msg,
            "holder": Holder(answer.holder).name,
            "sight": Verification(answer.sight).name,
        },
    }
