"""Mesh files as other programs save them, with their colours wherever those are kept."""

import re
from dataclasses import dataclass, replace
from functools import reduce
from io import BytesIO
from pathlib import Path
from typing import Any

import numpy as np
import trimesh
from PIL import Image
from trimesh.visual.material import PBRMaterial, SimpleMaterial, pack

from clutter_perception.errors import InputError
from clutter_perception.files.images import read_color
from clutter_perception.files.ply_header import read_body, read_header
from clutter_perception.files.textures import find_named_file
from setdown.simulation.materials import GAMMA, Material
from setdown.simulation.meshes import Mesh

GLOSS = 0.3
GREY = Material((0.7, 0.7, 0.7), gloss=GLOSS)
"""Of a mesh that has no colour."""
GLTF_SUFFIXES = (".glb", ".gltf")
TEXTURE_SUFFIXES = (".png", ".jpg", ".jpeg", ".bmp", ".tga", ".tif", ".tiff", ".webp")
ROTATION_Y_UP_TO_Z_UP = np.array([[1.0, 0.0, 0.0], [0.0, 0.0, -1.0], [0.0, 1.0, 0.0]])


@dataclass(frozen=True)
class Paint:
    """How one part of a mesh is coloured. Any of it may be missing."""

    colors: np.ndarray | None = None
    """Each vertex's sRGB from 0 to 1, which multiplies the texture."""
    uv: np.ndarray | None = None
    texture: Image.Image | None = None


class NamedFiles(trimesh.resolvers.FilePathResolver):
    """Keeps why a file that the mesh names cannot be had. trimesh would go on without it."""

    def __init__(self, mesh: Path) -> None:
        super().__init__(str(mesh))
        self._mesh = mesh
        self.problem: InputError | None = None

    def get(self, name: str) -> bytes:
        try:
            # Options, such as "-s 1 1 1", may come before a texture's name.
            path = find_named_file(self._mesh, name.split()[-1] if name.startswith("-") else name)
            if path.suffix.lower() in TEXTURE_SUFFIXES:
                read_color(path)
        except InputError as error:
            self.problem = self.problem or error
            raise
        return path.read_bytes()


def read_model(path: Path, up: str = "auto", scale: float = 1.0) -> tuple[Mesh, Material]:
    """Any mesh file that trimesh reads, in metres with z up. With no colour, its material is `GREY`.

    Args:
        path: The file.
        up: The file's axis that points up: "y", "z", or "auto" for y in glTF and z elsewhere.
        scale: The metres in one of its units.
    """
    parts = _load(path)
    starts = np.cumsum([0, *(len(part.vertices) for part in parts[:-1])])
    triangles = np.vstack([part.faces + start for part, start in zip(parts, starts, strict=True)])
    vertices = scale * np.vstack([part.vertices for part in parts])
    if up == "y" or (up == "auto" and path.suffix.lower() in GLTF_SUFFIXES):
        vertices = vertices @ ROTATION_Y_UP_TO_Z_UP.T
    if not np.isfinite(vertices).all() or not 0 <= triangles.min() <= triangles.max() < len(
        vertices
    ):
        raise InputError(f"{path} is damaged: a triangle has a corner that is no point")
    mesh = Mesh(vertices, triangles, normals=_vertex_normals(vertices, triangles))
    paints = [_paint(part) for part in parts]
    if all(paint.colors is None and paint.texture is None for paint in paints):
        return mesh, GREY
    sizes = [len(part.vertices) for part in parts]
    uv, texture = _one_texture(paints, sizes)
    mesh = replace(mesh, uv=uv, colors=_all_colors(paints, sizes))
    return mesh, Material(texture=texture, gloss=GLOSS)


def _load(path: Path) -> list[trimesh.Trimesh]:
    """Each part, where the file's scene puts it."""
    files = NamedFiles(path)
    kind = path.suffix.lower().removeprefix(".")
    content = _plain_content(path, kind)
    try:
        scene = trimesh.load(BytesIO(content), kind, files, force="scene", process=False)
        parts = [part for part in scene.dump() if len(getattr(part, "faces", ()))]  # type: ignore[attr-defined]
    except MemoryError:
        raise
    except Exception as error:
        # trimesh meets damage with errors of any type.
        raise files.problem or InputError(f"{path} is not a readable mesh: {error}") from error
    if files.problem:
        raise files.problem
    if not parts:
        raise InputError(f"{path} holds no triangles")
    return parts


