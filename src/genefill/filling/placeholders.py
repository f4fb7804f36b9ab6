"""Refuse a matrix in which some number seems to stand for a missing value."""

import numpy as np

from genefill.data.dataset import Matrix
from genefill.support.errors import Refusal

FEWEST_REPEATS = 3
"""One or two extreme cells are slips, which are set aside as outliers. More of one value are a code."""
FEWEST_OTHER_VALUES = 20
"""Data with fewer distinct values are themselves codes or grades, and any of those repeats."""
GAP = 0.5
"""A placeholder is further from all other values than this share of their range."""
LEAST_BESIDE_ZEROS = 100
"""Counts and abundances that are truly zero have neighbours near zero. Where 99% of the other values are above
this, as raw intensities are, a zero means that nothing was detected."""


def check_no_placeholder(matrix: Matrix) -> None:
    values = matrix.values
    if matrix.symmetric:  # a diagonal may hold anything, and each pair counts once
        values = values[np.triu_indices_from(values, 1)]
    distinct, repeats = np.unique(values[~np.isnan(values)], return_counts=True)
    if len(distinct) <= FEWEST_OTHER_VALUES:
        return
    for end, others in ((0, distinct[1:]), (-1, distinct[:-1])):
        value = distinct[end]
        if repeats[end] >= FEWEST_REPEATS and _stands_apart(value, others):
            raise Refusal(
                f"{repeats[end]:,} values are exactly {value:.15g}, far from all others, so they seem to mark holes; "
                f"say --missing={value:.15g} (dataset.missing; in Python make them NaN), "
                "or if they are real give a --scale (scale=) of linear or log"
            )


def _stands_apart(value: float, others: np.ndarray) -> bool:
    """`others` are all the other distinct values, in rising order."""
    # Quantiles, so that an outlier or a second code doesn't stretch the range.
    low, high = np.quantile(others, [0.001, 0.999], method="nearest")
    distance = min(abs(value - low), abs(value - high))
    if distance > GAP * (high - low):
        return True
    if value == 0:
        return bool(others[0] > 0 and np.quantile(others, 0.01) > LEAST_BESIDE_ZEROS)
    return bool(value < 0 <= others[0])  # the only negative value
