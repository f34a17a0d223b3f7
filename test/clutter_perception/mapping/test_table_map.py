import numpy as np

from clutter_perception.mapping.table_map import table_outline


def test_what_hangs_beside_the_table_is_no_part_of_it():
    surface, clutter, nothing = np.zeros((3, 40, 40), bool)
    surface[20:35, 5:35] = True
    clutter[25:30, 10:15] = clutter[4:8, 10:14] = True
    table = table_outline(surface & ~clutter, clutter, nothing, nothing)
    assert np.array_equal(table, surface)


def test_stray_readings_do_not_make_table_of_the_robots_shadow():
    surface, clutter, hidden, nothing = np.zeros((4, 40, 40), bool)
    surface[20:35, 5:35] = True
    hidden[5:20, 10:30] = True
    surface[6, 12] = clutter[6, 28] = True
    assert not table_outline(surface, clutter, hidden, nothing)[:20].any()
