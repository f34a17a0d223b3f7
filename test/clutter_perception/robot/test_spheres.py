import numpy as np
import pytest
import trimesh
from scipy.spatial.distance import cdist

from clutter_perception.robot.collision import coal
from clutter_perception.robot.spheres import MOST_BULGE, cover_shape


def uncovered(mesh, spheres):
    """The most metres by which the surface stands out of the spheres."""
    points = np.vstack([mesh.vertices, trimesh.sample.sample_surface(mesh, 2000, seed=1)[0]])
    return (cdist(points, spheres[:, :3]) - spheres[:, 3]).min(axis=1).max()


@pytest.mark.parametrize(
    ("x", "y", "z"), [(0.02, 0.008, 0.11), (0.3, 0.3, 0.3), (0.4, 0.3, 0.008), (0.05, 0.1, 0.2)]
)
def test_a_box_is_covered_closely(x, y, z):
    spheres = cover_shape(coal.Box(x, y, z))
    assert uncovered(trimesh.creation.box((x, y, z)), spheres) < 0.004
    assert (np.abs(spheres[:, :3]) + spheres[:, 3:] < np.array([x, y, z]) / 2 + MOST_BULGE).all()


@pytest.mark.parametrize(("radius", "length"), [(0.02, 0.08), (0.15, 0.01), (0.04, 0.4)])
def test_a_cylinder_is_covered(radius, length):
    assert (
        uncovered(
            trimesh.creation.cylinder(radius, length), cover_shape(coal.Cylinder(radius, length))
        )
        < 0.003
    )
