"""Gathers a run's frames into a page whose size does not grow with the run."""

import base64
from array import array
from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import cv2
import numpy as np
from jinja2 import Environment, FileSystemLoader, StrictUndefined

from clutter_perception.files.atomic import replacing
from clutter_perception.frame import Frame
from clutter_perception.messages.basics import SECOND
from clutter_perception.segmentation import LABEL_COLORS, Segmentation
from placement_planner.plan import Plan
from recognition.detection import Detection
from setdown.output.objects import draw_objects
from setdown.output.pictures import labelled_picture, score_picture
from setdown.output.report.cloud_view import cloud_view

MOST_FRAMES = 16
WIDEST_PICTURE = 800


def picture_uri(image: np.ndarray, suffix: str = ".jpg") -> str:
    """An RGB image as a data: address, shrunk to the page's width."""
    if (scale := WIDEST_PICTURE / max(image.shape[:2])) < 1:
        image = cv2.resize(image, None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA)
    data = cv2.imencode(suffix, cv2.cvtColor(image, cv2.COLOR_RGB2BGR))[1]
    return f"data:image/{'jpeg' if suffix == '.jpg' else 'png'};base64,{base64.b64encode(data.tobytes()).decode()}"


class Report:
    """Counts every frame, and shows an evenly spaced sample of them."""

    def __init__(self, title: str) -> None:
        self.title = title
        self.notes: list[str] = []
        """Plain text, listed under the summary."""
        self._sections: list[tuple[str, str]] = []
        self._shown: list[dict[str, Any]] = []
        self._stride = 1
        self._first_ns = 0
        self._milliseconds = array("f")
        self._reasons: Counter[str] = Counter()

    def add(
        self,
        frame: Frame,
        segmentation: Segmentation,
        plan: Plan,
        result: dict[str, Any],
        detections: Sequence[Detection] = (),
    ) -> None:
        """`result` is the frame's result.json."""
        index = len(self._milliseconds)
        self._first_ns = self._first_ns if index else frame.stamp_ns
        self._milliseconds.append(result["timings_ms"]["total"])
        if not plan.candidates:
            self._reasons[plan.reason.partition(":")[0]] += 1
        if index % self._stride == 0 and len(self._shown) == MOST_FRAMES:
            self._shown = self._shown[::2]
            self._stride = 2 * self._stride
        if index % self._stride:
            return
        picture = labelled_picture(frame, segmentation, plan)
        self._shown.append(
            {
                "number": index + 1,
                "seconds": (frame.stamp_ns - self._first_ns) / SECOND,
                "frame": result.get("frame_id", frame.frame_id),
                "picture": picture_uri(
                    picture if frame.photo is None else draw_objects(picture, detections)
                ),
                "scores": picture_uri(score_picture(plan), ".png"),
                "cloud": cloud_view(frame, segmentation, plan),
                "candidates": result.get("candidates", [])[:10],
                "objects": result.get("objects"),
                "reason": plan.reason,
            }
        )

    def add_section(self, heading: str, html: str) -> None:
        """`html` goes into the page as it is, so users' text in it must be escaped."""
        self._sections.append((heading, html))

    def summary(self) -> str:
        count = len(self._milliseconds)
        if count == 0:
            return "No frame was segmented."
        text = (
            f"{count} frame{'s' * (count != 1)}, {count - self._reasons.total()} with a safe spot"
        )
        causes = ", ".join(f"{rule} in {times}" for rule, times in self._reasons.most_common())
        return (
            text
            + (f" (ruled out by: {causes})" if causes else "")
            + f"; median {np.median(self._milliseconds):.0f} ms."
        )

    def write(self, path: Path) -> None:
        templates = Environment(
            loader=FileSystemLoader(Path(__file__).parent),
            autoescape=True,
            undefined=StrictUndefined,
        )
        page = templates.get_template("report.html").render(
            title=self.title,
            summary=self.summary(),
            notes=self.notes,
            sections=self._sections,
            frames=self._shown,
            count=len(self._milliseconds),
            label_colors=LABEL_COLORS.tolist(),
        )
        with replacing(path) as stream:
            stream.write(page.encode(errors="replace"))
