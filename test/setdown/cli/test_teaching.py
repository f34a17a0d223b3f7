"""`setdown enroll` from photographs, by pointing and from the robot's camera, and what it warns of."""

from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import cv2
import numpy as np
import pytest
from PIL import ExifTags, Image
from support.commands import run
from support.recognition import make_library, names_by_body, need_sam, need_weights, see, write_view

from clutter_perception.errors import InputError
from clutter_perception.messages.clouds import cloud_fields
from recognition.library import Library
from recognition.photographs import cutter
from recognition.recognizer import Recognizer, RecognizerSettings

THREE = ("crème box", 0.02, 0.13, 12), ("tea 1/2", 0.0, -0.02, 12), ("ball", 0.0, -0.15, 0)
TOUCHING = ("crème box", 0, 0, 0), ("ball", 0.02, 0, 0, 0.05), ("tea 1/2", 0, -0.095, 10)
CLOSE = slice(50, 250), slice(80, 320)


def save_as_a_phone_does(image, path):
    """On its side, with a note of the turn."""
    exif = Image.Exif()
    exif[ExifTags.Base.Orientation] = 6
    Image.fromarray(np.rot90(image)).save(path, exif=exif, quality=95)


def test_photographs_teach_a_name_and_the_first_sighting_its_size(tmp_path, capsys):
    need_weights(), need_sam()
    (tmp_path / "photos").mkdir()
    shots = [see(("crème box", 0, 0, degrees), seed=1)[0] for degrees in (0, 30)]
    for number, seen in enumerate(shots):
        save_as_a_phone_does(seen.frame.colors[CLOSE], tmp_path / "photos" / f"{number}.JPG")
    assert run("enroll", "box", "--objects", tmp_path / "library", tmp_path / "photos") == 0
    said = capsys.readouterr().out
    assert "2 views, no size" in said and cv2.imread(said.split()[-1]).any()
    library = Library(tmp_path / "library")
    for view, seen in zip(library.enrolments[0].views(), shots, strict=True):
        truth = (seen.instances == 2).astype(np.uint8)
        assert view.mask.sum() == pytest.approx(truth.sum(), rel=0.06)
        sides = cv2.boundingRect(view.mask.astype(np.uint8))[2:]
        assert sides == pytest.approx(cv2.boundingRect(truth)[2:], rel=0.05)
    with pytest.raises(InputError, match="no size yet"):
        library.size_of("box")
    with pytest.raises(InputError, match="only plain photographs"):
        Recognizer(RecognizerSettings(str(library.folder), "vfh"))

    seen, segmentation = see(*THREE)
    found = Recognizer(RecognizerSettings(str(library.folder))).recognize(seen.frame, segmentation)
    assert names_by_body(found, seen) == [(0, "box"), (1, None), (2, None)]
    assert Library(library.folder).size_of("box") == pytest.approx((0.13, 0.1, 0.05), abs=0.01)


def test_at_picks_one_of_several_that_touch(tmp_path, monkeypatch):
    need_weights(), need_sam()
    monkeypatch.setattr(cutter, "FOR_A_SCENE", cutter.FOR_A_PORTRAIT)
    seen, _ = see(*TOUCHING)
    y, x = np.argwhere(seen.instances == 3).mean(axis=0).astype(int)
    scan = write_view(tmp_path / "scan", seen)
    words = "--objects", tmp_path / "library", "--views-only", "--at", x, y
    assert run("enroll", "ball", scan, *words) == 0
    library = Library(tmp_path / "library")
    assert library.size_of("ball") == pytest.approx((0.08,) * 3, abs=0.025)
    (view,) = library.enrolments[0].views()
    assert view.mask.sum() == pytest.approx((seen.instances == 3).sum(), rel=0.1)


def test_at_is_in_the_pixels_of_a_large_photograph_and_size_is_kept(tmp_path, monkeypatch):
    need_sam()
    monkeypatch.setattr(cutter, "FOR_A_SCENE", cutter.FOR_A_PORTRAIT)
    seen, _ = see(*THREE)
    y, x = 8 * np.argwhere(seen.instances == 4).mean(axis=0).astype(int)
    save_as_a_phone_does(cv2.resize(seen.frame.colors, None, fx=8, fy=8), tmp_path / "all.jpg")
    words = "--objects", tmp_path / "library", "--views-only", "--size", 0.07, 0.08, 0.09
    assert run("enroll", "ball", tmp_path / "all.jpg", "--at", x, y, *words) == 0
    library = Library(tmp_path / "library")
    (view,) = library.enrolments[0].views()
    red, green, blue = view.image[view.mask].mean(axis=0)
    assert green > 1.5 * max(red, blue)
    assert library.size_of("ball") == (0.08, 0.07, 0.09)


def test_live_takes_the_segmenters_next_scan(ros, tmp_path, capsys):
    from sensor_msgs.msg import PointCloud2

    from clutter_perception.nodes.clutter_segmenter import ClutterSegmenter

    need_weights()
    words = "enroll", "tea", "--live", "--objects", tmp_path / "library", "--views-only"
    assert run(*words, "--timeout", 0.05) == 2
    assert "is clutter_segmenter running?" in capsys.readouterr().err
    ros.start(ClutterSegmenter)
    camera = ros.publisher(PointCloud2, "cloud")
    cloud = cloud_fields(replace(see(*THREE)[0].frame, stamp_ns=1, frame_id="camera"))
    with ThreadPoolExecutor(1) as beside:
        command = beside.submit(run, *words, "--timeout", 240)
        ros.wait(command.done, 250, each=lambda: ros.publish(camera, cloud))
    assert command.result() == 0
    size = Library(tmp_path / "library").size_of("tea")
    assert size == pytest.approx((0.09, 0.09, 0.11), abs=0.012)


def test_it_warns_of_a_look_alike_and_of_views_that_disagree(tmp_path, capsys):
    need_weights()
    library = make_library(tmp_path / "library").folder
    tea = write_view(tmp_path / "tea", see(("tea 1/2", 0, 0, 0), seed=1)[0])
    assert run("enroll", "coffee", tea, "--objects", library) == 0
    assert "'coffee' may be confused with 'tea 1/2'" in capsys.readouterr().err
    stranger = write_view(tmp_path / "stranger", see(("stranger", 0, 0, 0))[0])
    assert run("enroll", "board", stranger, "--objects", library) == 0
    assert "warning" not in capsys.readouterr().err
    assert run("enroll", "board", tea, "--objects", library, "--views-only") == 0
    assert "but it is said to be 0.1" in capsys.readouterr().err


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        ((), "or else --live"),
        (("a.jpg", "--live"), "or else --live"),
        (("a.jpg", "--size", 120, 60, 200), "must be in metres"),
        (("a.jpg", "--at", 64, 10), "outside the picture, which is 64x48"),
        (("a.jpg", "--at", 1, 1, "--at", 2, 2), "2 times for 1 views"),
        (("broken.jpg",), "broken.jpg is not a readable image"),
        (("b.heic",), "export it as JPEG"),
    ],
)
def test_bad_input_is_named_and_nothing_is_enrolled(tmp_path, capsys, monkeypatch, words, cause):
    monkeypatch.chdir(tmp_path)
    Image.new("RGB", (64, 48)).save("a.jpg")
    (tmp_path / "broken.jpg").write_bytes((tmp_path / "a.jpg").read_bytes()[:-40])
    (tmp_path / "b.heic").write_bytes(b"\0\0\0\x18ftypheic")
    assert run("enroll", "thing", *words, "--objects", "library") == 2
    assert cause in capsys.readouterr().err
    assert not (tmp_path / "library").exists()
