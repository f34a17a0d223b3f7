"""The robot's joint states, efforts and wrench, of which no reading is dropped."""

from collections import deque
from threading import Lock

import numpy as np
from geometry_msgs.msg import WrenchStamped
from rclpy.clock import Clock, ClockType
from sensor_msgs.msg import JointState

from clutter_perception.messages.basics import SECOND, read_stamp
from clutter_perception.nodes.common.base import SetdownNode
from clutter_perception.robot.description import Positions
from placement_planner.execution.arm import EffortReadings, JointStates
from placement_planner.execution.settings import ContactSettings

DEPTH = 300
"""Of each queue: what 1 kHz brings while the node is held up for twice `sensor_timeout`."""
IDLE_PERIOD = 0.1
HISTORY_STEP, HISTORY = 0.02, 1500
"""The joints are remembered every so many seconds, so many times."""


class Sensors:
    """Any thread may call `poll`. Between goals a timer does."""

    def __init__(self, node: SetdownNode) -> None:
        self.joints = JointStates({}, {})
        self._lock = Lock()
        self._history: deque[tuple[float, Positions]] = deque(maxlen=HISTORY)
        self._wrenches: deque[WrenchStamped] = deque(maxlen=DEPTH)
        self._efforts: deque[JointState] = deque(maxlen=DEPTH)
        self._source = node.settings(ContactSettings).contact_source
        self._joint_input = node.listen(
            JointState, "joint_states", None, "Every joint that moves a shape.", depth=DEPTH
        )
        self._wrench_input = node.listen(
            WrenchStamped,
            "wrench",
            None,
            "The wrist sensor, in any frame, if contact_source is wrench.",
            depth=DEPTH,
            required=self._source == "wrench",
        )
        node.create_timer(IDLE_PERIOD, self.poll, clock=Clock(clock_type=ClockType.STEADY_TIME))

    def poll(self) -> None:
        """Takes in all that has come."""
        with self._lock:
            self._wrenches.extend(self._wrench_input.take())
            if messages := self._joint_input.take():
                self._add_joints(messages)
                if self._source == "effort":
                    self._efforts.extend(messages)

    def take_wrenches(self) -> list[WrenchStamped]:
        return [self._wrenches.popleft() for _ in range(len(self._wrenches))]

    def take_efforts(self, names: tuple[str, ...]) -> EffortReadings:
        """Of the joint states since the last call that give an effort for all of these joints."""
        stamps = []
        rows = []
        for _ in range(len(self._efforts)):
            message = self._efforts.popleft()
            efforts = dict(zip(message.name, message.effort, strict=False))
            if efforts.keys() >= set(names):
                stamps.append(read_stamp(message.header.stamp) / SECOND)
                rows.append([efforts[name] for name in names])
        return EffortReadings(np.array(stamps), np.array(rows))

    def positions_at(self, stamp: float) -> Positions:
        """The joints that were reported nearest to a time."""
        self.poll()
        with self._lock:
            entries = self._history or [(stamp, self.joints.positions)]
            nearest = min(entries, key=lambda entry: abs(entry[0] - stamp))
            return {**self.joints.positions, **nearest[1]}

    def _add_joints(self, messages: list[JointState]) -> None:
        """Arm, gripper and head may each publish their own."""
        positions = dict(self.joints.positions)
        stamps = dict(self.joints.stamps)
        for message in messages:
            stamp = read_stamp(message.header.stamp) / SECOND
            named = dict(zip(message.name, message.position, strict=False))
            positions.update(named)
            stamps.update(dict.fromkeys(named, stamp))
            if not self._history or abs(stamp - self._history[-1][0]) >= HISTORY_STEP:
                self._history.append((stamp, dict(positions)))
        self.joints = JointStates(positions, stamps)
