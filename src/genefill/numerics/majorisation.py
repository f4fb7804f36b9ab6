"""McImpute's two majorisation-minimisation iterations, on a wide float32 matrix with NaN in its holes."""

from functools import partial
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np

from genefill.numerics.iteration import Iterated, iterate
from genefill.numerics.spectral import leading, refine
from genefill.support.progress import progress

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

LONGEST_LEAP = 3
"""A leap's thresholds add up to at most this many first thresholds, which binds on a large matrix like pbmc3k."""
MOST_STEPS_PER_LEAP = 10
"""So that a stage that is about to settle isn't overshot by much."""
MOST_STEPS_ONCE_SETTLED = 3
"""After that little time is left, and short leaps must bring back the small components that long ones removed."""
SHORTEST_LEAP = 0.06
"""As a share of the longest. It merges the last stages, which barely move X."""
CARRIED_SHARE = 0.45
"""Of a leap, this share goes on in the last direction. At ½ it is the trapezoidal rule, which damps no oscillation."""
PULL_CORRECTION = 0.6
"""Λ lags a leap behind, which shows as misfit. This share of that misfit is added to it, to make it catch up."""

POWER_TOLERANCE = 1e-3
"""The first singular vector is refined until it moves by less than this."""
MOST_POWER_STEPS = 50
"""It takes longer only if the second singular value is nearly as large, and then a mixture of the two vectors does."""

FACTORIZATION_STEPS = 1000
"""The factorisation gives up after this many steps, if its misfit hasn't settled."""
NEGLIGIBLE_MISFIT = 1e-3
"""Lets an exact factorisation settle, whose misfit is only rounding error."""


def _target_of(data: jax.Array, estimate: jax.Array | np.ndarray) -> jax.Array:
    """B = X + P(Y − X)/a."""
    return jnp.where(jnp.isnan(data), estimate, estimate + (data - estimate) / MAJORISER)


def _misfit(data: jax.Array, estimate: jax.Array) -> jax.Array:
    """‖P(Y − X)‖."""
    return jnp.linalg.norm(jnp.where(jnp.isnan(data), 0, data - estimate))


def shrink_while_cooling(data: np.ndarray, start: np.ndarray | float, floor: float, drift: float) -> Iterated[Any]:
    """The nuclear variant. Its history has the objective after each leap.

    Args:
        start: The first X in the holes. Elsewhere it is 0.
        floor: X is clipped from below at this.
        drift: The thresholds of a leap add up to at most this share of the data's typical singular value.
    """
    penalties = COOLING ** np.arange(1, STAGES + 1) * float(np.nanmax(np.abs(data)) or 1)
    thresholds = penalties / (2 * MAJORISER)
    typical_singular_value = float(np.linalg.norm(np.nan_to_num(data))) / len(data) ** 0.5
    flow = _Flow(data, start, floor, longest_leap=min(drift * typical_singular_value, LONGEST_LEAP * thresholds[0]))
    # The early stages take most of the leaps, so the time left is shown as an upper limit.
    for threshold in progress(thresholds.tolist(), "cooling"):
        flow.step(threshold)
        # A stage's first step is never its last, since the objective has just changed with λ.
        for _ in range(STEPS_PER_STAGE - 1):
            flow.step(threshold)
            if flow.has_settled():
                flow.most_steps_per_leap = MOST_STEPS_ONCE_SETTLED
                break
    return Iterated(flow.finish(), np.array(flow.history), converged=True)


class _Terms(NamedTuple):
    """The terms of the objective that ends a stage."""

    misfit: float  # ‖P(Y − X)‖
    total: float  # Σ|X|
    growth: float  # of Σ|X| in the holes, from B to X

    def objective(self, threshold: float) -> float:
        return self.misfit + 2 * MAJORISER * threshold * self.total


