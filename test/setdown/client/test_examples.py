"""The examples, and the behaviour's ending, against the nodes and the physics."""

import runpy
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
from support.placement import Cell

from clutter_perception.errors import InputError
from placement_planner.faults import Phase
from setdown.client import Code, Holder, connect, make_request

EXAMPLES = Path(__file__).parents[3] / "examples"


def alongside(cell, work):
    with ThreadPoolExecutor() as pool:
        outcome = pool.submit(work)
        cell.lockstep.laggards[1:] = [lambda: cell.server.phase == Phase.IDLE]
        cell.lockstep.run_until(outcome.done, 40, "the program's end")
    return outcome.result()


def test_the_plain_example_with_a_gripper_on_a_trajectory_controller(ros, capsys):
    cell = Cell(ros, planner=True, robot={"gripper_kind": "FollowJointTrajectory"})
    assert alongside(cell, runpy.run_path(EXAMPLES / "place.py")["main"]) == 0
    said = capsys.readouterr().out
    assert said.count("spot at") == 3 and "RELEASE" in said and "holder: TABLE" in said
    assert cell.world.is_upright and cell.world.touched_by_thing() == {"table"}


def test_an_interrupted_behaviour_cancels_and_the_example_tree_then_places(ros, capsys):
    status = pytest.importorskip("py_trees").common.Status
    from setdown.client.behaviour import SetDown

    cell = Cell(ros, planner=True)

    def interrupt():
        with connect(timeout=60) as robot:
            behaviour = SetDown("put", robot, lambda: make_request(0.045, 0.1))
            behaviour.setup()
            ros.wait(lambda: behaviour.feedback_message == "approach", each=behaviour.tick_once)
            behaviour.stop(status.INVALID)
            return behaviour._canceled.wait(60)

    result = alongside(cell, interrupt)
    assert (result.code, result.holder, bool(result)) == (Code.CANCELED, Holder.GRIPPER, False)
    ros.wait(lambda: "CANCELED" not in ros.statuses().get("/placement_server", "CANCELED"))
    assert alongside(cell, runpy.run_path(EXAMPLES / "behaviour_tree.py")["main"]) == 0
    assert cell.world.is_upright and cell.world.touched_by_thing() == {"table"}


def test_a_request_carries_where_it_points():
    fields = make_request((0.09, 0.04), beside="mug", side="left", gap=0.02, yaw=0.5).fields
    assert (fields["beside"]["name"], fields["side"], fields["gap"]) == ("mug", 1, 0.02)
    assert (fields["width"], fields["has_yaw"], fields["yaw"]) == (0.04, True, 0.5)


@pytest.mark.parametrize(
    "bad", [{"side": "up"}, {"near": (1, 2)}, {"within": 0.1}, {"on": [0, "x"]}]
)
def test_a_bad_argument_is_named(bad):
    with pytest.raises(InputError, match=next(iter(bad))):
        make_request(0.05, **bad)
