"""What governs contact, and how long evidence is good for."""

from dataclasses import dataclass

from clutter_perception.errors import InputError
from clutter_perception.settings import Settings, setting


@dataclass(frozen=True)
class ContactSettings(Settings):
    descent_speed: float = setting(
        0.01,
        "metres a second, from the hover to near the surface; lower it for a stiffer arm",
        0.001,
        0.2,
    )
    touch_speed: float = setting(
        0.004, "metres a second near the surface; lower it for a stiffer arm", 0.0002, 0.05
    )
    touch_window: float = setting(
        0.02, "metres that the table may be higher or lower than expected", 0.002, 0.1
    )
    touch_force: float = setting(
        2.0, "newtons with which the table must push back before the hand opens", 0.2, 30.0
    )
    easing_time: float = setting(
        1.6, "seconds over which the grip fades before the fingers open", 0.0, 10.0
    )
    force_limit: float = setting(
        15.0, "newtons at the wrist that stop the arm in any phase", 1.0, 200.0
    )
    wrench_sign: int = setting(
        0,
        "1 if the sensor reports the force on the hand, -1 if that by the hand; 0 accepts both",
        choices=(-1, 0, 1),
    )
    wrench_drift: float = setting(
        0.5, "newtons a second by which the tare follows the sensor's bias", 0.0, 5.0
    )
    sensor_timeout: float = setting(
        0.15, "seconds after which the wrench or the joint states are stale", 0.02, 2.0
    )

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.force_limit < 2 * self.touch_force:
            raise InputError(
                f"force_limit is {self.force_limit}, but must be at least twice touch_force"
            )


@dataclass(frozen=True)
class EvidenceSettings(Settings):
    max_scan_age: float = setting(
        15.0, "seconds that the newest scan may be old when a goal starts", 0.1, 3600.0
    )
    max_evidence_age: float = setting(
        90.0,
        "seconds for which a scan from before the arm hid the table may be relied on",
        0.1,
        3600.0,
    )
    still_frame: str = setting(
        "odom", "a TF frame in which the table stays put; if TF lacks it, the base is one"
    )
    look_timeout: float = setting(
        15.0, "seconds to wait for a scan that shows the object standing; 0: none", 0.0, 600.0
    )
