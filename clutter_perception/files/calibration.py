"""A calibration as it is kept in a folder: calibration.yaml, and camera.yaml in ROS's own
format."""

from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np
import yaml
from scipy.spatial.transform import Rotation

from clutter_perception.camera import Camera
from clutter_perception.errors import InputError
from clutter_perception.files.atomic import replacing, sync
from clutter_perception.files.camera_info import read_camera
from clutter_perception.files.yaml_file import read_yaml
from clutter_perception.geometry import inverse, rigid
from clutter_perception.settings import Settings, setting

FORMAT = 1
MAIN_FILE = "calibration.yaml"
CAMERA_FILE = "camera.yaml"
LINKS = ("camera_to_lidar", "camera_to_arm", "camera_to_bracket")
LARGEST_OFFSET = 1.0


@dataclass(frozen=True)
class Link:
    parent: str
    child: str
    transform_child_to_parent: np.ndarray


@dataclass(frozen=True)
class Calibration:
    """Any part may be missing."""

    camera: Camera | None = None
    """Only if the camera's own camera_info is not to be used."""
    scan_time_offset: float | None = None
    """The seconds to add to a scan's stamp to get the servo's time."""
    camera_to_lidar: Link | None = None
    """The parent is the head's mount, or the scanner if the camera tilts with it."""
    camera_to_arm: Link | None = None
    """The child is the camera, or the head's mount if the camera tilts."""
    camera_to_bracket: Link | None = None
    """Where the camera's driver already has it in TF, under a frame of its own."""
    residuals: dict[str, float] = field(default_factory=dict)

    def updated(self, newer: "Calibration") -> "Calibration":
        """What the newer one measured, and the rest as it was. A transform holds only with the lens
        that found it."""
        for name in ("camera_to_lidar", "camera_to_arm"):
            if newer.camera != self.camera and getattr(self, name) and not getattr(newer, name):
                raise InputError(
                    f"the earlier calibration's {name} was found with another lens; choose another --out"
                )
        measured = {name: value for name, value in vars(newer).items() if value is not None}
        if newer.camera_to_lidar or newer.camera_to_arm:
            measured["camera_to_bracket"] = newer.camera_to_bracket
        kept = {
            name: value
            for name, value in self.residuals.items()
            if not name.startswith(("lens", "focal"))
        }
        return replace(
            replace(self, **measured), camera=newer.camera, residuals=kept | newer.residuals
        )

    def links(self) -> dict[tuple[str, str], np.ndarray]:
        """What TF needs: {(parent, child): transform}, with one parent for each frame."""
        lidar = self.camera_to_lidar
        arm = self.camera_to_arm
        bracket = self.camera_to_bracket
        links = [_lifted(arm, lidar), lidar] if lidar else [arm]
        return {
            (one.parent, one.child): one.transform_child_to_parent
            for link in links
            if (one := _lifted(link, bracket))
        }


def _lifted(link: Link | None, other: Link | None) -> Link | None:
    """If the link's child has another parent already, the link that holds that parent instead."""
    if link is None or other is None or link.child != other.child:
        return link
    return Link(
        link.parent,
        other.parent,
        link.transform_child_to_parent @ inverse(other.transform_child_to_parent),
    )


@dataclass(frozen=True)
class CalibrationSettings(Settings):
    calibration: str = setting("", "the folder that 'setdown calibrate' wrote")

    def load(self) -> Calibration:
        return (
            read_calibration(Path(self.calibration).expanduser())
            if self.calibration
            else Calibration()
        )


