"""Seeded cabinets, racks, and tables with a tray or the like, each seen by a simulated camera."""

from dataclasses import dataclass, replace

import numpy as np

from clutter_perception.geometry import inverse, rigid, transform_points
from setdown.simulation.depth_camera import DepthSensor, sense_rgbd
from setdown.simulation.materials import Material
from setdown.simulation.meshes import box, cylinder, join, lathe, sheet, turn
from setdown.simulation.observation import Observation
from setdown.simulation.scene import Body, Kind, Light, Scene
from setdown.simulation.views import KINECT, look_at, random_camera

HOLDERS = ("tray", "plate", "mat", "box", "bin")
TABLE_HEIGHT = 0.74


@dataclass
class Place:
    """A level rectangle that may take an object, with z up from its middle."""

    pose: np.ndarray
    half_sizes: tuple[float, float]
    room: float = np.inf
    """Metres up to the ceiling."""
    is_round: bool = False

    def holds(self, point, radius):
        x, y, z = transform_points(inverse(self.pose), point)
        if self.is_round:
            return abs(z) < 0.015 and np.hypot(x, y) + radius <= self.half_sizes[0]
        return abs(z) < 0.015 and (np.abs([x, y]) + radius <= self.half_sizes).all()


@dataclass
class Seen:
    observation: Observation
    places: list[Place]
    things: list[Body]
    """What stands or lies on the places."""

    @property
    def frame(self):
        return self.observation.frame

    def to_world(self, point):
        return transform_points(self.observation.transform_cloud_to_world, np.asarray(point, float))

    def to_cloud(self, point):
        to_cloud = inverse(self.observation.transform_cloud_to_world)
        return transform_points(to_cloud, np.asarray(point, float))

    def place_of(self, position, radius, height):
        """The index of the place on which an object at a cloud position stands clear, or None."""
        point = self.to_world(position)
        for thing in self.things:
            local = transform_points(inverse(thing.pose), point)
            if abs(local[2]) < 0.03 and _distance(thing, local) < radius:
                return None
        fits = [one.holds(point, radius) and height < one.room for one in self.places]
        return fits.index(True) if any(fits) else None


def _distance(thing, local):
    half_sizes = thing.mesh.vertices[:, :2].max(axis=0)
    if thing.name == "tin":
        return np.hypot(*local[:2]) - half_sizes[0]
    return np.hypot(*np.maximum(np.abs(local[:2]) - half_sizes, 0))


def _finish(rng, textures):
    if textures and rng.random() < 0.6:
        return Material(texture=textures[rng.integers(len(textures))], gloss=rng.uniform(0, 0.3))
    shade = rng.uniform(0.35, 0.9)
    return Material(shade * np.array([1.0, rng.uniform(0.8, 1), rng.uniform(0.65, 0.8)]))


def _paint(rng):
    return Material(rng.uniform(0.15, 0.9, 3), gloss=rng.uniform(0, 0.3))


def _thing(rng, place, x, y, tallest, kinds=("tin", "carton", "paper")):
    name = kinds[rng.integers(len(kinds))]
    height = rng.uniform(0.06, tallest)
    pose = place.pose @ rigid(translation=(x, y, 0.0005)) @ turn("z", rng.uniform(-0.5, 0.5))
    if name == "paper":
        return Body(sheet(0.07, 0.1), Material((0.93, 0.93, 0.9)), pose, name, Kind.FLAT)
    mesh = cylinder(0.033, height) if name == "tin" else box(0.05, rng.uniform(0.06, 0.12), height)
    return Body(mesh, _paint(rng), pose, name)


def _room(rng, wall_at):
    floor = Body(sheet(8, 8), Material(rng.uniform(0.3, 0.6) * np.ones(3)), kind=Kind.BACKGROUND)
    wall = box(0.1, 8, 2.6).at(wall_at + 0.05, 0, 0)
    return [floor, Body(wall, Material((0.8, 0.8, 0.76)), kind=Kind.BACKGROUND)]


def _seen(rng, bodies, places, things, eye, target, width, has_tf):
    lights = [Light((rng.uniform(-0.8, 0.2), rng.uniform(-1, 1), 2.3), radius=0.4)]
    pose = look_at(eye, target, rng.normal(0, 0.03))
    camera = random_camera(rng, width)
    scene = Scene([*bodies, *things], lights)
    observation = sense_rgbd(scene, camera, pose, rng, DepthSensor.random(rng))
    if not has_tf:
        frame = replace(observation.frame, up=None, floor_level=None)
        observation = replace(observation, frame=frame)
    return Seen(observation, places, things)


