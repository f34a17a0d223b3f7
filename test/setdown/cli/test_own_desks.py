"""From a bag to labels, a model, its scores and its figures, through the command line."""

import json
import shutil
from dataclasses import replace

import cv2
import numpy as np
import pytest
from support.commands import run

from clutter_perception.camera import Camera
from clutter_perception.messages.basics import SECOND, header_fields
from clutter_perception.messages.camera_info import camera_info_fields
from clutter_perception.messages.images import image_fields
from clutter_perception.paper.model import PaperModel
from clutter_perception.segmenter import Segmenter, SegmenterSettings
from setdown.bags.writer import BagWriter
from setdown.bench.commands import write_scan
from setdown.bench.scans import depth_millimetres
from setdown.simulation.depth_camera import sense_rgbd
from setdown.simulation.generator import Recipe, random_scene
from setdown.simulation.lidar import sense_sweep
from setdown.simulation.views import look_at, paper_view
from setdown.training.datasets import comparison, for_paper
from setdown.training.datasets.drafts import write_draft
from setdown.training.datasets.scans import find_scans

CAMERA = Camera(240, 180, 200.0, 200.0, 119.5, 89.5)
RECIPE = Recipe(0.3, 0.74, "rectangle", (0.7, 1.0), glass=False, clear=False, free_standing=True)


@pytest.fixture(autouse=True)
def small_training_sets(monkeypatch):
    monkeypatch.setattr(comparison, "FOLD_POINTS", 300)
    monkeypatch.setattr(for_paper, "TRAINING_POINTS", 600)


@pytest.fixture(scope="module")
def views():
    pose = look_at((-0.1, 0, 1.4), (0.7, 0, 0.74))
    return [
        sense_rgbd(random_scene(seed, RECIPE), CAMERA, pose, np.random.default_rng(seed))
        for seed in (0, 1)
    ]


@pytest.fixture
def desks(views, tmp_path):
    for name, seen in zip(("kitchen", "office"), views, strict=True):
        cv2.imwrite(
            str(write_scan(tmp_path / "desks" / name / "view", seen.frame) / "truth.png"),
            seen.truth,
        )
    return tmp_path / "desks"


@pytest.fixture
def exported(views, tmp_path):
    frame = views[0].frame
    with BagWriter(tmp_path / "visit") as bag:
        for stamp_ns in (10 * SECOND, 11 * SECOND, 12 * SECOND):
            header = header_fields(stamp_ns, "camera")
            bag.write(
                "/camera/camera_info",
                "sensor_msgs/msg/CameraInfo",
                camera_info_fields(CAMERA, header),
                stamp_ns,
            )
            for topic, image in (
                ("/camera/color", frame.colors),
                ("/camera/depth", depth_millimetres(frame)),
            ):
                bag.write(topic, "sensor_msgs/msg/Image", image_fields(image, header), stamp_ns)
    assert run("export", tmp_path / "visit", "--out", tmp_path / "labels") == 0
    return tmp_path / "labels"


def agreement(scan, labels):
    counted = (labels > 0) & np.isfinite(scan.frame.points[..., 0])
    return (scan.truth[counted] == labels[counted]).mean()


def test_exported_frames_read_back_with_our_prediction_as_their_labels(exported, views):
    sources = find_scans([exported])
    assert [source.labels_path.stem for source in sources] == [
        "visit-10000000000",
        "visit-12000000000",
    ]
    scan = sources[0].read()
    assert scan.is_draft
    np.testing.assert_allclose(scan.frame.points, views[0].frame.points, atol=1e-4)
    assert (
        cv2.imread(str(exported / "visit-10000000000.png"))[..., ::-1] == views[0].frame.colors
    ).all()
    assert agreement(scan, Segmenter(SegmenterSettings()).segment(scan.frame).labels) > 0.93


def test_corrections_are_read_and_survive_another_export(exported):
    path = exported / "visit-10000000000.json"
    content = json.loads(path.read_text())
    content["shapes"].append(
        {"label": "flat", "points": [[100, 100], [104, 104]], "shape_type": "rectangle"}
    )
    path.write_text(json.dumps(content))
    assert run("export", exported.parent / "visit", "--out", exported) == 0
    scan = find_scans([exported])[0].read()
    assert not scan.is_draft
    assert scan.truth[102, 102] == 3


@pytest.mark.parametrize("has_photo", [True, False])
def test_a_sweep_is_labelled_through_its_picture(tmp_path, has_photo):
    scene = random_scene(0, RECIPE)
    frame = sense_sweep(scene, paper_view(scene), np.random.default_rng(0)).frame
    frame = frame if has_photo else replace(frame, photo=None, pixels=None)
    segmentation = Segmenter(SegmenterSettings()).segment(frame)
    write_draft(tmp_path / "sweep.1", frame, segmentation)
    scan = find_scans([tmp_path])[0].read()
    assert agreement(scan, segmentation.labels) > 0.88
    assert (scan.frame.intensity == frame.intensity).all()
    assert scan.frame.floor_level == frame.floor_level


