"""The parameter file as text, with a remark beside each value."""

import json
import re
import textwrap
from itertools import takewhile

import numpy as np

from clutter_perception.errors import InputError
from setdown.commissioning.parameters import SERVER
from setdown.commissioning.sizing import Entry

WIDTH = 100


def file_text(notes: list[str], sections: dict[str, dict[str, Entry]]) -> str:
    """A ROS parameter file, with the `notes` as its opening comment."""
    lines = [
        line
        for note in notes
        for line in textwrap.wrap(
            _printable(note),
            WIDTH,
            initial_indent="# ",
            subsequent_indent="#   ",
            break_long_words=False,
            break_on_hyphens=False,
        )
    ]
    for node, entries in sections.items():
        lines += ["", f"/**/{node}:", "  ros__parameters:"]
        lines += [_line("    ", name, entry) for name, entry in entries.items()]
    return "\n".join(lines) + "\n"


def with_entries(text: str, entries: dict[str, Entry]) -> str:
    """A file's text with these of the server's parameters set. All else stays as it was written."""
    lines = text.splitlines()
    section = next(
        (row for row, line in enumerate(lines) if re.match(rf"\s*\S*{SERVER}:", line)), None
    )
    rows = [row for row, line in enumerate(lines) if line.strip() and line.strip()[0] != "#"]
    own = [row for row in rows if section is not None and row > section][1:]
    if not own:
        raise InputError(f"the file has no block of parameters under /**/{SERVER}")
    indent = lines[own[0]][: -len(lines[own[0]].lstrip())]
    own = list(takewhile(lambda row: lines[row].startswith(indent), own))
    named = {lines[row].partition(":")[0].strip(): row for row in own}
    for name in entries.keys() & named.keys():
        lines[named[name]] = _line(indent, name, entries[name])
    added = [_line(indent, name, entry) for name, entry in entries.items() if name not in named]
    lines[own[-1] + 1 : own[-1] + 1] = added
    return "\n".join(lines) + "\n"


def _line(indent: str, name: str, entry: Entry) -> str:
    remark = f"  # {_printable(entry.remark)}" if entry.remark else ""
    value = json.dumps(entry.value)
    if isinstance(entry.value, float):  # YAML takes 1e-05 for text.
        value = np.format_float_positional(entry.value, trim="0")
    return f"{indent}{name}: {value}{remark}"


def _printable(text: str) -> str:
    """Names come from the URDF, and must not end a comment."""
    return "".join(letter if letter.isprintable() else " " for letter in text)
