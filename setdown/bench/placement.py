"""`setdown bench placement`: objects set down in simulated physics, from noisy simulated scans."""

import argparse
from collections import Counter
from functools import cache, partial
from pathlib import Path
from typing import NamedTuple

import numpy as np

from clutter_perception.errors import InputError
from clutter_perception.segmenter import Segmenter, SegmenterSettings
from placement_planner.execution.robot_model import PlacementSettings, RobotModel
from placement_planner.execution.settings import ContactSettings, EvidenceSettings
from placement_planner.motion.settings import MotionSettings
from placement_planner.robot.settings import ArmFrames
from setdown.bench.journal import Journal, Record, add_trial_options
from setdown.options import add_settings, finite, read_settings
from setdown.simulation.assets import Assets
from setdown.simulation.robot.description import add_arm_options, chosen_arm, description
from setdown.simulation.robot.hardware import HARDWARE, STIFFNESS
from setdown.simulation.robot.tasks import TASKS
from setdown.simulation.robot.trial import Setup, Trial
from setdown.simulation.robot.world_description import CABINET_WORKSPACE, WORKSPACE, robot_of


class Design(NamedTuple):
    """All that a process needs to make any trial of a run."""

    seed: int
    arm: tuple[Path, str, str]
    assets: Path | None
    stiffness: float
    contact: ContactSettings
    hardware: str
    task: str


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_trial_options(parser)
    parser.add_argument(
        "--task",
        choices=TASKS,
        default="table",
        help="; ".join(f"{name}: {where}" for name, where in TASKS.items()) + " (default: table)",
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
        help=f"of each servo, in N m/rad (default: {STIFFNESS:g})",
    )
    parser.add_argument(
        "--hardware",
        choices=HARDWARE,
        default="own",
        help="how the controllers, the gripper and the wrist sensor behave (default: own)",
    )
    add_arm_options(parser)
    add_settings(parser, ContactSettings, "contact")


def measure(args: argparse.Namespace) -> Record:
    journal = Journal(args, may_differ=("policy",))
    if not 100 <= args.joint_stiffness <= 100_000:
        raise InputError(
            f"--joint-stiffness is {args.joint_stiffness:g}, but must be from 100 to 100000"
        )
    if args.policy == "paper" and args.task != "table":
        raise InputError(f"the paper's rules know only tables, so --task cannot be {args.task}")
    design = Design(
        args.seed,
        chosen_arm(args),
        args.assets,
        args.joint_stiffness,
        read_settings(args, ContactSettings),
        args.hardware,
        args.task,
    )
    setup = _setup(design)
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
def _setup(design: Design) -> Setup:
    robot = description(design.arm)
    settings = PlacementSettings(
        frames=ArmFrames(robot.base, robot.tool),
        motion=MotionSettings(workspace=CABINET_WORKSPACE if design.task == "shelf" else WORKSPACE),
        contact=design.contact,
        evidence=EvidenceSettings(look_timeout=0.0),
    )
    assets = None if design.assets is None else Assets(design.assets, "held_out")
    return Setup(
        robot,
        RobotModel(robot_of(robot), settings),
        Segmenter(SegmenterSettings()),
        assets,
        design.stiffness,
        design.hardware,
        design.task,
    )


def _complete(design: Design, policies: list[str], index: int, begun: Record) -> Record:
    trial = Trial(_setup(design), design.seed, index)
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

    def count(name: str) -> int:
        return sum(attempt[name] for attempt in attempts)

    return {
        "trials": len(trials),
        "with_a_spot": len(possible),
        "attempts": len(attempts),
        "upright_percent": 100 * count("upright") / max(len(attempts), 1),
        "fell": count("fell"),
        "on_clutter": count("on_clutter"),
        "collisions": count("collision"),
        "stopped_holding": count("held"),
        "declined_percent": 100
        * sum(not record["attempted"] for record in possible)
        / max(len(possible), 1),
        "peak_force_n": max((attempt["pressed"] for attempt in attempts), default=0.0),
        "with_rocking_n": max((attempt["peak_force"] for attempt in attempts), default=0.0),
        "least_n_per_mm": min(stiffness),
        "most_n_per_mm": max(stiffness),
        "median_seconds": float(np.median([attempt["seconds"] for attempt in attempts] or [0.0])),
    }
