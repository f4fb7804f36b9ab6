"""What a method has to beat."""

from dataclasses import dataclass

import numpy as np

from genefill.data.blocks import Lazy
from genefill.data.dataset import Problem
from genefill.data.fit import Fit
from genefill.solvers.base import REAL_VALUED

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
    """The grand mean plus a row effect and a column effect. An empty row or column has no effect.

    On counts it is each cell's total, shared out as the genes share all counts.
    """

    kinds = (*REAL_VALUED, "counts")
    outputs = ("estimate",)

    def fit(self, problem: Problem) -> Fit:
        if problem.kind == "counts":
            totals, genes = problem.values.sum(axis=1), problem.values.sum(axis=0)
            return Fit(estimate=Lazy(problem.shape, lambda cells: np.outer(totals[cells], genes / genes.sum())))
        return Fit(estimate=additive_fit(problem))


@dataclass(frozen=True)
class NoImputation:
    """The counts as they are."""

    kinds = ("counts",)
    outputs = ("estimate",)

    def fit(self, problem: Problem) -> Fit:
        return Fit(estimate=Lazy(problem.shape, lambda cells: problem.values[cells].toarray()))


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


def standardized(problem: Problem) -> tuple[np.ndarray, float, np.ndarray]:
    """The `mean` control's estimate, the spread of the data about it, and what is left in that unit."""
    center = additive_fit(problem)
    rest = problem.values - center
    scale = float(np.sqrt(np.mean(rest[problem.observed] ** 2))) or 1.0
    return center, scale, (rest / scale).astype(np.float32)
