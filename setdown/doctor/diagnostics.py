"""What `setdown doctor` says, of a bag and of a live system alike."""

from typing import Any, NamedTuple

from clutter_perception.errors import InputError
from clutter_perception.messages.basics import frame_name
from clutter_perception.messages.camera_info import read_camera_info, read_whole_camera
from clutter_perception.messages.transforms import MissingTransform, TransformTree


class Finding(NamedTuple):
    is_fine: bool
    text: str


def check_camera(topic: str, info: Any, off_center: bool = False) -> Finding:
    try:
        read_whole_camera(info).check_fits_image(off_center)
        camera = read_camera_info(info)
    except InputError as error:
        return Finding(False, f"{topic}: {error}")
    return Finding(
        True,
        f"{topic}: calibrated, {camera.width}x{camera.height}, focal length {camera.fx:.0f} px",
    )


def check_frame(topic: str, frame_id: str, transforms: TransformTree) -> Finding:
    """A sensor that TF does not place serves to find spots, but not to guide an arm."""
    frame = frame_name(frame_id)
    frames = transforms.frames
    if not frames:
        return Finding(
            True,
            f"{topic}: there is no TF, so spots come in {frame!r}; an arm needs TF to that frame",
        )
    if frame not in frames:
        return Finding(
            False, f"{topic}: TF has no {frame!r}, only {', '.join(frames)}; is /tf_static missing?"
        )
    try:
        roots = sorted({transforms.root_of(one) for one in frames})
    except MissingTransform as error:
        return Finding(False, str(error))
    if len(roots) > 1:
        own = transforms.root_of(frame)
        return Finding(
            False,
            f"{topic}: TF is in separate trees, under {', '.join(roots)}; {frame!r} is under {own}",
        )
    return Finding(True, f"{topic}: TF places {frame!r} in {roots[0]!r}")
