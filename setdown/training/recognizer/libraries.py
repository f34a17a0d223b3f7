"""The ways in which users enrol, as libraries to fit against."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

import numpy as np
from tqdm import tqdm

from clutter_perception.segmenter import Segmenter
from recognition.enrolment import NoObject, cut_out_object, overall_size, spread_out
from recognition.fused.crop_encoder import CropEncoder
from recognition.fused.cues import describe_library, describe_views, with_facts
from recognition.library import Library, Size
from recognition.photographs.views import photograph_view
from setdown.simulation.mesh_views import render_views, size_of
from setdown.simulation.scene import Body
from setdown.simulation.study.library import enroll
from setdown.simulation.study.objects import Objects
from setdown.training.recognizer.examples import Described
from setdown.training.recognizer.packages import packages
from setdown.training.recognizer.scenes import phone_photographs, snapshots

FEW = (2, 8)
"""The least and the most snapshots in an enrolment that was given too few."""
RULER_ERROR = 0.06
"""The share by which a size that a user gives is off."""


def make_libraries(
    objects: Objects, folder: Path, segmenter: Segmenter, network: CropEncoder
) -> dict[str, Described]:
    """They are kept in the folder for the next run."""
    scanned = (objects.enrolled + objects.strangers)[::2]
    libraries = {
        "meshes": _from_meshes(objects, Library(folder / "meshes", create=True)),
        "turntable": enroll(objects, folder / "turntable", segmenter),
        "snapshots": _from_snapshots(
            objects, scanned, Library(folder / "snapshots", create=True), careful=False
        ),
        "packages": _from_snapshots(
            objects, packages(), Library(folder / "packages", create=True), careful=True
        ),
        "photographs": _from_photographs(
            objects, [*scanned, *packages()], Library(folder / "photographs", create=True)
        ),
    }
    described = {
        kind: dict(
            zip(
                (each.name for each in library.enrolments),
                describe_library(library, network),
                strict=True,
            )
        )
        for kind, library in libraries.items()
    }
    rng = np.random.default_rng(0)
    by_hand = libraries["snapshots"].enrolments + libraries["packages"].enrolments
    few = {
        each.name: spread_out(each.views(), int(rng.integers(*FEW, endpoint=True)))
        for each in by_hand
    }
    described["few"] = {
        each.name: with_facts(describe_views(network, few[each.name]), each) for each in by_hand
    }
    sizes = {body.name: size_of(body) for body in [*scanned, *packages()]}
    described["photographs with sizes"] = {
        each.name: with_facts(
            described["photographs"][each.name],
            replace(each, size=_as_measured(sizes[each.name], rng)),
        )
        for each in libraries["photographs"].enrolments
    }
    return described


def _as_measured(size: Size, rng: np.random.Generator) -> Size:
    length, width, height = size * np.exp(rng.normal(0, RULER_ERROR, 3))
    return length, width, height


def _from_photographs(objects: Objects, bodies: Sequence[Body], library: Library) -> Library:
    for number, body in enumerate(tqdm(bodies, "taking photographs")):
        if body.name not in library.names:
            taken = phone_photographs(objects, body, number, count=4 + number % 5, width=320)
            views = [photograph_view(image, mask) for image, mask in taken if mask.sum() > 100]
            library.add(body.name, views, None)
    return library


def _from_meshes(objects: Objects, library: Library) -> Library:
    for body in tqdm(objects.enrolled + objects.strangers, "rendering meshes"):
        if body.name not in library.names:
            library.add(body.name, *render_views(body))
    return library


def _from_snapshots(
    objects: Objects, bodies: Sequence[Body], library: Library, careful: bool
) -> Library:
    for number, body in enumerate(tqdm(bodies, "taking snapshots")):
        if body.name not in library.names:
            found = []
            for frame, mask in snapshots(objects, body, number, careful):
                with suppress(NoObject):  # A black object may give no depth from some sides.
                    found.append(cut_out_object(frame, None, mask))
            library.add(
                body.name, [view for view, _ in found], overall_size(size for _, size in found)
            )
    return library
