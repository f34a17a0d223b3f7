"""The tilting head's noisy sweeps, labelled by the segmenter and fused."""

from dataclasses import replace

import numpy as np
from support.tables import HEIGHT, block, floor, top

from clutter_perception.geometry import rigid
from clutter_perception.mapping.scene_map import SceneMap
from clutter_perception.mapping.view import View
from clutter_perception.segmenter import Segmenter, SegmenterSettings
from setdown.simulation.lidar import sense_sweep
from setdown.simulation.meshes import turn
from setdown.simulation.robot.sensors import HEAD_PITCH
from setdown.simulation.scene import Scene

FRONT = rigid(translation=(0.0, 0.0, HEIGHT + 0.7)) @ turn("y", HEAD_PITCH)
BACK = rigid(translation=(1.4, 0.0, HEIGHT + 0.7)) @ turn("z", np.pi) @ turn("y", HEAD_PITCH)
BOX = block((0.62, 0.72), (-0.1, 0.1), 0.2)
TIN = block((0.85, 0.92), (0.18, 0.25), 0.1)


def bare_share(scene_map, middle):
    table = scene_map.cells(scene_map.layers[0], 0.3)
    patch = np.mgrid[-2:3, -2:3, 0:1].reshape(3, -1).T * 0.01 + (*middle, HEIGHT)
    return table.bare.take(table.locate(patch)[0]).mean()


def test_sweeps_from_two_sides_add_up_and_the_next_one_shows_a_new_thing():
    scene_map, segmenter = SceneMap(), Segmenter(SegmenterSettings())
    rng = np.random.default_rng(0)

    def sweep(second, pose, *things):
        frame = sense_sweep(Scene([floor(), top(), *things]), pose, rng).frame
        frame = replace(frame, stamp_ns=second * 10**9)
        scene_map.add(View(frame, segmenter.segment(frame), pose))

    before, behind, aside = (0.55, 0.0), (0.85, 0.0), (0.885, 0.215)
    sweep(1, FRONT, BOX)
    assert bare_share(scene_map, behind) == 0 and bare_share(scene_map, aside) == 1
    sweep(6, BACK, BOX)
    assert len(scene_map.layers) == 1
    assert bare_share(scene_map, before) == bare_share(scene_map, behind) == 1
    sweep(11, FRONT, BOX, TIN)
    assert bare_share(scene_map, aside) == 0 and bare_share(scene_map, behind) == 1
