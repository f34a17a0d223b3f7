import json

from setdown.bench import segmentation
from setdown.cli.main import main
from setdown.training.datasets import comparison


def test_the_bench_prints_the_papers_rows_and_ours(tmp_path, capsys, monkeypatch):
    monkeypatch.setattr(comparison, "FOLD_POINTS", 300)
    monkeypatch.setattr(segmentation, "VIEWS", 1)
    monkeypatch.setattr("setdown.cli.commands.bench.DEFAULT_ASSETS", tmp_path / "none")
    assert main(["bench", "segmentation", "--tables", "2", "--out", str(tmp_path)]) == 0
    result, printed = json.loads((tmp_path / "result.json").read_text()), capsys.readouterr().out
    assert set(result["methods"]) == {*comparison.PAPER_ROWS, "default"}
    assert "generated objects" in printed
    assert result["headline"]["surface_percent"] + result["headline"]["clutter_percent"] > 150
    rows = {name: row["clutter_percent"] for name, row in result["methods"].items()}
    assert rows["schuster"] >= rows["schuster-all"]
    assert ("on clutter, baseline beats schuster" in result["reversals"]) == (
        rows["baseline"] > rows["schuster"]
    )
