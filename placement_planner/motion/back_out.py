"""Lifting an object that may be touching something, as after a fault in the descent."""

import numpy as np

from clutter_perception.geometry import inverse
from placement_planner.faults import Code, Fault
from placement_planner.motion.cartesian_path import CartesianPath
from placement_planner.motion.settings import read_boxes
from placement_planner.motion.validity import ValidityChecker
from placement_planner.motion.voxel_map import enters_boxes


def back_out_line(
    checker: ValidityChecker,
    start: np.ndarray,
    spot: np.ndarray,
    hovers: tuple[float, ...],
    window: float,
) -> np.ndarray:
    """The line straight up to a hover's height, if the object starts lower. Else the start alone.

    Args:
        checker: The arm and the scene.
        start: The arm's configuration.
        spot: A pose on the surface.
        hovers: The metres over it at which a descent may start, highest first.
        window: The metres by which it may be higher or lower than it was seen.
    """
    body = checker.carrying
    lift = checker.object_lift
    if parts := body.touching(start):
        raise Fault(
            Code.NOT_READY,
            f"where the arm stands, {parts}; if it is built so, allow the pair in the SRDF",
        )
    # The arm hides the table under the object, so the scan cannot tell whether it stands there.
    height = (inverse(spot) @ checker.chain.tool_pose(start) @ checker.held.grasp)[2, 3]
    is_clear = checker.is_clear(body, start, lift)
    is_low = -window - lift < height < hovers[0] - 0.002
    if is_clear and not is_low:
        return start[None]
    for hover in hovers:
        line = lift_line(checker, start, spot[:3, 2] * (hover - min(height, 0.0)))
        if line is not None and checker.is_clear(body, line[-1], lift):
            return line
    if is_clear and abs(height) > lift:
        return start[None]
    raise Fault(
        Code.UNREACHABLE,
        "the arm cannot back out: it is in a keep-out box, or too near to something in the scan",
    )


def lift_line(checker: ValidityChecker, start: np.ndarray, shift: np.ndarray) -> np.ndarray | None:
    """A straight line that enters no keep-out box. Parts that start too near to something in the
    scan may stay so for three quarters of it; the others must keep clear."""
    body = checker.carrying
    voxel_map = checker.voxel_map
    line = CartesianPath.solve(checker.chain, start, shift)
    if line is None or any(body.touching(joints) for joints in line.configurations):
        return None
    spheres = body.spheres(line.configurations)
    if enters_boxes(spheres[1:].reshape(-1, 4), read_boxes(checker.settings.keep_out), 0.0):
        return None
    lifts = np.full(len(body.owners), -np.inf)
    is_free = [not voxel_map.is_blocked(sphere.reshape(1, 1, 4), lifts) for sphere in spheres[0]]
    for checked in (spheres[:, is_free], spheres[len(spheres) * 3 // 4 :]):
        if voxel_map.is_blocked(np.ascontiguousarray(checked), lifts):
            return None
    return line.configurations
