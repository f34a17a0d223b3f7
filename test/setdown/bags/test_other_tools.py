"""Bags as other cameras, simulators and recorders write them."""

import struct
from dataclasses import replace

import numpy as np
import pytest
import yaml
import zstandard
from rosbags import rosbag1
from support.bags import (
    CAMERA,
    CAMERA_TO_BASE,
    IMAGE,
    START,
    cloud_records,
    rgbd_records,
    static_record,
    table_frame,
    view,
    write_bag,
)

from clutter_perception.axes import ROTATION_OPTICAL_TO_BODY
from clutter_perception.errors import InputError
from clutter_perception.frame import Frame
from clutter_perception.geometry import inverse, rigid, transform_points
from clutter_perception.head.sweep_agreement import SweepAgreement
from clutter_perception.messages.basics import header_fields, transform_fields
from clutter_perception.messages.camera_info import camera_info_fields
from clutter_perception.messages.clouds import cloud_fields
from clutter_perception.messages.images import image_fields
from clutter_perception.sensor import SensorSettings
from setdown.bags.frames import read_frames
from setdown.bags.message_types import CAMERA_INFO, CLOUD, TRANSFORM, ros1_types, ros2_types
from setdown.bags.reader import Bag
from setdown.bags.writer import build_message

HEADER = header_fields(START, "camera")
POINTS = table_frame().points
WIDE = replace(CAMERA, fx=130.0, fy=130.0)


def frames_of(path, **settings):
    with Bag(path) as bag:
        return list(read_frames(bag, SensorSettings(**settings)))


def cdr(kind, fields):
    return bytes(ros2_types().serialize_cdr(build_message(kind, fields), kind))


def with_info(camera=CAMERA, **changes):
    depth, color, info = rgbd_records(1, camera)
    return [depth, color, (*info[:2], info[2] | changes, START)]


@pytest.mark.parametrize("unit_is", ["after each image", "on a topic"])
def test_the_realsense_viewers(tmp_path, unit_is):
    streams = {
        "sensor_0/Depth_0": (4 * view(WIDE)[0], WIDE, 0.0),
        "sensor_0/Infrared_1": (view(WIDE)[0], WIDE, 0.0),
        "sensor_1/Color_0": (view(shift=0.05)[1], CAMERA, -0.05),
    }
    tail = struct.pack("<f", 0.00025) * (unit_is == "after each image")
    records = [
        ("sensor_0/option/Depth Units/value", "std_msgs/msg/Float32", {"data": 0.00025}, b"")
    ]
    records = [] if tail else records
    for name, (pixels, camera, x) in streams.items():
        info = camera_info_fields(camera, {}) | {"distortion_model": "Inverse Brown Conrady"}
        records += [
            (f"{name}/info/camera_info", CAMERA_INFO, info | {"p": np.zeros(12)}, b""),
            (f"{name}/tf/0", TRANSFORM, transform_fields(rigid(translation=(x, 0, 0))), b""),
            (f"{name}/image/data", IMAGE, image_fields(pixels, header_fields(START, "0")), tail),
        ]
    with rosbag1.Writer(tmp_path / "a.bag") as writer:
        for topic, kind, fields, more in records:
            connection = writer.add_connection(f"/device_0/{topic}", kind, typestore=ros1_types())
            writer.write(
                connection, 1, bytes(ros2_types().cdr_to_ros1(cdr(kind, fields), kind)) + more
            )
    (frame,) = frames_of(tmp_path / "a.bag")
    np.testing.assert_allclose(frame.points[..., 2], view(WIDE)[0] / 1000, atol=1e-6)
    seen = np.isfinite(frame.pixels[..., 0])
    assert seen.mean() > 0.3
    assert (np.abs(frame.colors.astype(int) - view(WIDE)[1]).max(axis=-1)[seen] < 20).mean() > 0.99


LENS = replace(CAMERA, distortion=(-0.03, 0.035, 0.0, 0.0, -0.012))


@pytest.mark.parametrize(
    ("camera", "changes"),
    [
        (LENS, {"d": np.array([*LENS.distortion, 0, 0, 0])}),
        (LENS, {"distortion_model": "rational_polynomial"}),
        (LENS, {"distortion_model": "Brown Conrady"}),
        (CAMERA, {"k": np.eye(3).ravel()}),
        (CAMERA, {"k": np.zeros(9)}),
    ],
)
def test_camera_info_as_drivers_fill_it(tmp_path, camera, changes):
    (frame,) = frames_of(write_bag(tmp_path / "bag", with_info(camera, **changes)))
    assert frame.photo.camera == camera


@pytest.mark.parametrize(
    ("matrix", "cause"),
    [(CAMERA.matrix.T, "by columns"), (CAMERA.matrix * [[0.5], [0.5], [1]], "another resolution")],
)
def test_a_wrong_camera_matrix_gives_no_frame(tmp_path, matrix, cause):
    with pytest.raises(InputError, match=cause):
        frames_of(write_bag(tmp_path / "bag", with_info(k=matrix.ravel())))


