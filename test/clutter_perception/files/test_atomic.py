import signal
import subprocess
import sys

import numpy as np
import pytest
from support.disk import files_limited_to

from clutter_perception.camera import Camera
from clutter_perception.classifier.model import Model
from clutter_perception.paper.model import PaperModel
from recognition.library import Library
from recognition.view import View

KILLED_MIDWAY = """
import pathlib, signal, sys
from clutter_perception.files.atomic import replacing
with replacing(pathlib.Path(sys.argv[1])) as stream:
    stream.write(bytes(100_000))
    signal.raise_signal(signal.SIGKILL)
"""


def test_a_kill_in_the_middle_of_a_write_leaves_the_old_file(tmp_path):
    path = tmp_path / "model.npz"
    path.write_bytes(b"old")
    assert subprocess.run([sys.executable, "-c", KILLED_MIDWAY, path]).returncode == -signal.SIGKILL
    assert path.read_bytes() == b"old"


@pytest.mark.parametrize("shipped", [Model.load, PaperModel.shipped])
def test_a_full_disk_leaves_the_old_model(tmp_path, shipped):
    path, model = tmp_path / "model.npz", shipped()
    path.write_bytes(b"old")
    with files_limited_to(1000), pytest.raises(OSError, match="too large"):
        model.save(path)
    assert [file.read_bytes() for file in tmp_path.iterdir()] == [b"old"]


def test_a_full_disk_leaves_the_old_library(tmp_path):
    def view(points):
        image, camera = np.ones((6, 8, 3), np.uint8), Camera(8, 6, 9.0, 9.0, 4.0, 3.0)
        return View(
            image,
            np.ones((6, 8), bool),
            np.ones((points, 3), np.float32),
            camera,
            np.array([0, -1.0, 0]),
        )

    library, size = Library(tmp_path, create=True), (0.1, 0.05, 0.2)
    library.add("mug", [view(5)], size)
    with files_limited_to(1000), pytest.raises(OSError, match="too large"):
        library.add("mug", [view(500)], size, replace=True)
    assert [len(each.views()[0].points) for each in Library(tmp_path).enrolments] == [5]
