"""Find the unit of which a sparse row's values are whole multiples. All rows are worked on at once."""

from collections.abc import Callable

import numpy as np
from scipy import sparse

from genefill.data.blocks import row_blocks

SAMPLED_ROWS = 500
"""Enough rows to tell what sort of values a matrix has, in a time that doesn't grow with it."""
TOLERANCE = 0.15
"""A multiple this near a whole number counts as whole. It allows for rounding, and 30% of any values pass by chance."""
MOSTLY = 0.8
"""Values are multiples of a unit if this share of them are. Rounding spoils the rest, which are the largest."""
LARGEST_DIVISOR = 32
"""A row's starting value is tried as up to this many units. Each try costs a pass over the rows that are left."""
LARGEST_MULTIPLE = 1e6
"""Past this, float32 can't show whether a multiple is whole. So a stray tiny value is not taken for the unit."""
REFINING_LIMITS = (4, 16, 128, 2048)
"""A unit is refitted to the multiples up to each of these in turn, since each fit makes larger ones unambiguous."""
MODE_WIDTH = 0.03
"""Values within about this share of each other count as equal in finding the most common one."""
ROUNDING_STEPS = (0.1, 0.01, 0.001, 0.0001)
"""The roundings that are looked for. Finer ones are too near float32's own."""
FLOAT32_ERROR = 3e-7
"""The relative error of a float32 after an operation or two."""
LEAST_STEPS_PER_UNIT = 2.5
"""All rounded values are multiples of the rounding step, so a unit that isn't well above it shows nothing."""


