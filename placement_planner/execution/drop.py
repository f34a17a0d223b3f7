"""Lowering the object to where the hand lets it fall, which only the request can allow."""

from collections.abc import Callable

from placement_planner.execution.guarded_descent import Descent
from placement_planner.execution.joint_descent import JointDescent
from placement_planner.execution.wrench_descent import WrenchDescent
from placement_planner.faults import Code, Fault, Phase


class Drop(Descent):
    """A descent that must end in the air. Whatever the object touches is an obstacle."""

    @property
    def height(self) -> float:
        """The surface is not felt for, so it counts as being where it was seen."""
        return 0.0

    def run(self, enter: Callable[[Phase], None]) -> None:
        """Returns once the object hangs at the height from which it is to fall."""
        enter(Phase.DESCEND)
        self._calibrate()
        self.sign = float(self.contact.wrench_sign)
        if self._lower(self.motion_plan.drop, self.contact.descent_speed):
            above = f"{1000 * self._height():.0f} mm above the surface"
            raise Fault(Code.OBSTACLE, f"the object touched something {above}")
        self.touched_at = self.safety.arm.now()
        if self._height() > self.motion_plan.fall + self.motion.settings.arm_clearance:
            raise Fault(Code.CONTROLLER_FAULT, "the arm does not follow its trajectory")

    def is_carried(self) -> bool:
        """Nothing need carry it."""
        return True


class WrenchDrop(Drop, WrenchDescent):
    """Guarded by a wrist sensor."""


class JointDrop(Drop, JointDescent):
    """Guarded by the joints."""
