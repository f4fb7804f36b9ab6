"""Expectation-maximisation for a heavy-tailed Gaussian over the short side of a matrix.

Its constants were developed on the maps and arrays of docs/results.md, with other masks than are scored there.
"""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import partial
from typing import NamedTuple

import jax
import jax.numpy as jnp
import numpy as np

from genefill import validation
from genefill.data.dataset import Problem
from genefill.data.fit import Fit
from genefill.data.layout import Turn
from genefill.numerics.iteration import Iterated, iterate, numerics
from genefill.numerics.scaling import Scaling
from genefill.solvers.base import REAL_VALUED, symmetrized
from genefill.support.options import Count, Positive

DEGREES_OF_FREEDOM = 4
"""Of Student's t. With few, genes that swing widely don't decide the covariance."""
CG_STEPS = 4
"""Steps of conjugate gradients in each E-step. A few do, since each E-step starts from the last one's result."""
SHRINKAGE_FACTOR = 2.5
"""The search multiplies or divides the shrinkage by this. It is coarse, since each move costs a fit."""
SHRINKAGE_LIMITS = (1e-4, 100)
"""The search stays between next to no shrinkage and a covariance that is next to diagonal."""
SMALLEST_RIDGE = 1e-5
"""Keeps the covariance of constant data invertible in float32."""
CG_GUARD = 1e-12
"""Keeps conjugate gradients from dividing by zero on a line that has no holes."""
DISTANCE_GUARD = 1e-9
"""Keeps the weights from dividing by zero when every line is at the mean."""


@dataclass(frozen=True)
class GaussianEM:
    """Each line along the long side (as a rule, each gene) is a draw from one multivariate Student's t.

    With x a line whose holes are filled, n its number of observed entries, and ν = 4::

        M-step:  μ, Σ = the mean and covariance of the lines, under the weights w
                 Λ = (Σ + γ·D)⁻¹,  where D is halfway between Σ's diagonal and that diagonal's mean
        E-step:  the holes of x minimise d = (x − μ)ᵀ Λ (x − μ)
                 w = (ν + n)/(ν + d),  with the d scaled to add up to the n

    The estimate of entry j is its mean given the line's other entries, xⱼ − (Λ(x − μ))ⱼ/Λⱼⱼ, so it never just
    repeats an observed one.

    Args:
        shrinkage: The weight γ that regularises the covariance. ``None`` chooses it on held-out entries.
        tolerance: Stop once the root mean square change of the standardised estimate is within this.
        max_steps: The most pairs of an M-step and an E-step, in each fit.

    Example:
        >>> import genefill
        >>> table = [[1, 2], [2, 4], [3, float("nan")], [4, 8], [5, 10]]
        >>> round(float(genefill.complete(table, solver="gaussian_em", shrinkage=0.01)[2, 1]))
        6

    It follows no one paper. Unlike exact EM, the holes' own variance enters Σ on its diagonal only, and the holes
    are found by a few steps of conjugate gradients, so that all lines share one inverse.
    """

    shrinkage: Positive | None = None
    tolerance: Positive = 5e-3
    max_steps: Count = 200

    kinds = REAL_VALUED
    outputs = ("estimate",)

    def fit(self, problem: Problem) -> Fit:
        scaling = Scaling.overall(problem.values)
        with numerics():
            if self.shrinkage is None:
                choice = self._tuned(problem, scaling)
                result = self._fit_standardized(problem, scaling, choice.settings["shrinkage"], guess=choice.fitted)
            else:
                choice = None
                result = self._fit_standardized(problem, scaling, self.shrinkage, guess=None)
        return Fit(
            estimate=scaling.restore(symmetrized(problem, result.state)),
            history=result.history,
            converged=result.converged,
            chosen=choice.settings if choice else {},
            tuning=choice.path if choice else None,
        )

    def _tuned(self, problem: Problem, scaling: Scaling) -> validation.Choice:
        training, holdout = validation.hold_out(problem, whole_genes=False)

        def fit_training(settings: Mapping[str, float], best_so_far: np.ndarray | None) -> np.ndarray:
            return self._fit_standardized(training, scaling, settings["shrinkage"], guess=best_so_far).state

        return validation.search(
            fit_training,
            {"shrinkage": usual_shrinkage(problem.shape)},
            {"shrinkage": SHRINKAGE_FACTOR},
            holdout,
            predict=lambda estimate: scaling.restore(holdout.predicted(estimate)),
            limits={"shrinkage": SHRINKAGE_LIMITS},
        )

    def _fit_standardized(
        self, problem: Problem, scaling: Scaling, shrinkage: float, guess: np.ndarray | None
    ) -> Iterated[np.ndarray]:
        values = scaling.standardize(problem.values).astype(np.float32)
        if guess is None:
            guess = np.zeros_like(values)
        return conditional_means(values, guess, shrinkage, self.tolerance, self.max_steps)


def usual_shrinkage(shape: tuple[int, ...]) -> float:
    """Where a search starts: the covariance's side over the number of lines that it is estimated from."""
    return min(shape) / max(shape)


