import json

from setdown.cli.main import main


def test_the_simulators_arm_is_solved(tmp_path):
    assert main(["bench", "ik", "--poses", "200", "--out", str(tmp_path)]) == 0
    assert json.loads((tmp_path / "result.json").read_text())["headline"]["solved_percent"] == 100


def test_bad_input_gets_one_line(tmp_path, capsys):
    (tmp_path / "arm.urdf").write_text("<robot")
    for words in (
        ["--urdf", str(tmp_path / "arm.urdf"), "--base", "a", "--tip", "b"],
        ["--tip", "b"],
        ["--poses", "0"],
    ):
        assert main(["bench", "ik", *words, "--out", str(tmp_path)]) == 2
        assert capsys.readouterr().err.count("\n") == 1
