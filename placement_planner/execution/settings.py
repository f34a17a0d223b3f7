"""What governs contact, and how long evidence is good for."""

from dataclasses import dataclass

from clutter_perception.errors import InputError
from clutter_perception.settings import Settings, setting


@dataclass(frozen=True)
class ContactSettings(Settings):
    contact_source: str = setting(
        "wrench",
        "what feels a touch: a wrist sensor, the joints' effort, or servos' error in position",
        choices=("wrench", "effort", "position"),
    )
    descent_speed: float = setting(
        0.025, "the most metres a second from the hover to near the surface", 0.001, 0.2
    )
    touch_speed: float = setting(0.012, "the most metres a second near the surface", 0.0002, 0.05)
    arm_stiffness: float = setting(
        14_000.0,
        "newton metres a radian, of the stiffest joint; it slows the descent where the arm is stiff",
        1.0,
        1e6,
    )
    stop_delay: float = setting(
        0.07, "seconds from a force on the wrist to the arm standing still", 0.01, 1.0
    )
    touch_window: float = setting(
        0.02, "metres that the table may be higher or lower than expected", 0.002, 0.1
    )
    look_again_height: float = setting(
        0.003,
        "metres above the expected table from which the spot is looked at again, if scans are coming",
        0.0,
        0.1,
    )
    height_tolerance: float = setting(
        0.011,
        "metres above the expected table from which a touch counts only if that look shows it bare",
        0.001,
        0.1,
    )
    table_stiffness: float = setting(
        5000.0, "newtons a metre; what gives way more easily is not the table", 500.0, 50_000.0
    )
    touch_force: float = setting(
        2.0,
        "the least newtons with which the table must push back; a noisy sensor raises it",
        0.2,
        30.0,
    )
    force_limit: float = setting(
        15.0, "newtons on the hand that stop the arm in any phase", 1.0, 200.0
    )
    wrench_sign: int = setting(
        0,
        "1 if the sensor reports the force on the hand, -1 if that by the hand; 0: learn it",
        choices=(-1, 0, 1),
    )
    wrench_drift: float = setting(
        0.5, "the most newtons a second by which the sensor's bias is taken to drift", 0.0, 5.0
    )
    effort_scale: str = setting(
        "", "newton metres for one unit of effort: one number, or one for each joint; empty: 1"
    )
    joint_friction: str = setting(
        "", "the most newton metres of friction, written likewise; empty: guessed from the URDF"
    )
    backlash: float = setting(
        0.0175, "radians of play in a servo that reports only its position", 0.0, 0.1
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
        "seconds for which a goal may rely on the map that it was planned on",
        0.1,
        3600.0,
    )
    max_views: int = setting(
        14, "the most views that a camera on the hand is moved to before a goal is refused", 0, 100
    )
    look_timeout: float = setting(
        15.0, "seconds to wait for a scan that shows the object standing; 0: none", 0.0, 600.0
    )


@dataclass(frozen=True)
class ControllerSettings(Settings):
    trajectory_action: str = setting(
        "arm_controller/follow_joint_trajectory", "the arm's FollowJointTrajectory action"
    )
    gripper_action: str = setting(
        "gripper_controller/gripper_cmd",
        "the gripper's GripperCommand, ParallelGripperCommand or FollowJointTrajectory action",
    )
    gripper_effort: float = setting(
        25.0, "the effort that is sent with each gripper command", 0.0, 1000.0
    )
