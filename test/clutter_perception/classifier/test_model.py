import cv2
import numpy as np
import pytest

from clutter_perception.classifier.model import Model
from clutter_perception.errors import InputError
from clutter_perception.files import read_frame
from clutter_perception.segmenter import Segmenter, SegmenterSettings


def test_a_stored_model_of_version_1_gives_its_own_labels_also_when_saved_again(data, tmp_path):
    stored = data.parent / "released" / "eccb6a3"
    before = cv2.imread(str(stored / "model-labels.png"), cv2.IMREAD_GRAYSCALE)
    Model.load(stored / "model.npz").save(tmp_path / "again.npz")
    frame = read_frame(stored / "scan")
    for path in (stored / "model.npz", tmp_path / "again.npz"):
        labels = Segmenter(SegmenterSettings(model=str(path))).segment(frame).labels
        assert np.mean((labels == 1) == (before == 1)) > 0.9995


@pytest.mark.parametrize(
    ("cause", "content"),
    [
        ("version 99", {"format": "setdown-unet", "version": 99}),
        ("damaged", {"format": "setdown-unet", "version": 2}),
        ("damaged", {"format": "setdown-unet", "version": 1, "0": np.zeros((3, 3))}),
        ("not a model for the default method", {"format": "other", "version": 1}),
        ("damaged", {"format": np.array([{}], object)}),
    ],
)
def test_a_foreign_model_file_is_refused(tmp_path, cause, content):
    np.savez(tmp_path / "model.npz", **content)
    with pytest.raises(InputError, match=cause):
        Model.load(tmp_path / "model.npz")
