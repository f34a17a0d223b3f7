import json
from dataclasses import replace

import cv2
import numpy as np
import pytest
import trimesh
from PIL import Image
from support import recognition
from support.commands import run
from support.recognition import BODIES, make_library, print_, see, write_view

from clutter_perception.backbone import weights
from clutter_perception.messages.clouds import cloud_fields
from recognition.fused import cues, method
from recognition.library import Library
from recognition.recognizer import Recognizer, RecognizerSettings
from setdown.api import name_objects
from setdown.bags.message_types import CLOUD
from setdown.bags.writer import BagWriter
from setdown.cli.commands import enroll as enroll_command
from setdown.simulation import mesh_views
from setdown.simulation.meshes import cylinder


def enroll(library, name, *views):
    return run("enroll", name, *views, "--objects", library, "--views-only")


def test_enrol_list_show_recognize_and_remove(tmp_path, capsys):
    library, out = tmp_path / "library", tmp_path / "out"
    scene, _ = see(
        ("crème box", 0.02, 0.13, 12), ("tea 1/2", 0.0, -0.02, 12), ("ball", 0.0, -0.15, 0)
    )
    assert (
        enroll(
            library,
            "crème box",
            write_view(tmp_path / "alone", see(("crème box", 0, 0, 0), seed=1)[0]),
        )
        == 0
    )
    assert (
        enroll(library, "a/ball", write_view(tmp_path / "masked", scene, scene.instances == 4)) == 0
    )
    assert Library(library).size_of("crème box") == pytest.approx((0.13, 0.1, 0.05), abs=0.01)

    assert (
        run(
            "recognize",
            tmp_path / "masked",
            "--objects",
            library,
            "--method",
            "sift-vfh",
            "--out",
            out,
        )
        == 0
    )
    result, instances = (
        json.loads((out / "result.json").read_text()),
        np.load(out / "instances.npy"),
    )
    assert (instances.dtype, instances.shape) == (np.uint16, scene.instances.shape)
    named = [
        result["objects"][int(np.median(instances[scene.instances == body])) - 1]
        for body in (2, 3, 4)
    ]
    assert [each["name"] for each in named] == ["crème box", None, "a/ball"]
    rows, columns = np.nonzero(scene.instances == 4)
    assert named[2]["box"] == pytest.approx(
        [columns.min(), rows.min(), columns.max(), rows.max()], abs=5
    )
    assert result["timings_ms"]["total"] > 0 and cv2.imread(str(out / "picture.png")).shape == (
        300,
        400,
        3,
    )

    pixels = scene.frame.colors, scene.frame.points[..., 2], scene.frame.photo.camera.matrix
    from_python = name_objects(*pixels, Recognizer(RecognizerSettings(str(library), "sift-vfh")))
    assert {found.name for found in from_python} == {"crème box", None, "a/ball"}

    assert run("objects", "show", "a/ball", "--objects", library, "--out", out) == 0
    assert cv2.imread(str(out / "views.png")).any()
    assert run("objects", "remove", "a/ball", "--objects", library) == 0
    capsys.readouterr()
    assert run("objects", "--objects", library) == 0
    assert [line.split("\t")[0] for line in capsys.readouterr().out.splitlines()] == ["crème box"]


def test_segments_come_from_a_label_image(tmp_path, capsys):
    scene, _ = see(
        ("crème box", 0.02, 0.13, 12), ("tea 1/2", 0.0, -0.02, 12), ("ball", 0.0, -0.15, 0)
    )
    words = (
        "recognize",
        write_view(tmp_path / "scan", scene),
        "--objects",
        make_library(tmp_path / "library").folder,
    )
    words += "--method", "histogram", "--segments", tmp_path / "labels.png", "--out", tmp_path
    cv2.imwrite(str(tmp_path / "labels.png"), 9 * (scene.instances == 3).astype(np.uint8))
    assert run(*words) == 0
    assert [
        each["name"] for each in json.loads((tmp_path / "result.json").read_text())["objects"]
    ] == ["tea 1/2"]
    cv2.imwrite(str(tmp_path / "labels.png"), np.ones((10, 20), np.uint8))
    assert run(*words) == 2
    assert "20x10, but the depth is 400x300" in capsys.readouterr().err


