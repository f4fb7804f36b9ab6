"""Find the rows or columns that are in other units than the rest, and bring them to the common ones."""

from typing import NamedTuple

import numpy as np

from genefill.data.dataset import Lines
from genefill.numerics.scale.robust import robust_sd, row_medians, row_spreads
from genefill.numerics.scaling import Scaling

FEWEST_VALUES = 10
"""A line with fewer can't show that its spread is unusual."""
MARGIN = 1.5
"""Among n lines, the most extreme is about √(2·ln n) standard deviations out by chance. A line is in other units if
its log spread is further out than that by this factor."""
ALL_DIFFER = 0.9
"""If the lines' log spreads have a larger standard deviation, each is taken to have its own units. Genes and arrays
in one unit stay under 0.7 in the published datasets."""
SHORT_LINE = 30
ALL_SHORT_DIFFER = 2.0
"""Shorter lines must differ by this much. Their spreads fit their own values too well, so intervals would be narrow."""
FAR_LEVEL = 30
"""A line whose median is this many of the whole matrix's spreads from the usual one is shifted too."""


class Units(NamedTuple):
    """`scaling` brings the lines that are `converted` to the level and spread of the usual line."""

    scaling: Scaling
    converted: Lines

    @classmethod
    def common(cls, shape: tuple[int, ...]) -> Units:
        return cls(Scaling(0.0, 1.0), Lines(np.zeros(shape[0], bool), np.zeros(shape[1], bool)))


def find_units(values: np.ndarray) -> Units:
    """Units belong to features, which are on one axis. That is taken to be the axis where more lines stand out."""
    common = Units.common(values.shape)
    by_rows, odd_rows = _row_units(values)
    by_columns = column_units(values)
    if not (odd_rows.any() or by_columns.converted.columns.any()):
        return common
    if _disparity(by_rows) > _disparity(by_columns.scaling):
        return Units(by_rows, Lines(odd_rows, common.converted.columns))
    return by_columns


def column_units(values: np.ndarray) -> Units:
    """The units, where the features are known to be the columns."""
    scaling, odd_columns = _row_units(np.ascontiguousarray(values.T))
    return Units(Scaling(scaling.center.T, scaling.spread.T), Lines(np.zeros(len(values), bool), odd_columns))


def _disparity(scaling: Scaling) -> float:
    """How much a scaling changes: the share of lines that it shifts, plus the mean size of its log factors.

    It only ranks the two axes, and the one with the units is far ahead by either term.
    """
    return float(np.mean(scaling.center != 0) + np.mean(np.abs(np.log(scaling.spread))))


def _row_units(values: np.ndarray) -> tuple[Scaling, np.ndarray]:
    """The scaling of each row, and which rows it changes."""
    medians = row_medians(values)
    spreads = row_spreads(values)
    counts = np.sum(~np.isnan(values), axis=1, keepdims=True)
    is_judged = (counts >= FEWEST_VALUES) & (spreads > 0)
    if not is_judged.any():
        return Scaling(np.zeros_like(medians), np.ones_like(medians)), is_judged[:, 0]

    usual_spread = np.exp(np.quantile(np.log(spreads[is_judged]), 0.5, method="lower"))
    usual_median = np.median(medians[is_judged])
    log_ratios = np.log(np.where(spreads > 0, spreads / usual_spread, 1))
    variation = robust_sd(log_ratios[is_judged])
    all_differ = variation > (ALL_DIFFER if np.median(counts) >= SHORT_LINE else ALL_SHORT_DIFFER)
    if all_differ:
        is_rescaled = spreads > 0
    else:
        by_chance = variation * np.sqrt(2 * np.log(is_judged.sum()))
        # A line does harm once it holds as much of the variance as all others together.
        harmful = np.log(len(values)) / 2
        is_rescaled = is_judged & (np.abs(log_ratios) > max(harmful, MARGIN * by_chance))

    whole_spread = max(usual_spread, robust_sd(medians[is_judged]))
    is_far = (counts >= FEWEST_VALUES) & (np.abs(medians - usual_median) > FAR_LEVEL * whole_spread)
    is_converted = is_rescaled | is_far | ((counts > 0) & all_differ)
    factors = np.where(is_rescaled, np.exp(log_ratios), 1)
    shifts = np.where(is_converted, medians - factors * usual_median, 0)
    return Scaling(shifts, factors), is_converted[:, 0]
