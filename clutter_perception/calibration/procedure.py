"""From a recording to everything that it can fix: the lens, the clocks, and the camera on the head
and on the arm."""

from dataclasses import dataclass

import numpy as np

from clutter_perception.calibration.board import rms, undistort
from clutter_perception.calibration.board_search import View
from clutter_perception.calibration.camera_to_lidar import LidarFit, find_camera_on_head
from clutter_perception.calibration.clock import find_clock_offset
from clutter_perception.calibration.hand_eye import ArmView, find_camera_on_arm, refine_with_lens
from clutter_perception.calibration.intrinsics import WORST_FIT, find_lens
from clutter_perception.calibration.poses import evenly
from clutter_perception.calibration.recording import Recording, moved
from clutter_perception.camera import Camera
from clutter_perception.errors import InputError
from clutter_perception.files.calibration import Calibration, Link
from clutter_perception.head.assembler import (
    Assembled,
    AssemblerSettings,
    AxisSettings,
    SweepAssembler,
)
from clutter_perception.settings import setting

MOST_VIEWS = 20
MOST_ARM_VIEWS = 30
MOST_SWEEPS_A_VIEW = 6


@dataclass(frozen=True)
class RigSettings(AxisSettings):
    camera_on: str = setting(
        "mount",
        "what holds the camera: something still, the tilting scanner, or the arm's wrist",
        choices=("mount", "laser", "wrist"),
    )
    tool_frame: str = setting(
        "", "the arm's frame that carries the board or the camera; asks for camera-to-arm"
    )
    base_frame: str = setting(
        "base_link", "the arm's frame that the head or camera, or else the board, is fixed to"
    )


@dataclass(frozen=True)
class CalibrationResult:
    calibration: Calibration
    camera: Camera
    """The lens that was used, whether found or given."""
    lidar: LidarFit | None


