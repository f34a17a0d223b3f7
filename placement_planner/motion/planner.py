"""The whole motion of a placement: to above a spot, down, out from around the object, and back."""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import chain, islice

import numpy as np
from scipy.spatial.transform import Rotation

from clutter_perception.geometry import inverse, rigid, unit
from placement_planner.faults import Code, Fault
from placement_planner.motion.cartesian_path import CartesianPath
from placement_planner.motion.choice import least_risky
from placement_planner.motion.detours import detours
from placement_planner.motion.hazards import Hazards
from placement_planner.motion.rrt import RrtConnect, densify
from placement_planner.motion.settings import read_boxes
from placement_planner.motion.voxel_map import VoxelMap, enters_boxes
from placement_planner.robot.collision_model import CollisionModel
from placement_planner.robot.held_object import HeldObject

ARM_LIFT, OBJECT_LIFT = 0.004, 0.012
"""Metres that the spheres of the robot, and of the object in transit, stay above the table."""
CLEAR_OF_OBJECT = 0.015
"""Metres from the standing object at which the hand may leave its straight line."""
LIMIT_ROOM = 0.03
"""Radians from a joint's limit at the spot."""
CONFIGURATIONS_PER_SPOT = 8
SEARCHES = 12
CARRY_SHARES, CLIMBS = (1.0, 0.75, 0.5, 0.0), (0.1, 0.2)
"""Crossings are tried at these shares of `carry_height`, and then so many metres higher than all of
it."""
OVER_SPOT, MOST_LEAN = 0.02, 0.1
"""Metres and radians by which an object may miss the spot that it is said to hang over."""
HIGHEST_DROP = 0.11
"""Metres that an object may be lowered with no scan to show what is under it."""
UNLOADING = 0.01
"""Metres by which such an object is first lifted, if it may be pressing on something."""


@dataclass(frozen=True)
class Spot:
    pose: np.ndarray
    """The object standing there, in the base frame."""
    yaws: tuple[float, ...] = (0.0,)
    """As in `Candidate`."""


@dataclass(frozen=True)
class MotionPlan:
    pose: np.ndarray
    """The object standing on the spot, at the yaw that was chosen."""
    approach: np.ndarray
    """Waypoints from the start to the top of the descent."""
    descent: CartesianPath
    """It goes on past the table, as far as the table may be lower than it was seen."""
    drop: float
    """Metres down the descent at which the table is expected."""
    retreat: np.ndarray
    """The tool's straight shift away from the released object."""
    back: np.ndarray
    """Waypoints from the end of the retreat to the start."""
    back_out: np.ndarray
    """The line up from where the arm stands to the start of `approach`. It is that start alone,
    unless the object may be touching something."""


