"""Solve many targets' linear programs at once by the simplex method, and prove each optimum by its dual.

`pivot.py` states the program and makes one pivot. Here a `Basis` holds many targets' states, along a first axis.
"""

import math
import os
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from typing import Any, NamedTuple

import jax
import numpy as np
from scipy import sparse

from genefill.numerics.iteration import numerics
from genefill.solvers.lp_slgn.pivot import Basis, Design, duals_of, is_full, pivot

DUALITY_GAP = 1e-9
"""An optimum is proved when the dual bound is this close, relative to the objective at w = 0."""
PERTURBATION = 1e-12
"""The right-hand side is perturbed by this share, so that ties don't make the method cycle."""
FIRST_SLOTS = 64
"""Room for this many weights of a gene, which serves at the usual bounds. It doubles whenever a gene fills it."""
CACHE_BYTES = 400_000
"""The programs of a batch have inverses of about this size in all, so that they stay in a core's cache."""
SMALLEST_BATCH = 2
"""Even programs that overflow the cache were faster in pairs, which share the product that prices them."""
LARGEST_BATCH = 128
"""A limit on the batch, since its finished programs go through the pivots until the round ends."""
PIVOTS_PER_ROUND = 100
"""The most pivots before the finished programs are taken out of their batches."""
BASE_ROUNDS = 30
"""The rounds that any size of program is allowed. One that outlasts its rounds is taken to be cycling."""
SAMPLES_PER_EXTRA_ROUND = 4
"""One more round is allowed for every so many samples, since the number of pivots grows with the rows."""
MOST_THREADS = 8
"""A limit on the batches that run at once, since they take turns in Python between rounds."""
SMALLEST_DIVISOR = 1e-300
"""A guard against division by zero."""


class Solution(NamedTuple):
    """For each target, the predictors in its basis (or −1), their weights, and whether it is proved optimal."""

    predictors: np.ndarray
    weights: np.ndarray
    proved: np.ndarray


class _Round(NamedTuple):
    pivots: Any
    bases: Basis


def solve_path(
    predictors: np.ndarray, targets: np.ndarray, own: np.ndarray, bounds: Sequence[float], positive: bool
) -> Iterator[Solution]:
    """The solutions for rising bounds, each started from the last.

    Args:
        predictors, targets: Samples × genes. A target is NaN where it is missing.
        own: For each target, the predictor that it may not use, or −1.
        positive: Allow no negative weight.
    """
    # Dividing both sides by one number changes no weight, and suits the data to the absolute tolerances.
    scale = np.sqrt(np.mean(predictors**2)) or 1.0
    x = predictors / scale
    right_sides = _with_bound_row(np.nan_to_num(targets.T) / scale)
    costs = _with_bound_row(~np.isnan(targets.T)).astype(float)
    bases = _bases_at_zero(right_sides, costs, own, predictors=x.shape[1])
    with numerics():
        design = jax.device_put(Design(_with_bound_row(x.T), x.astype(np.float32), np.bool(positive)))

    for bound, rise in zip(bounds, np.diff(bounds, prepend=0), strict=True):
        _raise_bound(bases, rise, slack_variable=x.shape[1] + len(x))
        bases = _optimised(design, bases)
        right_sides[:, -1] = bound - bases.nonbasic_slack
        yield _certified(x, right_sides, bound, bases, positive)


def _with_bound_row(by_sample: np.ndarray) -> np.ndarray:
    """Append a zero, for the program's last row, to each vector over the samples."""
    return np.pad(by_sample, ((0, 0), (0, 1)))


def _bases_at_zero(right_sides: np.ndarray, costs: np.ndarray, own: np.ndarray, predictors: int) -> Basis:
    """The optimal bases for a bound of 0: no weight is basic, and each residual is the target's value."""
    targets, rows = right_sides.shape
    slots = min(rows, FIRST_SLOTS)
    jitter = 1 + np.random.default_rng(0).random(rows)
    values = right_sides + PERTURBATION * jitter * np.abs(right_sides).max(axis=1, keepdims=True)
    return Basis(
        inverse=np.zeros((targets, rows, slots)),
        tight_rows=np.full((targets, slots), -1, np.int32),
        homes=np.tile(np.arange(rows, dtype=np.int32), (targets, 1)),
        values=values,
        variables=np.tile(np.arange(predictors, predictors + rows, dtype=np.int32), (targets, 1)),
        signs=np.where(values < 0, -1.0, 1.0),
        basic_costs=costs.copy(),
        costs=costs,
        nonbasic_slack=np.zeros(targets),
        own=own.astype(np.int32),
        done=np.zeros(targets, bool),
    )


def _raise_bound(bases: Basis, rise: float, slack_variable: int) -> None:
    """Add the rise to each slack, in place. A basis in which the bound didn't bind stays optimal."""
    is_slack = bases.variables == slack_variable
    bases.values[is_slack] += rise
    was_binding = ~is_slack.any(axis=1)
    bases.nonbasic_slack[was_binding] += rise
    bases.done[was_binding] = False