def test_a_textured_mesh_is_rendered_from_all_round_and_must_be_in_metres(tmp_path, capsys):
    shape = BODIES["crème box"].mesh
    visual = trimesh.visual.TextureVisuals(
        shape.uv, image=Image.fromarray(print_(1, (170, 20, 20)))
    )
    mesh = trimesh.Trimesh(shape.vertices, shape.triangles, visual=visual, process=False)
    mesh.export(tmp_path / "box.obj")
    assert enroll(tmp_path / "library", "box", tmp_path / "box.obj") == 0
    (enrolment,) = Library(tmp_path / "library").enrolments
    assert enrolment.rendered and enrolment.size == pytest.approx((0.13, 0.1, 0.05))
    assert np.ptp([view.up[2] for view in enrolment.views()]) > 1.9
    scan = write_view(tmp_path / "scan", see(("crème box", 0.02, 0.05, 25))[0])
    assert (
        run(
            "recognize",
            scan,
            "--objects",
            tmp_path / "library",
            "--method",
            "lr-sift",
            "--out",
            tmp_path,
        )
        == 0
    )
    assert "box (" in capsys.readouterr().out
    mesh.apply_scale(1000).export(tmp_path / "box.stl")
    assert enroll(tmp_path / "library", "box", tmp_path / "box.stl") == 2
    assert "must be in metres" in capsys.readouterr().err


def test_a_turntable_is_not_part_of_the_object(tmp_path, monkeypatch):
    monkeypatch.setitem(
        recognition.BODIES, "platter", replace(BODIES["stranger"], mesh=cylinder(0.12, 0.03))
    )
    with BagWriter(tmp_path / "bag") as bag:
        for step in range(3):
            seen, _ = see(("platter", 0, 0, 0), ("crème box", 0, 0, 40 * step, 0.03))
            bag.write(
                "/points",
                CLOUD,
                cloud_fields(replace(seen.frame, stamp_ns=step + 1, frame_id="camera")),
                step + 1,
            )
    assert enroll(tmp_path / "library", "box", tmp_path / "bag") == 0
    (enrolment,) = Library(tmp_path / "library").enrolments
    assert (len(enrolment.poses), enrolment.size) == (
        3,
        pytest.approx((0.13, 0.1, 0.05), abs=0.012),
    )


def test_a_view_with_no_object_is_named_and_nothing_is_enrolled(tmp_path, capsys):
    good, empty = (
        write_view(tmp_path / "good", see(("ball", 0, 0, 0), seed=1)[0]),
        write_view(tmp_path / "empty", see()[0]),
    )
    assert enroll(tmp_path / "library", "ball", good, empty) == 2
    assert f"{empty}: no object" in capsys.readouterr().err
    assert not (tmp_path / "library").exists()


def test_a_few_views_whose_masks_have_no_depth_are_passed_over(tmp_path, capsys):
    seen, _ = see(("ball", 0, 0, 0), seed=1)
    masks = seen.instances == 2, np.isnan(seen.frame.points[..., 2])
    good, dark = (
        write_view(tmp_path / name, seen, mask)
        for name, mask in zip(("good", "dark"), masks, strict=True)
    )
    assert enroll(tmp_path / "library", "ball", good, dark, good) == 0
    assert f"passed over {dark}: its mask marks nothing" in capsys.readouterr().err
    assert len(Library(tmp_path / "library").enrolments[0].poses) == 2


def test_without_weights_it_says_what_to_do_and_keeps_the_views(tmp_path, capsys, monkeypatch):
    def offline(*_, **__):
        raise FileNotFoundError

    monkeypatch.setattr(weights, "HF_HUB_CACHE", tmp_path)
    monkeypatch.setattr(weights.huggingface_hub, "hf_hub_download", offline)
    afresh = cues.load_network.__wrapped__
    monkeypatch.setattr(enroll_command, "load_network", afresh)
    monkeypatch.setattr(method, "load_network", afresh)
    monkeypatch.setattr(mesh_views, "RINGS", {30: 2})
    trimesh.creation.box((0.1, 0.1, 0.1)).export(tmp_path / "cube.stl")
    assert run("enroll", "cube", tmp_path / "cube.stl", "--objects", tmp_path / "library") == 0
    assert "the object is enrolled, but" in capsys.readouterr().err
    view = write_view(tmp_path / "view", see(("ball", 0, 0, 0), seed=1)[0])
    words = "recognize", view, "--objects", tmp_path / "library", "--out", tmp_path / "out"
    assert run(*words) == 2
    assert "--weights" in capsys.readouterr().err and not (tmp_path / "out").exists()
    (tmp_path / weights.FILE).write_bytes(b"cut short")
    assert run(*words, "--weights", tmp_path) == 2
    assert "is damaged" in capsys.readouterr().err
