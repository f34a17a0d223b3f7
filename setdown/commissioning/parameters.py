"""Reading a ROS parameter file into settings, with no ROS."""

from dataclasses import replace
from difflib import get_close_matches
from pathlib import Path
from typing import Any, TypeVar

from clutter_perception.errors import InputError
from clutter_perception.settings import Settings, typed
from placement_planner.execution.robot_model import PlacementSettings
from placement_planner.execution.settings import ControllerSettings
from setdown.launching.parameter_file import read_section

S = TypeVar("S", bound=Settings)

SERVER, PLANNER = "placement_server", "placement_planner"
LIKENESS = 0.85


def with_values(settings: S, values: dict[str, Any]) -> S:
    """A group of settings with those of the values that are its own."""
    tunables = settings.tunables()
    own = {name: values[name] for name in tunables if name in values}
    return replace(
        settings, **{name: typed(name, one, tunables[name].default) for name, one in own.items()}
    )


def server_settings(
    values: dict[str, Any], start: PlacementSettings | None = None
) -> PlacementSettings:
    """The defaults, or the settings to `start` from, changed by the server's parameters."""
    groups = vars(start or PlacementSettings())
    known = [name for group in (*groups.values(), ControllerSettings) for name in group.tunables()]
    for name in values:
        near = get_close_matches(name, known, n=1, cutoff=LIKENESS)
        if near and name not in known:
            raise InputError(f"{SERVER} has no parameter {name!r}; did you mean {near[0]!r}?")
    return PlacementSettings(**{name: with_values(one, values) for name, one in groups.items()})


def read_server_settings(path: Path) -> PlacementSettings:
    values = read_section(path, SERVER)
    if not values:
        raise InputError(f"{path} has no parameters for /**/{SERVER}; `setdown setup` writes them")
    return server_settings(values)


def changed_values(*groups: Settings) -> dict[str, Any]:
    """The parameters that differ from their defaults, as ROS takes them."""
    return {
        name: list(value) if isinstance(value, tuple) else value
        for group in groups
        for name, tunable in group.tunables().items()
        if (value := getattr(group, name)) != tunable.default
    }
