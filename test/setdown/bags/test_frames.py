"""Frames from bags of every format, whole or not."""

from dataclasses import replace

import numpy as np
import pytest
from support.bags import (
    CAMERA,
    CAMERA_TO_BASE,
    COMPRESSED,
    IMAGE,
    START,
    TABLE_HEIGHT,
    cloud_records,
    rgbd_records,
    static_record,
    table_frame,
    view,
    write_bag,
)
from support.head import MOUNT, RAY_SECONDS, STEP, floor_scan, nodding, stamp

from clutter_perception.errors import InputError
from clutter_perception.geometry import rigid, transform_points
from clutter_perception.messages.basics import SECOND, header_fields, tf_fields
from clutter_perception.messages.camera_info import camera_info_fields
from clutter_perception.messages.images import image_fields, jpeg_fields
from setdown.bags.frames import BagSettings, read_frames
from setdown.bags.message_types import CAMERA_INFO, CLOUD, SCAN, TF
from setdown.bags.reader import Bag

FORMS = ["mcap", "sqlite3", "ros1"]
HEADER = header_fields(START, "camera")


def frames_of(path, **settings):
    with Bag(path) as bag:
        return list(read_frames(bag, BagSettings(**settings)))


@pytest.mark.parametrize("form", FORMS)
@pytest.mark.parametrize("records", [cloud_records, rgbd_records])
def test_every_format_gives_the_same_frames_with_tf(tmp_path, form, records):
    frames = frames_of(
        write_bag(tmp_path / "a b", [*records(), static_record(stamp=START + 9 * SECOND)], form)
    )
    assert [frame.stamp_ns - START for frame in frames] == [0, SECOND // 10, SECOND // 5]
    np.testing.assert_array_equal(frames[2].points, table_frame().points)
    np.testing.assert_array_equal(frames[2].colors, table_frame().colors)
    np.testing.assert_allclose(frames[0].up, CAMERA_TO_BASE[2, :3], atol=1e-9)


@pytest.mark.parametrize("form", FORMS)
def test_a_cut_off_bag_gives_the_frames_it_has(tmp_path, form):
    path = write_bag(tmp_path / "bag", cloud_records(8), form)
    if form != "ros1":
        (path / "metadata.yaml").unlink()
    file = path if form == "ros1" else next(path.iterdir())
    file.write_bytes(file.read_bytes()[: int(0.6 * file.stat().st_size)])
    with Bag(path) as bag:
        frames = list(read_frames(bag))
        assert "cut off" in bag.damage
    assert len(frames) == 4
    np.testing.assert_array_equal(frames[-1].points, table_frame().points)


def test_tf_that_is_recorded_after_the_cloud_is_interpolated(tmp_path):
    moving = [
        (
            "/tf",
            TF,
            tf_fields(START + step * SECOND, {("/odom", "/camera"): rigid(None, (step, 0, 0))}),
            START + SECOND,
        )
        for step in (-1, 1)
    ]
    with Bag(write_bag(tmp_path / "bag", cloud_records(2) + moving)) as bag:
        shifts = [
            bag.transforms.lookup("odom", "camera", frame.stamp_ns)[0, 3]
            for frame in read_frames(bag)
        ]
    assert shifts == pytest.approx([0, 0.1])


def test_several_topics_are_listed_and_one_can_be_chosen(tmp_path):
    path = write_bag(tmp_path / "bag", cloud_records(4) + rgbd_records(1))
    with pytest.raises(InputError, match="choose with --topic: /depth/image, /points"):
        frames_of(path)
    with pytest.raises(
        InputError, match="no such topic as /point; choose with --topic: /points, /depth/image"
    ):
        frames_of(path, topic="/point")
    assert len(frames_of(path, topic="points", every=2)) == 2


def test_the_raw_colour_of_the_depth_s_own_frame_is_preferred(tmp_path):
    black = 0 * view()[1]
    others = [
        ("/color/image/compressed", COMPRESSED, jpeg_fields(black, HEADER), START),
        ("/rear/image", IMAGE, image_fields(black, header_fields(START, "rear")), START),
    ]
    (frame,) = frames_of(write_bag(tmp_path / "bag", rgbd_records(1) + others))
    np.testing.assert_array_equal(frame.colors, view()[1])


def test_a_distorted_camera_gives_a_flat_table(tmp_path):
    (frame,) = frames_of(
        write_bag(tmp_path / "bag", rgbd_records(1, replace(CAMERA, distortion=(0.2, 0, 0, 0, 0))))
    )
    on_table = (frame.colors[..., 1] > 120) & (frame.colors[..., 2] > 80)
    heights = transform_points(CAMERA_TO_BASE, frame.points[on_table])[:, 2]
    assert np.percentile(np.abs(heights - TABLE_HEIGHT), 95) < 0.002


def test_colour_from_another_frame_is_registered_through_tf(tmp_path):
    header, (depth, _, info) = header_fields(START, "color"), rgbd_records(1)
    color = [
        ("/color/image", IMAGE, image_fields(view(shift=0.05)[1], header), START),
        ("/color/camera_info", CAMERA_INFO, camera_info_fields(CAMERA, header), START),
    ]
    with pytest.raises(
        InputError, match=r"not registered to the colour .* TF has no frame 'color'"
    ):
        frames_of(write_bag(tmp_path / "without", [depth, info, *color]))
    link = static_record({("camera", "color"): rigid(translation=(0.05, 0, 0))})
    (frame,) = frames_of(write_bag(tmp_path / "with", [depth, info, *color, link]))
    seen = np.isfinite(frame.pixels[..., 0])
    assert seen.mean() > 0.8
    assert (np.abs(frame.colors.astype(int) - view()[1]).max(axis=-1)[seen] < 20).mean() > 0.99


def test_bad_messages_are_left_out_and_counted(tmp_path):
    topic, _, fields, _ = cloud_records(1)[0]
    bad = [(topic, CLOUD, b"\0\1\0\0junk", START), (topic, CLOUD, fields | {"width": 10**9}, START)]
    with Bag(write_bag(tmp_path / "bag", bad + cloud_records(2))) as bag:
        assert len(list(read_frames(bag))) == 2
        assert list(bag.problems.values()) == [1, 1]


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        (lambda depth, color, info: [depth, color], "no camera_info for /depth/image"),
        (
            lambda depth, color, info: [color, info],
            "no point cloud, depth image or laser scan, only /color/image",
        ),
        (lambda depth, color, info: [depth, color, (*info[:2], {}, START)], "not calibrated"),
        (
            lambda depth, color, info: [
                depth,
                info,
                (*color[:2], color[2] | {"header": {}}, START),
            ],
            r"1e\+03 s apart",
        ),
    ],
)
def test_a_bag_with_no_frame_names_the_cause(tmp_path, change, cause):
    with pytest.raises(InputError, match=cause):
        frames_of(write_bag(tmp_path / "bag", change(*rgbd_records(1))))