@pytest.mark.parametrize("method", ["schuster", "default"])
def test_a_trained_model_labels_its_own_desks(desks, views, tmp_path, method):
    model = tmp_path / "mine.npz"
    assert run("train", desks, "--method", method, "--out", model) == 0
    assert (
        run(
            "segment",
            desks / "office/view",
            "--method",
            method,
            "--model",
            model,
            "--out",
            tmp_path,
        )
        == 0
    )
    labels, truth = np.load(tmp_path / "labels.npy"), views[1].truth
    seen = depth_millimetres(views[1].frame) > 0
    assert (labels[seen & (truth == 1)] == 1).mean() > 0.8
    assert (labels[seen & (truth > 1)] == 2).mean() > 0.8


def test_the_number_of_neighbours_is_stored_with_the_model(desks, tmp_path):
    assert (
        run(
            "train",
            desks / "office",
            "--method",
            "schuster-range",
            "--neighbours",
            0,
            "--out",
            tmp_path,
        )
        == 0
    )
    assert PaperModel.load(tmp_path / "model.npz").most_neighbours == 0


def test_evaluate_never_trains_on_the_table_that_it_scores(desks, views, tmp_path, capsys):
    """The second table is the first with its labels swapped, so an honest score is far below
    chance."""
    shutil.copytree(desks / "kitchen", desks / "office", dirs_exist_ok=True)
    cv2.imwrite(
        str(desks / "office/view/truth.png"), np.array([0, 2, 1, 1, 1], np.uint8)[views[0].truth]
    )
    assert (
        run(
            "evaluate",
            desks,
            "--method",
            "schuster-color",
            "--method",
            "baseline",
            "--out",
            tmp_path,
        )
        == 0
    )
    scores = json.loads((tmp_path / "result.json").read_text())["methods"]
    assert (
        scores["schuster-color"]["surface_percent"] + scores["schuster-color"]["clutter_percent"]
        < 60
    )
    assert scores["baseline"]["tables"][str(desks / "kitchen")]["surface_percent"] > 80
    assert "59.00  73.64  color" in capsys.readouterr().out


def test_evaluate_scores_the_default_as_shipped_and_as_trained(desks, tmp_path):
    assert (
        run(
            "evaluate",
            desks,
            "--method",
            "default",
            "--method",
            "default-shipped",
            "--out",
            tmp_path,
        )
        == 0
    )
    scores = json.loads((tmp_path / "result.json").read_text())["methods"]
    assert set(scores) == {"default", "default-shipped"}
    assert all(row["surface_percent"] + row["clutter_percent"] > 150 for row in scores.values())


def test_scans_with_nothing_labelled_are_not_given_a_score(desks, tmp_path, capsys):
    cv2.imwrite(str(desks / "office/view/truth.png"), np.zeros((180, 240), np.uint8))
    assert run("evaluate", desks / "office", "--method", "default-shipped", "--out", tmp_path) == 2
    assert "nothing could be scored" in capsys.readouterr().err


def test_stats_measures_the_tables_and_draws_five_figures(desks, tmp_path):
    assert run("stats", desks, "--out", tmp_path / "out") == 0
    result = json.loads((tmp_path / "out/result.json").read_text())
    assert list(result["table_heights"].values()) == pytest.approx([0.74, 0.74], abs=0.03)
    assert (
        result["features"]["surface"]["nz"]["mean"]
        > 0.95
        > result["features"]["clutter"]["nz"]["mean"]
    )
    assert [cv2.imread(str(path)).std() > 10 for path in (tmp_path / "out").glob("*.png")] == [
        True
    ] * 5


def test_each_of_several_folders_is_one_table_and_no_scan_counts_twice(desks):
    shutil.copytree(desks / "office/view", desks / "office/side")
    tables = [
        source.table
        for source in find_scans([desks / "kitchen", desks / "office", desks / "office"])
    ]
    assert tables == [source.table for source in find_scans([desks])]
    assert tables == [str(desks / name) for name in ("kitchen", "office", "office")]


@pytest.mark.parametrize(
    ("spoil", "cause"),
    [
        (
            lambda view: cv2.imwrite(str(view / "truth.png"), np.zeros((240, 180), np.uint8)),
            "has the shape (240, 180)",
        ),
        (
            lambda view: cv2.imwrite(str(view / "truth.png"), np.full((180, 240), 128, np.uint8)),
            "the value 128",
        ),
        (lambda view: (view / "depth.json").write_text("{}"), "has no depth.npz"),
        (lambda view: shutil.rmtree(view), "takes at least two"),
        (lambda view: shutil.rmtree(view.parents[1]), "is not a folder"),
    ],
)
def test_bad_labels_get_one_line(desks, tmp_path, capsys, spoil, cause):
    spoil(desks / "kitchen/view")
    assert run("evaluate", desks, "--out", tmp_path / "out") == 2
    error = capsys.readouterr().err
    assert cause in error
    assert error.count("\n") == 1
