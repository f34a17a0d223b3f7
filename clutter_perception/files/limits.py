"""How large a scan may be."""

from pathlib import Path

from clutter_perception.errors import InputError

MOST_POINTS = 20_000_000


def check_point_count(count: int, path: Path) -> None:
    if count <= 0:
        raise InputError(f"{path} holds no points")
    if count > MOST_POINTS:
        raise InputError(f"{path} claims {count:,} points; the limit is {MOST_POINTS:,}")
