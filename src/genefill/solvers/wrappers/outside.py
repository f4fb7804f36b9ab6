"""Hand a matrix with holes to a method from elsewhere, and check what it gives back."""

from collections.abc import Callable
from typing import Literal

import numpy as np
import pandas as pd

from genefill.data.dataset import Lines, Problem
from genefill.solvers.base import require_dense, symmetrized
from genefill.solvers.baselines.controls import additive_fit
from genefill.support.errors import Refusal

Rows = Literal["samples", "genes", "longest"]
"""What a method wants in its rows. On a screen the queries count as the samples. "longest" is the longer side."""

DENSE_COPIES = 8
"""In float32 copies: the counts and their estimate in float64, and a copy of each on its way."""


def estimate_by(method: Callable[[pd.DataFrame], np.ndarray], name: str, problem: Problem, rows: Rows) -> np.ndarray:
    """The method gets NaN in the holes, or for counts zeros.

    Most methods drop or refuse a line that has no value, so they are given none, and it gets the `mean` control's
    estimate.
    """
    if problem.kind == "counts":
        require_dense(problem.shape, DENSE_COPIES)
        values = problem.values.toarray().astype(np.float64)
        estimate = np.zeros(problem.shape)
        lines = Lines(*(np.ones(side, bool) for side in problem.shape))
    else:
        values = problem.values
        estimate = additive_fit(problem)
        lines = problem.measured
    given = pd.DataFrame(values[np.ix_(*lines)], problem.rows[lines.rows], problem.columns[lines.columns])

    is_wide = given.shape[1] > given.shape[0]
    if rows == "genes" or (rows == "longest" and is_wide):
        estimate[np.ix_(*lines)] = _filled(method, name, given.T).T
    else:
        estimate[np.ix_(*lines)] = _filled(method, name, given)
    if problem.kind == "counts":
        return np.maximum(estimate, 0)
    return symmetrized(problem, estimate)


def _filled(method: Callable[[pd.DataFrame], np.ndarray], name: str, given: pd.DataFrame) -> np.ndarray:
    filled = np.asarray(method(given), np.float64)
    if filled.shape != given.shape:
        raise Refusal(f"{name} was given a matrix of shape {given.shape}, and gave back {filled.shape}")
    unfilled = np.count_nonzero(~np.isfinite(filled))
    if unfilled:
        raise Refusal(f"{name} left {unfilled:,} entries without a finite value")
    return filled
