"""Has Numba compile and store the kernels of a first plan. It needs no weights and no network."""

import numpy as np

from clutter_perception.backbone.picture import Picture
from clutter_perception.camera import Camera
from clutter_perception.frame import Frame
from clutter_perception.segmenter import Segmenter, SegmenterSettings
from placement_planner.planner import PlannerSettings, plan_placement
from placement_planner.request import Footprint, PlacementRequest

NOISE = 0.004
"""Metres. With so much, the readings count as scattered, which takes a kernel of its own."""


def warm_up() -> None:
    """The map takes every point of a small scan and a sample of a large one, by two kernels."""
    for zoom in (1, 2):
        _plan_on_a_table(zoom)


def _plan_on_a_table(zoom: int) -> None:
    """The camera looks down on a table with a box on it, over a floor."""
    depth = np.full((240, 320), 1.5)
    depth[40:200, 40:280], depth[100:130, 80:120] = 0.8, 0.7
    depth = depth.repeat(zoom, axis=0).repeat(zoom, axis=1)
    depth += np.random.default_rng(0).normal(0, NOISE, depth.shape)
    rows, columns = depth.shape
    camera = Camera(columns, rows, 280.0 * zoom, 280.0 * zoom, columns / 2, rows / 2)
    frame = Frame.from_depth(depth, None, camera)
    segmentation = Segmenter(SegmenterSettings(geometry_only=True)).segment(frame)
    plan_placement(frame, segmentation, PlacementRequest(Footprint(0.06)), PlannerSettings())
    Picture.of(Frame(frame.points, np.full(frame.points.shape, 100, np.uint8)))


if __name__ == "__main__":
    warm_up()
