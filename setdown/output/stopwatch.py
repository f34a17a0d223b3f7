"""The `timings_ms` of a result."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from time import perf_counter


@dataclass
class Stopwatch:
    """Milliseconds by stage, summed over the times that it ran."""

    stages: dict[str, float] = field(default_factory=dict)

    @contextmanager
    def stage(self, name: str) -> Iterator[None]:
        start = perf_counter()
        yield
        self.stages[name] = self.stages.get(name, 0.0) + 1000 * (perf_counter() - start)

    @property
    def timings_ms(self) -> dict[str, float]:
        return {
            name: round(ms, 2)
            for name, ms in {**self.stages, "total": sum(self.stages.values())}.items()
        }
