"""`setdown doctor`. Exit status 1 means that it found a problem."""

import argparse
from pathlib import Path

from clutter_perception.errors import InputError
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
    parser.add_argument(
        "--urdf", type=Path, metavar="FILE", help="check this robot against --params, with no ROS"
    )
    parser.add_argument("--params", type=Path, metavar="FILE", help="its parameter file")
    add_bag_options(parser)


def run(args: argparse.Namespace) -> int:
    if args.urdf or args.params:
        if not (args.urdf and args.params) or args.bag:
            raise InputError("--urdf and --params go together, and without a bag")
        from setdown.doctor.robot import check_files

        findings = list(check_files(args.urdf, args.params))
    elif args.bag is not None:
        findings = list(check_bag(args.bag, bag_settings(args)))
    else:
        from setdown.doctor.live import check_system  # a bag is checked with no ROS

        findings = check_system(args.seconds)
    has_problem = False
    for is_fine, text in findings:
        print("ok     " if is_fine else "PROBLEM", " ".join(text.split()))
        has_problem |= not is_fine
    return int(has_problem)
