"""Products with a sparse matrix inside jitted code. JAX's own sparse module is unmaintained."""

from typing import Any, NamedTuple

import jax
import numpy as np
from scipy import sparse

SPARSE_BELOW = 0.01
"""Above this density a dense product is the faster one."""


class SparseEntries(NamedTuple):
    """The non-zero entries of a sparse matrix, in the order of their rows."""

    rows: np.ndarray
    columns: np.ndarray
    weights: np.ndarray


def for_products(links: sparse.csr_array) -> Any:
    """A square matrix in float32, in the form that `times` multiplies fastest: dense, or as a list of entries."""
    if links.nnz > SPARSE_BELOW * links.shape[0] ** 2:
        return links.astype(np.float32).toarray()
    entries = links.tocsr().tocoo()
    return SparseEntries(entries.row, entries.col, entries.data.astype(np.float32))


def times(links: Any, matrix: jax.Array) -> jax.Array:
    """``links @ matrix``, for links that `for_products` prepared."""
    if not isinstance(links, SparseEntries):
        return links @ matrix
    terms = links.weights[:, None] * matrix[links.columns]
    return jax.ops.segment_sum(terms, links.rows, num_segments=len(matrix), indices_are_sorted=True)
