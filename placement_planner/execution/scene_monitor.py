"""Checking each new scan, and the keep-out boxes, against the rest of the motion."""

from collections import deque
from concurrent.futures import Future
from functools import partial

import numpy as np

from placement_planner.execution.motion_executor import MotionExecutor
from placement_planner.execution.preparation import PlannedPlacement
from placement_planner.execution.scan_checks import RobotMask, SpotWatch, is_path_blocked, verify
from placement_planner.faults import Code, Fault, Verification
from placement_planner.motion.rrt import densify
from placement_planner.motion.scan import SegmentedScan
from placement_planner.motion.settings import read_boxes
from placement_planner.motion.voxel_map import VoxelMap, enters_boxes
from placement_planner.robot.collision_model import OUTLINE_ERROR, CollisionModel

STAMP_ERROR = 0.05
"""Seconds by which a scan's stamp may miss the moment that it shows."""
CHECK_PERIOD = 0.1
"""The least seconds between two checks. One of a 640 x 480 scan takes about 20 ms."""
TRAIL_STEP = 0.02
"""Radians between the configurations at which the arm is masked in a sweep."""
SCAN_WAIT = 2.0
"""Seconds that the object, once on the table, waits for a sensor that is at least that quick."""
SIGHTS = 2
"""The scans that must show a doubtful spot while the arm is on its way out of the view."""
SLOWEST_AGING = 0.2
"""Evidence ages at the pace of the controller's speed slider, but no slower than this."""


