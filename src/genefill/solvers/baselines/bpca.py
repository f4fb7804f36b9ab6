"""Bayesian principal component analysis."""

from dataclasses import dataclass
from typing import NamedTuple

import jax
import jax.numpy as jnp
import numpy as np

from genefill.data.dataset import Problem
from genefill.data.fit import Fit
from genefill.numerics.iteration import iterate, numerics
from genefill.numerics.spectral import leading
from genefill.solvers.base import REAL_VALUED, symmetrized
from genefill.solvers.baselines.controls import standardized
from genefill.support.options import Count, Positive
from genefill.support.randomness import generator


@dataclass(frozen=True)
class BPCA:
    """Probabilistic PCA by variational Bayes, with a prior that switches off the axes it has no use for.

    Args:
        rank: The most axes.

    Reference: Oba et al., Bioinformatics 19, 2003. Unlike the paper, the posterior treats missing values and
    scores as independent, so that all genes share one small inverse.
    """

    rank: Count = 100
    tolerance: Positive = 1e-3
    max_steps: Count = 1000

    kinds = REAL_VALUED
    outputs = ("estimate",)

    def fit(self, problem: Problem) -> Fit:
        center, scale, data = standardized(problem)
        tall = data.shape[0] >= data.shape[1]
        data = data if tall else data.T
        rank = max(min(self.rank, data.shape[1] - 1), 1)
        values, axes = leading(np.nan_to_num(data), rank, generator(problem.seed, "bpca"))
        loadings = (axes.T * values / np.sqrt(len(data))).astype(np.float32)
        start = _State(np.zeros_like(data), loadings, np.zeros((rank, rank), np.float32), np.float32(2))
        with numerics():
            on_device = jax.device_put(data)
            found = iterate(lambda s: _step(on_device, s), start, tolerance=self.tolerance, max_steps=self.max_steps)
        estimate = np.asarray(found.state.estimate)
        estimate = center + scale * symmetrized(problem, estimate if tall else estimate.T)
        return Fit(estimate=estimate, history=found.history, converged=found.converged)


class _State(NamedTuple):
    estimate: jax.Array | np.ndarray
    loadings: jax.Array | np.ndarray
    uncertainty: jax.Array | np.ndarray  # the covariance of each row of the loadings
    precision: jax.Array | np.floating  # of the noise


@jax.jit
def _step(data: jax.Array, state: _State) -> tuple[_State, jax.Array, jax.Array]:
    (count, width), holes = data.shape, jnp.isnan(data)
    filled, identity = (jnp.where(holes, state.estimate, data), jnp.eye(len(state.uncertainty), dtype=data.dtype))
    moment = state.loadings.T @ state.loadings + width * state.uncertainty
    doubt = jnp.linalg.inv(identity + state.precision * moment)
    scores = filled @ (state.precision * state.loadings @ doubt)
    gram = scores.T @ scores
    relevance = width / (jnp.diag(moment) + 1e-6)
    uncertainty = jnp.linalg.inv(identity * relevance + state.precision * (gram + count * doubt))
    loadings = filled.T @ scores @ (state.precision * uncertainty)
    estimate = scores @ loadings.T

    spread = count * jnp.sum(doubt * (loadings.T @ loadings + width * uncertainty)) + width * jnp.sum(
        uncertainty * gram
    )
    noise = jnp.sum((filled - estimate) ** 2 * ~holes) / jnp.sum(~holes, dtype=data.dtype) + spread / data.size + 1e-4
    change = jnp.sqrt(jnp.mean((estimate - state.estimate) ** 2))
    return _State(estimate, loadings, uncertainty, 1 / noise), noise, change
