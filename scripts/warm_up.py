"""Has Python and Numba store what they compile, so that the first command is as quick as any other.
It also fetches the backbone's weights.

uv leaves bytecode to the first import, which may not be allowed to store it. Importing Setdown
compiles only the library modules that it uses.
"""

import pkgutil
import sys
from contextlib import suppress
from importlib import import_module

import numpy as np

from clutter_perception.backbone.weights import MissingWeights
from clutter_perception.camera import Camera
from clutter_perception.frame import Frame
from clutter_perception.segmenter import Segmenter, SegmenterSettings
from placement_planner.planner import PlannerSettings, plan_placement
from placement_planner.request import Footprint, PlacementRequest


def import_everything() -> None:
    for package in map(
        import_module, ("clutter_perception", "placement_planner", "recognition", "setdown")
    ):
        for module in pkgutil.walk_packages(package.__path__, f"{package.__name__}."):
            # launch has no wheel, and the messages may not be built yet.
            with suppress(ImportError):
                if not module.name.endswith("__main__"):
                    import_module(module.name)


def plan_on_a_table() -> None:
    """The camera looks down on a table with a box on it, over a floor."""
    depth = np.full((240, 320), 1.5, np.float32)
    depth[40:200, 40:280], depth[100:130, 80:120] = 0.8, 0.7
    image = np.repeat(100 * depth[..., None], 3, axis=2).astype(np.uint8)
    frame = Frame.from_depth(depth, image, Camera(320, 240, 280.0, 280.0, 159.5, 119.5))
    segmentation = Segmenter(SegmenterSettings()).segment(frame)
    plan_placement(frame, segmentation, PlacementRequest(Footprint(0.06)), PlannerSettings())


if __name__ == "__main__":
    try:
        plan_on_a_table()
    except MissingWeights as error:  # The set-up is still good for a folder named with --weights.
        print(f"setdown: {error}", file=sys.stderr)
    import_everything()
