"""Soft-Impute: matrix completion under a nuclear-norm penalty."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np

from genefill import validation
from genefill.data.dataset import Problem
from genefill.data.fit import Fit
from genefill.data.layout import Turn
from genefill.missingness import Holdout
from genefill.numerics.iteration import Iterated, iterate, numerics
from genefill.numerics.scaling import Scaling
from genefill.numerics.spectral import refine, widened
from genefill.solvers.base import REAL_VALUED, symmetrized
from genefill.solvers.baselines.controls import additive_fit
from genefill.solvers.wrappers.log_counts import fit_on_log_counts
from genefill.support.options import Count, Positive
from genefill.support.randomness import generator

FIRST_WIDTH = 128
"""The number of singular vectors followed at first. It grows by half when the rank comes near it."""
NARROW_WIDTH = 80
"""For a given penalty, a matrix of middling size starts with this many, since its rank is often lower."""
NARROW_SIDES = range(256, 400)
"""The short sides of that size. A smaller matrix would save less than compiling a second width might cost."""
WIDEN_AT = 0.92
"""The rank is near the width at this share of it. The spare vectors show that no larger singular value is missed."""
FOLLOW_ALL_AT = 0.7
"""From this share of the singular vectors on, all are followed, since that takes fewer products."""

LOOSEST_TOLERANCE = 5e-3
"""The default for a large matrix. It leaves the objective about 2e-5 from its minimum."""
TOLERANCE_PER_ENTRY = 4e-8
"""A smaller matrix's steps are cheap, so its default tolerance falls with its size."""
TIGHTEST_TOLERANCE = 1e-4
"""The default falls no further, to stay above the rounding errors of float32."""

PATH_FACTOR = 0.9
"""Each penalty of the path is this share of the last, as in Wang et al."""
PATH_LENGTH = 90
"""The most penalties on the path. The last is under 10⁻⁴ of the first."""
PATH_TOLERANCE = 6e-2
"""Loose, so that most penalties take one step. The path's solutions only have to rank the penalties. On maps, arrays
and generated screens a tolerance thirty times tighter chose no better ones."""
PATH_PATIENCE = 2
"""The path ends after this many penalties in a row that don't lower the held-out error."""
STAGE_FACTOR = 3
"""A given penalty is approached in stages, each with a penalty this many times smaller than the last."""
STAGE_TOLERANCE = 0.1
"""Looser than the path's, since a stage only gives the next one its start."""
STEPS_PER_PENALTY = 100
"""The most steps for each penalty of the path, and for each stage."""
EASY_RANGE = 100
"""A penalty within this factor of the data's size takes few steps from zero, so none starts out smaller."""

SINGLE_PRECISION_RANGE = 300
"""float32 serves while the data's norm is within this many times the penalty."""
LARGEST_THRESHOLD = 1e30
"""A larger one might overflow float32, and this one already gives an estimate of zero."""


