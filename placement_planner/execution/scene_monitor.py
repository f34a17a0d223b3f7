"""What new scans say while the arm works: that something has come into its way, or that the object
stands."""

import weakref

import numpy as np
from scipy.spatial import cKDTree

from clutter_perception.geometry import inverse, transform_points
from clutter_perception.robot.self_filter import on_robot
from clutter_perception.segmentation import Label
from placement_planner.execution.preparation import PlannedPlacement
from placement_planner.execution.robot_model import RobotModel
from placement_planner.execution.safety_monitor import SafetyMonitor
from placement_planner.faults import Code, Fault, Verification
from placement_planner.motion.rrt import densify
from placement_planner.motion.scan import SegmentedScan
from placement_planner.motion.voxel_map import SKIN, VoxelMap
from placement_planner.robot.held_object import HeldObject

NEW_BY = 0.025
"""Metres from all that was known to be there, beyond which a reading is something new and not
noise."""
NEAR_THE_WAY = 0.02
FEWEST_VOXELS = 6
FLAT_SHARE, FEWEST_READINGS = 0.3, 25
"""The spot is covered when this share of its readings is clutter, if there are so many."""


class SceneMonitor:
    """The arm hides the spot as it comes near, so the scan from before stays the evidence, until it
    is too old. Newer scans can only stop the arm."""

    def __init__(
        self, safety: SafetyMonitor, robot_model: RobotModel, evidence: SegmentedScan | None
    ) -> None:
        self.robot_model = robot_model
        self.evidence = evidence
        self.arm = safety.arm
        self.safety: SafetyMonitor = weakref.proxy(
            safety
        )  # It refers back, and a cycle would keep every goal's scan and grid.
        self._last = self.arm.now() if evidence is None else evidence.stamp
        self._standing: np.ndarray | None = None

    def check_age(self) -> None:
        limit = self.robot_model.settings.evidence.max_evidence_age
        if self.evidence is not None and (age := self.arm.now() - self.evidence.stamp) > limit:
            raise Fault(
                Code.NO_SCAN,
                f"the scan of the spot is {age:.0f} s old, and max_evidence_age is {limit:g} s",
            )

    def newer_scan(self) -> SegmentedScan | None:
        """The newest scan, if it has not been checked yet."""
        scan = self.arm.scan()
        if scan is None or scan.stamp <= self._last:
            return None
        self._last = scan.stamp
        return scan

    def follow(self, job: PlannedPlacement) -> None:
        """From now on the guard looks at each new scan."""
        self._job = job
        self._body = job.carrying
        self._ahead = np.vstack(
            [
                densify(job.motion_plan.approach, job.carrying.levers, 0.06),
                job.motion_plan.descent.until(job.motion_plan.drop),
            ]
        )
        if self.evidence is not None:
            self.safety.look = self._look

    def leave(self, pose: np.ndarray) -> None:
        """The object now stands at this pose, and the way leads back."""
        self._standing = pose
        self._body = self._job.opened
        self._ahead = densify(self._job.motion_plan.back, self._body.levers, 0.06)

    def look_again(self) -> Verification:
        assert self._standing is not None
        self._last = self.arm.now()
        deadline = self._last + self.robot_model.settings.evidence.look_timeout
        while self.arm.now() < deadline:
            self.arm.wait()
            self.arm.check_wanted()
            if (scan := self.newer_scan()) is not None:
                sight = look_at(
                    scan, self._job.held, self._standing, self.robot_model.spheres(scan.positions)
                )
                if sight != Verification.UNSEEN:
                    return sight
        return Verification.UNSEEN

    def _look(self) -> None:
        if self._standing is None:
            self.check_age()
        since = self._last
        scan = self.newer_scan()
        if scan is None:
            return
        # A sweep takes seconds, so the arm may show anywhere that it has been since the scan
        # before.
        times, configurations = zip(*self.safety.trail, strict=True)
        been = np.array(
            [*configurations[max(np.searchsorted(times, since) - 1, 0) :], self.safety.joints]
        )
        robot = [self._body.spheres(been).reshape(-1, 4), self.robot_model.spheres(scan.positions)]
        if self._standing is not None:
            robot.append(self._job.held.spheres(self._standing))
        passed = np.abs(self._ahead - self.safety.joints).max(axis=1).argmin()
        ahead = self._body.spheres(self._ahead[passed:]).reshape(-1, 4)
        spot = self._job.motion_plan.pose if self._standing is None else None
        if found := intrusion(
            scan, self._job.voxel_map, np.vstack(robot), ahead, self._job.held, spot
        ):
            raise Fault(Code.WAY_BLOCKED, found)


def intrusion(
    scan: SegmentedScan,
    voxel_map: VoxelMap,
    robot: np.ndarray,
    ahead: np.ndarray,
    held: HeldObject,
    spot: np.ndarray | None,
) -> str:
    """Says what is new on the spot or among the spheres `ahead`, and is not the spheres `robot`; or
    ''."""
    points, labels = scan.readings()
    indices, inside = voxel_map.voxels_of(points)
    points = points[inside]
    labels = labels[inside]
    room, height = voxel_map.room(indices)
    new = np.flatnonzero((room >= NEW_BY) & (height > SKIN - 0.01))
    new = new[
        np.unique(
            np.ravel_multi_index(tuple(indices[new].T), voxel_map.free.shape), return_index=True
        )[1]
    ]
    strangers = points[new][~on_robot(points[new], scan.origin, robot)]
    if len(strangers) >= FEWEST_VOXELS:
        near = cKDTree(strangers).query_ball_point(ahead[:, :3], ahead[:, 3] + NEAR_THE_WAY)
        if len(set().union(*near)) >= FEWEST_VOXELS:
            return "something that is not the robot has come into the arm's way"
    if spot is not None:
        under = np.flatnonzero(
            (height < SKIN) & (held.beside(transform_points(inverse(spot), points)) < 0)
        )
        under = under[~on_robot(points[under], scan.origin, robot)]
        if len(under) >= FEWEST_READINGS and np.mean(labels[under] == Label.CLUTTER) > FLAT_SHARE:
            return "something has been laid on the spot"
    return ""


def look_at(
    scan: SegmentedScan, held: HeldObject, pose: np.ndarray, robot: np.ndarray
) -> Verification:
    """Standing if the object's top is where it should be; gone if rays pass through where its upper
    half should be."""
    points, _ = scan.readings()
    local = transform_points(inverse(pose), points)
    height = held.request.height
    close = np.flatnonzero(
        (held.beside(local) < 0.02) & (local[:, 2] > 0.25 * height) & (local[:, 2] < height + 0.03)
    )
    heights = local[close[~on_robot(points[close], scan.origin, robot)], 2]
    if np.count_nonzero(heights > height - max(0.012, 0.2 * height)) >= max(4, 0.05 * len(heights)):
        return Verification.STANDING
    origin = transform_points(inverse(pose), scan.origin)
    core = np.array([[0.0, 0.0, 0.8 * height, 0.5 * min(held.request.footprint.half_sizes)]])
    beyond = np.linalg.norm(local - origin, axis=1) > np.linalg.norm(core[0, :3] - origin) + 0.02
    return (
        Verification.GONE
        if np.count_nonzero(on_robot(local[beyond], origin, core, 0.0)) >= 4
        else Verification.UNSEEN
    )