def sample_of_rows(matrix: sparse.csr_array) -> sparse.csr_array:
    """Evenly spaced rows, so that no seed is needed."""
    return matrix[:: 1 + (matrix.shape[0] - 1) // SAMPLED_ROWS]


def for_each_entry(matrix: sparse.csr_array, of_rows: np.ndarray) -> np.ndarray:
    """Each row's value, repeated for each entry that the row stores."""
    return np.repeat(of_rows, np.diff(matrix.indptr))


def with_values(matrix: sparse.csr_array, values: np.ndarray) -> sparse.csr_array:
    return sparse.csr_array((values, matrix.indices, matrix.indptr), matrix.shape)


def by_blocks(of_rows: Callable[[sparse.csr_array], np.ndarray], matrix: sparse.csr_array) -> np.ndarray:
    """A function's value for each row, with temporary arrays that are only as large as a block."""
    entries_per_row = 1 + matrix.nnz // matrix.shape[0]
    return np.concatenate([of_rows(matrix[block]) for block in row_blocks((matrix.shape[0], entries_per_row))])


def row_minima(matrix: sparse.csr_array) -> np.ndarray:
    """Each row's smallest stored value, or NaN if it has none."""
    return _reduced(np.minimum, matrix, matrix.data, if_empty=np.nan)


def row_quantiles(matrix: sparse.csr_array, levels: np.ndarray | float) -> np.ndarray:
    """The stored value at each row's level, which is from 0 to below 1. An empty row gets NaN."""
    lengths = np.diff(matrix.indptr)
    order = np.lexsort((matrix.data, for_each_entry(matrix, np.arange(len(lengths)))))
    places = matrix.indptr[:-1] + (levels * lengths).astype(int)
    quantiles = np.full(len(lengths), np.nan)
    quantiles[lengths > 0] = matrix.data[order[places[lengths > 0]]]
    return quantiles


def row_modes(matrix: sparse.csr_array, share: float = 1) -> np.ndarray:
    """The middle of each row's lowest group of nearly equal values that has this share of its largest group's size.

    An empty row gets NaN.
    """
    if not matrix.nnz:
        return np.full(matrix.shape[0], np.nan)
    logs = np.log(matrix.data, dtype=float)
    # The rows are laid end to end on one axis, so that one sort and one search serve them all.
    offsets = np.arange(matrix.shape[0]) * (np.ptp(logs) + 1)
    keys = np.sort(logs + for_each_entry(matrix, offsets))
    starts = np.arange(len(keys))
    sizes = np.searchsorted(keys, keys + MODE_WIDTH) - starts
    is_large = sizes >= share * for_each_entry(matrix, _reduced(np.maximum, matrix, sizes, if_empty=0))
    middles = np.where(is_large, keys[starts + sizes // 2], np.inf)
    return np.exp(_reduced(np.minimum, matrix, middles, if_empty=np.nan) - offsets)


def common_divisors(
    matrix: sparse.csr_array, starts: np.ndarray, least: float, largest_divisor: int = LARGEST_DIVISOR
) -> np.ndarray:
    """The largest unit of which each row's values are mostly multiples, or NaN if none is found.

    Args:
        starts: One low value of each row. It is tried as one unit, then as two, and so on.
        least: No smaller unit is tried.
    """
    units = np.full(matrix.shape[0], np.nan)
    for divisor in range(1, largest_divisor + 1):
        unsolved = np.flatnonzero(np.isnan(units) & (starts / divisor > least))
        if not len(unsolved):
            break
        rows = matrix[unsolved]
        tried = refined(rows, starts[unsolved] / divisor)
        fits = _are_multiples(rows, tried, divisor)
        units[unsolved[fits]] = tried[fits]
    return units


def refined(matrix: sparse.csr_array, units: np.ndarray) -> np.ndarray:
    """Units that were read from one rounded value each, refitted to the whole row by least squares."""
    for limit in REFINING_LIMITS:
        multiples = np.rint(matrix.data / for_each_entry(matrix, units))
        multiples[multiples > limit] = 0
        squares = _reduced(np.add, matrix, multiples**2, if_empty=0)
        products = _reduced(np.add, matrix, multiples * matrix.data, if_empty=0)
        units = np.divide(products, squares, out=units.copy(), where=squares > 0)
    return units


def least_unit(values: np.ndarray) -> float:
    """The smallest unit that the values' rounding lets one see. It is 0 if they aren't rounded."""
    for step in ROUNDING_STEPS:
        steps = values.astype(float) / step
        if np.all(np.abs(steps - np.rint(steps)) <= FLOAT32_ERROR * steps):
            return LEAST_STEPS_PER_UNIT * step
    return 0


def are_multiples_of_row_minima(matrix: sparse.csr_array) -> bool:
    """Whether the rows are whole counts, each times a factor of its own. No logarithm of counts is."""
    minima = row_minima(matrix)
    units = common_divisors(matrix, minima, least_unit(matrix.data), largest_divisor=1)
    # A row whose values are all equal could be either, so it has no say.
    varies = _reduced(np.maximum, matrix, matrix.data, if_empty=np.nan) > minima
    return bool(varies.any() and np.isfinite(units[varies]).mean() >= MOSTLY)


def _are_multiples(matrix: sparse.csr_array, units: np.ndarray, divisor: int) -> np.ndarray:
    """For each row. The values at `divisor` units fit by construction, so only the others are judged."""
    multiples = matrix.data / for_each_entry(matrix, units)
    whole = np.maximum(np.rint(multiples), 1)
    is_judged = np.abs(multiples - divisor) > TOLERANCE / 2
    fits = is_judged & (whole != divisor) & (whole <= LARGEST_MULTIPLE) & (np.abs(multiples - whole) <= TOLERANCE)
    return _reduced(np.add, matrix, fits, if_empty=0) >= MOSTLY * _reduced(np.add, matrix, is_judged, if_empty=0)


def _reduced(operation: np.ufunc, matrix: sparse.csr_array, values: np.ndarray, if_empty: float) -> np.ndarray:
    """An operation over each row's part of `values`, which has one value for each stored entry."""
    has_entries = np.diff(matrix.indptr) > 0
    results = np.full(matrix.shape[0], if_empty, float)
    results[has_entries] = operation.reduceat(values, matrix.indptr[:-1][has_entries], dtype=float)
    return results
