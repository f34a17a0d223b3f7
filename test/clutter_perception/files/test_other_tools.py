"""Scans as other tools save them give the clean scan's frame, or a line that says why not."""

import struct

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from PIL import Image
from scipy.io import savemat
from support.bags import table_frame, view
from support.scan_files import MATRIX, SIZE, opencv_text, ply_bytes, rgbd_folder, ros_camera, save

from clutter_perception.errors import InputError
from clutter_perception.files import read_frame
from clutter_perception.files.rgbd_files import RgbdSettings
from clutter_perception.plausibility import ScanSettings

DEPTH, COLOR = view()
NINE = MATRIX.ravel().tolist()
PARTS = {"fx": 200, "fy": 200, "ppx": 119.5, "ppy": 89.5}
OTHER_LENS = PARTS | {"fx": 130, "fy": 130}
DEPTHS = {
    "depth.png": DEPTH,
    "DEPTH.PNG": np.dstack([DEPTH] * 3),
    "depth.tiff": DEPTH / np.float32(1000),
    "DepthMap.tif": DEPTH.astype(np.float64),
    "aligned_depth.pgm": DEPTH,
    "depth.npy": DEPTH[..., None] / 1000,
    "depth_mm.npy": DEPTH.astype(np.int32),
}
COLORS = {
    "color.png": COLOR,
    "Colour Image.BMP": COLOR,
    "rgb#1%?.png": np.dstack([COLOR, COLOR[..., 0]]),
    "rgb.npy": COLOR / 255,
}
CAMERAS = {
    "camera.yaml": ros_camera(),
    "calibration.yml": "%YAML:1.0\n" + opencv_text(".yml").partition("\n")[2],
    "calib.xml": opencv_text(".xml"),
    "intrinsic.json": SIZE | {"intrinsic_matrix": MATRIX.T.ravel().tolist()},
    "camera_params.json": {"intrinsic": {"intrinsic_matrix": NINE}, "extrinsic": [0] * 16},
    "intrinsics.json": SIZE
    | PARTS
    | {"model": "distortion.inverse_brown_conrady", "coeffs": [0] * 5},
    "camera_info.yaml": SIZE
    | {"K": np.eye(3).ravel().tolist(), "P": np.c_[MATRIX, [0] * 3].tolist()},
    "cam.yaml": {"Camera.fx": 200, "Camera.fy": 200, "Camera.cx": 119.5, "Camera.cy": 89.5},
    "cam_K.txt": "\ufeff# pixels\r\n2e2 0 119.5\r\n0 200 89.5\r\n0 0 1\r\n\r\n",
    "camera-intrinsics.txt": str(MATRIX),
    "intrinsics.csv": '"200";"200";"119.5";"89.5"',
    "K.npy": MATRIX,
}


def assert_is_clean(frame):
    np.testing.assert_allclose(frame.points, table_frame().points, atol=1e-6)
    np.testing.assert_array_equal(frame.colors, COLOR)


@settings(max_examples=20)
@given(*(st.sampled_from(list(forms.items())) for forms in (DEPTHS, COLORS, CAMERAS)))
def test_any_mix_of_forms_gives_the_same_frame(tmp_path_factory, depth, color, camera):
    assert_is_clean(read_frame(save(tmp_path_factory.mktemp("view"), dict([depth, color, camera]))))


@pytest.mark.parametrize("name", [*DEPTHS, *COLORS, *CAMERAS])
def test_each_form_is_read(tmp_path, name):
    chosen = [name if name in forms else next(iter(forms)) for forms in (DEPTHS, COLORS, CAMERAS)]
    files = {one: (DEPTHS | COLORS | CAMERAS)[one] for one in chosen}
    others = {"mask.png": COLOR[..., 0], "depth_vis.png": COLOR, "camera_pose.txt": "1 0 0"}
    assert_is_clean(read_frame(save(tmp_path, files | others)))


