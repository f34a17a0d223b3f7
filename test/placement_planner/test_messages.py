"""The grids that RViz is sent."""

from types import SimpleNamespace

import numpy as np

from placement_planner.messages import costs_fields, scores_fields
from placement_planner.plan import Plan


def test_good_cells_are_cheap_and_forbidden_ones_lethal():
    table = SimpleNamespace(
        table=np.array([[False, True, True, True]]), transform_grid_to_cloud=np.eye(4)
    )
    plan = Plan((), "", table, np.array([[0.0, 0.0, 0.01, 1.0]]))
    assert costs_fields(plan, {})["data"].tolist() == [-1, 100, 39, 1]
    assert scores_fields(plan, {})["data"].tolist() == [-1, 0, 1, 98]


def test_with_no_table_the_grid_is_not_empty_so_rviz_drops_the_last():
    for fields in (costs_fields, scores_fields):
        grid = fields(Plan((), "no surface"), {})
        assert (grid["info"]["width"], grid["info"]["height"], *grid["data"]) == (1, 1, -1)
