import struct

import cv2
import lzf
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image

from clutter_perception.errors import InputError
from clutter_perception.files import read_frame
from clutter_perception.files.camera_info import read_camera

POINTS = np.random.default_rng(0).uniform(0.2, 2, (12, 3)).astype(np.float32)
COLORS = np.random.default_rng(1).integers(0, 256, (12, 3)).astype(np.uint8)
PACKED = COLORS.astype(np.uint32) @ np.array([1 << 16, 1 << 8, 1], np.uint32)
ENCODINGS = ("ascii", "binary", "binary_compressed")
CAMERA_YAML = """image_width: 4
image_height: 3
camera_matrix:
  rows: 3
  cols: 3
  data: [2, 0, 1.5, 0, 2e0, 1, 0, 0, 1]
"""


def pcd(encoding="binary", points=POINTS, shape=(1, 12), viewpoint="0 0 0", **extra):
    columns = {"x": points[:, 0], "y": points[:, 1], "z": points[:, 2], **extra}
    records = np.rec.fromarrays(list(columns.values()), names=list(columns))
    header = (
        f"# .PCD v0.7\nVERSION 0.7\nFIELDS {' '.join(columns)}\n"
        f"SIZE {' '.join(str(column.itemsize) for column in columns.values())}\n"
        f"TYPE {' '.join(column.dtype.kind.upper() for column in columns.values())}\n"
        f"WIDTH {shape[1]}\nHEIGHT {shape[0]}\nVIEWPOINT {viewpoint} 1 0 0 0\n"
        f"POINTS {shape[0] * shape[1]}\nDATA {encoding}\n"
    )
    if encoding == "ascii":
        return (
            header + "".join(" ".join(map(str, record)) + "\n" for record in records.tolist())
        ).encode()
    if encoding == "binary":
        return header.encode() + records.tobytes()
    plain = b"".join(np.ascontiguousarray(column).tobytes() for column in columns.values())
    packed = lzf.compress(plain, 2 * len(plain))
    return header.encode() + struct.pack("<II", len(packed), len(plain)) + packed


def ply(form):
    order = ">" if form == "binary_big_endian" else "<"
    layout = [(axis, order + "f8") for axis in "xyz"] + [
        (name, "u1") for name in ("red", "green", "blue")
    ]
    records = np.rec.fromarrays([*POINTS.T, *COLORS.T], dtype=layout)
    header = f"ply\nformat {form} 1.0\ncomment a scan\nelement vertex 12\n"
    header += "".join(
        f"property {'uchar' if kind == 'u1' else 'double'} {name}\n" for name, kind in layout
    )
    lines = "".join(" ".join(map(str, record)) + "\n" for record in records.tolist())
    return (header + "end_header\n").encode() + (
        lines.encode() if form == "ascii" else records.tobytes()
    )


def read(folder, content, name="scan.pcd"):
    (folder / name).write_bytes(content)
    return read_frame(folder / name)


@pytest.fixture
def rgbd(tmp_path):
    Image.fromarray(COLORS.reshape(3, 4, 3)).save(tmp_path / "rgb.png")
    cv2.imwrite(str(tmp_path / "depth.png"), np.array([[0, 65535, 1000, 2000]] * 3, np.uint16))
    (tmp_path / "camera.yaml").write_text(CAMERA_YAML)
    return tmp_path


@pytest.mark.parametrize("encoding", ENCODINGS)
@pytest.mark.parametrize("name", ["rgb", "rgba"])
@pytest.mark.parametrize("kind", [np.uint32, np.int32, np.float32])
def test_every_encoding_and_colour_type_gives_the_same_cloud(tmp_path, encoding, name, kind):
    alpha = (
        0 if (encoding, kind) == ("ascii", np.float32) else 255 << 24
    )  # as a printed float, it would be NaN
    colors = {name: (PACKED | np.uint32(alpha)).view(kind)}
    frame = read(
        tmp_path, pcd(encoding, shape=(3, 4), intensity=np.arange(12, dtype=np.uint16), **colors)
    )
    assert np.array_equal(frame.points, POINTS.reshape(3, 4, 3))
    assert np.array_equal(frame.colors, COLORS.reshape(3, 4, 3))
    assert np.array_equal(frame.intensity.ravel(), np.arange(12))


