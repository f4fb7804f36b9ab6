"""ALRA: a low-rank approximation, thresholded so that true zeros stay zero."""

from dataclasses import dataclass

import numpy as np

from genefill.data.blocks import row_blocks
from genefill.data.counts import normalised
from genefill.data.dataset import Problem
from genefill.data.fit import Fit
from genefill.numerics.spectral import leading
from genefill.solvers.base import require_dense
from genefill.support.options import Count, Share
from genefill.support.randomness import generator

LIBRARY, VALUES, NOISE_SHARE, SIGMAS = 10_000, 100, 0.2, 6


@dataclass(frozen=True)
class ALRA:
    """Approximate log(1 + counts per 10,000) at low rank; zero whatever is no larger than a gene's most negative
    values; and give the rest the mean and spread of the gene's observed non-zero values.

    Args:
        rank: ``None`` takes the last gap between singular values that stands out from those of the noise.

    Reference: Linderman et al., Nat Commun 13, 2022.
    """

    rank: Count | None = None
    quantile: Share = 0.001

    kinds = ("counts",)
    outputs = ("estimate",)

    def fit(self, problem: Problem) -> Fit:
        require_dense(problem.shape, 1.5)
        factors = np.maximum(problem.values.sum(axis=1), 1)[:, None].astype(np.float32) / LIBRARY
        logs = normalised(problem.values, factors).log1p()
        values, right = leading(logs, self.rank or VALUES, generator(problem.seed, "alra"), passes=4)
        right = right[: self.rank or _rank(values)]
        scores, by_gene = logs @ right.T, logs.tocsc()
        estimate = np.empty(problem.shape, np.float32)
        for genes in row_blocks(problem.shape[::-1], 1 << 20):
            given, low_rank = by_gene[:, genes].toarray().T, right[:, genes].T @ scores.T
            low_rank *= low_rank > np.abs(np.quantile(low_rank, self.quantile, axis=1, keepdims=True))
            (mean, spread), (own_mean, own_spread) = _moments(given), _moments(low_rank)
            scaled = (low_rank - own_mean) * spread / np.where(own_spread > 0, own_spread, 1) + mean
            scaled = np.where((own_spread > 1e-6) & (spread > 0), scaled, low_rank).clip(0, np.log1p(LIBRARY))
            estimate[:, genes] = np.expm1(np.where((low_rank > 0) & (scaled > 0), scaled, given)).T * factors
        return Fit(estimate=estimate, chosen={} if self.rank else {"rank": len(right)})


def _rank(values: np.ndarray) -> int:
    gaps = -np.diff(values)
    noise = gaps[int((1 - NOISE_SHARE) * len(gaps)) :]
    return int(np.flatnonzero(gaps > noise.mean() + SIGMAS * noise.std()).max(initial=0)) + 1 if len(gaps) else 1


def _moments(rows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The mean and standard deviation of each row's non-zero values."""
    count = np.count_nonzero(rows, axis=1, keepdims=True).astype(np.float32)
    mean = rows.sum(axis=1, keepdims=True) / np.maximum(count, 1)
    return mean, np.sqrt(np.sum((rows - mean) ** 2 * (rows > 0), axis=1, keepdims=True) / np.maximum(count - 1, 1))
