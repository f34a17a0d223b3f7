"""Whether a topic's images still have their lens distortion."""

import re
from dataclasses import dataclass

from clutter_perception.settings import Settings, setting

RECTIFIED = re.compile("(?<![a-zA-Z])(rect|RECT)|(?<![Uu]n)Rect")
"""As in image_rect_color or imageRectified, but not in corrected or unrectified."""


@dataclass(frozen=True)
class LensSettings(Settings):
    lens: str = setting(
        "auto",
        "whether images still have their lens distortion; auto: unless the topic's name has 'rect'",
        choices=("auto", "raw", "rectified"),
    )

    def is_rectified(self, topic: str) -> bool:
        return bool(RECTIFIED.search(topic)) if self.lens == "auto" else self.lens == "rectified"
