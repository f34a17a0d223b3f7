"""A robot as its URDF and SRDF describe it."""

import os
from collections.abc import Mapping
from contextlib import suppress
from copy import copy
from functools import cached_property
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import pinocchio as pin
import xacro

from clutter_perception.errors import InputError
from clutter_perception.geometry import move_spheres

Positions = Mapping[str, float]
"""Radians or metres, by joint name."""


class Robot:
    """Links, joints and collision shapes. Not for use by two threads at once."""

    def __init__(self, urdf: str, srdf: str | bytes = "") -> None:
        self.tree = _parse(urdf, "URDF")
        _check_joints(self.tree)
        try:
            self.model = pin.buildModelFromXML(ElementTree.tostring(self.tree, encoding="unicode"))
        except (ValueError, RuntimeError) as error:
            raise InputError("the URDF does not describe one tree of links and joints") from error
        self.data = self.model.createData()
        self.links = {
            frame.name: index
            for index, frame in enumerate(self.model.frames)
            if frame.type == pin.BODY
        }
        self.root = next(iter(self.links))
        self.mimics = {
            joint.attrib["name"]: (
                rule.attrib["joint"],
                float(rule.get("multiplier", 1)),
                float(rule.get("offset", 0)),
            )
            for joint in self.tree.findall("joint")
            if (rule := joint.find("mimic")) is not None
        }
        rules = _parse(srdf, "SRDF").findall("disable_collisions") if srdf else []
        self.allowed_pairs = {frozenset((rule.get("link1"), rule.get("link2"))) for rule in rules}
        self._slots = [
            (name, joint.idx_q, joint.nq)
            for name, joint in zip(self.model.names, self.model.joints, strict=True)
        ][1:]
        self._neutral = pin.neutral(self.model)

    @cached_property
    def shapes(self) -> pin.GeometryModel:
        """The collision shapes. Meshes are read on first use, so kinematics alone needs none."""
        tree = ElementTree.fromstring(ElementTree.tostring(self.tree))
        for mesh in tree.findall("link/collision/geometry/mesh"):
            mesh.set("filename", str(find_mesh(mesh.get("filename", ""))))
        try:
            return pin.buildGeomFromUrdfString(
                self.model, ElementTree.tostring(tree, "unicode"), pin.COLLISION
            )
        except (ValueError, RuntimeError) as error:
            raise InputError(
                f"a collision mesh of the URDF cannot be read: {' '.join(str(error).split())}"
            ) from error

    @cached_property
    def spheres(self) -> dict[str, np.ndarray]:
        """For each link that has a shape, the (x, y, z, radius) of spheres that cover it, in the
        link's frame."""
        from clutter_perception.robot.spheres import cover_shape  # trimesh is slow to load.

        found: dict[str, list[np.ndarray]] = {}
        for shape in self.shapes.geometryObjects:
            frame = self.model.frames[shape.parentFrame]
            transform_shape_to_link = frame.placement.actInv(shape.placement).homogeneous
            found.setdefault(frame.name, []).append(
                move_spheres(transform_shape_to_link, cover_shape(shape.geometry))
            )
        return {link: np.concatenate(parts) for link, parts in found.items()}

    @property
    def shaped_links(self) -> tuple[str, ...]:
        return tuple(self.spheres)

    def coupled(self, leader: str, followers: Mapping[str, float]) -> "Robot":
        """A copy in which more joints mimic one, each with its multiplier. It shares the shapes."""
        robot = copy(self)
        robot.shapes = self.shapes
        robot.spheres = self.spheres
        robot.mimics = {
            name: (leader, multiplier * followers[other], offset)
            if other in followers
            else (other, multiplier, offset)
            for name, (other, multiplier, offset) in self.mimics.items()
        } | {name: (leader, multiplier, 0.0) for name, multiplier in followers.items()}
        return robot

    def frame_of(self, link: str) -> pin.Frame:
        if link not in self.links:
            raise InputError(f"the URDF has no link {link!r}; it has {', '.join(self.links)}")
        return self.model.frames[self.links[link]]

    def joint_of(self, link: str) -> int:
        """The joint that carries a link, in the model."""
        frame = self.frame_of(link)
        return (
            frame.parentJoint if hasattr(frame, "parentJoint") else frame.parent
        )  # Pinocchio 2's name.

    def configuration(self, positions: Positions) -> np.ndarray:
        """Pinocchio's vector. A joint that is not named follows the one it mimics, or is at 0."""
        vector = self._neutral.copy()
        for name, start, size in self._slots:
            if name in self.mimics:
                leader, multiplier, offset = self.mimics[name]
                value = multiplier * positions.get(leader, 0.0) + offset
            else:
                value = positions.get(name, 0.0)
            if size == 1:
                vector[start] = value
            elif size == 2:
                vector[start : start + 2] = np.cos(value), np.sin(value)
        return vector

    def link_poses(self, positions: Positions) -> dict[str, np.ndarray]:
        """Each link's transform to the root link."""
        pin.framesForwardKinematics(self.model, self.data, self.configuration(positions))
        return {link: self.data.oMf[index].homogeneous for link, index in self.links.items()}


