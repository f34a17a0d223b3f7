"""A picture by which to judge a calibration."""

import cv2
import numpy as np

from clutter_perception.calibration.board import Board
from clutter_perception.calibration.board_search import View
from clutter_perception.calibration.poses import evenly
from clutter_perception.calibration.procedure import CalibrationResult
from clutter_perception.calibration.recording import Recording
from clutter_perception.camera import Camera
from clutter_perception.geometry import inverse, transform_points

TILES = 6
COLUMNS = 3
TILE_WIDTH = 640
NEAR_BOARD = 0.04
GREEN = (0, 220, 0)
RED = (255, 0, 0)
ORANGE = (255, 140, 0)


def draw_overlay(recording: Recording, outcome: CalibrationResult) -> np.ndarray:
    """Some views: green rings where corners were found, red dots where the lens puts them, and in
    orange the LIDAR's points in the board's plane, which should cover the board and end at its
    edges."""
    views = {one.view.sighting: one.view for one in outcome.lidar.boards} if outcome.lidar else {}
    seen = [index for index, one in enumerate(recording.sightings) if one.pixels is not None]
    tiles = []
    for index in evenly(list(views) or seen, TILES):
        sighting = recording.sightings[index]
        camera = outcome.camera
        assert sighting.pixels is not None
        scale = TILE_WIDTH / camera.width
        tile = cv2.resize(sighting.image, None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA)
        if outcome.lidar:
            scanned = _scanned(
                recording.board, views[index], outcome.lidar.transform_camera_to_cloud, camera
            )
            _dots(tile, scanned, scale, ORANGE, 0, -1)
        corners = transform_points(
            recording.board.pose(sighting.pixels, camera), recording.board.corners
        )
        _dots(tile, sighting.pixels, scale, GREEN, 4, 1)
        _dots(tile, camera.project(corners), scale, RED, 1, -1)
        tiles.append(tile)
    tiles += [np.zeros_like(tiles[0])] * (-len(tiles) % COLUMNS)
    return np.vstack(
        [np.hstack(tiles[start : start + COLUMNS]) for start in range(0, len(tiles), COLUMNS)]
    )


def _scanned(
    board: Board, view: View, transform_camera_to_cloud: np.ndarray, camera: Camera
) -> np.ndarray:
    points = transform_points(
        inverse(transform_camera_to_cloud), view.clouds[0].points.reshape(-1, 3)
    )
    local = transform_points(inverse(view.transform_board_to_camera), points)
    return camera.project(points[(np.abs(local) < (*board.size, NEAR_BOARD)).all(axis=1)])


def _dots(
    tile: np.ndarray,
    pixels: np.ndarray,
    scale: float,
    color: tuple[int, ...],
    radius: int,
    width: int,
) -> None:
    for column, row in (
        np.rint((pixels[np.isfinite(pixels[:, 0])] + 0.5) * scale - 0.5).astype(int).tolist()
    ):
        cv2.circle(tile, (column, row), radius, color, width)
