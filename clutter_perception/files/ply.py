"""PLY clouds. Of a mesh, the vertices are taken."""

import re
from pathlib import Path

import numpy as np

from clutter_perception.errors import InputError
from clutter_perception.files.columns import frame_from_columns
from clutter_perception.files.limits import check_point_count
from clutter_perception.frame import Frame


def read_ply(path: Path) -> Frame:
    from trimesh.exchange.ply import load_ply  # slow to import

    with path.open("rb") as stream:
        claim = re.search(rb"^\s*element\s+vertex\s+(\d+)", stream.read(65536), re.MULTILINE)
        if claim is None:
            raise InputError(f"{path} is not a PLY cloud: its header has no 'element vertex'")
        count = int(claim[1])
        check_point_count(count, path)
        stream.seek(0)
        try:
            vertices = load_ply(stream, fix_texture=False, skip_materials=True)["metadata"][
                "_ply_raw"
            ]["vertex"]
            columns = {name: np.asarray(vertices["data"][name]) for name in vertices["properties"]}
        except (ValueError, KeyError, IndexError, TypeError) as error:
            raise InputError(f"{path} is damaged or cut off: {error}") from error
    if any(len(column) != count or column.dtype == object for column in columns.values()):
        raise InputError(
            f"{path} is cut off: it does not hold the {count} points that its header lists"
        )
    return frame_from_columns(columns, (count,), path)
