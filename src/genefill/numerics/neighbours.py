"""Each profile's most similar others, judged on the entries that both have."""

from collections.abc import Iterator
from typing import Literal

import numpy as np
from scipy import sparse

from genefill.data.blocks import row_blocks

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


def graph_of(positions: np.ndarray, weights: np.ndarray) -> sparse.csr_array:
    """The square matrix in which each row has these weights at these positions."""
    starts = np.arange(0, positions.size + 1, positions.shape[1])
    return sparse.csr_array((weights.ravel(), positions.ravel(), starts), (len(positions),) * 2)


def nearest_cells(points: np.ndarray, count: int, among: np.ndarray | None = None) -> tuple[np.ndarray, np.ndarray]:
    """The positions and distances of each point's nearest, nearest first. A point is its own nearest."""
    among = np.arange(len(points)) if among is None else among
    others, squares = points[among], np.sum(points**2, axis=1)
    blocks = row_blocks((len(points), len(among)))
    found = [best(2 * points[block] @ others.T - squares[among], min(count, len(among))) for block in blocks]
    positions, closeness = (np.concatenate(parts) for parts in zip(*found, strict=True))
    return among[positions], np.sqrt(np.maximum(squares[:, None] - closeness, 0))