def test_a_float_colour_that_pcl_printed_as_an_integer(tmp_path):
    content = pcd("ascii", rgb=PACKED | np.uint32(255 << 24)).replace(
        b"TYPE F F F U", b"TYPE F F F F"
    )
    assert np.array_equal(read(tmp_path, content).colors, COLORS)


@pytest.mark.parametrize("encoding", ENCODINGS)
def test_missing_readings_keep_their_places(tmp_path, encoding):
    points = POINTS.astype(np.float64)
    points[1, 2], points[4, 0], points[7] = np.nan, -np.inf, 0
    frame = read(tmp_path, pcd(encoding, points, viewpoint="0 0 1.5"))
    assert np.flatnonzero(np.isnan(frame.points).all(axis=1)).tolist() == [1, 4, 7]
    assert frame.colors is None and frame.intensity is None
    assert frame.origin.tolist() == [0, 0, 1.5]


@pytest.mark.parametrize("form", ["ascii", "binary_little_endian", "binary_big_endian"])
def test_ply(tmp_path, form):
    frame = read(tmp_path, ply(form), "scan.PLY")
    assert np.array_equal(frame.points, POINTS) and np.array_equal(frame.colors, COLORS)


@pytest.mark.parametrize(
    ("name", "content"),
    [("scan.pcd", pcd("ascii")), ("scan.ply", ply("ascii"))],
    ids=["pcd", "ply"],
)
def test_text_clouds_as_windows_saves_them(tmp_path, name, content):
    saved = b"\xef\xbb\xbf" + content.replace(b"\n", b"\r\n") + b"\r\n"
    assert np.array_equal(read(tmp_path, saved, name).points, POINTS)


BROKEN = {
    "is empty": ("a.pcd", b""),
    "not a PCD file": ("a.pcd", b"\x89PNG\r\n" + bytes(range(256))),
    "cut off after 11 of 12": ("a.pcd", pcd()[:-5]),
    "cut off after 0 of 12": ("a.pcd", pcd("ascii").split(b"ascii\n")[0] + b"ascii\n"),
    "compressed bytes": ("a.pcd", pcd("binary_compressed")[:-9]),
    "holds no points": ("a.pcd", pcd(points=POINTS[:0], shape=(1, 0))),
    "no valid reading": ("a.pcd", pcd(points=POINTS * np.nan)),
    "millimetres": ("a.pcd", pcd(points=POINTS * 1000)),
    "the limit is": ("a.pcd", pcd(shape=(1, 10**9))),
    "WIDTH x HEIGHT": ("a.pcd", pcd().replace(b"POINTS 12", b"POINTS 11")),
    "do not agree": ("a.pcd", pcd().replace(b"SIZE 4 4 4", b"SIZE 4 4")),
    "agree: .*'A'": ("a.pcd", pcd().replace(b"TYPE F", b"TYPE A")),
    "agree: .*'0'": ("a.pcd", pcd().replace(b"TYPE F", b"TYPE 0")),
    "fields x, y and z": ("a.pcd", pcd().replace(b"x y z", b"a b c")),
    "DATA zip": ("a.pcd", pcd().replace(b"binary", b"zip")),
    "damaged or cut off": ("a.ply", ply("binary_little_endian")[:-9]),
    "cut off": ("a.ply", ply("ascii")[:-200]),
    "not a PLY": ("a.ply", b"solid\n"),
    "not a .pcd file": ("a.xyz", b"1 2 3"),
}


@pytest.mark.parametrize("cause", BROKEN)
def test_a_broken_cloud_is_refused_by_its_cause(tmp_path, cause):
    name, content = BROKEN[cause]
    with pytest.raises(InputError, match=cause):
        read(tmp_path, content, name)


