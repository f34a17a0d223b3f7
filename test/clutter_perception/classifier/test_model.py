from dataclasses import replace

import numpy as np
import pytest
from clutter_perception.classifier.samples import prepare_glass_training_sample
from clutter_perception.classifier.training import train_model
from support.tables import block, floor, look, paper, top

from clutter_perception.classifier import training
from clutter_perception.classifier.model import Model
from clutter_perception.errors import InputError
from clutter_perception.segmenter import Segmenter, SegmenterSettings
from setdown.simulation.materials import Material
from setdown.simulation.scene import Kind
from setdown.training.segmenter import simulated_scans


def test_adapting_teaches_it_an_inlay_and_the_model_survives_its_file(tmp_path):
    inlay = paper(0.7, 0, (0.2, 0.3), material=Material((0.2, 0.45, 0.3)))
    views = [
        look(top(), floor(), inlay, paper(0.7, 0.28, (0.15, 0.2)), seed=seed) for seed in range(3)
    ]
    examples = [
        (seen.frame, np.where(seen.instances == 3, Kind.SURFACE, seen.truth)) for seen in views[:2]
    ]
    train_model(examples, start=Model.load()).save(tmp_path / "desk.npz")
    before, after = (
        Segmenter(SegmenterSettings(model=model)).segment(views[2].frame).labels == 1
        for model in ("", str(tmp_path / "desk.npz"))
    )
    assert (
        before[views[2].instances == 3].mean() < 0.2 and after[views[2].instances == 3].mean() > 0.8
    )
    assert after[views[2].instances == 4].mean() < 0.1


def test_learning_from_nothing_fits_the_simulated_scans(monkeypatch):
    monkeypatch.setattr(training, "FEWEST_STEPS", 20)
    scans = list(simulated_scans(1, None))
    segmenter = Segmenter(SegmenterSettings(), train_model(scans))
    for frame, truth in scans:
        bare, seen = segmenter.segment(frame).labels == 1, np.isfinite(frame.points[..., 0])
        assert bare[seen & (truth == 1)].mean() > 0.8 and bare[seen & (truth > 1)].mean() < 0.2


def test_a_lesson_for_the_second_look_marks_glass_also_where_it_gave_no_depth():
    glass = replace(
        block((0.6, 0.7), (0, 0.1), 0.15, Material(gloss=1, clear=True)), kind=Kind.CLEAR
    )
    seen = look(top(), floor(), glass, paper(0.68, -0.2))
    holes = replace(
        seen.frame, points=np.where(seen.truth[..., None] == Kind.CLEAR, np.nan, seen.frame.points)
    )
    training_sample = prepare_glass_training_sample(holes, seen.truth)
    is_glass = training_sample.wanted[..., 1] > 0.9
    assert (
        is_glass.sum() > 100
        and training_sample.weights[is_glass, 1].all()
        and training_sample.inputs.filled[is_glass].mean() < 0.1
    )


def test_labels_with_no_surface_are_refused():
    seen = look(top(), floor())
    with pytest.raises(InputError, match="both bare surface and clutter"):
        train_model([(seen.frame, np.full_like(seen.truth, 2))])


@pytest.mark.parametrize(
    ("cause", "content"),
    [
        ("version 99", {"format": "setdown-unet", "version": 99}),
        (
            "damaged",
            {
                "format": "setdown-unet",
                "version": 1,
                **{str(index): np.zeros((3, 3)) for index in range(17)},
            },
        ),
        ("not a model for the default method", {"format": "other", "version": 1}),
        ("damaged", {"format": np.array([{}], object)}),
    ],
)
def test_a_foreign_model_file_is_refused(tmp_path, cause, content):
    np.savez(tmp_path / "model.npz", **content)
    with pytest.raises(InputError, match=cause):
        Model.load(tmp_path / "model.npz")