class Procedure:
    def __init__(self, recording: Recording, rig: RigSettings, mount_frame: str) -> None:
        self._recording = recording
        self._rig = rig
        self._mount_frame = mount_frame
        self._assembly = AssemblerSettings(
            fixed_frames=(mount_frame,), tilt_axis=rig.tilt_axis, tf_wait=0.0
        )
        self._lookup = recording.transforms.lookup
        self._residuals: dict[str, float] = {}

    def run(self, given_camera: Camera | None = None) -> CalibrationResult:
        """`given_camera` comes before camera_info. Raises an `InputError` if any part cannot be
        fixed."""
        recording = self._recording
        rig = self._rig
        if rig.camera_on == "wrist" and not rig.tool_frame:
            raise InputError("a camera on the wrist needs --tool-frame")
        camera = self._lens(given_camera or recording.camera)
        offset = self._clock_offset() if recording.scans else None
        lidar = None
        on_head = None
        on_arm = None
        # The arm comes first if it can, as it improves the lens.
        if rig.tool_frame and rig.camera_on != "laser":
            on_arm, camera = self._arm(camera, None)
        if offset is not None and rig.camera_on != "wrist":
            parent = recording.scans[0].frame_id if rig.camera_on == "laser" else self._mount_frame
            lidar = find_camera_on_head(
                recording.board, camera, self._views(camera, parent, offset)
            )
            on_head = Link(parent, recording.camera_frame, lidar.transform_camera_to_cloud)
            self._residuals |= {
                "lidar_poses": len(lidar.boards),
                "lidar_gap_mm": 1000 * rms(lidar.gaps[:, None]),
            }
        if rig.tool_frame and rig.camera_on == "laser":
            if on_head is None:
                raise InputError(
                    "a camera that tilts with the scanner needs the scans in the same bag"
                )
            on_arm, _ = self._arm(camera, on_head)
        residuals = {name: round(value, 3) for name, value in self._residuals.items()}
        own_lens = None if camera is recording.camera else camera
        found = Calibration(
            own_lens, offset, on_head, on_arm, self._bracket(on_head or on_arm), residuals
        )
        return CalibrationResult(found, camera, lidar)

    def _lens(self, known: Camera | None) -> Camera:
        recording = self._recording
        board = self._recording.board
        seen = [one.pixels for one in recording.sightings if one.pixels is not None]
        if not seen or recording.size is None:
            raise InputError(
                f"none of the {len(recording.sightings)} images shows a whole board of {board.columns}x{board.rows} "
                "inner corners (count where four squares meet, and give --board)"
            )
        if known is None:
            lens = find_lens(board, seen, *recording.size)
            self._residuals |= {
                "lens_views": lens.views,
                "lens_rms_px": lens.rms_px,
                "focal_sigma_px": lens.focal_sigma_px,
            }
            return lens.camera
        if (known.width, known.height) != recording.size:
            sizes = (*recording.size, known.width, known.height)
            raise InputError(
                "the images are {}x{}, but the camera is calibrated for {}x{}".format(*sizes)
            )
        seen = evenly(seen, MOST_VIEWS)
        poses = [board.pose(one, known) for one in seen]
        slopes = [undistort(known, one) for one in seen]
        error = float(
            np.median([rms(one) for one in board.misses(np.array(poses), np.array(slopes), known)])
        )
        if error > WORST_FIT * known.width:
            raise InputError(
                f"the camera's intrinsics miss the board's corners by {error:.1f} px: give --new-lens"
            )
        self._residuals["lens_rms_px"] = error
        return known

    def _sweeps(self, offset: float) -> tuple[SweepAssembler, list[Assembled]]:
        assembler = SweepAssembler(self._assembly, self._lookup, offset)
        sweeps = [
            sweep
            for index, scan in enumerate(self._recording.scans)
            for sweep in assembler.add(scan, index)
        ]
        sweeps += assembler.flush(len(self._recording.scans))
        if not sweeps:
            cause = assembler.problem or "the scanner does not tilt"
            raise InputError(
                f"the scans make no sweep: {cause} (see --mount-frame; '--scan-topic none' leaves them out)"
            )
        return assembler, sweeps

    def _clock_offset(self) -> float:
        offset = find_clock_offset([one.sweep for one in self._sweeps(0.0)[1]])
        self._residuals["clock_sigma_ms"] = 1000 * offset.sigma
        return offset.seconds

    def _views(self, camera: Camera, parent: str, offset: float) -> list[View]:
        recording = self._recording
        camera_tilts = self._rig.camera_on == "laser"
        assembler, sweeps = self._sweeps(offset)
        groups: list[tuple[int, list[Assembled]]] = []
        for one in sweeps:
            if (index := recording.sighting_of(one.sweep, camera_tilts)) is None:
                continue
            if camera_tilts or not groups or not recording.is_same_view(groups[-1][0], index):
                groups.append((index, []))
            groups[-1][1].append(one)
        views = []
        for index, group in evenly(groups, MOST_VIEWS):
            pixels = recording.sightings[index].pixels
            stamp_ns = recording.sightings[index].stamp_ns
            assert pixels is not None
            transform_mount_to_parent = self._lookup(parent, self._mount_frame, stamp_ns)
            clouds = [
                moved(assembler.cloud(one), transform_mount_to_parent)
                for one in group[:MOST_SWEEPS_A_VIEW]
            ]
            views.append(View(pixels, recording.board.pose(pixels, camera), clouds, index))
        return views

    def _arm(self, camera: Camera, tilting: Link | None) -> tuple[Link, Camera]:
        """`tilting` is the camera on the scanner, if that is where it is."""
        recording = self._recording
        rig = self._rig
        stand, holder = (
            (rig.tool_frame, rig.base_frame)
            if rig.camera_on == "wrist"
            else (rig.base_frame, rig.tool_frame)
        )
        views = []
        for sighting, holder_pose in evenly(recording.arm_rests(stand, holder), MOST_ARM_VIEWS):
            camera_pose = np.eye(4)
            if tilting:
                laser_pose = self._lookup(self._mount_frame, tilting.parent, sighting.stamp_ns)
                camera_pose = laser_pose @ tilting.transform_child_to_parent
            assert sighting.pixels is not None
            views.append(ArmView(sighting.pixels, holder_pose, camera_pose))
        fit = find_camera_on_arm(recording.board, camera, views)
        self._residuals |= {"arm_poses": len(fit.misses), "arm_rms_px": fit.rms_px}
        self._residuals["arm_gap_mm"] = 1000 * rms(fit.misses[:, None])
        if not tilting and len(fit.views) >= self._residuals.get("lens_views", np.inf) / 2:
            fit = refine_with_lens(recording.board, fit)
        anchor = self._mount_frame if tilting else recording.camera_frame
        return Link(stand, anchor, fit.transform_anchor_to_stand), fit.camera

    def _bracket(self, link: Link | None) -> Link | None:
        """The top of the camera's own branch of TF, which is the frame that a new link has to
        hold."""
        if link is None:
            return None
        tree = self._recording.transforms
        shared = tree.ancestry(link.parent)
        own = [frame for frame in tree.ancestry(link.child) if frame not in shared]
        return (
            Link(own[-1], link.child, self._lookup(own[-1], link.child)) if len(own) > 1 else None
        )
