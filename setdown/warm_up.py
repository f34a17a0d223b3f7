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


def plan_on_a_table() -> None:
    """The camera looks down on a table with a box on it, over a floor."""
    depth = np.full((240, 320), 1.5)
    depth[40:200, 40:280], depth[100:130, 80:120] = 0.8, 0.7
    depth += np.random.default_rng(0).normal(0, NOISE, depth.shape)
    frame = Frame.from_depth(depth, None, Camera(320, 240, 280.0, 280.0, 159.5, 119.5))
    segmentation = Segmenter(SegmenterSettings(geometry_only=True)).segment(frame)
    plan_placement(frame, segmentation, PlacementRequest(Footprint(0.06)), PlannerSettings())
    Picture.of(Frame(frame.points, np.full(frame.points.shape, 100, np.uint8)))


if __name__ == "__main__":
    plan_on_a_table()
