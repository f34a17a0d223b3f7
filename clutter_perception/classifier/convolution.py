"""The network's arithmetic, forward and backward.

A map is a float32 image (rows + 2, columns + 2, channels) with a border of zeros. Weights are
(side, side, inputs, outputs), with a side of 1 or 3, an even number of inputs and a multiple of 16
outputs.
"""

import numpy as np

from clutter_perception.classifier.lanes import WIDTH, add_scaled, load, store
from clutter_perception.compiled import in_halves, kernel

TILE = 6
"""Sums that are built at once. With AVX2 they fill twelve of the sixteen registers."""
STRETCH = 128
"""Pixels whose gradient is summed at a time, so that they stay in the nearest cache."""
WORTH_SHARING = 5_000_000
"""Multiplications. Fewer are done before another thread has woken."""
LINEAR = np.float32(-np.inf)
RECTIFIED = np.float32(0)


def convolve(
    image: np.ndarray, weights: np.ndarray, biases: np.ndarray, least: np.float32
) -> np.ndarray:
    """For a map of at least 2 x 2. Results below `least` are raised to it."""
    rows, columns, _ = image.shape
    result = np.empty((rows, columns, len(biases)), np.float32)
    work, firsts = (
        (_mix_rows, np.arange(1, rows - 1))
        if len(weights) == 1
        else (_pair_rows, np.arange(1, rows - 1, 2))
    )
    if rows > 6 and rows * columns * weights.size > WORTH_SHARING:
        in_halves(work, [firsts], image, weights, biases, least, result)
    else:
        work(firsts, image, weights, biases, least, result)
    clear_border(result)
    return result


@kernel
def _mix_rows(
    rows: np.ndarray,
    image: np.ndarray,
    weights: np.ndarray,
    biases: np.ndarray,
    least: np.float32,
    result: np.ndarray,
) -> None:
    """With 1 x 1 weights, these rows are swept as one long row, which leaves rubbish in the
    border."""
    first = rows[0]
    end = rows[-1] + 1
    _sweep(
        image[first:end].reshape(-1),
        image.shape[2],
        weights.ravel(),
        biases,
        least,
        result[first:end].reshape(-1),
    )


@kernel
def _pair_rows(
    rows: np.ndarray,
    image: np.ndarray,
    weights: np.ndarray,
    biases: np.ndarray,
    least: np.float32,
    result: np.ndarray,
) -> None:
    """With 3 x 3 weights, each of these rows and the next: four sweeps for six, by Winograd's F(2,
    3)."""
    (height, columns, inputs) = image.shape
    outputs = len(biases)
    source = image.reshape(height, -1)
    target = result.reshape(height, -1)
    taps = weights.reshape(3, -1)
    half = np.float32(0.5)
    unbiased = np.zeros_like(biases)
    pixels = max(columns - 2, TILE)
    plus = half * (taps[0] + taps[2] + taps[1])
    minus = half * (taps[0] + taps[2] - taps[1])
    line = np.zeros((pixels + 2) * inputs, np.float32)
    sums = np.empty((4, pixels * outputs), np.float32)
    a, b, c, d = sums[0], sums[1], sums[2], sums[3]
    for row in rows:
        above = source[row - 1]
        upper = source[row]
        lower = source[row + 1]
        below = source[min(row + 2, height - 1)]
        _sweep(_blend(above, -1, lower, line), inputs, taps[0], unbiased, LINEAR, a)
        _sweep(_blend(upper, 1, lower, line), inputs, plus, biases, LINEAR, b)
        _sweep(_blend(lower, -1, upper, line), inputs, minus, unbiased, LINEAR, c)
        _sweep(_blend(upper, -1, below, line), inputs, taps[2], unbiased, LINEAR, d)
        first = target[row, outputs:-outputs]
        second = target[row + 1, outputs:-outputs]
        for index in range(len(first)):
            first[index] = max(a[index] + b[index] + c[index], least)
        for index in range(len(second)):
            second[index] = max(b[index] - c[index] - d[index], least)


