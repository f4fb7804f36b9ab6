"""McImpute: low-rank completion of single-cell counts, with every zero taken as missing."""

from dataclasses import dataclass
from functools import partial
from typing import Annotated, Any, Literal, NamedTuple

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
from genefill.data.layout import Turn
from genefill.numerics.iteration import Iterated, iterate, numerics
from genefill.numerics.spectral import leading, refine
from genefill.solvers.base import require_dense
from genefill.support.errors import Refusal
from genefill.support.options import Count, NonNegative
from genefill.support.progress import progress
from genefill.support.randomness import generator

MAJORISER = 1.1
"""The paper's a, the inverse of the step size. From the authors' program."""
COOLING = 0.7
"""λ starts at this share of the largest value, and falls by it at each stage. From the authors' program."""
STAGES = 26
"""In this many stages λ falls to 10⁻⁴ of its start, where the authors' program stops."""
STEPS_PER_STAGE = 20
"""The most steps at one λ. From the authors' program."""
TOLERANCE = 1e-4
"""On the objective's change, relative to the sum of its last two values. From the authors' program."""
EXACT_FIRST_STEPS = 3
"""The singular vectors turn fastest at the start, so these steps never reuse them."""

RANKS = (1, 2, 4, 8, 16, 32, 64)
"""The ranks that the factorisation tries in turn. They double, since each one costs a whole fit."""
FACTORIZATION_STEPS = 1000
"""The factorisation gives up after this many steps, if its misfit hasn't settled."""
NEGLIGIBLE_MISFIT = 1e-3
"""Lets an exact factorisation settle, whose misfit is only rounding error."""

DENSE_COPIES = 5
"""The arrays of the data's size that a step holds at once."""
GRAM_COPIES = 6
"""The square arrays along the short side that an eigendecomposition and its use hold at once."""
ALL_THREADS_ABOVE = 1000
"""With a longer short side, an eigendecomposition takes long enough to gain from every thread."""


@dataclass(frozen=True)
class McImpute:
    """Low-rank completion of log counts, in which every zero is a hole.

    Genes are filtered, cells are scaled to the median library size, and Y = log2(1 + counts). With P keeping Y's
    non-zero entries and a = 1.1, each step from X = 0 is::

        B = X + P(Y − X)/a
        X = max(S(B), 0)     nuclear: S lowers B's singular values by λ/2a, and λ cools from 0.7·max(Y)
        X = max(U·V, 0)      factorization: U·V is fitted to B by alternating least squares

    The estimate is X, brought back to each cell's counts.

    Args:
        variant: Which of the two ways to make X of B.
        rank: Of U·V. ``None`` chooses it on held-out entries.
        min_reads, min_cells: Genes that don't have this many reads in this many cells pass through unchanged.
        drift: The nuclear variant keeps B's singular vectors until the thresholds since add up to this share of
            its median singular value. 0 finds them anew at every step.

    Example:
        >>> import genefill
        >>> counts = [[9, 18, 4], [8, 0, 5], [10, 21, 4], [7, 15, 3]]
        >>> bool(genefill.complete(counts, kind="counts", solver="mcimpute")[1, 1] > 5)
        True

    Reference: Mongia, Sengupta and Majumdar, Front Genet 10, 2019. Its cooling schedule stops far from the
    optimum. That is what keeps silent genes near zero, so the schedule is kept.

    Unlike the paper, singular vectors come from a float32 Gram matrix, and are reused as `drift` allows.
    """

    variant: Literal["nuclear", "factorization"] = "nuclear"
    rank: Count | None = None
    min_reads: NonNegative = 3
    min_cells: Annotated[int, Field(ge=0)] = 3
    drift: NonNegative = 0.08

    kinds = ("counts",)
    outputs = ("estimate",)

    def fit(self, problem: Problem) -> Fit:
        kept = self._genes_to_impute(problem)
        counts = problem.values[:, kept]
        factors = size_factors(counts)
        logs = normalised(counts, factors)
        logs.data = np.log2(1 + logs.data)
        turn = Turn.to_wide(logs.shape)
        result, chosen = self._complete(turn(logs).toarray(order="C"), problem.seed)
        completed_logs = turn(np.asarray(result.state))

        def estimate_of(cells: np.ndarray) -> np.ndarray:
            block = problem.values[cells].toarray()
            block[:, kept] = (np.exp2(completed_logs[cells].clip(0)) - 1) * factors[cells]
            return block

        return Fit(
            estimate=Lazy(problem.shape, estimate_of),
            imputed_genes=kept,
            history=result.history,
            converged=result.converged,
            chosen=chosen,
            tables={"genes": pd.DataFrame({"gene": problem.columns, "imputed": kept})},
            diagnostics={"genes_imputed": int(kept.sum())},
            notes=_notes_on_filter(kept),
        )

    def _genes_to_impute(self, problem: Problem) -> np.ndarray:
        """Which genes pass the filter. Refuses if none does, or if they wouldn't fit in memory."""
        kept = expressed(problem.values, self.min_reads, self.min_cells)
        if not kept.any():
            raise Refusal(
                f"no gene has {self.min_reads:g} reads in {self.min_cells} cells; lower min_reads or min_cells"
            )
        shape = (problem.shape[0], int(kept.sum()))
        require_dense(shape, DENSE_COPIES + GRAM_COPIES * min(shape) / max(problem.shape))
        return kept

    def _complete(self, data: np.ndarray, seed: int) -> tuple[Iterated[Any], dict[str, int]]:
        """X for a wide Y, and the settings that were chosen on the way."""
        with numerics(all_threads=len(data) > ALL_THREADS_ABOVE):
            if self.variant == "nuclear":
                return _shrink_while_cooling(data, self.drift), {}
            if self.rank is not None:
                return _factorize(data, self.rank, seed), {}
            rank = _best_rank(data, seed)
            return _factorize(data, rank, seed), {"rank": rank}


