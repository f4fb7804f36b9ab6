"""Many small LPs at once: least absolute deviations under a bound on the weights' L1 norm.

Each target y has the LP  min Σ cᵢ|rᵢ|  s.t.  Xw + r = y,  ‖w‖₁ + s = A,  s ≥ 0, where cᵢ is 0 for a missing
sample. It is solved by the revised simplex method from w = 0. Residuals are free variables, so one pivot
takes as many of them through zero as pays (Barrodale and Roberts, 1973). Pricing is in float32, as one matrix
product for all targets; everything that decides the answer is in float64.
"""

import os
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np

from genefill.numerics.iteration import numerics

GAP = 1e-9
"""An optimum is proved when the dual bound is this close, relative to the objective at w = 0."""
NUDGE = 1e-12
"""The right-hand side is perturbed by this, so that ties don't make the method cycle."""
CACHE_BYTES = 400_000
LONGEST_ROUND = 100
RESIDUAL_PREFERENCE = 3.0
"""A weight enters only if it gains this many times as much as a residual would, which saves pivots."""


class Design(NamedTuple):
    """The predictors as rows, with a zero added for the bound's row; and as columns in float32."""

    rows: Any
    columns: Any
    positive: Any


class Basis(NamedTuple):
    """One LP's state. With p predictors, variable j < p is a weight, p + i a residual, and the last the slack.

    Attributes:
        signs: Of each basic weight's column, or the side of zero that a basic residual is on.
        spare: The slack's value while it is not basic. Raising the bound adds to it.
        own: The predictor that this target may not use, or −1.
    """

    inverse: Any
    values: Any
    variables: Any
    signs: Any
    basic_costs: Any
    costs: Any
    spare: Any
    own: Any
    done: Any


class Solution(NamedTuple):
    """For each target, the predictors in its basis (or −1), their weights, and whether it is proved optimal."""

    predictors: np.ndarray
    weights: np.ndarray
    proved: np.ndarray


def _best_of(scores: jax.Array) -> jax.Array:
    """An argmax that rides on max, which is several times faster: the position replaces the lowest bits."""
    bits = (len(scores) - 1).bit_length()
    packed = jax.lax.bitcast_convert_type(jnp.maximum(scores, 0).astype(jnp.float32), jnp.int32)
    packed = (packed >> bits << bits) | jnp.arange(len(scores), dtype=jnp.int32)
    return jnp.max(packed) & ((1 << bits) - 1)


def _pivot(design: Design, basis: Basis) -> Basis:
    inverse, values, variables, signs, basic_costs, costs, spare, own, _ = basis
    count, size = design.rows.shape
    places = jnp.arange(size, dtype=jnp.int32)
    is_bound = places == size - 1
    duals = (basic_costs * signs) @ inverse
    price = -duals[-1]

    fits = duals[:-1].astype(jnp.float32) @ design.columns
    gains = jnp.where(design.positive, fits, jnp.abs(fits)) - price.astype(jnp.float32)
    predictor = _best_of(jnp.where(jnp.arange(count, dtype=jnp.int32) == own, -1, gains))
    candidate = design.rows[predictor]
    fit = candidate @ duals
    sign = jnp.where(design.positive | (fit > 0), 1.0, -1.0)
    gain = jnp.where(predictor == own, 0, sign * fit - price)
    # The slack may rise, or fall while some is spare.
    unit_gains = jnp.where(is_bound & (spare <= 0), duals, jnp.abs(duals)) - costs
    unit = _best_of(unit_gains)
    by_weight = gain > RESIDUAL_PREFERENCE * unit_gains[unit]
    sign = jnp.where(by_weight, sign, jnp.sign(duals[unit]))
    gain = jnp.where(by_weight, gain, unit_gains[unit])
    is_slack = ~by_weight & (unit == size - 1)
    column = jnp.where(by_weight, sign * candidate + is_bound, sign * (places == unit))
    move = inverse @ column

    # Each basic variable that shrinks reaches zero at some step. Past it, a residual's cost slopes the other way.
    is_residual = (variables >= count) & (variables < count + size - 1)
    side = jnp.where(is_residual, signs, 1)
    shrinks = (side * move > 1e-9) & (~is_residual | (basic_costs > 0))
    steps = jnp.where(shrinks, jnp.maximum(values / move, 0), jnp.inf)
    kinks = jnp.where(is_residual, 2 * basic_costs * jnp.abs(move), 1e300)
    turned = jnp.sum(jnp.where(steps[:, None] <= steps, kinks[:, None], 0), axis=0) >= gain * (1 - 1e-9)
    step = jnp.min(jnp.where(turned, steps, jnp.inf))
    leaving = _best_of(jnp.where(steps == step, jnp.abs(move), 0))
    exhausts = is_slack & (sign < 0) & (spare <= step)
    step = jnp.where(exhausts, spare, step)

    done = (gain <= 1e-11) | ~jnp.isfinite(step)
    step, swaps = jnp.where(done, 0, step), ~(done | exhausts)
    here = (places == leaving) & swaps
    flip = jnp.where(by_weight, 1, sign)  # a unit column enters as it is, with a value of either sign
    eta = jnp.where(swaps, (move - here * flip) / move[leaving], 0)
    return Basis(
        inverse - eta[:, None] * inverse[leaving],
        jnp.where(here, flip * step + is_slack * spare, values - step * move),
        jnp.where(here, jnp.where(by_weight, predictor, count + unit), variables),
        jnp.where(here, sign, jnp.where((steps < step) & is_residual, -signs, signs)),
        jnp.where(here, jnp.where(by_weight, 0, costs[unit]), basic_costs),
        costs,
        jnp.where(is_slack & ~done, 0, spare),
        own,
        done,
    )


