"""Text and numbers on a picture, placed so that none covers another."""

from collections.abc import Sequence

import cv2
import numpy as np

Color = tuple[int, int, int]

BEST = (255, 230, 0)
WHITE = (255, 255, 255)
INK = (30, 30, 30)
FONT = cv2.FONT_HERSHEY_SIMPLEX
FONT_SCALE = 0.45
BADGE_RADIUS = 10
"""Pixels."""


def text_width(text: str) -> int:
    return cv2.getTextSize(text, FONT, FONT_SCALE, 1)[0][0]


def write(picture: np.ndarray, text: str, left: float, middle: float, color: Color = WHITE) -> None:
    """`left` is the text's first column, and `middle` its middle row."""
    corner = round(left), round(middle + 5)
    cv2.putText(picture, text, corner, FONT, FONT_SCALE, color, 1, cv2.LINE_AA)


def number_spots(picture: np.ndarray, spots: Sequence[np.ndarray]) -> None:
    """Puts a dot on each spot (column, row), tied by a line to its number, from 1. A spot that is
    NaN is passed over."""
    shown = {rank: spot for rank, spot in enumerate(spots, 1) if np.isfinite(spot).all()}
    badges = place_badges(list(shown.values()), picture.shape[1::-1])
    for color, thickness in ((INK, 3), (WHITE, 1)):
        for spot, badge in zip(shown.values(), badges, strict=True):
            cv2.line(picture, _pixel(spot), _pixel(badge), color, thickness, cv2.LINE_AA)
            cv2.circle(picture, _pixel(spot), 2 + thickness // 2, color, -1, cv2.LINE_AA)
    for rank, badge in zip(shown, badges, strict=True):
        color = BEST if rank == 1 else WHITE
        cv2.circle(picture, _pixel(badge), BADGE_RADIUS, color, -1, cv2.LINE_AA)
        cv2.circle(picture, _pixel(badge), BADGE_RADIUS, INK, 1, cv2.LINE_AA)
        write(picture, str(rank), badge[0] - text_width(str(rank)) / 2, badge[1], INK)


def place_badges(spots: Sequence[np.ndarray], size: tuple[int, ...]) -> list[np.ndarray]:
    """For each spot in turn, the nearest place in the picture that is clear of every spot and of
    the badges before it."""
    turns = np.linspace(0, 2 * np.pi, 24, endpoint=False)
    ring = BADGE_RADIUS * np.column_stack([np.sin(turns), -np.cos(turns)])
    offsets = np.vstack([step * ring for step in np.arange(2.5, 12)])
    badges: list[np.ndarray] = []
    for spot in spots:
        places = np.clip(spot + offsets, BADGE_RADIUS, np.array(size) - BADGE_RADIUS - 1)
        gaps = np.linalg.norm(places[:, None] - np.array([*spots, *badges]), axis=-1)
        badges.append(places[np.argmax((gaps > 2.2 * BADGE_RADIUS).all(axis=1))])
    return badges


def _pixel(place: np.ndarray) -> tuple[int, int]:
    return round(place[0]), round(place[1])
