"""Products with a sparse matrix inside jitted code. JAX's own sparse module is unmaintained."""

from typing import Any

import jax
import numpy as np
from scipy import sparse

SPARSE_BELOW = 0.01
"""Above this density a dense product is the faster one."""


def for_products(links: sparse.csr_array) -> Any:
    """A square matrix as a dense array, or as the rows, columns and weights of its entries."""
    if links.nnz > SPARSE_BELOW * links.shape[0] ** 2:
        return links.astype(np.float32).toarray()
    entries = links.tocsr().tocoo()
    return entries.row, entries.col, entries.data.astype(np.float32)


def times(links: Any, matrix: jax.Array) -> jax.Array:
    if not isinstance(links, tuple):
        return links @ matrix
    rows, columns, weights = links
    return jax.ops.segment_sum(weights[:, None] * matrix[columns], rows, len(matrix), indices_are_sorted=True)
