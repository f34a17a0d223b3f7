"""What the nodes do with each frame of a stream, and what they would publish, with no ROS."""

from contextlib import suppress
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from clutter_perception.frame import Frame
from clutter_perception.geometry import inverse
from clutter_perception.mapping.scene_map import SceneMap
from clutter_perception.mapping.view import StillFrameSettings, View
from clutter_perception.messages.basics import SECOND, header_fields, tf_fields
from clutter_perception.messages.clouds import cloud_fields
from clutter_perception.messages.scene import scene_fields
from clutter_perception.messages.transforms import MissingTransform, TransformTree
from clutter_perception.segmentation import Segmentation
from clutter_perception.segmenter import Segmenter
from placement_planner.messages import candidates_fields, costs_fields, scores_fields
from placement_planner.plan import Plan
from placement_planner.planner import PlannerSettings, plan_on_map
from placement_planner.request import PlacementRequest
from placement_planner.targets import focus_of, locate_targets, moved_request, needs_objects
from recognition.detection import Detection
from recognition.messages import detections_fields, labels_fields
from recognition.recognizer import Recognizer
from recognition.tracker import Tracker
from setdown.bags.message_types import CLOUD, SCENE, TF
from setdown.bags.writer import BagWriter
from setdown.named_targets import check_names, named_objects
from setdown.output.objects import describe_objects
from setdown.output.results import describe
from setdown.output.stopwatch import Stopwatch

STILL_ROOTS = ("base_link", "base_footprint", "map", "world")


@dataclass(frozen=True)
class FrameResult:
    frame: Frame
    segmentation: Segmentation
    plan: Plan
    detections: tuple[Detection, ...]
    result: dict[str, Any]
    """The frame's result.json."""
    links: dict[tuple[str, str], np.ndarray]
    """The cloud's pose in the root of TF, if TF has it."""
    robot: np.ndarray
    """Where the arm comes from, in the cloud's frame."""


@dataclass
class Stages:
    segmenter: Segmenter
    recognizer: Recognizer | None
    request: PlacementRequest
    settings: PlannerSettings
    transforms: TransformTree
    output_frame: str = ""
    """The frame of the results, of the request's places and of `up`. Empty for each cloud's own."""
    up: np.ndarray | None = None
    still_frame: str = StillFrameSettings.still_frame
    map: SceneMap = field(default_factory=SceneMap)
    _still: str = ""
    """The frame that the map is in."""
    _tracker: Tracker = field(default_factory=Tracker)

    def __post_init__(self) -> None:
        check_names(self.request, self.recognizer)
        if self.recognizer is not None:
            self._tracker.min_score = self.recognizer.settings.min_score

    def process(self, frame: Frame) -> FrameResult:
        output_frame = self.output_frame or frame.frame_id
        watch = Stopwatch()
        transform_cloud_to_output = self.transforms.lookup(
            output_frame, frame.frame_id, frame.stamp_ns
        )
        transform_output_to_cloud = inverse(transform_cloud_to_output)
        links = self._links(frame)
        if self.up is not None:
            frame = replace(frame, up=transform_output_to_cloud[:3, :3] @ self.up, floor_level=None)
        request = moved_request(self.request, transform_output_to_cloud)
        with watch.stage("segment"):
            segmentation = self.segmenter.segment_next(frame, focus_of(request))
        detections: tuple[Detection, ...] = ()
        if self.recognizer is not None:
            with watch.stage("recognize"):
                found = self.recognizer.recognize(frame, segmentation)
                detections = self._tracker.update(found, frame, next(iter(links.values()), None))
                detections = self.recognizer.with_categories(detections)
        if needs_objects(request):
            request = locate_targets(request, named_objects(detections))
            if (focus := focus_of(request)) and focus.is_object:
                with watch.stage("segment"):
                    segmentation = self.segmenter.segment_next(frame, focus)
        with watch.stage("map"):
            to_still = self._add_to_map(frame, segmentation)
        with watch.stage("plan"):
            in_map = moved_request(request, to_still)
            plan = plan_on_map(self.map, in_map, self.settings, frame.stamp_ns)
            plan = plan.moved(inverse(to_still))
        result = {"stamp": frame.stamp_ns / SECOND, "frame_id": output_frame}
        result |= describe(segmentation, plan, watch.timings_ms, transform_cloud_to_output)
        if self.recognizer is not None:
            result["objects"] = describe_objects(detections, transform_cloud_to_output)
        robot = frame.origin if request.robot is None else request.robot
        return FrameResult(frame, segmentation, plan, detections, result, links, robot)

    def _add_to_map(self, frame: Frame, segmentation: Segmentation) -> np.ndarray:
        """Returns `transform_cloud_to_still`. A sensor that TF does not place may be moving, so
        each of its frames stands alone."""
        view = View(frame, segmentation)
        still = self._still_frame_of(frame.frame_id)
        try:
            view = View.placed_by(frame, segmentation, self.transforms.lookup, still)
        except MissingTransform:
            still = ""
        if not still or still != self._still:
            self.map.clear()
        self._still = still
        self.map.add(view)
        return view.transform_cloud_to_still

    def _still_frame_of(self, frame_id: str) -> str:
        """`still_frame` if TF has it; else TF's root, unless that is only the camera's own body."""
        root = self.transforms.root_of(frame_id)
        if self.transforms.root_of(self.still_frame) == root:
            return self.still_frame
        return root if self.transforms.moves(frame_id) or root in STILL_ROOTS else ""

    def _links(self, frame: Frame) -> dict[tuple[str, str], np.ndarray]:
        with suppress(MissingTransform):
            if (root := self.transforms.root_of(frame.frame_id)) != frame.frame_id:
                return {
                    (root, frame.frame_id): self.transforms.lookup(
                        root, frame.frame_id, frame.stamp_ns
                    )
                }
        return {}


def record(writer: BagWriter, outcome: FrameResult) -> None:
    """On the nodes' own topics, so that the shipped RViz config shows the bag."""
    frame = outcome.frame
    stamp_ns = outcome.frame.stamp_ns
    header = header_fields(stamp_ns, frame.frame_id)
    if outcome.links:
        writer.write("/tf", TF, tf_fields(stamp_ns, outcome.links), stamp_ns)
    writer.write("/scene", SCENE, scene_fields(frame, outcome.segmentation), stamp_ns)
    writer.write("/labelled_cloud", CLOUD, cloud_fields(frame, outcome.segmentation), stamp_ns)
    latched = [
        ("/placement/scores", "nav_msgs/msg/OccupancyGrid", scores_fields(outcome.plan, header)),
        ("/placement/costs", "nav_msgs/msg/OccupancyGrid", costs_fields(outcome.plan, header)),
        (
            "/placement/candidates",
            "geometry_msgs/msg/PoseArray",
            candidates_fields(outcome.plan, header),
        ),
    ]
    if "objects" in outcome.result:
        latched += [
            (
                "/objects",
                "vision_msgs/msg/Detection3DArray",
                detections_fields(outcome.detections, header),
            ),
            (
                "/object_labels",
                "visualization_msgs/msg/MarkerArray",
                labels_fields(outcome.detections, header),
            ),
        ]
    for topic, type_name, fields in latched:
        writer.write(topic, type_name, fields, stamp_ns, latched=True)
