"""`setdown bench head`: the simulated head's accuracy, against the simulator's truth, before and
after calibration."""

import argparse
from dataclasses import dataclass, replace
from math import radians
from pathlib import Path
from typing import Any

import numpy as np

from clutter_perception.calibration.board import rms
from clutter_perception.calibration.overlay import draw_overlay
from clutter_perception.calibration.procedure import Procedure, RigSettings
from clutter_perception.files.calibration import (
    Calibration,
    Link,
    read_calibration,
    write_calibration,
)
from clutter_perception.frame import Frame, Photo
from clutter_perception.geometry import inverse, rigid, transform_points
from clutter_perception.head.assembler import AssemblerSettings, SweepAssembler
from clutter_perception.head.registration import register
from clutter_perception.head.scan import PlanarScan
from clutter_perception.head.tilt_driver import SweepSettings
from setdown.bags.board_recording import BoardBagSettings, read_recording
from setdown.bags.reader import Bag
from setdown.output.files import write_picture
from setdown.simulation.assets import Assets
from setdown.simulation.generator import Recipe, random_scene
from setdown.simulation.head import board_session
from setdown.simulation.head.recorder import TOOL_FRAME
from setdown.simulation.head.rig import HeadRig
from setdown.simulation.head.sensors import MOUNT, HeadDesign
from setdown.simulation.lidar import TRANSFORM_WEBCAM_TO_HEAD, WEBCAM, Lidar, measure_ranges
from setdown.simulation.meshes import turn
from setdown.simulation.scene import Kind, Scene
from setdown.simulation.views import paper_view

SWEEP = SweepSettings(min_tilt=0.1, max_tilt=1.4, speed=radians(60))
SWEEP_SECONDS = (SWEEP.max_tilt - SWEEP.min_tilt) / SWEEP.speed + 0.05
SCAN_DELAY = 0.03
EXACT = Lidar(noise=0, veiling=False)
RECIPE = Recipe(
    clutter=0.25,
    height=0.75,
    shape="rectangle",
    size=(0.8, 1.2),
    glass=False,
    clear=False,
    tallest=0.25,
)
POSES = 20
IN_THE_AIR = 0.07
"""Metres from what its ray hit: more than the range noise makes."""
WORKSPACE = np.stack(np.meshgrid((0.3, 1.0), (-0.5, 0.5), (0.75, 1.05)), axis=-1).reshape(-1, 3)
"""The corners of the box over the table in which the arm works."""
WRIST_VIEW = np.stack(np.meshgrid((-0.3, 0.3), (-0.25, 0.25), (0.2, 0.6)), axis=-1).reshape(-1, 3)
"""The same for a wrist camera, in its own frame."""


@dataclass(frozen=True)
class Checked:
    """A cloud in the mount's frame, and what its rays truly hit."""

    cloud: Frame
    unfiltered_points: np.ndarray
    goes_down: bool
    true_points: np.ndarray
    on_table: np.ndarray


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--load", action="store_true", help="also time the live scan_assembler node; takes minutes"
    )


def measure(args: argparse.Namespace) -> dict[str, Any]:
    rng = np.random.default_rng(args.seed)
    assets = Assets(args.assets, "all") if args.assets else None
    room, scene = (random_scene(2 * args.seed + index, RECIPE, assets) for index in (0, 1))
    mount = paper_view(scene)
    design = _random_design(rng)
    figures = _flatness(scene, mount)
    with HeadRig(design, mount, SWEEP, args.seed) as rig:
        board_session.record_gripper_session(
            args.out / "gripper_bag", rig, room, POSES, 3 * SWEEP_SECONDS, rng
        )
        found = _calibrate(args.out / "gripper_bag", args.out / "calibration", "mount")
        figures |= _after_calibration(rig, scene, found)
    board_session.record_wrist_session(args.out / "wrist_bag", design.camera, POSES, rng)
    wrist = _calibrate(args.out / "wrist_bag", args.out / "wrist_calibration", "wrist")
    figures["wrist_camera_mm"] = _worst_mm(
        wrist.camera_to_arm, board_session.TRANSFORM_WRIST_CAMERA_TO_TOOL, WRIST_VIEW
    )
    if args.load:
        from setdown.bench.head_load import measure_load  # only this needs ROS

        figures |= measure_load()
    print(
        f"Simulated head, seed {args.seed}, "
        + (f"objects from {args.assets}" if assets else "generated objects")
    )
    print("\n".join(f"  {name:<32}{value:10.3f}" for name, value in figures.items()))
    names = ("plane_rms_mm", "sweep_gap_mm", "reprojection_px", "camera_to_arm_mm")
    return {
        "headline": {name: figures[name] for name in names},
        "figures": figures,
        "simulated": True,
    }


