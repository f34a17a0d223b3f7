import json

from placement_planner.execution.force_estimator import ForceEstimator
from placement_planner.execution.wrench_descent import WrenchDescent
from placement_planner.faults import Phase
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


def test_the_benchmark_catches_a_server_with_no_force_limit(monkeypatch):
    monkeypatch.setattr(ForceEstimator, "size", lambda self, speed: 0.0)
    assert any(FaultTrial(0, index, "slow push").run()["over_limit"] for index in range(40))


def test_the_benchmark_catches_a_server_that_lets_go_in_the_air(monkeypatch):
    monkeypatch.setattr(WrenchDescent, "run", lambda self, enter: enter(Phase.TOUCH))
    monkeypatch.setattr(WrenchDescent, "is_carried", lambda self: True)
    monkeypatch.setattr(WrenchDescent, "height", 0.0)
    assert FaultTrial(0, 1, "none").run()["released_unsupported"]