@pytest.mark.parametrize("name", ["a.bag", "a.mcap", "a.db3", "a.txt", "metadata.yaml"])
@pytest.mark.parametrize("content", [b"", b"\xff\xfe: not a bag" * 50])
def test_a_file_that_is_no_bag_is_refused(tmp_path, name, content):
    (tmp_path / name).write_bytes(content)
    with pytest.raises(InputError, match=r"holds no message|is not a bag"):
        Bag(tmp_path / name)


def test_raw_scans_and_a_camera_make_coloured_sweeps(tmp_path):
    records = []
    for seconds in np.arange(0, 1.6, 0.025):
        scan, link = floor_scan(seconds), MOUNT.transform_laser_to_mount(float(nodding(seconds)))
        fields = {
            "header": header_fields(scan.stamp_ns, "laser"),
            "ranges": scan.ranges,
            "range_max": 4.0,
        }
        fields |= {"angle_min": -180 * STEP, "angle_increment": STEP, "time_increment": RAY_SECONDS}
        records.append(("/scan", SCAN, fields, scan.stamp_ns))
        records.append(
            ("/tf", TF, tf_fields(scan.stamp_ns, {("tilt_mount", "laser"): link}), scan.stamp_ns)
        )
    header = header_fields(stamp(0.3), "camera")
    records += [
        static_record({("tilt_mount", "camera"): rigid(CAMERA_TO_BASE[:3, :3])}, stamp(0)),
        ("/camera_info", CAMERA_INFO, camera_info_fields(CAMERA, header), stamp(0.3)),
        ("/image", IMAGE, image_fields(np.full((180, 240, 3), 99, np.uint8), header), stamp(0.3)),
    ]
    frames = frames_of(write_bag(tmp_path / "bag", records))
    assert len(frames) == 2
    assert np.nanmax(np.abs(frames[0].points[..., 2] + 0.6)) < 0.01
    assert set(np.unique(frames[0].colors)) == {0, 99}
