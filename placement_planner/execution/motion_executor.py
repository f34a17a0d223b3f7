"""Moving the arm along checked paths under the safety monitor, and stopping it for certain."""

from collections.abc import Callable
from contextlib import suppress
from functools import partial

import numpy as np

from placement_planner.execution.arm import Command, Status
from placement_planner.execution.safety_monitor import SafetyMonitor
from placement_planner.execution.streaming import (
    NO_BAND,
    PATIENCE,
    REACH,
    Band,
    Stream,
    check_command,
    top_speed,
)
from placement_planner.faults import Code, Fault
from placement_planner.motion.smoothing import stretches
from placement_planner.motion.timing import Trajectory, time_path
from placement_planner.robot.collision_model import CollisionModel

ARRIVED_SHARE = 0.7
"""Of `arm_clearance`: how near to its planned place every part must be at a waypoint."""
SETTLING = 0.3
"""Seconds that an arm may take to catch up with its controller."""
CORRECTIONS = 2
LARGEST_SAG = 0.025
"""Metres. An arm that misses its waypoint by more has not merely sagged."""
CANCEL_PATIENCE = 0.03
"""Seconds after which a cancel that has not ended the trajectory is followed by a hold."""
EASING_SPEED = 0.004
"""The most metres a second at which the friction of an arm in contact is turned round."""
CREEPING = 0.02
"""Metres a second, under which an arm can be halted at its set point."""
REST_TIME, REST_DISTANCE = 0.1, 0.0003
"""The arm is at rest when its tool stays within so many metres for so many seconds."""


