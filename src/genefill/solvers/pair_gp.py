"""A Gaussian process on the entries of a matrix, with one kernel for its rows and one for its columns.

Its constants were developed on the maps and arrays of docs/results.md, with other masks than are scored there.
"""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
import pandas as pd

from genefill import validation
from genefill.data.dataset import Problem
from genefill.data.fit import Fit
from genefill.numerics.iteration import numerics
from genefill.numerics.kernels import tempered
from genefill.numerics.scaling import Scaling
from genefill.solvers.base import REAL_VALUED, symmetrized
from genefill.solvers.prior_kernels import mean_of, prior_kernels
from genefill.support.options import Positive
from genefill.support.resources import require_memory

LINEAR_WEIGHT = 0.03
"""The kernel's weight on r, where that on r·|r| is 1. It gives weakly correlated genes some say."""
SELF_WEIGHT = 0.03
"""The kernel's weight on a gene with itself, for what the gene shares with no other."""
PRIOR_WEIGHT = 0.16
"""The kernel's weight on shared partners and terms."""
PRIOR_ENTRIES = 5
"""A line's mean square is shrunk as if this many more entries had shown it to be 1."""
NOISE = 0.28
"""Where the search for σ² starts."""
NOISE_FACTOR = 2
"""The search multiplies or divides σ² by this. It is coarse, since each move costs a fit."""
CG_STEPS = 15
"""Steps of conjugate gradients. Each costs two matrix products, so they stop short of the exact posterior."""
FIRST_CG_STEPS = 6
"""The first pass only fills the profiles that the kernels are taken from, and needs fewer."""
CG_GUARD = 1e-20
"""Keeps conjugate gradients from dividing by zero once no residual is left."""
BYTES_PER_KERNEL_ENTRY = 40
"""The memory that the long side's kernel takes, with the arrays that it is made from."""


@dataclass(frozen=True)
class PairGP:
    """Two entries covary as the product of how similar their rows are and how similar their columns are.

    The data are standardised. Each entry is then divided by the geometric mean of its row's and its column's
    root mean square, which gives Y. With r the correlation between two profiles, their outliers damped::

        cov(Y[i, j], Y[k, l]) = R[i, k]·C[j, l],  plus σ² for an entry with itself
        R, C ∝ r·|r| + 0.03·r + 0.03·I + 0.16·(the similarity of the genes' partners and terms)

    Through r·|r|, close neighbours count far more than in a linear model. The estimate is the posterior mean. It is
    found twice: the first fills the profiles from which the second takes its kernels.

    Args:
        noise: σ², the share of an entry's variance that is its own. ``None`` chooses it on held-out entries.
        networks: The names of the priors to use. ``None`` is all of them.

    Example:
        >>> import genefill
        >>> table = [[1, -1, 2, -2], [1, -1, float("nan"), -2], [-1, 1, -2, 2], [-1, 1, -2, 2]]
        >>> round(float(genefill.complete(table, solver="pair_gp", noise=0.1)[1, 2]))
        2

    It follows no one paper. Unlike an exact Gaussian process, it takes its kernels from the data that it fits, and
    stops after 6 steps of conjugate gradients in the first pass, and 15 in the second.
    """

    noise: Positive | None = None
    networks: tuple[str, ...] | None = None

    kinds = REAL_VALUED
    outputs = ("estimate",)
    priors = ("networks",)

    def fit(self, problem: Problem) -> Fit:
        needed = BYTES_PER_KERNEL_ENTRY * max(problem.shape) ** 2
        require_memory(needed, "a kernel between all genes", "keep fewer genes or samples")
        scaling = Scaling.overall(problem.values)
        similarity = prior_similarity(problem)

        def estimate_from(visible: Problem, noise: float) -> np.ndarray:
            values = scaling.standardize(visible.values).astype(np.float32)
            return scaling.restore(symmetrized(problem, two_passes(values, similarity, noise)))

        with numerics():
            if self.noise is not None:
                return Fit(estimate=estimate_from(problem, self.noise))
            training, holdout = validation.hold_out(problem, whole_genes=False)

            def fit_training(settings: Mapping[str, float], _best_so_far: Any) -> np.ndarray:
                return estimate_from(training, settings["noise"])

            choice = validation.search(fit_training, {"noise": NOISE}, {"noise": NOISE_FACTOR}, holdout)
            estimate = estimate_from(problem, choice.settings["noise"])
        return Fit(estimate=estimate, chosen=choice.settings, tuning=choice.path)


