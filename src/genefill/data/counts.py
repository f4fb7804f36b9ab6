"""Single-cell counts: checking them, and finding them in an AnnData."""

from typing import Any

import numpy as np
from scipy import sparse

from genefill.support.errors import Refusal, unknown

LARGEST_LOG = 25
"""Fractional values that stay below this are logarithms: counts, RPM and FPKM all reach far higher."""


def as_counts(matrix: Any) -> sparse.csr_array:
    """Sorted float32 rows with no stored zero. Arrays that are that already are shared, not copied."""
    counts = sparse.csr_array(matrix)
    if counts.dtype.kind not in "biuf":
        raise Refusal(f"counts must be real numbers, not {counts.dtype}")
    counts = sparse.csr_array(
        (counts.data.astype(np.float32, copy=False).view(), counts.indices, counts.indptr), counts.shape
    )
    if not (counts.has_canonical_format and counts.data.all()) or np.isnan(counts.data).any():
        counts = counts.copy()
        counts.sum_duplicates()
        counts.data[np.isnan(counts.data)] = 0
        counts.eliminate_zeros()
    if not counts.nnz:
        raise Refusal("nothing is observed: every count is zero")
    if np.isinf(counts.data).any():
        raise Refusal("there is an infinite value among the counts")
    if fault := why_not_counts(counts):
        raise Refusal(f"these are not counts: {fault}; give raw counts, RPM or FPKM, or name their layer")
    return counts


def why_not_counts(matrix: Any) -> str:
    values = stored(matrix)
    if (values < 0).any():
        return "some are negative, so they have been scaled or centred"
    if not are_whole(values) and np.nanmax(values) < LARGEST_LOG:
        return f"they are fractional and at most {np.nanmax(values):.3g}, so they look log-transformed"
    return ""


def stored(matrix: Any) -> np.ndarray:
    return sparse.csr_array(matrix).data if sparse.issparse(matrix) else np.asarray(matrix).ravel()


def are_whole(values: np.ndarray) -> bool:
    return not any((part - np.floor(part) > 0).any() for part in np.array_split(values, 1 + len(values) // 2**22))


def layer_of(data: Any, layer: str | None, counts_wanted: bool) -> str | None:
    """Which of an AnnData's layers to read. None is X."""
    layers = {name: found for name, found in data.layers.items() if name is not None}
    if layer not in (None, "X"):
        if layer not in layers:
            raise unknown("layer", layer, ["X", *layers])
        return layer
    if data.X is not None and (layer or not (counts_wanted and why_not_counts(data.X))):
        return None
    names = [name for name, found in layers.items() if are_whole(stored(found)) and not why_not_counts(found)]
    if len(names) > 1:
        raise Refusal(f"X holds no counts, and the layers {', '.join(names)} do; name one with --layer")
    if data.X is None and not names:
        raise Refusal("the AnnData holds no matrix: it has no X, and no layer of counts")
    return names[0] if names else None


def size_factors(counts: sparse.csr_array) -> np.ndarray:
    """Each cell's library size over the median one, as a column. An empty cell's is 1."""
    sizes = counts.sum(axis=1)
    return np.where(sizes > 0, sizes / np.median(sizes[sizes > 0]), 1).astype(np.float32)[:, None]


def normalised(counts: sparse.csr_array, factors: np.ndarray) -> sparse.csr_array:
    data = counts.data / np.repeat(factors[:, 0], np.diff(counts.indptr))
    return sparse.csr_array((data, counts.indices, counts.indptr), counts.shape)


def expressed(counts: sparse.csr_array, reads: float = 3, cells: int = 3) -> np.ndarray:
    """The genes that have at least this many reads in at least this many cells."""
    return np.bincount(counts.indices[counts.data >= reads], minlength=counts.shape[1]) >= cells
