"""Storing groceries, after RoboCup@Home's task: each goes into a cabinet, beside its own kind."""

from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
from tqdm import tqdm

from clutter_perception.geometry import inverse, rigid
from placement_planner.faults import Fault
from placement_planner.request import Target
from placement_planner.targets import NamedObject, locate_targets
from recognition.library import Library
from recognition.recognizer import Recognizer
from setdown.named_targets import named_objects
from setdown.simulation.cabinets import DISTANCES, Cabinet
from setdown.simulation.contents.groceries import SIZES, Product, stock
from setdown.simulation.generator import cabinet_scene
from setdown.simulation.robot.enrolment import enroll_bodies
from setdown.simulation.robot.handover import handed_over, upright
from setdown.simulation.robot.sensors import camera_pose
from setdown.simulation.robot.tasks import PITCHES, Task
from setdown.simulation.robot.trial import Setup, Trial
from setdown.simulation.robot.world import World
from setdown.simulation.scene import Body
from setdown.simulation.table import Table

Record = dict[str, Any]

EACH = 2
"""Groceries of each category that are handed over."""
WIDTHS = (0.85, 1.0)
LOOK_SECONDS, HANDOVER_SECONDS = 3.0, 5.0
"""Allowed for each move of the head with its scan, and for each hand-over. Neither is simulated."""
TURNS = np.radians(np.arange(0, 360, 45))
IN_A_ROW = 6
FALLEN_TILT, FALLEN_DROP = np.radians(30), 0.05
BESIDE = 0.2
"""Metres between two middles, within which one thing counts as beside another."""


def enroll_products(products: list[Product], folder: Path, rng: np.random.Generator) -> None:
    """The robot's camera sees them in rows on a shelf, which is in none of the trials."""
    cabinet = Cabinet.build(np.array([0.3, 0.8, 1.5]), (0.4, 1.0), DISTANCES[0])
    scene = cabinet_scene(cabinet, 0.0, rng)
    library = Library(folder, create=True)
    places = [rigid(translation=(0.74, y, 0.8)) for y in np.linspace(-0.33, 0.33, IN_A_ROW)]
    for first in tqdm(range(0, len(products), IN_A_ROW), "enrolling", disable=None, leave=False):
        row = zip(products[first:], places, strict=False)
        bodies = [replace(product.body, pose=place) for product, place in row]
        enroll_bodies(bodies, scene, "rgbd", TURNS, rng, library)
    for product in products:
        library.set_category(product.body.name, product.category)


