"""The knobs of the scene generator."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Recipe:
    """What is None is drawn at random. Lengths are metres."""

    clutter: float | None = None
    """The share of the top to cover, up to 0.8."""
    height: float | None = None
    shape: str | None = None
    """One of `table.SHAPES`."""
    size: tuple[float, float] | None = None
    """Along x and y."""
    edge_distance: float = 0.4
    """From the world's origin along x to the table."""
    glass: bool | None = None
    """Whether the top is of glass."""
    flat: bool = True
    clear: bool = True
    piles: bool = True
    """Whether things may be toppled, or lean on each other. Such poses need not be stable under
    physics."""
    tallest: float = 0.5
    free_standing: bool = False
    """No wall or furniture within 1.2 m of the table."""
