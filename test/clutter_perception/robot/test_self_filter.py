import numpy as np
from scipy.spatial.distance import cdist
from support.arm import BASE, CAMERA, EYE, Desk, block, desk

from clutter_perception.geometry import inverse, move_spheres, unit
from clutter_perception.robot.self_filter import PADDING, cut_out, on_robot
from setdown.simulation.robot.sensors import look_exactly


def test_the_arm_is_cut_out_and_the_clutter_is_not():
    cell = Desk(desk(block(0.5, 0.2, (0.1, 0.1, 0.1))))
    pose = EYE
    plain, truth = look_exactly(cell.scene, CAMERA, pose)
    frame, _ = look_exactly(cell.scene.with_bodies(cell.world.bodies()), CAMERA, pose)
    spheres = move_spheres(
        inverse(pose) @ BASE, cell.robot_model.spheres(cell.arm.joints().positions, cell.held)
    )
    is_cut, is_robot = (
        np.isnan(cut_out(frame, spheres).points[..., 0]),
        frame.points[..., 2] < plain.points[..., 2],
    )
    assert is_robot.sum() > 1000
    assert is_cut[is_robot].all() and is_cut.sum() < 1.8 * is_robot.sum()
    assert not is_cut[truth.labels == 2].any()


def test_the_veil_behind_the_robot_goes_but_not_what_is_before_it_or_seen_from_inside_the_head():
    arm, head = [0.0, 0.0, 1.0, 0.05], [0.0, 0.0, 0.02, 0.1]
    points = np.array([[0.0, 0.0, 1.3], [0.0, 0.0, 0.85], [0.3, 0.0, 1.3], [np.nan] * 3])
    assert on_robot(points, np.zeros(3), np.array([arm, head])).tolist() == [
        True,
        False,
        False,
        False,
    ]


def test_in_every_direction_all_within_the_padding_goes_and_nothing_off_the_spheres_rays():
    rng = np.random.default_rng(0)
    points, origin = rng.uniform(-1, 1, (20_000, 3)), np.array([0.1, -0.2, 0.3])
    spheres = np.column_stack([rng.uniform(-1, 1, (40, 3)), rng.uniform(0.005, 0.15, 40)])
    cut = on_robot(points, origin, spheres)
    assert cut[(cdist(points, spheres[:, :3]) < spheres[:, 3] + 0.99 * PADDING).any(axis=1)].all()
    aside = np.linalg.norm(
        np.cross(unit(points - origin)[:, None], spheres[:, :3] - origin), axis=2
    )
    assert not cut[(aside > spheres[:, 3] + 1.01 * PADDING).all(axis=1)].any()
    assert not on_robot(points, origin, spheres[:0]).any() and not len(
        on_robot(points[:0], origin, spheres)
    )
