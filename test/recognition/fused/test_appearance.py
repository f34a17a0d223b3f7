import numpy as np

from recognition.fused.appearance import compare_patches


def test_colours_vary_together_for_one_print_in_another_light_but_not_for_the_same_inks_in_another_print():
    rng = np.random.default_rng(0)
    places, colors = rng.random((60, 2)), rng.uniform(30, 200, (60, 3))

    def covariation(theirs):
        return compare_patches(
            np.hstack([places, colors]), [np.hstack([places, theirs])], [np.eye(60)]
        )[0, -1]

    assert covariation(colors * (0.7, 0.5, 0.35)) > 0.9
    assert abs(covariation(rng.permutation(colors))) < 0.3
    assert abs(covariation(np.full((60, 3), 100))) < 0.01
