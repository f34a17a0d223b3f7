"""How a placement goes and how it can end. The numbers are those of the Place action."""

from enum import IntEnum

import numpy as np

from clutter_perception.errors import SetdownError

NO_SPOTS = "the goal names no spot"
"""The server's message, which the planner replaces by why it found none."""


class Phase(IntEnum):
    IDLE = 0
    BACK_OUT = 1
    PLAN = 2
    APPROACH = 3
    DESCEND = 4
    TOUCH = 5
    RELEASE = 6
    WITHDRAW = 7
    VERIFY = 8
    LOOK = 9


class Code(IntEnum):
    NONE = 0
    INVALID_REQUEST = 1
    NOT_READY = 2
    NO_SCAN = 3
    NO_TRANSFORM = 4
    NO_SPOT = 5
    UNREACHABLE = 6
    NOT_HOLDING = 7
    SENSOR_FAULT = 8
    CONTROLLER_FAULT = 9
    FORCE_LIMIT = 10
    OBSTACLE = 11
    NO_TABLE = 12
    WAY_BLOCKED = 13
    OBJECT_LOST = 14
    GRIPPER_FAULT = 15
    NOT_STANDING = 16
    CANCELED = 17
    INTERRUPTED = 18
    UNKNOWN = 999


class Holder(IntEnum):
    """Who has the object."""

    UNKNOWN = 0
    GRIPPER = 1
    TABLE = 2
    NOBODY = 3


class Verification(IntEnum):
    """What a new scan shows where the object was left."""

    UNSEEN = 0
    STANDING = 1
    GONE = 2


class Fault(SetdownError):
    """Ends a placement."""

    def __init__(self, code: Code, message: str) -> None:
        super().__init__(message)
        self.code = code


class Unseen(Fault):
    """A refusal that more views might end. Both arrays are in the base frame."""

    def __init__(self, code: Code, message: str, places: np.ndarray, view: np.ndarray) -> None:
        super().__init__(code, message)
        self.places = places
        """(n, 3): a sample of the space that would have to be seen."""
        self.view = view
        """The pose of a camera's optical frame from which most of it would be."""
