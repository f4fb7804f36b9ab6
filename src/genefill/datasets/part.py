"""A small part of another dataset, for methods that would take too long on the whole."""

from dataclasses import dataclass, replace

import numpy as np

from genefill.data.dataset import Dataset
from genefill.support.errors import NotApplicable
from genefill.support.options import Count, Seed, build, named_config
from genefill.support.randomness import generator

MOST_OWN_HOLES = 0.005
"""The emptiest lines are dropped until the dataset's own holes are no more than this share of it."""


@dataclass(frozen=True)
class Part:
    """Random rows and columns of a nearly complete part of another dataset. No value plays a part in the choice.

    Args:
        original: The name of a dataset of real values. Its priors and truths are left out.
        long_side: The most lines to keep of the longer side, or of both sides of a map.
        short_side: The most lines to keep of the other side.
        seed: The seed of the data. The run's own seed is that of the mask and the solver.
    """

    original: str = "synthetic"
    long_side: Count = 1000
    short_side: Count = 100
    seed: Seed = 0

    def load(self) -> Dataset:
        whole = build("dataset", named_config("dataset", self.original)).load()
        if whole.kind == "counts":
            raise NotApplicable(f"a part can be taken only of real values, and {self.original} is counts")
        rng = generator(self.seed, "part")
        dataset = nearly_complete_part(whole, max(whole.shape), rng)
        height, width = dataset.shape
        most_rows, most_columns = self.long_side, self.short_side
        if width > height:
            most_rows, most_columns = most_columns, most_rows
        rows = np.sort(rng.permutation(height)[:most_rows])
        columns = rows if dataset.symmetric else np.sort(rng.permutation(width)[:most_columns])
        return replace(_keeping(dataset, rows, columns), priors={}, truths={}, series=None)


def nearly_complete_part(dataset: Dataset, most: int, rng: np.random.Generator) -> Dataset:
    """At most this many lines of the long side. Nearly all holes are then a run's own, whose truth is known."""
    holes = ~dataset.observed
    if dataset.symmetric:
        np.fill_diagonal(holes, False)
    rows, columns = _without_emptiest_lines(holes, dataset.symmetric)
    if dataset.symmetric:
        rows = columns = np.sort(rng.permutation(rows)[:most])
    elif len(rows) > len(columns):
        rows = np.sort(rng.permutation(rows)[:most])
    else:
        columns = np.sort(rng.permutation(columns)[:most])
    return _keeping(dataset, rows, columns)


def _without_emptiest_lines(holes: np.ndarray, symmetric: bool) -> tuple[np.ndarray, np.ndarray]:
    """The rows and columns that are left once the emptiest have been dropped, one at a time, until holes are few."""
    rows = np.arange(holes.shape[0])
    columns = np.arange(holes.shape[1])
    holes_by_row = holes.sum(axis=1)
    holes_by_column = holes.sum(axis=0)
    while holes_by_row[rows].sum() > MOST_OWN_HOLES * len(rows) * len(columns):
        row = rows[holes_by_row[rows].argmax()]
        column = columns[holes_by_column[columns].argmax()]
        row_is_emptier = holes_by_row[row] / len(columns) > holes_by_column[column] / len(rows)
        if symmetric or row_is_emptier:
            rows = rows[rows != row]
            holes_by_column -= holes[row]
        if symmetric or not row_is_emptier:
            columns = columns[columns != column]
            holes_by_row -= holes[:, column]
    return rows, columns


def _keeping(dataset: Dataset, rows: np.ndarray, columns: np.ndarray) -> Dataset:
    values = dataset.values[np.ix_(rows, columns)]
    return replace(dataset, values=values, rows=dataset.rows[rows], columns=dataset.columns[columns], column_order=None)