@jax.jit
def _round(design: Design, bases: Basis) -> Basis:
    """Pivots until half of the LPs are done, or for so long that the loop outside should have a look."""

    def goes_on(state: tuple[Any, Basis]) -> jax.Array:
        return (state[0] < LONGEST_ROUND) & (2 * state[1].done.sum() <= len(bases.done))

    pivot = jax.vmap(partial(_pivot, design))
    return jax.lax.while_loop(goes_on, lambda state: (state[0] + 1, pivot(state[1])), (0, bases))[1]


def lanes_for(samples: int, targets: int) -> int:
    """How many LPs pivot together: as many as fit in a core's cache."""
    return int(min(max(CACHE_BYTES // (8 * (samples + 1) ** 2), 8), 1 << (targets - 1).bit_length(), 128))


def solve_path(
    predictors: np.ndarray, targets: np.ndarray, own: np.ndarray, bounds: Sequence[float], positive: bool
) -> Iterator[Solution]:
    """The solutions for rising bounds, each started from the last.

    Args:
        predictors, targets: Samples × genes. A target is NaN where it is missing.
        own: For each target, the predictor that it may not use, or −1.
    """
    samples, count = predictors.shape
    unit = np.sqrt(np.mean(predictors**2)) or 1.0
    x, costs = predictors / unit, np.pad(~np.isnan(targets.T), ((0, 0), (0, 1))).astype(float)
    y = np.pad(np.nan_to_num(targets.T) / unit, ((0, 0), (0, 1)))
    nudged = y + NUDGE * (1 + np.random.default_rng(0).random(samples + 1)) * np.abs(y).max(axis=1, keepdims=True)
    many = np.ones((len(y), 1), np.int32)
    bases = Basis(
        np.tile(np.eye(samples + 1), (len(y), 1, 1)),
        nudged,
        many * np.arange(count, count + samples + 1, dtype=np.int32),
        np.where(nudged < 0, -1.0, 1.0),
        costs.copy(),
        costs,
        np.zeros(len(y)),
        own.astype(np.int32),
        np.zeros(len(y), bool),
    )
    with numerics():
        design = jax.device_put(Design(np.pad(x.T, ((0, 0), (0, 1))), x.astype(np.float32), np.bool(positive)))
    for bound, rise in zip(bounds, np.diff(bounds, prepend=0), strict=True):
        has_slack = bases.variables == count + samples
        bases.values[has_slack] += rise
        binding = ~has_slack.any(axis=1)
        bases.spare[binding] += rise
        bases.done[binding] = False
        _optimise(design, bases)
        y[:, -1] = bound - bases.spare
        yield _certified(x, y, bound, bases, positive)


def _optimise(design: Design, bases: Basis) -> None:
    """In place. After each round the LPs that have finished make room for the others."""
    samples = bases.values.shape[1] - 1
    lanes, active = lanes_for(samples, len(bases.own)), np.flatnonzero(~bases.done)

    def advance(chunk: np.ndarray) -> None:
        with jax.enable_x64(), jax.default_matmul_precision("highest"):
            found = _round(design, Basis(*(part[np.resize(chunk, lanes)] for part in bases)))
        for part, new in zip(bases, found, strict=True):
            part[chunk] = np.asarray(new)[: len(chunk)]

    with ThreadPoolExecutor(min(os.cpu_count() or 1, 8)) as pool:
        for _ in range(30 + samples // 4):  # any that is left by then is cycling
            if len(active := active[~bases.done[active]]):
                list(pool.map(advance, np.array_split(active, -(-len(active) // lanes))))


def _certified(x: np.ndarray, y: np.ndarray, bound: float, bases: Basis, positive: bool) -> Solution:
    """Any duals within the costs bound the optimum from below, however they were found."""
    is_weight = bases.variables < x.shape[1]
    sizes = np.where(is_weight, np.matvec(bases.inverse, y), 0).clip(0)
    total = sizes.sum(axis=1, keepdims=True)
    weights = bases.signs * sizes * np.minimum(1, bound / np.maximum(total, 1e-300))
    predictors, costs, y = np.where(is_weight, bases.variables, -1), bases.costs[:, :-1], y[:, :-1]
    objective = np.sum(costs * np.abs(y - np.vecmat(weights, x.T[predictors])), axis=1)

    duals = np.vecmat(bases.basic_costs * bases.signs, bases.inverse)[:, :-1].clip(-costs, costs)
    fits = duals @ x
    fits[bases.own >= 0, bases.own[bases.own >= 0]] = 0
    steepest = np.maximum(fits.max(axis=1), 0 if positive else -fits.min(axis=1))
    least = np.maximum(np.sum(duals * y, axis=1) - bound * steepest, 0)
    return Solution(predictors, weights, objective - least <= GAP * np.sum(costs * np.abs(y), axis=1))