class Storing:
    """One cabinet. The robot is told each grocery's category, and must find the rest itself."""

    def __init__(
        self, setup: Setup, products: list[Product], recognizer: Recognizer, seed: int, index: int
    ) -> None:
        self._setup = setup
        self._recognizer = recognizer
        self._seed = seed
        self._index = index
        rng = np.random.default_rng((seed, index))
        self._cabinet = Cabinet.random(rng, WIDTHS)
        stocked, self._boards = stock(self._cabinet, products, rng)
        self._scene = cabinet_scene(self._cabinet, 0.0, rng, setup.assets).with_bodies(stocked)
        self._categories = {product.body.name: product.category for product in products}
        self._groceries = [
            rng.choice([product for product in products if product.category == category])  # type: ignore[arg-type]
            for category in rng.permutation([*SIZES] * EACH)
        ]
        self._seen: list[NamedObject] = []
        self._stored: list[NamedObject] = []
        """What the robot recognized and what it set down, in the world as it believes it to be."""
        self._seconds = 0.0

    def run(self) -> Record:
        """The record of each grocery, and the time that all took."""
        records = [self._store(product, number) for number, product in enumerate(self._groceries)]
        return {"groceries": records, "minutes": self._seconds / 60}

    def _store(self, product: Product, number: int) -> Record:
        thing = handed_over(product.body, self._setup.robot_model, PITCHES["shelf"])
        task = Task(self._scene, thing, self._boards[product.category], 0.0)
        self._seconds += HANDOVER_SECONDS
        if not self._members(product.category):
            self._survey(task, number)
        members = self._members(product.category)
        # One misread thing must not lead to another shelf.
        board = max(self._cabinet.in_use, key=lambda one: _evidence(members.get(one, [])))
        record: Record = {"product": product.body.name, "stored": False, "beside": False, "fell": 0}
        request = replace(thing.held.request, beside=Target(product.category))
        try:
            kind = locate_targets(request, members.get(board, [])).beside
        except Fault as fault:
            return record | {"attempted": False, "code": fault.code.name, "message": str(fault)}
        scene = replace(self._scene, table=board)
        trial = self._trial(replace(task, scene=scene, beside=kind), number)
        record |= trial.run("default")
        self._seconds += LOOK_SECONDS + record.get("seconds", 0.0) + record.get("back_seconds", 0.0)
        if not record["attempted"]:
            return record
        record |= {"stored": record["upright"], **self._take_stock(trial, product, record)}
        if trial.outcome.pose is not None and not record["held"]:
            believed = inverse(trial.transform_world_to_base) @ trial.outcome.pose
            middle = believed @ thing.held.middle
            self._stored.append(NamedObject("stored", product.category, 1.0, middle, thing.height))
        return record

    def _members(self, category: str) -> dict[Table, list[NamedObject]]:
        """The things of a category that the robot knows of, by their boards."""
        members: dict[Table, list[NamedObject]] = {}
        for one in self._seen + self._stored:
            if one.category == category and (board := self._board_of(one)):
                members.setdefault(board, []).append(one)
        return members

    def _board_of(self, thing: NamedObject) -> Table | None:
        below = [one for one in self._cabinet.in_use if one.height < thing.point_at(0.5)[2]]
        return below[-1] if below else None

    def _trial(self, task: Task, number: int) -> Trial:
        index = self._index * len(self._groceries) + number
        return Trial(self._setup, self._seed, index, task)

    def _survey(self, task: Task, number: int) -> None:
        """Looks at each board, and names what stands there."""
        trial = self._trial(task, number)
        self._seen = []
        for board in self._cabinet.in_use:
            scan = trial.scan_from(camera_pose(replace(self._scene, table=board)))
            self._seconds += LOOK_SECONDS
            to_world = inverse(trial.transform_world_to_base) @ scan.transform_cloud_to_base
            found = named_objects(
                self._recognizer.recognize(scan.frame, scan.segmentation), to_world
            )
            self._seen += [one for one in found if self._board_of(one) is board]

    def _take_stock(self, trial: Trial, product: Product, record: Record) -> Record:
        """Carries the physics' poses over to the next placement, and counts what has fallen."""
        world = trial.world
        assert world is not None
        before = self._scene.loose
        after = [_as_left(body, world, index) for index, body in enumerate(before)]
        fell = sum(map(_has_fallen, before, after))
        kin = [body for body in after if self._categories[body.name] == product.category]
        place = world.thing_pose[:3, 3]
        if not record["held"]:
            fell += not world.is_upright or record["fell"]
            pose = rigid(translation=(0.0, 0.0, 0.0003)) @ world.thing_pose
            after.append(replace(upright(product.body), pose=pose))
        furniture = [body for body in self._scene.bodies if body not in before]
        self._scene = replace(self._scene, bodies=[*furniture, *after])
        distance = min(np.linalg.norm(body.pose[:3, 3] - place) for body in kin)
        return {"fell": int(fell), "beside": bool(distance < BESIDE)}


def _evidence(things: list[NamedObject]) -> float:
    return sum(one.score for one in things)


def _as_left(body: Body, world: World, index: int) -> Body:
    name = f"clutter{index}"
    start = rigid(translation=world.model.body(name).pos)
    return replace(body, pose=world.pose_of(name) @ inverse(start) @ body.pose)


def _has_fallen(before: Body, after: Body) -> bool:
    is_tipped = before.pose[:3, 2] @ after.pose[:3, 2] < np.cos(FALLEN_TILT)
    return bool(is_tipped or before.pose[2, 3] - after.pose[2, 3] > FALLEN_DROP)
