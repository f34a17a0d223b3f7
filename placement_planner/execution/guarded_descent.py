"""The guarded descent, and letting go."""

from collections.abc import Callable

import numpy as np

from placement_planner.execution.safety_monitor import SafetyMonitor
from placement_planner.faults import Code, Fault, Phase
from placement_planner.motion.planner import MotionPlan
from placement_planner.motion.timing import segment

FAST_SEGMENT, SLOW_SEGMENT, FINEST_SEGMENT = 0.005, 0.0005, 0.00004
"""Metres that one trajectory goes. The next is sent when it has ended, so a dead server's arm goes
no further."""
RAMP = 0.06
"""Seconds in which a fast piece gets up to speed. A sudden start would shake the load, and feel
like a touch."""
SETTLE = 0.1
OPENING_STEP, OPENING_PERIOD, OPENING_TIMEOUT = 0.003, 0.08, 2.0
"""The gap widens by so many metres every so many seconds, and must get there within the timeout."""
EASING = (0.003, 0.0001)
"""Metres inside the object's width to which the fingers are sent first and last while the grip
fades."""
OPEN_ENOUGH = 0.002
GRAVITY = 9.81


class Descent:
    """Lowers the object until the table carries it."""

    def __init__(self, safety: SafetyMonitor, motion_plan: MotionPlan, mass: float | None) -> None:
        self.safety = safety
        self.motion_plan = motion_plan
        self.contact = safety.contact
        self.up = motion_plan.pose[:3, 2]
        weight = min(0.8 * GRAVITY * (mass or 0.0), self.contact.force_limit / 3)
        self.needed = max(self.contact.touch_force, weight)
        """Newtons of support. A light object's weight is lost in the noise, so it is pressed on
        with more."""
        self.peak = 0.0
        self._top = safety.chain.tool_pose(motion_plan.descent.configurations[0])[:3, 3]
        self._sag = self._sent = 0.0
        """The depth that the arm has been sent to. A soft arm in contact lags behind it."""

    @property
    def depth(self) -> float:
        """Metres that the tool has really gone down."""
        return float(self.up @ (self._top - self.safety.chain.tool_pose(self.safety.joints)[:3, 3]))

    def run(self, enter: Callable[[Phase], None]) -> None:
        safety = self.safety
        contact = self.contact
        enter(Phase.DESCEND)
        safety.tare(contact.wrench_drift)
        self._sag = self.depth
        self._hurry(self.motion_plan.drop - contact.touch_window - 0.002)
        enter(Phase.TOUCH)
        while not self._is_at_end:
            if (
                not self._advance(SLOW_SEGMENT, contact.touch_speed, contact.touch_force)
                and self._press()
            ):
                return
        below = f"{1000 * contact.touch_window:.0f} mm below where it was seen"
        raise Fault(Code.NO_TABLE, f"the object met no table, down to {below}")

    @property
    def _is_at_end(self) -> bool:
        return self._sent >= self.motion_plan.descent.length - 1e-6

    def _hurry(self, depth: float) -> None:
        """Goes down to a depth above which there is no table, so that any touch is an obstacle."""
        speed = self.contact.descent_speed
        force = self.contact.touch_force
        try:
            while self._sent < depth - 1e-6:
                if (
                    not self._advance(min(FAST_SEGMENT, depth - self._sent), speed, force, RAMP)
                    and self._press()
                ):
                    raise self._obstacle()
        except Fault as fault:
            if fault.code == Code.FORCE_LIMIT:
                raise self._obstacle() from fault
            raise

    def _press(self) -> bool:
        """A stopped controller holds its measured position, which eases the force. This builds it
        up again, in steps that start small enough for the stiffest arm. Returns False if the touch
        was only noise."""
        step = FINEST_SEGMENT
        while not self._is_carried():
            if self._is_at_end or (
                step == SLOW_SEGMENT
                and np.linalg.norm(self.safety.force) < 0.3 * self.contact.touch_force
            ):
                return False
            is_gentle = self._advance(
                step, self.contact.touch_speed / 2, self.needed + self.contact.touch_force
            )
            step = min(1.5 * step, SLOW_SEGMENT) if is_gentle else FINEST_SEGMENT
        return True

    def _advance(self, step: float, speed: float, force: float, ramp: float = 0.0) -> bool:
        """Sends one piece. Returns False if the wrist felt `force` and the arm was stopped on the
        way."""
        safety = self.safety
        line = self.motion_plan.descent
        safety.look()
        end = min(self._sent + step, line.length)
        trajectory = segment(
            safety.chain, line.at(self._sent), line.at(end), step / speed, ramp, safety.motion
        )

        def felt() -> bool:
            size = float(np.linalg.norm(safety.force))
            self.peak = max(self.peak, size)
            return size >= force or safety.jolt >= force + self.contact.touch_force

        arrived = safety.run(trajectory, felt)
        if not arrived:
            safety.pause(SETTLE / 2)
        self._sent = end if arrived else self.depth - self._sag
        return arrived

    def _is_carried(self) -> bool:
        force = self.safety.steady_force(SETTLE)
        rising = float(force @ self.up)
        sign = self.contact.wrench_sign
        support = sign * rising if sign else abs(rising)
        sideways = float(np.linalg.norm(force - rising * self.up))
        if max(abs(rising), sideways) < 0.8 * self.needed:
            return False
        if self.motion_plan.drop - self.depth > self.contact.touch_window:
            raise self._obstacle()
        if support < -0.8 * self.needed:
            raise Fault(
                Code.OBSTACLE,
                "something pulls the object down; or is wrench_sign the wrong way round?",
            )
        if sideways > max(1.5 * support, self.needed):
            raise Fault(
                Code.OBSTACLE, f"something pushes the object from the side, with {sideways:.0f} N"
            )
        return support >= 0.8 * self.needed

    def _obstacle(self) -> Fault:
        above = f"{1000 * (self.motion_plan.drop - self.depth):.0f} mm above the table"
        return Fault(Code.OBSTACLE, f"the object touched something {above}")


def ease_grip(safety: SafetyMonitor) -> None:
    """Lets the grip fade, so that an object that leans in it rights itself slowly instead of
    dropping flat."""
    _send_gaps(
        safety,
        safety.gap - np.geomspace(*EASING, round(safety.contact.easing_time / OPENING_PERIOD)),
    )


def open_hand(safety: SafetyMonitor, gap: float) -> None:
    """Widens the fingers in small steps. A cancel waits for this, since a half-open hand is safe
    for nobody."""
    first = safety.gap
    _send_gaps(safety, np.linspace(first, gap, max(int((gap - first) / OPENING_STEP), 0) + 2)[1:])
    deadline = safety.arm.now() + OPENING_TIMEOUT
    while safety.gap < gap - OPEN_ENOUGH:
        safety.tick(may_cancel=False)
        if safety.arm.now() > deadline:
            raise Fault(
                Code.GRIPPER_FAULT,
                f"the gripper opened to {1000 * safety.gap:.0f} mm, not {1000 * gap:.0f} mm",
            )


def _send_gaps(safety: SafetyMonitor, gaps: np.ndarray) -> None:
    for gap in gaps:
        safety.arm.grip(safety.hand.position(gap))
        safety.pause(OPENING_PERIOD, may_cancel=False)
