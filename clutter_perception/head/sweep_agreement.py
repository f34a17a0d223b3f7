"""Whether a tilting scanner's sweeps up and down put a surface in the same place.

If the scans' stamps are late against TF, each line gets the tilt of a moment later. That leans every
other sweep the opposite way.
"""

import numpy as np

from clutter_perception.frame import Frame
from clutter_perception.segmentation import Surface
from clutter_perception.surfaces import find_surfaces

MOST_SWEEPS = 6
"""Only the first are compared: a clock's offset stays as it is."""
SMALLEST_GAP = 0.004
LARGEST_GAP = 0.15
"""Metres. Planes that are farther apart are two surfaces."""
PARALLEL = np.cos(np.radians(10))


class SweepAgreement:
    def __init__(self) -> None:
        self._surfaces: list[tuple[Surface, ...]] = []

    def add(self, sweep: Frame) -> None:
        """The next sweep."""
        if len(self._surfaces) < MOST_SWEEPS:
            self._surfaces.append(find_surfaces(sweep))

    @property
    def count(self) -> int:
        """Of the sweeps that were compared."""
        return len(self._surfaces)

    @property
    def doubt(self) -> str:
        """Empty if they agree."""
        next_gaps = self._gaps(apart=1)
        if not next_gaps or min(next_gaps) < SMALLEST_GAP:
            return ""
        # Sweeps of one direction that differ as much tell of noise, or of a robot that moves.
        if min(self._gaps(apart=2), default=0) > min(next_gaps) / 2:
            return ""
        return (
            f"sweeps up and down disagree by {1000 * np.median(next_gaps):.0f} mm about a surface, as when the scanner "
            "has a clock offset against TF; measure it with 'setdown calibrate', and give that calibration"
        )

    def _gaps(self, apart: int) -> list[float]:
        """Metres between each sweep's first surface and the same one so many sweeps later."""
        gaps = [
            min((_gap(earlier[0], other) for other in later), default=np.inf)
            for earlier, later in zip(self._surfaces, self._surfaces[apart:], strict=False)
            if earlier
        ]
        return [gap for gap in gaps if gap < LARGEST_GAP]


def _gap(surface: Surface, other: Surface) -> float:
    if surface.normal @ other.normal < PARALLEL:
        return np.inf
    return float(abs(other.plane @ [*surface.center, 1]))
