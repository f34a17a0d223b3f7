"""Builds `tabletop.cpp` against the system's PCL, and calls it."""

import ctypes
import hashlib
import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np

from clutter_perception.errors import SetdownError
from clutter_perception.files.atomic import replacing
from clutter_perception.frame import Frame
from setdown.bench.peers.job import GAP, TALLEST, THICKNESS, VOXEL

SOURCE = Path(__file__).with_name("tabletop.cpp")
MODULES = "pcl_segmentation", "pcl_surface"
FLAGS = "-std=c++17", "-O3", "-DNDEBUG", "-shared", "-fPIC", "-Wl,--as-needed"


class MissingPcl(SetdownError):
    """PCL's pipelines cannot be built on this machine."""


class Pcl:
    def __init__(self) -> None:
        if not (shutil.which("g++") and shutil.which("pkg-config")):
            raise MissingPcl(
                "there is no g++ or no pkg-config (sudo apt install g++ pkg-config libpcl-dev)"
            )
        self.version = _ask_pkg_config("--modversion")[0]
        self._label = ctypes.CDLL(str(_built(self.version))).label_tabletop
        floats, labels = (
            np.ctypeslib.ndpointer(kind, flags="C") for kind in (np.float32, np.uint8)
        )
        self._label.argtypes = floats, ctypes.c_int, ctypes.c_int, ctypes.c_bool, floats, labels
        self._label.restype = ctypes.c_double

    def label(self, frame: Frame, use_normals: bool) -> tuple[np.ndarray, dict[str, float]]:
        """The labels and the milliseconds. Only an organised frame can `use_normals`."""
        labels = np.zeros(frame.shape, np.uint8)
        job = np.array([VOXEL, THICKNESS, GAP, TALLEST], np.float32)
        points = np.ascontiguousarray(frame.points - frame.origin, np.float32)
        return labels, {
            "total": self._label(points, *np.atleast_2d(labels).shape, use_normals, job, labels)
        }


def _ask_pkg_config(*options: str) -> list[str]:
    answer = subprocess.run(["pkg-config", *options, *MODULES], capture_output=True, text=True)
    if answer.returncode:
        raise MissingPcl("pkg-config does not find PCL (sudo apt install libpcl-dev)")
    return answer.stdout.split()


def _built(version: str) -> Path:
    """The shared library, in the user's cache under a name that changes with all that it is made
    of."""
    options = [*FLAGS, *_ask_pkg_config("--cflags", "--libs")]
    digest = hashlib.sha256(
        SOURCE.read_bytes() + " ".join([version, *options]).encode()
    ).hexdigest()
    library = Path(
        os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache",
        "setdown",
        f"pcl-{digest[:16]}.so",
    )
    if not library.exists():
        print("Compiling PCL's pipelines, once; it takes about 20 s.", file=sys.stderr)
        with tempfile.TemporaryDirectory() as folder:
            made = Path(folder, library.name)
            compiler = subprocess.run(
                ["g++", SOURCE, "-o", made, *options], capture_output=True, text=True
            )
            if compiler.returncode:
                errors = (
                    line
                    for line in compiler.stderr.splitlines()
                    if "error" in line or "cannot find" in line
                )
                raise MissingPcl(
                    f"{SOURCE.name} does not compile with PCL {version}: {next(errors, 'g++ failed')}"
                )
            with replacing(library) as stream:
                stream.write(made.read_bytes())
    return library
