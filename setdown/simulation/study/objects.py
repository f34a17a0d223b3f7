"""The study's objects: twenty textured and twenty uniform ones to enrol, and the rest as
strangers."""

import csv
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from clutter_perception.errors import InputError
from setdown.simulation.assets import Assets
from setdown.simulation.contents import patterns, standing
from setdown.simulation.materials import Material
from setdown.simulation.scene import Body

ENROLLED_OF_EACH = 20
SIZES_OF_ONE_THING = (
    {"b_cups", "h_cups"},
    {"d_cups", "j_cups"},
    {"large_clamp", "extra_large_clamp"},
)
MAKERS = (
    standing.carton,
    standing.can,
    standing.cup,
    standing.bowl,
    standing.bottle,
    standing.lump,
    standing.gadget,
)


@dataclass(frozen=True)
class Objects:
    textured: list[Body]
    uniform: list[Body]
    strangers: list[Body]
    assets: Assets | None

    @property
    def enrolled(self) -> list[Body]:
        return self.textured + self.uniform

    def is_enrolled_in_another_size(self, name: str) -> bool:
        names = {body.name for body in self.enrolled}
        return any(name in sizes and bool(sizes & names) for sizes in SIZES_OF_ONE_THING)

    def background(self, rng: np.random.Generator) -> Material:
        """One of the study's "different backgrounds"."""
        if self.assets is None or not self.assets.texture_names:
            return patterns.floor_finish(rng, None)
        return Material(
            texture=self.assets.texture(str(rng.choice(self.assets.texture_names))), gloss=0.1
        )


def load_objects(folder: Path | None) -> Objects:
    """The same for every seed: the enrolled ones are spread evenly over the alphabet. With no
    folder, generated."""
    if folder is None:
        assets = None
        kinds = [[generated_object(number) for number in range(first, 60, 2)] for first in (0, 1)]
    else:
        assets = Assets(folder)
        with (folder / "meshes" / "objects.csv").open(encoding="utf-8-sig", newline="") as stream:
            looks = {row.get("name"): row.get("appearance") for row in csv.DictReader(stream)}
        kinds = [
            [assets.body(n) for n in assets.mesh_names if looks.get(n) == look]
            for look in ("textured", "uniform")
        ]
        if min(map(len, kinds)) < 6:
            raise InputError(
                f"{folder}/meshes/objects.csv must name at least 6 textured and 6 uniform meshes"
            )
    textured, uniform = (
        [
            bodies[index]
            for index in np.unique(
                np.linspace(0, len(bodies) - 1, ENROLLED_OF_EACH).round().astype(int)
            )
        ]
        for bodies in kinds
    )
    return Objects(
        textured, uniform, [b for b in kinds[0] + kinds[1] if b not in textured + uniform], assets
    )


def generated_object(number: int) -> Body:
    """Printed if the number is even, and plain if it is odd."""
    rng = np.random.default_rng([number, 77])
    body = MAKERS[number % len(MAKERS)](rng)
    material = standing.plastic(rng) if number % 2 else standing.packaging(rng)
    return replace(body, material=material, name=f"{body.name} {number}")
