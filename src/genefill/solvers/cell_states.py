"""Each cell's state in the count model: its principal components, averaged over the cells that are like it."""

import numpy as np
from scipy import sparse

from genefill.data.blocks import row_blocks
from genefill.data.counts import normalised
from genefill.numerics.neighbours import graph_of, nearest_cells
from genefill.numerics.spectral import principal_axes

SPARSE_BLOCK_ENTRIES = 1 << 26
"""The entries, zeros included, of a block of counts that stays sparse. It can be far larger than a dense block."""
POWER_PASSES = 3
"""Of the randomised SVD. The axes needn't be exact, since genes are regressed on whatever they span."""
SMOOTHING_ROUNDS = 3
"""Times that a cell's state is averaged over its neighbours. Each round takes out more of its own sampling noise."""
CELLS_PER_NEIGHBOUR = 10
"""In a small dataset a cell gets only about one neighbour for this many cells, so that types aren't blurred."""
SMALLEST_SINGULAR_VALUE = 1e-4
"""Relative to the largest. A weaker direction of the smoothed states is rounding error, and is dropped."""


def cell_states(
    counts: sparse.csr_array,
    sizes: np.ndarray,
    anchors: np.ndarray,
    *,
    components: int,
    neighbours: int,
    rng: np.random.Generator,
) -> np.ndarray:
    """Cells × components states, which are centred and orthonormal under the cells' sizes as weights.

    Args:
        sizes: Each cell's relative library size, as a column. None may be zero.
        anchors: The positions of the cells that the axes are learnt on, and that may be neighbours.
    """

    def log_counts(cells: np.ndarray | slice) -> sparse.csr_array:
        return normalised(counts[cells], sizes[cells]).log1p()

    axes = principal_axes(log_counts(anchors), components, rng, passes=POWER_PASSES)
    scores = np.concatenate([log_counts(cells) @ axes.T for cells in row_blocks(counts.shape, SPARSE_BLOCK_ENTRIES)])
    # The later components are mostly noise before smoothing, so only the first half choose the neighbours.
    averaging = _neighbour_averaging(scores[:, : max(components // 2, 1)], neighbours, anchors)
    for _ in range(SMOOTHING_ROUNDS):
        scores = averaging @ scores
    return _orthonormal(scores, sizes)


def _neighbour_averaging(points: np.ndarray, neighbours: int, anchors: np.ndarray) -> sparse.csr_array:
    """The matrix that gives each cell the mean of its nearest anchors."""
    neighbours = min(neighbours, 1 + len(anchors) // CELLS_PER_NEIGHBOUR)
    # One more is asked for, since an anchor is its own nearest.
    positions, _ = nearest_cells(points - points.mean(axis=0), neighbours + 1, anchors)
    return graph_of(positions, np.full(positions.shape, 1 / positions.shape[1], np.float32))


def _orthonormal(scores: np.ndarray, sizes: np.ndarray) -> np.ndarray:
    """A basis of the centred scores in which weighted least squares needs only one product."""
    scores = scores.astype(float)
    centred = scores - np.average(scores, axis=0, weights=sizes[:, 0])
    left, values, _ = np.linalg.svd(centred * np.sqrt(sizes), full_matrices=False)
    basis = left[:, values > SMALLEST_SINGULAR_VALUE * values[0]]
    return (basis / np.sqrt(sizes)).astype(np.float32)
