"""Opening the hand with a single command, and knowing who then has the object."""

from contextlib import suppress

import numpy as np

from placement_planner.execution.arm import Command, Status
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
        force = safety.wrist.force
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
        elif self.holder != Holder.TABLE:
            with suppress(Fault):
                self._close_again(force)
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

    def _close_again(self, force: np.ndarray) -> None:
        """A controller that has given up may keep its target, and open later. `force` is the
        wrist's from before: fingers that only seem to have stayed shut will have changed it."""
        safety = self.safety
        self.command = safety.arm.grip(safety.hand.position(self._closed - SQUEEZE))
        deadline = safety.arm.now() + TIMEOUT
        while self.command.is_outstanding and safety.arm.now() < deadline:
            safety.tick(may_cancel=False)
        safety.pause(REPORTING, may_cancel=False)
        change = np.linalg.norm(safety.wrist.mean(REPORTING) - force)
        is_unchanged = change < safety.contact.touch_force / 2 + 2 * safety.wrist.noise
        is_answered = not self.command.is_outstanding and self.command.status != Status.LOST
        if is_answered and is_unchanged and abs(safety.gap - self._closed) < SLIP:
            self.holder = Holder.GRIPPER
