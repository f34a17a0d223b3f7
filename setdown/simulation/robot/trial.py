"""One trial of the placement benchmark: a scene, a noisy scan, a placement in physics, and what
came of it."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np
from scipy.spatial.transform import Rotation

from clutter_perception.frame import Frame
from clutter_perception.geometry import inverse, rigid, unit
from clutter_perception.robot.self_filter import cut_out, robot_spheres
from clutter_perception.segmentation import Segmentation
from clutter_perception.segmenter import Segmenter
from placement_planner.execution.outcome import PlacementResult
from placement_planner.execution.preparation import Goal, prepare
from placement_planner.execution.robot_model import RobotModel
from placement_planner.execution.sequence import PlacingSequence
from placement_planner.faults import Fault, Phase
from placement_planner.motion.scan import SegmentedScan
from placement_planner.planner import PlannerSettings
from placement_planner.targets import focus_of, moved_request
from setdown.simulation.assets import Assets
from setdown.simulation.meshes import turn
from setdown.simulation.robot.collisions import CollisionWatch
from setdown.simulation.robot.description import RobotDescription
from setdown.simulation.robot.direct_arm import DirectArm
from setdown.simulation.robot.direct_map import DirectMap
from setdown.simulation.robot.drives import Drives
from setdown.simulation.robot.hardware import HARDWARE, DriveSettings, random_noise
from setdown.simulation.robot.monitor_camera import MonitorCamera, fixed_at
from setdown.simulation.robot.perfect_view import perfect_view
from setdown.simulation.robot.sensors import SENSORS, camera_pose, observe
from setdown.simulation.robot.tasks import Task, random_task
from setdown.simulation.robot.world import World
from setdown.simulation.robot.world_description import BASE_DROP, EDGE_DISTANCES, stage_of
from setdown.simulation.robot.wrist_camera import WRIST, WristViews

ERROR, GRASP_TILT = 0.005, np.radians(1)
"""Metres by which both the arm's base and the object in the hand are off, and the object's lean."""
MOUNT_ERROR, MOUNT_TILT = 0.003, np.radians(0.5)
"""Metres and radians by which the calibration of a camera on the hand is off."""
MOVED = 0.005
CLEAR = 0.025
"""Metres from the object at which the hand has left it. Open fingers are 10 mm from it."""
SAGGING_TICKS = 50
SETTLING_TICKS, JUDGED_TICKS = 100, 20
"""Every touch in the last of them counts, since an object that rocks on a cable is off it now and
then."""


@dataclass(frozen=True)
class Setup:
    """What all trials share."""

    description: RobotDescription
    robot_model: RobotModel
    segmenter: Segmenter
    assets: Assets | None
    stiffness: float
    hardware: str = "own"
    task: str = "table"
    planner: PlannerSettings = field(default_factory=PlannerSettings)
    sensor: str = ""
    """By default the trials alternate between the LIDAR and the head's camera."""


