"""Pool what a gene's neighbours predict along each axis that has genes."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from genefill.data.dataset import Problem
from genefill.numerics.scaling import Scaling
from genefill.solvers.base import symmetrized
from genefill.solvers.baselines.controls import additive_fit


class Votes(NamedTuple):
    """For each entry, the weighted sum of its predictions, and the sum of their weights."""

    total: np.ndarray
    weight: np.ndarray

    def transposed(self) -> Votes:
        return Votes(self.total.T, self.weight.T)

    def plus(self, other: Votes) -> Votes:
        return Votes(self.total + other.total, self.weight + other.weight)


def pooled(problem: Problem, vote: Callable[[np.ndarray], Votes]) -> np.ndarray:
    """The weighted mean of what each axis of genes predicts, or the `mean` control where none does.

    Args:
        vote: Gives the votes for standardised profiles with a gene per row.
    """
    scaling = Scaling.overall(problem.values)
    values = scaling.standardize(problem.values).astype(np.float32)
    if problem.symmetric:
        by_rows = vote(values)
        votes = by_rows.transposed().plus(by_rows)
    else:
        votes = vote(np.ascontiguousarray(values.T)).transposed()
        if problem.kind == "interactions":
            votes = votes.plus(vote(values))

    has_votes = votes.weight > 0
    weighted_mean = votes.total / np.where(has_votes, votes.weight, 1)
    estimate = scaling.restore(weighted_mean.astype(np.float64))
    if not has_votes.all():
        estimate = np.where(has_votes, estimate, additive_fit(problem))
    return symmetrized(problem, estimate)
