"""Bayesian principal component analysis."""

from dataclasses import dataclass
from functools import partial
from typing import NamedTuple

import jax
import jax.numpy as jnp
import numpy as np

from genefill.data.dataset import Problem
from genefill.data.fit import Fit
from genefill.data.layout import Turn
from genefill.numerics.iteration import iterate, numerics
from genefill.numerics.scaling import Scaling
from genefill.numerics.spectral import leading
from genefill.solvers.base import REAL_VALUED, symmetrized
from genefill.solvers.baselines.controls import additive_fit
from genefill.support.options import Count, Positive
from genefill.support.randomness import generator

FIRST_NOISE_PRECISION = 2
"""The fit starts as if half of the standardised data's variance were noise."""
SMALLEST_NOISE_VARIANCE = 1e-4
"""Keeps the noise's precision finite on data that the axes fit exactly."""
SMALLEST_SQUARED_LENGTH = 1e-6
"""Keeps the prior's precision finite for an axis that has been switched off."""


@dataclass(frozen=True)
class BPCA:
    """Probabilistic PCA by variational Bayes, with a prior that switches off the axes it has no use for.

    Each line y along the long side, less the `mean` control's estimate, is modelled as::

        y = W·x + ε,   x ~ N(0, I),   ε ~ N(0, I/τ),   column l of W ~ N(0, I/αₗ)

    Each step updates the posteriors of the scores x and of the loadings W, then τ, and fills the holes with W·x.
    An axis that explains nothing gets a large α, which shrinks it to zero.

    Args:
        rank: The most axes, which are W's columns.
        tolerance: Stop once the root mean square change of the standardised estimate is within this.
        max_steps: The most updates.

    Example:
        >>> import genefill
        >>> table = np.outer(np.arange(-10, 11), np.arange(-5, 6)).astype(float)
        >>> table[13, 7] = np.nan  # 3 × 2
        >>> bool(5 < genefill.complete(table, solver="bpca")[13, 7] < 7)
        True

    Reference: Oba et al., Bioinformatics 19, 2003.

    Unlike the paper, the posterior treats missing values and scores as independent, so that all genes share one
    small inverse.
    """

    rank: Count = 100
    tolerance: Positive = 1e-3
    max_steps: Count = 1000

    kinds = REAL_VALUED
    outputs = ("estimate",)

    def fit(self, problem: Problem) -> Fit:
        scaling = Scaling.about(additive_fit(problem), problem.values)
        turn = Turn.to_tall(problem.shape)
        data = turn(scaling.standardize(problem.values).astype(np.float32))
        start = self._start(data, problem.seed)
        with numerics():
            step = partial(_step, jax.device_put(data))
            result = iterate(step, start, tolerance=self.tolerance, max_steps=self.max_steps)
        estimate = scaling.restore(symmetrized(problem, turn(np.asarray(result.state.estimate))))
        return Fit(estimate=estimate, history=result.history, converged=result.converged)

    def _start(self, data: np.ndarray, seed: int) -> _State:
        """Plain PCA, with zeros in the holes."""
        lines, width = data.shape
        rank = max(min(self.rank, width - 1), 1)
        singular_values, axes = leading(np.nan_to_num(data), rank, generator(seed, "bpca"))
        return _State(
            estimate=np.zeros_like(data),
            loadings=(axes.T * singular_values / np.sqrt(lines)).astype(np.float32),
            loading_covariance=np.zeros((rank, rank), np.float32),
            noise_precision=np.float32(FIRST_NOISE_PRECISION),
        )


class _State(NamedTuple):
    estimate: jax.Array | np.ndarray
    loadings: jax.Array | np.ndarray  # W's posterior mean
    loading_covariance: jax.Array | np.ndarray  # of each row of W
    noise_precision: jax.Array | np.floating  # τ


@jax.jit
def _step(data: jax.Array, state: _State) -> tuple[_State, jax.Array, jax.Array]:
    """One round of variational updates. The objective is the noise's variance."""
    lines, width = data.shape
    holes = jnp.isnan(data)
    filled = jnp.where(holes, state.estimate, data)
    identity = jnp.eye(len(state.loading_covariance), dtype=data.dtype)

    # The posterior of the scores, given the expectation of WᵀW.
    loading_moment = state.loadings.T @ state.loadings + width * state.loading_covariance
    score_covariance = jnp.linalg.inv(identity + state.noise_precision * loading_moment)
    scores = filled @ (state.noise_precision * state.loadings @ score_covariance)

    # The posterior of the loadings, given the scores and each axis's α.
    axis_precision = width / (jnp.diag(loading_moment) + SMALLEST_SQUARED_LENGTH)
    score_gram = scores.T @ scores
    score_moment = score_gram + lines * score_covariance
    loading_covariance = jnp.linalg.inv(identity * axis_precision + state.noise_precision * score_moment)
    loadings = filled.T @ scores @ (state.noise_precision * loading_covariance)
    estimate = scores @ loadings.T

    # The noise's variance is the observed entries' squared error, plus the estimate's own posterior variance.
    squared_error = jnp.sum(jnp.where(holes, 0, filled - estimate) ** 2) / jnp.sum(~holes, dtype=data.dtype)
    from_scores = lines * jnp.sum(score_covariance * (loadings.T @ loadings + width * loading_covariance))
    from_loadings = width * jnp.sum(loading_covariance * score_gram)
    noise_variance = squared_error + (from_scores + from_loadings) / data.size + SMALLEST_NOISE_VARIANCE

    change = jnp.sqrt(jnp.mean((estimate - state.estimate) ** 2))
    return _State(estimate, loadings, loading_covariance, 1 / noise_variance), noise_variance, change
