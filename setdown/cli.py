"""The `setdown` command. A command's module is imported only when it runs, so that `--help` is quick."""

import argparse
import sys
from collections.abc import Sequence
from importlib import import_module
from typing import NoReturn

from clutter_perception.errors import InputError, SetdownError

COMMANDS = {
    "segment": "label a scan's points as bare surface or clutter",
    "plan": "find safe spots in a scan",
    "bench": "run a benchmark",
}


class Parser(argparse.ArgumentParser):
    """Reports a bad argument in one line, like any other bad input."""

    def error(self, message: str) -> NoReturn:
        raise InputError(f"{message} (see '{self.prog} --help')")


def main(argv: Sequence[str] | None = None) -> int:
    words = list(sys.argv[1:] if argv is None else argv)
    parser = Parser(prog="setdown", description="Find a safe spot on a cluttered table and set an object down on it.")
    commands = parser.add_subparsers(required=True, metavar="COMMAND")
    try:
        for name, summary in COMMANDS.items():
            command = commands.add_parser(name, help=summary, description=summary)
            if words[:1] == [name]:
                module = import_module(f"setdown.commands.{name}")
                module.add_arguments(command)
                command.set_defaults(run=module.run)
        args = parser.parse_args(words)
        return args.run(args) or 0
    except (SetdownError, OSError) as error:
        print("setdown:", " ".join(str(error).split()), file=sys.stderr)
        return 2
    except KeyboardInterrupt:
        return 130
