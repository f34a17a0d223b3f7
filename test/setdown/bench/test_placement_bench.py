import json

import numpy as np
import pytest
from support.arm import TOP, Desk, block, desk, spot, stage_at

from clutter_perception.geometry import rigid
from setdown.cli.main import main
from setdown.simulation.meshes import tube, turn
from setdown.simulation.robot.trial import judge
from setdown.simulation.scene import Body


def test_both_policies_run_on_the_same_scenes_and_a_run_resumes(tmp_path, capsys):
    words = ["bench", "placement", "--policy", "paper", "--resume", "--out", str(tmp_path)]
    assert main([*words, "--trials", "1"]) == 0
    first = json.loads((tmp_path / "trials.json").read_text())["trials"]
    assert main([*words, "--trials", "2"]) == 0
    assert json.loads((tmp_path / "trials.json").read_text())["trials"][:1] == first
    result = json.loads((tmp_path / "result.json").read_text())
    ours = result["policies"]["default"]
    assert ours["attempts"] >= 1 and ours["upright_percent"] == 100 and ours["peak_force_n"] < 15
    assert result["policies"]["paper"]["trials"] == 2
    assert main([*words, "--seed", "1"]) == 2
    assert "other options" in capsys.readouterr().err


@pytest.mark.parametrize(
    ("pose", "verdicts"),
    [
        (rigid(translation=(0.4, 0.3, TOP)), {"upright"}),
        (rigid(translation=(0.4, 0.3, TOP + 0.03)) @ turn("x", np.pi / 2), set()),
        (rigid(translation=(0.2, 0.3, TOP)), {"fell"}),
        (rigid(translation=(0.6, 0.3, TOP + 0.001)), {"on_clutter"}),
        (rigid(translation=(0.6, -0.27, TOP + 0.07)) @ turn("x", np.pi / 2), None),
    ],
)
def test_the_physics_tells_each_outcome(pose, verdicts):
    cell = Desk(desk(block(0.6, 0.3, (0.2, 0.2, 0.0001)), block(0.6, -0.4, (0.02, 0.02, 0.15))))
    cell.world.put_thing(pose)
    if verdicts is None:
        cell.world.data.joint("thing0").qvel[1] = -1.0
    found = {name for name, value in judge(cell.arm, TOP).items() if value is True}
    assert "collision" in found if verdicts is None else found == verdicts


@pytest.mark.parametrize(("x", "verdict"), [(0.6, "upright"), (0.7, "on_clutter")])
def test_the_table_inside_a_loop_of_cable_is_bare(x, verdict):
    turns = np.linspace(0, 6, 50)
    loop = tube(np.column_stack([0.1 * np.cos(turns), 0.1 * np.sin(turns), 0 * turns]), 0.002)
    cell = Desk(desk(Body(loop, pose=rigid(translation=(0.6, 0.3, TOP + 0.002)), name="cable")))
    cell.world.put_thing(rigid(translation=(x, 0.3, TOP + 0.005)))
    assert judge(cell.arm, TOP)[verdict]


@pytest.mark.parametrize(
    "arm",
    [
        ("ur5e.urdf", "base_link", "tool0"),
        ("fr3.urdf", "fr3_link0", "fr3_hand_tcp"),
        ("gen3.urdf", "gen3_base_link", "gen3_end_effector_link"),
    ],
)
def test_other_arms_place_too(data, arm):
    cell = Desk(stage=stage_at(desk(), start=None, arm=(data / "arms" / arm[0], *arm[1:])))
    outcome = cell.place(
        *(spot(x, 0.05, tuple(np.radians(range(-90, 90, 30)))) for x in (0.5, 0.6, 0.4))
    )
    assert cell.stands, outcome.message
