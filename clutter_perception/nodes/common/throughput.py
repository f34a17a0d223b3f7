"""Settings of the process, without which clouds do not pass between nodes at camera rate."""

import ctypes
import os
import shutil
from pathlib import Path

import cv2
from threadpoolctl import threadpool_limits

from clutter_perception.compiled import ONE_CORE

PROFILE = Path(__file__).with_name("fastdds.xml")
PROFILE_VARIABLES = "FASTRTPS_DEFAULT_PROFILES_FILE", "FASTDDS_DEFAULT_PROFILES_FILE"
MEGABYTE = 1 << 20
M_TRIM_THRESHOLD, M_MMAP_THRESHOLD, M_ARENA_MAX = -1, -3, -8
"""From glibc's malloc.h."""


def widen_shared_memory() -> None:
    """To be called before ROS starts. A user's own profile wins, and a container's 64 MB is left
    alone."""
    has_profile = (
        any(name in os.environ for name in PROFILE_VARIABLES)
        or Path("DEFAULT_FASTRTPS_PROFILES.xml").exists()
    )
    if not has_profile and shutil.disk_usage("/dev/shm").free > 256 * MEGABYTE:
        os.environ[PROFILE_VARIABLES[0]] = str(PROFILE)


def keep_freed_memory() -> None:
    """For the nodes that stream images. glibc hands a cloud's memory back to the kernel, and
    faulting it in again costs twice what copying it does."""
    mallopt = ctypes.CDLL(None).mallopt
    mallopt(M_MMAP_THRESHOLD, 32 * MEGABYTE)
    mallopt(M_TRIM_THRESHOLD, 128 * MEGABYTE)
    mallopt(M_ARENA_MAX, 1)


def return_freed_memory() -> None:
    """After slow work that leaves the heap full of holes too small for a cloud."""
    ctypes.CDLL(None).malloc_trim(0)


def stop_blas_spinning() -> None:
    """Between small products, NumPy's other threads spin on the cores that the next node needs."""
    threadpool_limits(1, "blas")


def stop_opencv_spinning() -> None:
    """For a node that runs at camera rate: on its small grids, OpenCV's other threads only wait,
    and they spin too."""
    cv2.setNumThreads(1)


def share_cores() -> None:
    """For the segmenter and the planner. With a core each and none to spare, halving their kernels
    only delays them."""
    stop_opencv_spinning()
    if len(os.sched_getaffinity(0)) <= 2:
        ONE_CORE.set()
