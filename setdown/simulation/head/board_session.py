"""A simulated calibration: a checkerboard shown to the head in several poses, and what the sensors make of it."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from scipy.spatial.transform import Rotation

from clutter_perception.calibration.board import Board
from clutter_perception.calibration.poses import nudges
from clutter_perception.camera import Camera
from clutter_perception.geometry import rigid, transform_points
from setdown.simulation.materials import Material
from setdown.simulation.meshes import sheet, turn
from setdown.simulation.scene import Body, Kind, Scene

TEXELS = 48
"""Along a square."""
TILTS = np.radians([(30, 0), (-25, 15), (0, 35), (10, -35), (-30, -15), (25, 25), (-5, 5), (30, -25), (-20, 30)])
"""About the board's x and y."""
TRANSFORM_BOARD_TO_TOOL = rigid(translation=(0.02, -0.03, 0.17)) @ turn("x", 1.4)
ARM_ERROR = np.repeat([0.0005, 0.0003], 3)
"""The standard deviation, in radians and metres, between where the tool is and where TF has it."""


@dataclass(frozen=True)
class Showing:
    scene: Scene
    transform_tool_to_world: np.ndarray
    """As an arm that holds the board would report it."""


def board_body(board: Board, transform_board_to_world: np.ndarray) -> Body:
    """With a white border of half a square."""
    is_light = np.indices((board.rows + 1, board.columns + 1)).sum(axis=0) % 2
    shades = np.pad(np.kron(25 + 210 * is_light, np.ones((TEXELS, TEXELS))), TEXELS // 2, constant_values=235)
    material = Material(texture=np.repeat(shades.astype(np.uint8)[..., None], 3, axis=2))
    pose = transform_board_to_world @ turn("x", np.pi)
    return Body(sheet(*(board.size + board.square)), material, pose, "checkerboard", Kind.BACKGROUND)


def board_poses(
    board: Board, camera: Camera, distances: tuple[float, float], rng: np.random.Generator
) -> Iterator[np.ndarray]:
    """Transforms from the board to the camera, without end: tilted each way in turn, anywhere in the image."""
    outline = np.array([(x, y, 0) for x in (-0.5, 0.5) for y in (-0.5, 0.5)]) * np.append(board.size + board.square, 0)
    count = 0
    while True:
        angles = np.append(TILTS[count % len(TILTS)] + rng.normal(0, 0.05, 2), rng.normal(0, 0.25))
        position = rng.uniform(*distances) * np.append(rng.uniform(-1, 1, 2) * (0.5, 0.35), 1)
        pose = rigid(Rotation.from_euler("xyz", angles).as_matrix(), position)
        if np.isfinite(camera.project(transform_points(pose, 1.05 * outline))).all():
            count += 1
            yield pose


def show(room: Scene, board: Board, transform_board_to_world: np.ndarray, rng: np.random.Generator) -> Showing:
    tool = transform_board_to_world @ np.linalg.inv(TRANSFORM_BOARD_TO_TOOL) @ nudges(rng.normal(0, ARM_ERROR))[0]
    return Showing(room.with_bodies([board_body(board, transform_board_to_world)]), tool)
