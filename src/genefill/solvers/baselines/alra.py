"""ALRA: a low-rank approximation, thresholded so that true zeros stay zero."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from genefill.data.blocks import row_blocks
from genefill.data.counts import normalised
from genefill.data.dataset import Problem
from genefill.data.fit import Fit
from genefill.numerics.spectral import leading
from genefill.solvers.base import require_dense
from genefill.support.options import Count, Share
from genefill.support.randomness import generator

LIBRARY_SIZE = 10_000
"""Each cell is scaled to this many counts, as in the published method."""
SINGULAR_VALUES = 100
"""The rank is chosen among this many, as in the published method."""
NOISE_SHARE = 0.2
"""This last share of the gaps between singular values is taken to be noise, as in the published method."""
CLEAR_GAP = 6
"""A gap stands out at this many standard deviations above those of the noise, as in the published method."""
POWER_PASSES = 4
"""Of the randomised SVD. It takes more than the usual two, since the rank depends on the small singular values."""
SMALLEST_SD = 1e-6
"""A gene whose approximation varies by less is constant but for rounding, and isn't rescaled."""
DENSE_COPIES = 1.5
"""The memory for the estimate, and half as much again for the sparse arrays and the blocks."""
BLOCK_ENTRIES = 1 << 20
"""Genes are finished in blocks of this many entries, which keeps their several temporary arrays small."""


@dataclass(frozen=True)
class ALRA:
    """Adaptively thresholded low-rank approximation.

    With A = log(1 + counts per 10,000), and Aₖ its best approximation of rank k, each gene goes through::

        1. entries of Aₖ that are at most |its p-quantile| become 0
        2. the rest are given the mean and standard deviation of the gene's non-zero entries in A
        3. where that leaves nothing positive, A's own entry stands

    A true zero's approximation scatters evenly about 0, so the most negative entries show how far it may rise.

    Args:
        rank: The rank k. ``None`` takes the last gap between singular values that stands out from those of the noise.
        quantile: The quantile p, which sets each gene's threshold.

    Example:
        >>> import genefill
        >>> from genefill.datasets.synthetic_counts import SyntheticCounts
        >>> counts = SyntheticCounts(cells=300, genes=500, types=4).load().values
        >>> filled = genefill.complete(counts, solver="alra", rank=4)
        >>> bool(counts.nnz < filled.count_nonzero() < 300 * 500)  # Some zeros are filled, and others stay.
        True

    Reference: Linderman et al., Nat Commun 13, 2022.

    Unlike the paper, the result is brought back to each cell's counts, and no entry exceeds its cell's total.
    """

    rank: Count | None = None
    quantile: Share = 0.001

    kinds = ("counts",)
    outputs = ("estimate",)

    def fit(self, problem: Problem) -> Fit:
        require_dense(problem.shape, DENSE_COPIES)
        totals = np.maximum(problem.values.sum(axis=1), 1)
        factors = totals[:, None].astype(np.float32) / LIBRARY_SIZE
        logs = normalised(problem.values, factors).log1p()

        rng = generator(problem.seed, "alra")
        singular_values, axes = leading(logs, self.rank or SINGULAR_VALUES, rng, passes=POWER_PASSES)
        chosen = {}
        if self.rank is None:
            chosen["rank"] = _rank_at_last_clear_gap(singular_values)
            axes = axes[: chosen["rank"]]
        scores = logs @ axes.T

        logs_by_gene = logs.tocsc()
        estimate = np.empty(problem.shape, np.float32)
        for genes in row_blocks(problem.shape[::-1], BLOCK_ENTRIES):
            observed = logs_by_gene[:, genes].toarray().T
            low_rank = axes[:, genes].T @ scores.T
            estimate[:, genes] = np.expm1(self._threshold_and_rescale(low_rank, observed)).T * factors
        return Fit(estimate=estimate, chosen=chosen)

    def _threshold_and_rescale(self, low_rank: np.ndarray, observed: np.ndarray) -> np.ndarray:
        """The three steps, on Aₖ and A with a gene per row."""
        threshold = np.abs(np.quantile(low_rank, self.quantile, axis=1, keepdims=True))
        kept = np.where(low_rank > threshold, low_rank, 0)

        wanted = _nonzero_moments(observed)
        actual = _nonzero_moments(kept)
        rescaled = (kept - actual.mean) * wanted.sd / np.where(actual.sd > 0, actual.sd, 1) + wanted.mean
        can_rescale = (actual.sd > SMALLEST_SD) & (wanted.sd > 0)
        rescaled = np.where(can_rescale, rescaled, kept).clip(0, np.log1p(LIBRARY_SIZE))

        return np.where((kept > 0) & (rescaled > 0), rescaled, observed)


def _rank_at_last_clear_gap(singular_values: np.ndarray) -> int:
    gaps = -np.diff(singular_values)
    if not len(gaps):
        return 1
    noise = gaps[int((1 - NOISE_SHARE) * len(gaps)) :]
    clear_gaps = np.flatnonzero(gaps > noise.mean() + CLEAR_GAP * noise.std())
    return int(clear_gaps.max(initial=0)) + 1


class _Moments(NamedTuple):
    mean: np.ndarray
    sd: np.ndarray


def _nonzero_moments(rows: np.ndarray) -> _Moments:
    """The mean and standard deviation of each row's non-zero values, none of which is negative."""
    count = np.count_nonzero(rows, axis=1, keepdims=True).astype(np.float32)
    mean = rows.sum(axis=1, keepdims=True) / np.maximum(count, 1)
    # Multiplying by the mask is faster than `np.where` when the zeros are scattered.
    squares = np.sum((rows - mean) ** 2 * (rows > 0), axis=1, keepdims=True)
    return _Moments(mean, np.sqrt(squares / np.maximum(count - 1, 1)))
