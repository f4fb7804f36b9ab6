"""Single-cell counts: checking them, and scaling cells to one library size."""

from typing import Any

import numpy as np
from scipy import sparse

from genefill.data.blocks import BLOCK_ENTRIES
from genefill.data.multiples import are_multiples_of_row_minima, sample_of_rows
from genefill.support.errors import Refusal

LARGEST_LOG = 25
"""Fractional values that stay below this are logarithms, unless they are plainly counts scaled to a small total."""
MOST_DENSE = 0.8
FEWEST_TO_MISS_ONES = 1000
FEWEST_CELLS_WITH_ONES = 0.5
"""Among this many non-zero values and a fifth of zeros, nearly every cell has a one. If half lack it, it was scaled."""


def as_counts(matrix: Any) -> sparse.csr_array:
    """Sorted float32 rows with no stored zero. Arrays that are that already are shared, not copied."""
    given = sparse.csr_array(matrix)
    if given.dtype.kind not in "biuf":
        raise Refusal(f"counts must be real numbers, not {given.dtype}")
    # A view, so that making it read-only leaves the user's own array writable.
    data = given.data.astype(np.float32, copy=False).view()
    counts = sparse.csr_array((data, given.indices, given.indptr), given.shape)
    is_tidy = counts.has_canonical_format and counts.data.all() and not np.isnan(counts.data).any()
    if not is_tidy:
        counts = counts.copy()
        counts.sum_duplicates()
        counts.data[np.isnan(counts.data)] = 0
        counts.eliminate_zeros()

    if not counts.nnz:
        raise Refusal("nothing is observed: every count is zero")
    if np.isinf(counts.data).any():
        raise Refusal("there is an infinite value among the counts")
    reason = why_not_counts(counts)
    if reason:
        raise Refusal(f"these are not counts: {reason}; give raw counts, RPM or FPKM, or name their layer")
    return counts


def why_not_counts(matrix: Any) -> str:
    """The reason, or an empty string if the values could be counts."""
    values = stored_values(matrix)
    if (values < 0).any():
        return "some are negative, so they have been scaled or centred"
    if are_whole(values) or np.nanmax(values) >= LARGEST_LOG or _are_scaled_counts(matrix):
        return ""
    return f"they are fractional and at most {np.nanmax(values):.3g}, so they look log-transformed"


def _are_scaled_counts(matrix: Any) -> bool:
    sample = sample_of_rows(sparse.csr_array(matrix)).astype(np.float32)
    sample.data[np.isnan(sample.data)] = 0
    sample.eliminate_zeros()
    return are_multiples_of_row_minima(sample)


def stored_values(matrix: Any) -> np.ndarray:
    """All values of a dense matrix, or those that a sparse one stores, in one dimension."""
    if sparse.issparse(matrix):
        return sparse.csr_array(matrix).data
    return np.asarray(matrix).ravel()


def in_parts(values: np.ndarray) -> list[np.ndarray]:
    """Views of a long array, so that arithmetic on it needs no second array as long."""
    return np.array_split(values, 1 + len(values) // BLOCK_ENTRIES)


def are_whole(values: np.ndarray) -> bool:
    return not any((part - np.floor(part) > 0).any() for part in in_parts(values))


def are_molecules(counts: sparse.csr_array) -> bool:
    """Whole numbers, and not normalised ones that were rounded. Where there are many zeros, true counts have ones."""
    if not are_whole(counts.data):
        return False
    sample = sample_of_rows(counts)
    is_sparse = sample.nnz < MOST_DENSE * np.prod(sample.shape)
    has_ones = np.diff((sample == 1).indptr) > 0
    return not (is_sparse and sample.nnz >= FEWEST_TO_MISS_ONES and has_ones.mean() < FEWEST_CELLS_WITH_ONES)


def size_factors(counts: sparse.csr_array) -> np.ndarray:
    """Each cell's library size over the median one, as a column. An empty cell's is 1."""
    sizes = counts.sum(axis=1)
    median = np.median(sizes[sizes > 0])
    return np.where(sizes > 0, sizes / median, 1).astype(np.float32)[:, None]


def normalised(counts: sparse.csr_array, factors: np.ndarray) -> sparse.csr_array:
    """Each cell's counts divided by its factor."""
    data = counts.data / np.repeat(factors[:, 0], np.diff(counts.indptr))
    return sparse.csr_array((data, counts.indices, counts.indptr), counts.shape)


def expressed(counts: sparse.csr_array, reads: float = 3, cells: int = 3) -> np.ndarray:
    """The genes that have at least this many reads in at least this many cells. The defaults are McImpute's."""
    return np.bincount(counts.indices[counts.data >= reads], minlength=counts.shape[1]) >= cells
