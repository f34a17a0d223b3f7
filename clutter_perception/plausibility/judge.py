"""All the checks, for one scan and for a stream."""

from clutter_perception.frame import Frame
from clutter_perception.plausibility.flatness import check_flatness
from clutter_perception.plausibility.settings import ScanSettings
from clutter_perception.plausibility.units import check_units
from clutter_perception.plausibility.viewpoint import check_viewpoint
from clutter_perception.surfaces import find_surfaces


def check_scan(frame: Frame, settings: ScanSettings, is_origin_known: bool) -> None:
    """Doubts whatever the user has not stated.

    Args:
        frame: The scan, in what are taken to be metres.
        settings: What the user has stated.
        is_origin_known: Whether the frame's `origin` is surely where the sensor was.

    Raises:
        InputError: The message names the doubt, and the option that settles it.
    """
    if not is_origin_known:
        check_viewpoint(frame)
    if not settings.depth_scale:
        check_units(frame)
    if settings.depth_along == "auto":
        check_flatness(frame)


class StreamJudge:
    """A sensor keeps its units and its frame. So once a view of a surface has passed, the rest of
    its stream costs nothing."""

    def __init__(self) -> None:
        self._passed: tuple[str, ScanSettings] | None = None
        self._had_surface = False

    def check(self, frame: Frame, settings: ScanSettings) -> None:
        """As `check_scan`. After the first, a view with no surface has only its units checked."""
        source = frame.frame_id, settings
        if source == self._passed and self._had_surface:
            return
        has_surface = bool(find_surfaces(frame))
        if has_surface or source != self._passed:
            check_scan(frame, settings, bool(frame.origin.any()) or frame.photo is not None)
            self._passed = source
            self._had_surface = has_surface
        elif not settings.depth_scale:
            check_units(frame)
