"""A scan that could be misread is refused with the option that settles it, and that option does."""

from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.spatial.transform import Rotation
from support.bags import CAMERA, CAMERA_TO_BASE, table_frame, view
from support.scan_files import MATRIX, pcd_bytes, rgbd_folder, save

from clutter_perception.errors import InputError
from clutter_perception.files import read_frame
from clutter_perception.frame import Frame
from clutter_perception.geometry import rigid, transform_points
from clutter_perception.plausibility import ScanSettings, StreamJudge, check_scan

DEPTH = view()[0]
POINTS = table_frame().points
EYE = CAMERA_TO_BASE[:3, 3]
IN_BASE = transform_points(CAMERA_TO_BASE, POINTS).reshape(-1, 3)


def read_cloud(folder, points, viewpoint=(0, 0, 0), *stated):
    return read_frame(save(folder, {"a.pcd": pcd_bytes(points, viewpoint)}) / "a.pcd", *stated)


@pytest.mark.parametrize("times", [4, 5, 10])
def test_finer_units(tmp_path, times):
    rgbd_folder(tmp_path, DEPTH * times)
    with pytest.raises(InputError, match=r"units.*--depth-scale"):
        read_frame(tmp_path)
    for scale in (0.001 / times, 1000 * times):
        np.testing.assert_allclose(
            read_frame(tmp_path, None, ScanSettings(scale)).points, POINTS, atol=1e-6
        )


def test_a_cloud_in_millimetres_or_from_misread_depth(tmp_path):
    for times in (5, 1000):
        with pytest.raises(InputError, match="--depth-scale"):
            read_cloud(tmp_path, POINTS * times)
        frame = read_cloud(tmp_path, POINTS * times, (0, 0, 0), None, ScanSettings(1 / times))
        np.testing.assert_allclose(frame.points, POINTS, atol=1e-6)


def test_a_far_view_is_settled_by_its_camera_file_or_by_the_floor(tmp_path):
    far = read_frame(rgbd_folder(tmp_path, DEPTH * 4, depth_scale=0.001))
    np.testing.assert_allclose(far.points, POINTS * 4, atol=1e-5)
    level = replace(far, up=CAMERA_TO_BASE[2, :3])
    check_scan(replace(level, floor_level=-4 * EYE[2]), ScanSettings(), True)
    with pytest.raises(InputError, match="units"):
        check_scan(replace(level, floor_level=-EYE[2]), ScanSettings(), True)


