"""Forward and inverse kinematics of a serial chain, compiled. `Chain` describes the arrays."""

import numpy as np

from clutter_perception.compiled import kernel

TOLERANCE = 2e-6
"""Metres, and radians times `LEVER`."""
LEVER = 0.3
"""The metres that count as much as one radian."""
STEPS = 60
LONGEST_STEP = 0.7
"""Radians, for any joint."""
NEAR_ENOUGH = 3e-4
"""Metres by which a chain that lacks a freedom may miss a place, to lean less."""


@kernel
def forward(
    offsets: np.ndarray, twists: np.ndarray, joints: np.ndarray, frames: np.ndarray
) -> None:
    """Fills `frames` with each joint's pose and the tool's."""
    for index in range(len(offsets)):
        frame = frames[index]
        offset = offsets[index]
        for row in range(4):
            for column in range(4):
                total = offset[row, column] if index == 0 else 0.0
                for inner in range(4 if index else 0):
                    total += frames[index - 1, row, inner] * offset[inner, column]
                frame[row, column] = total
        if index == len(joints):
            break
        twist = twists[index]
        value = joints[index]
        x, y, z = twist[3], twist[4], twist[5]
        sine, cosine = (np.sin(value), np.cos(value)) if x * x + y * y + z * z > 0.5 else (0.0, 1.0)
        for row in range(3):
            a, b, c = frame[row, 0], frame[row, 1], frame[row, 2]
            along = (a * x + b * y + c * z) * (1 - cosine)
            frame[row, 0] = a * cosine + (b * z - c * y) * sine + x * along
            frame[row, 1] = b * cosine + (c * x - a * z) * sine + y * along
            frame[row, 2] = c * cosine + (a * y - b * x) * sine + z * along
            frame[row, 3] += (a * twist[0] + b * twist[1] + c * twist[2]) * value


