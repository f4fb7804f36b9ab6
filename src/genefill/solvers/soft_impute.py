"""Soft-Impute: matrix completion under a nuclear-norm penalty."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache
from typing import NamedTuple

import jax
import jax.numpy as jnp
import numpy as np

from genefill import validation
from genefill.data.dataset import Problem
from genefill.data.fit import Fit
from genefill.missingness import Holdout
from genefill.numerics.iteration import Iterated, iterate, numerics
from genefill.numerics.spectral import refine, widened
from genefill.solvers.base import REAL_VALUED, symmetrized
from genefill.solvers.baselines.controls import additive_fit
from genefill.support.options import Count, Positive
from genefill.support.randomness import generator

FIRST_WIDTH = 128
"""The number of singular vectors followed at first. It grows by half when the rank comes near it."""
PATH_FACTOR, PATH_STEPS, PATH_TOLERANCE = 0.9, 90, 2e-2
SINGLE_PRECISION_RANGE = 300
"""float32 serves while the data's norm is within this many times the penalty."""


@dataclass(frozen=True)
class SoftImpute:
    """Nuclear-norm matrix completion.

    Minimises ``½‖P(X − Z)‖² + penalty·‖Z‖*``, where P keeps the observed entries.

    Args:
        penalty: The paper's λ, in the data's units. ``None`` chooses it on held-out entries.
        center: Take the `mean` control's estimate out of X first. Without it, as in the paper and in R,
            thinly measured genes are filled toward 0.
        tolerance: On the optimality condition, relative to the penalty. ``None`` is 5e-3, which leaves the
            objective about 2e-5 from its minimum, or less for a small matrix, where steps are cheap.
        max_rank: A cap, for speed. If the optimum's rank is higher, the result is no longer that optimum.

    Example:
        >>> import genefill
        >>> table = [[1, 2, 3], [2, 4, 6], [3, 6, float("nan")], [4, 8, 12]]
        >>> round(float(genefill.complete(table, solver="soft_impute", penalty=0.01, center=False)[2, 2]), 1)
        9.0

    Reference: Mazumder, Hastie and Tibshirani, JMLR 11, 2010; Wang, Wang, Yang and Deng, Methods, 2014.
    Unlike the papers, steps have momentum and follow only the singular vectors that matter, and the path
    stops once the held-out error has turned upward.
    """

    penalty: Positive | None = None
    center: bool = True
    tolerance: Positive | None = None
    max_steps: Count = 5000
    max_rank: Count | None = None

    kinds = REAL_VALUED
    outputs = ("estimate",)

    def fit(self, problem: Problem) -> Fit:
        with numerics():
            completion = _Completion(problem, self.center, self.max_rank)
            if self.penalty is None:
                choice = self.tuned(*validation.hold_out(problem, whole_genes=False))
                penalty, tables = choice.settings["penalty"], {"validation": choice.path}
                start = completion.taken_over(*choice.fitted)
            else:
                penalty, tables = self.penalty, {}
                start = completion.approach(penalty)
            tolerance = self.tolerance or float(np.clip(4e-8 * problem.values.size, 1e-4, 5e-3))
            state, history, converged = completion.minimize(start, penalty, tolerance, self.max_steps)
            return Fit(
                estimate=completion.estimate(state),
                history=history * completion.scale**2,
                converged=converged,
                chosen={"penalty": penalty} if self.penalty is None else {},
                tables=tables,
                diagnostics={"rank": completion.rank(state, penalty)},
            )

    def tuned(self, training: Problem, holdout: Holdout) -> validation.Choice:
        completion = _Completion(training, self.center, self.max_rank)
        return validation.choose(
            (({"penalty": penalty}, (completion, state)) for penalty, state in completion.path()),
            holdout,
            predict=lambda fitted: completion.entries(fitted[1], holdout.rows, holdout.columns),
            patience=2,
        )


class _State(NamedTuple):
    current: jax.Array | np.ndarray
    previous: jax.Array | np.ndarray
    right: jax.Array | np.ndarray
    values: jax.Array | np.ndarray
    streak: jax.Array | np.ndarray  # steps since the momentum was last reset


@jax.jit
def _step(data: jax.Array, penalty: jax.Array, state: _State) -> tuple[_State, jax.Array, jax.Array]:
    """One accelerated proximal step: fill the holes from the estimate, and shrink the singular values."""
    holes = jnp.isnan(data)
    ahead = state.current + state.streak / (state.streak + 3) * (state.current - state.previous)
    triplets = refine(jnp.where(holes, ahead, data), state.right)
    shrunk = jnp.maximum(triplets.values - penalty, 0)
    estimate = triplets.matrix(shrunk)

    objective = jnp.sum(jnp.where(holes, 0, data - estimate) ** 2) / 2 + penalty * shrunk.sum()
    move = estimate - ahead
    # The move is a subgradient's size, and the penalty's own part of that has norm penalty·√rank.
    residual = jnp.sqrt(jnp.sum(move**2) / jnp.maximum(jnp.sum(shrunk > 0), 1)) / penalty
    # An estimate of 0 doesn't move, but may only stand once the largest singular value has been found.
    unsettled = jnp.where(shrunk[0] > 0, 0, jnp.abs(triplets.values[0] - state.values[0]) / penalty)
    overshot = jnp.sum(move * (estimate - state.current)) < 0
    streak = jnp.where(overshot, 0, state.streak + 1)
    return (_State(estimate, state.current, triplets.right, triplets.values, streak), objective, residual + unsettled)


