"""The picture of a plan's cells from above, with its legend."""

import cv2
import numpy as np

from clutter_perception.geometry import inverse, transform_points
from clutter_perception.segmentation import LABEL_COLORS, Label
from placement_planner.plan import CELL, Plan, TableMap
from setdown.output.marks import INK, WHITE, number_spots, text_width, write
from setdown.output.pictures import SHOWN_CANDIDATES

WIDTH, HEIGHT = 640, 480
"""Pixels of the map, without the legend under it."""
MARGIN = 36
LINE = 22
"""Pixels from one line of the legend to the next."""
ROBOT = (255, 120, 255)
KINDS = {
    "bare, but ruled out": (170, 170, 170),
    "clutter": tuple(LABEL_COLORS[Label.CLUTTER].tolist()),
    "table, not seen": (85, 85, 85),
    "off the table": INK,
}
SCALE_LENGTHS = (200, 100, 50, 20, 10, 5, 2)
"""Centimetres."""


def score_picture(plan: Plan, robot: np.ndarray, robot_name: str = "robot") -> np.ndarray:
    """An RGB picture, with the sensor toward its foot.

    Args:
        plan: Its cells are drawn, and its best spots numbered.
        robot: The place to mark, in the cloud's frame.
        robot_name: What to call that place.
    """
    picture = np.full((HEIGHT + 3 * LINE + 12, WIDTH, 3), INK, np.uint8)
    if plan.table_map is None or plan.scores is None:
        text = "no cell was scored"
        write(picture, text, (WIDTH - text_width(text)) / 2, len(picture) / 2)
        return picture
    view = picture[:HEIGHT]
    cells = _color_cells(plan.table_map, plan.scores)
    # The map has a wide border, which is mostly empty.
    first_y, first_x, across, along = cv2.boundingRect((cells != INK).any(axis=2).view(np.uint8))
    cells = cells[first_x : first_x + max(along, 1), first_y : first_y + max(across, 1)]
    zoom = float(min((np.array([HEIGHT, WIDTH]) - 2 * MARGIN) / cells.shape[:2]))
    rows, columns = np.maximum(np.rint(zoom * np.array(cells.shape[:2])), 1).astype(int)
    top = (HEIGHT - rows) // 2
    left = (WIDTH - columns) // 2
    view[top : top + rows, left : left + columns] = cv2.resize(
        np.ascontiguousarray(cells[::-1, ::-1]),
        (columns, rows),
        interpolation=cv2.INTER_NEAREST_EXACT,
    )
    transform_cloud_to_grid = inverse(plan.table_map.transform_grid_to_cloud)

    def to_pixel(point: np.ndarray) -> np.ndarray:
        x, y, _ = transform_points(transform_cloud_to_grid, point) / CELL
        return np.array([left + columns - zoom * (y - first_y), top + rows - zoom * (x - first_x)])

    _mark_robot(view, to_pixel(robot), robot_name, zoom)
    number_spots(view, [to_pixel(one.position) for one in plan.candidates[:SHOWN_CANDIDATES]])
    _draw_legend(picture[HEIGHT:], plan.scores, zoom)
    return picture


def _color_cells(table_map: TableMap, scores: np.ndarray) -> np.ndarray:
    ruled_out, clutter, unseen, elsewhere = KINDS.values()
    cells = np.full((*scores.shape, 3), elsewhere, np.uint8)
    cells[table_map.table] = unseen
    cells[table_map.bare] = ruled_out
    cells[table_map.clutter] = clutter
    cells[scores > 0] = _shades(scores / max(scores.max(), 1e-9))[scores > 0]
    return cells


def _shades(shares: np.ndarray) -> np.ndarray:
    return cv2.applyColorMap((255 * shares).astype(np.uint8), cv2.COLORMAP_VIRIDIS)[..., ::-1]


def _mark_robot(view: np.ndarray, pixel: np.ndarray, name: str, zoom: float) -> None:
    """A diamond; or, if the place is past the picture's edge, an arrow toward it and its distance."""
    middle = np.array([WIDTH, HEIGHT]) / 2
    offset = pixel - middle
    beyond = max((np.abs(offset) / (middle - MARGIN / 2)).max(), 1)
    mark = middle + offset / beyond
    tip = round(mark[0]), round(mark[1])
    if beyond == 1:
        cv2.drawMarker(view, tip, INK, cv2.MARKER_DIAMOND, 14, 6, cv2.LINE_AA)
        cv2.drawMarker(view, tip, ROBOT, cv2.MARKER_DIAMOND, 14, 2, cv2.LINE_AA)
    else:
        tail = mark - 22 * offset / np.linalg.norm(offset)
        cv2.arrowedLine(view, (round(tail[0]), round(tail[1])), tip, ROBOT, 2, cv2.LINE_AA, 0, 0.4)
        name += f", {np.linalg.norm(pixel - mark) * CELL / zoom:.2f} m farther"
    left = mark[0] + 26 if mark[0] < 0.7 * WIDTH else mark[0] - 26 - text_width(name)
    corners = (round(left - 4), tip[1] - 9), (round(left + text_width(name) + 4), tip[1] + 9)
    cv2.rectangle(view, *corners, INK, -1)
    write(view, name, left, mark[1], ROBOT)


def _draw_legend(legend: np.ndarray, scores: np.ndarray, zoom: float) -> None:
    legend[0] = 85
    first, second, third = (6 + LINE // 2 + line * LINE for line in range(3))
    for index, (name, color) in enumerate(KINDS.items()):
        left = 12 + 175 * (index // 2)
        middle = (second, third)[index % 2]
        legend[middle - 7 : middle + 7, left : left + 14] = 120
        legend[middle - 6 : middle + 6, left + 1 : left + 13] = color
        write(legend, name, left + 22, middle)
    if scores.any():
        write(legend, "safe, with a score of 0", 12, first)
        legend[first - 7 : first + 7, 187:307] = _shades(np.linspace(0, 1, 120)[None])
        write(legend, f"to {scores.max():.2f}", 313, first)
    else:
        write(legend, "no cell is safe", 12, first)
    write(legend, "1, 2, ...: the best spots", 420, first)
    write(legend, "1 cm cells, from above", 420, second)
    length = next((one for one in SCALE_LENGTHS if one * zoom <= 140), 1)
    end = 420 + round(length * zoom)
    legend[third - 1 : third + 1, 420:end] = WHITE
    legend[third - 5 : third + 5, [420, end - 1]] = WHITE
    write(legend, f"{length} cm", end + 8, third)
