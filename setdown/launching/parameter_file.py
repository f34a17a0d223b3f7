"""The sections of a ROS parameter file, and a check of their node names. ROS itself skips a section that fits no node,
without a word."""

import re
from collections.abc import Iterator
from difflib import get_close_matches
from pathlib import Path
from typing import Any

import yaml

from clutter_perception.errors import InputError

LIKENESS = 0.85
"""Above that of any two of Setdown's nodes."""


def check_sections(path: Path, namespace: str, node: str) -> None:
    """Refuses a file whose section for the node is misspelt, or is for another namespace."""
    sections = [one for one, _ in _sections(_read(path)) if _is_like(one.rpartition("/")[2], node)]
    full_name = _joined(namespace, node)
    if sections and not any(_fits(section, full_name) for section in sections):
        raise InputError(
            f"{path}: the section {sections[0]} does not apply to {full_name}; name it /**/{node}"
        )


def read_section(path: Path, node: str) -> dict[str, Any]:
    """The parameters that the file gives a node, in whatever namespace."""
    values: dict[str, Any] = {}
    for section, parameters in _sections(_read(path)):
        if section.rpartition("/")[2] in (node, "*", "**") and isinstance(parameters, dict):
            values |= {str(name): value for name, value in parameters.items()}
    return values


def _read(path: Path) -> dict[str, Any]:
    with path.open("rb") as stream:
        try:
            entries = yaml.safe_load(stream)
        except yaml.YAMLError as error:
            raise InputError(f"{path} is not valid YAML: {error}") from error
    if not isinstance(entries, dict):
        raise InputError(f"{path} is empty, or is no ROS parameter file")
    return entries


def _sections(entries: dict[str, Any], prefix: str = "") -> Iterator[tuple[str, Any]]:
    """A namespace may be written before the name, or as a level of its own."""
    for key, value in entries.items():
        if key == "ros__parameters":
            yield prefix, value
        elif isinstance(value, dict):
            yield from _sections(value, _joined(prefix, str(key)))


def _joined(namespace: str, name: str) -> str:
    return "".join(f"/{part}" for part in f"{namespace}/{name}".split("/") if part)


def _is_like(name: str, node: str) -> bool:
    return bool(get_close_matches(name, [node], cutoff=LIKENESS))


def _fits(section: str, full_name: str) -> bool:
    wildcards = {"**": r"(/\w+)*", "*": r"/\w+"}
    pattern = "".join(wildcards.get(part, re.escape(f"/{part}")) for part in section.split("/")[1:])
    return re.fullmatch(pattern, full_name) is not None