@kernel
def _blend(first: np.ndarray, sign: int, second: np.ndarray, line: np.ndarray) -> np.ndarray:
    for index in range(len(first)):
        line[index] = first[index] + np.float32(sign) * second[index]
    return line


@kernel
def _sweep(
    source: np.ndarray,
    inputs: int,
    taps: np.ndarray,
    biases: np.ndarray,
    least: np.float32,
    target: np.ndarray,
) -> None:
    """Slides one row of weights along one row of pixels. All the arrays are flat."""
    outputs = len(biases)
    pixels = len(target) // outputs
    span = len(taps) // outputs
    assert pixels >= TILE and len(source) == (pixels - 1) * inputs + span and outputs % WIDTH == 0
    for start in range(0, pixels, TILE):
        pixel = min(start, pixels - TILE)
        for output in range(0, outputs, WIDTH):
            a = b = c = d = e = f = load(biases, output)
            tap = output
            for at in range(pixel * inputs, pixel * inputs + span):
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
def add_weight_gradient(image: np.ndarray, gradients_out: np.ndarray, gradient: np.ndarray) -> None:
    """For 3 x 3 weights, given the loss's slope at each of the outputs."""
    rows, columns, inputs = image.shape
    outputs = gradients_out.shape[2]
    source = image.reshape(-1)
    wanted = gradients_out.reshape(-1)
    target = gradient.reshape(-1)
    end = (rows - 1) * columns - 1
    for start in range(columns + 1, end, STRETCH):
        for tap in range(0, 9 * inputs, TILE):
            row, along = divmod(tap, 3 * inputs)
            for output in range(0, outputs, WIDTH):
                to = tap * outputs + output
                a = load(target, to)
                b = load(target, to + outputs)
                c = load(target, to + 2 * outputs)
                d = load(target, to + 3 * outputs)
                e = load(target, to + 4 * outputs)
                f = load(target, to + 5 * outputs)
                for pixel in range(start, min(start + STRETCH, end)):
                    lanes = load(wanted, pixel * outputs + output)
                    at = (pixel + (row - 1) * columns - 1) * inputs + along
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
        upper = image[2 * row - 1]
        lower = image[2 * row]
        means = result[row]
        for column in range(1, len(means) - 1):
            left = 2 * column - 1
            right = 2 * column
            for channel in range(channels):
                total = (
                    upper[left, channel]
                    + upper[right, channel]
                    + lower[left, channel]
                    + lower[right, channel]
                )
                means[column, channel] = np.float32(0.25) * total
    return result


@kernel
def add_doubled(fine: np.ndarray, coarse: np.ndarray, weight: np.float32) -> np.ndarray:
    """A map, plus one of half its size."""
    rows, columns, channels = fine.shape
    result = np.empty_like(fine)
    for row in range(1, rows - 1):
        own = fine[row]
        other = coarse[(row + 1) // 2]
        sums = result[row]
        for column in range(1, columns - 1):
            for channel in range(channels):
                sums[column, channel] = (
                    own[column, channel] + weight * other[(column + 1) // 2, channel]
                )
    clear_border(result)
    return result


@kernel
def mask_gradients(
    gradients_out: np.ndarray, values: np.ndarray, least: np.float32, bias_gradient: np.ndarray
) -> np.ndarray:
    """The slopes where the values were not cut off at `least`. Their sums are added to the biases'
    gradient."""
    given = gradients_out.reshape(-1)
    results = values.reshape(-1)
    outputs = len(bias_gradient)
    passed = np.empty_like(given)
    for index in range(len(given)):
        passed[index] = given[index] * np.float32(results[index] > least)
    one = np.ones(1, np.float32)
    for output in range(0, outputs, WIDTH):
        total = load(bias_gradient, output)
        for index in range(output, len(passed), outputs):
            total = add_scaled(one, 0, load(passed, index), total)
        store(bias_gradient, output, total, LINEAR)
    return passed.reshape(gradients_out.shape)
