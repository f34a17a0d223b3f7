"""Simulated calibration bags: an arm shows a checkerboard to the head, or a wrist camera to a
checkerboard."""

from collections.abc import Iterator
from itertools import islice
from pathlib import Path

import numpy as np
from scipy.spatial.transform import Rotation
from tqdm import tqdm

from clutter_perception.calibration.board import Board
from clutter_perception.calibration.poses import nudges
from clutter_perception.camera import Camera
from clutter_perception.geometry import inverse, rigid, transform_points
from clutter_perception.messages.basics import SECOND
from setdown.bags.writer import BagWriter
from setdown.simulation.color_camera import photograph
from setdown.simulation.head.recorder import record, shot, write
from setdown.simulation.head.rig import START_NS, HeadRig
from setdown.simulation.materials import Material
from setdown.simulation.meshes import sheet, turn
from setdown.simulation.scene import Body, Kind, Scene

BOARD = Board(9, 6, 0.035)
"""Fits on A3."""
TEXELS = 48
"""Along a square."""
DISTANCES = (0.28, 0.5)
TILTS = np.radians(
    [(30, 0), (-25, 15), (0, 35), (10, -35), (-30, -15), (25, 25), (-5, 5), (30, -25), (-20, 30)]
)
"""About the board's x and y."""
TRANSFORM_BOARD_TO_TOOL = rigid(translation=(0.02, -0.03, 0.17)) @ turn("x", 1.4)
TRANSFORM_WRIST_CAMERA_TO_TOOL = (
    rigid(translation=(0.03, -0.07, 0.04)) @ turn("x", -0.2) @ turn("z", 0.1)
)
ARM_ERROR = np.repeat([0.0005, 0.0003], 3)
"""The standard deviation, in radians and metres, between where the tool is and where TF has it."""


def board_body(board: Board, transform_board_to_world: np.ndarray) -> Body:
    """With a white border of half a square."""
    is_light = np.indices((board.rows + 1, board.columns + 1)).sum(axis=0) % 2
    shades = np.pad(
        np.kron(25 + 210 * is_light, np.ones((TEXELS, TEXELS))), TEXELS // 2, constant_values=235
    )
    material = Material(texture=np.repeat(shades.astype(np.uint8)[..., None], 3, axis=2))
    pose = transform_board_to_world @ turn("x", np.pi)
    return Body(
        sheet(*(board.size + board.square)), material, pose, "checkerboard", Kind.BACKGROUND
    )


def board_poses(camera: Camera, rng: np.random.Generator) -> Iterator[np.ndarray]:
    """Transforms from the board to the camera, without end: tilted each way in turn, anywhere in
    the image."""
    outline = np.array([(x, y, 0) for x in (-1, 1) for y in (-1, 1)]) * np.append(
        BOARD.size / 2 + BOARD.square, 0
    )
    count = 0
    while True:
        angles = np.append(TILTS[count % len(TILTS)] + rng.normal(0, 0.05, 2), rng.normal(0, 0.25))
        position = rng.uniform(*DISTANCES) * np.append(rng.uniform(-1, 1, 2) * (0.5, 0.35), 1)
        pose = rigid(Rotation.from_euler("xyz", angles).as_matrix(), position)
        if np.isfinite(camera.project(transform_points(pose, outline))).all():
            count += 1
            yield pose


def record_gripper_session(
    folder: Path, rig: HeadRig, room: Scene, poses: int, seconds: float, rng: np.random.Generator
) -> None:
    """The board is held for `seconds` in each pose. The bag has no camera_info, and no TF for the
    camera."""
    head = rig.head
    with BagWriter(folder) as bag:
        for pose in tqdm(
            islice(board_poses(head.design.camera, rng), poses),
            "board",
            poses,
            leave=False,
            delay=1,
        ):
            board = head.transform_camera_to_world(rig.now_ns) @ pose
            tool = _as_reported(board @ inverse(TRANSFORM_BOARD_TO_TOOL), rng)
            record(bag, rig, room.with_bodies([board_body(BOARD, board)]), seconds, tool)


def record_wrist_session(
    folder: Path, camera: Camera, poses: int, rng: np.random.Generator
) -> None:
    """The board lies still, and the camera goes round it."""
    board = rigid(translation=(0.6, 0.1, 0.75)) @ turn("x", np.pi)
    bench = Body(
        sheet(4, 4), Material((0.6, 0.5, 0.4)), rigid(translation=board[:3, 3] - (0, 0, 0.005))
    )
    scene = Scene([bench, board_body(BOARD, board)])
    with BagWriter(folder) as bag:
        for count, pose in enumerate(islice(board_poses(camera, rng), poses)):
            transform_camera_to_world = board @ inverse(pose)
            tool = _as_reported(
                transform_camera_to_world @ inverse(TRANSFORM_WRIST_CAMERA_TO_TOOL), rng
            )
            image = photograph(scene, camera, transform_camera_to_world, rng).image
            write(bag, shot(image, START_NS + 2 * count * SECOND, tool))


def _as_reported(transform_tool_to_world: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    return transform_tool_to_world @ nudges(rng.normal(0, ARM_ERROR))[0]
