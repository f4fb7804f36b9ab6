"""Locations and spreads that a few extreme values can't move."""

import numpy as np

SPREAD_QUANTILE = 0.8
"""A spread is this quantile of the distances from the median. Unlike their median, it survives many tied values."""
MAD_TO_SD = 1.4826
"""For normal data, the standard deviation is this many median absolute deviations."""


def row_quantiles(values: np.ndarray, quantile: float) -> np.ndarray:
    """Of each row's observed values, as a column; 0 for an empty row. NumPy's nanquantile loops over the rows."""
    counts = np.sum(~np.isnan(values), axis=1, keepdims=True)
    ordered = np.sort(values, axis=1)  # NaN goes last
    position = quantile * np.maximum(counts - 1, 0)
    below = np.take_along_axis(ordered, np.floor(position).astype(int), axis=1)
    above = np.take_along_axis(ordered, np.ceil(position).astype(int), axis=1)
    return np.nan_to_num(below + (position % 1) * (above - below))


def row_medians(values: np.ndarray) -> np.ndarray:
    return row_quantiles(values, 0.5)


def row_spreads(values: np.ndarray) -> np.ndarray:
    return row_quantiles(np.abs(values - row_medians(values)), SPREAD_QUANTILE)


def robust_sd(values: np.ndarray) -> float:
    return MAD_TO_SD * float(np.median(np.abs(values - np.median(values))))
