"""The motion and the force, recorded from the physics and shown in the report."""

from pathlib import Path
from typing import Any

import numpy as np
from jinja2 import Environment, FileSystemLoader, StrictUndefined

from clutter_perception.frame import Frame
from clutter_perception.geometry import inverse, transform_points
from placement_planner.faults import Phase
from setdown.simulation.nodes.simulated_robot import SimulatedRobot
from setdown.simulation.robot.description import SENSOR

TICKS_A_PICTURE = 8
MOST_POINTS, VIEW = 14_000, 1.1
"""So many points of the scan are shown, within so many metres of the arm's base."""
PARTED = 0.001
"""Metres by which the gap has widened when the object counts as released."""


class Animation:
    def __init__(self, robot: SimulatedRobot) -> None:
        self._robot = robot
        self._world = robot.world
        self._began = robot.drives.time
        self._to_base = inverse(robot.room.stage.transform_base_to_world)
        self._closed = robot.world.gap
        self._pictures: list[list[list[int]]] = []
        self._trace: list[tuple[float, float, float]] = []
        self.phases: dict[str, float] = {}
        """The second at which each began."""
        self.released_at: float | None = None

    def record(self, phase: Phase) -> None:
        """After each tick."""
        world = self._world
        moment = round(self._robot.drives.time - self._began, 2)
        if phase != Phase.IDLE:
            self.phases.setdefault(phase.name.lower(), moment)
        if self.released_at is None and world.gap > self._closed + PARTED:
            self.released_at = moment
        if len(self._trace) % TICKS_A_PICTURE == 0:
            self._pictures.append(
                [_thousandths((self._to_base @ pose)[:3].ravel()) for pose in world.poses()]
            )
        upward = world.pose_of(SENSOR)[2, :3] @ self._robot.wrench[:3]
        self._trace.append((moment, float(upward), world.contact_force))

    def html(
        self, clouds: list[tuple[Frame, np.ndarray]], names: list[tuple[str, np.ndarray]]
    ) -> str:
        """`clouds` are the scans, each with its `transform_cloud_to_base`. `names` are of the objects
        that were recognized, with their places in the first one's frame."""
        trace = np.array(self._trace)
        tared = np.abs(trace[:, 0] - self.phases.get("descend", 0.0) - 0.1) <= 0.1
        trace[:, 1] -= trace[tared, 1].mean()
        animation = {
            "period": TICKS_A_PICTURE * 0.01,
            "pictures": self._pictures,
            "bodies": [
                {
                    "vertices": _thousandths(np.unique(body.mesh.vertices.round(3), axis=0)),
                    "color": body.material.color,
                }
                for body in self._world.bodies()
            ],
            "names": [
                [name, _thousandths(transform_points(clouds[0][1], place))] for name, place in names
            ],
            "trace": trace.round(2).tolist(),
            "phases": list(self.phases.items()),
            "bearing": float(np.arctan2(*(self._to_base @ self._world.thing_pose)[1::-1, 3])),
            "has_wrench": self._world.hardware.source == "wrench",
            "release": self.released_at,
            **_backdrop(clouds),
        }
        templates = Environment(
            loader=FileSystemLoader(Path(__file__).parent),
            autoescape=True,
            undefined=StrictUndefined,
        )
        return templates.get_template("animation.html").render(
            animation=animation, peak=trace[:, 2].max()
        )


def _backdrop(clouds: list[tuple[Frame, np.ndarray]]) -> dict[str, Any]:
    points = np.vstack([transform_points(pose, one.points.reshape(-1, 3)) for one, pose in clouds])
    near = np.flatnonzero((np.linalg.norm(points, axis=1) < VIEW) & (points[:, 2] > 0))
    near = np.random.default_rng(0).permutation(near)[:MOST_POINTS]
    paints = [
        np.zeros_like(one.points, np.uint8) if one.colors is None else one.colors
        for one, _ in clouds
    ]
    colors = np.vstack([paint.reshape(-1, 3) for paint in paints])[near]
    return {
        "points": _thousandths(points[near]),
        "colors": np.where(colors.sum(axis=1, keepdims=True), colors, 110).tolist(),
    }


def _thousandths(values: np.ndarray) -> Any:
    return np.rint(1000 * values).astype(int).tolist()
