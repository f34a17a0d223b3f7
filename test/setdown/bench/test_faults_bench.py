import json

import pytest

from placement_planner.execution.force_estimator import ForceEstimator
from placement_planner.execution.guarded_descent import Descent
from setdown.cli.main import main
from setdown.simulation.faults.trial import FaultTrial


def test_a_short_run_is_safe_and_resumes(tmp_path):
    words = ["bench", "faults", "--resume", "--out", str(tmp_path)]
    assert main([*words, "--trials", "1"]) == 0
    first = json.loads((tmp_path / "trials.json").read_text())["trials"]
    assert main([*words, "--trials", "3"]) == 0
    assert json.loads((tmp_path / "trials.json").read_text())["trials"][:1] == first
    headline = json.loads((tmp_path / "result.json").read_text())["headline"]
    names = ("over_limit", "released_unsupported", "false_success", "false_stops_percent")
    assert headline["trials"] == 3 and not any(headline[name] for name in names)


@pytest.mark.parametrize(
    ("fault", "owner", "name", "broken", "verdict"),
    [
        ("slow push", ForceEstimator, "size", lambda self, speed: 0.0, "over_limit"),
        (
            "none",
            Descent,
            "_lower",
            lambda self, depth, speed: depth > 0.04,
            "released_unsupported",
        ),
    ],
)
def test_the_benchmark_catches_a_server_that_is_unsafe(
    monkeypatch, fault, owner, name, broken, verdict
):
    monkeypatch.setattr(owner, name, broken)
    monkeypatch.setattr(Descent, "is_carried", lambda self: True)
    monkeypatch.setattr(Descent, "height", 0.0)
    assert FaultTrial(0, 1, fault).run()[verdict]