def test_a_bop_scene_gives_its_first_view_or_the_one_named(tmp_path):
    cameras = {"0": {"cam_K": NINE, "depth_scale": 0.1}, "12": {"cam_K": NINE, "depth_scale": 1.0}}
    views = {"rgb/000000.png": COLOR, "depth/000000.png": DEPTH * 10}
    views |= {"rgb/000012.png": COLOR // 2, "depth/000012.png": DEPTH}
    save(tmp_path, views | {"scene_camera.json": cameras, "scene_gt_info.json": {}})
    assert_is_clean(read_frame(tmp_path))
    later = read_frame(tmp_path / "depth/000012.png")
    np.testing.assert_allclose(later.points, table_frame().points, atol=1e-6)
    np.testing.assert_array_equal(later.colors, COLOR // 2)


def test_views_that_are_named_by_stamp_or_number_are_paired(tmp_path):
    stamped = {"rgb/1305031102.175.png": COLOR // 2, "rgb/1305031102.211.png": COLOR}
    stamped |= {"depth/1305031102.226.png": DEPTH * 5, "K.npy": MATRIX}
    assert_is_clean(read_frame(save(tmp_path / "tum", stamped), None, ScanSettings(5000)))
    numbered = {f"00000{n}-color.png": COLOR // n for n in (1, 2)}
    numbered |= {f"00000{n}-depth.png": DEPTH * 10 for n in (1, 2)}
    save(tmp_path / "ycb", numbered)
    savemat(tmp_path / "ycb/000001-meta.mat", {"intrinsic_matrix": MATRIX, "factor_depth": 10000})
    assert_is_clean(read_frame(tmp_path / "ycb"))


def test_an_archive_of_arrays(tmp_path):
    np.savez(
        tmp_path / "a.npz", bgr=COLOR[..., ::-1], depth=DEPTH * 4, K=MATRIX, depth_scale=0.00025
    )
    assert_is_clean(read_frame(tmp_path / "a.npz"))


def test_a_choice_of_files_or_lenses_is_left_to_the_user(tmp_path):
    lenses = {"depth": OTHER_LENS, "color": PARTS}
    save(
        tmp_path,
        {
            "depth.png": DEPTH,
            "left_rgb.png": COLOR,
            "right_rgb.png": COLOR // 2,
            "camera.json": lenses,
        },
    )
    with pytest.raises(InputError, match=r"choose with --color: left_rgb\.png, right_rgb\.png"):
        read_frame(tmp_path)
    left = str(tmp_path / "left_rgb.png")
    with pytest.raises(InputError, match=r"--camera-entry .*: depth, color"):
        read_frame(tmp_path, None, RgbdSettings(color=left))
    assert_is_clean(read_frame(tmp_path, None, RgbdSettings(color=left, camera_entry="color")))


def save_turned(folder, pixels, orientation):
    exif = Image.Exif()
    exif[0x0112] = orientation
    Image.fromarray(pixels).save(rgbd_folder(folder) / "rgb.png", exif=exif)


@pytest.mark.parametrize("stored", [COLOR, np.rot90(COLOR)], ids=["as the depth", "on its side"])
def test_the_depths_shape_settles_a_quarter_turn_in_exif(tmp_path, stored):
    save_turned(tmp_path, stored, 6)
    assert_is_clean(read_frame(tmp_path))


@pytest.mark.parametrize(("exif", "turns"), [("apply", 2), ("ignore", 0)])
def test_the_user_settles_a_half_turn(tmp_path, exif, turns):
    save_turned(tmp_path, np.rot90(COLOR, turns), 3)
    with pytest.raises(InputError, match="--exif"):
        read_frame(tmp_path)
    assert_is_clean(read_frame(tmp_path, None, RgbdSettings(exif=exif)))


POINTS = table_frame().points[::9, ::9].reshape(-1, 3)
TINTS = COLOR[::9, ::9].reshape(-1, 3)
XYZ = dict(zip("xyz", POINTS.T, strict=True))
VERTICES = XYZ | dict(zip(("red", "green", "blue"), TINTS.T, strict=True))
CAMERA_ELEMENT = "element camera 1\n" + "".join(f"property float view_p{axis}\n" for axis in "xyz")
FACES = "element face 2\nproperty list uchar int vertex_indices\n"
PLYS = {
    "PCL's": ply_bytes(VERTICES, more_header="element face 0\n" + CAMERA_ELEMENT, more=bytes(12)),
    "PCL's as text": ply_bytes(
        VERTICES, "ascii", b"", "element face 0\n" + CAMERA_ELEMENT, b"0 0 0\n"
    ),
    "Latin-1": ply_bytes(
        VERTICES, comment="comment créé à 20 °C\n\nobj_info x\n".encode("latin-1")
    ),
    "a last newline": ply_bytes(VERTICES, more=b"\n"),
    "triangles and quads": ply_bytes(
        VERTICES, more_header=FACES, more=struct.pack("<B3iB4i", 3, 0, 1, 2, 4, 0, 1, 2, 3)
    ),
}


@pytest.mark.parametrize("form", PLYS)
def test_ply_clouds(tmp_path, form):
    frame = read_frame(save(tmp_path, {"a.ply": PLYS[form]}) / "a.ply")
    np.testing.assert_array_equal(frame.points, POINTS)
    np.testing.assert_array_equal(frame.colors, TINTS)


def test_a_face_of_endless_length_is_damage(tmp_path):
    header = FACES + "property list uchar float texcoord\n"
    content = ply_bytes(XYZ, "ascii", b"comment TextureFile a.png\n", header, 2 * b"inf 0 1 2\n")
    with pytest.raises(InputError, match="damaged"):
        read_frame(save(tmp_path, {"a.ply": content}) / "a.ply")


def test_pcls_camera_is_the_viewpoint(tmp_path):
    moved = dict(zip("xyz", (POINTS + np.float32([3, 2, 0])).T, strict=True))
    content = ply_bytes(moved, more_header=CAMERA_ELEMENT, more=struct.pack("<3f", 3, 2, 0))
    assert read_frame(save(tmp_path, {"a.ply": content}) / "a.ply").origin.tolist() == [3, 2, 0]


@pytest.mark.parametrize("placed_by", ["vertices", "faces"])
def test_a_plys_colour_may_be_in_a_texture(tmp_path, placed_by):
    rows, columns = np.indices(DEPTH.shape)[:, ::9, ::9].reshape(2, -1) + 0.5
    uv = np.column_stack([columns / 240, 1 - rows / 180]).astype(np.float32)
    comment = b"comment TextureFile C:\\scans\\My Photo.PNG\n"
    if placed_by == "vertices":
        content = ply_bytes(XYZ | {"texture_u": uv[:, 0], "texture_v": uv[:, 1]}, comment=comment)
    else:
        faces = np.arange(len(uv)).reshape(-1, 3)
        header = FACES.replace("2", str(len(faces))) + "property list uchar float texcoord\n"
        body = b"".join(struct.pack("<B3iB6f", 3, *face, 6, *uv[face].ravel()) for face in faces)
        content = ply_bytes(XYZ, comment=comment, more_header=header, more=body)
    with pytest.raises(InputError, match=r"texture .*My Photo\.PNG.* is missing"):
        read_frame(save(tmp_path, {"a.ply": content}) / "a.ply")
    frame = read_frame(save(tmp_path, {"my photo.png": COLOR}) / "a.ply")
    np.testing.assert_array_equal(frame.colors, TINTS)


ALIASES = "a: &a [1, 1]\n" + "".join(
    f"{'a' * n}: &{'a' * n} [*{'a' * (n - 1)}, *{'a' * (n - 1)}]\n" for n in range(2, 40)
)


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("camera.yaml", ALIASES + f"K: *{'a' * 39}", "more than 16 numbers"),
        ("camera.json", "[" * 100_000, "not valid JSON"),
        ("camera.json", '{"K": [1' + "0" * 400 + "]}", "must hold numbers"),
        ("camera.json", PARTS | {"width": 240, "height": 0}, "240x0 pixels"),
        ("camera.txt", "200 0 119.5 0 200", "holds 5 numbers"),
        ("camera.npy", np.array([None] * 9), "not a readable array"),
        ("camera.yaml", ros_camera(distortion_model="ftheta", D=[1, 2]), "model 'ftheta'"),
    ],
    ids=range(7),
)
def test_a_damaged_camera_file_is_refused_by_name(tmp_path, name, content, cause):
    save(tmp_path, {"rgb.png": COLOR, "depth.png": DEPTH, name: content})
    with pytest.raises(InputError, match=f"{name}.*{cause}"):
        read_frame(tmp_path)
