"""What is printed on paper, packaging and devices: uint8 RGB textures that multiply a body's
colour."""

from collections.abc import Callable
from functools import lru_cache

import cv2
import numpy as np

from setdown.simulation.contents import palette
from setdown.simulation.noise import smooth_noise

EDITIONS = 96
"""How many different prints of each design there are."""
LETTERS = np.array(list("abcdefghiklmnoprstuvwy    AEHKMRST0123"))
Design = Callable[[np.random.Generator], np.ndarray]


def printed(rng: np.random.Generator, design: Design) -> np.ndarray:
    return _edition(design, int(rng.integers(EDITIONS)))


@lru_cache(maxsize=1024)
def _edition(design: Design, number: int) -> np.ndarray:
    return design(np.random.default_rng(number))


def document(rng: np.random.Generator) -> np.ndarray:
    """Paragraphs, with the odd figure."""
    page = np.full((300, 212, 3), 255, np.uint8)
    margin = int(rng.integers(14, 32))
    pitch = int(rng.integers(4, 9))
    ink = int(rng.integers(40, 190))
    for row in range(margin, int(rng.integers(80, 300 - margin)), pitch):
        if rng.random() < 0.85:
            end = 212 - margin if rng.random() < 0.7 else int(rng.integers(60, 180))
            page[row : row + pitch // 2, margin:end] = np.where(
                rng.random((end - margin, 1)) < 0.75, ink, 255
            )
    if rng.random() < 0.4:
        _paste_picture(rng, page, 0.5)
    return page


def handwriting(rng: np.random.Generator) -> np.ndarray:
    page = np.full((300, 212, 3), 255, np.uint8)
    if rng.random() < 0.5:
        page[30::9] = (205, 215, 235)
    for row in range(40, int(rng.integers(50, 280)), 18):
        _write(
            rng,
            page,
            (int(rng.integers(10, 50)), row),
            0.4,
            np.array([0.15, 0.17, 0.4]),
            int(rng.integers(4, 22)),
        )
    return page


def diagram(rng: np.random.Generator) -> np.ndarray:
    """Bold shapes amid wide white margins."""
    page = np.full((300, 212, 3), 255, np.uint8)
    cells = int(rng.integers(3, 10))
    side = int(rng.integers(60, 160))
    ink = palette.black(rng) if rng.random() < 0.7 else palette.vivid(rng)
    blocks = (
        cv2.resize(rng.random((cells, cells)), (side, side), interpolation=cv2.INTER_NEAREST) < 0.6
    )
    page[150 - side // 2 :, 106 - side // 2 :][:side, :side][blocks] = 255 * ink
    _write(rng, page, (40, 280), 0.35, ink, 14)
    return page


def cover(rng: np.random.Generator) -> np.ndarray:
    """A magazine, a book or a package: a ground, bands, pictures and lettering."""
    image = np.empty((256, 256, 3), np.uint8)
    image[:] = 255 * palette.product_color(rng)
    for _ in range(rng.integers(0, 3)):
        row = rng.integers(256)
        image[row : row + rng.integers(10, 90)] = 255 * palette.product_color(rng)
    for _ in range(rng.integers(0, 3)):
        _paste_picture(rng, image, 0.95)
    for _ in range(rng.integers(0, 3)):
        center = rng.integers(30, 226, 2).tolist()
        axes = rng.integers(10, 60, 2).tolist()
        cv2.ellipse(
            image,
            center,
            axes,
            0,
            0,
            360,
            (255 * palette.product_color(rng)).tolist(),
            -1,
            cv2.LINE_AA,
        )
    for _ in range(rng.integers(1, 7)):
        start = (int(rng.integers(5, 110)), int(rng.integers(25, 250)))
        _write(rng, image, start, rng.choice([0.4, 0.6, 1.0, 1.5]), palette.product_color(rng), 9)
    return image


def newsprint(rng: np.random.Generator) -> np.ndarray:
    """Narrow columns of small type, with headlines and pictures."""
    page = np.full((420, 300, 3), 255, np.uint8)
    pitch = int(rng.integers(3, 7))
    ink = rng.integers(40, 170)
    page[10:-10:pitch, 8:-8] = np.where(
        rng.random((len(page[10:-10:pitch]), 284, 1)) < 0.75, ink, 255
    )
    for column in range(0, 300, int(rng.integers(45, 150))):
        page[:, column : column + 6] = 255
    for _ in range(rng.integers(0, 4)):
        _paste_picture(rng, page, 0.45)
    for row in rng.integers(25, 400, rng.integers(0, 5)).tolist():
        page[row - 20 : row + 6] = 255
        _write(rng, page, (10, row), rng.uniform(0.4, 0.9), palette.black(rng), 18)
    return page


def markers(rng: np.random.Generator) -> np.ndarray:
    """Square fiducials with white margins, as a lab prints them."""
    count = int(rng.integers(1, 5))
    margin = int(rng.integers(1, 6))
    codes = np.pad(rng.random((count, count, 5, 5)) < 0.5, [(0, 0), (0, 0), (1, 1), (1, 1)])
    framed = np.pad(codes, [(0, 0), (0, 0)] + [(margin, margin)] * 2, constant_values=True)
    page = np.where(np.hstack(list(np.hstack(list(framed)))), 255, 35).astype(np.uint8)
    return np.dstack([cv2.resize(page, (256, 256), interpolation=cv2.INTER_NEAREST)] * 3)


def keys(rng: np.random.Generator) -> np.ndarray:
    image = np.full((110, 330, 3), rng.integers(170, 256), np.uint8)
    face = int(rng.integers(190, 256))
    gap = int(rng.integers(60, 150))
    image[8:-10, 8:-10] = gap
    for row, column in np.ndindex(6, 21):
        key = image[10 + 15 * row :, 10 + 15 * column :][:12, :12]
        key[:] = face
        key[3:6, 3:6] = 255 if face < 225 else 120
    return image


def _paste_picture(rng: np.random.Generator, image: np.ndarray, largest: float) -> None:
    rows, columns = (int(size * rng.uniform(0.25, largest)) for size in image.shape[:2])
    top = rng.integers(image.shape[0] - rows)
    left = rng.integers(image.shape[1] - columns)
    field = smooth_noise(rng, (rows, columns), 40) + 0.5 * smooth_noise(rng, (rows, columns), 9)
    colors = np.array([palette.product_color(rng) for _ in range(5)])
    channels = [np.interp(field, np.linspace(-2, 2, 5), values) for values in colors.T]
    image[top : top + rows, left : left + columns] = 255 * np.dstack(channels)


def _write(
    rng: np.random.Generator,
    image: np.ndarray,
    start: tuple[int, int],
    scale: float,
    ink: np.ndarray,
    length: int,
) -> None:
    words = "".join(rng.choice(LETTERS, length))
    font = int(rng.choice([0, 2, 3]))
    cv2.putText(
        image,
        words,
        start,
        font,
        scale,
        (255 * ink).tolist(),
        max(1, round(2 * scale)),
        cv2.LINE_AA,
    )
