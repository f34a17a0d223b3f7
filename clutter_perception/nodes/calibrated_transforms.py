"""The calibrated_transforms node."""

from typing import Any

from clutter_perception.files.calibration import CalibrationSettings
from clutter_perception.nodes.common.base import SetdownNode, run


class CalibratedTransforms(SetdownNode):
    """Puts the camera and the head on /tf_static, where `setdown calibrate` found them."""

    NAME = "calibrated_transforms"
    SETTINGS = (CalibrationSettings,)
    FIXED = ("calibration",)

    def __init__(self, **options: Any) -> None:
        super().__init__(**options)
        if links := self.settings(CalibrationSettings).load().links():
            self.transforms.send_static(links)


def main() -> None:
    run(CalibratedTransforms)
