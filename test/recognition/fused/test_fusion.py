import numpy as np
import pytest

from recognition.fused import fusion
from recognition.fused.fusion import Examples, Fusion, fit
from recognition.fused.templates import FEATURE_CUES


def examples(count, seed):
    """The first feature tells the right candidate, imperfectly; the second is noise."""
    rng = np.random.default_rng(seed)
    is_right = np.tile(np.arange(3) == 0, (count, 1))
    return Examples(
        (rng.normal(size=(count, 3, 2)) + is_right[..., None] * (3, 0)).astype(np.float32), is_right
    )


def test_fitted_chances_come_true_as_often_as_they_say(monkeypatch, tmp_path):
    monkeypatch.setattr(fusion, "STEPS", 500)
    monkeypatch.setattr(fusion, "MEMBERS", 1)
    fit(examples(3000, 0)).save(tmp_path / "fusion.npz")
    fresh = examples(4000, 1)
    # As in the fitting, one in four is a stranger.
    fresh.features[:1000, 0, 0] -= 3
    fresh.is_right[:1000] = False
    chances = fusion.chances_from(Fusion.load(tmp_path / "fusion.npz").log_odds(fresh.features))
    band = (chances > 0.8) & (chances < 0.97)
    assert band.sum() > 300
    assert fresh.is_right[band].mean() == pytest.approx(chances[band].mean(), abs=0.05)


def test_the_shipped_network_takes_the_features_that_the_cues_give():
    for path in (fusion.SHIPPED, fusion.SHIPPED_FOR_MESHES, fusion.SHIPPED_FOR_PHOTOGRAPHS):
        assert Fusion.load(path).mean.shape == FEATURE_CUES.shape


def test_only_the_network_for_meshes_heeds_the_surface_cue():
    paths = fusion.SHIPPED_FOR_MESHES, fusion.SHIPPED, fusion.SHIPPED_FOR_PHOTOGRAPHS
    scales = [Fusion.load(path).scale[FEATURE_CUES == "surface"] for path in paths]
    assert [each.any() for each in scales] == [True, False, False]