def _optimised(design: Design, bases: Basis) -> Basis:
    """After each round, the programs that have finished make room for the others."""
    targets, rows = bases.values.shape
    samples = rows - 1
    with ThreadPoolExecutor(min(os.cpu_count() or 1, MOST_THREADS)) as pool:
        for _ in range(BASE_ROUNDS + samples // SAMPLES_PER_EXTRA_ROUND):
            unfinished = np.flatnonzero(~bases.done)
            if len(unfinished) == 0:
                break
            if is_full(bases).any():
                bases = _with_more_slots(bases)
            batch_size = _batch_size(targets, inverse_bytes=bases.inverse[0].nbytes)
            batches = np.array_split(unfinished, math.ceil(len(unfinished) / batch_size))
            list(pool.map(partial(_advance, design, bases, batch_size), batches))
    return bases


def _advance(design: Design, bases: Basis, batch_size: int, batch: np.ndarray) -> None:
    """Pivot these programs for a round, in place."""
    # A short batch is filled with repeats, so that one compiled shape serves for all.
    padded = np.resize(batch, batch_size)
    # JAX's settings belong to a thread, so each thread makes them anew.
    with jax.enable_x64(), jax.default_matmul_precision("highest"):
        advanced = _pivot_for_a_round(design, Basis(*(field[padded] for field in bases)))
    for field, new_field in zip(bases, advanced, strict=True):
        field[batch] = np.asarray(new_field)[: len(batch)]


def _with_more_slots(bases: Basis) -> Basis:
    _, rows, slots = bases.inverse.shape
    extra = min(slots, rows - slots)
    return bases._replace(
        inverse=np.pad(bases.inverse, ((0, 0), (0, 0), (0, extra))),
        tight_rows=np.pad(bases.tight_rows, ((0, 0), (0, extra)), constant_values=-1),
    )


def _batch_size(targets: int, inverse_bytes: int) -> int:
    """How many programs pivot together. A few targets are rounded up to a power of two, to compile fewer shapes."""
    fit_in_cache = max(CACHE_BYTES // inverse_bytes, SMALLEST_BATCH)
    next_power_of_two = 1 << (targets - 1).bit_length()
    return min(fit_in_cache, next_power_of_two, LARGEST_BATCH)


@jax.jit
def _pivot_for_a_round(design: Design, bases: Basis) -> Basis:
    """Pivot a batch until more than half of its programs are done, one is full, or the round's pivots are used up."""
    pivot_all = jax.vmap(partial(pivot, design))

    def goes_on(state: _Round) -> jax.Array:
        is_mostly_unfinished = 2 * state.bases.done.sum() <= len(bases.done)
        return (state.pivots < PIVOTS_PER_ROUND) & is_mostly_unfinished & ~is_full(state.bases).any()

    def pivot_once(state: _Round) -> _Round:
        return _Round(state.pivots + 1, pivot_all(state.bases))

    return jax.lax.while_loop(goes_on, pivot_once, _Round(0, bases)).bases


def _certified(x: np.ndarray, right_sides: np.ndarray, bound: float, bases: Basis, positive: bool) -> Solution:
    """The weights for the unperturbed data, and whether their objective meets a lower bound on the optimum."""
    is_weight = bases.variables < x.shape[1]
    predictors = np.where(is_weight, bases.variables, -1)
    tight_sides = np.take_along_axis(right_sides, bases.tight_rows, axis=1)
    sizes = np.where(is_weight, np.matvec(bases.inverse, tight_sides), 0).clip(min=0)
    # Rounding can leave the weights just beyond the bound, and the proof needs them feasible.
    norms = sizes.sum(axis=1, keepdims=True)
    weights = bases.signs * sizes * np.minimum(1, bound / np.maximum(norms, SMALLEST_DIVISOR))

    y = right_sides[:, :-1]
    costs = bases.costs[:, :-1]
    targets, places = np.nonzero(is_weight)
    shape = (len(y), x.shape[1])
    predicted = sparse.csr_array((weights[targets, places], (targets, predictors[targets, places])), shape) @ x.T
    objective = np.sum(costs * np.abs(y - predicted), axis=1)
    objective_at_zero = np.sum(costs * np.abs(y), axis=1)
    gap = objective - _dual_bound(x, y, bound, bases, positive)
    return Solution(predictors, weights, proved=gap <= DUALITY_GAP * objective_at_zero)


def _dual_bound(x: np.ndarray, y: np.ndarray, bound: float, bases: Basis, positive: bool) -> np.ndarray:
    """uᵀy − A·max|Xᵀu|. It bounds the optimum from below for any duals u within the costs, however they were found."""
    costs = bases.costs[:, :-1]
    duals = duals_of(bases, np)[:, :-1].clip(-costs, costs)
    products = duals @ x
    has_own = bases.own >= 0
    products[has_own, bases.own[has_own]] = 0
    largest_positive = products.max(axis=1)
    largest_negative = 0 if positive else -products.min(axis=1)
    steepest = np.maximum(largest_positive, largest_negative)
    return np.maximum(np.sum(duals * y, axis=1) - bound * steepest, 0)
