"""What the motion planner is asked for, and what it answers."""

from dataclasses import dataclass

import numpy as np

from placement_planner.motion.cartesian_path import CartesianPath
from placement_planner.motion.rrt import STEP, densify


@dataclass(frozen=True)
class Spot:
    pose: np.ndarray
    """The object standing there, in the base frame."""
    yaws: tuple[float, ...] = (0.0,)
    """As in `Candidate`."""


@dataclass(frozen=True)
class MotionPlan:
    """The parts of a placement's motion, in the order in which they are run. A straight line of
    the tool that is not needed is a single configuration."""

    pose: np.ndarray
    """The object standing on the spot, at the yaw that was chosen."""
    back_out: np.ndarray
    """The line up from where the arm stands, if the object may be touching something."""
    approach: np.ndarray
    """Waypoints from there to the start of the entry."""
    entry: np.ndarray
    """The line to the top of the descent: level into a cabinet, or down into a bin."""
    descent: CartesianPath
    """It goes on past the surface, as far as that may be lower than it was seen."""
    drop: float
    """Metres down the descent at which the hand is expected to open."""
    fall: float
    """Metres from there down to the surface. It is 0 unless the request allows a drop."""
    retreat: np.ndarray
    """The tool's straight shift away from the released object."""
    retreat_line: np.ndarray
    """That shift's configurations, if the surface is where it was seen."""
    back: np.ndarray
    """Waypoints from the end of the retreat to the start."""

    def path_there(self, levers: np.ndarray, step: float = STEP) -> np.ndarray:
        """Configurations at most `step` metres apart, from the start to where the hand opens."""
        approach = densify(self.approach, levers, step)
        return np.vstack([self.back_out, approach, self.entry, self.descent.until(self.drop)])

    def path_back(self, levers: np.ndarray, step: float = STEP) -> np.ndarray:
        """Likewise, from there to the end."""
        return np.vstack([self.retreat_line, densify(self.back, levers, step)])