@dataclass(frozen=True)
class SoftImpute:
    """Nuclear-norm matrix completion.

    With P keeping the observed entries of X, and ‖Z‖* the sum of Z's singular values::

        minimise  ½‖P(X − Z)‖² + λ‖Z‖*
        by        Z ← S_λ(P(X) + Z − P(Z)),   where S_λ lowers each singular value by λ, down to 0

    On counts, X is their normalised logarithms, in which each zero is a hole.

    Args:
        penalty: The penalty λ, in the data's units. A larger one gives a lower rank.
            ``None`` chooses it on held-out entries, along a falling path.
        center: Take the `mean` control's estimate out of X first. Without it, as in the paper and in R,
            thinly measured genes are filled toward 0.
        tolerance: On the optimality condition, relative to the penalty. ``None`` is 5e-3, which leaves the
            objective about 2e-5 from its minimum, or less for a small matrix, where steps are cheap.
        max_steps: The most steps of the final fit.
        max_rank: A cap on the rank, for speed. If the optimum's rank is higher, the result is no longer that optimum.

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

    kinds = (*REAL_VALUED, "counts")
    outputs = ("estimate",)

    def fit(self, problem: Problem) -> Fit:
        if problem.kind == "counts":
            return fit_on_log_counts(self.fit, problem)
        with numerics():
            completion = _Completion(problem, self.center, self.max_rank)
            if self.penalty is None:
                training, holdout = validation.hold_out(problem, whole_genes=False)
                choice = self.tuned(training, holdout)
                penalty = choice.settings["penalty"]
                start = completion.warm_start_from(choice.fitted)
            else:
                choice = None
                penalty = self.penalty
                start = completion.start_for(penalty)
            result = completion.minimize(start, penalty, self._tolerance_for(problem), self.max_steps)
            return Fit(
                estimate=completion.estimate(result.state),
                history=result.history * completion.scaling.spread**2,
                converged=result.converged,
                chosen=choice.settings if choice else {},
                tuning=choice.path if choice else None,
                diagnostics={"rank": completion.rank(result.state, penalty)},
            )

    def tuned(self, training: Problem, holdout: Holdout) -> validation.Choice:
        """The penalty on the path whose fit to `training` best predicts `holdout`."""
        completion = _Completion(training, self.center, self.max_rank)
        candidates = (({"penalty": penalty}, _Solution(completion, state)) for penalty, state in completion.path())

        def predict(solution: _Solution) -> np.ndarray:
            return completion.entries(solution.state, holdout.rows, holdout.columns)

        return validation.choose(candidates, holdout, predict=predict, patience=PATH_PATIENCE)

    def _tolerance_for(self, problem: Problem) -> float:
        if self.tolerance is not None:
            return self.tolerance
        return float(np.clip(TOLERANCE_PER_ENTRY * problem.values.size, TIGHTEST_TOLERANCE, LOOSEST_TOLERANCE))


class _State(NamedTuple):
    current: jax.Array | np.ndarray  # Z
    previous: jax.Array | np.ndarray  # Z one step earlier
    right: jax.Array | np.ndarray  # the right singular vectors that are followed
    values: jax.Array | np.ndarray  # their singular values, before shrinking
    momentum_steps: jax.Array | np.ndarray  # since the momentum was last reset


class _Solution(NamedTuple):
    """A state, with the completion in whose units it is."""

    completion: _Completion
    state: _State


@jax.jit
def _step(data: jax.Array, penalty: jax.Array, state: _State) -> tuple[_State, jax.Array, jax.Array]:
    """One proximal step with Nesterov's momentum: fill the holes from the estimate, and shrink the singular values."""
    holes = jnp.isnan(data)
    momentum = state.momentum_steps / (state.momentum_steps + 3)
    extrapolated = state.current + momentum * (state.current - state.previous)
    triplets = refine(jnp.where(holes, extrapolated, data), state.right)
    shrunk = jnp.maximum(triplets.values - penalty, 0)
    estimate = triplets.matrix(shrunk)
    objective = jnp.sum(jnp.where(holes, 0, data - estimate) ** 2) / 2 + penalty * shrunk.sum()

    # The move is as large as a subgradient, of which the penalty's own part has the norm penalty·√rank.
    move = estimate - extrapolated
    rank = jnp.maximum(jnp.sum(shrunk > 0), 1)
    residual = jnp.sqrt(jnp.sum(move**2) / rank) / penalty
    # An estimate of 0 doesn't move, but may only stand once the largest singular value has been found.
    residual += jnp.where(shrunk[0] > 0, 0, jnp.abs(triplets.values[0] - state.values[0]) / penalty)

    overshot = jnp.sum(move * (estimate - state.current)) < 0
    next_state = _State(
        current=estimate,
        previous=state.current,
        right=triplets.right,
        values=triplets.values,
        momentum_steps=jnp.where(overshot, 0, state.momentum_steps + 1),
    )
    return next_state, objective, residual


