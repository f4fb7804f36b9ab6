"""Refuse a matrix in which some number seems to stand for a missing value, and name the flag that settles it."""

from pathlib import Path

import numpy as np

from genefill.data.dataset import Dataset
from genefill.support.errors import Refusal

MANY_ZEROS = 0.2
"""Rounding seldom makes this share of measurements exactly zero."""

_ASK_ABOUT_ZEROS = "say --kind counts if they are single-cell dropouts, or --missing 0 if they mark holes"


def check_holes_are_marked(dataset: Dataset, path: Path, kind_was_given: bool) -> None:
    if dataset.kind == "counts":
        return
    if _lacks_only_the_diagonal(dataset):
        raise Refusal(f"{path} has nothing to fill: every pair of different genes has a score")
    observed = dataset.values[dataset.observed]
    zeros = np.mean(observed == 0)
    if dataset.observed.all():
        if zeros:
            raise Refusal(f"{path} has no empty cell, but {zeros:.1%} are zeros; {_ASK_ABOUT_ZEROS}")
        raise Refusal(f"{path} has no empty cell to fill")
    if zeros < MANY_ZEROS:
        return
    if _has_a_triangle_of_zeros(dataset.values):
        raise Refusal(f"{path} has one triangle of zeros; say --missing 0 if they only pad it")
    if dataset.kind == "expression" and not kind_was_given and observed.min() >= 0:
        raise Refusal(
            f"{path} has both empty cells and {zeros:.0%} zeros; {_ASK_ABOUT_ZEROS}, "
            "or --kind expression if they are real"
        )


def has_nothing_to_fill(dataset: Dataset) -> bool:
    return dataset.kind != "counts" and (bool(dataset.observed.all()) or _lacks_only_the_diagonal(dataset))


def _lacks_only_the_diagonal(dataset: Dataset) -> bool:
    """A gene can't be crossed with itself, so those cells of a map are no holes."""
    if dataset.kind != "interactions":
        return False
    rows, columns = np.nonzero(~dataset.observed)
    return 0 < len(rows) <= max(dataset.shape) and bool((dataset.rows[rows] == dataset.columns[columns]).all())


def _has_a_triangle_of_zeros(values: np.ndarray) -> bool:
    rows, columns = values.shape
    if rows != columns or rows <= 2:
        return False
    square = np.nan_to_num(values)
    return not (np.triu(square, 1).any() and np.tril(square, -1).any())
