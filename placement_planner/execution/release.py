"""Opening the hand with a single command, and knowing who then has the object."""

from contextlib import suppress

import numpy as np

from placement_planner.execution.arm import Command, Status
from placement_planner.execution.force_estimator import ForceEstimator
from placement_planner.execution.safety_monitor import SLIP, SafetyMonitor
from placement_planner.faults import Code, Fault, Holder

TIMEOUT = 3.0
"""Seconds that a gripper may take over one command."""
REPORTING = 0.3
"""Seconds after a command has ended in which the fingers' state may still catch up."""
OPEN_ENOUGH = 0.002
SQUEEZE = 0.005
"""Metres inside the object's width to which a gripper that failed to open is sent back."""


class Release:
    """Some hands queue their commands and run them late. So none is sent while another is
    outstanding, and until then nobody knows who has the object."""

    def __init__(self, safety: SafetyMonitor) -> None:
        self.safety = safety
        self.holder = Holder.GRIPPER
        self.command: Command | None = None
        """The last that the gripper was sent."""
        self._closed = safety.gap

    def run(self, gap: float) -> None:
        """Opens the fingers to so many metres. A cancel waits for this, since a half-open hand is
        safe for nobody."""
        safety = self.safety
        wrist = safety.wrist
        force = wrist.mean(REPORTING) if isinstance(wrist, ForceEstimator) else None
        safety.held_gap = None
        self.holder = Holder.UNKNOWN
        try:
            self._open(gap)
        finally:
            if safety.gap > self._closed + SLIP:
                self.holder = Holder.TABLE
        if safety.gap >= gap - OPEN_ENOUGH:
            return
        opened = f"the gripper opened to {1000 * safety.gap:.0f} mm, not {1000 * gap:.0f} mm"
        assert self.command is not None
        if self.command.is_outstanding:
            opened += ", and may yet carry out its command"
        elif self.holder != Holder.TABLE and self._has_stayed_shut(force):
            with suppress(Fault):
                self._close_again()
        raise Fault(Code.GRIPPER_FAULT, opened)

    def _open(self, gap: float) -> None:
        """A controller's success may come before the fingers move, so they are watched too."""
        safety = self.safety
        self.command = safety.arm.grip(safety.hand.position(gap))
        deadline = safety.arm.now() + TIMEOUT
        while safety.arm.now() < deadline:
            safety.tick(may_cancel=False)
            if self.command.is_outstanding:
                continue
            if safety.gap >= gap - OPEN_ENOUGH:
                return
            if self.command.status != Status.SUCCEEDED:
                deadline = min(deadline, safety.arm.now() + REPORTING)

    def _has_stayed_shut(self, force: np.ndarray | None) -> bool:
        """A driver may repeat its last position while the fingers open. So the controller must
        have given up too, and the wrist must still feel the `force` from before. Joints cannot
        feel that."""
        wrist = self.safety.wrist
        if force is None or not isinstance(wrist, ForceEstimator):
            return False
        change = np.linalg.norm(wrist.mean(REPORTING) - force)
        is_same = change < self.safety.contact.touch_force / 2 + 4 * wrist.noise_of_mean(REPORTING)
        assert self.command is not None
        return bool(is_same) and self.command.status in (Status.ENDED, Status.REJECTED)

    def _close_again(self) -> None:
        """A controller that has given up may keep its target, and open later."""
        safety = self.safety
        self.command = safety.arm.grip(safety.hand.position(self._closed - SQUEEZE))
        deadline = safety.arm.now() + TIMEOUT
        while self.command.is_outstanding and safety.arm.now() < deadline:
            safety.tick(may_cancel=False)
        safety.pause(REPORTING, may_cancel=False)
        is_answered = not self.command.is_outstanding and self.command.status != Status.LOST
        if is_answered and abs(safety.gap - self._closed) < SLIP:
            self.holder = Holder.GRIPPER