def test_two_lenses_under_one_frame_name(tmp_path):
    depth, _, info = rgbd_records(1, WIDE)
    color = [
        ("/color/image", IMAGE, image_fields(view()[1], HEADER), START),
        ("/color/camera_info", CAMERA_INFO, camera_info_fields(CAMERA, HEADER), START),
    ]
    path = write_bag(tmp_path / "bag", [depth, info, *color])
    with pytest.raises(InputError, match=r"not registered.*--color-frame"):
        frames_of(path)
    (frame,) = frames_of(path, color_frame="camera")
    seen = np.isfinite(frame.pixels[..., 0])
    assert (np.abs(frame.colors.astype(int) - view(WIDE)[1]).max(axis=-1)[seen] < 20).mean() > 0.99


def test_finer_units_in_a_bag(tmp_path):
    _, color, info = rgbd_records(1)
    depth = "/depth/image", IMAGE, image_fields(10 * view()[0], HEADER), START
    path = write_bag(tmp_path / "bag", [depth, color, info, static_record()])
    with pytest.raises(InputError, match="--depth-scale"):
        frames_of(path)
    np.testing.assert_allclose(frames_of(path, depth_scale=1e-4)[0].points, POINTS, atol=1e-6)


BODY_TO_OPTICAL = rigid(ROTATION_OPTICAL_TO_BODY.T)


@pytest.mark.parametrize("name", ["camera_optical_frame", "camera_link"])
@pytest.mark.parametrize("axes", ["optical", "body"])
def test_a_cloud_lands_rightly_whichever_of_a_cameras_frames_it_names(tmp_path, name, axes):
    points = POINTS if axes == "optical" else transform_points(inverse(BODY_TO_OPTICAL), POINTS)
    links = {
        ("base_footprint", "camera_optical_frame"): CAMERA_TO_BASE,
        ("camera_optical_frame", "camera_link"): BODY_TO_OPTICAL,
    }
    cloud = "/points", CLOUD, cloud_fields(Frame(points, stamp_ns=START, frame_id=name)), START
    with Bag(write_bag(tmp_path / "bag", [cloud, static_record(links)])) as bag:
        (frame,) = read_frames(bag)
        to_base = bag.transforms.lookup("base_footprint", frame.frame_id)
    in_base = transform_points(CAMERA_TO_BASE, POINTS)
    np.testing.assert_allclose(transform_points(to_base, frame.points), in_base, atol=1e-5)
    np.testing.assert_allclose(
        frame.points @ frame.up - frame.floor_level, in_base[..., 2], atol=1e-5
    )


def test_up_and_the_floor_come_from_tf_unless_that_is_turned_off(tmp_path):
    path = write_bag(tmp_path / "bag", [*cloud_records(1), static_record()])
    assert frames_of(path)[0].floor_level == pytest.approx(-1.4)
    assert frames_of(path, floor_frames=("none",))[0].floor_level is None
    assert frames_of(path, level_frames=("none",))[0].up is None


@pytest.mark.parametrize("form", ["mcap", "sqlite3"])
@pytest.mark.parametrize("packed", ["file", "messages", "not"])
def test_one_file_of_any_name_however_it_is_compressed(tmp_path, form, packed):
    records = rgbd_records(1)
    if packed == "messages":
        records = [
            (topic, kind, zstandard.compress(cdr(kind, fields)), at)
            for topic, kind, fields, at in records
        ]
    (file,) = write_bag(tmp_path / "bag", records, form).glob("bag*")
    path = tmp_path / f"run #1 100%41?{file.suffix.upper()}{'.zstd' * (packed == 'file')}"
    path.write_bytes(
        zstandard.compress(file.read_bytes()) if packed == "file" else file.read_bytes()
    )
    with Bag(path) as bag:
        (frame,) = read_frames(bag)
        assert not bag.warnings
    np.testing.assert_array_equal(frame.points, POINTS)


@pytest.mark.parametrize("has_metadata", [True, False])
def test_a_split_bag_names_its_missing_part(tmp_path, has_metadata):
    folder = tmp_path / "split"
    folder.mkdir()
    for number, record in enumerate(cloud_records(3)):
        next(write_bag(tmp_path / f"{number}", [record]).glob("*.mcap")).rename(
            folder / f"a_{number}.mcap"
        )
    if has_metadata:
        listing = {"relative_file_paths": [f"a_{number}.mcap" for number in range(3)]}
        (folder / "metadata.yaml").write_text(
            yaml.safe_dump({"rosbag2_bagfile_information": listing})
        )
    with Bag(folder) as bag:
        assert len(list(read_frames(bag))) == 3 and not bag.warnings
    (folder / "a_1.mcap").unlink()
    with Bag(folder) as bag:
        assert len(list(read_frames(bag))) == 2
        assert "missing" in bag.damage
        assert bag.damage.endswith("a_1.mcap" if has_metadata else "number 1")


@pytest.mark.parametrize(
    ("shifts", "is_doubted"),
    [((0, 0.02, 0), True), ((0, 0.001, 0), False), ((0, 0.02, 0.04), False)],
)
def test_sweeps_that_lean_by_turns_are_doubted(shifts, is_doubted):
    agreement = SweepAgreement()
    for shift in shifts:
        agreement.add(Frame(POINTS + shift * CAMERA_TO_BASE[2, :3]))
    assert ("clock offset" in agreement.doubt) == is_doubted
