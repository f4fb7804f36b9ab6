"""McImpute: low-rank completion of single-cell counts, with every zero taken as missing."""

from dataclasses import dataclass
from functools import partial
from typing import Annotated, Any, Literal

import jax
import jax.numpy as jnp
import numpy as np
import pandas as pd
from pydantic import Field
from scipy import sparse

from genefill import validation
from genefill.data.blocks import Lazy
from genefill.data.counts import expressed, normalised, size_factors
from genefill.data.dataset import Problem
from genefill.data.fit import Fit
from genefill.numerics.iteration import Iterated, iterate, numerics
from genefill.numerics.spectral import leading, refine
from genefill.solvers.base import require_dense
from genefill.support.errors import Refusal
from genefill.support.options import Count, NonNegative
from genefill.support.progress import progress
from genefill.support.randomness import generator

MAJORISER, COOLING, STAGES, STAGE_STEPS, TOLERANCE = 1.1, 0.7, 26, 20, 1e-4
"""From the authors' program. In 26 stages λ falls to 10⁻⁴ of its start."""
RANKS, FACTORIZATION_STEPS = (1, 2, 4, 8, 16, 32, 64), 1000


@dataclass(frozen=True)
class McImpute:
    """Filter genes, scale cells to the median library size, take Y = log2(1 + x), complete it, and go back.

    From X = 0, both variants repeat ``B = X + P(Y − X)/1.1``, make X of B, and clip its negatives. `nuclear`
    shrinks B's singular values by λ/2.2 as λ cools; `factorization` fits B by alternating least squares.

    Args:
        rank: Of the factorisation. ``None`` chooses it on held-out entries.
        min_reads, min_cells: Genes that don't have this many reads in this many cells pass through unchanged.
        drift: The nuclear variant keeps B's singular vectors until the thresholds since add up to this share of
            its median singular value. 0 finds them anew at every step.

    Example:
        >>> import genefill
        >>> counts = [[9, 18, 4], [8, 0, 5], [10, 21, 4], [7, 15, 3]]
        >>> bool(genefill.complete(counts, kind="counts", solver="mcimpute")[1, 1] > 5)
        True

    Reference: Mongia, Sengupta and Majumdar, Front Genet 10, 2019. The cooling schedule stops far from the
    optimum, which is what keeps silent genes near zero. Singular vectors come from a float32 Gram matrix.
    """

    variant: Literal["nuclear", "factorization"] = "nuclear"
    rank: Count | None = None
    min_reads: NonNegative = 3
    min_cells: Annotated[int, Field(ge=0)] = 3
    drift: NonNegative = 0.08

    kinds = ("counts",)
    outputs = ("estimate",)

    def fit(self, problem: Problem) -> Fit:
        kept = expressed(problem.values, self.min_reads, self.min_cells)
        if not kept.any():
            raise Refusal(
                f"no gene has {self.min_reads:g} reads in {self.min_cells} cells; lower min_reads or min_cells"
            )
        require_dense(
            (problem.shape[0], int(kept.sum())), 5 + 6 * min(problem.shape[0], kept.sum()) / max(problem.shape)
        )
        counts = problem.values[:, kept]
        factors, tall = size_factors(counts), counts.shape[0] > counts.shape[1]
        logs = normalised(counts, factors)
        logs.data = np.log2(1 + logs.data)
        chosen, wide = {}, (logs.T if tall else logs).toarray(order="C")
        with numerics(all_threads=len(wide) > 1000):
            if self.variant == "nuclear":
                found = _cooled(wide, self.drift)
            else:
                chosen = {} if self.rank else {"rank": _best_rank(wide, problem.seed)}
                found = _factorized(wide, self.rank or chosen["rank"], problem.seed)
        completed = np.asarray(found.state).T if tall else np.asarray(found.state)

        def rows(cells: np.ndarray) -> np.ndarray:
            block = problem.values[cells].toarray()
            block[:, kept] = (np.exp2(completed[cells].clip(0)) - 1) * factors[cells]
            return block

        dropped = int(np.sum(~kept))
        return Fit(
            estimate=Lazy(problem.shape, rows),
            history=found.history,
            converged=found.converged,
            chosen=chosen,
            tables={"genes": pd.DataFrame({"gene": problem.columns, "imputed": kept})},
            diagnostics={"genes_imputed": len(kept) - dropped},
            notes=(f"{dropped:,} of {len(kept):,} genes are below the filter, and are unchanged",) * bool(dropped),
        )


def _majorised(data: jax.Array, estimate: jax.Array) -> jax.Array:
    return jnp.where(data > 0, estimate + (data - estimate) / MAJORISER, estimate)


