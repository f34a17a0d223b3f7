"""What goes into `result.json`, and onto the terminal."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np

from clutter_perception.frame import Frame
from clutter_perception.geometry import transform_points
from clutter_perception.segmentation import Label, Segmentation, Surface
from placement_planner.plan import Candidate, Plan
from setdown.output.files import write_array, write_json, write_picture
from setdown.output.pictures import labelled_picture
from setdown.output.score_map import score_picture


def describe(
    segmentation: Segmentation,
    plan: Plan | None,
    timings_ms: dict[str, float],
    transform_cloud_to_output: np.ndarray | None = None,
) -> dict[str, Any]:
    transform = np.eye(4) if transform_cloud_to_output is None else transform_cloud_to_output
    mapped = {} if plan is None else plan.surfaces
    others = segmentation.surfaces[
        segmentation.labelled * bool(mapped and not segmentation.refusal) :
    ]
    result: dict[str, Any] = {
        "surfaces": [
            *({**_surface(one, transform), "id": number} for number, one in mapped.items()),
            *(_surface(one, transform) for one in others),
        ],
        "points": {
            label.name.lower(): int(np.count_nonzero(segmentation.labels == label))
            for label in Label
        },
    }
    if plan is not None:
        result["candidates"] = [_candidate(candidate, transform) for candidate in plan.candidates]
        result["reason"] = plan.reason or None
    return {**result, "timings_ms": timings_ms}


def _numbers(values: np.ndarray) -> list[float]:
    return np.round(values.astype(float), 6).tolist()


def _surface(surface: Surface, transform: np.ndarray) -> dict[str, Any]:
    moved = Surface(transform @ surface.transform_surface_to_cloud, surface.area)
    return {
        "plane": _numbers(moved.plane),
        "center": _numbers(moved.center),
        "area": round(surface.area, 4),
        "is_floor": surface.is_floor,
    }


def _candidate(candidate: Candidate, transform: np.ndarray) -> dict[str, Any]:
    return {
        "position": _numbers(transform_points(transform, candidate.position)),
        "score": round(candidate.score, 6),
        "surface": candidate.surface,
        "clearance": round(candidate.clearance, 4),
        "x_axis": _numbers(transform[:3, :3] @ candidate.transform_object_to_cloud[:3, 0]),
    }


def store(
    folder: Path,
    frame: Frame,
    segmentation: Segmentation,
    plan: Plan | None,
    timings_ms: dict[str, float],
    robot: np.ndarray | None = None,
    transform_cloud_to_output: np.ndarray | None = None,
    labels: Sequence[np.ndarray] = (),
) -> None:
    """Writes the files of `segment` and `plan`. With no `robot`, the arm comes from the sensor.

    Of several views, the frame is the last, and `labels` has them all.
    """
    write_array(folder / "labels.npy", _joined(labels or [segmentation.labels]))
    write_picture(folder / "picture.png", labelled_picture(frame, segmentation, plan))
    if plan is not None:
        scores = score_picture(plan, frame.origin if robot is None else robot)
        write_picture(folder / "scores.png", scores)
    write_json(
        folder / "result.json", describe(segmentation, plan, timings_ms, transform_cloud_to_output)
    )


def _joined(labels: Sequence[np.ndarray]) -> np.ndarray:
    """Those of one view as they are, a stack if all have one shape, and else one row."""
    if len({one.shape for one in labels}) > 1:
        return np.concatenate([one.ravel() for one in labels])
    return labels[0] if len(labels) == 1 else np.stack(labels)


def summary(frame: Frame, segmentation: Segmentation, plan: Plan | None, chosen: int) -> str:
    """A few lines for the terminal, the outcome first. Surfaces have the numbers that `--surface`
    takes, whichever was `chosen`."""
    surfaces = list(segmentation.surfaces)
    chosen = max(chosen, 0)
    if not surfaces and not (plan and plan.candidates):
        return f"no safe spot; {segmentation.refusal}"
    surfaces = surfaces[1 : chosen + 1] + surfaces[:1] + surfaces[chosen + 1 :]
    in_use = range(chosen, chosen + segmentation.labelled)
    lines = [
        f"surface {number}: {surface.area:.2f} square metres seen, {surface.plane @ [*frame.origin, 1]:.2f} m below "
        f"the sensor{', the floor' if surface.is_floor else ''}{' (in use)' if number in in_use else ''}"
        for number, surface in enumerate(surfaces)
    ]
    bare, clutter = (
        np.count_nonzero(segmentation.labels == label) for label in (Label.SURFACE, Label.CLUTTER)
    )
    lines.append(f"{bare} points of bare surface, {clutter} of clutter")
    if plan is not None and plan.candidates:
        x, y, z = plan.candidates[0].position
        lines.insert(0, f"safe spots: {len(plan.candidates)}, the best at {x:.3f} {y:.3f} {z:.3f}")
    elif plan is not None:
        lines.insert(0, f"no safe spot; {plan.reason}")
    return "\n".join(lines)
