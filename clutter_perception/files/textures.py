"""The files that a mesh names: its materials and its textures."""

from pathlib import Path, PureWindowsPath
from urllib.parse import unquote

from clutter_perception.errors import InputError


def find_named_file(mesh: Path, name: str) -> Path:
    """Where the name leads, or else beside the mesh. A name that was written on Windows may have
    backslashes, and letters of the other case."""
    for written in (PureWindowsPath(name.strip()), PureWindowsPath(unquote(name.strip()))):
        if (path := mesh.parent / written.as_posix()).is_file():
            return path
        for path in sorted(mesh.parent.iterdir()):
            if path.name.lower() == written.name.lower() and path.is_file():
                return path
    raise InputError(
        f"{mesh} takes its colour from the texture or material file {name.strip()!r}, "
        "which is missing: put it beside the mesh"
    )
