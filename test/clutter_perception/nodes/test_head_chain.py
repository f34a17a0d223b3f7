"""Scans through the live scan_assembler and camera_registration."""

import re
from dataclasses import replace
from functools import partial

import numpy as np
import pytest
from scipy.spatial import KDTree
from sensor_msgs.msg import CameraInfo, CompressedImage, Image, JointState, LaserScan, PointCloud2
from setdown_interfaces.msg import Photo, Scene
from support.head import MOUNT, floor_scan, nodding, stamp
from tf2_msgs.msg import TFMessage

from clutter_perception.camera import Camera
from clutter_perception.files import read_frame
from clutter_perception.files.calibration import Calibration, Link, write_calibration
from clutter_perception.files.images import read_color
from clutter_perception.geometry import inverse, transform_points
from clutter_perception.head.scan import PlanarScan, scan_fields
from clutter_perception.messages.basics import header_fields, tf_fields
from clutter_perception.messages.camera_info import camera_info_fields
from clutter_perception.messages.clouds import read_cloud
from clutter_perception.messages.images import image_fields, jpeg_fields
from clutter_perception.messages.scene import read_scene, with_photo
from clutter_perception.messages.transforms import MissingTransform
from clutter_perception.nodes.calibrated_transforms import CalibratedTransforms
from clutter_perception.nodes.camera_registration import CameraRegistration
from clutter_perception.nodes.clutter_segmenter import ClutterSegmenter
from clutter_perception.nodes.scan_assembler import ScanAssembler
from placement_planner.planner import PlannerSettings, plan_placement
from placement_planner.request import Footprint, PlacementRequest
from setdown.simulation.lidar import TRANSFORM_WEBCAM_TO_HEAD, WEBCAM


def knows(node, target, source, stamp_ns=None):
    try:
        return node.transforms.lookup(target, source, stamp_ns) is not None
    except MissingTransform:
        return False


def test_a_calibration_corrects_the_clock_and_places_the_camera_though_tf_comes_late(ros, tmp_path):
    lens = replace(WEBCAM, distortion=(-0.2, 0.05, 0.0, 0.0, 0.0))
    write_calibration(
        tmp_path, Calibration(lens, -0.03, Link("tilt_mount", "optical", TRANSFORM_WEBCAM_TO_HEAD))
    )
    clouds, photos, views = (
        ros.collect(PointCloud2, "cloud"),
        ros.collect(Photo, "photo"),
        ros.collect(PointCloud2, "cloud_in_view"),
    )
    assembler = ros.start(ScanAssembler, calibration=str(tmp_path), tf_wait=30.0, rest_time=30.0)
    floor = (1.0, 0.0, -0.6, 2.0, 0.0, -0.6, 1.0, 1.0, -0.6)
    ros.start(CameraRegistration, calibration=str(tmp_path), level_by="points", floor_points=floor)
    ros.start(CalibratedTransforms, calibration=str(tmp_path))
    scans, tf = ros.publisher(LaserScan, "scan"), ros.publisher(TFMessage, "/tf")
    images = ros.publisher(CompressedImage, "image/compressed")

    def send_tilt(time):
        ros.publish(tf, tf_fields(stamp(time), MOUNT.link(float(nodding(time)))))

    ros.wait(lambda: knows(assembler, "optical", "laser"), each=lambda: send_tilt(-0.02))
    for time in np.arange(0, 0.9, 0.025):
        scan = floor_scan(time)
        ros.publish(scans, scan_fields(replace(scan, stamp_ns=scan.stamp_ns + 30_000_000), 0.025))
    for time in np.arange(0, 0.95, 0.02):
        send_tilt(time)
    ros.said("no image")
    ros.publish(
        images,
        jpeg_fields(
            np.full((480, 640, 3), (200, 40, 40), np.uint8), header_fields(stamp(0.3), "optical")
        ),
    )

    ros.wait(lambda: clouds and photos and views)
    frame = with_photo(read_cloud(clouds[0]), photos[0])
    seen = np.isfinite(frame.pixels[..., 0])
    assert (frame.shape, assembler.assembler.lost) == ((29, 361), 0)
    assert np.nanmax(np.abs(frame.points[..., 2] + 0.6)) < 0.001
    assert frame.pixels[seen] == pytest.approx(
        lens.project(transform_points(inverse(TRANSFORM_WEBCAM_TO_HEAD), frame.points[seen])),
        abs=0.01,
    )
    assert np.abs(frame.colors[seen].astype(int) - (200, 40, 40)).max() < 4
    assert views[0].width == seen.sum() > 8000
    assert (*frame.up, frame.floor_level, frame.photo.image.shape) == (0, 0, 1, -0.6, (480, 640, 3))


