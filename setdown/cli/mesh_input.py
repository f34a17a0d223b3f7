"""Which mesh a path means, and what the user says of its axes and its unit."""

from dataclasses import dataclass
from pathlib import Path

from clutter_perception.errors import InputError
from clutter_perception.files.ply_header import read_header
from clutter_perception.files.rgbd_files import is_rgbd_folder
from clutter_perception.settings import Settings, setting

SUFFIXES = (".obj", ".glb", ".gltf", ".ply", ".off", ".stl")
"""Of one mesh in several formats, the first is taken."""
PLAIN_COPIES = ("nontextured", "untextured", "collision", "convex", "vhacd")
"""Words in the names of the copies that come beside a mesh, without its colours."""


@dataclass(frozen=True)
class MeshSettings(Settings):
    mesh_up: str = setting(
        "auto",
        "the mesh's axis that points up; auto: y in glTF, else z",
        choices=("auto", "y", "z"),
    )
    mesh_scale: float = setting(1.0, "metres in one unit of the mesh, such as 0.001", 1e-6, 1e3)


def find_mesh(path: Path) -> Path | None:
    """The mesh that the path names, or that which its folder is for; None if it is something
    else."""
    if not path.is_dir():
        return path if _is_mesh(path) else None
    if is_rgbd_folder(path):
        return None
    meshes = [*filter(_is_mesh, path.glob("*"))] or [*filter(_is_mesh, path.glob("*/*"))]
    colored = [one for one in meshes if not any(word in one.stem.lower() for word in PLAIN_COPIES)]
    meshes = sorted(colored or meshes, key=lambda one: (SUFFIXES.index(one.suffix.lower()), one))
    others = [one for one in meshes if one.with_suffix("") != meshes[0].with_suffix("")]
    if any(one.suffix.lower() != ".stl" or meshes[0].suffix.lower() == ".stl" for one in others):
        names = ", ".join(str(one.relative_to(path)) for one in meshes[:6])
        raise InputError(f"{path} holds several meshes; give the one that is meant: {names}")
    return meshes[0] if meshes else None


def _is_mesh(path: Path) -> bool:
    suffix = path.suffix.lower()
    if suffix not in SUFFIXES or not path.is_file() or path.name.startswith("."):
        return False
    return suffix != ".ply" or read_header(path).count("face") > 0
