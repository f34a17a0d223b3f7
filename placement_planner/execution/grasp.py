"""Where the object is in the hand: as the request says, as the scan shows, and as the hand allows."""

from dataclasses import replace

import numpy as np

from clutter_perception.geometry import inverse, rigid, transform_points
from clutter_perception.robot.description import Positions
from clutter_perception.robot.self_filter import on_robot
from clutter_perception.segmentation import Label
from placement_planner.execution.robot_model import RobotModel
from placement_planner.faults import Code, Fault
from placement_planner.motion.scan import SegmentedScan
from placement_planner.robot.held_object import HeldObject

GRASP_TOLERANCE = 0.008
"""Metres by which the fingers' gap may differ from the width that they are said to hold."""
EMPTY_GAP = 0.002
FARTHEST = 0.02
"""Metres from the fingers at which an object cannot be between them."""
OVERLAP = 0.004
"""Metres by which the object may seem to reach into the palm."""
BESIDE = 0.012
"""Metres beside the footprint within which a reading may be of the object."""
LONGEST_EXCESS, LEAST_EXCESS = 0.2, 0.012
"""Metres by which a scan may show the object to reach further than it is said to, and must."""
BREAK = 0.025
"""Metres without readings that end the object."""
FEWEST_READINGS = 12


def check_width(held: HeldObject, gap: float, shut: float) -> None:
    """Raises unless the fingers are as far apart as the object is wide. `shut` is their gap when
    they have closed on nothing."""
    request = held.request
    widest = request.grasp_width or 2 * request.footprint.half_sizes[1]
    narrowest = max(shut + EMPTY_GAP, (request.grasp_width or 0.0) - GRASP_TOLERANCE)
    if not narrowest < gap < widest + GRASP_TOLERANCE:
        sizes = f"its fingers are {1000 * gap:.0f} mm apart, and the object is {1000 * widest:.0f} mm wide"
        raise Fault(Code.NOT_HOLDING, f"the gripper does not hold this object: {sizes}")


def check_fit(robot_model: RobotModel, held: HeldObject, positions: Positions) -> None:
    """Raises unless the object is at the fingers and outside the rest of the hand."""
    tool = robot_model.tool_pose(positions)
    if held.distance(tool @ held.grasp, robot_model.spheres(positions)).min() > FARTHEST:
        raise Fault(
            Code.INVALID_REQUEST, "the object's pose in the tool frame is not where the fingers are"
        )
    if (overlap := -robot_model.hand.palm_distance(held)) > OVERLAP:
        raise Fault(
            Code.INVALID_REQUEST,
            f"the object would reach {1000 * overlap:.0f} mm into the palm; give its height and "
            "its object_pose, or hold it where the sensor sees it",
        )


def measured(robot_model: RobotModel, held: HeldObject, scan: SegmentedScan) -> HeldObject:
    """The object, lower in the hand or taller if the scan shows it to be.

    The hand hides much of it, so a scan can prove only that it reaches further than was said.
    """
    pose = robot_model.tool_pose(scan.positions) @ held.grasp
    height = held.request.height
    if not scan.segmentation.surfaces:
        return held
    surface = scan.segmentation.surfaces[0].transform_surface_to_cloud
    to_table = inverse(scan.transform_cloud_to_base @ surface)
    points, labels = scan.readings()
    bare = transform_points(to_table, points[labels == Label.SURFACE][::10])
    noise = 1.5 * float(np.median(np.abs(bare[:, 2]))) if len(bare) else 0.0
    local = transform_points(inverse(pose), points)
    is_in_column = held.beside(local) < BESIDE
    is_near = np.abs(local[:, 2] - height / 2) < height / 2 + LONGEST_EXCESS + BREAK
    near = np.flatnonzero(is_in_column & is_near)
    is_robot = on_robot(points[near], scan.origin, robot_model.spheres(scan.positions))
    heights = local[near[~is_robot], 2]
    above = _excess(heights - height, noise)
    below = _excess(-heights, noise)
    if abs((to_table @ pose)[2, 3] - below) < BREAK:  # What stands on the table is not held.
        below = 0.0
    if not below and not above:
        return held
    request = replace(held.request, height=height + above + (below if above else 0.0))
    grasp = held.grasp @ rigid(translation=(0.0, 0.0, -below))
    return replace(held, request=request, transform_object_to_tool=grasp)


def _excess(beyond: np.ndarray, noise: float) -> float:
    """How far an unbroken run of readings goes past one end of the object, if it ends in the air.

    Args:
        beyond: Each reading's metres past that end.
        noise: The readings' standard deviation, in metres.
    """
    run = np.append(0.0, np.sort(beyond[beyond > 0]))
    breaks = np.flatnonzero(np.diff(run) > BREAK)
    run = run[: breaks[0] + 1] if len(breaks) else run
    if (
        np.count_nonzero(run > LEAST_EXCESS + 2 * noise) < FEWEST_READINGS
        or run[-1] > LONGEST_EXCESS
    ):
        return 0.0
    return float(np.quantile(run, 0.97)) - noise
