"""Each profile's most similar others, judged on the entries that both have."""

from collections.abc import Callable, Iterator
from typing import Literal

import numpy as np
from scipy import sparse

from genefill.data.blocks import row_blocks
from genefill.data.dataset import Problem
from genefill.solvers.base import symmetrized
from genefill.solvers.controls import additive_fit

Measure = Literal["distance", "correlation", "strength"]
FEWEST_SHARED = 10
"""Profiles that share fewer entries, or under half of the usual number, aren't compared."""


def nearest(profiles: np.ndarray, count: int, measure: Measure) -> tuple[np.ndarray, np.ndarray]:
    """Positions and similarities, best first. Where there are too few neighbours, the similarity is −∞.

    Args:
        measure: Minus the mean squared difference, Pearson's r, or the size of r.
    """
    count = min(count, len(profiles))
    found = [best(block, count) for block in _similarities(profiles, measure)]
    return np.concatenate([part[0] for part in found]), np.concatenate([part[1] for part in found])


def _similarities(profiles: np.ndarray, measure: Measure) -> Iterator[np.ndarray]:
    seen = (~np.isnan(profiles)).astype(np.float32)
    values = np.nan_to_num(profiles).astype(np.float32, copy=False)
    squares = values**2
    fewest = max(min(FEWEST_SHARED, (seen.mean(axis=0) ** 2).sum() / 2), 1 if measure == "distance" else 3)
    for block in row_blocks((len(profiles), len(profiles))):
        whole = block == slice(0, len(profiles))
        shared, products = seen[block] @ seen.T, values[block] @ values.T
        own = squares[block] @ seen.T
        other = own.T if whole else seen[block] @ squares.T
        with np.errstate(divide="ignore", invalid="ignore"):
            if measure == "distance":
                similarity = (2 * products - own - other) / shared
            else:
                own_sum = values[block] @ seen.T
                other_sum = own_sum.T if whole else seen[block] @ values.T
                variances = (shared * own - own_sum**2) * (shared * other - other_sum**2)
                similarity = ((shared * products - own_sum * other_sum) / np.sqrt(variances)).clip(-1, 1)
                similarity = np.abs(similarity) if measure == "strength" else similarity
        similarity[(shared < fewest) | np.isnan(similarity)] = -np.inf
        np.fill_diagonal(similarity[:, block], -np.inf)
        yield similarity


def best(similarity: np.ndarray, count: int) -> tuple[np.ndarray, np.ndarray]:
    some = np.argpartition(-similarity, count - 1, axis=1)[:, :count]
    positions = np.take_along_axis(some, np.argsort(-np.take_along_axis(similarity, some, 1), axis=1), 1)
    return positions, np.take_along_axis(similarity, positions, 1)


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


def graph_of(positions: np.ndarray, weights: np.ndarray) -> sparse.csr_array:
    """The square matrix in which each row has these weights at these positions."""
    starts = np.arange(0, positions.size + 1, positions.shape[1])
    return sparse.csr_array((weights.ravel(), positions.ravel(), starts), (len(positions),) * 2)
