"""PLY clouds. Of a mesh, the vertices are taken."""

import warnings
from dataclasses import replace
from io import BytesIO
from itertools import takewhile
from pathlib import Path
from typing import Any

import numpy as np

from clutter_perception.errors import InputError
from clutter_perception.files.columns import frame_from_columns
from clutter_perception.files.images import read_color
from clutter_perception.files.limits import check_point_count
from clutter_perception.files.ply_header import Element, Header, read_body, read_header
from clutter_perception.files.textures import find_named_file
from clutter_perception.frame import Frame

UV_NAMES = (("texture_u", "texture_v"), ("s", "t"), ("u", "v"))
VIEWPOINT = ("view_px", "view_py", "view_pz")
"""Of the `camera` element, where PCL keeps what a PCD has in its VIEWPOINT."""

Columns = dict[str, np.ndarray]


def read_ply(path: Path) -> Frame:
    header = read_header(path)
    count = header.count("vertex")
    check_point_count(count, path)
    wanted = _wanted(header)
    try:
        loaded = _load(header, wanted, read_body(path, header))
        tables = {one.name: _columns(loaded, one) for one in wanted if one.size}
        vertices = tables["vertex"]
    except (
        ArithmeticError,
        AttributeError,
        LookupError,
        NameError,
        TypeError,
        ValueError,
    ) as error:
        raise InputError(f"{path} is damaged or cut off: {error}") from error
    frame = frame_from_columns(vertices, (count,), path)
    if header.textures and (uv := _uv(vertices, loaded)) is not None:
        texture = read_color(find_named_file(path, header.textures[0]))
        frame = replace(frame, colors=_sample(texture, uv))
    if (camera := tables.get("camera", {})).keys() >= set(VIEWPOINT):
        frame = replace(frame, origin=np.array([camera[name][0] for name in VIEWPOINT], float))
    return frame


def _wanted(header: Header) -> list[Element]:
    """The elements before the first list, such as the faces; those too if they place a texture."""
    names = {words[-1] for element in header.elements for words in element.properties}
    if header.textures and "texcoord" in names:
        return header.elements
    return list(takewhile(lambda element: element.size, header.elements))


def _load(header: Header, elements: list[Element], body: bytes) -> dict[str, Any]:
    from trimesh.exchange.ply import load_ply  # slow to import

    if header.form == "ascii":
        rows = sum(element.count for element in elements)
        body = b"\n".join([line for line in body.splitlines() if line.strip()][:rows])
    elif all(element.size for element in elements):
        body = body[: sum(element.size for element in elements)]
    with warnings.catch_warnings(
        action="ignore"
    ):  # of a word among numbers, which cuts a row short
        stream = BytesIO(header.plain(elements) + body)
        return load_ply(stream, fix_texture=False, skip_materials=True)


def _columns(loaded: dict[str, Any], element: Element) -> Columns:
    table = loaded["metadata"]["_ply_raw"][element.name]["data"]
    columns = {words[-1]: np.ravel(table[words[-1]]) for words in element.properties}
    if any(len(column) != element.count or column.dtype == object for column in columns.values()):
        raise ValueError(f"it does not hold the {element.count} records that its header lists")
    return columns


def _uv(vertices: Columns, loaded: dict[str, Any]) -> np.ndarray | None:
    """Each vertex's place in the texture: its own, or that which a face gives it."""
    for names in UV_NAMES:
        if vertices.keys() >= set(names):
            return np.column_stack([vertices[name] for name in names])
    return loaded["visual"].uv if "visual" in loaded else None


def _sample(texture: np.ndarray, uv: np.ndarray) -> np.ndarray:
    """(0, 0) is the texture's bottom left corner."""
    u, v = np.clip(np.nan_to_num(uv), 0, 1).T
    height, width = texture.shape[:2]
    rows = np.minimum((1 - v) * height, height - 1).astype(int)
    columns = np.minimum(u * width, width - 1).astype(int)
    return texture[rows, columns]