@given(st.sampled_from([*ENCODINGS, "ply"]), st.integers(0, 10_000), st.binary(max_size=3))
def test_no_damage_raises_anything_but_an_input_error(tmp_path_factory, form, place, junk):
    whole = ply("ascii") if form == "ply" else pcd(form, rgb=PACKED)
    place %= len(whole)
    try:
        frame = read(
            tmp_path_factory.mktemp("damaged"),
            whole[:place] + junk + whole[place + 2 :],
            "a.ply" if form == "ply" else "a.pcd",
        )
    except InputError:
        return
    assert frame.points.shape[-1] == 3 and not np.isinf(frame.points).any()


def test_rgbd_folder(rgbd):
    frame = read_frame(rgbd)
    assert np.isnan(frame.points[:, :2]).all()
    assert frame.points[0, 3].tolist() == [1.5, -1, 2]
    assert np.array_equal(frame.colors, COLORS.reshape(3, 4, 3))


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_rgbd_folder_as_other_tools_save_it(rgbd, encoding):
    clean = read_frame(rgbd)
    (rgbd / "camera.yaml").write_bytes(CAMERA_YAML.replace("\n", "\r\n").encode(encoding))
    Image.open(rgbd / "rgb.png").convert("RGBA").save(rgbd / "RGB.PNG")
    (rgbd / "rgb.png").unlink()
    frame = read_frame(rgbd)
    assert np.array_equal(frame.points, clean.points, equal_nan=True) and np.array_equal(
        frame.colors, clean.colors
    )


@pytest.mark.parametrize(
    ("cause", "spoil"),
    [
        ("has no depth.png", lambda folder: (folder / "depth.png").unlink()),
        ("16-bit", lambda folder: Image.new("L", (4, 3), 9).save(folder / "depth.png")),
        (
            "not a readable image",
            lambda folder: (folder / "rgb.png").write_bytes((folder / "rgb.png").read_bytes()[:50]),
        ),
        ("must be registered", lambda folder: Image.new("RGB", (8, 6)).save(folder / "rgb.png")),
        (
            "calibrated for 5x3",
            lambda folder: (folder / "camera.yaml").write_text(CAMERA_YAML.replace("h: 4", "h: 5")),
        ),
        (
            "not calibrated",
            lambda folder: (folder / "camera.yaml").write_text(CAMERA_YAML.replace("[2", "[0")),
        ),
        (
            "camera_matrix is missing",
            lambda folder: (folder / "camera.yaml").write_text(CAMERA_YAML[:31]),
        ),
        ("not valid YAML", lambda folder: (folder / "camera.yaml").write_text(CAMERA_YAML[:-3])),
    ],
)
def test_a_broken_folder_is_refused_by_its_cause(rgbd, cause, spoil):
    spoil(rgbd)
    with pytest.raises(InputError, match=cause):
        read_frame(rgbd)


def test_real_clouds_read_as_open3d_reads_them(data):
    import open3d

    paths = sorted((data / "files" / "clouds").iterdir())
    assert paths
    for path in paths:
        frame, expected = read_frame(path), open3d.io.read_point_cloud(str(path))
        seen = np.isfinite(frame.points[..., 0]).ravel()
        assert np.array_equal(seen, np.isfinite(expected.points).all(axis=1)), path
        assert np.allclose(frame.points.reshape(-1, 3)[seen], np.asarray(expected.points)[seen]), (
            path
        )
        if expected.has_colors():
            assert np.allclose(
                frame.colors.reshape(-1, 3)[seen], 255 * np.asarray(expected.colors)[seen]
            ), path


def test_real_calibration_files_and_message_dumps(data):
    focal_lengths = {
        path.stem: read_camera(path).fx for path in (data / "files" / "camera_info").iterdir()
    }
    assert focal_lengths == pytest.approx(
        {"kinect_rgb_camera_info": 525, "rgb_camera_info": 570.3422, "test_calibration": 1168.68}
    )
