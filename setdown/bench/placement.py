"""`setdown bench placement`: objects set down in simulated physics, from noisy simulated scans."""

import argparse
import json
from collections import Counter
from collections.abc import Iterator
from concurrent.futures import ProcessPoolExecutor
from functools import cache, partial
from multiprocessing import get_context
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from tqdm import tqdm

from clutter_perception.errors import InputError
from clutter_perception.files.atomic import replacing
from clutter_perception.segmenter import Segmenter, SegmenterSettings
from placement_planner.execution.robot_model import PlacementSettings, RobotModel
from placement_planner.execution.settings import ContactSettings, EvidenceSettings
from placement_planner.motion.settings import MotionSettings
from placement_planner.robot.settings import ArmFrames
from setdown.options import add_settings, finite, read_settings
from setdown.simulation.assets import Assets
from setdown.simulation.robot.description import TOOL, add_arm_options, chosen_arm, description
from setdown.simulation.robot.trial import Setup, Trial
from setdown.simulation.robot.world import STIFFNESS
from setdown.simulation.robot.world_description import WORKSPACE, robot_of

Record = dict[str, Any]
MAY_DIFFER = ("trials", "policy", "resume", "jobs", "out")
"""The options that a resumed run need not share with the first."""


class Design(NamedTuple):
    """All that a process needs to make any trial of a run."""

    seed: int
    arm: tuple[Path, str, str]
    assets: Path | None
    stiffness: float
    contact: ContactSettings


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--trials", type=int, default=100, help="scenes to try (default: 100)")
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
        "--resume", action="store_true", help="keep the trials that an earlier run left in --out"
    )
    parser.add_argument(
        "--jobs", type=int, default=1, help="processes that share the trials (default: 1)"
    )
    add_arm_options(parser)
    add_settings(parser, ContactSettings, "contact")


def measure(args: argparse.Namespace) -> Record:
    for name in ("trials", "jobs"):
        if getattr(args, name) < 1:
            raise InputError(f"--{name} is {getattr(args, name)}, but must be at least 1")
    if not 100 <= args.joint_stiffness <= 100_000:
        raise InputError(
            f"--joint-stiffness is {args.joint_stiffness:g}, but must be from 100 to 100000"
        )
    design = Design(
        args.seed,
        chosen_arm(args),
        args.assets,
        args.joint_stiffness,
        read_settings(args, ContactSettings),
    )
    setup = _setup(design)
    policies = list(dict.fromkeys(["default", args.policy]))
    options = {name: str(value) for name, value in vars(args).items() if name not in MAY_DIFFER}
    journal = args.out / "trials.json"
    stored = _resumed(journal, options) if args.resume else []
    stored += [{} for _ in range(len(stored), args.trials)]
    trials = stored[: args.trials]
    pending = [index for index, record in enumerate(trials) if not record.keys() >= set(policies)]
    done = _records(design, policies, {index: trials[index] for index in pending}, args.jobs)
    for index, record in zip(tqdm(pending, unit="trial", disable=None), done, strict=True):
        trials[index] |= record
        if index % 10 == 9 or index == pending[-1]:
            with replacing(journal) as stream:
                stream.write(
                    json.dumps({"version": 1, "options": options, "trials": stored}).encode()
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
        "options": options,
    }


@cache
def _setup(design: Design) -> Setup:
    robot = description(design.arm)
    settings = PlacementSettings(
        frames=ArmFrames(robot.base, TOOL),
        motion=MotionSettings(workspace=WORKSPACE),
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
    )


def _resumed(journal: Path, options: Record) -> list[Record]:
    if not journal.exists():
        return []
    try:
        stored = json.loads(journal.read_bytes())
    except ValueError as error:
        raise InputError(f"{journal} is not the record of a run") from error
    if stored.get("options") != options:
        raise InputError(f"{journal} is of a run with other options, so it cannot be resumed")
    return stored["trials"]


def _records(
    design: Design, policies: list[str], begun: dict[int, Record], jobs: int
) -> Iterator[Record]:
    """The `begun` records, completed, in their order."""
    work = partial(_complete, design, policies)
    if jobs == 1:
        yield from map(work, begun, begun.values())
        return
    with ProcessPoolExecutor(jobs, get_context("spawn")) as pool:
        yield from pool.map(work, begun, begun.values())


def _complete(design: Design, policies: list[str], index: int, begun: Record) -> Record:
    trial = Trial(_setup(design), design.seed, index)
    record = begun | {policy: trial.run(policy) for policy in policies if policy not in begun}
    if "has_spot" not in record:
        record["has_spot"] = record["default"]["attempted"] or trial.has_reachable_spot()
    return record | {"sensor": trial.sensor, "thing": trial.thing.kind, "clutter": trial.clutter}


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
