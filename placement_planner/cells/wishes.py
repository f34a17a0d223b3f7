"""What a request asks for beyond safety: a place, a thing to be on or beside, and packing."""

import cv2
import numpy as np

from clutter_perception.geometry import inverse, transform_points
from clutter_perception.surfaces.outlines import solid_parts
from placement_planner.cells.candidate_set import CandidateSet
from placement_planner.cells.shapes import clearances, footprint_outline
from placement_planner.plan import CELL, TableMap
from placement_planner.request import PlacementRequest, Side

EASY_REACH = 0.8
"""Metres from the robot at which a spot's score is halved."""
SOFT_SHARE, SOFT_SCALE = 0.75, 0.3
"""Shares of a known arm's reach: at which a spot is best, and by which it is off that when its
score is halved. Nearer to its base an arm is stiff, and so must come down slowly."""
SMALL_ARM = 0.7
"""Metres of reach. A shorter arm is soft anywhere, and only sags more when it stretches."""
CARRIED = 0.8
"""The share of that reach, from where the hand is, at which a spot's score is halved."""
NEAR = 0.08
"""Metres at which it is halved, from a preferred place, or from the point of a target to be on."""
USUAL_GAP = 0.03
"""Metres to the thing beside, if the request names no gap."""
GAP_SCALE, OFFSET_SCALE = 0.025, 0.04
"""Metres off the gap, and out of line with that thing, at which a score is halved."""
GAP_SLACK, WIDER_GAP, WIDER_BEHIND = 0.01, 0.12, 0.18
"""Metres by which a spot may be nearer than the gap, and farther. A thing hides what is behind,
so there the last of these counts, and up to the object's middle."""
THING_RADIUS, THING_HEIGHT, THING_MISS = 0.2, 0.2, 0.08
"""Metres: how far a thing is taken to reach from its point and from the surface, and by how much
the point may miss what was seen of it."""
STANDING = 0.03
"""Metres over the surface from which a thing does not merely lie on it."""
ROW_SCALE = 0.05
"""Metres before the rearmost safe cell at which a packed spot's score is halved."""
TURNS = {Side.BEHIND: 1, Side.LEFT: 1j, Side.FRONT: -1, Side.RIGHT: -1j}
"""From the robot's forward direction to each side, as complex factors."""


