"""What a method has to beat."""

from dataclasses import dataclass

import numpy as np

from genefill.data.dataset import Problem
from genefill.solvers.base import REAL_VALUED, Fit

PRIOR_ENTRIES = 1.0
"""Each effect is shrunk as if this many more entries had shown none."""
SWEEPS = 8


@dataclass(frozen=True)
class Zeros:
    """Zero everywhere: no interaction, or no change in expression."""

    kinds = REAL_VALUED
    outputs = ("estimate",)
    tied_to_units = True

    def fit(self, problem: Problem) -> Fit:
        return Fit(estimate=np.zeros(problem.shape))


@dataclass(frozen=True)
class Mean:
    """The grand mean plus a row effect and a column effect. An empty row or column has no effect."""

    kinds = REAL_VALUED
    outputs = ("estimate",)

    def fit(self, problem: Problem) -> Fit:
        return Fit(estimate=additive_fit(problem))


def additive_fit(problem: Problem) -> np.ndarray:
    """The `mean` control's estimate, by alternating least squares. Other solvers centre on it."""
    weights = problem.observed.astype(np.float64)
    values = np.where(problem.observed, problem.values, 0)
    row_counts, column_counts = weights.sum(axis=1), weights.sum(axis=0)
    grand = values.sum() / row_counts.sum()
    row_sums = values.sum(axis=1) - grand * row_counts
    column_sums = values.sum(axis=0) - grand * column_counts
    rows = np.zeros(len(values))
    for _ in range(SWEEPS):
        columns = (column_sums - rows @ weights) / (column_counts + PRIOR_ENTRIES)
        rows = (row_sums - weights @ columns) / (row_counts + PRIOR_ENTRIES)
    if problem.symmetric:
        rows = columns = (rows + columns) / 2
    return (rows + grand / 2)[:, None] + (columns + grand / 2)
