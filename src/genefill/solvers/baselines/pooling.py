"""Pool what a gene's neighbours predict along each axis that has genes."""

from collections.abc import Callable

import numpy as np

from genefill.data.dataset import Problem
from genefill.solvers.base import symmetrized
from genefill.solvers.baselines.controls import additive_fit


def pooled(problem: Problem, votes: Callable[[np.ndarray], tuple[np.ndarray, np.ndarray]]) -> np.ndarray:
    """The weighted mean of what each axis of genes predicts, or the `mean` control where none does.

    Args:
        votes: From standardised profiles with a gene per row, each entry's weighted sum and total weight.
    """
    seen = problem.values[problem.observed]
    mean, spread = seen.mean(), seen.std() or 1.0
    standard = ((problem.values - mean) / spread).astype(np.float32)
    total, weight = (part.T for part in votes(standard if problem.symmetric else np.ascontiguousarray(standard.T)))
    if problem.kind == "interactions":
        more = (total.T, weight.T) if problem.symmetric else votes(standard)
        total, weight = total + more[0], weight + more[1]
    estimate = mean + spread * (total / np.where(weight > 0, weight, 1)).astype(np.float64)
    return symmetrized(problem, estimate if weight.all() else np.where(weight > 0, estimate, additive_fit(problem)))
