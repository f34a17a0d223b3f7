"""Which cells are beside a target, on a grid that is drawn by hand."""

import numpy as np

from placement_planner.cells.candidate_set import CandidateSet
from placement_planner.cells.wishes import Wishes
from placement_planner.plan import TableMap
from placement_planner.request import Footprint, PlacementRequest, Side, Target


def behind(standing):
    """The metres along x of the cells that are behind a thing at (0.24, 0.3)."""
    everywhere = np.ones(standing.shape, bool)
    zeros = np.zeros(standing.shape, np.float32)
    table_map = TableMap(
        np.eye(4),
        bare=~standing,
        clutter=standing,
        table=everywhere,
        certainty=zeros + 1,
        level=zeros,
        top=0.1 * standing,
        bottom=zeros,
        seen_air=zeros,
        overhead=zeros + np.inf,
        free_to=zeros + 1,
    )
    request = PlacementRequest(
        Footprint(0.06),
        beside=Target.at(np.array([0.24, 0.3, 0.05])),
        side=Side.BEHIND,
        robot=np.array([0.0, 0.3, 0.0]),
        forward=np.array([1.0, 0.0, 0.0]),
    )
    cells = CandidateSet.of(everywhere, "unseen", (0.0,))
    Wishes(table_map, request).narrow(cells)
    return cells.places[:, 0]


def test_false_readings_that_trail_behind_a_target_do_not_lead_the_spots_away_from_it():
    standing = np.zeros((80, 60), bool)
    standing[20:28, 26:34] = True
    alone = behind(standing)
    standing[28:38, 26] = True
    trailed = behind(standing)
    assert trailed.min() > 0.38 and trailed.max() == alone.max()
