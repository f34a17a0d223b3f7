"""From the range image's cells back to the points."""

import cv2
import numpy as np

from clutter_perception.classifier.tabletop import Tabletop
from clutter_perception.compiled import in_halves, kernel
from clutter_perception.segmentation import Label
from clutter_perception.surfaces.outlines import depth_inside
from clutter_perception.surfaces.support_planes import SupportPlane

COLOR_SPREAD = 12.0
"""Levels of RGB within which a point resembles a cell."""
BEHIND = 0.25
"""Metres past the surface's outline at which a ray through something on it may reach its plane."""
SLOTS = 16
"""For the nine cells around one, as a whole number of vector registers."""


def label_points(
    top: Tabletop, bare: np.ndarray, standing: np.ndarray, mirroring: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Each point's label and probability of being bare, from each cell's.

    `bare` is a cell's probability, `standing` whether what is not bare there is on the surface, and
    `mirroring` whether its readings beneath the surface are of a shiny thing on it.

    Where neighbouring cells disagree, a point sides with those that it resembles in colour and
    height, which puts the border on the pixel where it belongs and keeps a cable thinner than a
    cell.
    """
    spread = np.float32(0.001 + 2 * top.noise)
    cells = cv2.merge([bare, top.near, top.height / spread, top.color / np.float32(COLOR_SPREAD)])
    labels = np.zeros(len(top.point_heights), np.uint8)
    probability = np.zeros_like(top.point_heights)
    of_points = (
        top.range_image.cell_of_point,
        top.point_heights,
        top.point_colors,
        top.photographed,
        labels,
        probability,
    )
    in_halves(
        _label,
        of_points,
        *_borders(cells),
        top.gates.ravel(),
        standing.ravel(),
        mirroring.ravel(),
        spread,
    )
    return labels, probability


@kernel
def _borders(cells: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each cell's probability, or where a neighbour is on the other side of one half, -1 less its
    row in the second array. That has, of the cells around it, the probabilities, weights, heights,
    reds, greens and blues."""
    rows, columns = cells.shape[:2]
    sides = np.zeros((rows + 2, columns + 2), np.uint8)
    for row in range(rows):
        for column in range(columns):
            sides[row + 1, column + 1] = (cells[row, column, 1] > 0) * (
                1 + (cells[row, column, 0] >= 0.5)
            )
    agreed = np.empty((rows, columns), np.float32)
    count = 0
    for row in range(rows):
        for column in range(columns):
            around = 0
            for down in range(3):
                for across in range(3):
                    around |= sides[row + down, column + across]
            is_border = around & (2 - (cells[row, column, 0] >= 0.5)) != 0
            count += is_border
            agreed[row, column] = -count if is_border else cells[row, column, 0]
    borders = np.zeros((count, 6, SLOTS), np.float32)
    for row, column in zip(*np.nonzero(agreed < 0)):  # noqa: B905
        border = int(-1 - agreed[row, column])
        for slot in range(9):
            i = row + slot // 3 - 1
            j = column + slot % 3 - 1
            if sides[i + 1, j + 1]:
                for measure in range(6):
                    borders[border, measure, slot] = cells[i, j, measure]
                borders[border, 1, slot] = 6 if slot == 4 else 1
    return agreed.ravel(), borders


@kernel
def _label(
    cell_of_point: np.ndarray,
    heights: np.ndarray,
    colors: np.ndarray,
    photographed: np.ndarray,
    labels: np.ndarray,
    probability: np.ndarray,
    agreed: np.ndarray,
    borders: np.ndarray,
    gates: np.ndarray,
    standing: np.ndarray,
    mirroring: np.ndarray,
    height_spread: np.float32,
) -> None:
    red = green = blue = np.float32(0)
    for index in range(len(heights)):
        cell = np.uint32(cell_of_point[index])
        height = heights[index]
        if cell_of_point[index] < 0:
            continue
        if height < -gates[cell]:
            labels[index] = Label.CLUTTER if mirroring[cell] else Label.BACKGROUND
            continue
        bare = np.float32(0)
        if len(photographed) and not photographed[index]:
            if height < min(height_spread, gates[cell]):
                continue
        elif height <= gates[cell]:
            bare = agreed[cell]
            if bare < 0:
                if len(colors):
                    scale = np.float32(1 / COLOR_SPREAD)
                    red = scale * colors[index, 0]
                    green = scale * colors[index, 1]
                    blue = scale * colors[index, 2]
                border = np.uint32(np.float32(-1) - bare)
                rise = height / height_spread
                bare = total = np.float32(0)
                for slot in range(borders.shape[2]):
                    unlike = np.float32(1) + (rise - borders[border, 2, slot]) ** 2
                    unlike += (red - borders[border, 3, slot]) ** 2 + (
                        green - borders[border, 4, slot]
                    ) ** 2
                    unlike += (blue - borders[border, 5, slot]) ** 2
                    weight = borders[border, 1, slot] / (unlike * unlike)
                    bare += weight * borders[border, 0, slot]
                    total += weight
                bare /= total
        probability[index] = bare
        if bare >= 0.5:
            labels[index] = Label.SURFACE
        elif standing[cell]:
            labels[index] = Label.CLUTTER


def find_mirroring(top: Tabletop, level: SupportPlane, is_thing: np.ndarray) -> np.ndarray:
    """bool: the cells that read beneath the surface, though the picture shows a thing on it.

    A screen or a glazed bowl mirrors the room, and the depth is that of the mirror image.
    """
    cells = np.flatnonzero((top.below > 0) & is_thing)
    places = level.local(top.range_image.points.reshape(-1, 3)[cells])
    eye = level.local(top.range_image.origin)
    x, y, _ = eye + (places - eye) * eye[2] / (eye[2] - places[2])
    mirroring = np.zeros(top.below.shape, bool)
    mirroring.put(cells[depth_inside(level.hull, x, y) > -BEHIND], True)
    return mirroring
