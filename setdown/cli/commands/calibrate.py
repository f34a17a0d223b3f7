"""`setdown calibrate`: the lens, the clocks, and the camera's place on the head and the arm, from a
checkerboard."""

import argparse
from pathlib import Path

from scipy.spatial.transform import Rotation
from tqdm import tqdm

from clutter_perception.calibration.board import Board
from clutter_perception.calibration.overlay import draw_overlay
from clutter_perception.calibration.procedure import CalibrationResult, Procedure, RigSettings
from clutter_perception.calibration.recording import Recording
from clutter_perception.errors import InputError
from clutter_perception.files.calibration import (
    CAMERA_FILE,
    MAIN_FILE,
    Calibration,
    Link,
    read_calibration,
    write_calibration,
)
from clutter_perception.files.camera_info import read_camera
from clutter_perception.files.images import read_color
from clutter_perception.head.mount import MountSettings
from setdown.bags.board_recording import BoardBagSettings, read_recording
from setdown.bags.reader import Bag
from setdown.options import add_out, add_settings, finite, read_settings
from setdown.output.files import write_picture

PHOTO_SUFFIXES = (".png", ".jpg", ".jpeg", ".bmp", ".tif", ".tiff", ".pgm", ".ppm")
SQUARES = (0.005, 0.5)
"""The smallest and the largest, in metres."""


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "input", type=Path, metavar="INPUT", help="a bag, or for the lens alone a folder of photos"
    )
    parser.add_argument(
        "--board",
        type=corners,
        default=(9, 6),
        metavar="COLUMNSxROWS",
        help="its inner corners (default: 9x6)",
    )
    parser.add_argument(
        "--square", type=finite, metavar="METRES", help="a square's side; the lens alone needs none"
    )
    lens = parser.add_mutually_exclusive_group()
    lens.add_argument(
        "--camera", type=Path, metavar="FILE", help="intrinsics to use in place of camera_info"
    )
    lens.add_argument(
        "--new-lens", action="store_true", help="find the intrinsics even if camera_info has them"
    )
    add_out(parser, "calibration")
    add_settings(parser, RigSettings, "the rig")
    add_settings(parser, MountSettings, "the head")
    add_settings(parser, BoardBagSettings, "the bag")


def corners(text: str) -> tuple[int, int]:
    columns, rows = text.lower().split("x")
    return int(columns), int(rows)


def run(args: argparse.Namespace) -> None:
    rig = read_settings(args, RigSettings)
    mount = read_settings(args, MountSettings)
    if args.square is not None and not SQUARES[0] <= args.square <= SQUARES[1]:
        raise InputError(
            f"--square is {args.square:g}, but must be in metres, from {SQUARES[0]} to {SQUARES[1]}"
        )
    earlier = read_calibration(args.out) if (args.out / MAIN_FILE).exists() else Calibration()
    if earlier.camera is None and (args.out / CAMERA_FILE).exists():
        raise InputError(
            f"{args.out} holds a {CAMERA_FILE} that is no part of a calibration; choose another --out"
        )
    given = read_camera(args.camera) if args.camera else None
    columns, rows = args.board
    recording = _read(args, Board(columns, rows, args.square or 1.0), mount)
    if args.square is None and (recording.scans or rig.tool_frame):
        raise InputError(
            "placing the camera needs --square: the side of one square in metres, measured on the print"
        )
    if args.new_lens:
        recording.camera = None
    elif given is None and earlier.camera and (recording.scans or rig.tool_frame):
        given = earlier.camera
    outcome = Procedure(recording, rig, mount.mount_frame).run(given)
    calibration = earlier.updated(outcome.calibration)
    write_calibration(args.out, calibration)
    write_picture(args.out / "overlay.png", draw_overlay(recording, outcome))
    print("\n".join([*_report(outcome), *_notes(recording, outcome.calibration, calibration)]))
    print(
        f"Wrote {args.out}. Look at overlay.png, then launch with calibration:={args.out.resolve()}"
    )


def _read(args: argparse.Namespace, board: Board, mount: MountSettings) -> Recording:
    files = sorted(args.input.iterdir()) if args.input.is_dir() else []
    photos = [
        path
        for path in files
        if path.suffix.lower() in PHOTO_SUFFIXES and not path.name.startswith(".")
    ]
    if not photos or any(path.suffix in (".mcap", ".db3") for path in files):
        with Bag(args.input) as bag:
            return read_recording(bag, board, read_settings(args, BoardBagSettings), mount)
    recording = Recording(board)
    for path in tqdm(photos, "reading", leave=False, unit=" photos", delay=1):
        image = read_color(path)
        try:
            recording.add_image(image, 0)
        except InputError as error:
            raise InputError(f"{path}: {error}") from error
    return recording


def _report(outcome: CalibrationResult) -> list[str]:
    camera = outcome.camera
    found = outcome.calibration
    residuals = outcome.calibration.residuals
    source = f"from {residuals['lens_views']} poses" if "lens_views" in residuals else "as given"
    lines = [
        f"lens             fx {camera.fx:.2f}  fy {camera.fy:.2f}  cx {camera.cx:.2f}  cy {camera.cy:.2f}, {source}",
        f"                 corners reproject within {residuals['lens_rms_px']:.3f} px RMS",
    ]
    if found.scan_time_offset is not None:
        offset = 1000 * found.scan_time_offset
        sigma = residuals["clock_sigma_ms"]
        lines.append(
            f"clock offset     {offset:+.1f} ms (+- {sigma:.2f}) to add to the scans' stamps"
        )
    for title, link, name in (
        ("LIDAR", found.camera_to_lidar, "lidar"),
        ("arm", found.camera_to_arm, "arm"),
    ):
        if link is not None:
            gap = residuals[f"{name}_gap_mm"]
            poses = residuals[f"{name}_poses"]
            lines.append(f"camera to {title:<7}{_describe(link)}")
            lines.append(
                f"                 the two agree on the board within {gap:.1f} mm RMS, in {poses} poses"
            )
    return lines


def _describe(link: Link) -> str:
    transform = link.transform_child_to_parent
    xyz = transform[:3, 3]
    rpy = Rotation.from_matrix(transform[:3, :3]).as_euler("xyz")
    return "{} in {}: xyz {:.4f} {:.4f} {:.4f}  rpy {:.4f} {:.4f} {:.4f}".format(
        link.child, link.parent, *xyz, *rpy
    )


def _notes(recording: Recording, found: Calibration, stored: Calibration) -> list[str]:
    notes = [
        f"Kept {name} from the earlier calibration in this folder."
        for name in ("scan_time_offset", "camera_to_lidar", "camera_to_arm")
        if getattr(found, name) is None and getattr(stored, name) is not None
    ]
    for (parent, child), transform in stored.links().items():
        if child in recording.transforms.parents:
            notes.append(
                f"The bag's TF already places {child}. If your URDF does, take that joint out or give it these "
                f"values: {_describe(Link(parent, child, transform))}"
            )
    return notes
