"""Has Python and Numba store what they compile, so that the first command is as quick as any other.
It also fetches the backbone's weights.

uv leaves bytecode to the first import, which may not be allowed to store it. Importing Setdown
compiles only the library modules that it uses.
"""

import pkgutil
import sys
from contextlib import suppress
from importlib import import_module

from clutter_perception.backbone.weights import MissingWeights, load_weights
from setdown.warm_up import warm_up


def import_everything() -> None:
    for package in map(
        import_module, ("clutter_perception", "placement_planner", "recognition", "setdown")
    ):
        for module in pkgutil.walk_packages(package.__path__, f"{package.__name__}."):
            # launch has no wheel, and the messages may not be built yet.
            with suppress(ImportError):
                if not module.name.endswith("__main__"):
                    import_module(module.name)


if __name__ == "__main__":
    warm_up()
    try:
        load_weights()
    except MissingWeights as error:  # The set-up is still good for a folder named with --weights.
        print(f"setdown: {error}", file=sys.stderr)
    import_everything()
