"""A Gaussian process on the entries of a matrix, with one kernel for its rows and one for its columns."""

from dataclasses import dataclass
from functools import partial
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np

from genefill import validation
from genefill.data.dataset import Problem
from genefill.data.fit import Fit
from genefill.numerics.iteration import numerics
from genefill.numerics.kernels import tempered
from genefill.solvers.base import REAL_VALUED, symmetrized
from genefill.solvers.prior_kernels import mean_of, prior_kernels
from genefill.support.options import Positive
from genefill.support.resources import require_memory

LINEAR, OWN, PRIOR = 0.03, 0.03, 0.16
"""The kernel's weights on r, on a gene with itself, and on its priors, where that on r·|r| is 1."""
NOISE, STEPS = 0.28, 15


@dataclass(frozen=True)
class PairGP:
    """Two entries covary as the product of how alike their rows are and how alike their columns are.

    Likeness is mostly r·|r| between profiles, so close neighbours count far more than in a linear model, plus
    shared partners and terms. Each gene has its own scale. The posterior mean is found by conjugate gradients,
    twice: the first fills the profiles from which the second takes its kernel.

    Args:
        noise: The share of an entry's variance that is its own. ``None`` chooses it on held-out entries.
        networks: The names of the priors to use. ``None`` is all of them.
    """

    noise: Positive | None = None
    networks: tuple[str, ...] | None = None

    kinds = REAL_VALUED
    outputs = ("estimate",)
    priors = ("networks",)

    def fit(self, problem: Problem) -> Fit:
        require_memory(40 * max(problem.shape) ** 2, "a kernel between all genes", "use solver=auto")
        seen = problem.values[problem.observed]
        mean, scale = seen.mean(), seen.std() or 1.0
        known = known_likeness(problem)

        def fitted(visible: Problem, noise: float) -> np.ndarray:
            values = ((visible.values - mean) / scale).astype(np.float32)
            estimate = posterior(values, posterior(values, np.zeros_like(values), known, noise), known, noise)
            return mean + scale * symmetrized(problem, estimate)

        with numerics():
            if self.noise:
                return Fit(estimate=fitted(problem, self.noise))
            training, holdout = validation.hold_out(problem, whole_genes=False)
            choice = validation.search(
                lambda at, _: fitted(training, at["noise"]), {"noise": NOISE}, {"noise": 2}, holdout
            )
            estimate = fitted(problem, choice.settings["noise"])
        return Fit(estimate=estimate, chosen=choice.settings, tables={"validation": choice.path})


def known_likeness(problem: Problem) -> tuple[Any, ...]:
    """What the priors add to the kernel of the rows, and then of the columns unless those are the rows."""
    axes = [problem.rows] if problem.symmetric else [problem.rows, problem.columns]
    has_genes = [problem.kind == "interactions", True]
    return tuple(
        PRIOR * mean_of(prior_kernels(problem.priors, labels), "near") if problem.priors and genes else np.float32(0)
        for labels, genes in zip(axes, has_genes, strict=False)
    )


def posterior(values: np.ndarray, guess: np.ndarray, known: tuple[Any, ...], noise: float) -> np.ndarray:
    """For standardised values, with kernels from the profiles as `guess` fills them."""
    return np.asarray(_posterior(values, guess, known, np.float32(noise)))


@jax.jit
def _posterior(values: jax.Array, guess: jax.Array, known: tuple[jax.Array, ...], noise: jax.Array) -> jax.Array:
    seen = ~jnp.isnan(values)
    data = jnp.where(seen, values, 0)
    rows, columns = (
        ((jnp.sum(data**2, axis, keepdims=True) + 5) / (jnp.sum(seen, axis, data.dtype, keepdims=True) + 5)) ** 0.25
        for axis in (1, 0)
    )
    scale = rows * columns
    profiles = jnp.where(seen, values, guess) / scale
    kernels = list(map(_kernel, (profiles, profiles.T), known))
    spread = partial(lambda left, right, weights: left @ weights @ right, kernels[0], kernels[-1])

    def step(_: int, state: tuple[jax.Array, ...]) -> tuple[jax.Array, ...]:
        estimate, residual, direction = state
        moved = spread(direction)
        image, before = seen * moved + noise * direction, jnp.sum(residual**2)
        length = before / (jnp.sum(direction * image) + 1e-20)
        residual -= length * image
        return (estimate + length * moved, residual, residual + jnp.sum(residual**2) / (before + 1e-20) * direction)

    return scale * jax.lax.fori_loop(0, STEPS, step, (jnp.zeros_like(data), data / scale, data / scale))[0]


def _kernel(profiles: jax.Array, known: jax.Array) -> jax.Array:
    unit = tempered(profiles, jnp)
    r = unit @ unit.T
    return (r * jnp.abs(r) + LINEAR * r + OWN * jnp.eye(len(r), dtype=r.dtype) + known) / (
        1 + LINEAR + OWN + jnp.max(known)
    )
