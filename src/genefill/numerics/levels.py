"""Row and column levels: the additive part of a matrix, which any fill gets right without learning anything."""

from typing import NamedTuple

import numpy as np

SWEEPS = 12
"""Rounds of alternating least squares. Only the holes tie the rows' levels to the columns', so a few do."""
FIRST_SHRINKAGE = 0.01
"""The first fit is all but unshrunk, since it is there to measure the variances."""
MOST_SHRINKAGE = 1e6
"""Levels that vary no more than chance makes them are shrunk to nothing."""


class Levels(NamedTuple):
    """Entry (i, j) has the level ``overall + rows[i] + columns[j]``, and `residual_variance` about it."""

    overall: float
    rows: np.ndarray
    columns: np.ndarray
    residual_variance: float

    def matrix(self) -> np.ndarray:
        # Each side takes half of the overall level, so that equal sides give a matrix that is symmetric to the bit.
        return (self.rows + self.overall / 2)[:, None] + (self.columns + self.overall / 2)


def fit_levels(values: np.ndarray, symmetric: bool) -> Levels:
    """Levels as random effects, whose variances are estimated by moments (empirical Bayes).

    So levels that differ widely are hardly shrunk, even in short rows, and levels that differ by chance are dropped.
    """
    observed = ~np.isnan(values)
    weights = observed.astype(np.float64)
    overall = float(np.mean(values[observed]))
    centred = np.where(observed, values - overall, 0)
    row_counts = weights.sum(axis=1)
    column_counts = weights.sum(axis=0)
    row_sums = centred.sum(axis=1)
    column_sums = centred.sum(axis=0)

    def least_squares(row_shrinkage: float, column_shrinkage: float) -> tuple[np.ndarray, np.ndarray]:
        rows = np.zeros(len(values))
        for _ in range(SWEEPS):
            columns = (column_sums - rows @ weights) / (column_counts + column_shrinkage)
            rows = (row_sums - weights @ columns) / (row_counts + row_shrinkage)
        return rows, columns

    rows, columns = least_squares(FIRST_SHRINKAGE, FIRST_SHRINKAGE)
    residuals = weights * (centred - rows[:, None] - columns)
    degrees_of_freedom = row_counts.sum() - np.count_nonzero(row_counts) - np.count_nonzero(column_counts) + 1
    variance = float(np.sum(residuals**2) / max(degrees_of_freedom, 1))

    rows, columns = least_squares(_shrinkage(rows, row_counts, variance), _shrinkage(columns, column_counts, variance))
    if symmetric:
        rows = columns = (rows + columns) / 2
    return Levels(overall, rows, columns, variance)


def _shrinkage(levels: np.ndarray, counts: np.ndarray, residual_variance: float) -> float:
    """The residual variance over that of the true levels, which is what they show beyond their sampling error."""
    measured = counts > 0
    level_variance = np.var(levels[measured]) - np.mean(residual_variance / counts[measured])
    if level_variance <= 0:
        return MOST_SHRINKAGE
    return float(np.clip(residual_variance / level_variance, FIRST_SHRINKAGE, MOST_SHRINKAGE))
