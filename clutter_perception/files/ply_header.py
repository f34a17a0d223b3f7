"""A PLY file's header, and the plain form of it that trimesh reads."""

import re
from dataclasses import dataclass, field
from pathlib import Path

from clutter_perception.errors import InputError

LONGEST_HEADER = 1_000_000
"""Bytes."""
SIZES = {"char": 1, "short": 2, "int": 4, "float": 4, "double": 8}
SIZES |= {f"{kind}{8 * size}": size for kind in ("int", "float") for size in (1, 2, 4, 8)}
"""Bytes, by the name of a type without its u."""


@dataclass
class Element:
    name: str
    count: int
    properties: list[list[str]] = field(default_factory=list)
    """The words of each line, after "property"."""

    @property
    def size(self) -> int:
        """The bytes of all its records in a binary file; 0 if they hold lists, whose lengths vary."""
        sizes = [SIZES.get(words[0].removeprefix("u"), 0) for words in self.properties]
        return self.count * sum(sizes) * all(sizes)


@dataclass
class Header:
    form: str = ""
    elements: list[Element] = field(default_factory=list)
    """Only those that have records."""
    textures: list[str] = field(default_factory=list)
    body_start: int = 0

    def count(self, name: str) -> int:
        return next((element.count for element in self.elements if element.name == name), 0)

    def plain(self, elements: list[Element]) -> bytes:
        """A header of these elements, with no comment but that which names a texture."""
        lines = ["ply", f"format {self.form} 1.0"]
        lines += [f"comment TextureFile {name}" for name in self.textures]
        for element in elements:
            lines.append(f"element {element.name} {element.count}")
            lines += [f"property {' '.join(words)}" for words in element.properties]
        return "\n".join([*lines, "end_header\n"]).encode()


def read_header(path: Path) -> Header:
    with path.open("rb") as stream:
        start = stream.read(LONGEST_HEADER)
    end = re.search(rb"^end_header[ \t\r]*\n", start, re.MULTILINE)
    if end is None:
        raise InputError(f"{path} is not a PLY file: it has no end_header")
    header = Header(body_start=end.end())
    for line in start[: end.start()].decode(errors="replace").split("\n"):
        match line.split():
            case ["format", form, *_]:
                header.form = form
            case ["element", name, count] if count.isdecimal() and len(count) < 20:
                header.elements.append(Element(name, int(count)))
            case ["property", *words] if len(words) in (2, 4) and header.elements:
                header.elements[-1].properties.append(words)
            case ["element" | "property", *_]:
                raise InputError(f"{path} has a damaged line in its header: {line[:80]!r}")
            case ["comment", key, _, *_] if key.lower() == "texturefile":
                header.textures.append(line.split(maxsplit=2)[2].strip())
    if header.form not in ("ascii", "binary_little_endian", "binary_big_endian"):
        raise InputError(f"{path} is not a PLY file: its format is neither ascii nor binary")
    if len(header.textures) > 1:
        raise InputError(f"{path} has several textures; save it with one, or with vertex colours")
    header.elements = [one for one in header.elements if one.count and one.properties]
    return header


def read_body(path: Path, header: Header) -> bytes:
    with path.open("rb") as stream:
        stream.seek(header.body_start)
        return stream.read()