def _random_design(rng: np.random.Generator) -> HeadDesign:
    """The paper's webcam with a distorting lens, a little away from where the drawing has it."""
    focal = WEBCAM.fx * rng.uniform(0.97, 1.03)
    (cx, cy) = rng.normal((WEBCAM.cx, WEBCAM.cy), 6)
    distortion = (*rng.normal((-0.12, 0.04, 0, 0), (0.02, 0.005, 0.001, 0.001)), 0.0)
    camera = replace(WEBCAM, fx=focal, fy=focal, cx=cx, cy=cy, distortion=distortion)
    pose = TRANSFORM_WEBCAM_TO_HEAD @ rigid(translation=rng.normal(0, 0.01, 3))
    for axis in "xyz":
        pose = pose @ turn(axis, rng.normal(0, 0.03))
    return HeadDesign(scan_delay=SCAN_DELAY, camera=camera, transform_camera_to_parent=pose)


def _calibrate(bag_folder: Path, out: Path, camera_on: str) -> Calibration:
    """As `setdown calibrate` does, through the files."""
    with Bag(bag_folder) as bag:
        recording = read_recording(bag, board_session.BOARD, BoardBagSettings(), MOUNT)
    outcome = Procedure(
        recording, RigSettings(camera_on=camera_on, tool_frame=TOOL_FRAME), MOUNT.mount_frame
    ).run()
    write_calibration(out, outcome.calibration)
    write_picture(out / "overlay.png", draw_overlay(recording, outcome))
    return read_calibration(out)


def _assemble(
    rig: HeadRig, scene: Scene, scans: list[PlanarScan], time_offset: float
) -> list[Checked]:
    assembler = SweepAssembler(AssemblerSettings(), rig.transforms.lookup, time_offset)
    checked = []
    unfiltered = SweepAssembler(AssemblerSettings(remove_veiling=False), rig.transforms.lookup)
    for done in [sweep for scan in scans for sweep in assembler.add(scan, scan.stamp_ns)]:
        stamps_ns = np.array([line.scan.stamp_ns for line in done.sweep.lines])
        origins, directions = rig.head.rays(stamps_ns[np.argsort(done.sweep.tilts, kind="stable")])
        truth = measure_ranges(scene, origins, directions, np.random.default_rng(0), EXACT)
        hits = (
            origins
            + directions * np.where(np.isfinite(truth.ranges), truth.ranges, np.nan)[..., None]
        )
        cloud = assembler.cloud(done)
        true_points = transform_points(inverse(rig.head.transform_mount_to_world), hits)
        on_table = (truth.truth == Kind.SURFACE) & np.isfinite(cloud.points[..., 0])
        goes_down = done.sweep.tilts[-1] > done.sweep.tilts[0]
        checked.append(
            Checked(cloud, unfiltered.cloud(done).points, goes_down, true_points, on_table)
        )
    return checked


def _table_points(sweeps: list[Checked]) -> np.ndarray:
    return np.concatenate([one.cloud.points[one.on_table] for one in sweeps]).astype(float)


