"""ROS parameters that come from `Settings` classes."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import replace
from difflib import get_close_matches
from typing import Any

from rcl_interfaces.msg import ParameterDescriptor, SetParametersResult
from rclpy.node import Node
from rclpy.parameter import Parameter

from clutter_perception.errors import InputError, SetdownError
from clutter_perception.settings import Settings, Tunable, typed

ROS_OWN = ("use_sim_time", "start_type_description_service", "qos_overrides.")


class Parameters:
    """Declares one parameter for each tunable, and keeps `groups` equal to them."""

    def __init__(
        self,
        node: Node,
        groups: Iterable[type[Settings]],
        fixed: Iterable[str],
        reconfigure: Callable[[Settings], None],
    ) -> None:
        self._reconfigure = reconfigure
        self.groups = {group: group() for group in groups}
        self._tunables = {
            name: tunable for group in self.groups for name, tunable in group.tunables().items()
        }
        # The node has declared every override, so a misspelt one is found here and not ignored.
        given = self._checked(node.get_parameters(list(node.get_parameters_by_prefix(""))))
        for name in given:
            node.undeclare_parameter(name)
        self.groups |= self._changed_groups(given)
        for name, tunable in self._tunables.items():
            descriptor = ParameterDescriptor(
                description=tunable.description,
                additional_constraints=limits(tunable),
                read_only=name in fixed,
                dynamic_typing=True,
            )
            value = given.get(name, tunable.default)
            node.declare_parameter(
                name, list(value) if isinstance(value, tuple) else value, descriptor, True
            )
        node.add_on_set_parameters_callback(self._on_set)

    def _on_set(self, parameters: list[Parameter]) -> SetParametersResult:
        try:
            changed = self._changed_groups(self._checked(parameters))
            for settings in changed.values():
                self._reconfigure(settings)
        except (SetdownError, OSError) as error:
            return SetParametersResult(successful=False, reason=str(error))
        self.groups |= changed
        return SetParametersResult(successful=True)

    def _checked(self, parameters: Iterable[Parameter]) -> dict[str, Any]:
        values = {}
        for parameter in parameters:
            name = parameter.name
            if name in self._tunables:
                values[name] = typed(name, parameter.value, self._tunables[name].default)
            elif not name.startswith(ROS_OWN):
                near = get_close_matches(name, self._tunables, n=1)
                hint = (
                    f"did you mean {near[0]!r}?" if near else f"it has {', '.join(self._tunables)}"
                )
                raise InputError(f"the node has no parameter {name!r}; {hint}")
        return values

    def _changed_groups(self, values: Mapping[str, Any]) -> dict[type[Settings], Settings]:
        updated = {
            group: replace(
                settings, **{name: values[name] for name in group.tunables() if name in values}
            )
            for group, settings in self.groups.items()
        }
        return {
            group: settings for group, settings in updated.items() if settings != self.groups[group]
        }


def limits(tunable: Tunable) -> str:
    """The values that it may take, in words. Empty if any will do."""
    if tunable.choices:
        return ", ".join(map(str, tunable.choices))
    return "" if tunable.low is None else f"{tunable.low:g} to {tunable.high:g}"
