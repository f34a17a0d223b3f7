"""The whole simulated head on real topics: emulated servo, tilt_servo, scan_assembler and
camera_registration."""

from itertools import count

import numpy as np
from rclpy.executors import SingleThreadedExecutor
from rosgraph_msgs.msg import Clock
from sensor_msgs.msg import PointCloud2

from clutter_perception.head.tilt_driver import SweepSettings
from clutter_perception.messages.basics import stamp_fields
from clutter_perception.messages.clouds import read_cloud
from setdown.simulation.generator import Recipe, random_scene
from setdown.simulation.nodes.simulated_head import head_nodes
from setdown.simulation.views import paper_view


def test_simulated_time_that_comes_unevenly_still_gives_a_level_coloured_table(ros):
    scene = random_scene(1, Recipe(clutter=0.0, height=0.75, glass=False, flat=False, clear=False))
    clouds, clock = ros.collect(PointCloud2, "cloud"), ros.publisher(Clock, "/clock")
    sweep = SweepSettings(min_tilt=0.3, max_tilt=0.9, speed=0.6)
    nodes = head_nodes(scene, paper_view(scene), sweep=sweep, context=ros.context)
    executor = SingleThreadedExecutor(context=ros.context)
    for node in nodes:
        executor.add_node(node)
    ticks = count()

    def advance():
        tick = next(ticks)
        now_ns = 10**9 + 20_000_000 * tick + 15_000_000 * (tick % 3 == 0)
        while any(node.get_clock().now().nanoseconds != now_ns for node in nodes):
            ros.publish(clock, {"clock": stamp_fields(now_ns)})
            for _ in range(20):
                executor.spin_once(0)
        return clouds

    try:
        frame = read_cloud(ros.wait(advance, timeout=200)[-1])
    finally:
        for node in reversed(nodes):
            node.finish()
            node.destroy_node()
    on_table = frame.points[
        scene.table.contains(frame.points[..., :2], 0.05) & (frame.points[..., 2] > 0.6)
    ]
    assert frame.frame_id == "base_link"
    assert len(on_table) > 1000
    assert abs(np.mean(on_table[:, 2]) - 0.75) < 0.002
    assert np.std(on_table[:, 2]) < 0.012
    assert frame.colors.any(axis=-1).sum() > 5000