class MotionExecutor:
    """Paths are given as they were planned. An arm that sags is sent that much higher."""

    def __init__(self, safety: SafetyMonitor) -> None:
        self.safety = safety
        self.settings = safety.robot_model.settings.motion
        self.rate = 1.0
        """The controller's speed scaling, as last seen."""
        self.set_point = safety.joints
        """Where on the planned path the controller was last told to be."""
        self._sag = np.zeros_like(safety.joints)
        """What was found at the last waypoint, beyond the sag that the force source expects."""
        self.sent = safety.joints
        """What the controller is asking for now, sag included."""
        self._command: Command | None = None

    def run(
        self,
        configurations: np.ndarray,
        tool_speed: float,
        band: Band = NO_BAND,
        until: Callable[[], bool] = lambda: False,
    ) -> bool:
        """Moves from rest to rest.

        Args:
            configurations: (n, joints), evenly spaced along a path with no sharp corner.
            tool_speed: The most metres a second.
            band: Where it must go more slowly.
            until: Asked at each tick. Once it holds, the arm is told to stay where it is.

        Returns:
            Whether the end was reached.
        """
        safety = self.safety
        speed = min(tool_speed, top_speed(REACH))
        remaining = np.array([self._raised(joints) for joints in configurations])
        while True:
            path = time_path(safety.chain, remaining, self.settings, partial(band.speeds, speed))
            safety.tick()
            stream = Stream(safety, path, band, self.rate)
            while stream.advance():
                self._command = stream.command
                self.rate = stream.rate
                self.sent = stream.set_point
                safety.speed = float(band.speeds(speed, np.array(stream.travel)))
                safety.wrist.follow(self.sent)
                safety.tick()
                if until():
                    self._hold(stream.set_point)
                    return False
            self._rest_at(stream.set_point)
            if stream.is_complete:
                return True
            remaining = stream.rest
            band = band._replace(start=band.start - stream.travel)

    def start_from(self, joints: np.ndarray) -> None:
        """Goes to the start of a path that was solved from the measured joints, which differ from
        the set point of an arm that has sagged or pressed."""
        self._sag = np.zeros_like(joints)
        self._rest_at(self.sent)
        pressed = self.set_point
        chain = self.safety.chain
        if np.abs(chain.tool_pose(pressed) - chain.tool_pose(joints)).max() > REST_DISTANCE * 3:
            self.run(np.array([pressed, joints]), self.settings.tool_speed)

    def ease_off(self) -> None:
        """Readies an arm in contact for a lift. A quick start would first press harder, as friction
        frees joint after joint."""
        shift = self.safety.wrist.easing(self.set_point)
        if shift.any():
            self.run(self.set_point + np.outer((0, 1), shift), EASING_SPEED)

    def travel(self, waypoints: np.ndarray, body: CollisionModel) -> None:
        """Comes to rest at each sharp corner, so that the arm keeps to the lines that were checked."""
        for stretch in stretches(waypoints, body.levers):
            self.follow(stretch, body)

    def follow(self, line: np.ndarray, body: CollisionModel) -> None:
        """Runs evenly spaced configurations, unless there is only one."""
        if len(line) > 1:
            self.run(line, self.settings.tool_speed)
            self.arrive(line[-1], body)

    def arrive(self, joints: np.ndarray, body: CollisionModel) -> None:
        """Makes sure that the arm is at a configuration, which a controller's success does not."""
        safety = self.safety
        tolerance = ARRIVED_SHARE * self.settings.arm_clearance
        for correction in range(CORRECTIONS + 1):
            deadline = safety.arm.now() + SETTLING
            while (miss := body.displacement(safety.joints, joints)) > tolerance:
                if safety.arm.now() > deadline:
                    break
                safety.tick()
            if miss <= tolerance:
                return
            if miss > LARGEST_SAG or correction == CORRECTIONS:
                break
            error = joints - safety.joints
            self.run(np.array([joints, joints + error]), self.settings.tool_speed)
            self._sag = self._sag + error
            self.set_point = joints
        raise Fault(
            Code.CONTROLLER_FAULT,
            f"the arm's controller reports success, but the arm is {1000 * miss:.0f} mm off",
        )

    def stop(self, must_yield: bool) -> bool:
        """Ends any motion. Returns whether the arm was then seen to be at rest.

        A cancel moves the set point to where the arm is, so a soft arm sinks under its load once
        more. That would drop the object on the table, so a creeping arm keeps its set point unless
        it `must_yield` to a force.
        """
        if self._command is None or self._command.status == Status.SUCCEEDED:
            return True
        with suppress(Exception):  # The goal's own fault is the one to report.
            if self._command.is_outstanding and self.safety.speed < CREEPING and not must_yield:
                self._command = self.safety.arm.move(Trajectory.holding(self.sent))
                if self._confirm_stop(self._command, is_held=True):
                    return True
            if self._command.status != Status.ENDED:  # Else the arm may be another client's by now.
                self.safety.arm.cancel()
            return self._confirm_stop(self._command)
        return False

    def _raised(self, joints: np.ndarray) -> np.ndarray:
        """The set point that makes the arm stand in a configuration."""
        return joints + self._sag + self.safety.wrist.sag(joints)

    def _rest_at(self, sent: np.ndarray) -> None:
        """Notes the controller's last set point, and the configuration that it is `_raised` from."""
        self.sent = sent
        self.safety.wrist.follow(sent)
        self.set_point = sent
        for _ in range(6):
            self.set_point = self.set_point + sent - self._raised(self.set_point)

    def _confirm_stop(self, command: Command, is_held: bool = False) -> bool:
        """Only the joint states are read, since any other sensor may be why the arm must stop."""
        arm = self.safety.arm
        chain = self.safety.chain
        began = arm.now()
        since = began
        place = self.safety.tool_pose
        while arm.now() < began + PATIENCE:
            arm.wait()
            positions, stamps = arm.joints()
            stamp = min(stamps[name] for name in chain.names)
            joints = np.array([positions[name] for name in chain.names])
            is_fresh = arm.now() - stamp < self.safety.contact.sensor_timeout
            if not np.isfinite(joints).all():
                continue
            # A rejected goal leaves the one before it running.
            is_running = command.is_outstanding or command.status == Status.REJECTED
            if is_running and is_fresh and not is_held and arm.now() - began >= CANCEL_PATIENCE:
                command = arm.move(Trajectory.holding(chain.unwrapped(joints, self.safety.joints)))
                is_held = True
            pose = chain.tool_pose(joints)
            if np.abs(pose - place).max() > REST_DISTANCE:
                since = stamp
                place = pose
            elif stamp - since >= REST_TIME and not command.is_outstanding:
                return True
        return False

    def _hold(self, joints: np.ndarray) -> None:
        """Unlike a cancel, this keeps the set point, and with it the force of a soft arm."""
        self._command = self.safety.arm.move(Trajectory.holding(joints))
        self._rest_at(joints)
        deadline = self.safety.arm.now() + PATIENCE
        while self._command.status == Status.SENT:
            self.safety.tick()
            if self.safety.arm.now() > deadline:
                raise Fault(Code.CONTROLLER_FAULT, "the arm's controller does not answer")
        check_command(self._command)
