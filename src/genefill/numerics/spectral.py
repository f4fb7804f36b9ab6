"""Leading singular vectors by subspace iteration: matrix products and one small eigenproblem, no SVD."""

from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from jax import lax
from scipy.sparse.linalg import LinearOperator


class Triplets(NamedTuple):
    """Singular values in falling order, with the left and right vectors as rows."""

    left: jax.Array
    values: jax.Array
    right: jax.Array

    def matrix(self, values: jax.Array) -> jax.Array:
        """The matrix with these vectors and other singular values."""
        return (self.left * values[:, None]).T @ self.right


def refine(matrix: jax.Array, right: jax.Array | np.ndarray) -> Triplets:
    """Improve a guess at the leading right singular vectors of a matrix that is no taller than wide.

    From one step of a solver to the next the matrix changes little, so one refinement per step keeps up.
    With as many vectors as the matrix has rows, the result is exact whatever the guess. The singular
    values come from their squares, so those below the root of the precision, relative to the largest, are
    noise.
    """
    basis = None if len(right) == len(matrix) else _orthonormal(right @ matrix.T)
    projected = matrix if basis is None else basis @ matrix
    squares, rotation = lax.linalg.eigh(projected @ projected.T, symmetrize_input=False)[::-1]
    rotation = rotation.T[::-1]
    values = jnp.sqrt(jnp.maximum(squares[::-1], 0))
    floor = jnp.finfo(matrix.dtype).eps * values[0] + jnp.finfo(matrix.dtype).tiny
    right = (rotation / jnp.maximum(values, floor)[:, None]) @ projected
    return Triplets(rotation if basis is None else rotation @ basis, values, right)


def _orthonormal(rows: jax.Array) -> jax.Array:
    """By Cholesky, which is sound here since the rows are near orthogonal after the first refinement."""
    gram = rows @ rows.T
    precision = jnp.finfo(rows.dtype)
    # Rows that depend on the others shrink instead of breaking the factorisation.
    jitter = 16 * precision.eps * jnp.diag(gram) + precision.eps**2 * jnp.trace(gram) + precision.tiny
    factor = lax.linalg.cholesky(gram + jnp.diag(jitter), symmetrize_input=False)
    return lax.linalg.triangular_solve(factor, rows, left_side=True, lower=True)


def widened(right: jax.Array | np.ndarray, count: int, rng: np.random.Generator) -> np.ndarray:
    """The guess with random vectors added, to make `count`."""
    known = np.asarray(right)
    extra = rng.random((count - len(known), known.shape[1]), np.float32) - np.float32(0.5)
    return np.concatenate([known, extra - extra @ known.T @ known])


def leading(matrix: Any, count: int, rng: np.random.Generator, passes: int = 2) -> tuple[np.ndarray, np.ndarray]:
    """Roughly, the largest singular values and their right vectors (as rows), by a randomised SVD in NumPy."""
    basis = rng.standard_normal((matrix.shape[1], min(count + 10, *matrix.shape)), np.float32)
    for _ in range(passes):
        basis = np.linalg.qr(matrix.T @ (matrix @ basis))[0]
    image = matrix @ basis
    squares, rotation = np.linalg.eigh(image.T @ image)
    return np.sqrt(squares[::-1][:count].clip(0)), np.ascontiguousarray((basis @ rotation).T[::-1][:count])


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
