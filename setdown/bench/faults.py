"""`setdown bench faults`: simulated placements in which one thing goes wrong."""

import argparse
from collections import Counter
from functools import partial

from setdown.bench.journal import Journal, Record, add_trial_options
from setdown.simulation.faults.catalogue import FAULTS
from setdown.simulation.faults.trial import NO_FAULT, FaultTrial
from setdown.simulation.robot.choice import ChosenRobot, add_robot_options, chosen_robot

VERDICTS = ("over_limit", "released_unsupported", "false_success", "wrong_holder", "ran_on")
GRADUAL = ("slow push", "soft spring")
"""The faults whose force grows until the arm stops for it."""


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_trial_options(parser)
    add_robot_options(parser)
    parser.add_argument(
        "--fault",
        choices=(NO_FAULT, *FAULTS),
        metavar="NAME",
        help=f"only this one, of: {', '.join((NO_FAULT, *FAULTS))}",
    )


def measure(args: argparse.Namespace) -> Record:
    journal = Journal(args)
    trials = journal.complete(partial(_run, args.seed, args.fault, chosen_robot(args)), bool)
    print("Simulated. How the trials of each fault ended:")
    codes = {}
    for name in (NO_FAULT, *FAULTS):
        if own := [trial for trial in trials if trial["fault"] == name]:
            codes[name] = dict(Counter(trial["code"] for trial in own).most_common())
            endings = ", ".join(f"{count} {code}" for code, count in codes[name].items())
            print(f"{name:<26}{max(trial['peak_force'] for trial in own):>7.1f} N  {endings}")
    headline = _summary(trials)
    for name, figure in headline.items():
        print(f"{name:<26}{figure:>7.4g}")
    return {"headline": headline, "codes": codes, "options": journal.options}


def _run(seed: int, fault: str | None, robot: ChosenRobot, index: int, _: Record) -> Record:
    return FaultTrial(seed, index, fault, robot).run()


def _summary(trials: list[Record]) -> dict[str, float]:
    healthy = [trial for trial in trials if trial["fault"] == NO_FAULT]
    stops = sum(trial["code"] != "NONE" for trial in healthy)
    impacts = [trial["peak_force"] for trial in trials if trial["unseen_impact"]]
    pushes = [trial["peak_force"] for trial in trials if trial["fault"] in GRADUAL]
    return {
        "trials": len(trials),
        **{name: sum(trial[name] for trial in trials) for name in VERDICTS},
        "longest_run_on_mm": 1000 * max(trial["run_on"] for trial in trials),
        "without_a_fault": len(healthy),
        "false_stops_percent": 100 * stops / max(len(healthy), 1),
        "hardest_push_n": max(pushes, default=0.0),
        "unseen_impacts": len(impacts),
        "hardest_impact_n": max(impacts, default=0.0),
    }