class _Completion:
    """A problem centred, scaled to at most 1 and laid wide, and Soft-Impute's iterations on it.

    States are in those scaled units and that layout. Penalties, and `norm`, are in the problem's own units.
    """

    def __init__(self, problem: Problem, center: bool, max_rank: int | None) -> None:
        self.problem = problem
        self.max_width = min(max_rank or problem.shape[0], *problem.shape)
        self.rng = generator(problem.seed, "soft_impute")
        self.turn = Turn.to_wide(problem.shape)
        self.scaling = Scaling.by_largest_deviation(
            additive_fit(problem) if center else np.broadcast_to(0.0, problem.shape), problem.values
        )
        scaled = self.scaling.standardize(problem.values)
        self.norm = float(np.linalg.norm(scaled[problem.observed])) * self.scaling.spread
        self.data = self.turn(scaled)
        self._device_copies: dict[type, jax.Array] = {}

    def start_for(self, penalty: float) -> _State:
        """A start for a penalty. Steps are as short as it is small, so a small one is reached in stages."""
        state = self._zero_state(NARROW_WIDTH if len(self.data) in NARROW_SIDES else FIRST_WIDTH)
        stage_penalty = self.norm / EASY_RANGE
        while stage_penalty > 2 * penalty:
            state = self.minimize(state, stage_penalty, STAGE_TOLERANCE, STEPS_PER_PENALTY).state
            stage_penalty /= STAGE_FACTOR
        return state

    def warm_start_from(self, solution: _Solution) -> _State:
        """A solution on fewer entries, as a start on these."""
        change_of_units = solution.completion.scaling.spread / self.scaling.spread
        return solution.state._replace(current=np.asarray(solution.state.current) * change_of_units)

    def path(self) -> Iterator[tuple[float, _State]]:
        """Solutions for falling penalties from the second singular value, each started from the last."""
        # No singular value exceeds the norm, so steps at that penalty leave Z at zero and only find the spectrum.
        ceiling = self.norm or 1.0
        state = self.minimize(self._zero_state(FIRST_WIDTH), ceiling, PATH_TOLERANCE, max_steps=2).state
        top_two = np.asarray(state.values, np.float64)[:2] * self.scaling.spread
        first_penalty = max(top_two[-1], top_two[0] / EASY_RANGE) or ceiling

        second_last = np.asarray(state.current)
        for penalty in first_penalty * PATH_FACTOR ** np.arange(PATH_LENGTH):
            # The solution is near linear in the penalty, so carrying on straight often leaves one step to do.
            last = np.asarray(state.current)
            start = state._replace(current=last + PATH_FACTOR * (last - second_last))
            state = self.minimize(start, penalty, PATH_TOLERANCE, STEPS_PER_PENALTY).state
            # The move away from zero is no guide to the next one, so it isn't carried on.
            second_last = last if last.any() else np.asarray(state.current)
            yield float(penalty), state

    def minimize(self, start: _State, penalty: float, tolerance: float, max_steps: int) -> Iterated[_State]:
        """Step until the tolerance is met, following more singular vectors whenever the rank needs them."""
        dtype = np.float32 if self.norm <= SINGLE_PRECISION_RANGE * penalty else np.float64
        data = self._on_device(dtype)
        threshold = np.asarray(min(penalty / self.scaling.spread, LARGEST_THRESHOLD), dtype)

        def step(state: _State) -> tuple[_State, jax.Array, jax.Array | float]:
            state, objective, residual = _step(data, threshold, state)
            width = len(state.right)
            if width < self.max_width and self.rank(state, penalty) > WIDEN_AT * width:
                return self._widened(state, max(width + width // 2, FIRST_WIDTH)), objective, np.inf
            return state, objective, residual

        def in_precision(array: Any) -> Any:
            return array if array.dtype == dtype else np.asarray(array, dtype)

        start = jax.tree.map(in_precision, start._replace(momentum_steps=np.zeros(())))
        return iterate(step, start, tolerance=tolerance, max_steps=max_steps)

    def rank(self, state: _State, penalty: float) -> int:
        return int(np.count_nonzero(np.asarray(state.values) > penalty / self.scaling.spread))

    def estimate(self, state: _State) -> np.ndarray:
        """The whole estimate, in the problem's units and layout."""
        return self.scaling.restore(symmetrized(self.problem, self.turn(np.asarray(state.current))))

    def entries(self, state: _State, rows: np.ndarray, columns: np.ndarray) -> np.ndarray:
        """A few entries in the problem's units, without the cost of the whole estimate."""
        scaled = self.turn(np.asarray(state.current))[rows, columns].astype(float)
        return Scaling(self.scaling.center[rows, columns], self.scaling.spread).restore(scaled)

    def _on_device(self, dtype: type) -> jax.Array:
        if dtype not in self._device_copies:
            self._device_copies[dtype] = jax.device_put(np.ascontiguousarray(self.data, dtype))
        return self._device_copies[dtype]

    def _zero_state(self, width: int) -> _State:
        zeros = np.zeros(self.data.shape, np.float32)
        without_vectors = _State(
            current=zeros,
            previous=zeros,
            right=np.empty((0, zeros.shape[1]), np.float32),
            values=np.empty(0, np.float32),
            momentum_steps=np.zeros((), np.float32),
        )
        return self._widened(without_vectors, width)

    def _widened(self, state: _State, width: int) -> _State:
        short_side = len(self.data)
        if width >= FOLLOW_ALL_AT * short_side:
            width = short_side
        width = min(width, self.max_width)
        values = np.pad(np.asarray(state.values), (0, width - len(state.values)))
        return state._replace(right=widened(state.right, width, self.rng), values=values)
