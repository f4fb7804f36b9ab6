"""Refuse a matrix in which some number seems to stand for a missing value."""

import numpy as np

from genefill.data.dataset import Matrix
from genefill.data.layout import Turn
from genefill.numerics.scale.robust import row_medians, row_spreads
from genefill.support.errors import Refusal

FEWEST_REPEATS = 3
"""One or two extreme cells are slips, which are set aside as outliers. More of one value are a code."""
MOST_SUSPECTS = 4
"""Each costs a pass over the matrix, so only the commonest are tested."""
FEWEST_OTHER_VALUES = 20
"""Data with fewer distinct values are themselves codes or grades, and any of those repeats."""
CODES_AMONG_GRADES = (9, 99, 999, 9999)
"""So among grades only these are suspected, with either sign."""
LONG_LINE = 40
"""A line with this many values shows its own units, and whether it has just two values."""
FEW_LINES = 0.2
"""A value that is in under this share of the lines, and is most of those, is what these features usually are."""
GAP = 0.5
"""A placeholder is further from all other values than this share of their range."""
LEAST_BESIDE_ZEROS = 100
"""Counts and abundances that are truly zero have neighbours near zero. Where 99% of the other values are above
this, as raw intensities are, a zero means that nothing was detected."""


def check_no_placeholder(matrix: Matrix) -> None:
    lines = _lines_to_check(matrix)
    for value in _suspects(lines):
        repeats = np.count_nonzero(lines == value)
        if _is_placeholder(value, lines):
            raise Refusal(
                f"{repeats:,} values are exactly {value:.15g}, far from all others, so they seem to mark holes; "
                f"say --missing={value:.15g} (dataset.missing; in Python make them NaN), "
                "or if they are real give a --scale (scale=) of linear or log"
            )


def _lines_to_check(matrix: Matrix) -> np.ndarray:
    """A row for each set of values that may have its own units. A feature such as sex or dose is left out."""
    if matrix.symmetric:  # a diagonal may hold anything, and each pair counts once
        return matrix.values[np.triu_indices_from(matrix.values, 1)][None]
    wide = Turn.to_wide(matrix.shape)(matrix.values)
    wide = np.where(_is_two_valued(wide)[:, None] | _is_two_valued(wide.T), np.nan, wide)
    return wide if wide.shape[1] >= LONG_LINE else wide.reshape(1, -1)


def _is_two_valued(rows: np.ndarray) -> np.ndarray:
    is_between = (rows > np.fmin.reduce(rows, axis=1)[:, None]) & (rows < np.fmax.reduce(rows, axis=1)[:, None])
    return ~is_between.any(axis=1) & (rows.shape[1] >= LONG_LINE)


def _suspects(lines: np.ndarray) -> np.ndarray:
    """The repeated values that are the least or the greatest of some line, or next to that in the whole matrix."""
    distinct, repeats = np.unique(lines[~np.isnan(lines)], return_counts=True)
    if not len(distinct):
        return distinct
    extremes = [np.fmin.reduce(lines, axis=1), np.fmax.reduce(lines, axis=1), distinct[:2], distinct[-2:]]
    is_suspect = np.isin(distinct, np.concatenate(extremes)) & (repeats >= FEWEST_REPEATS)
    if len(distinct) <= FEWEST_OTHER_VALUES:
        is_suspect &= np.isin(np.abs(distinct), CODES_AMONG_GRADES)
    commonest_first = np.argsort(-repeats[is_suspect], kind="stable")
    codes = [value for value in distinct[is_suspect][commonest_first] if _could_be_typed(value)]
    return np.array(codes[:MOST_SUSPECTS])


def _could_be_typed(value: float) -> bool:
    """A code is a whole number, or all nines as −99.9 is. Other values repeat by chance, or are an assay's floor."""
    return value == round(value) or set(f"{abs(value):.6g}") <= set("9.")


def _is_placeholder(value: float, lines: np.ndarray) -> bool:
    """Only the lines that have the value are looked at, each in its own units."""
    has_value = (lines == value).any(axis=1)
    if has_value.mean() < FEW_LINES and np.mean(lines[has_value] == value) > 0.5:
        return False
    lines = lines[has_value]
    others = np.where(lines == value, np.nan, lines)
    is_other = ~np.isnan(others)
    distinct, first_places = np.unique(others[is_other], return_index=True)
    if len(distinct) < 2:
        return False
    if value == 0 and distinct[0] > 0 and np.quantile(distinct, 0.01) > LEAST_BESIDE_ZEROS:
        return True
    if value < 0 <= distinct[0]:  # the only negative value
        return True

    medians = row_medians(others)
    spreads = row_spreads(others)
    spreads[spreads == 0] = spreads.max() or 1
    usual = np.sort(((others - medians) / spreads)[is_other][first_places])
    if len(usual) > FEWEST_OTHER_VALUES:  # a second code, or an outlier, mustn't stretch the range
        usual = usual[1:-1]
    low, high = np.quantile(usual, [0.001, 0.999], method="nearest")
    places = ((value - medians) / spreads)[:, 0]
    stands_apart = np.maximum(low - places, places - high) > GAP * (high - low)
    return bool(np.average(stands_apart, weights=np.sum(lines == value, axis=1)) > 0.5)
