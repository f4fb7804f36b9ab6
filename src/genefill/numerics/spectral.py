"""Leading singular vectors by subspace iteration: matrix products and one small eigenproblem, no SVD."""

from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from jax import lax
from scipy.sparse.linalg import LinearOperator

OVERSAMPLING = 10
"""A randomised SVD follows this many more vectors than it is asked for, so that the last of those are accurate too."""
JITTER_ROUNDING_ERRORS = 16
"""A Gram matrix's diagonal is raised by this many rounding errors, to keep it positive definite."""


class Triplets(NamedTuple):
    """Singular values in falling order, with the left and right vectors as rows."""

    left: jax.Array
    values: jax.Array
    right: jax.Array

    def matrix(self, values: jax.Array) -> jax.Array:
        """The matrix with these vectors and other singular values."""
        return (self.left * values[:, None]).T @ self.right


def refine(matrix: jax.Array | np.ndarray, right: jax.Array | np.ndarray) -> Triplets:
    """Improve a guess at the leading right singular vectors of a matrix that is no taller than wide.

    From one step of a solver to the next the matrix changes little, so one refinement per step keeps up.
    With as many vectors as the matrix has rows, the result is exact whatever the guess. The singular
    values come from their squares, so those below the root of the precision, relative to the largest, are
    noise.
    """
    if len(right) == len(matrix):
        return _svd_by_gram_matrix(matrix)
    basis = _orthonormal(right @ matrix.T)
    within_basis = _svd_by_gram_matrix(basis @ matrix)
    return within_basis._replace(left=within_basis.left @ basis)


def _svd_by_gram_matrix(matrix: jax.Array | np.ndarray) -> Triplets:
    """All triplets of a wide matrix M, from the eigenvectors of M·Mᵀ."""
    eigenvectors, eigenvalues = lax.linalg.eigh(matrix @ matrix.T, symmetrize_input=False)
    # The eigenvalues come in rising order.
    left = eigenvectors.T[::-1]
    values = jnp.sqrt(jnp.maximum(eigenvalues[::-1], 0))
    precision = jnp.finfo(matrix.dtype)
    smallest_divisor = precision.eps * values[0] + precision.tiny
    right = (left / jnp.maximum(values, smallest_divisor)[:, None]) @ matrix
    return Triplets(left, values, right)


def _orthonormal(rows: jax.Array | np.ndarray) -> jax.Array:
    """Orthonormalise by Cholesky, which is sound here since the rows are near orthogonal after one refinement."""
    gram = rows @ rows.T
    precision = jnp.finfo(rows.dtype)
    # With the jitter, rows that depend on the others shrink instead of breaking the factorisation.
    relative_jitter = JITTER_ROUNDING_ERRORS * precision.eps * jnp.diag(gram)
    jitter = relative_jitter + precision.eps**2 * jnp.trace(gram) + precision.tiny
    factor = lax.linalg.cholesky(gram + jnp.diag(jitter), symmetrize_input=False)
    return lax.linalg.triangular_solve(factor, rows, left_side=True, lower=True)


def widened(right: jax.Array | np.ndarray, count: int, rng: np.random.Generator) -> np.ndarray:
    """The guess, with enough random vectors that are orthogonal to it to make `count`."""
    guess = np.asarray(right)
    extra = rng.random((count - len(guess), guess.shape[1]), np.float32) - np.float32(0.5)
    return np.concatenate([guess, extra - extra @ guess.T @ guess])


def leading(matrix: Any, count: int, rng: np.random.Generator, passes: int = 2) -> tuple[np.ndarray, np.ndarray]:
    """Roughly, the largest singular values and their right vectors (as rows), by a randomised SVD in NumPy.

    Args:
        passes: Of power iteration. More of them give more accurate vectors.
    """
    width = min(count + OVERSAMPLING, *matrix.shape)
    basis = rng.standard_normal((matrix.shape[1], width), np.float32)
    for _ in range(passes):
        basis = np.linalg.qr(matrix.T @ (matrix @ basis)).Q
    projected = matrix @ basis
    eigenvalues, eigenvectors = np.linalg.eigh(projected.T @ projected)
    # The eigenvalues come in rising order.
    values = np.sqrt(eigenvalues[::-1].clip(0))
    right = (basis @ eigenvectors).T[::-1]
    return values[:count], np.ascontiguousarray(right[:count])


def principal_axes(matrix: Any, count: int, rng: np.random.Generator, passes: int = 4) -> np.ndarray:
    """The leading principal axes, as rows. The means are taken off within each product, so sparse stays sparse."""
    mean = np.asarray(matrix.mean(axis=0))[None]

    def times(vectors: np.ndarray) -> np.ndarray:
        return matrix @ vectors - mean @ vectors

    def transposed_times(vectors: np.ndarray) -> np.ndarray:
        return matrix.T @ vectors - mean.T * vectors.sum(axis=0)

    centred = LinearOperator(
        matrix.shape, matvec=times, matmat=times, rmatvec=transposed_times, rmatmat=transposed_times, dtype=matrix.dtype
    )
    _, axes = leading(centred, count, rng, passes)
    return axes


def principal_components(matrix: Any, count: int, rng: np.random.Generator) -> np.ndarray:
    """Each row's centred coordinates along the leading principal axes."""
    scores = matrix @ principal_axes(matrix, count, rng).T
    return scores - scores.mean(axis=0)