@pytest.mark.parametrize(
    "picture", [255.0 * DEPTH / DEPTH.max(), 0.03 * DEPTH, 257 * (DEPTH // 40)], ids=range(3)
)
def test_eight_bits_in_a_sixteen_bit_file(tmp_path, picture):
    with pytest.raises(InputError, match="8-bit"):
        read_frame(rgbd_folder(tmp_path, picture.round().astype(np.uint16)))


@pytest.mark.parametrize("slope", [0.0, 0.3, 0.8])
def test_a_wrist_camera_20_cm_from_the_table_is_taken(tmp_path, slope):
    depth = 200 / (1 + slope * CAMERA.rays()[..., 1])
    depth[60:100, 80:130] -= 60
    frame = read_frame(rgbd_folder(tmp_path, depth.round().astype(np.uint16)))
    assert frame.points[90, 10, 2] == pytest.approx(0.2, abs=0.001)


def test_ray_length(tmp_path):
    rgbd_folder(tmp_path, (1000 * np.linalg.norm(POINTS, axis=-1)).round().astype(np.uint16))
    with pytest.raises(InputError, match="--depth-along ray"):
        read_frame(tmp_path)
    frame = read_frame(tmp_path, None, ScanSettings(depth_along="ray"))
    np.testing.assert_allclose(frame.points, POINTS, atol=0.001)


@pytest.mark.parametrize(
    ("matrix", "cause"),
    [
        (MATRIX * [[0.5], [0.5], [1]], "another resolution"),
        (MATRIX * [[2], [2], [1]], "another resolution"),
        (MATRIX * [[848 / 640], [1], [1]], "another resolution"),
        (MATRIX.T, "by columns"),
        (MATRIX * [0.01, 0.01, 1], "must be in pixels"),
    ],
)
def test_a_wrong_camera_matrix(tmp_path, matrix, cause):
    with pytest.raises(InputError, match=rf"camera\.yaml: .*{cause}"):
        read_frame(rgbd_folder(tmp_path, matrix=matrix))


def test_a_cropped_image_is_taken_on_the_users_word(tmp_path):
    save(tmp_path, {"rgb.png": view()[1][:, :160], "depth.png": DEPTH[:, :160], "K.npy": MATRIX})
    with pytest.raises(InputError, match="--off-center"):
        read_frame(tmp_path)
    frame = read_frame(tmp_path, None, ScanSettings(off_center=True))
    np.testing.assert_array_equal(frame.points, POINTS[:, :160])


@pytest.mark.parametrize(
    "origin",
    [(0, 0, 0), (0.65, 0, 0), (0.65, 0, 0.7), (0, 0, 0.4), (-3, 2, 0)],
    ids=["robot's foot", "under the table", "on the table", "robot's waist", "room's corner"],
)
@pytest.mark.parametrize("sees_floor", [True, False])
def test_a_cloud_in_a_world_frame(tmp_path, origin, sees_floor):
    points = (IN_BASE if sees_floor else IN_BASE[IN_BASE[:, 2] > 0.1]) - origin
    with pytest.raises(InputError, match="--sensor-at"):
        read_cloud(tmp_path, points)
    frame = read_cloud(tmp_path, points, (0, 0, 0), EYE - origin)
    np.testing.assert_allclose(frame.points, points, atol=1e-6)


@settings(max_examples=8)
@given(st.integers(0, 1000))
def test_a_viewpoint_is_the_sensors_place_in_any_frame(tmp_path_factory, seed):
    rng = np.random.default_rng(seed)
    pose = rigid(Rotation.random(random_state=seed).as_matrix(), rng.uniform(-3, 3, 3))
    points = transform_points(pose, POINTS).reshape(-1, 3)
    frame = read_cloud(tmp_path_factory.mktemp("cloud"), points, pose[:3, 3])
    np.testing.assert_allclose(frame.origin, pose[:3, 3])
    np.testing.assert_array_equal(frame.points, points)


def test_a_viewpoint_that_is_the_sensors_pose_is_not_used(tmp_path):
    assert not read_cloud(tmp_path, POINTS.reshape(-1, 3), EYE).origin.any()
    bare = CAMERA.back_project(np.full((180, 240), 0.8)).reshape(-1, 3)
    with pytest.raises(InputError, match=r"stated viewpoint.*--sensor-at"):
        read_cloud(tmp_path, bare, (0.3, 0.2, 0.1))


def test_of_a_fused_scan_one_view_is_kept(tmp_path):
    hidden = np.random.default_rng(0).uniform((0.8, -0.5, 0), (1.5, 0.5, 0), (20_000, 3))
    fused = np.vstack([IN_BASE, hidden])
    with pytest.raises(InputError, match=r"hidden.*fused.*--sensor-at"):
        read_cloud(tmp_path, fused, EYE)
    is_kept = np.isfinite(read_cloud(tmp_path, fused, (0, 0, 0), EYE).points[:, 0])
    assert is_kept[: len(IN_BASE)].mean() > 0.999
    assert is_kept[len(IN_BASE) :].mean() < 0.01


def test_a_stream_is_judged_until_a_table_has_passed():
    judge = StreamJudge()
    far = Frame(POINTS * 4)
    judge.check(Frame(np.float32([[0, 0, 1]])), ScanSettings())
    with pytest.raises(InputError, match="units"):
        judge.check(far, ScanSettings())
    judge.check(Frame(POINTS), ScanSettings())
    judge.check(far, ScanSettings())
    with pytest.raises(InputError, match="units"):
        judge.check(replace(far, frame_id="another"), ScanSettings())


@pytest.mark.parametrize(
    "scene",
    [
        "tables/nyu-dining",
        "tables/n-tum-far",
        "tables/ucl-dark",
        "shelves/n-apc",
        "sightings/azure",
    ],
)
def test_the_farthest_and_nearest_real_views_are_taken(data, scene):
    frame = read_frame(data / scene)
    with pytest.raises(InputError, match="units"):
        check_scan(Frame(frame.points * 40), ScanSettings(), True)