class _Flow:
    """The paper's steps, of which several are saved up and taken as one leap, with one decomposition.

    A step with the threshold τ moves the holes by −τ·Λ, where Λ = (B − X)/τ is the slope of the nuclear norm. So the
    steps follow a flow, in which time is the sum of their thresholds. A leap follows that flow by an implicit rule of
    nearly second order: it goes part of the way along the last Λ, and the rest by one larger threshold. That would
    pull the observed entries further from Y than the paper does, so they are first raised by as much, along the last
    Λ. A leap of one step is the paper's step.
    """

    def __init__(self, data: np.ndarray, start: np.ndarray | float, floor: float, longest_leap: float) -> None:
        self.data = jax.device_put(data)
        self.floor = floor
        self.longest_leap = longest_leap
        self.most_steps_per_leap = MOST_STEPS_PER_LEAP
        self.estimate = jnp.array(np.where(np.isnan(data), start, np.float32(0)))
        self.target = self.estimate.copy()
        self.first_vector = jnp.full(len(data), len(data) ** -0.5, jnp.float32)
        self.history: list[float] = []
        self.threshold = 0.0  # of the latest step
        self.time_covered = 0.0
        self.time_saved_up = 0.0
        self.terms = _Terms(float(np.linalg.norm(np.nan_to_num(data))), total=0.0, growth=0.0)
        self.terms_before = self.terms
        # Before the first leap B is X, so Λ is 0 whatever these are.
        self.last_leap = _Leap(length=1.0, step_threshold=1.0)

    def step(self, threshold: float) -> None:
        """Save up a step, and leap if another wouldn't fit. The flow turns fastest at first, so leaps start short."""
        self.threshold = threshold
        self.time_saved_up += threshold
        length = max(self.most_steps_per_leap * threshold, SHORTEST_LEAP * self.longest_leap)
        if self.time_saved_up + threshold > min(length, self.longest_leap, self.time_covered):
            self._leap()

    def has_settled(self) -> bool:
        """Whether the latest step changed the objective by less than the tolerance.

        Unless that step was taken on its own, the change is what it would be at the pace at which the last leap ended.
        """
        after = self.terms.objective(self.threshold)
        if self.last_leap.length == self.threshold and not self.time_saved_up:
            before = self.terms_before.objective(self.threshold)
        else:
            growth_in_a_step = self.terms.growth * self.threshold / self.last_leap.threshold
            before = self.terms._replace(total=self.terms.total - growth_in_a_step).objective(self.threshold)
        return abs(after - before) < TOLERANCE * (before + after)

    def finish(self) -> jax.Array:
        """X after all steps. By then λ is so small that the paper's X is Y wherever that is observed."""
        if self.time_saved_up:
            self._leap()
        return jnp.where(jnp.isnan(self.data), self.estimate, self.data)

    def _leap(self) -> None:
        leap = _Leap(self.time_saved_up, self.threshold)
        self.target = _next_target(self.data, self.target, self.estimate, self.last_leap, leap)
        self.first_vector = _first_singular_vector(self.target, self.first_vector)
        self.estimate = _shrunk(self.target, self.first_vector, leap.threshold, self.floor, self.estimate)
        self.terms_before = self.terms
        self.terms = _Terms(*map(float, _terms_of(self.data, self.target, self.estimate)))
        self.history.append(self.terms.objective(self.threshold))
        self.last_leap = leap
        self.time_covered += leap.length
        self.time_saved_up = 0.0


class _Leap(NamedTuple):
    length: Any  # the sum of its steps' thresholds
    step_threshold: Any  # that of its last step

    @property
    def carried(self) -> Any:
        """The part of the length that goes along the last Λ."""
        return CARRIED_SHARE * (self.length - self.step_threshold)

    @property
    def threshold(self) -> Any:
        """The rest of the length, by which the singular values are lowered."""
        return self.length - self.carried


@partial(jax.jit, donate_argnames="target")
def _next_target(data: jax.Array, target: jax.Array, estimate: jax.Array, last: _Leap, leap: _Leap) -> jax.Array:
    """The B of a leap, from the B and X of the last."""
    slope = (target - estimate) / last.threshold
    # The paper's steps keep Y − X at a·τ·Λ.
    excess_misfit = data - estimate - MAJORISER * last.step_threshold * slope
    pull = slope + PULL_CORRECTION * excess_misfit / last.threshold
    head_start = jnp.where(jnp.isnan(data), -leap.carried * slope, (leap.threshold - leap.step_threshold) * pull)
    return _target_of(data, estimate) + head_start