def read_urdf(path: Path) -> str:
    """The text of a URDF file, or of a xacro file with its macros expanded."""
    if not path.is_file():
        raise InputError(f"{path} is not a file")
    try:
        return xacro.process_file(str(path)).toxml()
    except (
        Exception
    ) as error:  # xacro lets through whatever its XML parser and its expressions raise
        raise InputError(
            f"{path} cannot be read as URDF or xacro: {' '.join(str(error).split())}"
        ) from error


def read_robot(path: Path, srdf: str | bytes = "") -> Robot:
    """Of a URDF or xacro file. Its meshes are also sought beside it, and in the packages that it
    lies in."""
    tree = _parse(read_urdf(path), "URDF")
    for mesh in tree.findall("link/collision/geometry/mesh"):
        with suppress(InputError):  # Kinematics alone needs none.
            mesh.set("filename", str(find_mesh(mesh.get("filename", ""), path.absolute().parent)))
    return Robot(ElementTree.tostring(tree, "unicode"), srdf)


def _parse(text: str | bytes, kind: str) -> ElementTree.Element:
    try:
        tree = ElementTree.fromstring(text)
    except ElementTree.ParseError as error:
        raise InputError(f"the {kind} is not XML: {error}") from error
    if tree.tag != "robot":
        raise InputError(f"the {kind} starts with <{tree.tag}>, not <robot>")
    return tree


def _check_joints(tree: ElementTree.Element) -> None:
    """Names the usual mistakes, of which the parser says only that the model is not valid."""
    links = {link.get("name") for link in tree.findall("link")}
    if not links:
        raise InputError("the URDF has no links")
    for joint in tree.findall("joint"):
        if joint.get("type") in ("revolute", "prismatic") and joint.find("limit") is None:
            raise InputError(f"joint {joint.get('name')!r} of the URDF has no <limit>")
        for end in (*joint.findall("parent"), *joint.findall("child")):
            if end.get("link") not in links:
                raise InputError(
                    f"joint {joint.get('name')!r} names link {end.get('link')!r}, which the URDF lacks"
                )


def find_mesh(address: str, folder: Path | None = None) -> Path:
    """The file of a URDF's mesh. It is sought under AMENT_PREFIX_PATH, and then from the URDF's
    own `folder`."""
    near = [] if folder is None else [folder, *folder.parents[:3]]
    if address.startswith("package://"):
        prefixes = os.environ.get("AMENT_PREFIX_PATH", "").split(os.pathsep)
        shares = [Path(prefix, "share") for prefix in [*prefixes, *map(str, near[:1])] if prefix]
        paths = [share / address.removeprefix("package://") for share in shares + near]
    else:
        paths = [start / address.removeprefix("file://") for start in (*near[:1], Path.cwd())]
    for path in paths:
        if path.is_file():
            return path
    raise InputError(
        f"the URDF's collision mesh {address} is not there; is its package's workspace sourced?"
    )
