"""Find gross outliers, such as a slipped decimal point, and tell them from strong real values."""

import numpy as np

from genefill.data.layout import Turn
from genefill.numerics.scale.robust import row_medians

FEWEST_VALUES = 30
"""With fewer, there is no telling what is usual."""
FEWEST_FOR_A_MEDIAN = 3
"""The median of two values lies halfway to the outlier, if one of them is one."""
LARGEST_SHARE = 0.05
"""Values that are commoner than this are the data, and no outliers."""
LEAST_SIZE = 8
"""An outlier's residual is at least this many times the 90% quantile of all residuals."""
GAP = 3
"""Real tails are continuous. A residual that is this many times the next smaller one is beyond them."""
BEYOND_ANY_TAIL = 15
"""So is one that is this many times the 98% quantile. The strongest scores in the published maps reach 8."""


def find_outliers(values: np.ndarray) -> np.ndarray:
    """True where a value is far from its row's and column's medians, and also outside the range of all the rest.

    The second condition spares a gene that is simply on in a few samples.
    """
    residuals = _residual_sizes(values)
    ordered = np.sort(residuals[residuals > 0])
    if len(ordered) < FEWEST_VALUES:
        return np.zeros(values.shape, bool)
    is_extreme = residuals >= _least_extreme(ordered)
    rest = values[~is_extreme & ~np.isnan(values)]
    return is_extreme & ((values < rest.min()) | (values > rest.max()))


def _residual_sizes(values: np.ndarray) -> np.ndarray:
    """One sweep of Tukey's median polish, the longer lines first. Holes get 0."""
    turn = Turn.to_tall(values.shape)
    tall = turn(values)
    centred = tall - row_medians(tall.T).T
    counts = np.sum(~np.isnan(tall), axis=1, keepdims=True)
    centred -= np.where(counts >= FEWEST_FOR_A_MEDIAN, row_medians(centred), 0)
    return turn(np.nan_to_num(np.abs(centred)))


def _least_extreme(ordered: np.ndarray) -> float:
    """The smallest residual that counts as extreme, from all of them in rising order."""
    usual, tail = np.quantile(ordered, [0.9, 0.98], method="lower")
    top = ordered[-int(LARGEST_SHARE * len(ordered)) - 1 :]
    is_past_a_gap = (top[1:] > GAP * top[:-1]) & (top[1:] > LEAST_SIZE * usual)
    return float(np.min(top[1:], where=is_past_a_gap, initial=BEYOND_ANY_TAIL * tail))
