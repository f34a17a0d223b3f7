"""Running a benchmark's trials in order, on one or more processes, so that a run can be resumed."""

import argparse
import json
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from typing import Any

from tqdm import tqdm

from clutter_perception.errors import InputError
from clutter_perception.files.atomic import replacing

Record = dict[str, Any]
Work = Callable[[int, Record], Record]
"""From a trial's index and what is known of it, to its whole record."""


def add_trial_options(parser: argparse.ArgumentParser, trials: int = 100) -> None:
    parser.add_argument(
        "--trials", type=int, default=trials, help="how many to run (default: %(default)s)"
    )
    parser.add_argument(
        "--resume", action="store_true", help="keep the trials that an earlier run left in --out"
    )
    parser.add_argument(
        "--jobs", type=int, default=1, help="processes that share the trials (default: 1)"
    )


class Journal:
    """The file `trials.json` in the output folder."""

    def __init__(self, args: argparse.Namespace, may_differ: Sequence[str] = ()) -> None:
        """`may_differ` are options that a resumed run need not share with the first."""
        for name in ("trials", "jobs"):
            if getattr(args, name) < 1:
                raise InputError(f"--{name} is {getattr(args, name)}, but must be at least 1")
        free = ("trials", "resume", "jobs", "out", *may_differ)
        self.options = {name: str(one) for name, one in vars(args).items() if name not in free}
        self._args = args
        self._path = args.out / "trials.json"

    def complete(self, work: Work, is_done: Callable[[Record], bool]) -> list[Record]:
        """Every trial's record. The file is written after each tenth."""
        args = self._args
        stored = self._read() if args.resume else []
        stored += [{} for _ in range(len(stored), args.trials)]
        pending = [index for index in range(args.trials) if not is_done(stored[index])]
        done = self._run(work, pending, [stored[index] for index in pending])
        for index, record in zip(tqdm(pending, unit="trial", disable=None), done, strict=True):
            stored[index] = record
            if index % 10 == 9 or index == pending[-1]:
                content = {"version": 1, "options": self.options, "trials": stored}
                with replacing(self._path) as stream:
                    stream.write(json.dumps(content).encode())
        return stored[: args.trials]

    def _run(self, work: Work, indices: list[int], begun: list[Record]) -> Iterator[Record]:
        if self._args.jobs == 1:
            yield from map(work, indices, begun)
            return
        with ProcessPoolExecutor(self._args.jobs, get_context("spawn")) as pool:
            yield from pool.map(work, indices, begun)

    def _read(self) -> list[Record]:
        if not self._path.exists():
            return []
        try:
            stored = json.loads(self._path.read_bytes())
        except ValueError as error:
            raise InputError(f"{self._path} is not the record of a run") from error
        if stored.get("options") != self.options:
            raise InputError(
                f"{self._path} is of a run with other options, so it cannot be resumed"
            )
        return stored["trials"]
