"""The bounds that values have by their nature, as far as the observed ones show them."""

from typing import NamedTuple

import numpy as np

from genefill.data.layout import Turn

FLOOR_SHARE = 0.5
"""Where all observed values have one sign, an estimate stays beyond this share of the one nearest to zero."""
LONG_LINE = 50
"""With this many values, a line of the short side shows bounds of its own, and few distinct values are grades."""
MOST_GRADES = 5
"""A line or a matrix with no more distinct values is a constant, a flag or a grade, and keeps to their range."""
NEAR_TOP = 0.9
"""Values that stay within 100 are taken for percentages only if they reach this share of it."""


class Bounds(NamedTuple):
    """Each broadcasts to the matrix."""

    lowest: np.ndarray
    highest: np.ndarray


def natural_bounds(values: np.ndarray, symmetric: bool) -> Bounds:
    whole = _bounds_of(values[~np.isnan(values)])
    if symmetric:
        return Bounds(*np.reshape(whole, (2, 1, 1)))
    turn = Turn.to_wide(values.shape)
    by_line = []
    for line in turn(values):
        observed = line[~np.isnan(line)]
        if are_grades(observed):
            by_line.append(_bounds_of(observed))
        elif len(observed) >= LONG_LINE and observed.min() >= 0 > whole[0]:  # a positive feature beside signed ones
            by_line.append((FLOOR_SHARE * observed.min(), np.inf))
        else:
            by_line.append(whole)
    return Bounds(*(turn(bound[:, None]) for bound in np.transpose(by_line)))


def _bounds_of(observed: np.ndarray) -> tuple[float, float]:
    least = float(observed.min())
    greatest = float(observed.max())
    if are_grades(observed):
        return least, greatest
    if least >= 0:
        return FLOOR_SHARE * least, whole_of(observed) or np.inf
    if greatest <= 0:
        return -np.inf, FLOOR_SHARE * greatest
    return -np.inf, np.inf


def are_grades(observed: np.ndarray) -> bool:
    # The first few values nearly always settle it, which saves a sort.
    if len(observed) < LONG_LINE or len(np.unique(observed[:LONG_LINE])) > MOST_GRADES:
        return False
    return len(np.unique(observed)) <= MOST_GRADES


def whole_of(observed: np.ndarray) -> float | None:
    """1 if the values may be proportions, 100 if they may be percentages, and else None."""
    if observed.min() < 0:
        return None
    if observed.max() <= 1:
        return 1.0
    if len(observed) >= LONG_LINE and np.quantile(observed, 0.99) > NEAR_TOP * 100 and observed.max() <= 100:
        return 100.0
    return None
