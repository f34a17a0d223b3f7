"""One placement from start to end, and the files that tell of it."""

from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
from setdown_interfaces.action import Place
from tqdm import tqdm

from clutter_perception.errors import SetdownError
from clutter_perception.frame import Frame
from clutter_perception.geometry import inverse
from clutter_perception.messages.basics import read_vector
from clutter_perception.nodes.common.conversions import to_message
from clutter_perception.segmentation import Segmentation
from placement_planner.faults import Code, Holder, Phase, Sight
from placement_planner.messages import load_fields
from placement_planner.motion.scan import without
from placement_planner.nodes.waiting import on_executor, wait_until
from placement_planner.planner import PlannerSettings, plan_placement
from placement_planner.robot.held_object import Load
from setdown.bags.writer import BagWriter
from setdown.demo.animation import Film
from setdown.demo.node_graph import Cast, started
from setdown.output.files import write_json
from setdown.output.report.page import Report
from setdown.output.results import describe
from setdown.output.stopwatch import Stopwatch
from setdown.simulation.robot.rooms import Room

FRESH = 5.0
"""Seconds. The request is made on a scan that is no older."""
PATIENCE = 120.0
"""Real seconds that a node may take to answer."""


def run_demo(room: Room, sensor: str, seed: int, out: Path) -> dict[str, Any]:
    progress = tqdm(desc="starting the nodes", bar_format="{desc}: {n:.1f} simulated s [{elapsed}]", disable=None)
    with progress, BagWriter(out / "bag") as bag, started(room, sensor, seed, bag) as cast:
        cast.lockstep.observers = [lambda: progress.update(0.01)]
        progress.set_description_str("scanning")
        cast.lockstep.run_until(lambda: _is_ready(cast), 60.0, "a segmented scan")
        assert cast.audience.scene is not None
        (frame, segmentation), scans, names = cast.audience.scene, cast.server.arm.scans, _names(cast)
        report, result = _look(cast, frame, segmentation)
        to_base, film = scans.in_base(scans.fresh()).transform_cloud_to_base, Film(cast.robot)
        answer = _place(cast, film, progress)
    result |= {"sensor": sensor, "objects": [name for name, _ in names], **_outcome(cast, answer, film)}
    report.notes += summary(result)
    report.add_section("The placement", film.html(frame, to_base, names))
    report.write(out / "report.html")
    write_json(out / "result.json", result)
    return result


def summary(result: dict[str, Any]) -> list[str]:
    said = result["action"]
    state = "stands upright on the table" if result["upright"] else "lies on the table"
    physics = f"the object {state if result['placed'] else 'is not on the table'}"
    lines = [f"Recognized: {', '.join(result['objects'])}."] if result["objects"] else []
    return [
        *lines,
        f"The robot says: {said['message']}" + ("." if said["success"] else f" ({said['error']})."),
        f"The physics says: {physics}; the peak contact force was {result['peak_force']:.1f} N.",
    ]


def _is_ready(cast: Cast) -> bool:
    heard = [scans.newest for scans in (cast.planner.scans, cast.server.arm.scans)]
    stamps = {None if one is None else one.frame.stamp_ns for one in heard}
    stamps.add(cast.audience.scene_ns)
    if cast.has_recognizer:
        stamps.add(cast.audience.named_ns)
    return len(stamps) == 1 and cast.robot.stamp_ns - (stamps.pop() or 0) < FRESH * 1e9


def _names(cast: Cast) -> list[tuple[str, np.ndarray]]:
    """What the recognizer names in the scan that the request is made on, and where."""
    named = [one for one in cast.audience.objects.detections if one.results]
    return [(one.results[0].hypothesis.class_id, read_vector(one.bbox.center.position)) for one in named]


def _look(cast: Cast, frame: Frame, segmentation: Segmentation) -> tuple[Report, dict[str, Any]]:
    """The scan that the request is made on, with the spots that the planner finds in it."""
    heard, load = cast.planner.scans.fresh(), _load(cast)
    base = inverse(cast.planner.scans.in_base(heard).transform_cloud_to_base)
    if heard.transform_tool_to_cloud is not None:
        frame, segmentation = without(frame, segmentation, load.spheres(heard.transform_tool_to_cloud @ load.grasp))
    watch, report = Stopwatch(), Report("Setdown demo")
    with watch.stage("plan"):
        plan = plan_placement(frame, segmentation, replace(load.request, robot=base[:3, 3]), PlannerSettings())
    result = describe(segmentation, plan, watch.timings_ms)
    report.add(frame, segmentation, plan, result)
    return report, result


def _load(cast: Cast) -> Load:
    return cast.robot.room.stage.things[0].load


def _place(cast: Cast, film: Film, progress: tqdm) -> Place.Result:
    def observe() -> None:
        film.record(cast.server.phase)
        progress.update(0.01)
        if cast.server.phase != Phase.IDLE:
            progress.set_description_str(cast.server.phase.name.lower(), refresh=False)

    cast.lockstep.observers = [observe]
    wait_until(cast.audience.client.server_is_ready, PATIENCE)
    goal = to_message(Place.Goal, {"request": load_fields(_load(cast))})
    sent = on_executor(cast.audience, lambda: cast.audience.client.send_goal_async(goal))
    if not wait_until(sent.done, PATIENCE):
        raise SetdownError("the planner does not answer")
    answer = on_executor(cast.audience, sent.result().get_result_async)
    cast.lockstep.laggards.append(lambda: not answer.done() and cast.server.phase == Phase.IDLE)
    cast.lockstep.run_until(answer.done, 120.0, "the placement's result")
    end = cast.robot.drives.time + 0.5
    cast.lockstep.run_until(lambda: cast.robot.drives.time > end, 1.0, "rest")
    return answer.result().result


def _outcome(cast: Cast, answer: Place.Result, film: Film) -> dict[str, Any]:
    world = cast.robot.world
    placed = world.touched_by_thing() == {"table"}
    position = (inverse(cast.robot.room.stage.transform_base_to_world) @ world.thing_pose)[:3, 3]
    return {
        "placed": placed,
        "upright": placed and world.is_upright,
        "position_in_base": position.round(4).tolist(),
        "peak_force": round(world.peak_force, 2),
        "clutter_moved": round(world.clutter_shift(), 4),
        "phases": film.phases,
        "released_at": film.released_at,
        "action": {
            "success": answer.success,
            "error": Code(answer.error_code).name,
            "message": answer.error_msg,
            "holder": Holder(answer.holder).name,
            "sight": Sight(answer.sight).name,
        },
    }
