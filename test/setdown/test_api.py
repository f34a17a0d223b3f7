"""From arrays to spots and names."""

import struct
from dataclasses import replace

import numpy as np
import pytest
from PIL import Image
from scipy.spatial.transform import Rotation
from support.bags import CAMERA, CAMERA_TO_BASE, TABLE_HEIGHT, table_frame, view
from support.scan_files import MATRIX, ply_bytes

from clutter_perception.errors import InputError
from clutter_perception.files import read_frame
from clutter_perception.frame import Frame
from clutter_perception.geometry import inverse, rigid, transform_points
from clutter_perception.segmenter import Segmenter, SegmenterSettings
from placement_planner.plan import CELL
from placement_planner.planner import PlannerSettings, plan_placement
from placement_planner.request import Footprint, PlacementRequest
from setdown.api import find_spots, make_frame

DEPTH, COLOR = view()
RGBA = np.dstack([COLOR, np.full(DEPTH.shape, 255, np.uint8)])


@pytest.mark.parametrize(
    "color",
    [
        RGBA,
        RGBA / 255,
        COLOR.astype(float),
        COLOR.astype(int),
        257 * COLOR.astype(np.uint16),
        COLOR.transpose(2, 0, 1),
        Image.fromarray(RGBA),
    ],
    ids=["rgba", "floats to 1", "floats to 255", "int64", "16 bits", "channels first", "Pillow"],
)
def test_colour_in_any_unambiguous_form(color):
    frame = Frame.from_depth(DEPTH, color, MATRIX)
    np.testing.assert_array_equal(frame.colors, COLOR)
    np.testing.assert_array_equal(frame.photo.image, COLOR)
    np.testing.assert_array_equal(Frame(frame.points.astype(float), color).colors, COLOR)


@pytest.mark.parametrize(
    "depth", [DEPTH, DEPTH / 1000, DEPTH[..., None].astype(np.float32)], ids=range(3)
)
@pytest.mark.parametrize(
    "camera", [CAMERA, MATRIX.ravel().tolist(), np.c_[MATRIX, [0] * 3]], ids=range(3)
)
def test_depth_and_camera_likewise(depth, camera):
    np.testing.assert_allclose(
        make_frame(COLOR, depth, camera).points, table_frame().points, atol=1e-6
    )


@pytest.mark.parametrize(
    ("make", "cause"),
    [
        (lambda: Frame.from_depth(DEPTH, COLOR / 64 - 2, MATRIX), "colour runs from -"),
        (lambda: Frame.from_depth(DEPTH, COLOR / 50, MATRIX), "colour runs from"),
        (
            lambda: Frame.from_depth(DEPTH, COLOR[::2, ::2], MATRIX),
            r"colour has the shape \(90, 120",
        ),
        (lambda: Frame.from_depth(COLOR, DEPTH, MATRIX), "depth has the shape"),
        (lambda: Frame.from_depth(COLOR[..., 0], COLOR, MATRIX), "depth's pixels are uint8"),
        (lambda: Frame.from_depth(DEPTH, COLOR, MATRIX.T), "by columns"),
        (lambda: Frame.from_depth(DEPTH, COLOR, {"fx": 200}), "camera matrix must hold numbers"),
        (lambda: Frame.from_depth(DEPTH[::2, ::2], None, MATRIX), "another resolution"),
        (lambda: Frame(np.ones((3, 50))), "points have the shape"),
        (lambda: Frame(np.ones((50, 3), int)), "points are of type int"),
        (lambda: Frame(np.ones((50, 3)), up=(0, 0, 0)), "up is 0 0 0"),
        (lambda: make_frame(COLOR, DEPTH * 10, MATRIX), "units"),
        (lambda: make_frame(COLOR, DEPTH / 10, MATRIX), "units"),
    ],
)
def test_the_rest_is_refused_by_name(make, cause):
    with pytest.raises(InputError, match=cause):
        make()


@pytest.fixture(scope="module")
def clean():
    return find_spots(COLOR, DEPTH, MATRIX, 0.06)


def test_one_call_gives_the_same_spots_from_any_form(clean):
    other = find_spots(RGBA / 255, DEPTH * 4, CAMERA, 0.06, depth_scale=0.00025)
    first, second = ([spot.position for spot in plan.candidates] for plan in (clean, other))
    np.testing.assert_allclose(first, second, atol=1e-4)
    assert transform_points(CAMERA_TO_BASE, first[0])[2] == pytest.approx(TABLE_HEIGHT, abs=0.005)


@pytest.mark.parametrize("seed", range(3))
def test_a_shuffled_cloud_in_any_frame_gives_one_of_the_same_best_spots(clean, tmp_path, seed):
    rng = np.random.default_rng(seed)
    pose = rigid(Rotation.random(random_state=seed).as_matrix(), rng.uniform(-3, 3, 3))
    order = rng.permutation(DEPTH.size)
    points = transform_points(pose, table_frame().points).reshape(-1, 3)[order]
    names = "x", "y", "z", "red", "green", "blue"
    columns = dict(zip(names, [*points.T, *COLOR.reshape(-1, 3)[order].T], strict=True))
    camera = "element camera 1\n" + "".join(f"property float view_p{axis}\n" for axis in "xyz")
    (tmp_path / "a.ply").write_bytes(
        ply_bytes(columns, more_header=camera, more=struct.pack("<3f", *pose[:3, 3]))
    )
    frame = replace(read_frame(tmp_path / "a.ply"), up=pose[:3, :3] @ CAMERA_TO_BASE[2, :3])
    segmentation = Segmenter(SegmenterSettings()).segment(frame)
    plan = plan_placement(frame, segmentation, PlacementRequest(Footprint(0.06)), PlannerSettings())
    to_grid = inverse(pose @ clean.table_map.transform_grid_to_cloud)
    x, y, z = transform_points(to_grid, plan.candidates[0].position)
    assert clean.scores[int(x / CELL), int(y / CELL)] > 0.8 * clean.scores.max()
    assert abs(z) < 0.005
