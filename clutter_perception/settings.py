"""One definition for each tunable, from which its ROS parameter and its command-line option both
come."""

from dataclasses import dataclass, field, fields
from typing import Any, TypeVar, cast

from clutter_perception.errors import InputError

T = TypeVar("T")
S = TypeVar("S", bound="Settings")

KINDS = {
    bool: "true or false",
    int: "a whole number",
    float: "a number",
    str: "text",
    tuple: "a list",
}


@dataclass(frozen=True)
class Tunable:
    """What a user needs to know to set a value. Its type is that of its default."""

    default: Any
    description: str
    low: float | None = None
    high: float | None = None
    choices: tuple[Any, ...] = ()

    def check(self, name: str, value: Any) -> None:
        if self.choices and value not in self.choices:
            raise InputError(
                f"{name} is {value!r}, but must be one of {', '.join(map(str, self.choices))}"
            )
        if self.low is not None and self.high is not None and not self.low <= value <= self.high:
            raise InputError(f"{name} is {value}, but must be from {self.low} to {self.high}")


def setting(
    default: T,
    description: str,
    low: float | None = None,
    high: float | None = None,
    choices: tuple[T, ...] = (),
) -> T:
    """A field of a `Settings` class: a bool, int, float or str, or a tuple of floats or strings."""
    return field(
        default=default, metadata={"tunable": Tunable(default, description, low, high, choices)}
    )


@dataclass(frozen=True)
class Settings:
    """A group of tunables that refuses a value outside its range."""

    def __post_init__(self) -> None:
        for name, tunable in self.tunables().items():
            tunable.check(name, getattr(self, name))

    @classmethod
    def tunables(cls) -> dict[str, Tunable]:
        return {entry.name: entry.metadata["tunable"] for entry in fields(cls)}


def typed(name: str, value: Any, default: Any) -> Any:
    """The value in the type of the default. YAML's 1 will do for 1.0."""
    if isinstance(default, tuple) and hasattr(value, "__iter__") and not isinstance(value, str):
        return tuple(
            typed(f"each item of {name}", item, default[0] if default else "") for item in value
        )
    if isinstance(default, float) and type(value) is int:
        return float(value)
    if type(value) is not type(default) or value != value:
        raise InputError(f"{name} is {value!r}, but must be {KINDS[type(default)]}")
    return value


class Choices:
    """Several groups of settings. One that was not given has its defaults."""

    def __init__(self, *given: Settings) -> None:
        self._groups = {type(group): group for group in given}

    def __getitem__(self, group: type[S]) -> S:
        if group not in self._groups:
            self._groups[group] = group()
        return cast(S, self._groups[group])