def _misfit(data: jax.Array, estimate: jax.Array) -> jax.Array:
    return jnp.linalg.norm(jnp.where(data > 0, data - estimate, 0))


@jax.jit
def _spectrum(target: jax.Array) -> tuple[jax.Array, jax.Array]:
    vectors, squares = jax.lax.linalg.eigh(target @ target.T, symmetrize_input=False)
    return vectors, jnp.sqrt(jnp.maximum(squares, 0))


@jax.jit
def _shrinker(vectors: jax.Array, values: jax.Array, threshold: jax.Array) -> jax.Array:
    """What B is multiplied by to soft-threshold its singular values."""
    return (vectors * (1 - threshold / jnp.maximum(values, threshold))) @ vectors.T


def _estimate(data: jax.Array, target: jax.Array) -> jax.Array:
    """The X that gave this B. Carrying B alone halves the memory that a step goes through."""
    return jnp.where(data > 0, data - (data - target) * (MAJORISER / (MAJORISER - 1)), target)


@partial(jax.jit, donate_argnums=0)
def _shrink(target: jax.Array, data: jax.Array, shrinker: jax.Array, plan: jax.Array) -> tuple[jax.Array, ...]:
    """Steps until the objective settles, or the plan's limit. Gives B, the objective, and how it ended."""
    penalty, objective, limit = plan

    def step(state: tuple[jax.Array, ...]) -> tuple[jax.Array, ...]:
        target, before, steps, _ = state
        target = _majorised(data, jnp.maximum(shrinker @ target, 0))
        estimate = _estimate(data, target)
        after = _misfit(data, estimate) + penalty * estimate.sum()
        return target, after, steps + 1, jnp.abs(after - before) < TOLERANCE * (after + before)

    start = (target, objective, jnp.int32(0), jnp.bool(False))
    return jax.lax.while_loop(lambda state: (state[2] < limit) & ~state[3], step, start)


def _cooled(data: np.ndarray, drift: float) -> Iterated[jax.Array]:
    on_device, target = jax.device_put(data), jnp.asarray(data / np.float32(MAJORISER))
    history, slack = [float(np.linalg.norm(data))], 0.0
    for penalty in progress(COOLING ** np.arange(1, STAGES + 1) * data.max(), "cooling", STAGES):
        left, threshold = STAGE_STEPS, np.float32(penalty / (2 * MAJORISER))
        while left:
            if slack < threshold:  # a step moves each singular value by about the threshold
                vectors, values = _spectrum(target)
                slack = drift * float(np.median(values)) * (len(history) > 3)
            plan = np.array([penalty, history[-1], np.clip(slack // threshold, 1, left)], np.float32)
            target, objective, steps, settled = _shrink(target, on_device, _shrinker(vectors, values, threshold), plan)
            history.append(float(objective))
            slack, left = slack - int(steps) * float(threshold), 0 if settled else left - int(steps)
    return Iterated(jax.jit(_estimate)(on_device, target), np.array(history[1:]), True)


@jax.jit
def _alternate(data: jax.Array, state: tuple[jax.Array, ...]) -> tuple[tuple[jax.Array, ...], jax.Array, jax.Array]:
    """Solving for U and then for V is one step of subspace iteration."""
    estimate, right, before = state
    triplets = refine(_majorised(data, estimate), right)
    estimate = jnp.maximum(triplets.matrix(triplets.values), 0)
    misfit = _misfit(data, estimate)
    return (estimate, triplets.right, misfit), misfit, jnp.abs(before - misfit) / (before + misfit + 1e-3)


def _factorized(data: np.ndarray, rank: int, seed: int) -> Iterated[Any]:
    right = leading(data, min(rank, len(data)), generator(seed, "mcimpute"))[1]
    start = (np.zeros_like(data), right, np.float32(2 * np.linalg.norm(data)))
    found = iterate(
        partial(_alternate, jax.device_put(data)), start, tolerance=TOLERANCE, max_steps=FACTORIZATION_STEPS
    )
    return Iterated(found.state[0], found.history, found.converged)


def _best_rank(data: np.ndarray, seed: int) -> int:
    rows, columns = map(pd.RangeIndex, data.shape)
    logs = Problem(values=sparse.csr_array(data), rows=rows, columns=columns, kind="counts", seed=seed)
    training, holdout = validation.hold_out(logs)
    if not len(holdout):
        return 1
    visible = training.values.toarray()
    fits = (({"rank": rank}, np.asarray(_factorized(visible, rank, seed).state)) for rank in RANKS if rank <= len(data))
    return validation.choose(fits, holdout, patience=1).settings["rank"]