class _Completion:
    """A problem centred, scaled to at most 1 and laid wide, and Soft-Impute's iterations on it."""

    def __init__(self, problem: Problem, center: bool, max_rank: int | None) -> None:
        self.problem, self.widest = problem, min(max_rank or problem.shape[0], *problem.shape)
        self.rng = generator(problem.seed, "soft_impute")
        self.tall = problem.shape[0] > problem.shape[1]
        self.center = additive_fit(problem) if center else np.broadcast_to(0.0, problem.shape)
        data = problem.values - self.center
        self.scale = float(max(np.fmax.reduce(data, None), -np.fmin.reduce(data, None))) or 1.0
        data /= self.scale
        self.data = wide = data.T if self.tall else data
        self.on_device = cache(lambda dtype: jax.device_put(np.ascontiguousarray(wide, dtype)))
        self.norm = float(np.linalg.norm(data[problem.observed])) * self.scale

    def origin(self) -> _State:
        zeros = np.zeros(self.data.shape, np.float32)
        empty = _State(zeros, zeros, zeros[:0], zeros[0, :0], np.zeros((), np.float32))
        return self._widened(empty, FIRST_WIDTH)

    def approach(self, penalty: float) -> _State:
        """A start for a penalty. Steps are as short as it is small, so a small one is reached in stages."""
        state, stage = self.origin(), self.norm / 100
        while stage > 2 * penalty:
            state, stage = self.minimize(state, stage, 5 * PATH_TOLERANCE, 100).state, stage / 3
        return state

    def path(self) -> Iterator[tuple[float, _State]]:
        """Solutions for falling penalties from the second singular value, each started from the last."""
        top = self.norm or 1.0
        state = self.minimize(self.origin(), top, PATH_TOLERANCE, 2).state
        values = np.asarray(state.values, np.float64)[:2] * self.scale
        first = max(values[-1], values[0] / 100) or top
        before = np.asarray(state.current)
        for penalty in first * PATH_FACTOR ** np.arange(PATH_STEPS):
            # The solution is near linear in the penalty, so carrying on straight often leaves one step to do.
            last = np.asarray(state.current)
            start = state._replace(current=last + PATH_FACTOR * (last - before))
            state = self.minimize(start, penalty, PATH_TOLERANCE, 100).state
            before = last if last.any() else np.asarray(state.current)
            yield float(penalty), state

    def taken_over(self, other: "_Completion", state: _State) -> _State:
        """A solution on fewer entries as a start on these."""
        return state._replace(current=np.asarray(state.current) * (other.scale / self.scale))

    def minimize(self, start: _State, penalty: float, tolerance: float, max_steps: int) -> Iterated[_State]:
        dtype = np.float32 if self.norm <= SINGLE_PRECISION_RANGE * penalty else np.float64
        data, threshold = self.on_device(dtype), np.asarray(min(penalty / self.scale, 1e30), dtype)

        def step(state: _State) -> tuple[_State, jax.Array, jax.Array | float]:
            state, objective, residual = _step(data, threshold, state)
            width = len(state.right)
            if width < self.widest and self.rank(state, penalty) > 0.92 * width:
                return self._widened(state, width + width // 2), objective, np.inf
            return state, objective, residual

        start = start._replace(streak=np.zeros(()))
        start = _State(*(part if part.dtype == dtype else np.asarray(part, dtype) for part in start))
        return iterate(step, start, tolerance=tolerance, max_steps=max_steps)

    def _widened(self, state: _State, width: int) -> _State:
        # Following all vectors takes fewer products, so it pays before the width gets there.
        width = min(width if width < 0.7 * len(self.data) else len(self.data), self.widest)
        values = np.pad(np.asarray(state.values), (0, width - len(state.values)))
        return state._replace(right=widened(state.right, width, self.rng), values=values)

    def rank(self, state: _State, penalty: float) -> int:
        return int(np.count_nonzero(np.asarray(state.values) > penalty / self.scale))

    def _low_rank(self, state: _State) -> np.ndarray:
        return np.asarray(state.current).T if self.tall else np.asarray(state.current)

    def entries(self, state: _State, rows: np.ndarray, columns: np.ndarray) -> np.ndarray:
        return self.center[rows, columns] + self.scale * self._low_rank(state)[rows, columns].astype(float)

    def estimate(self, state: _State) -> np.ndarray:
        return self.center + self.scale * symmetrized(self.problem, self._low_rank(state))
