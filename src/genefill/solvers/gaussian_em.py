"""Expectation-maximisation for a heavy-tailed Gaussian over the short side of a matrix."""

from dataclasses import dataclass
from functools import partial
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np

from genefill import validation
from genefill.data.dataset import Problem
from genefill.data.fit import Fit
from genefill.numerics.iteration import Iterated, iterate, numerics
from genefill.solvers.base import REAL_VALUED, symmetrized
from genefill.support.options import Count, Positive

FREEDOM, INNER_STEPS = 4, 4
"""Student's degrees of freedom, and the steps of conjugate gradients in each E-step."""


@dataclass(frozen=True)
class GaussianEM:
    """Each line along the long side (as a rule, each gene) is a draw from one multivariate Student's t.

    The estimate of an entry is its mean given the line's other entries, so it never just repeats an observed one.

    Args:
        shrinkage: Added to the covariance's diagonal, as a share of it. ``None`` chooses it on held-out entries.
        tolerance: On the root mean square change of the standardised estimate.
    """

    shrinkage: Positive | None = None
    tolerance: Positive = 5e-3
    max_steps: Count = 200

    kinds = REAL_VALUED
    outputs = ("estimate",)

    def fit(self, problem: Problem) -> Fit:
        seen = problem.values[problem.observed]
        mean, scale = seen.mean(), seen.std() or 1.0

        def fitted(visible: Problem, shrinkage: float, start: np.ndarray | None) -> Iterated[np.ndarray]:
            values = ((visible.values - mean) / scale).astype(np.float32)
            guess = np.zeros_like(values) if start is None else start
            return conditional_means(values, guess, shrinkage, self.tolerance, self.max_steps)

        with numerics():
            shrinkage, start, chosen, tables = self.shrinkage, None, {}, {}
            if shrinkage is None:
                training, holdout = validation.hold_out(problem, whole_genes=False)
                choice = validation.search(
                    lambda at, best: fitted(training, at["shrinkage"], best).state,
                    {"shrinkage": usual_shrinkage(problem.shape)},
                    {"shrinkage": 2.5},
                    holdout,
                    predict=lambda estimate: mean + scale * holdout.predicted(estimate),
                    limits={"shrinkage": (1e-4, 100)},
                )
                chosen, start, tables = dict(choice.settings), choice.fitted, {"validation": choice.path}
            found = fitted(problem, shrinkage or chosen["shrinkage"], start)
        estimate = mean + scale * symmetrized(problem, found.state)
        return Fit(estimate=estimate, history=found.history, converged=found.converged, chosen=chosen, tables=tables)


def usual_shrinkage(shape: tuple[int, ...]) -> float:
    return min(shape) / max(shape)


def conditional_means(
    values: np.ndarray, guess: np.ndarray, shrinkage: float, tolerance: float, max_steps: int
) -> Iterated[np.ndarray]:
    """For standardised values, starting from a guess at the holes."""
    tall = values.shape[0] >= values.shape[1]
    values, guess = (part if tall else part.T for part in (values, guess))
    start = guess, np.ones((len(values), 1), np.float32), np.zeros(values.shape[1], np.float32)
    step = partial(_step, jax.device_put(values), np.float32(shrinkage))
    found = iterate(step, start, tolerance=tolerance, max_steps=max_steps)
    return Iterated(
        np.asarray(found.state[0]) if tall else np.asarray(found.state[0]).T, found.history, found.converged
    )


@jax.jit
def _step(values: jax.Array, shrinkage: jax.Array, state: tuple[jax.Array, ...]) -> tuple[Any, ...]:
    """The holes' own variance enters the covariance on its diagonal only."""
    before, weights, doubt = state
    holes = jnp.isnan(values)
    filled = jnp.where(holes, before, values)
    mean = jnp.sum(weights * filled, axis=0) / weights.sum()
    covariance = (weights * (filled - mean)).T @ (filled - mean) / weights.sum()
    ridge = shrinkage * (jnp.diag(covariance) + jnp.diag(covariance).mean()) / 2 + 1e-5
    precision = jnp.linalg.inv(covariance + jnp.diag(ridge + doubt * holes.mean(axis=0, dtype=values.dtype)))
    own = jnp.diag(precision)

    def descend(_: int, state: tuple[jax.Array, ...]) -> tuple[jax.Array, ...]:
        pull, rest, direction, last = state
        fit = jnp.sum(holes * pull**2 / own, axis=1, keepdims=True)
        direction = fit / (last + 1e-12) * direction - holes * pull / own
        image = direction @ precision
        length = fit / (jnp.sum(direction * image, axis=1, keepdims=True) + 1e-12)
        return pull + length * image, rest + length * direction, direction, fit

    start = (filled - mean) @ precision, filled - mean, jnp.zeros_like(filled), jnp.ones_like(weights)
    pull, rest, *_ = jax.lax.fori_loop(0, INNER_STEPS, descend, start)
    estimate = mean + rest - pull / own
    distance, count = (jnp.sum(rest * pull, axis=1, keepdims=True), jnp.sum(~holes, 1, values.dtype, keepdims=True))
    weights = (FREEDOM + count) / (FREEDOM + distance * count.sum() / (distance.sum() + 1e-9)) * jnp.sign(count)
    error = jnp.sum(jnp.where(holes, 0, values - estimate) ** 2) / count.sum()
    return ((estimate, weights, jnp.maximum(1 / own - ridge, 0)), error, jnp.sqrt(jnp.mean((estimate - before) ** 2)))
