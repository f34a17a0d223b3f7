"""The server's robot: read from its description, and checked against the parameters at once, so
that a mistake shows before any goal does."""

from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from threading import Lock
from typing import Any

from rclpy.clock import Clock, ClockType
from std_msgs.msg import String

from clutter_perception.errors import InputError
from clutter_perception.nodes.common.base import CHECK_PERIOD, SetdownNode
from clutter_perception.robot.description import Robot
from placement_planner.execution.robot_model import PlacementSettings, RobotModel
from placement_planner.faults import Code, Fault

SETTING_GROUPS = tuple(type(group) for group in vars(PlacementSettings()).values())


class RobotSource:
    """It also logs when the node has all that a goal needs."""

    def __init__(
        self, node: SetdownNode, is_busy: Callable[[], bool], is_fed: Callable[[], bool]
    ) -> None:
        """`is_fed` tells whether the sensors' readings and a scan have come."""
        self.texts: dict[str, Any] = {"urdf": "", "srdf": ""}
        self._node = node
        self._is_busy = is_busy
        self._is_fed = is_fed
        self._lock = Lock()
        self._robot: tuple[dict[str, str], Robot] | None = None
        self._worker = ThreadPoolExecutor(1, "robot-check")
        self._check: tuple[object, Future[str]] | None = None
        self._was_ready = False
        node.listen(
            String,
            "robot_description",
            lambda text: self._describe(urdf=text.data),
            "The URDF.",
            latched=True,
        )
        node.listen(
            String,
            "robot_description_semantic",
            lambda text: self._describe(srdf=text.data),
            "The SRDF, as MoveIt publishes it, for the pairs of links that may touch. Parameter `srdf` replaces it.",
            latched=True,
            required=False,
        )
        node.create_timer(CHECK_PERIOD, self._watch, clock=Clock(clock_type=ClockType.STEADY_TIME))

    def close(self) -> None:
        self._worker.shutdown()

    def robot_model(self) -> RobotModel:
        """With the parameters as they are now. Raises `Fault` if they do not fit the URDF."""
        with self._lock:
            return self._build()

    def _build(self) -> RobotModel:
        settings = self._settings()
        texts = self.texts
        if not texts["urdf"]:
            topic = self._node.resolve_topic_name("robot_description")
            raise Fault(Code.NOT_READY, f"no URDF has come on {topic}")
        try:
            texts = {**texts, "srdf": settings.motion.read_srdf() or texts["srdf"]}
            if self._robot is None or self._robot[0] != texts:
                self._robot = texts, Robot(**texts)
            return RobotModel(self._robot[1], settings)
        except InputError as error:
            raise Fault(Code.NOT_READY, str(error)) from error

    def _describe(self, **texts: str) -> None:
        self.texts = {**self.texts, **texts}

    def _settings(self) -> PlacementSettings:
        return PlacementSettings(*map(self._node.settings, SETTING_GROUPS))

    def _watch(self) -> None:
        if not self.texts["urdf"] or self._is_busy():
            return
        inputs = (self.texts, self._settings())
        if self._check is None or self._check[0] != inputs:
            self._check = inputs, self._worker.submit(self._summary)
        if not self._check[1].done():
            return
        if self._check[1].exception() is None and not self._check[1].result():
            self._check = None  # A goal came in between.
            return
        self._report(self._check[1])

    def _summary(self) -> str:
        """Reading the meshes takes seconds, so this runs on a thread of its own."""
        with self._lock:
            if self._is_busy():
                return ""
            robot_model = self._build()
        frames = robot_model.settings.frames
        return (
            f"{len(robot_model.chain.names)} joints from {frames.base_frame} to {frames.tool_frame}, "
            f"contact by {robot_model.settings.contact.contact_source}"
        )

    def _report(self, check: Future[str]) -> None:
        status = self._node.status
        if error := check.exception():
            status.error("robot", f"the parameters do not fit the URDF: {error}")
        else:
            status.clear("robot")
        is_ready = status.is_fine and self._is_fed()
        if is_ready and not self._was_ready:
            self._node.get_logger().info(f"ready: {check.result()}")
        self._was_ready = is_ready
