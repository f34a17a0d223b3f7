import numpy as np
import pytest
from table_support import floor, look, paper, top

from clutter_perception.errors import InputError
from clutter_perception.learned.flow import Flow
from clutter_perception.learned.model import Model
from clutter_perception.learned.sheet import Zone
from clutter_perception.learned.training import train_model
from clutter_perception.segmenter import Segmenter, SegmenterSettings
from setdown.curriculum import simulated_scans
from setdown.simulation.materials import Material
from setdown.simulation.scene import Kind


def test_flow_crosses_faint_changes_and_stops_at_an_edge():
    changes, source = np.full((2, 8, 20), 0.04, np.float32), np.zeros((8, 20), np.float32)
    changes[1, :, 10], source[:, 0] = 100, 1
    zone = Zone(np.ones((8, 20), np.float32), np.arange(160))
    reached = Flow.over(zone, changes).means(source.reshape(1, -1))[0].reshape(8, 20)
    assert reached[:, 9].min() > 0.05 and reached[:, 10:].max() < 0.001


def test_adapting_teaches_it_an_inlay_and_the_model_survives_its_file(tmp_path):
    inlay = paper(0.7, 0, (0.2, 0.3), material=Material((0.2, 0.45, 0.3)))
    views = [look(top(), floor(), inlay, paper(0.7, 0.28, (0.15, 0.2)), seed=seed) for seed in range(3)]
    examples = [(seen.frame, np.where(seen.instances == 3, Kind.SURFACE, seen.truth)) for seen in views[:2]]
    train_model(examples, start=Model.load()).save(tmp_path / "desk.npz")
    before, after = (
        Segmenter(SegmenterSettings(model=model)).segment(views[2].frame).labels == 1
        for model in ("", str(tmp_path / "desk.npz"))
    )
    assert before[views[2].instances == 3].mean() < 0.2 and after[views[2].instances == 3].mean() > 0.8
    assert after[views[2].instances == 4].mean() < 0.1


def test_learning_from_nothing_fits_the_simulated_scans():
    scans = list(simulated_scans(2, None))
    segmenter = Segmenter(SegmenterSettings(), train_model(scans))
    for frame, truth in scans:
        bare, seen = segmenter.segment(frame).labels == 1, np.isfinite(frame.points[..., 0])
        assert bare[seen & (truth == 1)].mean() > 0.8 and bare[seen & (truth > 1)].mean() < 0.2


def test_labels_with_no_surface_are_refused():
    seen = look(top(), floor())
    with pytest.raises(InputError, match="both bare surface and clutter"):
        train_model([(seen.frame, np.full_like(seen.truth, 2))])


@pytest.mark.parametrize(
    ("cause", "content"),
    [
        ("version 99", {"format": "setdown-cascade", "version": 99}),
        ("another method", {"format": "other", "version": 1}),
        ("damaged", {"format": np.array([{}], object)}),
    ],
)
def test_a_foreign_model_file_is_refused(tmp_path, cause, content):
    np.savez(tmp_path / "model.npz", **content)
    with pytest.raises(InputError, match=cause):
        Model.load(tmp_path / "model.npz")