class Wishes:
    """Of one request, on one surface. Places on the grid are complex numbers, x + i y."""

    def __init__(self, table_map: TableMap, request: PlacementRequest) -> None:
        """The request must say where the robot is and which way it faces."""
        assert request.robot is not None and request.forward is not None
        self._table_map = table_map
        self._request = request
        self._to_grid = inverse(table_map.transform_grid_to_cloud)
        self.robot = transform_points(self._to_grid, request.robot).astype(float)
        """In the grid's frame."""
        self.heading = float(np.angle(complex(*self._to_grid[:2, :3] @ request.forward)))
        """Radians from the grid's x axis to the robot's forward direction."""
        self._neighbours = (
            []
            if request.beside is None
            else [self._thing_at(point) for point in request.beside.points]
        )

    def narrow(self, candidate_set: CandidateSet) -> None:
        """Keeps the cells that were asked for. This goes before the rules, so that a refusal tells
        what is in the way there, and not somewhere else."""
        request = self._request
        if request.on is not None:
            own = _patch_at(self._table_map.bare, self._place(request.on.points[0]))
            candidate_set.require(candidate_set.at(own), "on: none of the target was seen bare")
        if request.preferred is not None and request.preferred.radius is not None:
            distances = np.abs(_places(candidate_set) - self._place(request.preferred.center))
            candidate_set.require(
                distances <= request.preferred.radius,
                "region: none of the surface is in the region asked for; see the radius, --within",
            )
        if self._neighbours:
            self._narrow_to_neighbours(candidate_set)

    def score(self, candidate_set: CandidateSet, reach_weight: float, reach: float) -> np.ndarray:
        """From 0 to 1, for each cell that the rules have left. With nothing asked for, the cells
        near the robot are better, by a weight from 0 to 1; or if its `reach` in metres is not 0,
        those at which it is quickest."""
        request = self._request
        places = _places(candidate_set)
        quality = candidate_set.measures["quality"]
        pulls = []
        if request.preferred is not None and request.preferred.radius is None:
            pulls.append(_halved(np.abs(places - self._place(request.preferred.center)), NEAR))
        if self._neighbours:
            fit = np.where(candidate_set.allowed, candidate_set.measures["fit"], 0)
            pulls.append(fit.max(axis=1))
        if request.pack and len(places):
            pulls.append(self._snugness(candidate_set))
            quality = np.sqrt(quality)  # It rewards the elbow room that packing gives up.
        if not pulls and request.on is not None:
            pulls.append(_halved(np.abs(places - self._place(request.on.points[0])), 2 * NEAR))
        if not pulls:
            reach = reach if reach > SMALL_ARM else 0.0
            distances = np.abs(places - complex(*self.robot[:2]))
            ease = _halved(distances - SOFT_SHARE * reach, SOFT_SCALE * reach or EASY_REACH)
            pulls.append(1 - reach_weight * (1 - ease))
            if reach and request.hand is not None:
                pulls.append(_halved(np.abs(places - self._place(request.hand)), CARRIED * reach))
        return quality * np.prod(pulls, axis=0)

    def _place(self, point: np.ndarray) -> complex:
        return complex(*transform_points(self._to_grid, point)[:2])

    def _thing_at(self, point: np.ndarray) -> np.ndarray:
        """bool: the cells of the thing at a point, or that one cell if nothing is there. A thing
        that stands does not take in the papers that lie around it."""
        table_map = self._table_map
        place = self._place(point)
        distances = np.abs(_grid_places(table_map.bare.shape) - place)
        is_thing = table_map.clutter & (table_map.bottom - table_map.level < THING_HEIGHT)
        is_thing &= ~table_map.bare & (distances < THING_RADIUS)
        is_standing = is_thing & (table_map.top - table_map.level > STANDING)
        _, (height,) = table_map.locate(point[None])
        if height > STANDING and (is_standing & (distances < THING_MISS)).any():
            is_thing = is_standing
        thing = distances == distances.min()
        if (is_thing & (distances < THING_MISS)).any() and not table_map.bare[thing].all():
            joined = cv2.dilate(is_thing.view(np.uint8), np.ones((2, 2), np.uint8)).view(bool)
            thing |= is_thing & _patch_at(joined, place, distances[is_thing].min() + CELL)
        return thing

    def _narrow_to_neighbours(self, candidate_set: CandidateSet) -> None:
        """Measures the `fit` of each cell and yaw to the best of them."""
        request = self._request
        assert request.beside is not None
        wanted = USUAL_GAP if request.gap is None else request.gap
        least = 0.0 if request.gap is None else request.gap - GAP_SLACK
        behind = WIDER_BEHIND - request.footprint.diameter / 2
        most = wanted + max(WIDER_GAP, behind * (request.side == Side.BEHIND))
        if request.beside.is_category and request.side == Side.ANY and request.gap is None:
            most = np.inf  # With its own kind means on their shelf, and as near as may be.
        outline = footprint_outline(request.footprint, candidate_set.yaws)
        fits = []
        for thing in self._neighbours:
            gaps = clearances(thing, candidate_set.cells, outline)
            is_near = clearances(_solid_part(thing), candidate_set.cells, outline) <= most
            fit = _halved(gaps - wanted, GAP_SCALE) * (gaps >= least) * is_near
            fits.append(fit * self._alignment(thing, _places(candidate_set))[:, None])
        candidate_set.measures["fit"] = np.max(fits, axis=0)
        candidate_set.require(
            candidate_set.measures["fit"] > 0,
            "beside: none of the surface is next to the target there; see the side and the gap",
        )

    def _alignment(self, thing: np.ndarray, places: np.ndarray) -> np.ndarray:
        """1 straight out from the thing on the side asked for, and 0 where it is not on that side."""
        if self._request.side == Side.ANY:
            return np.ones(len(places))
        outward = np.exp(1j * self.heading) * TURNS[self._request.side]
        own = _grid_places(thing.shape)[thing] / outward
        places = places / outward
        offsets = np.abs(places.imag - (own.imag.min() + own.imag.max()) / 2)
        is_abreast = offsets <= (np.ptp(own.imag) + CELL) / 2 + min(
            self._request.footprint.half_sizes
        )
        return _halved(offsets, OFFSET_SCALE) * (is_abreast & (places.real > own.real.max()))

    def _snugness(self, candidate_set: CandidateSet) -> np.ndarray:
        """High at the back, and where the object would take few safe cells from the next one."""
        depths = (_places(candidate_set) * np.exp(-1j * self.heading)).real
        is_safe = np.zeros(self._table_map.bare.shape, np.float32)
        is_safe.put(candidate_set.cells, 1)
        side = 2 * round((self._request.footprint.diameter + USUAL_GAP) / CELL) + 1
        taken = candidate_set.at(cv2.blur(is_safe, (side, side)))
        return (1 - 0.8 * taken / taken.max()) / (1 + (depths.max() - depths) / ROW_SCALE)


def _halved(distances: np.ndarray, scale: float) -> np.ndarray:
    return 1 / (1 + np.square(distances / scale))


def _places(candidate_set: CandidateSet) -> np.ndarray:
    return candidate_set.places @ np.array([1, 1j])


def _grid_places(shape: tuple[int, ...]) -> np.ndarray:
    rows, columns = np.ogrid[: shape[0], : shape[1]]
    return (rows + 0.5 + 1j * (columns + 0.5)) * CELL


def _solid_part(thing: np.ndarray) -> np.ndarray:
    """The largest part that is three cells thick, or all of a thinner thing. A LIDAR's false
    readings trail behind a thing, and may join it to another."""
    _, parts = solid_parts(thing)
    return parts == np.bincount(parts[parts > 0]).argmax() if parts.any() else thing


def _patch_at(mask: np.ndarray, place: complex, scale: float = NEAR) -> np.ndarray:
    """The connected part of the mask that has most cells within about `scale` metres of a place."""
    count, patches = cv2.connectedComponents(mask.view(np.uint8))
    nearness = np.exp(-np.square(np.abs(_grid_places(mask.shape)[mask] - place) / scale))
    return mask & (patches == np.bincount(patches[mask], nearness, count).argmax())