@jax.jit
def _first_singular_vector(matrix: jax.Array, guess: jax.Array) -> jax.Array:
    """The left one, by power iteration."""

    def refined(state: tuple[Any, ...]) -> tuple[Any, ...]:
        vector, _, steps = state
        image = matrix @ (vector @ matrix)
        norm = jnp.linalg.norm(image)
        new_vector = jnp.where(norm > 0, image / norm, vector)
        return new_vector, jnp.linalg.norm(new_vector - vector), steps + 1

    def goes_on(state: tuple[Any, ...]) -> jax.Array:
        _, move, steps = state
        return (move > POWER_TOLERANCE) & (steps < MOST_POWER_STEPS)

    vector, _, _ = jax.lax.while_loop(goes_on, refined, (guess, jnp.float32(np.inf), 0))
    return vector


@partial(jax.jit, donate_argnames="spare", keep_unused=True)
def _shrunk(target: jax.Array, first_vector: jax.Array, threshold: float, floor: float, spare: jax.Array) -> jax.Array:
    """X = max(S(B), floor), in the memory of `spare`.

    The first component of log counts is far larger than the others, which would drown in its rounding errors in a
    float32 Gram matrix. So it is shrunk on its own.
    """
    weights = first_vector @ target
    rest = target - jnp.outer(first_vector, weights)
    first_shrunk = jnp.outer(first_vector, _shares_kept(jnp.linalg.norm(weights), threshold) * weights)
    return jnp.maximum(first_shrunk + _shrinker(rest, threshold) @ rest, floor)


def _shrinker(matrix: jax.Array, threshold: float) -> jax.Array:
    """The matrix that a wide one is multiplied by to soft-threshold its singular values."""
    left, eigenvalues = jax.lax.linalg.eigh(matrix @ matrix.T, symmetrize_input=False)
    singular_values = jnp.sqrt(jnp.maximum(eigenvalues, 0))
    return (left * _shares_kept(singular_values, threshold)) @ left.T


def _shares_kept(singular_values: jax.Array, threshold: float) -> jax.Array:
    return 1 - threshold / jnp.maximum(singular_values, threshold)


@jax.jit
def _terms_of(data: jax.Array, target: jax.Array, estimate: jax.Array) -> tuple[jax.Array, ...]:
    growth = jnp.where(jnp.isnan(data), jnp.sign(estimate) * (estimate - target), 0).sum()
    return _misfit(data, estimate), jnp.abs(estimate).sum(), growth


class _FactorState(NamedTuple):
    estimate: jax.Array | np.ndarray  # X
    right: jax.Array | np.ndarray  # V
    misfit: jax.Array | np.floating


def factorize(
    data: np.ndarray, start: np.ndarray | float, floor: float, rank: int, rng: np.random.Generator
) -> Iterated[Any]:
    """The factorisation variant. V starts from Y's leading right singular vectors. The rest is as for the other."""
    holes = np.isnan(data)
    filled = np.where(holes, start, data)
    _, right = leading(filled, min(rank, len(data)), rng)
    # This misfit is twice that of X = 0, so the first step can't look settled.
    first = _FactorState(np.where(holes, filled, 0), right, misfit=np.float32(2 * np.linalg.norm(filled)))
    step = partial(_alternate, jax.device_put(data), np.float32(floor))
    result = iterate(step, first, tolerance=TOLERANCE, max_steps=FACTORIZATION_STEPS)
    return Iterated(result.state.estimate, result.history, result.converged)


@jax.jit
def _alternate(data: jax.Array, floor: jax.Array, state: _FactorState) -> tuple[_FactorState, jax.Array, jax.Array]:
    """Solving for U and then for V is one step of subspace iteration."""
    triplets = refine(_target_of(data, state.estimate), state.right)
    estimate = jnp.maximum(triplets.matrix(triplets.values), floor)
    misfit = _misfit(data, estimate)
    change = jnp.abs(state.misfit - misfit) / (state.misfit + misfit + NEGLIGIBLE_MISFIT)
    return _FactorState(estimate, triplets.right, misfit), misfit, change
