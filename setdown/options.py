"""Command-line options that come from settings, and those that several commands share."""

import argparse
import math
from pathlib import Path
from typing import Any, NoReturn, TypeVar

from clutter_perception.errors import InputError
from clutter_perception.settings import Settings

S = TypeVar("S", bound=Settings)


class Parser(argparse.ArgumentParser):
    """Reports a bad argument in one line, like any other bad input."""

    def error(self, message: str) -> NoReturn:
        raise InputError(f"{message} (see '{self.prog} --help')")


def finite(text: str) -> float:
    """An option's type, for numbers that may be neither NaN nor infinite."""
    number = float(text)
    if not math.isfinite(number):
        raise ValueError(text)
    return number


def add_settings(parser: argparse.ArgumentParser, group: type[Settings], title: str) -> None:
    """One option for each tunable of the group."""
    section = parser.add_argument_group(title)
    for name, tunable in group.tunables().items():
        default = tunable.default
        form: dict[str, Any]
        if isinstance(default, bool):
            form = {"action": argparse.BooleanOptionalAction}
        elif isinstance(default, tuple):
            form = {
                "nargs": "+",
                "type": finite if default and isinstance(default[0], float) else str,
            }
        else:
            form = {
                "type": finite if isinstance(default, float) else type(default),
                "choices": tunable.choices or None,
            }
        text = tunable.description + ("" if default in ("", ()) else f" (default: {default})")
        section.add_argument(
            "--" + name.replace("_", "-"), default=default, help=text.replace("%", "%%"), **form
        )


def read_settings(args: argparse.Namespace, group: type[S]) -> S:
    values = {name: getattr(args, name) for name in group.tunables()}
    return group(
        **{
            name: tuple(value) if isinstance(value, list) else value
            for name, value in values.items()
        }
    )


def add_out(parser: argparse.ArgumentParser, name: str) -> None:
    default = Path("setdown-out") / name
    parser.add_argument(
        "--out",
        type=Path,
        default=default,
        metavar="DIR",
        help=f"for the results (default: {default})",
    )
