"""The study's library, taught from simulated phone photographs in place of a turntable."""

from contextlib import suppress
from pathlib import Path

from tqdm import tqdm

from recognition.enrolment import NoObject
from recognition.library import Library
from recognition.photographs.cutter import object_mask
from recognition.photographs.views import photograph_view
from setdown.simulation.study.objects import Objects
from setdown.training.recognizer.scenes import phone_photographs

FIRST_SEED = 2000
"""Past those of the photographs that the recognizer is fitted on."""


def enroll_from_photographs(objects: Objects, folder: Path) -> Library:
    """Six of each object, with no size, cut out as `setdown enroll` would."""
    library = Library(folder, create=True)
    bodies = tqdm(objects.enrolled, "enrolling", unit="object", delay=1, leave=False)
    for seed, body in enumerate(bodies, start=FIRST_SEED):
        if body.name in library.names:
            continue
        views = []
        for image, _ in phone_photographs(objects, body, seed):
            with suppress(NoObject):
                views.append(photograph_view(image, object_mask(image)))
        if views:
            library.add(body.name, views, None)
    return library
