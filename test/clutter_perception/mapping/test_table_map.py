import numpy as np

from clutter_perception.mapping.table_map import table_outline


def test_what_hangs_beside_the_table_is_no_part_of_it():
    surface, clutter, nothing = np.zeros((3, 40, 40), bool)
    surface[20:35, 5:35] = True
    clutter[25:30, 10:15] = clutter[4:8, 10:14] = True
    table = table_outline(surface & ~clutter, clutter, nothing, nothing)
    assert np.array_equal(table, surface)
