"""A matrix that is computed a block of rows at a time, because whole it might not fit in memory."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np

from genefill.support.resources import require_memory

BLOCK_ENTRIES = 1 << 22
"""A block of float64 then takes 32 MB, so a few temporary copies of it cost little."""


def row_blocks(shape: tuple[int, ...], entries: int = BLOCK_ENTRIES) -> Iterator[slice]:
    """Consecutive slices of rows that each hold about this many entries, and at least one row."""
    rows_per_block = max(entries // max(shape[1], 1), 1)
    for start in range(0, shape[0], rows_per_block):
        yield slice(start, min(start + rows_per_block, shape[0]))


@dataclass(frozen=True, eq=False)
class Lazy:
    """Gives rows as ``matrix[rows]``, entries as ``matrix[rows, columns]``, and all as ``asarray(matrix)``.

    Args:
        rows: Computes the rows that an array of positions names.
    """

    shape: tuple[int, ...]
    rows: Callable[[np.ndarray], np.ndarray]
    ndim = 2

    def __getitem__(self, index: Any) -> np.ndarray:
        if not isinstance(index, tuple):
            index = (index, slice(None))
        rows, columns = index
        positions = np.arange(self.shape[0])[rows]
        if not (isinstance(rows, slice) or isinstance(columns, slice)):
            return self._entries(*np.broadcast_arrays(positions, columns))
        block = self.rows(np.atleast_1d(positions))
        if np.ndim(positions) == 0:
            return block[0, columns]
        return block[:, columns]

    def _entries(self, rows: np.ndarray, columns: np.ndarray) -> np.ndarray:
        """Each row that is needed is computed once."""
        needed, places = np.unique(rows, return_inverse=True)
        entries = np.empty(rows.shape)
        for block in row_blocks((len(needed), self.shape[1])):
            inside = (block.start <= places) & (places < block.stop)
            entries[inside] = self.rows(needed[block])[places[inside] - block.start, columns[inside]]
        return entries

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> np.ndarray:
        first_row = self[:1]
        what = f"a dense {self.shape[0]:,} × {self.shape[1]:,} result"
        require_memory(first_row.nbytes * self.shape[0], what, "write it to an .h5ad with `genefill complete`")
        whole = np.empty(self.shape, dtype or first_row.dtype)
        for block in row_blocks(self.shape):
            whole[block] = self[block]
        return whole
