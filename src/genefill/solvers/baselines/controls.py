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
"""Rounds of alternating least squares. A few do, since only the holes tie the rows' effects to the columns'."""


@dataclass(frozen=True)
class Zeros:
    """Zero everywhere: no interaction, or no change in expression. It has no options.

    Example:
        >>> import genefill
        >>> float(genefill.complete([[1, 2, 3], [4, 5, float("nan")]], solver="zeros")[1, 2])
        0.0
    """

    kinds = REAL_VALUED
    outputs = ("estimate",)
    tied_to_units = True
    is_a_rule = True

    def fit(self, problem: Problem) -> Fit:
        return Fit(estimate=np.zeros(problem.shape))


@dataclass(frozen=True)
class Mean:
    """The grand mean plus a row effect and a column effect.

    With μ the mean of the observed entries of X, the estimate is μ + aᵢ + bⱼ, where a and b minimise::

        Σ (Xᵢⱼ − μ − aᵢ − bⱼ)² over the observed entries  +  Σ aᵢ²  +  Σ bⱼ²

    So an empty row or column has no effect. On counts the estimate is each cell's total, shared out as the genes
    share all counts. It has no options.

    Example:
        >>> import genefill
        >>> round(float(genefill.complete([[1, 2, 3], [4, 5, float("nan")]], solver="mean")[1, 2]))
        4
    """

    kinds = (*REAL_VALUED, "counts")
    outputs = ("estimate",)
    is_a_rule = True

    def fit(self, problem: Problem) -> Fit:
        if problem.kind != "counts":
            return Fit(estimate=additive_fit(problem))
        cell_totals = problem.values.sum(axis=1)
        gene_totals = problem.values.sum(axis=0)
        gene_shares = gene_totals / gene_totals.sum()
        return Fit(estimate=Lazy(problem.shape, lambda cells: np.outer(cell_totals[cells], gene_shares)))


@dataclass(frozen=True)
class NoImputation:
    """The counts as they are. It has no options."""

    kinds = ("counts",)
    outputs = ("estimate",)

    def fit(self, problem: Problem) -> Fit:
        return Fit(estimate=Lazy(problem.shape, lambda cells: problem.values[cells].toarray()))


def additive_fit(problem: Problem) -> np.ndarray:
    """The `mean` control's estimate, by alternating least squares. Other solvers centre on it."""
    observed = problem.observed.astype(np.float64)
    values = np.where(problem.observed, problem.values, 0)
    row_counts = observed.sum(axis=1)
    column_counts = observed.sum(axis=0)
    grand_mean = values.sum() / row_counts.sum()
    centred_row_sums = values.sum(axis=1) - grand_mean * row_counts
    centred_column_sums = values.sum(axis=0) - grand_mean * column_counts

    row_effects = np.zeros(len(values))
    for _ in range(SWEEPS):
        column_effects = (centred_column_sums - row_effects @ observed) / (column_counts + PRIOR_ENTRIES)
        row_effects = (centred_row_sums - observed @ column_effects) / (row_counts + PRIOR_ENTRIES)
    if problem.symmetric:
        row_effects = column_effects = (row_effects + column_effects) / 2
    # Each side takes half of the mean, so that a symmetric map's estimate is symmetric to the last bit.
    return (row_effects + grand_mean / 2)[:, None] + (column_effects + grand_mean / 2)
