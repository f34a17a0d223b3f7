"""RVL, the run-length and variable-length depth coding that compressedDepth offers beside PNG
(Wilson, 2017)."""

import numpy as np

from clutter_perception.errors import InputError
from clutter_perception.files.limits import MOST_POINTS


def decode_rvl(data: np.ndarray) -> np.ndarray:
    """The uint16 image of these bytes: columns, rows, then runs of (zeros, readings, each reading's
    change)."""
    words = data[: len(data) // 4 * 4].view("<u4")
    if len(words) < 3 or not 0 < int(words[0]) * int(words[1]) <= MOST_POINTS:
        raise InputError("the RVL depth image is empty, or its size is damaged")
    columns = int(words[0])
    rows = int(words[1])
    numbers = _read_numbers(words[2:])
    is_reading = np.zeros(rows * columns, bool)
    is_change = np.zeros(len(numbers), bool)
    pixel = index = 0
    while pixel < is_reading.size and index + 2 <= len(numbers):
        zeros, readings = numbers[index : index + 2].tolist()
        is_reading[pixel + zeros : pixel + zeros + readings] = True
        is_change[index + 2 : index + 2 + readings] = True
        pixel = pixel + zeros + readings
        index = index + 2 + readings
    if pixel != is_reading.size or index > len(numbers):
        raise InputError(
            f"the RVL depth image does not hold the {columns}x{rows} pixels that it claims"
        )
    changes = numbers[is_change]
    values = np.zeros(rows * columns, np.uint16)
    values[is_reading] = np.cumsum((changes >> 1) ^ -(changes & 1))
    return values.reshape(rows, columns)


def _read_numbers(words: np.ndarray) -> np.ndarray:
    """A number is nibbles of three bits, lowest first; the fourth bit says that another follows."""
    nibbles = ((words[:, None] >> np.arange(28, -1, -4)) & 15).reshape(-1)
    starts = np.flatnonzero(np.append(True, nibbles[:-1] < 8))
    places = np.arange(len(nibbles)) - np.repeat(starts, np.diff(starts, append=len(nibbles)))
    return np.add.reduceat((nibbles & 7) << np.minimum(3 * places, 30), starts)
