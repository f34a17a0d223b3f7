"""Sending a motion as short trajectories that each end at rest, so that it needs a live server."""

from typing import NamedTuple

import numpy as np

from placement_planner.execution.arm import Command, Status
from placement_planner.execution.safety_monitor import SafetyMonitor
from placement_planner.faults import Code, Fault
from placement_planner.motion.timing import PERIOD, SMOOTHING, STATIONS, TimedPath, Trajectory

REACH = 0.029
"""Metres of tool travel within which all that has been sent ends at rest."""
LAG = 0.03
"""Seconds by which the arm is taken to trail its controller's set point."""
RUN_ON, RENEWAL = 0.085, 0.03
"""Seconds at full speed that a segment should hold, and that are left when the next is sent."""
LONGEST_SEGMENT = 0.3
BRAKING, JOINT_BRAKING = 7.0, 25.0
"""Metres and radians a second squared, at the end of a segment that no other replaces."""
TRANSPORT = 0.005
"""Seconds that a trajectory is taken to need to reach its controller."""
POINT_PERIOD = 0.03
FEEDBACK_DELAY = 0.05
"""Seconds from a goal's acceptance to ros2_control's first feedback on it."""
PATIENCE, PAUSE_PATIENCE = 2.0, 60.0
"""Seconds that a controller may be overdue, and that it may report being paused."""


def top_speed(reach: float) -> float:
    """The most metres a second at which segments of so many metres join without braking."""
    seconds = LAG + RUN_ON
    braked = BRAKING * (np.sqrt(seconds**2 + 2 * reach / BRAKING) - seconds)
    return float(min(braked, reach / (seconds + PERIOD)))


class Band(NamedTuple):
    """The last part of a motion, in which the table can be."""

    start: float = np.inf
    """Metres of the tool's travel before it."""
    speed: float = np.inf
    """The most metres a second in it."""
    reach: float = REACH
    """The most metres that the arm may go on in it, if this process dies."""

    def speeds(self, free_speed: float, travels: np.ndarray) -> np.ndarray:
        """The most metres a second after so many metres. The arm slows before a segment would
        reach into the band."""
        slow = min(free_speed, self.speed, top_speed(min(self.reach, REACH)))
        is_near = travels > self.start - free_speed * (LAG + RUN_ON + SMOOTHING / 2)
        return np.where(is_near, slow, free_speed)

    def farthest(self, travel: float) -> float:
        """The metres along the motion up to which it may be sent, once the arm has gone so many."""
        return min(max(self.start, travel + self.reach), travel + REACH)


NO_BAND = Band()


