"""The placement nodes and the simulated robot on real topics, in lockstep with simulated time."""

from dataclasses import replace
from functools import partial

import numpy as np
from rclpy.action import ActionClient
from sensor_msgs.msg import PointCloud2
from setdown_interfaces.action import Place
from setdown_interfaces.msg import Scene

from clutter_perception.geometry import inverse
from clutter_perception.mapping.view import View
from clutter_perception.messages.basics import header_fields, pose_fields
from clutter_perception.messages.readings import readings_fields
from clutter_perception.messages.scene import scene_fields
from clutter_perception.nodes.common.conversions import to_message
from placement_planner.faults import Code, Holder, Phase
from placement_planner.messages import held_object_fields
from placement_planner.nodes.placement_planner import PlacementPlanner
from placement_planner.nodes.placement_server import PlacementServer
from placement_planner.nodes.waiting import on_executor
from setdown.simulation.nodes.lockstep import Lockstep
from setdown.simulation.nodes.simulated_robot import CAMERA_FRAME, SimulatedRobot
from setdown.simulation.robot.objects import PILL_BOTTLE
from setdown.simulation.robot.rooms import Room
from setdown.simulation.robot.sensors import look_exactly
from setdown.simulation.robot.world_description import WORKSPACE, model_of
from support.arm import BASE, CAMERA, EYE, desk, spot, stage_at

BRISK = {
    "use_sim_time": True,
    "workspace": WORKSPACE,
    "look_timeout": 0.0,
    "carry_height": 0.0,
    "hover_height": 0.02,
    "touch_window": 0.004,
    "descent_speed": 0.025,
    "touch_speed": 0.005,
    "speed_share": 1.0,
    "tool_speed": 1.0,
    "joint_acceleration": 12.0,
}
"""Settings that make a placement take five simulated seconds."""
FINGERS = {"left_finger", "right_finger"}


class Cell:
    def __init__(self, ros, planner=False, server=True, robot=None, stage=None, **settings):
        self.ros, self.scene = ros, desk()
        room = Room(stage or stage_at(self.scene, [PILL_BOTTLE] * 2), EYE, None)
        self.robot = ros.start(partial(SimulatedRobot, room), scan_period=0.0, **(robot or {}))
        self.world = self.robot.world
        self.server = None
        self.planner = ros.start(PlacementPlanner, use_sim_time=True)
        self._is_relayed = planner
        self.lockstep = Lockstep(self.robot, None)
        self.client = ActionClient(ros.node, Place, "put_down" if planner else "place")
        self._outs = ros.publisher(Scene, "scene"), ros.publisher(PointCloud2, "readings")
        self.phases = []
        self._await_tf(self.planner)
        if server:
            self.start_server(**settings)

    def start_server(self, **settings):
        self.server = self.lockstep.server = self.ros.start(
            PlacementServer, **{**BRISK, **settings}
        )
        self.ros.wait(
            lambda: self.client.server_is_ready() and all(self.server.robot.texts.values())
        )
        self.ros.wait(lambda: self.robot.tick() or self.server.get_clock().now().nanoseconds)
        self._await_tf(self.server)
        self.ros.wait(lambda: self.robot.tick() or self.server.arm.joints().positions)
        self.idle(0.2)
        self.show()

    def _await_tf(self, node):
        self.lockstep.wait_for_tf([node])
        lags = self.lockstep.laggards.pop()
        self.ros.wait(lambda: not lags())

    def call(self, function, *arguments):
        return on_executor(self.ros.node, lambda: function(*arguments))

    def on_robot(self, call):
        on_executor(self.robot, call)

    def _on_feedback(self, news):
        self.phases.append(Phase(news.feedback.phase))

    def idle(self, seconds):
        end = self.robot.drives.time + seconds
        self.lockstep.run_until(lambda: self.robot.drives.time >= end, seconds + 1, "the pause")

    def show(self, *extra, age=0.0, frame_id=CAMERA_FRAME):
        """Publishes what the camera sees now, as the segmenter would, and waits until it is
        heard."""
        self.lockstep.run_until(lambda: self.robot.drives.ticks % 10 == 0, 1, "the next TF")
        with self.robot.lock:
            scene = self.scene.with_bodies([*self.world.bodies(), *extra])
        frame, segmentation = look_exactly(scene, CAMERA, EYE)
        frame = replace(frame, stamp_ns=self.robot.stamp_ns - round(age * 1e9), frame_id=frame_id)
        spheres = model_of(self.world.stage.description).spheres(self.robot.drives.joints.positions)
        view = View(frame, segmentation, inverse(BASE) @ EYE).without(spheres)
        frame, segmentation = view.frame, view.segmentation
        listeners = [self.planner.map, *([self.server.arm.scans] if self.server else [])]
        for listener in listeners:
            listener.stamp_ns = 0
        self.ros.publish(self._outs[0], scene_fields(frame, segmentation))
        self.ros.publish(self._outs[1], readings_fields(frame, segmentation))
        self.ros.wait(lambda: all(listener.stamp_ns for listener in listeners))
        return frame

    def send(self, spots=None, request=None, **fields):
        if spots is None:
            spots = [] if self._is_relayed else [spot()]
        goal = {
            "request": {**held_object_fields(PILL_BOTTLE.held), **(request or {})},
            "header": header_fields(0, "base_link"),
            "spots": [{"pose": pose_fields(one.pose), "yaws": one.yaws} for one in spots],
            **fields,
        }
        self.phases = []
        sent = self.call(
            self.client.send_goal_async, to_message(Place.Goal, goal), self._on_feedback
        )
        self.handle = self.ros.result(sent)
        assert self.handle.accepted
        self._answer = self.call(self.handle.get_result_async)
        if self.server:
            self.lockstep.laggards[1:] = [
                lambda: self.server.phase == Phase.IDLE and not self._answer.done()
            ]

    def reach(self, phase, seconds=0.0):
        """Runs until so many seconds into a phase."""
        self.lockstep.run_until(
            lambda: self.server.phase == phase or self._answer.done(), 20, phase.name
        )
        assert not self._answer.done(), self._answer.result().result
        self.idle(seconds)

    def cancel(self):
        self.ros.result(self.call(self.handle.cancel_goal_async))
        self.ros.wait(lambda: self.server._handle.is_cancel_requested or self._answer.done())

    def result(self):
        self.lockstep.run_until(self._answer.done, 30, "the result")
        self.status = self._answer.result().status
        return self._answer.result().result

    def place(self, *arguments, **fields):
        self.send(*arguments, **fields)
        return self.result()

    def fails(self, code, holder=Holder.GRIPPER):
        """The goal ends so, the arm is at rest, and the physics agrees on who has the object."""
        result = self.result()
        assert (result.success, Code(result.error_code), Holder(result.holder)) == (
            False,
            code,
            holder,
        ), result.error_msg
        self.idle(0.2)
        joints = self.world.joints
        self.idle(0.1)
        assert np.abs(self.world.joints - joints).max() < 2e-4
        assert not self.robot.drives.is_moving
        assert (self.world.touched_by_thing() >= FINGERS) == (holder == Holder.GRIPPER)
        return result

    def succeeds(self, *arguments, **fields):
        result = self.place(*arguments, **fields)
        assert result.success, result.error_msg
        assert result.holder == Holder.TABLE
        assert self.world.is_upright and self.world.touched_by_thing() == {"table"}
        return result

    def hand_over(self):
        with self.robot.lock:
            self.robot.drives.hand_over(1)
        self.idle(0.1)
        self.show()