class SceneMonitor:
    """The arm hides the spot as it comes near, so the map that the motion was planned on stays the
    evidence, until it is too old. Newer scans are compared with it, and can only stop the arm."""

    def __init__(self, motion: MotionExecutor) -> None:
        self.motion = motion
        self.safety = motion.safety
        self.arm = self.safety.arm
        self.robot_model = self.safety.robot_model
        self._stamp: float | None = None
        """Of the map's newest view."""
        self._settings = self.robot_model.settings.evidence
        self._aged_at = self.arm.now()
        self._last = self._aged_at
        """The stamp of the last scan that was taken up."""
        self._age = 0.0
        self._taken_at = -np.inf
        self._checking: Future | None = None
        self._checked = -np.inf
        """The stamp of the last scan whose check has ended."""
        self._seen_clear = deque([-np.inf] * SIGHTS, SIGHTS)
        """The stamps of the last scans that showed the spot."""
        self._standing: np.ndarray | None = None
        self._spot: SpotWatch | None = None
        self.is_retracing = False
        """The arm is going back along the path that it came by."""

    def check_age(self) -> None:
        now = self.arm.now()
        self._age += (now - self._aged_at) * max(self.motion.rate, SLOWEST_AGING)
        self._aged_at = now
        limit = self._settings.max_evidence_age
        if self._stamp is not None and self._age > limit:
            age = now - self._stamp
            raise Fault(
                Code.NO_SCAN,
                f"the map of the spot is {age:.0f} s old, and max_evidence_age is {limit:g} s",
            )

    def newer_scan(self) -> SegmentedScan | None:
        """The newest scan, if it has not been taken up yet."""
        scan = self.arm.scan()
        if scan is None or scan.stamp <= self._last:
            return None
        self._last = scan.stamp
        return scan

    def follow(self, job: PlannedPlacement) -> None:
        """Readies `watch` for the motion to the spot."""
        plan = job.motion_plan
        self._job = job
        self.follow_look(
            job.carrying, plan.path_there(job.carrying.levers, 0.04), job.voxel_map, job.stamp
        )
        if job.voxel_map.surface is not None:
            self._spot = SpotWatch(job.voxel_map.surface, job.held, plan.pose)

    def follow_look(
        self, body: CollisionModel, path: np.ndarray, voxel_map: VoxelMap, stamp: float | None
    ) -> None:
        """Readies `watch` for closely spaced configurations that were planned on the map of this stamp."""
        self._body = body
        self._path = path
        self._voxel_map = voxel_map
        self._keep_out = self.robot_model.settings.motion.keep_out
        self._checking = None
        self._stamp = stamp
        if stamp is not None:
            self._last = stamp
            self._aged_at = self.arm.now()
            self._age = self._aged_at - stamp

    def add_detour(self, path: np.ndarray) -> None:
        """Configurations that the arm goes through, and back, while it `is_retracing`."""
        self._path = np.vstack([path, self._path])

    def leave(self, pose: np.ndarray, retreat: np.ndarray) -> None:
        """The object now stands at this pose, and the arm goes back by these configurations."""
        self._standing = pose
        self._body = self._job.opened
        back = densify(self._job.motion_plan.back, self._body.levers, 0.04)
        self._path = np.vstack([retreat, back])
        self._keep_out = self.robot_model.settings.motion.keep_out
        self._checking = None

    def watch(self) -> None:
        """Raises if the arm must not go on. Scans are checked in the background, one at a time."""
        if self._standing is None:
            self.check_age()
        if (keep_out := self.arm.keep_out()) != self._keep_out:
            self._check_keep_out(keep_out)
        if self._checking is not None and self._checking.done():
            is_clear = self._checking.result()
            self._checking = None
            self._checked = self._last
            if is_clear:
                self._seen_clear.append(self._last)
        is_due = self._checking is None and self.arm.now() - self._taken_at >= CHECK_PERIOD
        if self._stamp is not None and is_due:
            before = self._last
            if (scan := self.newer_scan()) is not None:
                self._start_check(scan, before)

    @property
    def has_scans(self) -> bool:
        """Whether any has come since the arm set out."""
        return self._taken_at > -np.inf

    @property
    def _is_quick(self) -> bool:
        return self.arm.now() - self._taken_at < SCAN_WAIT

    def catch_up(self, moment: float) -> None:
        """Waits for the check of a scan from after a moment, unless the sensor is slow."""
        deadline = self.arm.now() + (SCAN_WAIT if self._is_quick else 0.0)
        while self._checked < moment and self.arm.now() < deadline:
            self.safety.tick()

    def has_seen_spot(self, since: float) -> bool:
        """Whether `SIGHTS` scans from after a moment have shown the spot as it was."""
        return self._seen_clear[0] >= since

    def sees_spot(self, since: float) -> bool:
        """Unless it `has_seen_spot`, waits for one new scan that shows the spot as it was. Such a
        scan renews the evidence."""
        began = since if self.has_seen_spot(since) else self.arm.now()
        deadline = began + max(self._settings.look_timeout, SCAN_WAIT)
        while self._seen_clear[-1] < began and self.arm.now() < deadline:
            self.safety.tick()
        if self._seen_clear[-1] < began:
            return False
        self._age = self.arm.now() - self._seen_clear[-1]
        self._stamp = self._seen_clear[-1]
        return True

    def verify(self) -> Verification:
        """Waits for a scan that shows whether the object stands where it was left."""
        assert self._standing is not None
        self._last = self.arm.now()
        deadline = self._last + self._settings.look_timeout
        while self.arm.now() < deadline:
            self.arm.wait()
            self.arm.check_wanted()
            if (scan := self.newer_scan()) is not None:
                robot = self.robot_model.spheres(scan.positions)
                sight = verify(scan, self._job.held, self._standing, robot)
                if sight != Verification.UNSEEN:
                    return sight
        return Verification.UNSEEN

    def _ahead(self) -> np.ndarray:
        passed = np.abs(self._path - self.safety.joints).max(axis=1).argmin()
        return self._path if self.is_retracing else self._path[passed:]

    def _check_keep_out(self, keep_out: tuple[str, ...]) -> None:
        new = read_boxes(tuple(box for box in keep_out if box not in self._keep_out))
        self._keep_out = keep_out
        spheres = self._body.spheres(self._ahead()).reshape(-1, 4)
        if enters_boxes(spheres, new, self.motion.settings.arm_clearance):
            raise Fault(Code.WAY_BLOCKED, "a keep_out box has been set in the arm's path")

    def _start_check(self, scan: SegmentedScan, before: float) -> None:
        """Any scan may be a sweep, which is stamped at its middle: it began after the stamp
        of the scan `before`, and has ended by now."""
        self._taken_at = self.arm.now()
        half_sweep = min(scan.stamp - before, self._taken_at - scan.stamp)
        span = STAMP_ERROR + half_sweep
        whole = self.robot_model.spheres(scan.positions)
        self._checking = self.arm.in_background(
            partial(
                self._check,
                scan,
                whole,
                self._trail(scan.stamp, STAMP_ERROR),
                self._trail(scan.stamp, span),
                self._ahead(),
            )
        )

    def _trail(self, stamp: float, span: float) -> np.ndarray:
        """The arm's configurations from `span` seconds before a stamp to as long after it."""
        trail = [*self.safety.trail, (self.safety.joints_stamp, self.safety.joints)]
        times = [time for time, _ in trail]
        first, last = np.searchsorted(times, [stamp - span, stamp + span])
        return np.array([joints for _, joints in trail[max(first - 1, 0) : last + 1]])

    def _check(
        self,
        scan: SegmentedScan,
        whole: np.ndarray,
        at_stamp: np.ndarray,
        throughout: np.ndarray,
        ahead: np.ndarray,
    ) -> bool | None:
        """Returns whether the spot was seen to be clear. `whole` are all the robot's spheres."""
        standing = self._standing
        still = [whole] if standing is None else [whole, self._job.held.spheres(standing)]

        # A late scan may still show the object in the hand.
        bodies = [self._body] if standing is None else [self._job.carrying, self._body]

        exact = [body.spheres(at_stamp).reshape(-1, 4) for body in bodies]
        distinct = throughout[np.unique(np.round(throughout / TRAIL_STEP), True, axis=0)[1]]
        swept = np.vstack(
            [body.spheres(distinct)[:, body.outline].reshape(-1, 4) for body in bodies]
        )
        swept[:, 3] += OUTLINE_ERROR
        robot = RobotMask(np.vstack([*still, *exact]), np.vstack([*still, swept]))
        spheres = self._body.spheres(ahead).reshape(-1, 4)
        if is_path_blocked(scan, self._voxel_map, robot, spheres):
            raise Fault(
                Code.WAY_BLOCKED, "something that is not the robot has come into the arm's path"
            )
        if self._spot is None or standing is not None:
            return None
        is_clear = self._spot.is_clear(scan, robot, self.robot_model.has_on_hand(scan.mounts))
        if is_clear is False:
            raise Fault(Code.WAY_BLOCKED, "something has been laid on the spot, or beside it")
        return is_clear