def test_the_real_sweep_of_the_papers_robot_gives_its_stored_points_and_a_safe_spot(ros, data):
    real = dict(np.load(data / "cody_sweep" / "sweep.npz"))
    camera = Camera(640, 480, *real["K"][[0, 1, 0, 1], [0, 1, 2, 2]])
    clouds, labelled, scenes = (
        ros.collect(PointCloud2, "cloud"),
        ros.collect(PointCloud2, "labelled_cloud"),
        ros.collect(Scene, "scene"),
    )
    ros.start(ClutterSegmenter)
    assembler = ros.start(ScanAssembler, tilt_from_joint_states=True, tf_wait=30.0)
    ros.start(CameraRegistration)
    ros.node.transforms.send_static({("tilt_mount", "optical"): inverse(real["T_cam_from_axis"])})
    scans, joints = ros.publisher(LaserScan, "scan"), ros.publisher(JointState, "joint_states")
    header = header_fields(stamp(2), "optical")
    ros.publish(ros.publisher(CameraInfo, "camera_info"), camera_info_fields(camera, header))
    ros.publish(
        ros.publisher(Image, "image"),
        image_fields(read_color(data / "cody_sweep" / "photo.png"), header),
    )

    def send_tilt(line):
        header, positions = header_fields(stamp(line / 40), ""), [0.0, real["tilt"][line]]
        ros.publish(
            joints, {"header": header, "name": ["other", "tilt_joint"], "position": positions}
        )

    lines = range(len(real["tilt"]))
    ros.wait(lambda: knows(assembler, "optical", "laser"), each=lambda: send_tilt(0))
    for line in lines:
        send_tilt(line)
        if line % 40 == 2:
            ros.wait(partial(knows, assembler, "tilt_mount", "laser", stamp(line / 40)))
    layout = ("laser", real["angles"][0], real["angles"][1] - real["angles"][0], 0.0, 0.1, 30.0)
    for line in lines:
        scan = PlanarScan(
            stamp(line / 40), *layout, real["ranges"][line], real["intensities"][line]
        )
        ros.publish(scans, scan_fields(scan, 0.025))

    ros.wait(lambda: clouds and labelled and scenes, timeout=200)
    points, stored = read_cloud(clouds[0]).points.reshape(-1, 3), real["xyz"][real["ranges"] < 30]
    points = points[np.isfinite(points[:, 0])]
    assert KDTree(stored).query(points)[0].max() < 0.002
    assert len(points) > 0.97 * len(stored)

    plan = plan_placement(
        *read_scene(labelled[0], scenes[0]), PlacementRequest(Footprint(0.06)), PlannerSettings()
    )
    assert plan.candidates, plan.reason
    desk, truth = (
        read_frame(data / "desks" / "cody" / "cloud.pcd"),
        np.load(data / "desks" / "cody" / "truth.npy"),
    )
    offsets = desk.points - plan.candidates[0].position
    beneath = truth[(np.hypot(offsets[:, 0], offsets[:, 1]) < 0.03) & (offsets[:, 2] > -0.05)]
    assert len(beneath) > 50
    assert (beneath == 1).all()


def test_scans_that_are_stamped_late_raise_a_warning_that_names_the_offset(ros):
    assembler = ros.start(ScanAssembler, tf_wait=30.0, rest_time=30.0)
    scans, tf = ros.publisher(LaserScan, "scan"), ros.publisher(TFMessage, "/tf")

    def send_tilt(time):
        ros.publish(tf, tf_fields(stamp(time), MOUNT.link(float(nodding(time, speed=0.7)))))

    ros.wait(lambda: knows(assembler, "tilt_mount", "laser"), each=lambda: send_tilt(-0.02))
    for time in np.arange(0, 3.4, 0.025):
        send_tilt(time)
        ros.wait(partial(knows, assembler, "tilt_mount", "laser", stamp(time)))
    for time in np.arange(0, 3.3, 0.025):
        scan = floor_scan(time, partial(nodding, speed=0.7))
        ros.publish(scans, scan_fields(replace(scan, stamp_ns=scan.stamp_ns + 30_000_000), 0.025))
    assert re.search("(29|30|31) ms late: sweeps up and down disagree", ros.said("clock offset"))