@kernel
def tool_poses(offsets: np.ndarray, twists: np.ndarray, configurations: np.ndarray) -> np.ndarray:
    frames = np.empty_like(offsets)
    poses = np.empty((len(configurations), 4, 4))
    for step in range(len(configurations)):
        forward(offsets, twists, configurations[step], frames)
        for index in range(16):
            poses[step, index // 4, index % 4] = frames[-1, index // 4, index % 4]
    return poses


@kernel
def inverse(
    offsets: np.ndarray,
    twists: np.ndarray,
    limits: np.ndarray,
    target: np.ndarray,
    joints: np.ndarray,
    restarts: int,
    seed: int,
    free_axis: np.ndarray,
    slack: float,
) -> bool:
    """Damped least squares from `joints`, which it overwrites, and then from random
    configurations.

    A turn about `free_axis`, a unit vector or zero, is no error. Where no step helps any more, an
    error of under `slack` radians is accepted.
    """
    count = len(joints)
    frames = np.empty_like(offsets)
    jacobian = np.empty((count, 6))
    normal = np.empty((6, 7))
    error = np.empty(6)
    step = np.empty(count)
    state = seed % 2147483646 + 1
    is_free = _length(free_axis, 0) > 0
    for _ in range(restarts + 1):
        before = np.inf
        for iteration in range(STEPS):
            forward(offsets, twists, joints, frames)
            size = _pose_error(frames[count], target, error)
            if is_free:
                size = _lean_error(frames[count], target, free_axis, error)
            if size < TOLERANCE:
                return True
            if iteration % 6 == 0:
                if size > 0.9 * before:
                    if _length(error, 0) < NEAR_ENOUGH and _length(error, 3) < LEVER * slack:
                        return True
                    break
                before = size
            fill_jacobian(frames, twists, jacobian)
            if is_free:
                _ignore_turn(jacobian, free_axis)
            _limited_step(jacobian, error, 0.1 * size * size + 1e-10, joints, limits, normal, step)
        for index in range(count):
            state = state * 48271 % 2147483647
            low = limits[0, index] if limits[0, index] > -np.inf else -np.pi
            high = limits[1, index] if limits[1, index] < np.inf else np.pi
            joints[index] = low + (high - low) * state / 2147483647
    return False


@kernel
def _pose_error(pose: np.ndarray, target: np.ndarray, error: np.ndarray) -> float:
    """Fills `error` with the shift and the weighted turn from pose to target, and returns its
    length."""
    trace = 0.0
    for row in range(3):
        after = (row + 1) % 3
        last = (row + 2) % 3
        error[row] = target[row, 3] - pose[row, 3]
        error[3 + row] = 0.0
        for column in range(3):
            trace += pose[row, column] * target[row, column]
            error[3 + row] += (
                pose[after, column] * target[last, column]
                - pose[last, column] * target[after, column]
            )
    twice_sine = np.sqrt(error[3] ** 2 + error[4] ** 2 + error[5] ** 2)
    angle = np.arctan2(twice_sine, trace - 1)
    for row in range(3, 6):
        error[row] = LEVER * angle * (error[row] / twice_sine if twice_sine > 1e-12 else 0.5)
    return np.sqrt(error[0] ** 2 + error[1] ** 2 + error[2] ** 2 + (LEVER * angle) ** 2)


@kernel
def _length(values: np.ndarray, first: int) -> float:
    return np.sqrt(values[first] ** 2 + values[first + 1] ** 2 + values[first + 2] ** 2)


@kernel
def _lean_error(pose: np.ndarray, target: np.ndarray, axis: np.ndarray, error: np.ndarray) -> float:
    """Replaces the turn in `error` by the least that tilts the pose as the target is tilted from
    `axis`, and returns the error's length."""
    x = 0.0
    y = 0.0
    z = 0.0
    for column in range(3):
        share = 0.0
        for row in range(3):
            share += target[row, column] * axis[row]
        x += pose[0, column] * share
        y += pose[1, column] * share
        z += pose[2, column] * share
    error[3] = y * axis[2] - z * axis[1]
    error[4] = z * axis[0] - x * axis[2]
    error[5] = x * axis[1] - y * axis[0]
    sine = _length(error, 3)
    angle = np.arctan2(sine, x * axis[0] + y * axis[1] + z * axis[2])
    for row in range(3, 6):
        error[row] = LEVER * angle * (error[row] / sine if sine > 1e-12 else 0.5)
    return np.sqrt(_length(error, 0) ** 2 + (LEVER * angle) ** 2)


@kernel
def _ignore_turn(jacobian: np.ndarray, axis: np.ndarray) -> None:
    for line in jacobian:
        about = line[3] * axis[0] + line[4] * axis[1] + line[5] * axis[2]
        for row in range(3):
            line[3 + row] -= about * axis[row]


@kernel
def fill_jacobian(frames: np.ndarray, twists: np.ndarray, jacobian: np.ndarray) -> None:
    """One row for each joint."""
    tool = frames[len(twists)]
    for index in range(len(twists)):
        frame = frames[index]
        twist = twists[index]
        line = jacobian[index]
        for row in range(3):
            line[row] = (
                frame[row, 0] * twist[0] + frame[row, 1] * twist[1] + frame[row, 2] * twist[2]
            )
            line[3 + row] = (
                frame[row, 0] * twist[3] + frame[row, 1] * twist[4] + frame[row, 2] * twist[5]
            )
        for row in range(3):
            after = (row + 1) % 3
            last = (row + 2) % 3
            line[row] += line[3 + after] * (tool[last, 3] - frame[last, 3])
            line[row] -= line[3 + last] * (tool[after, 3] - frame[after, 3])
        for row in range(3, 6):
            line[row] *= LEVER


@kernel
def _limited_step(
    jacobian: np.ndarray,
    error: np.ndarray,
    damping: float,
    joints: np.ndarray,
    limits: np.ndarray,
    normal: np.ndarray,
    step: np.ndarray,
) -> None:
    """Moves the joints. One that presses against its limit is frozen, and the others make up for
    it."""
    frozen = True
    longest = 0.0
    while frozen:
        _damped_step(jacobian, error, damping, normal, step)
        frozen = False
        longest = LONGEST_STEP
        for index in range(len(joints)):
            value = joints[index]
            if (value <= limits[0, index] and step[index] < 0) or (
                value >= limits[1, index] and step[index] > 0
            ):
                for row in range(6):
                    jacobian[index, row] = 0.0
                frozen = True
            longest = max(longest, abs(step[index]))
    for index in range(len(joints)):
        moved = joints[index] + step[index] * LONGEST_STEP / longest
        joints[index] = min(max(moved, limits[0, index]), limits[1, index])


@kernel
def _damped_step(
    jacobian: np.ndarray, error: np.ndarray, damping: float, normal: np.ndarray, step: np.ndarray
) -> None:
    """The normal equations are positive definite, so elimination needs no pivots."""
    for row in range(6):
        normal[row, 6] = error[row]
        for column in range(6):
            normal[row, column] = damping if row == column else 0.0
            for index in range(len(step)):
                normal[row, column] += jacobian[index, row] * jacobian[index, column]
    for pivot in range(6):
        for row in range(6):
            factor = 0.0 if row == pivot else normal[row, pivot] / normal[pivot, pivot]
            for column in range(pivot, 7):
                normal[row, column] -= factor * normal[pivot, column]
    for index in range(len(step)):
        step[index] = 0.0
        for row in range(6):
            step[index] += jacobian[index, row] * normal[row, 6] / normal[row, row]