def _notes_on_filter(kept: np.ndarray) -> tuple[str, ...]:
    dropped = int(np.sum(~kept))
    if not dropped:
        return ()
    return (f"{dropped:,} of {len(kept):,} genes are below the filter, and are unchanged",)


def _target_of(data: jax.Array, estimate: jax.Array | np.ndarray) -> jax.Array:
    """B = X + P(Y − X)/a."""
    return jnp.where(data > 0, estimate + (data - estimate) / MAJORISER, estimate)


@jax.jit
def _estimate_of(data: jax.Array, target: jax.Array) -> jax.Array:
    """The X that gave this B. Carrying B alone halves the memory that a step goes through."""
    return jnp.where(data > 0, data - (data - target) * (MAJORISER / (MAJORISER - 1)), target)


def _misfit(data: jax.Array, estimate: jax.Array) -> jax.Array:
    """‖P(Y − X)‖."""
    return jnp.linalg.norm(jnp.where(data > 0, data - estimate, 0))


class _Spectrum(NamedTuple):
    left: jax.Array  # the singular vectors, as columns
    values: jax.Array


class _ShrinkState(NamedTuple):
    target: jax.Array  # B
    objective: jax.Array
    steps: jax.Array
    settled: jax.Array


def _shrink_while_cooling(data: np.ndarray, drift: float) -> Iterated[jax.Array]:
    """The nuclear variant. Its history has the objective after each run of steps that shared singular vectors."""
    on_device = jax.device_put(data)
    target = jnp.asarray(data / np.float32(MAJORISER))
    objective = float(np.linalg.norm(data))
    history: list[float] = []
    # Each step moves a singular value by about the threshold. This is how much further they may move
    # before the singular vectors are found anew.
    drift_left = 0.0
    penalties = COOLING ** np.arange(1, STAGES + 1) * data.max()
    for penalty in progress(penalties, "cooling", STAGES):
        threshold = np.float32(penalty / (2 * MAJORISER))
        steps_left = STEPS_PER_STAGE
        while steps_left:
            if drift_left < threshold:
                spectrum = _spectrum(target)
                may_reuse = len(history) >= EXACT_FIRST_STEPS
                drift_left = drift * float(np.median(spectrum.values)) if may_reuse else 0.0
            max_steps = np.int32(np.clip(drift_left // threshold, 1, steps_left))
            shrinker = _shrinker(spectrum, threshold)
            state = _shrink(target, on_device, shrinker, np.float32(penalty), np.float32(objective), max_steps)
            target = state.target
            objective = float(state.objective)
            history.append(objective)
            drift_left -= int(state.steps) * float(threshold)
            steps_left -= int(state.steps)
            if state.settled:
                break
    return Iterated(_estimate_of(on_device, target), np.array(history), converged=True)


@jax.jit
def _spectrum(target: jax.Array) -> _Spectrum:
    eigenvectors, eigenvalues = jax.lax.linalg.eigh(target @ target.T, symmetrize_input=False)
    return _Spectrum(eigenvectors, jnp.sqrt(jnp.maximum(eigenvalues, 0)))


@jax.jit
def _shrinker(spectrum: _Spectrum, threshold: jax.Array) -> jax.Array:
    """The matrix that B is multiplied by to soft-threshold its singular values."""
    shares_kept = 1 - threshold / jnp.maximum(spectrum.values, threshold)
    return (spectrum.left * shares_kept) @ spectrum.left.T


@partial(jax.jit, donate_argnames="target")
def _shrink(
    target: jax.Array, data: jax.Array, shrinker: jax.Array, penalty: jax.Array, objective: jax.Array, max_steps: int
) -> _ShrinkState:
    """Step with one shrinker until the objective, ‖P(Y − X)‖ + λ·ΣX, settles or the steps run out."""

    def step(state: _ShrinkState) -> _ShrinkState:
        target = _target_of(data, jnp.maximum(shrinker @ state.target, 0))
        estimate = _estimate_of(data, target)
        objective = _misfit(data, estimate) + penalty * estimate.sum()
        settled = jnp.abs(objective - state.objective) < TOLERANCE * (objective + state.objective)
        return _ShrinkState(target, objective, state.steps + 1, settled)

    def goes_on(state: _ShrinkState) -> jax.Array:
        return (state.steps < max_steps) & ~state.settled

    start = _ShrinkState(target, objective, steps=jnp.int32(0), settled=jnp.bool(False))
    return jax.lax.while_loop(goes_on, step, start)


class _FactorState(NamedTuple):
    estimate: jax.Array | np.ndarray  # X
    right: jax.Array | np.ndarray  # V
    misfit: jax.Array | np.floating


def _factorize(data: np.ndarray, rank: int, seed: int) -> Iterated[Any]:
    """The factorisation variant. V starts from Y's leading right singular vectors."""
    _, right = leading(data, min(rank, len(data)), generator(seed, "mcimpute"))
    # This misfit is twice that of X = 0, so the first step can't look settled.
    start = _FactorState(np.zeros_like(data), right, misfit=np.float32(2 * np.linalg.norm(data)))
    step = partial(_alternate, jax.device_put(data))
    result = iterate(step, start, tolerance=TOLERANCE, max_steps=FACTORIZATION_STEPS)
    return Iterated(result.state.estimate, result.history, result.converged)


@jax.jit
def _alternate(data: jax.Array, state: _FactorState) -> tuple[_FactorState, jax.Array, jax.Array]:
    """Solving for U and then for V is one step of subspace iteration."""
    triplets = refine(_target_of(data, state.estimate), state.right)
    estimate = jnp.maximum(triplets.matrix(triplets.values), 0)
    misfit = _misfit(data, estimate)
    change = jnp.abs(state.misfit - misfit) / (state.misfit + misfit + NEGLIGIBLE_MISFIT)
    return _FactorState(estimate, triplets.right, misfit), misfit, change


def _best_rank(data: np.ndarray, seed: int) -> int:
    """The last rank that lowers the error on held-out entries of Y."""
    logs = Problem(
        values=sparse.csr_array(data),
        rows=pd.RangeIndex(data.shape[0]),
        columns=pd.RangeIndex(data.shape[1]),
        kind="counts",
        seed=seed,
    )
    training, holdout = validation.hold_out(logs)
    if not len(holdout):
        return 1
    visible = training.values.toarray()
    ranks = [rank for rank in RANKS if rank <= len(data)]
    candidates = (({"rank": rank}, np.asarray(_factorize(visible, rank, seed).state)) for rank in ranks)
    return validation.choose(candidates, holdout, patience=1).settings["rank"]