def _plain_content(path: Path, kind: str) -> bytes:
    """The file's bytes, in a form from which trimesh loses nothing."""
    if kind == "ply":
        header = read_header(path)
        return header.plain(header.elements) + read_body(path, header)
    content = path.read_bytes()
    library = re.search(rb"^mtllib[ \t]+(.+)", content, re.MULTILINE) if kind == "obj" else None
    if library and b"usemtl" not in content:
        # Scanners leave it unsaid that all the faces have the only material.
        materials = find_named_file(path, library[1].decode(errors="replace")).read_bytes()
        if first := re.search(rb"newmtl[ \t]+(.+)", materials):
            return b"usemtl " + first[1] + b"\n" + content
    return content


def _paint(part: trimesh.Trimesh) -> Paint:
    visual: Any = part.visual
    if visual.kind in ("vertex", "face"):
        return Paint(_shares(visual.vertex_colors))
    if visual.kind != "texture":
        return Paint()
    is_gltf = isinstance(visual.material, PBRMaterial)
    colors, texture = (_gltf_layers if is_gltf else _plain_layers)(part)
    if colors is not None:
        colors = np.broadcast_to(colors, part.vertices.shape)
    if texture is None or visual.uv is None:
        return Paint(colors)
    return Paint(colors, np.array(visual.uv), texture.convert("RGB"))


def _gltf_layers(part: Any) -> tuple[np.ndarray | None, Image.Image | None]:
    """The material's colour and the vertices' are linear, and both multiply the texture."""
    material = part.visual.material
    layers = material.baseColorFactor, part.visual.vertex_attributes.get("color")
    given = [_shares(layer) ** (1 / GAMMA) for layer in layers if layer is not None]
    return reduce(np.multiply, given) if given else None, material.baseColorTexture


def _plain_layers(part: Any) -> tuple[np.ndarray | None, Image.Image | None]:
    """Of OBJ and PLY. Exporters write a Kd of any value beside a texture or the vertices' colours,
    and mean those alone."""
    material = part.visual.material
    # In place of a texture that it does not have, trimesh puts 2 x 2 grey pixels.
    if material.image is not None and material.image.size != (2, 2):
        return None, material.image
    if "color" in part.vertex_attributes:
        return _shares(part.vertex_attributes["color"]), None
    return _shares(material.diffuse) if "kd" in material.kwargs else None, None


def _shares(colors: np.ndarray) -> np.ndarray:
    """RGB from 0 to 1, of RGB or RGBA in any type."""
    rgb = np.asarray(colors)[..., :3]
    if rgb.dtype.kind == "u":
        return rgb / np.iinfo(rgb.dtype).max
    return np.clip(rgb / (255 if rgb.max() > 2 else 1), 0, 1)


def _all_colors(paints: list[Paint], sizes: list[int]) -> np.ndarray | None:
    if all(paint.colors is None and paint.texture is not None for paint in paints):
        return None
    return np.vstack(
        [
            np.full((size, 3), 1.0 if paint.texture else GREY.color)
            if paint.colors is None
            else paint.colors
            for paint, size in zip(paints, sizes, strict=True)
        ]
    )


def _one_texture(
    paints: list[Paint], sizes: list[int]
) -> tuple[np.ndarray | None, np.ndarray | None]:
    """Each vertex's uv, and the parts' textures side by side. A part with none gets a white one."""
    if all(paint.texture is None for paint in paints):
        return None, None
    if len(paints) == 1:
        return paints[0].uv, np.array(paints[0].texture)
    white = Image.new("RGB", (8, 8), "white")
    materials = [SimpleMaterial(paint.texture or white) for paint in paints]
    uvs = [
        np.full((size, 2), 0.5) if paint.uv is None else paint.uv
        for paint, size in zip(paints, sizes, strict=True)
    ]
    packed, uv = pack(materials, uvs)
    return uv, np.array(packed.image.convert("RGB"))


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
