from dataclasses import replace

import numpy as np
import pytest
from support.tables import block, floor, look, paper, top

from clutter_perception.backbone.patch_tokens import load_backbone
from clutter_perception.classifier.model import Model
from clutter_perception.classifier.network import GLASS
from clutter_perception.errors import InputError
from clutter_perception.segmenter import Segmenter, SegmenterSettings
from setdown.cli.main import main
from setdown.simulation.materials import Material
from setdown.simulation.scene import Kind
from setdown.training.segmenter.adaptation import adapt_model
from setdown.training.segmenter.samples import prepare_example
from setdown.training.segmenter.scans import simulated_scan


def test_adapting_teaches_it_an_inlay_and_the_model_survives_its_file(tmp_path):
    inlay = paper(0.7, 0, (0.2, 0.3), material=Material((0.2, 0.45, 0.3)))
    *taught, tried = (
        look(top(), floor(), inlay, paper(0.7, 0.28, (0.15, 0.2)), seed=seed) for seed in range(3)
    )
    scans = [(one.frame, np.where(one.instances == 3, Kind.SURFACE, one.truth)) for one in taught]
    adapt_model(Model.load(), scans, load_backbone("")).save(tmp_path / "desk.npz")
    before, after = (
        Segmenter(SegmenterSettings(model=model)).segment(tried.frame).labels == 1
        for model in ("", str(tmp_path / "desk.npz"))
    )
    assert before[tried.instances == 3].mean() < 0.2
    assert after[tried.instances == 3].mean() > 0.8
    assert after[tried.instances == 4].mean() < 0.1


def test_labels_with_no_surface_are_refused():
    seen = look(top(), floor())
    with pytest.raises(InputError, match="both bare surface and clutter"):
        adapt_model(Model.load(), [(seen.frame, np.full_like(seen.truth, 2))], load_backbone(""))


def test_a_sample_marks_glass_also_where_it_gave_no_depth():
    glass = block((0.6, 0.7), (0, 0.1), 0.15, Material(gloss=1, clear=True))
    seen = look(top(), floor(), replace(glass, kind=Kind.CLEAR), paper(0.68, -0.2))
    points = np.where(seen.truth[..., None] == Kind.CLEAR, np.nan, seen.frame.points)
    sample = prepare_example(
        replace(seen.frame, points=points), seen.truth, load_backbone("")
    ).sample
    is_glass = sample.wanted[..., GLASS] > 0.9
    assert is_glass.sum() > 100
    assert sample.weights[is_glass, GLASS].all()
    assert sample.inputs.filled[is_glass].mean() < 0.1


def test_training_on_simulated_scans_learns_them_from_a_start_that_knows_nothing(
    tmp_path, monkeypatch
):
    fitting = pytest.importorskip("setdown.training.segmenter.network_fitting")
    monkeypatch.setattr(fitting, "BATCH", 2)
    monkeypatch.setattr(fitting, "CROP", (48, 48))
    monkeypatch.setattr(fitting, "FEWEST_STEPS", 80)
    monkeypatch.setattr(fitting, "RATE", 5e-3)
    shipped = Model.load()
    Model(shipped.head, (*shipped.layers[:-1], 0 * shipped.layers[-1])).save(tmp_path / "start.npz")
    words = ["--start", str(tmp_path / "start.npz"), "--out", str(tmp_path / "new.npz")]
    assert main(["train", "--simulated", "1", *words]) == 0
    frame, truth, _ = simulated_scan(0, None)
    found = Segmenter(SegmenterSettings(model=str(tmp_path / "new.npz"))).segment(frame)
    is_read = np.isfinite(frame.points[..., 0])
    assert np.mean(found.labels[is_read & (truth == 1)] == 1) > 0.8
    assert np.mean(found.labels[is_read & (truth > 1)] == 1) < 0.2


def test_a_file_that_is_no_model_is_not_overwritten(tmp_path, capsys):
    np.savez(tmp_path / "results.npz", precious=[1, 2, 3])
    assert main(["train", "--simulated", "1", "--out", str(tmp_path / "results.npz")]) == 2
    assert "is not a model" in capsys.readouterr().err
    assert np.load(tmp_path / "results.npz")["precious"].tolist() == [1, 2, 3]
