"""The segmenter node, as the planner and the recognizer hear it."""

import signal
from dataclasses import replace

import numpy as np
import pytest
from sensor_msgs.msg import CameraInfo, CompressedImage, Image, PointCloud2
from setdown_interfaces.msg import Photo as PhotoMessage
from std_msgs.msg import String
from support.bags import BOX, CAMERA, CAMERA_TO_BASE, START, rgbd_records, table_frame, view

from clutter_perception.frame import Photo
from clutter_perception.geometry import inverse, rigid, transform_points
from clutter_perception.head.registration import register
from clutter_perception.messages.basics import SECOND, header_fields
from clutter_perception.messages.images import jpeg_fields, read_color
from clutter_perception.messages.scene import photo_fields
from clutter_perception.nodes.clutter_segmenter import ClutterSegmenter
from clutter_perception.nodes.common.conversions import cloud_message, to_message
from clutter_perception.nodes.common.scenes import listen_to_scenes
from clutter_perception.segmentation import Label
from clutter_perception.segmenter import Segmenter, SegmenterSettings

FIRST_COMPILE = 240
"""Seconds: with an empty cache, the first frame compiles every kernel."""


@pytest.fixture
def scenes(ros):
    heard = []
    listen_to_scenes(ros.node, lambda *scene: heard.append(scene))
    return heard


def send_until(ros, condition, *sendings):
    def send():
        for publisher, message in sendings:
            ros.publish(publisher, message)

    return (
        ros.said(condition, each=send)
        if isinstance(condition, str)
        else ros.wait(condition, FIRST_COMPILE, send)
    )


def test_a_cloud_arrives_with_its_surfaces_and_the_level_from_tf(ros, scenes):
    ros.start(ClutterSegmenter, floor_frame="base_footprint")
    pictures = ros.collect(Image, "labelled_image")
    cloud = (
        ros.publisher(PointCloud2, "cloud", reliable=False),
        cloud_message(replace(table_frame(), frame_id="/camera")),
    )
    ros.node.transforms.send_static({("base_footprint", "head"): np.eye(4)})
    send_until(ros, "it has no 'camera', only base_footprint, head", cloud)
    ros.node.transforms.send_static({("head", "camera"): CAMERA_TO_BASE})
    send_until(ros, lambda: scenes and pictures, cloud)

    frame, segmentation = scenes[0]
    assert (frame.stamp_ns, frame.frame_id) == (START, "camera")
    np.testing.assert_allclose(frame.up, CAMERA_TO_BASE[2, :3], atol=1e-9)
    assert frame.floor_level == pytest.approx(-1.4)
    np.testing.assert_array_equal(frame.points, table_frame().points)
    expected = Segmenter(SegmenterSettings()).segment(frame)
    assert (segmentation.labels == expected.labels).mean() > 0.999
    assert {Label.SURFACE, Label.CLUTTER} <= set(np.unique(segmentation.labels))
    np.testing.assert_allclose(
        segmentation.surfaces[0].plane, expected.surfaces[0].plane, atol=1e-3
    )
    assert read_color(pictures[0]).shape == frame.colors.shape


@pytest.mark.parametrize("is_depth_image", [True, False])
def test_the_readings_hold_the_labelled_clouds_points_and_labels(ros, scenes, is_depth_image):
    lean = []
    listen_to_scenes(ros.node, lambda *scene: lean.append(scene), with_color=False)
    readings = ros.collect(PointCloud2, "readings")
    ros.start(ClutterSegmenter)
    sendings = [(ros.publisher(PointCloud2, "cloud"), cloud_message(table_frame()))]
    if is_depth_image:
        topics = (Image, "depth/image"), (Image, "color/image"), (CameraInfo, "depth/camera_info")
        fields = (record[2] for record in rgbd_records(1))
        sendings = [(ros.publisher(*to), one) for to, one in zip(topics, fields, strict=True)]
    send_until(ros, lambda: scenes and lean and readings, *sendings)

    assert readings[0].point_step == (9 if is_depth_image else 17)
    (frame, segmentation), (whole_frame, whole) = lean[0], scenes[0]
    np.testing.assert_array_equal(frame.points, whole_frame.points)
    assert (frame.stamp_ns, frame.frame_id) == (whole_frame.stamp_ns, whole_frame.frame_id)
    assert (segmentation.labels == whole.labels).mean() > 0.99
    assert np.abs(segmentation.probability - whole.probability).mean() < 0.01


def test_depth_and_colour_in_a_namespace_say_what_they_lack(ros):
    ros.start(ClutterSegmenter, "left", remap={"color/image": "/rgb"}, color_transport="compressed")
    clouds = ros.collect(PointCloud2, "/left/labelled_cloud")
    depth_fields, _, info_fields = (record[2] for record in rgbd_records(1))
    depth = ros.publisher(Image, "/left/depth/image"), depth_fields
    color, info = (
        ros.publisher(CompressedImage, "/rgb/compressed"),
        ros.publisher(CameraInfo, "/left/depth/camera_info"),
    )
    late, on_time = (
        jpeg_fields(view()[1], header_fields(START + delay, "camera")) for delay in (3 * SECOND, 0)
    )

    send_until(ros, "their stamps are 3 s apart", depth, (color, late))
    blank = info_fields | {"k": np.zeros(9), "p": np.zeros(12)}
    send_until(ros, "not calibrated", depth, (color, on_time), (info, blank))
    send_until(ros, lambda: clouds, depth, (color, on_time), (info, info_fields))
    assert (clouds[0].width, clouds[0].height) == (CAMERA.width, CAMERA.height)
    assert [field.name for field in clouds[0].fields] == [
        "x",
        "y",
        "z",
        "rgb",
        "label",
        "probability",
    ]
    ros.wait(
        lambda: ros.statuses()["/left/clutter_segmenter"] == "OK", each=lambda: ros.publish(*depth)
    )