def read_calibration(folder: Path) -> Calibration:
    path = folder / MAIN_FILE
    if not path.is_file():
        raise InputError(f"{folder} is not a folder with a {MAIN_FILE} from 'setdown calibrate'")
    entries = read_yaml(path)
    if str(entries.get("format")) != str(FORMAT):
        raise InputError(
            f"{path} has the format {entries.get('format')!r}, but this version reads format {FORMAT}"
        )
    if unknown := entries.keys() - {
        "format",
        "camera_file",
        "scan_time_offset",
        "residuals",
        *LINKS,
    }:
        raise InputError(f"{path} has the unknown entry {unknown.pop()!r}")
    camera = (
        read_camera(folder / str(entries["camera_file"])) if entries.get("camera_file") else None
    )
    calibration = Calibration(camera)
    readers: dict[str, Any] = {
        "scan_time_offset": _read_offset,
        "residuals": dict,
        **dict.fromkeys(LINKS, _read_link),
    }
    for name, read in readers.items():
        try:
            if name in entries:
                calibration = replace(calibration, **{name: read(entries[name])})
        except KeyError as error:
            raise InputError(f"{path}: {name} has no {error}") from error
        except (TypeError, ValueError) as error:
            raise InputError(f"{path}: {name} cannot be read: {error}") from error
    return calibration


def _read_offset(value: Any) -> float:
    if not abs(float(value)) <= LARGEST_OFFSET:
        raise ValueError(f"it is {value}, but must be in seconds, and at most {LARGEST_OFFSET:g}")
    return float(value)


def _read_link(entries: dict[str, Any]) -> Link:
    translation = np.array(entries["translation"], float)
    xyzw = np.array(entries["rotation_xyzw"], float)
    if translation.shape != (3,) or not np.linalg.norm(translation) < 10:
        raise ValueError("translation must be x, y and z in metres")
    if xyzw.shape != (4,) or not abs(np.linalg.norm(xyzw) - 1) < 0.01:
        raise ValueError("rotation_xyzw must be four numbers of length 1")
    if not (entries["parent"] and entries["child"]):
        raise ValueError("parent and child must each name a frame")
    return Link(
        str(entries["parent"]),
        str(entries["child"]),
        rigid(Rotation.from_quat(xyzw).as_matrix(), translation),
    )


def write_calibration(folder: Path, calibration: Calibration) -> None:
    entries: dict[str, Any] = {"format": FORMAT}
    if calibration.camera:
        entries["camera_file"] = CAMERA_FILE
    if calibration.scan_time_offset is not None:
        entries["scan_time_offset"] = round(float(calibration.scan_time_offset), 6)
    for name in LINKS:
        if link := getattr(calibration, name):
            transform = link.transform_child_to_parent
            entries[name] = {
                "parent": link.parent,
                "child": link.child,
                "translation": transform[:3, 3].round(6).tolist(),
                "rotation_xyzw": Rotation.from_matrix(transform[:3, :3])
                .as_quat()
                .round(8)
                .tolist(),
            }
    # Both are on the disk before either takes its place, so a full disk cannot part a lens from its
    # transforms.
    with replacing(folder / MAIN_FILE) as stream:
        _dump(entries | {"residuals": calibration.residuals}, stream)
        sync(stream)
        if calibration.camera:
            with replacing(folder / CAMERA_FILE) as camera_stream:
                _dump(_camera_entries(calibration.camera), camera_stream)


def _camera_entries(camera: Camera) -> dict[str, Any]:
    def matrix(values: np.ndarray) -> dict[str, Any]:
        return {"rows": len(values), "cols": values.shape[1], "data": values.ravel().tolist()}

    return {
        "image_width": camera.width,
        "image_height": camera.height,
        "camera_name": "camera",
        "camera_matrix": matrix(camera.matrix),
        "distortion_model": camera.model,
        "distortion_coefficients": matrix(np.array([camera.distortion or (0.0,) * 5])),
        "rectification_matrix": matrix(np.eye(3)),
        "projection_matrix": matrix(np.column_stack([camera.matrix, np.zeros(3)])),
    }


def _dump(entries: dict[str, Any], stream: BinaryIO) -> None:
    yaml.safe_dump(
        entries, stream, encoding="utf-8", sort_keys=False, default_flow_style=None, width=120
    )
