"""Learning the default method's model from labelled scans."""

from collections.abc import Iterable
from dataclasses import dataclass, replace

import numpy as np
from sklearn.neural_network import MLPClassifier
from tqdm import tqdm

from clutter_perception.errors import InputError
from clutter_perception.frame import Frame
from clutter_perception.learned.context import read_context
from clutter_perception.learned.cues import Cues, read_cues
from clutter_perception.learned.model import Model, Stage
from clutter_perception.learned.sheet import Sheet
from clutter_perception.segmentation import Label
from clutter_perception.surfaces import survey_scene
from clutter_perception.tabletop import view_tabletop

UNLABELLED = 255
STAGES, HIDDEN = 3, (56, 24)
SAMPLES, MOST_PER_SCAN = 900_000, 5000
"""Cells that each stage learns from."""
CAUTION = 1.25
"""How much more a cell of clutter weighs than one of surface."""
CLEAR, CLEAR_WEIGHT = 4, 4.0
"""Clear things are rare and faint, so their cells are drawn more often."""
BATCHES = (256, 256, 512, 512, 1024, 2048, 4096, 8192)
"""Of each pass over the samples. Growing batches settle the weights as a falling learning rate would."""
RATE, ADAPTING_RATE = 1e-3, 3e-4
DECAY, JITTER = 1e-3, 0.3
"""Weight decay, and noise on the cues in their own deviations. Without them a stage learns its tables by heart."""


@dataclass(frozen=True)
class Lesson:
    cues: Cues
    is_bare: np.ndarray
    weights: np.ndarray
    """0 for a cell with no label."""


def train_model(examples: Iterable[tuple[Frame, np.ndarray]], seed: int = 0, start: Model | None = None) -> Model:
    """Each truth has its frame's shape: 0 background, 1 bare surface, 255 unlabelled, and any other value clutter.
    Learning from nothing takes many hundreds of tables; a few scans are enough to adapt a model to `start` from."""
    lessons = [lesson for frame, truth in examples if (lesson := prepare_lesson(frame, truth)) is not None]
    return fit_model(lessons, seed, start)


def prepare_lesson(frame: Frame, truth: np.ndarray) -> Lesson | None:
    """None if no surface is found where the labels have one."""
    survey = survey_scene(frame)
    table = frame.points[truth == Label.SURFACE]
    shares = [np.count_nonzero(np.abs(level.plane.heights(table)) < 0.02) for level in survey.levels]
    if max(shares, default=0) <= len(table) / 2:
        return None
    top = view_tabletop(frame, survey.raster, survey.levels[int(np.argmax(shares))])
    if not top.zone.any():
        return None
    sheet, cells, truth = Sheet.of(top), top.raster.cell_of_point, truth.ravel()
    counted = (cells >= 0) & (np.abs(top.point_heights) <= top.gates.ravel()[cells]) & (truth != UNLABELLED)
    labelled, bare, clear = (
        sheet.cut(np.bincount(cells[chosen], minlength=top.near.size).reshape(top.near.shape))
        for chosen in (counted, counted & (truth == Label.SURFACE), counted & (truth == CLEAR))
    )
    is_bare, cues = bare > 0.6 * labelled, read_cues(sheet)
    weights = (labelled > 0) * np.select([clear > labelled / 2, ~is_bare], [CLEAR_WEIGHT, CAUTION], 1.0)
    if not len(top.point_colors):  # with no colour, paper cannot be seen: to learn it would be to doubt every cell
        weights[~is_bare & (np.abs(sheet.around(sheet.look[..., 3], 3)) < 0.003 + top.noise / 2)] = 0
    if not weights.any():
        return None
    return Lesson(replace(cues, fixed=cues.fixed.astype(np.float16)), is_bare, weights.astype(np.float32))


def fit_model(lessons: list[Lesson], seed: int, start: Model | None = None) -> Model:
    kinds = {bool(value) for lesson in lessons for value in np.unique(lesson.is_bare[lesson.weights > 0])}
    if len(kinds) < 2:
        raise InputError("the labels must mark both bare surface and clutter, on a level surface that can be found")
    rng = np.random.default_rng(seed)
    per_scan = min(SAMPLES // len(lessons), MOST_PER_SCAN)
    contexts = [read_context(lesson.cues, lesson.cues.first_guess).astype(np.float16) for lesson in lessons]
    stages: list[Stage] = []
    for number in range(1, STAGES + 1):
        rows, answers = [], []
        for index, lesson in enumerate(tqdm(lessons, f"stage {number}: cues", unit="scan", disable=None, leave=False)):
            if stages:
                bare = stages[-1].predict(lesson.cues.fixed.astype(np.float32), contexts[index].astype(np.float32))
                contexts[index] = read_context(lesson.cues, bare).astype(np.float16)
            chosen = rng.choice(len(lesson.weights), per_scan, p=lesson.weights / lesson.weights.sum(dtype=float))
            rows.append(np.vstack([lesson.cues.fixed[:, chosen], contexts[index][:, chosen]], dtype=np.float32).T)
            answers.append(lesson.is_bare[chosen])
        known = None if start is None else start.stages[number - 1]
        stages.append(_fit_stage(np.concatenate(rows), np.concatenate(answers), known, rng, f"stage {number}: fit"))
    return Model(tuple(stages))


def _fit_stage(
    rows: np.ndarray, answers: np.ndarray, known: Stage | None, rng: np.random.Generator, title: str
) -> Stage:
    mean, deviation = rows.mean(axis=0, dtype=float), rows[::7].std(axis=0, dtype=float)
    # From nothing, a cue that never varied must count for nothing; a known stage keeps what it made of it.
    gain = np.where(deviation > 1e-4, 1 / (deviation + 0.05), 0) if known is None else 1 / (deviation + 0.3)
    rows -= mean.astype(np.float32)
    rows *= gain.astype(np.float32)
    rate = RATE if known is None else ADAPTING_RATE
    network = MLPClassifier(HIDDEN, learning_rate_init=rate, random_state=int(rng.integers(2**31)))
    if known is not None:
        network.partial_fit(rows[:1], answers[:1], classes=[False, True])  # only to make its layers
        for layer, matrix, bias in zip(known.layers, network.coefs_, network.intercepts_, strict=True):
            matrix[:], bias[:] = layer[:, :-1].T, layer[:, -1]
        network.intercepts_[0] += mean @ network.coefs_[0]
        network.coefs_[0] /= gain[:, None]
    jitter = JITTER * rng.standard_normal(rows.shape, np.float32)
    for batch in tqdm(BATCHES, title, disable=None, leave=False):
        network.set_params(batch_size=min(batch, len(rows)), alpha=DECAY * batch)
        network.partial_fit(rows + np.roll(jitter, rng.integers(len(rows)), axis=0), answers, classes=[False, True])
    layers = [
        np.column_stack([matrix.T, bias]) for matrix, bias in zip(network.coefs_, network.intercepts_, strict=True)
    ]
    layers[0][:, :-1] *= gain
    layers[0][:, -1] -= layers[0][:, :-1] @ mean
    return Stage(tuple(layer.astype(np.float32) for layer in layers))
