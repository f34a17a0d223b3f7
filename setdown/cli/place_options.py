"""The options that say where an object should go, which `plan`, `replay` and `place` share."""

import argparse
from typing import Any

from clutter_perception.errors import InputError
from placement_planner.request import Side, Target
from setdown.options import finite


def add_target_options(group: Any) -> None:
    """To a parser, or to a group of one."""
    group.add_argument(
        "--on",
        nargs="+",
        metavar="TARGET",
        help="a tray, plate, mat, box or bin to take for the surface: X Y Z, or the name or "
        "category of a recognized object",
    )
    group.add_argument(
        "--max-drop",
        type=finite,
        default=0.0,
        metavar="METRES",
        help="how far it may fall where the hand cannot reach the surface (default: not at all)",
    )
    group.add_argument(
        "--beside", nargs="+", metavar="TARGET", help="something to stand next to, given likewise"
    )
    group.add_argument(
        "--side",
        choices=[side.name.lower() for side in Side],
        default="any",
        help="of that, as the robot sees it (default: %(default)s)",
    )
    group.add_argument(
        "--gap", type=finite, metavar="METRES", help="between the two (default: about 0.03)"
    )
    group.add_argument(
        "--yaw",
        type=finite,
        metavar="RADIANS",
        help="from the robot's forward direction to the object's length, to the left (default: any)",
    )
    group.add_argument(
        "--pack",
        action="store_true",
        help="fill the surface from the back, and leave room for the next object",
    )


def targets_from(args: argparse.Namespace) -> dict[str, Any]:
    """Those options as fields of a `PlacementRequest`."""
    return {
        "on": _target("--on", args.on),
        "max_drop": args.max_drop,
        "beside": _target("--beside", args.beside),
        "side": Side[args.side.upper()],
        "gap": args.gap,
        "yaw": args.yaw,
        "pack": args.pack,
    }


def _target(option: str, words: list[str] | None) -> Target | None:
    if words is None:
        return None
    if len(words) == 1:
        return Target(words[0])
    try:
        x, y, z = map(float, words)
    except ValueError as error:
        raise InputError(
            f"{option} takes X Y Z or one name (in quotes if it has spaces), not {' '.join(words)!r}"
        ) from error
    return Target.at((x, y, z))
