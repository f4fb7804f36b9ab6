"""Nearest neighbours, found a block of rows at a time so that the matrix of all pairs is never held whole."""

from collections.abc import Iterable, Iterator
from typing import Literal, NamedTuple

import numpy as np
from scipy import sparse

from genefill.data.blocks import row_blocks

Measure = Literal["distance", "correlation", "strength"]

FEWEST_SHARED = 10
"""Profiles that share fewer entries aren't compared, since they may look alike by chance."""
FEWEST_FOR_CORRELATION = 3
"""Any two points lie on a line, so their correlation says nothing."""
POWER_STEPS = 5
"""Of the power method. Any direction in which points are spread widely serves to split them, so a few are enough."""


class Neighbours(NamedTuple):
    """For each row, the positions of its most similar others and their similarities, best first."""

    positions: np.ndarray
    similarity: np.ndarray


def nearest(profiles: np.ndarray, count: int, measure: Measure) -> Neighbours:
    """Each profile's most similar others, judged on the entries that both have.

    Where there are too few neighbours, the similarity is −∞.

    Args:
        measure: The similarity is minus the mean squared difference, Pearson's r, or the size of r.
    """
    return _best_of_blocks(_similarities(profiles, measure), min(count, len(profiles)))


def nearest_cells(points: np.ndarray, count: int, among: np.ndarray | None = None) -> tuple[np.ndarray, np.ndarray]:
    """The positions and Euclidean distances of each point's nearest, nearest first. A point is its own nearest.

    Args:
        among: The positions of the points that may be neighbours. ``None`` is all of them.
    """
    if among is None:
        among = np.arange(len(points))
    candidates = points[among]
    squares = np.sum(points**2, axis=1)
    # ‖a − b‖² = ‖a‖² − (2a·b − ‖b‖²), so the bracket alone ranks the neighbours of a.
    brackets = (2 * points[block] @ candidates.T - squares[among] for block in row_blocks((len(points), len(among))))
    neighbours = _best_of_blocks(brackets, min(count, len(among)))
    distances = np.sqrt(np.maximum(squares[:, None] - neighbours.similarity, 0))
    return among[neighbours.positions], distances


def similar_groups(points: np.ndarray, largest: int) -> Iterator[np.ndarray]:
    """The points' positions, halved along their principal axis until no group has more than `largest`.

    Many of a point's nearest neighbours are then in its own group: 70% in 20,000 generated rows, and half in 200,000.
    """
    unsplit = [np.arange(len(points))]
    while unsplit:
        group = unsplit.pop()
        if len(group) <= largest:
            yield group
            continue
        centred = points[group] - points[group].mean(axis=0)
        axis = centred[0]
        for _ in range(POWER_STEPS):
            axis = centred.T @ (centred @ axis)
            axis /= np.linalg.norm(axis) or 1
        unsplit += np.array_split(group[np.argsort(centred @ axis, kind="stable")], 2)


def best(similarity: np.ndarray, count: int) -> Neighbours:
    """The `count` largest entries of each row."""
    unsorted = np.argpartition(-similarity, count - 1, axis=1)[:, :count]
    order = np.argsort(-np.take_along_axis(similarity, unsorted, axis=1), axis=1)
    positions = np.take_along_axis(unsorted, order, axis=1)
    return Neighbours(positions, np.take_along_axis(similarity, positions, axis=1))


def graph_of(positions: np.ndarray, weights: np.ndarray) -> sparse.csr_array:
    """The square matrix in which each row has these weights at these positions."""
    size, per_row = positions.shape
    row_starts = np.arange(0, positions.size + 1, per_row)
    return sparse.csr_array((weights.ravel(), positions.ravel(), row_starts), shape=(size, size))


def _best_of_blocks(similarities: Iterable[np.ndarray], count: int) -> Neighbours:
    blocks = [best(similarity, count) for similarity in similarities]
    return Neighbours(
        positions=np.concatenate([block.positions for block in blocks]),
        similarity=np.concatenate([block.similarity for block in blocks]),
    )


class _Profiles(NamedTuple):
    """Profiles with zeros in their holes, so that a matrix product sums over the entries that two of them share."""

    observed: np.ndarray  # 1 or 0
    values: np.ndarray
    squares: np.ndarray


def _similarities(with_holes: np.ndarray, measure: Measure) -> Iterator[np.ndarray]:
    """Blocks of rows of the similarity matrix, with −∞ on its diagonal and for pairs that can't be compared."""
    values = np.nan_to_num(with_holes).astype(np.float32, copy=False)
    profiles = _Profiles(observed=(~np.isnan(with_holes)).astype(np.float32), values=values, squares=values**2)
    fewest_shared = _fewest_shared(profiles.observed, measure)
    for block in row_blocks((len(values), len(values))):
        shared = profiles.observed[block] @ profiles.observed.T
        with np.errstate(divide="ignore", invalid="ignore"):
            if measure == "distance":
                similarity = _negative_mean_squared_difference(profiles, block, shared)
            elif measure == "correlation":
                similarity = _correlation(profiles, block, shared)
            else:
                similarity = np.abs(_correlation(profiles, block, shared))
        similarity[(shared < fewest_shared) | np.isnan(similarity)] = -np.inf
        np.fill_diagonal(similarity[:, block], -np.inf)
        yield similarity


def _fewest_shared(observed: np.ndarray, measure: Measure) -> float:
    """Where profiles are short or sparse, half of what two of them usually share is enough."""
    usually_shared = (observed.mean(axis=0) ** 2).sum()
    needed_by_measure = 1 if measure == "distance" else FEWEST_FOR_CORRELATION
    return max(min(FEWEST_SHARED, usually_shared / 2), needed_by_measure)


def _negative_mean_squared_difference(profiles: _Profiles, block: slice, shared: np.ndarray) -> np.ndarray:
    products = profiles.values[block] @ profiles.values.T
    own_squares, other_squares = _sums_over_shared(profiles.squares, profiles.observed, block)
    return (2 * products - own_squares - other_squares) / shared


def _correlation(profiles: _Profiles, block: slice, shared: np.ndarray) -> np.ndarray:
    products = profiles.values[block] @ profiles.values.T
    own_sum, other_sum = _sums_over_shared(profiles.values, profiles.observed, block)
    own_squares, other_squares = _sums_over_shared(profiles.squares, profiles.observed, block)
    covariance = shared * products - own_sum * other_sum
    variances = (shared * own_squares - own_sum**2) * (shared * other_squares - other_sum**2)
    return (covariance / np.sqrt(variances)).clip(-1, 1)


def _sums_over_shared(terms: np.ndarray, observed: np.ndarray, block: slice) -> tuple[np.ndarray, np.ndarray]:
    """For each profile of the block and each other, the sums of its own terms and of the other's, where both exist."""
    own = terms[block] @ observed.T
    if len(own) == len(terms):  # One block holds all profiles, so the second product is the first one transposed.
        return own, own.T
    return own, observed[block] @ terms.T