def prior_similarity(problem: Problem) -> tuple[Any, ...]:
    """What the priors add to each kernel: the rows' and the columns', or the one that a symmetric map has."""
    nothing = np.float32(0)

    def between(genes: pd.Index) -> Any:
        if not problem.priors:
            return nothing
        return PRIOR_WEIGHT * mean_of(prior_kernels(problem.priors, genes), "near")

    of_rows = between(problem.rows) if problem.kind == "interactions" else nothing
    if problem.symmetric:
        return (of_rows,)
    return of_rows, between(problem.columns)


def two_passes(values: np.ndarray, similarity: tuple[Any, ...], noise: float) -> np.ndarray:
    """The first posterior fills the profiles from which the second takes its kernels."""
    first = posterior(values, np.zeros_like(values), similarity, noise, FIRST_CG_STEPS)
    return posterior(values, first, similarity, noise)


def posterior(
    values: np.ndarray, guess: np.ndarray, similarity: tuple[Any, ...], noise: float, steps: int = CG_STEPS
) -> np.ndarray:
    """The posterior mean of standardised values.

    Args:
        guess: Fills the holes of the profiles that the kernels are taken from.
        similarity: What `prior_similarity` gave.
    """
    return np.asarray(_posterior(values, guess, similarity, np.float32(noise), np.int32(steps)))


@jax.jit
def _posterior(
    values: jax.Array, guess: jax.Array, similarity: tuple[jax.Array, ...], noise: jax.Array, steps: jax.Array
) -> jax.Array:
    observed = ~jnp.isnan(values)
    data = jnp.where(observed, values, 0)
    scale = _scale_of_lines(data, observed, axis=1) * _scale_of_lines(data, observed, axis=0)
    profiles = jnp.where(observed, values, guess) / scale
    row_kernel = _kernel(profiles, similarity[0])
    is_symmetric = len(similarity) == 1
    column_kernel = row_kernel if is_symmetric else _kernel(profiles.T, similarity[1])
    return scale * _conjugate_gradients(data / scale, observed, row_kernel, column_kernel, noise, steps)


def _scale_of_lines(data: jax.Array, observed: jax.Array, axis: int) -> jax.Array:
    """The root of each line's root mean square, so that a row's times a column's is their geometric mean."""
    squares = jnp.sum(data**2, axis, keepdims=True)
    counts = jnp.sum(observed, axis, dtype=data.dtype, keepdims=True)
    return ((squares + PRIOR_ENTRIES) / (counts + PRIOR_ENTRIES)) ** 0.25


def profile_kernel(profiles: Any, xp: Any) -> Any:
    """How alike the rows are. `xp` is NumPy, or `jax.numpy` inside jitted code."""
    unit_profiles = tempered(profiles, xp)
    r = unit_profiles @ unit_profiles.T
    return r * xp.abs(r) + LINEAR_WEIGHT * r


def _kernel(profiles: jax.Array, prior: jax.Array) -> jax.Array:
    """The kernel between the rows of `profiles`, scaled so that its diagonal is at most 1."""
    kernel = profile_kernel(profiles, jnp) + SELF_WEIGHT * jnp.eye(len(profiles), dtype=profiles.dtype) + prior
    return kernel / (1 + LINEAR_WEIGHT + SELF_WEIGHT + jnp.max(prior))


class _Descent(NamedTuple):
    estimate: jax.Array
    residual: jax.Array
    direction: jax.Array


def _conjugate_gradients(
    data: jax.Array,
    observed: jax.Array,
    row_kernel: jax.Array,
    column_kernel: jax.Array,
    noise: jax.Array,
    steps: jax.Array,
) -> jax.Array:
    """R·A·C, where A is zero in the holes and solves R·A·C + σ²·A = Y on the observed entries.

    R·A·C is the covariance of all entries times A, so that covariance is never built. Nor is A itself kept.
    """

    def cg_step(_: int, state: _Descent) -> _Descent:
        estimate_change = row_kernel @ state.direction @ column_kernel
        residual_change = jnp.where(observed, estimate_change, 0) + noise * state.direction
        squared_residual = jnp.sum(state.residual**2)
        step_size = squared_residual / (jnp.sum(state.direction * residual_change) + CG_GUARD)
        residual = state.residual - step_size * residual_change
        momentum = jnp.sum(residual**2) / (squared_residual + CG_GUARD)
        return _Descent(
            estimate=state.estimate + step_size * estimate_change,
            residual=residual,
            direction=residual + momentum * state.direction,
        )

    start = _Descent(estimate=jnp.zeros_like(data), residual=data, direction=data)
    return jax.lax.fori_loop(0, steps, cg_step, start).estimate
