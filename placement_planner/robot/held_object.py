"""The object in the hand."""

from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import ArrayLike

from clutter_perception.errors import InputError
from clutter_perception.geometry import basis_about, inverse, move_spheres, rigid, transform_points
from clutter_perception.robot.collision import coal
from clutter_perception.robot.spheres import cover_shape
from placement_planner.request import PlacementRequest

HEAVIEST = 50.0


@dataclass(frozen=True)
class HeldObject:
    """An upright cylinder or box, in the object's frame of `PlacementRequest`."""

    request: PlacementRequest
    transform_object_to_tool: np.ndarray | None = None
    """None until `grasped` fills in the default."""
    mass: float | None = None

    def __post_init__(self) -> None:
        if self.mass is not None and not 0 < self.mass <= HEAVIEST:
            raise InputError(
                f"the mass is {self.mass:g}, but must be in kilograms, above 0 and at most {HEAVIEST:g}"
            )

    def grasped(
        self,
        tool_pose: np.ndarray,
        up: np.ndarray,
        closing_axis: ArrayLike,
        middle: ArrayLike = (0.0, 0.0, 0.0),
    ) -> "HeldObject":
        """With no pose given, the object is upright now, with its centre at `middle` and its y
        along the axis on which the fingers close. Both are in the tool's frame."""
        if self.transform_object_to_tool is not None:
            return self
        rotation = basis_about(up, np.cross(tool_pose[:3, :3] @ np.asarray(closing_axis), up))
        centre = transform_points(tool_pose, np.asarray(middle))
        pose = rigid(rotation, centre - up * self.request.height / 2)
        return replace(self, transform_object_to_tool=inverse(tool_pose) @ pose)

    def is_like(self, other: "HeldObject") -> bool:
        """Whether both say the same of the object and of its pose in the hand."""
        sizes = [(one.request.footprint, one.request.height, one.mass) for one in (self, other)]
        grasps = [one.transform_object_to_tool for one in (self, other)]
        return sizes[0] == sizes[1] and np.array_equal(*grasps)  # type: ignore[arg-type]

    @property
    def grasp(self) -> np.ndarray:
        """`transform_object_to_tool`, once it is known."""
        assert self.transform_object_to_tool is not None
        return self.transform_object_to_tool

    @property
    def shape(self) -> coal.CollisionGeometry:
        """Centred on `middle`."""
        footprint = self.request.footprint
        height = self.request.height
        if footprint.width is None:
            return coal.Cylinder(footprint.length / 2, height)
        return coal.Box(footprint.length, footprint.width, height)

    @property
    def middle(self) -> np.ndarray:
        return rigid(translation=(0.0, 0.0, self.request.height / 2))

    @property
    def rim(self) -> np.ndarray:
        """(n, 4): homogeneous points on the outline of its base."""
        footprint = self.request.footprint
        angles = np.radians(np.arange(45, 405, 45 if footprint.is_round else 90))
        outline = np.column_stack([np.cos(angles), np.sin(angles)])
        outline = (outline if footprint.is_round else np.sign(outline)) * footprint.half_sizes
        return np.column_stack([outline, np.zeros(len(angles)), np.ones(len(angles))])

    def spheres(self, pose: np.ndarray) -> np.ndarray:
        """Those that cover the object at a pose."""
        return move_spheres(pose @ self.middle, cover_shape(self.shape))

    def beside(self, local: np.ndarray) -> np.ndarray:
        """Level metres from the footprint to points (..., 3) in the object's frame; negative
        inside."""
        footprint = self.request.footprint
        if footprint.is_round:
            return np.hypot(local[..., 0], local[..., 1]) - footprint.length / 2
        return _box_distance(
            *(np.abs(local[..., axis]) - half for axis, half in enumerate(footprint.half_sizes))
        )

    def distance(self, pose: np.ndarray, spheres: np.ndarray) -> np.ndarray:
        """Metres from the object at a pose to each sphere (..., 4); negative where they overlap."""
        local = transform_points(inverse(pose), spheres[..., :3])
        half = self.request.height / 2
        return (
            _box_distance(self.beside(local), np.abs(local[..., 2] - half) - half) - spheres[..., 3]
        )


def _box_distance(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    return np.hypot(np.maximum(first, 0), np.maximum(second, 0)) + np.minimum(
        np.maximum(first, second), 0
    )