class Trial:
    def __init__(self, setup: Setup, seed: int, index: int, task: Task | None = None) -> None:
        """Unless it is given, the task is drawn."""
        self.setup = setup
        self._seed = (seed, index)
        rng = np.random.default_rng(self._seed)
        self.sensor = setup.sensor or SENSORS[index % 2]
        own_hand = setup.description.has_own_hand
        self.task = task or random_task(
            setup.task,
            index if setup.sensor else index // 2,
            setup.robot_model,
            own_hand,
            rng,
            setup.assets,
        )
        self.thing = self.task.thing
        self.scene = self.task.scene
        stage = stage_of(self.scene, setup.description, [self.thing])
        self.transform_world_to_base = inverse(stage.transform_base_to_world)
        self.held = replace(
            self.thing.held, request=self.task.request(self.transform_world_to_base)
        )
        true_base = (
            rigid(translation=ERROR * unit(rng.normal(size=3))) @ stage.transform_base_to_world
        )
        self.stage = replace(stage, transform_base_to_world=true_base, seed=1000 * seed + index)
        # Closing fingers leave no error along y, and they do not miss a thin handle.
        slip = ERROR * unit(rng.normal(size=3) * (1, 0, 1))
        slip[2] = np.clip(slip[2], -self.thing.height / 4, self.thing.height / 4)
        self._grasp_error = rigid(translation=slip) @ turn(
            "y", rng.uniform(-GRASP_TILT, GRASP_TILT)
        )
        self._drives = DriveSettings() if setup.hardware == "own" else random_noise(rng)
        self._noise = np.random.default_rng((*self._seed, 2))
        self.outcome = PlacementResult()
        self.world: World | None = None
        """How the last run ended."""

    def new_arm(self) -> DirectArm:
        """It has had time to sag."""
        world = World(self.stage, self.setup.stiffness, HARDWARE[self.setup.hardware])
        drives = Drives(world, self._drives, np.random.default_rng((*self._seed, 1)))
        drives.hand_over(0, self._grasp_error)
        for _ in range(SAGGING_TICKS):
            drives.tick()
        return DirectArm(drives, is_charged=True)

    @cached_property
    def scan(self) -> SegmentedScan:
        return self.scan_from(camera_pose(self.scene))

    def scan_from(self, pose: np.ndarray) -> SegmentedScan:
        """From a camera's pose, with the robot in view, and cut out as the segmenter's node cuts
        it."""
        arm = self._parked
        robot = self.setup.robot_model.robot
        scene = self.scene.with_bodies(arm.world.bodies())
        seen = observe(scene, self.sensor, self._noise, pose)
        to_base = self.transform_world_to_base @ seen.transform_cloud_to_world
        positions = arm.joints().positions
        poses = {
            link: inverse(to_base) @ pose for link, pose in robot.link_poses(positions).items()
        }
        frame = replace(
            cut_out(seen.frame, robot_spheres(robot, poses)), stamp_ns=round(arm.now() * 1e9)
        )
        return SegmentedScan(frame, self._segment(frame, to_base), to_base, positions)

    def _segment(self, frame: Frame, transform_cloud_to_base: np.ndarray) -> Segmentation:
        """For the surface that the request points at."""
        request = moved_request(self.held.request, inverse(transform_cloud_to_base))
        return self.setup.segmenter.segment(frame, focus_of(request))

    @cached_property
    def _parked(self) -> DirectArm:
        return self.new_arm()

    def run(self, policy: str) -> dict[str, Any]:
        """The record of one policy. All but `code` and `message` is read from the physics."""
        arm = self.new_arm()
        views = self._wrist_views(arm) if self.sensor == WRIST else None
        scan = self.scan if views is None else views.take()
        earlier = map(self.scan_from, self.task.first_views if views is None else ())
        settings = replace(self.setup.planner, policy=policy)
        scene_map = self._map_of([*earlier, scan], settings, arm.now)
        goal = Goal(self.held, (), may_look=True)
        if views is None:
            try:
                goal = Goal(self.held, scene_map.find_spots(self.held))
            except Fault as fault:
                return {"attempted": False, "code": fault.code.name, "message": str(fault)}
        watch = CollisionWatch(arm.world)
        arm.observers.append(watch.update)
        phases = []
        stiffness = []
        pressed = [0.0]
        heights = {}

        def enter(phase: Phase) -> None:
            phases.append(phase)
            watch.phase = phase
            if views is not None:
                views.is_on = phase == Phase.LOOK
            heights[phase] = arm.world.thing_clearance
            stiffness.append(arm.world.tool_stiffness())
            if phase <= Phase.RELEASE or phase == Phase.LOOK:
                pressed[:] = [arm.world.peak_force]

        cleared: list[float] = []

        def note_clearing() -> None:
            if watch.phase == Phase.WITHDRAW and not cleared and arm.world.robot_clearance > CLEAR:
                cleared.append(arm.now())

        arm.observers.append(note_clearing)
        is_blind = policy == "paper"
        robot_model = _blind(self.setup.robot_model) if is_blind else self.setup.robot_model
        if not is_blind:
            arm.newest_scan = scan
            monitor = self._monitor(arm, views)
            arm.observers.append(lambda: None if views and views.is_busy else monitor.update())
        if views is not None:
            views.listeners.append(scene_map.add)
            arm.observers.append(views.update)
        arm.boxes = robot_model.settings.motion.keep_out
        arm.wake()
        began = arm.now()
        planned: list[float] = []
        sequence = PlacingSequence(
            arm, None if is_blind else scene_map, lambda job: planned.append(arm.charged_now())
        )
        outcome = self.outcome = sequence.place(robot_model, goal, enter)
        self.world = arm.world
        if outcome.trace:
            raise RuntimeError(outcome.trace)
        arm.observers.clear()
        record: dict[str, Any] = {
            "attempted": Phase.APPROACH in phases,
            "code": outcome.code.name,
            "message": outcome.message,
        }
        record["pressed"] = pressed[0] if Phase.RELEASE in phases else arm.world.peak_force
        if Phase.RELEASE in phases and Phase.TOUCH in phases:  # A drop was asked for otherwise.
            record["released_from"] = heights[Phase.RELEASE]
        if Phase.TOUCH in phases:
            record["stiffness"] = stiffness[phases.index(Phase.TOUCH)]
        if views is not None:
            record["views"] = views.count
        if not record["attempted"]:
            return record | {"collision": watch.has_struck or arm.world.clutter_shift() > MOVED}
        record["seconds"] = min([*cleared, arm.now()]) - began
        record["back_seconds"] = arm.now() - began - record["seconds"]
        record["planning_seconds"] = planned[0] - began
        assert outcome.pose is not None
        record |= judge(arm, (inverse(self.transform_world_to_base) @ outcome.pose)[2, 3])
        record["upright"] &= self.task.is_where_asked(arm.world.thing_pose)
        record["collision"] |= watch.has_struck
        return record

    def has_reachable_spot(self) -> bool:
        """Whether the arm could place the object if it knew the scene exactly: no shadow, noise or
        limit of view."""
        scan = self._perfect_scan()
        scene_map = self._map_of([scan], replace(self.setup.planner, max_candidates=60))
        try:
            goal = Goal(self.held, scene_map.find_spots(self.held))
            prepare(self.setup.robot_model, goal, scan.positions, scene_map)
        except Fault:
            return False
        return True

    def _wrist_views(self, arm: DirectArm) -> WristViews:
        rng = np.random.default_rng((*self._seed, 2))
        turned = Rotation.from_rotvec(MOUNT_TILT * unit(rng.normal(size=3))).as_matrix()
        error = rigid(turned, MOUNT_ERROR * unit(rng.normal(size=3)))
        setup = self.setup
        return WristViews(arm, self.scene, setup.robot_model, self._segment, error, rng)

    def _monitor(self, arm: DirectArm, views: WristViews | None) -> MonitorCamera:
        rng = np.random.default_rng((*self._seed, 3))
        if views is None:
            poses = fixed_at(camera_pose(self.scene), self.transform_world_to_base)
            return MonitorCamera(arm, self.scene, poses, rng)
        return views.monitor(rng)

    def _map_of(
        self,
        scans: list[SegmentedScan],
        settings: PlannerSettings,
        now: Callable[[], float] = lambda: 0.0,
    ) -> DirectMap:
        scene_map = DirectMap(self.setup.robot_model, now)
        for scan in scans:
            scene_map.add(scan)
        scene_map.settings = settings
        scene_map.request = self.task.request(self.transform_world_to_base)
        return scene_map

    def _perfect_scan(self) -> SegmentedScan:
        frame, segmentation, to_world = perfect_view(self.scene, self.task.surface)
        return SegmentedScan(
            frame,
            segmentation,
            self.transform_world_to_base @ to_world,
            self.new_arm().joints().positions,
        )


def judge(arm: DirectArm, table_height: float) -> dict[str, Any]:
    """Lets things come to rest, and reads how they lie."""
    world = arm.world
    touched = set()
    for tick in range(SETTLING_TICKS):
        arm.tick()
        if tick >= SETTLING_TICKS - JUDGED_TICKS:
            touched |= world.touched_by_thing()
    is_held = world.holds(touched)
    return {
        "upright": world.is_upright and touched == {"table"},
        "fell": bool(world.thing_pose[2, 3] < table_height - 0.1),
        "on_clutter": not is_held and any(name.startswith("clutter") for name in touched),
        "collision": world.clutter_shift() > MOVED,
        "held": is_held,
        "peak_force": world.peak_force,
    }


def _blind(robot_model: RobotModel) -> RobotModel:
    """The paper checks no path against the scan. Its arm is kept out of the table, and comes in 8
    cm above it."""
    table = f"{EDGE_DISTANCES[0]} -2 -1 2 2 {BASE_DROP - 0.04}"
    motion = replace(
        robot_model.settings.motion, keep_out=(table,), hover_height=0.08, carry_height=0.0
    )
    return RobotModel(robot_model.robot, replace(robot_model.settings, motion=motion))
