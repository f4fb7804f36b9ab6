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
EXACT_FIRST_STEPS = 3
"""The singular vectors turn fastest at the start, so these steps never reuse them."""

FACTORIZATION_STEPS = 1000
"""The factorisation gives up after this many steps, if its misfit hasn't settled."""
NEGLIGIBLE_MISFIT = 1e-3
"""Lets an exact factorisation settle, whose misfit is only rounding error."""


def _target_of(data: jax.Array, estimate: jax.Array | np.ndarray) -> jax.Array:
    """B = X + P(Y − X)/a."""
    return jnp.where(jnp.isnan(data), estimate, estimate + (data - estimate) / MAJORISER)


@jax.jit
def _estimate_of(data: jax.Array, target: jax.Array) -> jax.Array:
    """The X that gave this B. Carrying B alone halves the memory that a step goes through."""
    return jnp.where(jnp.isnan(data), target, data - (data - target) * (MAJORISER / (MAJORISER - 1)))


def _misfit(data: jax.Array, estimate: jax.Array) -> jax.Array:
    """‖P(Y − X)‖."""
    return jnp.linalg.norm(jnp.where(jnp.isnan(data), 0, data - estimate))


class _Spectrum(NamedTuple):
    left: jax.Array  # the singular vectors, as columns
    values: jax.Array


class _ShrinkState(NamedTuple):
    target: jax.Array  # B
    objective: jax.Array
    steps: jax.Array
    settled: jax.Array


def shrink_while_cooling(data: np.ndarray, start: np.ndarray | float, floor: float, drift: float) -> Iterated[Any]:
    """The nuclear variant. Its history has the objective after each run of steps that shared singular vectors.

    Args:
        start: The first X in the holes. Elsewhere it is 0.
        floor: X is clipped from below at this.
    """
    on_device = jax.device_put(data)
    target = jnp.asarray(np.where(np.isnan(data), start, data / np.float32(MAJORISER)))
    objective = float(np.linalg.norm(np.nan_to_num(data)))
    history: list[float] = []
    # Each step moves a singular value by about the threshold. This is how much further they may move
    # before the singular vectors are found anew.
    drift_left = 0.0
    penalties = COOLING ** np.arange(1, STAGES + 1) * (np.nanmax(np.abs(data)) or 1)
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
            state = _shrink(
                target, on_device, shrinker, np.float32(floor), np.float32(penalty), np.float32(objective), max_steps
            )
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
    target: jax.Array,
    data: jax.Array,
    shrinker: jax.Array,
    floor: jax.Array,
    penalty: jax.Array,
    objective: jax.Array,
    max_steps: int,
) -> _ShrinkState:
    """Step with one shrinker until the objective, ‖P(Y − X)‖ + λ·Σ|X|, settles or the steps run out."""

    def step(state: _ShrinkState) -> _ShrinkState:
        target = _target_of(data, jnp.maximum(shrinker @ state.target, floor))
        estimate = _estimate_of(data, target)
        objective = _misfit(data, estimate) + penalty * jnp.abs(estimate).sum()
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
