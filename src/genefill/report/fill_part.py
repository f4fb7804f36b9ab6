"""What the parts of a fill's page have in common."""

from collections.abc import Callable
from dataclasses import dataclass, field

import numpy as np
from matplotlib.figure import Figure

from genefill.numerics.scale import WorkingScale
from genefill.support.randomness import generator

PANEL_HEIGHT = 4.3
"""Inches, with the title and the key."""


@dataclass(frozen=True)
class Part:
    """A section of the page. One that can't be made has only a sentence that says why.

    Attributes:
        panels: A function that draws each figure, by the figure's description.
        table: Its first row has the headings.
    """

    heading: str
    sentences: list[str]
    panels: dict[str, Callable[[Figure], None]] = field(default_factory=dict)
    table: list[list[str]] = field(default_factory=list)
    is_large: bool = False


def quantity_on(working: WorkingScale, kind: str) -> str:
    """For an axis, such as "log2 value". The page's assumptions name any lines that were converted."""
    quantity = "score" if kind == "interactions" else "value"
    converted = working.units.converted
    if converted.rows.any() or converted.columns.any() or working.transform.name not in ("linear", "log2", "logit"):
        return f"{quantity} on the working scale"
    if working.transform.name == "linear":
        return quantity
    return f"{working.transform.name} {quantity}"


def sample_of(count: int, most: int) -> np.ndarray:
    """Rising positions: all of them, or `most` at random. They are the same on every call."""
    return np.sort(generator(0, "figure").permutation(count)[:most])


def equal_bins(values: np.ndarray, count: int) -> list[np.ndarray]:
    """The positions in each of about `count` bins of one size, from low values to high. Ties stay together."""
    edges = np.quantile(values, np.arange(1, count) / count, method="lower")
    numbers = np.searchsorted(edges, values)
    return [np.flatnonzero(numbers == number) for number in np.unique(numbers)]
