"""Whether a topic's images still have their lens distortion."""

from dataclasses import dataclass

from clutter_perception.settings import Settings, setting


@dataclass(frozen=True)
class LensSettings(Settings):
    lens: str = setting(
        "auto",
        "whether images still have their lens distortion; auto: unless the topic's name has 'rect'",
        choices=("auto", "raw", "rectified"),
    )

    def is_rectified(self, topic: str) -> bool:
        return "rect" in topic.lower() if self.lens == "auto" else self.lens == "rectified"
