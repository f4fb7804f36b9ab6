"""What methods for single-cell counts share: library sizes, principal components and nearest cells."""

from typing import Any

import numpy as np
from scipy import sparse
from scipy.sparse.linalg import LinearOperator

from genefill.data.blocks import row_blocks
from genefill.resources import require_memory
from genefill.solvers.neighbours import best
from genefill.solvers.spectral import leading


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


def require_dense(shape: tuple[int, ...], copies: float, instead: str = "use solver=auto, which stays sparse") -> None:
    require_memory(
        4 * copies * shape[0] * shape[1], f"this method, on {shape[0]:,} cells × {shape[1]:,} genes,", instead
    )


def principal_axes(matrix: Any, count: int, rng: np.random.Generator, passes: int = 4) -> np.ndarray:
    """As rows. A sparse matrix stays sparse."""
    mean = np.asarray(matrix.mean(axis=0))[None]

    def times(basis: np.ndarray) -> np.ndarray:
        return matrix @ basis - mean @ basis

    def transposed_times(image: np.ndarray) -> np.ndarray:
        return matrix.T @ image - mean.T * image.sum(axis=0)

    centred = LinearOperator(matrix.shape, times, transposed_times, times, matrix.dtype, transposed_times)
    return leading(centred, count, rng, passes)[1]


def principal_components(matrix: Any, count: int, rng: np.random.Generator) -> np.ndarray:
    scores = matrix @ principal_axes(matrix, count, rng).T
    return scores - scores.mean(axis=0)


def nearest_cells(points: np.ndarray, count: int, among: np.ndarray | None = None) -> tuple[np.ndarray, np.ndarray]:
    """The positions and distances of each point's nearest, nearest first. A point is its own nearest."""
    among = np.arange(len(points)) if among is None else among
    others, squares = points[among], np.sum(points**2, axis=1)
    blocks = row_blocks((len(points), len(among)))
    found = [best(2 * points[block] @ others.T - squares[among], min(count, len(among))) for block in blocks]
    positions, closeness = (np.concatenate(parts) for parts in zip(*found, strict=True))
    return among[positions], np.sqrt(np.maximum(squares[:, None] - closeness, 0))
