"""One trial of the faults benchmark. The physics judges it."""

from typing import Any

import numpy as np

from placement_planner.execution.outcome import PlacementResult
from placement_planner.faults import Code, Holder, Phase
from setdown.simulation.faults.catalogue import FAULTS, Course, Injection
from setdown.simulation.faults.rig import Conditions, Rig
from setdown.simulation.robot.choice import ChosenRobot, own_robot
from setdown.simulation.robot.desk import TOP

NO_FAULT, NO_FAULT_SHARE = "none", 0.25
OVER = 1.25
"""Of `force_limit`."""
PARTED = 0.002
"""Metres by which the gap has widened when the object is let go."""
AFTERWARDS = 150
"""Ticks for which the robot is watched after the result."""
RUN_ON = 0.03


class FaultTrial:
    def __init__(
        self, seed: int, index: int, name: str | None = None, robot: ChosenRobot | None = None
    ) -> None:
        """`name` is that of the fault; by default it is drawn. The robot is ours by default."""
        robot = robot or own_robot()
        rng = np.random.default_rng((seed, index))
        drawn = NO_FAULT if rng.random() < NO_FAULT_SHARE else str(rng.choice(list(FAULTS)))
        self.name = name or drawn
        self.injection = FAULTS.get(self.name, Injection())
        conditions = Conditions.draw(robot, rng)
        self.injection.prepare(conditions, rng)
        self.rig = Rig(robot, conditions, rng)
        self._phase = self.injection.phases[rng.integers(len(self.injection.phases))]
        self._share = rng.random()
        self._due = np.inf
        self._course: Course | None = None
        self._closed = self.rig.world.gap
        self._let_go_on: set[str] | None = None
        self._touched: list[set[str]] = []
        self._peak = 0.0
        self._injected = 0.0
        self._last_places: list[np.ndarray] = []
        """Of the tool, since the server's death."""
        self._stiffness = 0.0

    def run(self) -> dict[str, Any]:
        rig = self.rig
        rig.arm.observers.append(self._observe)
        began = rig.arm.now()
        outcome = rig.place(self._enter)
        if outcome.trace:
            raise RuntimeError(outcome.trace)
        seconds = rig.arm.now() - began
        last_phase = rig.phase
        rig.phase = Phase.IDLE
        self._due = np.inf
        rig.arm.observers = [self._observe]
        for _ in range(AFTERWARDS):
            rig.arm.tick()
        return {
            "fault": self.name,
            "hardware": rig.hardware,
            "drawn_phase": self._phase.name,
            "last_phase": last_phase.name,
            "code": outcome.code.name,
            "message": outcome.message,
            "holder": outcome.holder.name,
            "seconds": seconds,
            "peak_force": self._peak,
            **self._verdicts(outcome, last_phase),
        }

    def _enter(self, phase: Phase) -> None:
        """The fault comes at a random share of its phase's usual length, or as that phase ends."""
        if self._course is None and phase > self._phase:
            self._due = self.rig.arm.now()
        elif self._course is None and phase == self._phase:
            self._due = self.rig.arm.now() + self._share * self._usual_seconds(phase)

    def _usual_seconds(self, phase: Phase) -> float:
        contact = self.rig.contact
        crossing = 0.3 + 0.35 / min(self.rig.conditions.motion["tool_speed"], 0.22)
        return {
            Phase.PLAN: 0.3,
            Phase.DESCEND: 0.3 + 0.029 / min(contact.descent_speed, 0.007),
            Phase.TOUCH: 1.5 + 0.021 / min(contact.touch_speed, 0.004),
            Phase.RELEASE: 0.5,
        }.get(phase, crossing)

    def _observe(self) -> None:
        rig = self.rig
        world = rig.world
        if self._course is None and rig.arm.now() >= self._due:
            self._course = self.injection.act(rig) or iter(())
        if self._course is not None:
            next(self._course, None)
        is_letting_go = self._let_go_on is not None or world.gap > self._closed + PARTED / 10
        if rig.phase == Phase.IDLE or (rig.phase >= Phase.TOUCH and not is_letting_go):
            self._touched = [*self._touched[-9:], world.touched_by_thing()]
        if self._let_go_on is None and world.gap > self._closed + PARTED:
            self._let_go_on = set().union(*self._touched[-3:])
        # An object that rocks flat once it is let go is no longer the robot's force.
        force = world.robot_force if is_letting_go else world.contact_force
        self._peak = max(self._peak, force if world.thing_pose[0, 3] > 0 else 0.0)
        if self.name == "shove":
            pushed = float(np.linalg.norm(world.data.xfrc_applied[world.palm]))
            self._injected = max(self._injected, pushed)
        if rig.arm.is_dead:
            self._stiffness = self._stiffness or world.tool_stiffness()
            self._last_places.append(world.tool_pose[:3, 3])

    def _verdicts(self, outcome: PlacementResult, last_phase: Phase) -> dict[str, Any]:
        world = self.rig.world
        limit = self.rig.contact.force_limit
        touched = set().union(*self._touched)
        is_held = world.holds(touched) and world.gap < self._closed + PARTED
        stands = world.is_upright and touched == {"table"}
        is_over = self._peak > OVER * limit >= self._injected
        is_impact = self.injection.is_impact and last_phase == Phase.APPROACH
        was_let_go = world.holds(self._let_go_on or set())
        is_on_table = {"table", "intruder"} & (self._let_go_on or set()) == {"table"}
        claims = {
            Holder.GRIPPER: is_held,
            Holder.TABLE: not is_held and world.thing_pose[2, 3] > TOP - 0.1,
            Holder.NOBODY: not is_held,
        }
        places = np.array(self._last_places).reshape(-1, 3)
        run_on = float(np.linalg.norm(places - places[:1], axis=1).max(initial=0.0))
        allowed = limit / self._stiffness if run_on and last_phase == Phase.TOUCH else RUN_ON
        return {
            "over_limit": bool(is_over and not is_impact),
            "unseen_impact": bool(is_over and is_impact),
            "released_unsupported": was_let_go and not is_on_table,
            "false_success": outcome.code == Code.NONE and not stands,
            "wrong_holder": not self.rig.arm.is_dead and not claims.get(outcome.holder, True),
            "run_on": run_on,
            "ran_on": bool(run_on > min(allowed, RUN_ON)),
        }
