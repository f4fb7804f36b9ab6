"""Nearest-neighbour averages."""

from dataclasses import dataclass

import numpy as np

from genefill.data.blocks import row_blocks
from genefill.data.dataset import Problem
from genefill.data.fit import Fit
from genefill.numerics.neighbours import graph_of, nearest
from genefill.solvers.base import REAL_VALUED
from genefill.solvers.baselines.pooling import Votes, pooled
from genefill.support.options import Count

CANDIDATES_PER_NEIGHBOUR = 4
"""Some of a gene's nearest lack any given entry, so kNN keeps this many times as many to choose from."""
SMALLEST_SQUARED_DISTANCE = 1e-6
"""Keeps the weight of an identical gene finite."""
BLOCK_ENTRIES = 1 << 18
"""The candidates' profiles are gathered this many entries at a time, so that they stay in the processor's cache."""
WNN_EPSILON = 1e-6
"""The ε of Ryan et al., which keeps the weight of a perfectly correlated gene finite."""


@dataclass(frozen=True)
class KNN:
    """The mean over the nearest genes that have the entry, weighted by their closeness.

    With d the root mean square difference between two genes, over the entries that both have::

        estimate of gene g in sample s = Σ X[s, h]/d(g, h) / Σ 1/d(g, h),   over g's k nearest genes h that have s

    Args:
        neighbours: The number k of nearest genes that are averaged.

    Example:
        >>> import genefill
        >>> table = [[1, 1, 9], [2, 2, 7], [float("nan"), 3, 8], [4, 4, 6]]
        >>> round(float(genefill.complete(table, solver="knn", neighbours=1)[2, 0]), 1)
        3.0

    Reference: Troyanskaya et al., Bioinformatics 17, 2001.

    Unlike the paper, it looks only among a gene's 4k nearest, and on a map both genes' neighbours are pooled.
    """

    neighbours: Count = 10

    kinds = REAL_VALUED
    outputs = ("estimate",)
    oriented = True

    def fit(self, problem: Problem) -> Fit:
        return Fit(estimate=pooled(problem, self._vote))

    def _vote(self, profiles: np.ndarray) -> Votes:
        candidates = nearest(profiles, CANDIDATES_PER_NEIGHBOUR * self.neighbours, "distance")
        closeness = 1 / np.sqrt(np.maximum(-candidates.similarity, SMALLEST_SQUARED_DISTANCE))
        observed = ~np.isnan(profiles)
        values = np.nan_to_num(profiles)
        votes = Votes(total=np.zeros(profiles.shape, np.float32), weight=np.zeros(profiles.shape, np.float32))
        entries_per_gene = candidates.positions.shape[1] * profiles.shape[1]
        for genes in row_blocks((len(profiles), entries_per_gene), BLOCK_ENTRIES):
            positions = candidates.positions[genes]
            # These are genes × candidates × samples, and genes × 1 × candidates.
            is_used = _first_few(observed[positions], self.neighbours).astype(np.float32)
            weights = closeness[genes, None]
            votes.weight[genes] = (weights @ is_used)[:, 0]
            votes.total[genes] = (weights @ (is_used * values[positions]))[:, 0]
        return votes


def _first_few(has_entry: np.ndarray, count: int) -> np.ndarray:
    """Of a genes × candidates × samples mask, keep each entry's first `count` candidates. It works in place."""
    genes, candidates, samples = has_entry.shape
    so_far = np.zeros((genes, samples), np.int16)
    for candidate in range(candidates):
        so_far += has_entry[:, candidate]
        has_entry[:, candidate] &= so_far <= count
    return has_entry


@dataclass(frozen=True)
class WNN:
    """The mean over the most correlated genes, weighted steeply by their correlation.

    With r the correlation between two genes, over the entries that both have, and ε = 10⁻⁶::

        estimate of gene g in sample s = Σ w·X[s, h] / Σ w,   over those of g's k most correlated genes h that have s
        w = (r² / (1 − r² + ε))²,   or 0 where r is negative

    On a map, both genes' neighbours are pooled.

    Args:
        neighbours: The number k of most correlated genes that are averaged.

    Example:
        >>> import genefill
        >>> table = [[1, 1, 9], [2, 2, 7], [float("nan"), 3, 8], [4, 4, 6]]
        >>> round(float(genefill.complete(table, solver="wnn")[2, 0]), 1)
        3.0

    Reference: Ryan, Greene, Cagney and Cunningham, BMC Bioinformatics 11, 2010.
    """

    neighbours: Count = 50

    kinds = REAL_VALUED
    outputs = ("estimate",)
    oriented = True

    def fit(self, problem: Problem) -> Fit:
        return Fit(estimate=pooled(problem, self._vote))

    def _vote(self, profiles: np.ndarray) -> Votes:
        neighbours = nearest(profiles, self.neighbours, "correlation")
        r_squared = np.maximum(neighbours.similarity, 0) ** 2
        graph = graph_of(neighbours.positions, (r_squared / (1 - r_squared + WNN_EPSILON)) ** 2)
        observed = (~np.isnan(profiles)).astype(np.float32)
        return Votes(total=graph @ np.nan_to_num(profiles), weight=graph @ observed)
