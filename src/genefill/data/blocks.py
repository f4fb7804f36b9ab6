"""A matrix that is computed a block of rows at a time, because whole it might not fit in memory."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np

from genefill.support.resources import require_memory

BLOCK_ENTRIES = 1 << 22


def row_blocks(shape: tuple[int, ...], entries: int = BLOCK_ENTRIES) -> Iterator[slice]:
    step = max(entries // max(shape[1], 1), 1)
    return (slice(start, min(start + step, shape[0])) for start in range(0, shape[0], step))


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
        rows, columns = index if isinstance(index, tuple) else (index, slice(None))
        positions = np.arange(self.shape[0])[rows]
        if isinstance(rows, slice) or isinstance(columns, slice):
            return self.rows(np.atleast_1d(positions))[0 if np.ndim(positions) == 0 else slice(None), columns]
        positions, columns = np.broadcast_arrays(positions, columns)
        needed, places = np.unique(positions, return_inverse=True)
        entries = np.empty(positions.shape)
        for block in row_blocks((len(needed), self.shape[1])):
            inside = (block.start <= places) & (places < block.stop)
            entries[inside] = self.rows(needed[block])[places[inside] - block.start, columns[inside]]
        return entries

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> np.ndarray:
        first = self[:1]
        what = f"a dense {self.shape[0]:,} × {self.shape[1]:,} result"
        require_memory(first.nbytes * self.shape[0], what, "write it to an .h5ad with `genefill complete`")
        whole = np.empty(self.shape, dtype or first.dtype)
        for block in row_blocks(self.shape):
            whole[block] = self[block]
        return whole
