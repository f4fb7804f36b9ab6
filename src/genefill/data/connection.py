"""Split a matrix into the blocks that its observed entries connect."""

from typing import NamedTuple

import numpy as np
from scipy import sparse
from scipy.sparse.csgraph import connected_components

EMPTY = -1
"""The block of a line that has no observed value."""


class Blocks(NamedTuple):
    """The number of each row's and each column's block.

    An observed entry joins its row to its column, and a block is all that a chain of them joins. The data say
    nothing of an entry whose row is in one block and whose column is in another.
    """

    rows: np.ndarray
    columns: np.ndarray

    @property
    def how_many(self) -> int:
        return int(self.rows.max()) + 1

    def within(self) -> np.ndarray:
        """The entries whose row and column are in one block."""
        return (self.rows[:, None] == self.columns) & (self.columns != EMPTY)


def find_blocks(observed: np.ndarray) -> Blocks:
    row_counts = observed.sum(axis=1)
    is_measured = np.concatenate([row_counts, observed.sum(axis=0)]) > 0
    numbers = np.full(len(is_measured), EMPTY)
    # As a rule every row shares a column with the fullest one, and then no graph need be built.
    meets_fullest_row = observed[:, observed[row_counts.argmax()]].any(axis=1)
    if np.all(meets_fullest_row | (row_counts == 0)):
        numbers[is_measured] = 0
    else:
        entries = sparse.csr_array(observed)
        _, components = connected_components(sparse.block_array([[None, entries], [entries.T, None]]), directed=False)
        _, numbers[is_measured] = np.unique(components[is_measured], return_inverse=True)
    return Blocks(numbers[: len(observed)], numbers[len(observed) :])