class MotionPlanner:
    """`carrying` holds the object; `opened` is the same arm with its fingers apart and empty."""

    def __init__(
        self,
        carrying: CollisionModel,
        opened: CollisionModel,
        held: HeldObject,
        voxel_map: VoxelMap,
        hazards: Hazards | None,
        tool_axis: int,
        window: float,
    ) -> None:
        self.carrying = carrying
        self.opened = opened
        self.held = held
        self.voxel_map = voxel_map
        self.chain = carrying.chain
        self.settings = voxel_map.settings
        self.tool_axis = tool_axis
        self.window = window
        self._lift = min(OBJECT_LIFT, self.settings.hover_height - 0.015)
        carry = self.settings.carry_height
        hover = self.settings.hover_height
        lower = {max(share * carry - hover, 0.0) for share in CARRY_SHARES}
        self._rises = sorted(lower, reverse=True) + [carry + more for more in CLIMBS]
        first_axis = self.chain.offsets[0, :3, :3] @ self.chain.twists[0, 3:]
        self._has_turret = abs(first_axis @ unit(voxel_map.transform_voxel_to_base[:3, 2])) > 0.99
        self._searches = SEARCHES
        self._hazards = hazards
        self._most_glass = np.inf
        self._met_glass = False
        self._refusals: Counter[str] = Counter()

    def to_first_of(
        self, spots: Sequence[Spot], start: np.ndarray, between: Callable[[], None]
    ) -> MotionPlan:
        """The motion to the first spot that has one, unless a later one's is clearly less risky.
        `between` is called now and then, and may raise."""
        up = spots[0].pose[:3, 2]
        back_out = self._back_out(start, spots[0].pose)
        rrt = RrtConnect(
            self.chain,
            self.carrying.levers,
            up,
            partial(self._can_carry, up, self._lean(start, up)),
        )

        def seek(rank: int, most_glass: float) -> tuple[MotionPlan, float] | None:
            between()
            self._most_glass = most_glass
            if (motion_plan := self._plan_to(spots[rank], back_out[-1], rrt)) is None:
                return None
            self._searches = 0  # They are slow, and one motion is known now.
            return motion_plan, self._glass_on(motion_plan)

        covers = [
            self._hazards.of_cover(self.held, spot.pose) if self._hazards else 0.0 for spot in spots
        ]
        if (best := least_risky(covers, self.settings.max_risk, seek)) is None:
            self._refusals["something faint may lie on it (see max_risk)"] = sum(
                cover >= self.settings.max_risk for cover in covers
            )
            raise self._unreachable(f"none of the {len(spots)} spots can be reached")
        return replace(best, back_out=back_out)

    def straight_down(self, spot: Spot, start: np.ndarray) -> MotionPlan:
        """The motion of an object that hangs over the spot already."""
        pose = self.chain.tool_pose(start) @ self.held.grasp
        up = spot.pose[:3, 2]
        x, y, drop = (inverse(spot.pose) @ pose)[:3, 3]
        if (
            np.hypot(x, y) > OVER_SPOT
            or drop < -self.window / 2
            or self._lean(start, up) > MOST_LEAN
        ):
            found = f"{np.hypot(x, y):.3f} m to the side, {drop:.3f} m up and leans {self._lean(start, up):.2f} rad"
            raise Fault(
                Code.INVALID_REQUEST, f"the object must hang upright over the spot, but is {found}"
            )
        if drop > (highest := max(HIGHEST_DROP, self.settings.hover_height + 0.01)):
            raise Fault(
                Code.INVALID_REQUEST,
                f"the object hangs {drop:.2f} m over the spot, but no scan checks this descent, "
                f"so it may start at most {highest:.2f} m up",
            )
        rise = UNLOADING if drop < self.settings.hover_height - 0.002 else 0.0
        back_out = self._lift_line(start, rise * up) if rise else start[None]
        standing = rigid(pose[:3, :3], pose[:3, 3] - drop * up)
        motion_plan = (
            None if back_out is None else self._landing(standing, back_out[-1], drop + rise)
        )
        if motion_plan is None or back_out is None:
            raise self._unreachable("the object cannot be lowered from here")
        return replace(motion_plan, back_out=back_out)

    def _plan_to(self, spot: Spot, start: np.ndarray, rrt: RrtConnect) -> MotionPlan | None:
        landings = {}
        for pose, top in self._configurations(spot, start):
            if (motion_plan := self._landing(pose, top)) is None:
                continue
            route = rrt.simple(start, top, detours(rrt, start, top, self._rises))
            if route is not None and (whole := self._completed(motion_plan, route)):
                return whole
            landings[top.tobytes()] = motion_plan
        if landings and self._searches:
            self._searches -= 1
            route = rrt.search(
                start, [motion_plan.approach[-1] for motion_plan in landings.values()]
            )
            if route is not None and (
                whole := self._completed(landings[route[-1].tobytes()], route)
            ):
                return whole
        self._refusals["no free path to it and back"] += len(landings)
        return None

    def _glass_on(self, motion_plan: MotionPlan) -> float:
        there = np.vstack(
            [
                densify(motion_plan.approach, self.carrying.levers),
                motion_plan.descent.until(motion_plan.drop),
            ]
        )
        back = densify(
            np.vstack([motion_plan.descent.at(motion_plan.drop), motion_plan.back]),
            self.opened.levers,
        )
        return max(
            self._glass_at(self.carrying, self.carrying.spheres(there)),
            self._glass_at(self.opened, self.opened.spheres(back)),
        )

    def _glass_at(self, body: CollisionModel, spheres: np.ndarray) -> float:
        """The chance is a rough one, so the outline at every other configuration will do."""
        if self._hazards is None:
            return 0.0
        return self._hazards.of_glass(spheres[::-2, body.outline], self.settings.arm_clearance)

    def _unreachable(self, what: str) -> Fault:
        reasons = "; ".join(
            f"{reason} ({count})" for reason, count in (+self._refusals).most_common()
        )
        hint = (
            ""
            if self.settings.workspace
            else "; no workspace is declared, so only space that was seen is free"
        )
        glass = "; glass may stand in the path (see max_risk)" if self._met_glass else ""
        return Fault(Code.UNREACHABLE, f"{what}: {reasons}{glass}{hint}")

    def _back_out(self, start: np.ndarray, spot: np.ndarray) -> np.ndarray:
        """The line straight up to the hover's height, if the object starts lower, as after a fault
        in the descent. Else the start alone."""
        if parts := self.carrying.touching(start):
            raise Fault(
                Code.NOT_READY,
                f"where the arm stands, {parts}; if it is built so, allow the pair in the SRDF",
            )
        # The arm hides the table under the object, so the scan cannot tell whether it stands there.
        height = (inverse(spot) @ self.chain.tool_pose(start) @ self.held.grasp)[2, 3]
        hover = self.settings.hover_height
        is_clear = self._clear(self.carrying, start, self._lift)
        is_low = -self.window - self._lift < height < hover - 0.002
        if is_clear and not is_low:
            return start[None]
        line = self._lift_line(start, spot[:3, 2] * (hover - min(height, 0.0)))
        if line is not None and self._clear(self.carrying, line[-1], self._lift):
            return line
        if is_clear and abs(height) > self._lift:
            return start[None]
        raise Fault(
            Code.UNREACHABLE,
            "the arm cannot back out: it is in a keep-out box, or too near to something in the scan",
        )

    def _lift_line(self, start: np.ndarray, shift: np.ndarray) -> np.ndarray | None:
        """A straight line that enters no keep-out box. Parts that start too near to something in
        the scan may stay so for three quarters of it; the others must keep clear."""
        line = CartesianPath.solve(self.chain, start, shift)
        if line is None or any(self.carrying.touching(joints) for joints in line.configurations):
            return None
        spheres = self.carrying.spheres(line.configurations)
        if enters_boxes(spheres[1:].reshape(-1, 4), read_boxes(self.settings.keep_out), 0.0):
            return None
        lifts = np.full(len(self.carrying.owners), -np.inf)
        is_free = [
            not self.voxel_map.is_blocked(sphere.reshape(1, 1, 4), lifts) for sphere in spheres[0]
        ]
        for checked in (spheres[:, is_free], spheres[len(spheres) * 3 // 4 :]):
            if self.voxel_map.is_blocked(np.ascontiguousarray(checked), lifts):
                return None
        return line.configurations

    def _configurations(
        self, spot: Spot, start: np.ndarray
    ) -> Iterator[tuple[np.ndarray, np.ndarray]]:
        """The object's poses on the spot with a clear configuration above each, the least travel
        first."""
        found = []
        lift = rigid(translation=(0.0, 0.0, self.settings.hover_height))
        guesses = [start, *self.chain.random_configurations(2, seed=0)]
        roomy = self.chain.narrowed(2 * LIMIT_ROOM)
        for yaw in (*spot.yaws, *np.add(spot.yaws, np.pi)):
            pose = spot.pose @ rigid(Rotation.from_rotvec([0.0, 0.0, yaw]).as_matrix())
            tool = pose @ lift @ inverse(self.held.grasp)
            for seed, guess in enumerate(guesses):
                joints = roomy.solve(tool, guess, restarts=2, seed=seed)
                if joints is not None:
                    found.append((pose, self.chain.nearest_turn(joints, start, 0.5)))
        found.sort(key=lambda entry: float(np.abs(entry[1] - start) @ (self.carrying.levers + 0.2)))
        distinct = {np.round(joints, 2).tobytes(): (pose, joints) for pose, joints in found}
        clear = (
            entry for entry in distinct.values() if self._clear(self.carrying, entry[1], self._lift)
        )
        if (first := next(clear, None)) is None:
            self._refusals["no room for the arm above it" if found else "out of reach"] += 1
        else:
            yield from chain([first], islice(clear, CONFIGURATIONS_PER_SPOT - 1))

    def _landing(
        self, pose: np.ndarray, top: np.ndarray, drop: float | None = None
    ) -> MotionPlan | None:
        """The descent and the retreat, for any height at which the table may turn out to be."""
        drop = self.settings.hover_height if drop is None else drop
        descent = CartesianPath.solve(
            self.chain.narrowed(1.1 * LIMIT_ROOM), top, -pose[:3, 2] * (drop + self.window)
        )
        low, high = self.chain.limits
        if (
            descent is None
            or (
                np.minimum(descent.configurations - low, high - descent.configurations) < LIMIT_ROOM
            ).any()
        ):
            self._refusals["a joint limit or a singularity in the descent"] += 1
            return None
        if not self._clear(self.carrying, descent.until(drop), -np.inf) or self.carrying.touching(
            descent.configurations[-1]
        ):
            self._refusals["no room in the descent"] += 1
            return None
        outward = -self.chain.tool_pose(top)[:3, self.tool_axis]
        rising = outward + pose[:3, 2] * max(0.0, 0.1 - outward @ pose[:3, 2])
        for direction in (unit(rising), unit(unit(rising) + pose[:3, 2]), pose[:3, 2]):
            shift = self._clear_shift(pose, descent.at(drop), direction)
            if shift is None:
                continue
            lines = [
                CartesianPath.solve(self.chain, descent.at(drop + more), shift)
                for more in (0, -self.window, self.window)
            ]
            if all(lines) and lines[0] and self._clear(self.opened, lines[0].configurations):
                out = lines[0].configurations[-1:]
                return MotionPlan(pose, top[None], descent, drop, shift, out, top[None])
        self._refusals["no room to open the hand and withdraw"] += 1
        return None

    def _clear_shift(
        self, pose: np.ndarray, joints: np.ndarray, direction: np.ndarray
    ) -> np.ndarray | None:
        """How far the open hand must go along a direction to be clear of the object; None if it
        would brush it."""
        hand = self.opened.spheres(joints)[0, self.opened.owners == len(joints) - 1]
        travels = np.arange(0.0, 0.5, 0.01)
        gaps = self.held.distance(
            pose, hand + travels[:, None, None] * np.append(direction, 0.0)
        ).min(axis=1)
        clear = np.flatnonzero(gaps > CLEAR_OF_OBJECT + self.settings.arm_clearance)
        if not len(clear) or gaps.min() < min(gaps[0], 0.003) - 0.002:
            return None
        return direction * max(travels[clear[0]], 0.02)

    def _completed(self, motion_plan: MotionPlan, route: np.ndarray) -> MotionPlan | None:
        """Adds the route there, and finds one back that passes the standing object."""
        rrt = RrtConnect(
            self.chain,
            self.opened.levers,
            motion_plan.pose[:3, 2],
            partial(self._can_return, motion_plan.pose),
        )
        out = motion_plan.back[0]
        home = route[0]
        if (
            self.held.distance(motion_plan.pose, self.opened.spheres(home)).min()
            <= 2 * CLEAR_OF_OBJECT
        ):
            return replace(motion_plan, approach=route)  # The arm starts where the object will be.
        retraced = [list(route[last:0:-1]) for last in (-2, -1)]
        back = rrt.simple(
            out,
            home,
            chain((stops[::-1] for stops in detours(rrt, home, out, self._rises)), retraced),
        )
        back = rrt.search(out, [home]) if back is None else back
        if back is None:
            return None
        return replace(motion_plan, approach=route, back=back)

    def _can_carry(self, up: np.ndarray, first_lean: float, configurations: np.ndarray) -> bool:
        most = max(self.settings.max_tilt, first_lean + 0.05)
        return (
            self._clear(self.carrying, configurations, self._lift)
            and self._lean(configurations, up) <= most
        )

    def _can_return(self, pose: np.ndarray, configurations: np.ndarray) -> bool:
        return (
            self._clear(self.opened, configurations)
            and self.held.distance(pose, self.opened.spheres(configurations)).min()
            > CLEAR_OF_OBJECT
        )

    def _lean(self, joints: np.ndarray, up: np.ndarray) -> float:
        """The largest tilt of the object from upright, in radians, over one configuration or
        many."""
        rises = self.chain.tool_pose(joints)[..., :3, :3] @ self.held.grasp[:3, 2] @ up
        return float(np.arccos(np.clip(np.min(rises), -1, 1)))

    def _clear(
        self, body: CollisionModel, configurations: np.ndarray, object_lift: float = 0.0
    ) -> bool:
        lifts = np.where(np.arange(len(body.owners)) < body.own_count, ARM_LIFT, object_lift)
        if self._has_turret:  # It keeps its height, though a table's outline may take it in.
            lifts[body.owners == 0] = -np.inf
        rows = np.atleast_2d(configurations)
        for spheres in map(body.spheres, (rows[:0:-6], rows)):  # A glance first.
            if self.voxel_map.is_blocked(spheres, lifts):
                return False
            if self._glass_at(body, spheres) > self._most_glass:
                self._met_glass = True
                return False
        return not any(body.touching(joints) for joints in rows)