def _flatness(scene: Scene, mount: np.ndarray) -> dict[str, float]:
    """Of the table's top in four sweeps together, about one plane."""
    figures = {}
    for name, servo in (("plane_rms_mm", "XM430"), ("plane_rms_with_ax12_mm", "AX-12A")):
        with HeadRig(HeadDesign(servo, lidar=EXACT), mount, SWEEP) as rig:
            points = _table_points(
                _assemble(rig, scene, rig.run(scene, 4.2 * SWEEP_SECONDS).scans, 0.0)
            )
        figures[name] = 1000 * float(np.sqrt(np.linalg.eigvalsh(np.cov(points.T))[0]))
    return figures


def _gap_mm(sweeps: list[Checked]) -> float:
    """The RMS height between two planes over the table: that of the up sweeps and that of the down
    sweeps."""
    planes = []
    for goes_down in (False, True):
        group = [one for one in sweeps if one.goes_down == goes_down]
        places = np.concatenate([one.true_points[one.on_table] for one in group])[:, :2]
        terms = np.column_stack([places, np.ones(len(places))])
        planes.append(np.linalg.lstsq(terms, _table_points(group)[:, 2], rcond=None)[0])
    return 1000 * rms((terms @ (planes[0] - planes[1]))[:, None])


def _veiling(sweeps: list[Checked]) -> dict[str, float]:
    misses = np.concatenate(
        [np.linalg.norm(one.unfiltered_points - one.true_points, axis=-1) for one in sweeps]
    )
    removed = np.concatenate([np.isnan(one.cloud.points[..., 0]) for one in sweeps])
    return {
        "veiling_removed_percent": 100 * float(removed[misses > IN_THE_AIR].mean()),
        "other_points_removed_percent": 100 * float(removed[misses <= IN_THE_AIR].mean()),
    }


def _after_calibration(rig: HeadRig, scene: Scene, found: Calibration) -> dict[str, float]:
    """On another table than the one that was there during the calibration."""
    assert found.camera and found.camera_to_lidar and found.scan_time_offset is not None
    scans = rig.run(scene, 9.2 * SWEEP_SECONDS).scans
    design = rig.head.design
    sweeps = _assemble(rig, scene, scans, found.scan_time_offset)
    image = rig.head.photograph(scene, rig.now_ns)
    photo = Photo(image, found.camera, inverse(found.camera_to_lidar.transform_child_to_parent))
    true_pixels = [
        design.camera.project(
            transform_points(inverse(design.transform_camera_to_parent), one.true_points)
        )
        for one in sweeps
    ]
    misses = [
        register(one.cloud, photo).pixels - pixels
        for one, pixels in zip(sweeps, true_pixels, strict=True)
    ]
    lengths = np.concatenate([np.linalg.norm(one, axis=-1).ravel() for one in misses])
    camera = rig.head.transform_camera_to_world(0)
    mount = rig.head.transform_mount_to_world
    ((parent, child), mount_found), *_ = found.links().items()
    return {
        "clock_error_ms": 1000 * abs(found.scan_time_offset + SCAN_DELAY),
        "sweep_gap_uncalibrated_mm": _gap_mm(_assemble(rig, scene, scans, 0.0)),
        "sweep_gap_mm": _gap_mm(sweeps),
        **_veiling(sweeps),
        "reprojection_px": float(np.sqrt(np.nanmean(lengths**2))),
        "reprojection_95_percent_px": float(np.nanpercentile(lengths, 95)),
        "camera_to_arm_mm": _worst_mm(
            found.camera_to_arm, camera, transform_points(inverse(camera), WORKSPACE)
        ),
        "lidar_to_arm_mm": _worst_mm(
            Link(parent, child, mount_found), mount, transform_points(inverse(mount), WORKSPACE)
        ),
    }


def _worst_mm(link: Link | None, truth: np.ndarray, points: np.ndarray) -> float:
    assert link is not None
    misses = transform_points(link.transform_child_to_parent, points) - transform_points(
        truth, points
    )
    return 1000 * float(np.linalg.norm(misses, axis=1).max())
