"""Nearest-neighbour averages."""

from dataclasses import dataclass

import numpy as np

from genefill.data.blocks import row_blocks
from genefill.data.dataset import Problem
from genefill.data.fit import Fit
from genefill.numerics.neighbours import graph_of, nearest
from genefill.solvers.base import REAL_VALUED
from genefill.solvers.baselines.pooling import pooled
from genefill.support.options import Count

REACH = 4
"""kNN looks for its neighbours among this many times as many genes."""


@dataclass(frozen=True)
class KNN:
    """The mean over the nearest genes that have the entry, weighted by 1 / Euclidean distance.

    Reference: Troyanskaya et al., Bioinformatics 17, 2001. On a map, both genes' neighbours are pooled.
    """

    neighbours: Count = 10

    kinds = REAL_VALUED
    outputs = ("estimate",)
    oriented = True

    def fit(self, problem: Problem) -> Fit:
        return Fit(estimate=pooled(problem, self._votes))

    def _votes(self, profiles: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        positions, similarity = nearest(profiles, REACH * self.neighbours, "distance")
        closeness = 1 / np.sqrt(np.maximum(-similarity, 1e-6))
        seen, values = ~np.isnan(profiles), np.nan_to_num(profiles)
        total, weight = np.zeros((2, *profiles.shape), np.float32)
        for block in row_blocks((len(profiles), positions.shape[1] * profiles.shape[1]), 1 << 18):
            has = seen[positions[block]]
            count = np.zeros(has[:, 0].shape, np.int16)
            for rank in range(has.shape[1]):
                count += has[:, rank]
                has[:, rank] &= count <= self.neighbours
            taken, weights = has.astype(np.float32), closeness[block, None]
            weight[block] = (weights @ taken)[:, 0]
            total[block] = (weights @ (taken * values[positions[block]]))[:, 0]
        return total, weight


@dataclass(frozen=True)
class WNN:
    """The mean over the most correlated genes, with weights (r² / (1 − r² + 10⁻⁶))².

    Reference: Ryan, Greene, Cagney and Cunningham, BMC Bioinformatics 11, 2010.
    """

    neighbours: Count = 50

    kinds = REAL_VALUED
    outputs = ("estimate",)
    oriented = True

    def fit(self, problem: Problem) -> Fit:
        return Fit(estimate=pooled(problem, self._votes))

    def _votes(self, profiles: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        positions, correlation = nearest(profiles, self.neighbours, "correlation")
        squares = np.maximum(correlation, 0) ** 2
        weights = (squares / (1 - squares + 1e-6)) ** 2
        graph = graph_of(positions, weights)
        return graph @ np.nan_to_num(profiles), graph @ (~np.isnan(profiles)).astype(np.float32)
