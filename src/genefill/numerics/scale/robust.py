"""Locations and spreads that a few extreme values can't move."""

import numpy as np

from genefill.numerics.scale.bounds import LONG_LINE

SPREAD_QUANTILE = 0.8
"""A spread is this quantile of the distances from the median. Unlike their median, it survives many tied values."""
MOST_MEDIAN_DISTANCES = 5
SHORT_LINE = 25
"""In a line this short a few outliers would move it, so there it is at most this many times the median distance.
Normal data have 1.9. In a longer line, that many large values are a module that is on."""
NEARLY_LARGEST = 0.95
"""Where most of a long line is one value, as in a feature that is mostly zero, this quantile is its spread."""
MAD_TO_SD = 1.4826
"""For normal data, the standard deviation is this many median absolute deviations."""


def row_quantiles(values: np.ndarray, quantile: float | np.ndarray) -> np.ndarray:
    """Of each row's observed values, with a column for each quantile; 0 for an empty row. NumPy's loops over rows."""
    counts = np.sum(~np.isnan(values), axis=1, keepdims=True)
    ordered = np.sort(values, axis=1)  # NaN goes last
    position = quantile * np.maximum(counts - 1, 0)
    below = np.take_along_axis(ordered, np.floor(position).astype(int), axis=1)
    above = np.take_along_axis(ordered, np.ceil(position).astype(int), axis=1)
    return np.nan_to_num(below + (position % 1) * (above - below))


def row_medians(values: np.ndarray) -> np.ndarray:
    return row_quantiles(values, 0.5)


def row_spreads(values: np.ndarray) -> np.ndarray:
    """A high quantile of the distances from the median, which tied values don't shrink and outliers don't stretch."""
    distances = np.abs(values - row_medians(values))
    quantiles = row_quantiles(distances, np.array([0.5, SPREAD_QUANTILE, NEARLY_LARGEST]))
    medians, spreads, nearly_largest = np.hsplit(quantiles, 3)
    counts = np.sum(~np.isnan(values), axis=1, keepdims=True)
    is_capped = (medians > 0) & (counts < SHORT_LINE)
    spreads = np.where(is_capped, np.minimum(spreads, MOST_MEDIAN_DISTANCES * medians), spreads)
    return np.where((spreads == 0) & (counts >= LONG_LINE), nearly_largest, spreads)


def robust_sd(values: np.ndarray) -> float:
    return MAD_TO_SD * float(np.median(np.abs(values - np.median(values))))
