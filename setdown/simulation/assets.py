"""Scanned meshes and photographed materials from a folder."""

from dataclasses import dataclass, replace
from functools import cached_property, lru_cache
from pathlib import Path
from typing import Any

import numpy as np
import trimesh

from clutter_perception.errors import InputError
from clutter_perception.files.images import read_color
from setdown.simulation.materials import Material
from setdown.simulation.meshes import Mesh
from setdown.simulation.scene import Body, Kind

SPLITS = ("train", "held_out", "all")
HELD_OUT_EVERY = 3
GLOSS = 0.3
FLAT_HEIGHT = 0.03
"""Metres. What is lower counts as flat clutter."""


@dataclass(frozen=True)
class Assets:
    """`meshes/NAME/model.obj` and `materials/NAME.jpg`. In the order of their names, every third is
    held out."""

    folder: Path
    split: str = "all"

    def __post_init__(self) -> None:
        if self.split not in SPLITS:
            raise InputError(f"the split is {self.split!r}, but must be one of {', '.join(SPLITS)}")
        if not self.mesh_names and not self.texture_names:
            raise InputError(
                f"{self.folder} holds neither meshes/NAME/model.obj nor materials/NAME.jpg"
            )

    @cached_property
    def mesh_names(self) -> list[str]:
        return self._share(
            [path.parent.name for path in Path(self.folder).glob("meshes/*/model.obj")]
        )

    @cached_property
    def texture_names(self) -> list[str]:
        return self._share([path.stem for path in Path(self.folder).glob("materials/*.jpg")])

    def body(self, name: str, pose: np.ndarray | None = None) -> Body:
        mesh, material = _cached_model(Path(self.folder, "meshes", name, "model.obj"))
        kind = Kind.FLAT if np.ptp(mesh.vertices[:, 2]) < FLAT_HEIGHT else Kind.STANDING
        return Body(mesh, material, np.eye(4) if pose is None else pose, name, kind)

    def texture(self, name: str) -> np.ndarray:
        return _read_texture(Path(self.folder, "materials", f"{name}.jpg"))

    def _share(self, names: list[str]) -> list[str]:
        held_out = sorted(names)[1::HELD_OUT_EVERY]
        return [
            name
            for name in sorted(names)
            if self.split == "all" or (name in held_out) == (self.split != "train")
        ]


@lru_cache(maxsize=32)
def _read_texture(path: Path) -> np.ndarray:
    return read_color(path)


def read_model(path: Path) -> tuple[Mesh, Material]:
    """Any mesh file that trimesh reads, with its texture or its vertices' colours. With neither it
    is grey."""
    try:
        model = trimesh.load_mesh(path, process=False)
        vertices = np.array(model.vertices)
        triangles = np.array(model.faces)
    except (ValueError, IndexError, KeyError, TypeError, NotImplementedError) as error:
        raise InputError(f"{path} is not a readable mesh: {error}") from error
    if not len(triangles):
        raise InputError(f"{path} holds no triangles")
    mesh = Mesh(vertices, triangles, normals=_vertex_normals(vertices, triangles))
    visual: Any = model.visual
    if visual.kind in ("vertex", "face"):
        return replace(mesh, colors=visual.vertex_colors[:, :3] / 255), Material(gloss=GLOSS)
    if visual.kind == "texture" and visual.uv is not None:
        image = getattr(visual.material, "image", None) or getattr(
            visual.material, "baseColorTexture", None
        )
        # In place of a texture that it cannot find, trimesh puts 2 x 2 grey pixels.
        if image is not None and image.size != (2, 2):
            return replace(mesh, uv=np.array(visual.uv)), Material(
                texture=np.array(image.convert("RGB")), gloss=GLOSS
            )
    return mesh, Material((0.7, 0.7, 0.7), gloss=GLOSS)


_cached_model = lru_cache(maxsize=128)(read_model)


def _vertex_normals(vertices: np.ndarray, triangles: np.ndarray) -> np.ndarray:
    """Shared between the copies of a vertex along a texture's seams."""
    places = np.unique(vertices, axis=0, return_inverse=True)[1].ravel()
    corners = vertices[triangles]
    sums = np.zeros_like(vertices)
    np.add.at(
        sums,
        places[triangles],
        np.cross(corners[:, 1] - corners[:, 0], corners[:, 2] - corners[:, 0])[:, None],
    )
    return sums[places] / np.maximum(np.linalg.norm(sums[places], axis=1, keepdims=True), 1e-15)