def conditional_means(
    values: np.ndarray, guess: np.ndarray, shrinkage: float, tolerance: float, max_steps: int
) -> Iterated[np.ndarray]:
    """Each entry's mean given the rest of its line, for standardised values, starting from a guess at the holes."""
    turn = Turn.to_tall(values.shape)
    lines = turn(values)
    start = _State(
        estimate=turn(guess),
        weights=np.ones((lines.shape[0], 1), np.float32),
        hole_variance=np.zeros(lines.shape[1], np.float32),
    )
    step = partial(_step, jax.device_put(lines), np.float32(shrinkage))
    result = iterate(step, start, tolerance=tolerance, max_steps=max_steps)
    return Iterated(turn(np.asarray(result.state.estimate)), result.history, result.converged)


class _State(NamedTuple):
    estimate: jax.Array | np.ndarray
    weights: jax.Array | np.ndarray  # w, as a column
    hole_variance: jax.Array | np.ndarray  # for each column, that of an entry given the rest of its line


class _Gaussian(NamedTuple):
    mean: jax.Array  # μ
    precision: jax.Array  # Λ
    ridge: jax.Array  # γ·D


class _Descent(NamedTuple):
    """The state of conjugate gradients, with a row for each line."""

    centred: jax.Array  # x − μ
    gradient: jax.Array  # Λ(x − μ)
    direction: jax.Array
    gradient_norm: jax.Array  # squared, preconditioned and over the holes, as it was before the last step


@jax.jit
def _step(values: jax.Array, shrinkage: jax.Array, state: _State) -> tuple[_State, jax.Array, jax.Array]:
    """One M-step and one E-step. The objective is the mean squared error of the observed entries' estimates."""
    holes = jnp.isnan(values)
    filled = jnp.where(holes, state.estimate, values)
    gaussian = _fit_gaussian(filled, holes, shrinkage, state)
    descent = _descend_on_holes(filled - gaussian.mean, holes, gaussian.precision)

    diagonal = jnp.diag(gaussian.precision)
    observed_counts = jnp.sum(~holes, axis=1, dtype=values.dtype, keepdims=True)
    distances = jnp.sum(descent.centred * descent.gradient, axis=1, keepdims=True)
    next_state = _State(
        estimate=gaussian.mean + descent.centred - descent.gradient / diagonal,
        weights=_student_weights(distances, observed_counts),
        hole_variance=jnp.maximum(1 / diagonal - gaussian.ridge, 0),
    )
    error = jnp.sum(jnp.where(holes, 0, values - next_state.estimate) ** 2) / observed_counts.sum()
    change = jnp.sqrt(jnp.mean((next_state.estimate - state.estimate) ** 2))
    return next_state, error, change


def _fit_gaussian(filled: jax.Array, holes: jax.Array, shrinkage: jax.Array, state: _State) -> _Gaussian:
    weights = state.weights
    mean = jnp.sum(weights * filled, axis=0) / weights.sum()
    centred = filled - mean
    covariance = (weights * centred).T @ centred / weights.sum()
    variances = jnp.diag(covariance)
    ridge = shrinkage * (variances + variances.mean()) / 2 + SMALLEST_RIDGE
    # Filled holes vary less than the values that they stand for, so their own variance is added back.
    lost_variance = state.hole_variance * holes.mean(axis=0, dtype=filled.dtype)
    return _Gaussian(mean, jnp.linalg.inv(covariance + jnp.diag(ridge + lost_variance)), ridge)


def _descend_on_holes(centred: jax.Array, holes: jax.Array, precision: jax.Array) -> _Descent:
    """Move each line's holes toward its least d, by conjugate gradients with Λ's diagonal as the preconditioner."""
    diagonal = jnp.diag(precision)

    def cg_step(_: int, state: _Descent) -> _Descent:
        hole_gradient = jnp.where(holes, state.gradient, 0)
        gradient_norm = jnp.sum(hole_gradient**2 / diagonal, axis=1, keepdims=True)
        direction = gradient_norm / (state.gradient_norm + CG_GUARD) * state.direction - hole_gradient / diagonal
        gradient_change = direction @ precision
        curvature = jnp.sum(direction * gradient_change, axis=1, keepdims=True)
        step_size = gradient_norm / (curvature + CG_GUARD)
        return _Descent(
            centred=state.centred + step_size * direction,
            gradient=state.gradient + step_size * gradient_change,
            direction=direction,
            gradient_norm=gradient_norm,
        )

    start = _Descent(
        centred=centred,
        gradient=centred @ precision,
        direction=jnp.zeros_like(centred),
        gradient_norm=jnp.ones((len(centred), 1), centred.dtype),
    )
    return jax.lax.fori_loop(0, CG_STEPS, cg_step, start)


def _student_weights(distances: jax.Array, observed_counts: jax.Array) -> jax.Array:
    """Outlying lines count for less, and empty ones for nothing."""
    # Shrinkage shortens all distances, so they are scaled back to 1 per observed entry.
    scaled_distances = distances * observed_counts.sum() / (distances.sum() + DISTANCE_GUARD)
    weights = (DEGREES_OF_FREEDOM + observed_counts) / (DEGREES_OF_FREEDOM + scaled_distances)
    return jnp.where(observed_counts > 0, weights, 0)
