"""The `setdown` command. A command's module is imported only when it runs, so that `--help` is
quick."""

import atexit
import gc
import re
import sys
from collections.abc import Sequence
from contextlib import AbstractContextManager, nullcontext
from importlib import import_module
from types import ModuleType

from clutter_perception.errors import SetdownError
from setdown.options import Parser

COMMANDS = {
    "segment": "label a scan's points as bare surface or clutter",
    "plan": "find safe spots in a scan",
    "recognize": "name the objects in a scan",
    "replay": "run a bag through the stack and write a report",
    "demo": "watch a simulated robot set an object down",
    "setup": "write the parameter file for your robot, from its URDF",
    "simulate": "run the live stack on a simulated robot",
    "place": "ask a running robot to set down what it holds",
    "calibrate": "calibrate the camera, the LIDAR and the arm from a checkerboard",
    "enroll": "add an object to a library",
    "objects": "list, show or remove a library's objects",
    "export": "write scans, or frames of a bag, for labelling",
    "train": "learn a clutter model from labelled scans",
    "evaluate": "score a method on labelled scans, leaving one table out at a time",
    "stats": "draw the statistics of labelled scans",
    "doctor": "say what a live system, a bag or a parameter file lacks",
    "bench": "run a benchmark",
}
ROS_MODULES = re.compile(r"rclpy|tf2_ros|\w+_(msgs|interfaces)")
EXTRAS = {"mujoco": "sim", "jax": "train", "optax": "train"}
"""The extra of setup.py that brings each optional module."""
NO_MEMORY = re.compile("Insufficient memory|bad_alloc|[Ff]ailed to (allocate|map segment)")
"""As OpenCV, ONNX Runtime and the loader of libraries say it, in errors of their own types."""


def _import_quickly(name: str) -> ModuleType:
    """For a process that is ours alone. Searching the libraries' objects for garbage, as they load
    and again at the exit, would take a quarter of a short command's time."""
    gc.disable()
    module = import_module(name)
    gc.freeze()
    gc.enable()
    atexit.register(gc.freeze)
    return module


def _progress() -> AbstractContextManager[None]:
    from setdown.cli.progress import showing_compilation

    return showing_compilation()


def main(argv: Sequence[str] | None = None) -> int:
    words = list(sys.argv[1:] if argv is None else argv)
    parser = Parser(
        prog="setdown",
        description="Find a safe spot on a cluttered table and set an object down on it.",
    )
    commands = parser.add_subparsers(required=True, metavar="COMMAND")
    try:
        for name, summary in COMMANDS.items():
            command = commands.add_parser(name, help=summary, description=summary)
            if words[:1] == [name]:
                module = (_import_quickly if argv is None else import_module)(
                    f"setdown.cli.commands.{name}"
                )
                module.add_arguments(command)
                command.set_defaults(run=module.run)
        args = parser.parse_args(words)
        with _progress() if argv is None and sys.stderr.isatty() else nullcontext():
            return args.run(args) or 0
    except (SetdownError, OSError) as error:
        print("setdown:", " ".join(str(error).split()), file=sys.stderr)
        return 2
    except ModuleNotFoundError as error:
        if extra := EXTRAS.get(error.name or ""):
            need = f"the extra '{extra}': in Setdown's folder, run pip install '.[{extra}]'"
        elif ROS_MODULES.match(error.name or ""):
            need = f"ROS 2 ({error}); commands on files and bags do not"
        else:
            raise
        print(f"setdown: this needs {need}", file=sys.stderr)
        return 2
    except KeyboardInterrupt:
        return 130
    except Exception as error:
        if not isinstance(error, MemoryError) and not NO_MEMORY.search(str(error)):
            raise
        print("setdown: out of memory: use a smaller scan, or free some", file=sys.stderr)
        return 2