class Stream:
    """One timed path on its way to the controller.

    A segment follows the path and then brakes on it. The next is stamped so that it takes over
    where the controller then is, before the braking begins. Moments are seconds along the path,
    which a speed slider lets pass more slowly than the clock.
    """

    def __init__(self, safety: SafetyMonitor, path: TimedPath, band: Band, rate: float) -> None:
        self.safety = safety
        self.path = path
        self.band = band
        self.rate = rate
        """Path seconds for each second of the clock: the controller's speed scaling."""
        self.command: Command | None = None
        self._replaced = Command()
        self._known = (safety.arm.now() + TRANSPORT, 0.0)
        """A time on the clock, and the controller's moment then."""
        self._braking = 0.0
        self._end = 0.0
        self._sent_at = safety.arm.now()
        self._reported_at = -np.inf
        self._advanced_at = safety.arm.now()

    @property
    def set_point(self) -> np.ndarray:
        """The joint configuration that the controller is asking for."""
        is_over = self.command is not None and self.command.status == Status.SUCCEEDED
        moment = self._end if is_over else min(self._moment(self.safety.arm.now()), self._end)
        return self.path.sample(self.path.positions, moment)

    @property
    def rest(self) -> np.ndarray:
        """Evenly spaced configurations, from the end of all that was sent to the path's."""
        path = self.path
        steps = np.linalg.norm(np.diff(path.positions, axis=0), axis=1)
        lengths = np.append(0.0, np.cumsum(steps))
        marks = np.linspace(path.sample(lengths, self._end), lengths[-1], STATIONS)
        return np.column_stack([np.interp(marks, lengths, column) for column in path.positions.T])

    @property
    def travel(self) -> float:
        """The tool's metres up to the end of all that was sent."""
        return float(self.path.sample(self.path.travel, self._end))

    @property
    def is_complete(self) -> bool:
        """Whether the whole path has been sent."""
        return self._end >= self.path.duration

    def advance(self) -> bool:
        """Sends the next segment if it is due. Returns False once the arm has finished the last."""
        now = self.safety.arm.now()
        if self.command is None:
            self._send(now)
            return True
        # One segment may be aborted just as the next is on its way.
        check_command(self._replaced if self._replaced.status == Status.ABORTED else self.command)
        if self.command.status == Status.SUCCEEDED:
            return False
        self._read_feedback(self.command)
        left = self._braking - self._moment(now)
        # Too late for a smooth join, the arm is left to come to rest.
        is_due = -PERIOD / 2 < left < RENEWAL * max(self.rate, 0.2)
        if is_due and not self.is_complete and self.command.status == Status.RUNNING:
            self._send(now)
        self._check_progress(now)
        return True

    def _moment(self, time: float) -> float:
        return self._known[1] + self.rate * (time - self._known[0])

    def _read_feedback(self, command: Command) -> None:
        """Finds the controller's set point on the path, which tells how fast its time runs."""
        if command.set_point is None or command.set_point[0] <= self._reported_at:
            return
        stamp, joints = command.set_point
        is_first = self._reported_at < self._sent_at
        self._reported_at = stamp
        joints = self.safety.chain.unwrapped(joints, self.safety.joints)
        time, before = self._known
        moment = self.path.moment_nearest(joints, before - 0.1, self._end)
        if moment >= self._braking - PERIOD or stamp - time < 2 * PERIOD:
            return
        elapsed = stamp - time
        lost = elapsed - (moment - before)
        scaled = min(elapsed, FEEDBACK_DELAY) if is_first else elapsed
        self.rate = 1.0 if lost < 0.15 * scaled else max(1 - lost / scaled, 0.0)
        self._known = (stamp, moment)
        if moment > before + 1e-4:
            self._advanced_at = stamp

    def _check_progress(self, now: float) -> None:
        if now - self._reported_at > PATIENCE and now - self._sent_at > PATIENCE + LONGEST_SEGMENT:
            raise Fault(
                Code.CONTROLLER_FAULT, "the arm's controller does not finish its trajectory"
            )
        if now - self._advanced_at > PAUSE_PATIENCE:
            raise Fault(
                Code.CONTROLLER_FAULT,
                f"the arm's controller has been paused for {PAUSE_PATIENCE:g} s",
            )

    def _send(self, now: float) -> None:
        path = self.path
        arrival = now + TRANSPORT
        moment = self._moment(arrival)
        end = self._farthest(moment)
        speed = float(path.sample(path.travel, end) - path.sample(path.travel, end - PERIOD))
        joint_speed = float(np.abs(path.sample(path.velocities, end)).max())
        braking_time = max(speed / PERIOD / BRAKING, joint_speed / JOINT_BRAKING, 2 * PERIOD)
        is_last = end >= path.duration
        braking = end if is_last else end - braking_time / 2
        if braking < max(moment, self._braking) + PERIOD / 2 and not is_last:
            if self.command is None:
                raise Fault(Code.CONTROLLER_FAULT, "the arm does not follow its trajectory")
            return
        # The joint states carry the controller's own clock, so this start is not in its future.
        start = min(self.safety.joints_stamp, now)
        first = moment - (arrival - start)
        moments = np.linspace(first, braking, int((braking - first) / POINT_PERIOD) + 2)
        times = moments - first
        positions = [path.sample(path.positions, one) for one in moments]
        velocities = [path.sample(path.velocities, one) for one in moments]
        if is_last:
            velocities[-1] = path.velocities[-1]
        else:
            times = np.append(times, times[-1] + braking_time)
            positions.append(path.sample(path.positions, end))
            velocities.append(path.velocities[-1])
        trajectory = Trajectory(times, np.array(positions), np.array(velocities), start)
        self._replaced = self.command or self._replaced
        self.command = self.safety.arm.move(trajectory)
        self._known = (arrival, moment)
        self._sent_at = now
        self._advanced_at = now
        self._braking = braking
        self._end = end

    def _farthest(self, moment: float) -> float:
        """The last moment within reach, both of the set point and of where the tool really is."""
        path = self.path
        budget = self.band.farthest(float(path.sample(path.travel, moment - TRANSPORT - LAG)))
        first = min(max(int(moment / PERIOD), 0), len(path.travel) - 1)
        ahead = slice(first, first + round(LONGEST_SEGMENT / PERIOD))
        distances = np.linalg.norm(path.places[ahead] - self.safety.tool_pose[:3, 3], axis=1)
        if self.safety.contact.contact_source == "position":
            distances[:] = 0.0  # Such servos are meant to trail, and the force limit bounds that.
        excess = np.maximum.accumulate(np.maximum(path.travel[ahead] - budget, distances - REACH))
        if excess[-1] <= 0:
            return PERIOD * (first + len(excess) - 1)
        beyond = int(np.argmax(excess > 0))
        share = excess[beyond] / (excess[beyond] - excess[beyond - 1]) if beyond else 0.0
        return PERIOD * (first + beyond - float(share))


def check_command(command: Command) -> None:
    """Raises if the arm's controller has failed a trajectory."""
    if command.status == Status.REJECTED:
        raise Fault(Code.CONTROLLER_FAULT, "the arm's controller rejected the trajectory")
    if command.status == Status.LOST:
        raise Fault(Code.CONTROLLER_FAULT, "the arm's controller has disappeared")
    if command.status in (Status.ENDED, Status.ABORTED):
        raise Fault(
            Code.CONTROLLER_FAULT, f"the arm's controller gave up the trajectory: {command.reason}"
        )
