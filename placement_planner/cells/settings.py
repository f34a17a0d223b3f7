"""The tunables of the placement rules."""

from dataclasses import dataclass

from clutter_perception.settings import Settings, setting


@dataclass(frozen=True)
class PlannerSettings(Settings):
    policy: str = setting(
        "default",
        "'paper' applies only the three rules of Schuster et al., which are not safe",
        choices=("default", "paper"),
    )
    clutter_margin: float = setting(
        0.01, "metres of bare surface needed around the footprint", 0.0, 0.5
    )
    edge_margin: float = setting(
        0.03, "metres needed between the footprint and the table's edge", 0.0, 0.5
    )
    max_unevenness: float = setting(
        0.012, "metres that the smoothed surface may vary under the footprint", 0.001, 0.1
    )
    min_certainty: float = setting(
        0.7, "least probability of bare surface for a cell to count as free", 0.0, 1.0
    )
    headroom: float = setting(
        0.12,
        "metres of air needed over the object, for a hand from above; "
        "not on a shelf, nor when an arm checks its own way",
        0.0,
        1.0,
    )
    finger_room: float = setting(
        0.03, "metres that each open finger takes beside the object", 0.0, 0.3
    )
    finger_width: float = setting(0.03, "metres across a finger", 0.001, 0.3)
    finger_height: float = setting(0.02, "metres from the surface up to the fingertips", 0.0, 1.0)
    approach_height: float = setting(
        0.08, "metres over the surface at which the object is carried in", 0.01, 1.0
    )
    approach_length: float = setting(
        0.10, "metres of the way in that are checked even past the table's edge", 0.0, 1.0
    )
    robot_radius: float = setting(
        0.2, "metres around the robot in which what is seen is taken for the robot", 0.0, 2.0
    )
    reach: float = setting(
        0.0,
        "level metres from the base that the arm reaches; it is sent no cell beyond, "
        "and if large those at three quarters first; 0: unknown",
        0.0,
        10.0,
    )
    max_candidates: int = setting(30, "most spots to offer", 1, 1000)
