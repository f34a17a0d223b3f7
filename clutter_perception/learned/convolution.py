"""The network's arithmetic, forward and backward.

A map is a float32 image (rows + 2, columns + 2, channels) with a border of zeros. Weights are
(side, side, inputs, outputs), with a side of 1 or 3, an even number of inputs and a multiple of 16 outputs.
"""

import numpy as np

from clutter_perception.compiled import in_halves, kernel
from clutter_perception.learned.lanes import WIDTH, add_scaled, load, store

TILE = 6
"""Sums that are built at once. With AVX2 they fill twelve of the sixteen registers."""
STRETCH = 128
"""Pixels whose gradient is summed at a time, so that they stay in the nearest cache."""
WORTH_SHARING = 5_000_000
"""Multiplications. Fewer are done before another thread has woken."""
LINEAR, RECTIFIED = np.float32(-np.inf), np.float32(0)


def convolve(image: np.ndarray, weights: np.ndarray, biases: np.ndarray, least: np.float32) -> np.ndarray:
    """For a map of at least 2 x 2. Results below `least` are raised to it."""
    rows, columns, _ = image.shape
    result = np.empty((rows, columns, len(biases)), np.float32)
    if rows > 6 and rows * columns * weights.size > WORTH_SHARING:
        in_halves(_convolve, [np.arange(1, rows - 1)], image, weights, biases, least, result)
    else:
        _convolve(np.arange(1, rows - 1), image, weights, biases, least, result)
    clear_border(result)
    return result


@kernel
def _convolve(
    rows: np.ndarray, image: np.ndarray, weights: np.ndarray, biases: np.ndarray, least: np.float32, result: np.ndarray
) -> None:
    """These rows are swept as one long row, which leaves rubbish in the border."""
    (_, columns, inputs), side, outputs = image.shape, len(weights), len(biases)
    source, taps, target = image.reshape(-1), weights.reshape(-1), result.reshape(-1)
    first, end = rows[0] * columns + 1, (rows[-1] + 1) * columns - 1
    assert end - first >= TILE and weights.shape == (side, side, inputs, outputs) and outputs % WIDTH == 0
    for start in range(first, end, TILE):
        pixel = min(start, end - TILE)
        for output in range(0, outputs, WIDTH):
            a = b = c = d = e = f = load(biases, output)
            tap = output
            for row in range(side):
                begin = (pixel + (row - side // 2) * columns - side // 2) * inputs
                for at in range(begin, begin + side * inputs):
                    lanes = load(taps, tap)
                    tap += outputs
                    a = add_scaled(source, at, lanes, a)
                    b = add_scaled(source, at + inputs, lanes, b)
                    c = add_scaled(source, at + 2 * inputs, lanes, c)
                    d = add_scaled(source, at + 3 * inputs, lanes, d)
                    e = add_scaled(source, at + 4 * inputs, lanes, e)
                    f = add_scaled(source, at + 5 * inputs, lanes, f)
            for step, total in enumerate((a, b, c, d, e, f)):
                store(target, (pixel + step) * outputs + output, total, least)


@kernel
def add_weight_gradient(image: np.ndarray, slopes: np.ndarray, gradient: np.ndarray) -> None:
    """For 3 x 3 weights, given the loss's slope at each of the outputs."""
    rows, columns, inputs = image.shape
    outputs = slopes.shape[2]
    source, wanted, target = image.reshape(-1), slopes.reshape(-1), gradient.reshape(-1)
    end = (rows - 1) * columns - 1
    for start in range(columns + 1, end, STRETCH):
        for tap in range(0, 9 * inputs, TILE):
            row, along = divmod(tap, 3 * inputs)
            for output in range(0, outputs, WIDTH):
                to = tap * outputs + output
                a, b, c = load(target, to), load(target, to + outputs), load(target, to + 2 * outputs)
                d, e, f = load(target, to + 3 * outputs), load(target, to + 4 * outputs), load(target, to + 5 * outputs)
                for pixel in range(start, min(start + STRETCH, end)):
                    lanes, at = (
                        load(wanted, pixel * outputs + output),
                        (pixel + (row - 1) * columns - 1) * inputs + along,
                    )
                    a = add_scaled(source, at, lanes, a)
                    b = add_scaled(source, at + 1, lanes, b)
                    c = add_scaled(source, at + 2, lanes, c)
                    d = add_scaled(source, at + 3, lanes, d)
                    e = add_scaled(source, at + 4, lanes, e)
                    f = add_scaled(source, at + 5, lanes, f)
                for step, total in enumerate((a, b, c, d, e, f)):
                    store(target, to + step * outputs, total, LINEAR)


@kernel
def clear_border(image: np.ndarray) -> None:
    image[0] = image[-1] = 0
    image[:, 0] = image[:, -1] = 0


@kernel
def halve(image: np.ndarray) -> np.ndarray:
    """The mean of each 2 x 2 pixels."""
    rows, columns, channels = image.shape
    result = np.zeros(((rows + 3) // 2, (columns + 3) // 2, channels), np.float32)
    for row in range(1, len(result) - 1):
        upper, lower, means = image[2 * row - 1], image[2 * row], result[row]
        for column in range(1, len(means) - 1):
            left, right = 2 * column - 1, 2 * column
            for channel in range(channels):
                total = upper[left, channel] + upper[right, channel] + lower[left, channel] + lower[right, channel]
                means[column, channel] = np.float32(0.25) * total
    return result


@kernel
def add_doubled(fine: np.ndarray, coarse: np.ndarray, weight: np.float32) -> np.ndarray:
    """A map, plus one of half its size."""
    rows, columns, channels = fine.shape
    result = np.empty_like(fine)
    for row in range(1, rows - 1):
        own, other, sums = fine[row], coarse[(row + 1) // 2], result[row]
        for column in range(1, columns - 1):
            for channel in range(channels):
                sums[column, channel] = own[column, channel] + weight * other[(column + 1) // 2, channel]
    clear_border(result)
    return result


@kernel
def stop_slopes(slopes: np.ndarray, values: np.ndarray, least: np.float32, bias_gradient: np.ndarray) -> np.ndarray:
    """The slopes where the values were not cut off at `least`. Their sums are added to the biases' gradient."""
    given, results, outputs = slopes.reshape(-1), values.reshape(-1), len(bias_gradient)
    passed = np.empty_like(given)
    for index in range(len(given)):
        passed[index] = given[index] * np.float32(results[index] > least)
    one = np.ones(1, np.float32)
    for output in range(0, outputs, WIDTH):
        total = load(bias_gradient, output)
        for index in range(output, len(passed), outputs):
            total = add_scaled(one, 0, load(passed, index), total)
        store(bias_gradient, output, total, LINEAR)
    return passed.reshape(slopes.shape)
