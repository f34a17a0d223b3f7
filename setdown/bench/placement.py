"""`setdown bench placement`: objects set down in simulated physics, from noisy simulated scans."""

import argparse
from collections import Counter
from dataclasses import replace
from functools import cache, partial
from pathlib import Path
from typing import NamedTuple

import numpy as np

from clutter_perception.errors import InputError
from clutter_perception.segmenter import Segmenter, SegmenterSettings
from placement_planner.execution.robot_model import RobotModel
from placement_planner.execution.settings import ContactSettings
from setdown.bench.journal import Journal, Record, add_trial_options
from setdown.commissioning.parameters import changed_values, server_settings
from setdown.options import add_settings, finite, read_settings
from setdown.simulation.assets import Assets
from setdown.simulation.robot.choice import ChosenRobot, add_robot_options, chosen_robot
from setdown.simulation.robot.hardware import STIFFNESS
from setdown.simulation.robot.sensors import SENSORS
from setdown.simulation.robot.tasks import add_task_option
from setdown.simulation.robot.trial import Setup, Trial
from setdown.simulation.robot.world_description import CABINET_WORKSPACE, robot_of
from setdown.simulation.robot.wrist_camera import WRIST, with_wrist_camera


class Design(NamedTuple):
    """All that a process needs to make any trial of a run."""

    seed: int
    robot: ChosenRobot
    assets: Path | None
    stiffness: float
    task: str
    sensor: str


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_trial_options(parser)
    add_task_option(parser)
    parser.add_argument(
        "--sensor",
        choices=(*SENSORS, WRIST),
        help="a LIDAR or a camera on the head, or a camera on the hand (default: the first two by turns)",
    )
    parser.add_argument(
        "--policy",
        choices=("default", "paper"),
        default="default",
        help="'paper' also runs the paper's rules on the same scenes, and shows them beside ours",
    )
    parser.add_argument(
        "--joint-stiffness",
        type=finite,
        default=STIFFNESS,
        help=f"of each servo, in N m/rad; less for a small arm (default: {STIFFNESS:g})",
    )
    add_robot_options(parser)
    add_settings(parser, ContactSettings, "contact")


def measure(args: argparse.Namespace) -> Record:
    journal = Journal(args, may_differ=("policy",))
    if not 100 <= args.joint_stiffness <= 100_000:
        raise InputError(
            f"--joint-stiffness is {args.joint_stiffness:g}, but must be from 100 to 100000"
        )
    if args.policy == "paper" and args.task != "table":
        raise InputError(f"the paper's rules know only tables, so --task cannot be {args.task}")
    if args.policy == "paper" and args.sensor == WRIST:
        raise InputError("the paper's rules take one scan, so --sensor cannot be wrist")
    robot = chosen_robot(args)
    if args.sensor == WRIST:
        robot = replace(robot, description=with_wrist_camera(robot.description))
    options = changed_values(read_settings(args, ContactSettings))
    source = robot.settings.contact.contact_source
    if options.get("contact_source", source) != source:
        raise InputError("--contact-source must be that of --hardware, and of any --params")
    design = Design(
        args.seed,
        replace(robot, settings=server_settings(options, robot.settings)),
        args.assets,
        args.joint_stiffness,
        args.task,
        args.sensor or "",
    )
    setup = setup_of(design)
    policies = list(dict.fromkeys(["default", args.policy]))
    trials = journal.complete(
        partial(_complete, design, policies), lambda record: record.keys() >= set(policies)
    )
    figures = {policy: _summary(trials, policy) for policy in policies}
    print(
        f"Simulated; clutter is {'generated' if setup.assets is None else 'generated, and scanned meshes'}."
    )
    print(f"{'':<22}" + "".join(f"{policy:>10}" for policy in policies))
    for name in figures["default"]:
        print(f"{name:<22}" + "".join(f"{figures[policy][name]:>10.4g}" for policy in policies))
    codes = {
        policy: dict(Counter(trial[policy]["code"] for trial in trials)) for policy in policies
    }
    return {
        "headline": figures[args.policy],
        "policies": figures,
        "codes": codes,
        "options": journal.options,
    }


@cache
def setup_of(design: Design) -> Setup:
    robot = design.robot
    motion = robot.settings.motion
    settings = replace(
        robot.settings,
        motion=replace(motion, workspace=CABINET_WORKSPACE) if design.task == "shelf" else motion,
        evidence=replace(robot.settings.evidence, look_timeout=0.0),
    )
    assets = None if design.assets is None else Assets(design.assets, "held_out")
    return Setup(
        robot.description,
        RobotModel(robot_of(robot.description), settings),
        Segmenter(SegmenterSettings()),
        assets,
        design.stiffness,
        robot.hardware or "own",
        design.task,
        robot.planner,
        design.sensor,
    )


def _complete(design: Design, policies: list[str], index: int, begun: Record) -> Record:
    trial = Trial(setup_of(design), design.seed, index)
    record = begun | {policy: trial.run(policy) for policy in policies if policy not in begun}
    if "has_spot" not in record:
        record["has_spot"] = record["default"]["attempted"] or trial.has_reachable_spot()
    return record | {
        "sensor": trial.sensor,
        "thing": trial.thing.kind,
        "clutter": trial.task.clutter,
    }


def _summary(trials: list[Record], policy: str) -> dict[str, float]:
    attempts = [trial[policy] for trial in trials if trial[policy]["attempted"]]
    possible = [trial[policy] for trial in trials if trial["has_spot"]]
    stiffness = [attempt["stiffness"] / 1000 for attempt in attempts if "stiffness" in attempt] or [
        0.0
    ]

    releases = [attempt["released_from"] for attempt in attempts if "released_from" in attempt]

    def count(name: str) -> int:
        return sum(trial[policy].get(name, 0) for trial in trials)

    def median(name: str) -> float:
        return float(np.median([attempt[name] for attempt in attempts] or [0.0]))

    return {
        "trials": len(trials),
        "with_a_spot": len(possible),
        "attempts": len(attempts),
        "upright_percent": 100 * count("upright") / max(len(attempts), 1),
        "fell": count("fell"),
        "on_clutter": count("on_clutter"),
        "collisions": count("collision"),
        "stopped_holding": count("held"),
        "released_over_2mm": sum(height > 0.002 for height in releases),
        "highest_release_mm": 1000 * max(releases, default=0.0),
        "declined_percent": 100
        * sum(not record["attempted"] for record in possible)
        / max(len(possible), 1),
        "peak_force_n": max((attempt["pressed"] for attempt in attempts), default=0.0),
        "with_rocking_n": max((attempt["peak_force"] for attempt in attempts), default=0.0),
        "least_n_per_mm": min(stiffness),
        "most_n_per_mm": max(stiffness),
        "median_views": float(np.median([record.get("views", 1) for record in possible] or [1])),
        "median_seconds": median("seconds"),
        "way_back_seconds": median("back_seconds"),
        "planning_ms": 1000 * median("planning_seconds"),
    }
