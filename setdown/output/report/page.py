"""Gathers a run's frames into a page whose size does not grow with the run."""

import base64
import re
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
from placement_planner.plan import CELL, Plan
from recognition.detection import Detection
from setdown.output.objects import draw_objects
from setdown.output.pictures import labelled_picture
from setdown.output.report.cloud_view import cloud_view
from setdown.output.score_map import score_picture

MOST_FRAMES = 16
MOST_CAUSES = 5
WIDEST_PICTURE = 800


def picture_uri(image: np.ndarray, suffix: str = ".jpg") -> str:
    """An RGB image as a data: address, shrunk to the page's width."""
    if (scale := WIDEST_PICTURE / max(image.shape[:2])) < 1:
        image = cv2.resize(image, None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA)
    data = cv2.imencode(suffix, cv2.cvtColor(image, cv2.COLOR_RGB2BGR))[1]
    return f"data:image/{'jpeg' if suffix == '.jpg' else 'png'};base64,{base64.b64encode(data.tobytes()).decode()}"


def _sentences(reason: str) -> str:
    """A plan's reason without the keyword that it begins with."""
    text = re.sub(r"^\w+: ", "", reason).rstrip(".")
    return f"{text[:1].upper()}{text[1:]}." if text else ""


def _frames(count: int) -> str:
    return f"{count} frame{'s' * (count != 1)}"


class Report:
    """Counts every frame, and shows an evenly spaced sample of them."""

    def __init__(self, title: str) -> None:
        self.title = title
        self.outcome = ""
        """What the page opens with, for a run that is about more than finding spots."""
        self.notes: list[str] = []
        """Plain text, listed under the summary."""
        self._sections: list[tuple[str, str]] = []
        self._shown: list[dict[str, Any]] = []
        self._stride = 1
        self._first_ns = 0
        self._milliseconds = array("f")
        self._reasons: Counter[str] = Counter()
        """How many frames each cause left without a spot."""

    def add(
        self,
        frame: Frame,
        segmentation: Segmentation,
        plan: Plan,
        result: dict[str, Any],
        detections: Sequence[Detection] = (),
        robot: np.ndarray | None = None,
    ) -> None:
        """`result` is the frame's result.json. `robot` is where the arm comes from, in the cloud's
        frame; with none, the score map marks the sensor."""
        index = len(self._milliseconds)
        self._first_ns = self._first_ns if index else frame.stamp_ns
        self._milliseconds.append(result["timings_ms"]["total"])
        if not plan.candidates:
            self._reasons[_sentences(plan.reason).partition(". ")[0].rstrip(".")] += 1
        if index % self._stride == 0 and len(self._shown) == MOST_FRAMES:
            self._shown = self._shown[::2]
            self._stride = 2 * self._stride
        if index % self._stride:
            return
        picture = labelled_picture(frame, segmentation, plan)
        place = (frame.origin, "sensor") if robot is None else (robot, "robot")
        self._shown.append(
            {
                "number": index + 1,
                "seconds": (frame.stamp_ns - self._first_ns) / SECOND,
                "frame": result.get("frame_id", frame.frame_id),
                "picture": picture_uri(
                    picture if frame.photo is None else draw_objects(picture, detections)
                ),
                "scores": picture_uri(score_picture(plan, *place), ".png"),
                "bare": 0.0 if plan.table_map is None else plan.table_map.bare.sum() * CELL**2,
                "cloud": cloud_view(frame, segmentation, plan),
                "candidates": result.get("candidates", [])[:10],
                "objects": result.get("objects"),
                "reason": _sentences(plan.reason),
            }
        )

    def add_section(self, heading: str, html: str) -> None:
        """`html` goes into the page as it is, so users' text in it must be escaped."""
        self._sections.append((heading, html))

    def summary(self) -> str:
        """How many frames have a safe spot, and why each of the others has none."""
        count = len(self._milliseconds)
        if count == 0:
            return "No frame was segmented."
        found = count - self._reasons.total()
        sentences = [
            f"A safe spot was found in {found} of {_frames(count)}."
            if found
            else f"No safe spot was found in {_frames(count)}."
        ]
        causes = self._reasons.most_common(MOST_CAUSES)
        sentences += [f"{cause} ({_frames(times)})." for cause, times in causes]
        if rest := self._reasons.total() - sum(times for _, times in causes):
            sentences.append(f"There were other causes in {_frames(rest)}.")
        return " ".join(
            [*sentences, f"The median frame took {np.median(self._milliseconds):.0f} ms."]
        )

    def write(self, path: Path) -> None:
        templates = Environment(
            loader=FileSystemLoader(Path(__file__).parent),
            autoescape=True,
            undefined=StrictUndefined,
        )
        page = templates.get_template("report.html").render(
            title=self.title,
            outcome=self.outcome,
            summary=self.summary(),
            notes=self.notes,
            sections=self._sections,
            frames=self._shown,
            count=len(self._milliseconds),
            label_colors=LABEL_COLORS.tolist(),
        )
        with replacing(path) as stream:
            stream.write(page.encode(errors="replace"))