def cabinet(seed, has_back=True, has_tf=True, textures=(), width=640):
    """Three or four boards, 25 to 40 cm apart, with a few things on each. Lowest first."""
    rng = np.random.default_rng(seed)
    depth = rng.uniform(0.28, 0.45)
    breadth = rng.uniform(0.6, 1.0)
    thickness = rng.uniform(0.015, 0.03)
    spacing = rng.uniform(0.25, 0.4)
    heights = rng.uniform(0.1, 0.45) + spacing * np.arange(rng.integers(4, 6))
    front = rng.uniform(0.6, 0.95)
    pose = rigid(translation=(front + depth / 2, 0, 0)) @ turn("z", rng.uniform(-0.3, 0.3))
    finish = _finish(rng, textures)
    boards = join(box(depth, breadth, thickness).at(0, 0, z - thickness) for z in heights)
    sides = [(y * (breadth + 0.02) / 2) for y in (-1, 1)]
    if has_back or rng.random() < 0.5:
        carcass = [box(depth, 0.02, heights[-1]).at(0, y, 0) for y in sides]
    else:
        ends = (0.015 - depth / 2, depth / 2 - 0.015)
        carcass = [box(0.03, 0.02, heights[-1]).at(x, y, 0) for x in ends for y in sides]
    if has_back:
        carcass.append(box(0.01, breadth, heights[-1]).at(depth / 2 + 0.005, 0, 0))
    bodies = [
        Body(boards, finish, pose, kind=Kind.SURFACE),
        Body(join(carcass), finish, pose, kind=Kind.BACKGROUND),
        *_room(rng, front + depth + rng.uniform(0.2, 0.8)),
    ]
    rooms = [spacing - thickness] * (len(heights) - 1) + [np.inf]
    places = [
        Place(pose @ rigid(translation=(0, 0, z)), (depth / 2, breadth / 2), room)
        for z, room in zip(heights, rooms, strict=True)
    ]
    slots = np.arange(0.09 - breadth / 2, breadth / 2 - 0.08, 0.14)
    things = [
        _thing(rng, place, rng.uniform(-1, 1) * (depth / 2 - 0.07), y, spacing - 0.08)
        for place in places[:-1]
        for y in rng.choice(slots, rng.integers(1, 3), replace=False)
    ]
    eye = (0, rng.uniform(-0.2, 0.2), heights[2] + rng.uniform(0.1, 0.4))
    target = (front, 0, heights[1] + rng.uniform(0.05, 0.25))
    return _seen(rng, bodies, places, things, eye, target, width, has_tf)


def _open_box(length, breadth, floor, rim):
    walls = [box(0.008, breadth, rim).at(x * (length / 2 + 0.004), 0, 0) for x in (-1, 1)]
    walls += [box(length + 0.016, 0.008, rim).at(0, y * (breadth / 2 + 0.004), 0) for y in (-1, 1)]
    return join([box(length, breadth, floor), *walls])


def _holder(rng, kind):
    """Its mesh, and the half sizes and height of the place on it."""
    length = rng.uniform(0.24, 0.32)
    breadth = rng.uniform(0.28, 0.4)
    if kind == "plate":
        radius = rng.uniform(0.085, 0.11)
        profile = [(0, 0), (radius, 0), (radius + 0.035, 0.022), (radius, 0.008), (0, 0.008)]
        return lathe(profile, 40), (radius, radius), 0.008
    if kind in ("mat", "box"):
        height = 0.002 if kind == "mat" else rng.uniform(0.05, 0.2)
        return box(length, breadth, height), (length / 2, breadth / 2), height
    floor = rng.uniform(0.003, 0.01)
    rim = rng.uniform(0.015, 0.035) if kind == "tray" else rng.uniform(0.06, 0.14)
    return _open_box(length, breadth, floor, rim), (length / 2, breadth / 2), floor


def _table(finish):
    top = box(0.8, 1.3, 0.03).at(0.85, 0, TABLE_HEIGHT - 0.03)
    legs = join(box(0.05, 0.05, 0.71).at(x, y, 0) for x in (0.5, 1.2) for y in (-0.6, 0.6))
    return [
        Body(top, finish, kind=Kind.SURFACE),
        Body(legs, Material((0.2, 0.2, 0.2)), kind=Kind.BACKGROUND),
    ]


def look(*things, eye=(0.1, 0, 1.5), target=(0.8, 0, TABLE_HEIGHT)):
    """A wooden table with these bodies, through a good camera."""
    rng = np.random.default_rng(0)
    scene = Scene([*_table(Material((0.65, 0.5, 0.35))), *_room(rng, 2.0), *things])
    return Seen(sense_rgbd(scene, KINECT, look_at(eye, target), rng), [], list(things))


def table_with(kind, seed, has_tf=True, textures=(), width=640):
    """A table with one of the `HOLDERS` on it, which is the only place. A thing is on that, unless
    it is a plate, and two more are beside it."""
    rng = np.random.default_rng(seed)
    mesh, half_sizes, height = _holder(rng, kind)
    middle = (rng.uniform(0.68, 0.85), rng.uniform(-0.15, 0.15), TABLE_HEIGHT)
    pose = rigid(translation=middle) @ turn("z", rng.uniform(-0.5, 0.5))
    bodies = [
        *_table(_finish(rng, textures)),
        Body(mesh, _paint(rng), pose, kind),
        *_room(rng, 2.0),
    ]
    place = Place(pose @ rigid(translation=(0, 0, height)), half_sizes, is_round=kind == "plate")
    table = Place(rigid(translation=middle), (0.4, 0.65))
    things = [_thing(rng, table, rng.uniform(0, 0.2), y, 0.2) for y in (-0.36, 0.36)]
    if kind != "plate":
        y = rng.choice([-1, 1]) * (half_sizes[1] - 0.075)
        things.append(_thing(rng, place, rng.uniform(-0.04, 0.04), y, 0.12))
    eye = (rng.uniform(0.05, 0.3), rng.uniform(-0.2, 0.2), rng.uniform(1.35, 1.6))
    target = np.add(middle, (0, rng.uniform(-0.1, 0.1), 0))
    return _seen(rng, bodies, [place], things, eye, target, width, has_tf)
