import numpy as np
from hypothesis import given
from hypothesis import strategies as st
from scipy.ndimage import distance_transform_edt
from scipy.spatial.transform import Rotation

from clutter_perception.geometry import rigid, transform_points
from placement_planner.motion.voxels import fill_box, squared_distances

SEEDS = st.integers(0, 1000)


@given(SEEDS)
def test_distances_are_those_of_scipy(seed):
    free = np.random.default_rng(seed).random((25, 31, 19)) > 0.002
    exact = distance_transform_edt(np.pad(free[1:-1, 1:-1, 1:-1], 1))
    assert np.allclose(np.sqrt(squared_distances(free, 6).astype(float)), np.minimum(exact, 6))


@given(SEEDS)
def test_a_turned_box_takes_the_voxels_inside_it(seed):
    grid, box = np.zeros((20, 20, 20), bool), np.array([[-3.0, -8.0, -5.0], [9.0, 4.0, 11.0]])
    transform = rigid(Rotation.random(random_state=seed).as_matrix()) @ rigid(
        translation=(-9.5, -9.5, -9.5)
    )
    fill_box(grid, transform, box, True)
    places = transform_points(transform, np.moveaxis(np.indices(grid.shape), 0, -1).astype(float))
    assert (grid == ((places >= box[0]) & (places <= box[1])).all(axis=-1)).all()
