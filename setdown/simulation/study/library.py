"""The study's library: each object, enrolled from views on a turntable."""

from pathlib import Path

import numpy as np
from tqdm import tqdm

from clutter_perception.segmenter import Segmenter
from recognition.enrolment import cut_out_object, overall_size
from recognition.library import Library
from setdown.simulation.study.objects import Objects
from setdown.simulation.study.scenes import gallery_shot

VIEWS = 12


def enroll(objects: Objects, folder: Path, segmenter: Segmenter) -> Library:
    """Twelve views of each object, 30 degrees apart, cut out as `setdown enroll` would."""
    library = Library(folder, create=True)
    for number, body in enumerate(
        tqdm(objects.enrolled, "enrolling", unit="object", delay=1, leave=False)
    ):
        if body.name not in library.names:
            rng = np.random.default_rng([number, 2])
            frames = (
                gallery_shot(body, 2 * np.pi * step / VIEWS, rng).frame for step in range(VIEWS)
            )
            views, sizes = zip(
                *(cut_out_object(frame, segmenter.segment(frame)) for frame in frames), strict=True
            )
            library.add(body.name, views, overall_size(sizes))
    return library
