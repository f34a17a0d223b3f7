"""Scanned meshes and photographed materials from a folder."""

from dataclasses import dataclass
from functools import cached_property, lru_cache
from pathlib import Path

import numpy as np

from clutter_perception.errors import InputError
from clutter_perception.files.images import read_color
from setdown.simulation.mesh_files import read_model
from setdown.simulation.scene import Body, Kind

SPLITS = ("train", "held_out", "all")
HELD_OUT_EVERY = 3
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


_cached_model = lru_cache(maxsize=128)(read_model)
