"""What scan_assembler and camera_registration do, for recorded messages."""

from collections import deque
from typing import Any

from clutter_perception.camera import Camera
from clutter_perception.errors import InputError
from clutter_perception.files.calibration import CalibrationSettings
from clutter_perception.frame import Frame
from clutter_perception.head.assembler import Assembled, AssemblerSettings, SweepAssembler
from clutter_perception.head.levelling import LevellingSettings, level
from clutter_perception.head.mount import MountSettings, TiltSourceSettings
from clutter_perception.head.photo_chooser import PhotoChooser, PhotoSettings
from clutter_perception.head.registration import register
from clutter_perception.head.scan import read_scan
from clutter_perception.messages.basics import SECOND
from clutter_perception.messages.transforms import TransformTree
from clutter_perception.settings import Choices

HEAD_SETTINGS = (
    AssemblerSettings,
    TiltSourceSettings,
    MountSettings,
    PhotoSettings,
    LevellingSettings,
    CalibrationSettings,
)


class HeadChain:
    """Takes messages in their recorded order, and any of `HEAD_SETTINGS`. `skipped` says why sweeps
    were."""

    def __init__(self, transforms: TransformTree, settings: Choices) -> None:
        self.skipped: list[str] = []
        self._transforms = transforms
        self._settings = settings
        calibration = self._settings[CalibrationSettings].load()
        offset = calibration.scan_time_offset or 0.0
        self._assembler = SweepAssembler(
            self._settings[AssemblerSettings], transforms.lookup, offset
        )
        self._chooser = PhotoChooser(transforms.lookup, calibration)
        self._clouds: deque[Frame] = deque()
        self._now_ns = self._count = 0
        self._has_images = False

    def add_camera(self, camera: Camera) -> None:
        self._chooser.camera = camera

    def add_image(self, message: Any) -> None:
        self._has_images = True
        self._chooser.images.add(message)

    def add_joint_state(self, message: Any) -> None:
        if self._settings[TiltSourceSettings].tilt_from_joint_states:
            self._settings[MountSettings].add_joint_state(self._transforms, message)

    def add_scan(self, message: Any) -> list[Frame]:
        scan = read_scan(message)
        self._now_ns = scan.stamp_ns
        return self._complete(self._assembler.add(scan, self._now_ns), is_last=False)

    def finish(self) -> list[Frame]:
        """The last frames. Raises an `InputError` if there has been none at all."""
        frames = self._complete(self._assembler.flush(self._now_ns + 60 * SECOND), is_last=True)
        if self._count:
            return frames
        if self.skipped:
            raise InputError(f"no sweep can be coloured: {self.skipped[-1]}")
        if not self._assembler.placed:
            hint = "if the tilt is only in joint states, give --tilt-from-joint-states and --laser-offset"
            raise InputError(f"{self._assembler.problem or 'there are no scans'}; {hint}")
        raise InputError(
            f"the scans make no sweep: {self._assembler.problem or 'the scanner does not tilt'}"
        )

    def _complete(self, sweeps: list[Assembled], is_last: bool) -> list[Frame]:
        self._clouds += map(self._assembler.cloud, sweeps)
        frames = []
        photo_settings = self._settings[PhotoSettings]
        while self._clouds:
            cloud = self._clouds[0]
            may_wait = (
                not is_last
                and 0 <= self._now_ns - cloud.stamp_ns <= photo_settings.max_image_gap * SECOND
            )
            try:
                if self._has_images or may_wait:
                    cloud = register(cloud, self._chooser.photo_for(cloud, photo_settings))
                frames.append(
                    level(cloud, self._settings[LevellingSettings], self._transforms.lookup)
                )
            except InputError as error:
                if may_wait:
                    break
                self.skipped.append(str(error))
            self._clouds.popleft()
        self._count += len(frames)
        return frames
