"""`setdown simulate`: the live stack on a simulated robot, until Ctrl-C."""

import argparse

from clutter_perception.errors import InputError
from setdown.options import finite
from setdown.simulation.robot.choice import add_robot_options, chosen_robot


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_robot_options(parser)
    parser.add_argument(
        "--seed", type=int, default=0, help="picks the table and its clutter (default: 0)"
    )
    parser.add_argument(
        "--namespace",
        default="simulator",
        help="keeps its controllers apart from a real robot's (default: %(default)s)",
    )
    parser.add_argument(
        "--seconds", type=finite, help="end after so much simulated time (default: at Ctrl-C)"
    )


def run(args: argparse.Namespace) -> None:
    if not 0 <= args.seed < 2**31:
        raise InputError(f"--seed is {args.seed}, but must be from 0 to {2**31 - 1}")
    robot = chosen_robot(args)
    from setdown.demo.live_stack import run_live  # Bad input is refused before ROS starts.
    from setdown.simulation.robot.rooms import generated_room

    run_live(generated_room(args.seed, robot), args.seed, args.namespace, args.seconds)