def test_a_head_s_cloud_keeps_its_origin_and_photo_and_loses_the_robot(ros, scenes):
    in_base = transform_points(CAMERA_TO_BASE, table_frame().points)
    sweep = replace(
        table_frame(),
        points=in_base,
        origin=CAMERA_TO_BASE[:3, 3],
        up=np.eye(3)[2],
        frame_id="base",
    )
    sweep = register(sweep, Photo(view()[1], CAMERA, inverse(CAMERA_TO_BASE), START - 5))
    shape = '<collision><geometry><box size="0.15 0.15 0.1"/></geometry></collision>'
    urdf = String(data=f'<robot name="arm"><link name="hand">{shape}</link></robot>')
    ros.publisher(String, "robot_description", latched=True).publish(urdf)
    ros.node.transforms.send_static({("base", "hand"): rigid(translation=np.mean(BOX, axis=0))})
    ros.start(ClutterSegmenter)
    cloud, photo = ros.publisher(PointCloud2, "cloud"), ros.publisher(PhotoMessage, "photo")
    on_box = in_base[..., 2] > BOX[0][2] + 0.01

    def is_cut():
        return scenes and scenes[-1][0].photo and np.isnan(scenes[-1][0].points[on_box]).all()

    send_until(ros, is_cut, (photo, photo_fields(sweep)), (cloud, cloud_message(sweep)))
    frame, segmentation = scenes[-1]
    np.testing.assert_allclose(frame.origin, sweep.origin, atol=1e-6)
    np.testing.assert_array_equal(frame.up, sweep.up)
    np.testing.assert_array_equal(frame.pixels, sweep.pixels)
    np.testing.assert_array_equal(frame.photo.image, view()[1])
    np.testing.assert_allclose(
        frame.photo.transform_cloud_to_camera, inverse(CAMERA_TO_BASE), atol=1e-9
    )
    assert (frame.photo.camera, frame.photo.stamp_ns) == (CAMERA, START - 5)
    assert not segmentation.labels[on_box].any()


def test_bad_clouds_are_reported_and_a_setting_changes_at_run_time(ros, scenes):
    node, cloud, frame = (
        ros.start(ClutterSegmenter),
        ros.publisher(PointCloud2, "cloud"),
        table_frame(),
    )
    send_until(
        ros,
        "no valid reading",
        (cloud, cloud_message(replace(frame, points=np.nan * frame.points))),
    )
    send_until(
        ros, "millimetres", (cloud, cloud_message(replace(frame, points=1000 * frame.points)))
    )
    assert not scenes
    assert "/no/such/model" in ros.set(node, model="/no/such/model").reason
    assert ros.set(node, surface=1).successful
    send_until(ros, lambda: scenes, (cloud, cloud_message(frame)))
    assert (CAMERA_TO_BASE @ scenes[0][1].surfaces[0].transform_surface_to_cloud)[
        2, 3
    ] == pytest.approx(0, abs=0.02)


def test_the_process_may_be_killed_and_restarted_while_time_jumps_back(
    ros, scenes, tmp_path, capfd, monkeypatch
):
    cloud = ros.publisher(PointCloud2, "/cloud")
    params = tmp_path / "params.yaml"
    params.write_bytes(
        "\ufeff/**/clutter_segmenter:\r\n  ros__parameters:\r\n    surfase: 0\r\n".encode()
    )
    assert ros.spawn("clutter_segmenter", "--params-file", str(params)).wait(120) == 2
    assert (
        "clutter_segmenter: the node has no parameter 'surfase'; did you mean 'surface'?"
        in capfd.readouterr().err
    )

    # A killed process leaves its shared memory behind, so that one does without the large segment.
    monkeypatch.setenv("FASTDDS_DEFAULT_PROFILES_FILE", "")
    for stamp_ns, ending, status in [
        (START, signal.SIGKILL, -signal.SIGKILL),
        (SECOND, signal.SIGTERM, 0),
    ]:
        process, message = ros.spawn("clutter_segmenter"), cloud_message(table_frame(stamp_ns))
        monkeypatch.delenv("FASTDDS_DEFAULT_PROFILES_FILE", raising=False)
        send_until(ros, lambda t=stamp_ns: scenes and scenes[-1][0].stamp_ns == t, (cloud, message))
        process.send_signal(ending)
        assert process.wait(60) == status
    assert "Traceback" not in capfd.readouterr().err


def test_tf_gives_the_level_by_default_and_a_wrong_matrix_gives_nothing(ros, scenes):
    ros.start(ClutterSegmenter)
    ros.node.transforms.send_static({("base_footprint", "camera"): CAMERA_TO_BASE})
    (_, _, depth, _), (_, _, color, _), (_, _, info, _) = rgbd_records(1)
    infos = ros.publisher(CameraInfo, "depth/camera_info")
    images = [
        (ros.publisher(Image, "depth/image"), to_message(Image, depth)),
        (ros.publisher(Image, "color/image"), to_message(Image, color)),
    ]
    wrong = {"by columns": CAMERA.matrix.T, "another resolution": CAMERA.matrix * [[2], [2], [1]]}
    for cause, matrix in wrong.items():
        send_until(
            ros, cause, (infos, to_message(CameraInfo, info | {"k": matrix.ravel()})), *images
        )
    assert not scenes
    right = infos, to_message(CameraInfo, info)
    send_until(ros, lambda: scenes and scenes[-1][0].up is not None, right, *images)
    np.testing.assert_allclose(scenes[-1][0].up, CAMERA_TO_BASE[2, :3], atol=1e-6)
    assert scenes[-1][0].floor_level == pytest.approx(-1.4)
