"""`setdown doctor`. Exit status 1 means that it found a problem."""

import argparse
from pathlib import Path

from setdown.bags.frames import add_bag_options, bag_settings
from setdown.doctor.bag import check_bag
from setdown.options import finite


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "bag", nargs="?", type=Path, metavar="BAG", help="without one, the live system is checked"
    )
    parser.add_argument(
        "--seconds",
        type=finite,
        default=5.0,
        help="to listen to a live system (default: %(default)s)",
    )
    add_bag_options(parser)


def run(args: argparse.Namespace) -> int:
    if args.bag is not None:
        findings = list(check_bag(args.bag, bag_settings(args)))
    else:
        from setdown.doctor.live import check_system  # a bag is checked with no ROS

        findings = check_system(args.seconds)
    has_problem = False
    for is_fine, text in findings:
        print("ok     " if is_fine else "PROBLEM", text)
        has_problem |= not is_fine
    return int(has_problem)
