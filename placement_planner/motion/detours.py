"""The paths over a table that a person would try first: up, drawn in, across and down."""

from collections.abc import Iterator, Sequence

import numpy as np

from clutter_perception.geometry import rigid, unit
from placement_planner.motion.rrt import RrtConnect

DRAWN_IN = (0.3, 0.17)
"""Level metres from the shoulder to the tool of an arm that is drawn in."""
FULL_REACH = 0.85
"""Metres. A shorter arm draws in by as much less."""
LEAST_MOVE = 0.03
LIFT_STEP = 0.01
"""Metres. Lifts are rounded up to it, so that paths to several spots share their first segment."""


def detours(
    rrt: RrtConnect, start: np.ndarray, end: np.ndarray, rises: Sequence[float]
) -> Iterator[list[np.ndarray]]:
    """The stops between two configurations, for a crossing at each of `rises` metres over the end,
    in that order."""
    first, last = rrt.chain.tool_pose(np.array([start, end]))
    radii = np.multiply(DRAWN_IN, min(rrt.chain.reach / FULL_REACH, 1.0))
    for rise in rises:
        if rise < LEAST_MOVE:
            yield []
            continue
        lift = max(rise - rrt.up @ (first - last)[:3, 3], LEAST_MOVE)
        lift = LIFT_STEP * np.ceil(lift / LIFT_STEP)
        above = _stop(rrt, end, rise)
        if above is not None:
            yield [above]
            if (lifted := _stop(rrt, start, lift)) is not None:
                yield [lifted, above]
        crossings = []
        for radius in radii:
            if (after := _stop(rrt, end, rise, radius)) is not None:
                before = _stop(rrt, start, lift, radius)
                crossings += [[after]] if before is None else [[after], [before, after]]
        if above is not None:
            yield from ([*stops, above] for stops in crossings)
        yield from crossings


def _stop(
    rrt: RrtConnect, joints: np.ndarray, rise: float, radius: float | None = None
) -> np.ndarray | None:
    """The configuration with the tool so much higher, and drawn in to a radius; None if that is not
    free."""
    pose = rrt.chain.tool_pose(joints)
    shift = rise * rrt.up
    if radius is not None:
        outward = rrt.outward(pose)
        shift = shift - unit(outward) * max(np.linalg.norm(outward) - radius, LEAST_MOVE)
    stop = rrt.chain.solve(rigid(translation=shift) @ pose, joints)
    return stop if stop is not None and rrt.is_free(stop[None]) else None
