"""Minimise NG-MC's objective with one of optax's first-order optimisers."""

import math
from functools import cache, partial
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
import optax

from genefill.numerics.iteration import Iterated, iterate
from genefill.solvers.ngmc.objective import Data, Parameters, objective
from genefill.support.errors import unknown

OPTIMIZERS = ("adam", "nadam", "adabelief", "adamax", "amsgrad", "radam", "rmsprop", "adagrad", "sgd", "yogi")
"""The optimisers of optax that may be named. Each needs nothing but the gradient."""
UPDATES_PER_STEP = 10
"""Updates in one compiled call. A single one is so short that the loop around it would cost as much."""
WEIGHT_STEP_SIZE = 0.01
"""The step size for W. It is the paper's learning rate for W, 0.001, over that for the factors, 0.1."""
SMALLEST_DIVISOR = 1e-6
"""A guard against division by zero."""


class _Optimizing(NamedTuple):
    """What the compiled updates carry."""

    parameters: Parameters
    optimizer_state: Any


class _Descent(NamedTuple):
    """What the loop around the compiled updates carries."""

    optimizing: _Optimizing
    objective: float
    step_size: float


def descend(
    data: Data,
    start: Parameters,
    *,
    penalty: float,
    network_penalty: float,
    optimizer: str,
    step_size: float,
    tolerance: float,
    max_updates: int,
) -> Iterated[Parameters]:
    """Update until the objective's relative change is within the tolerance. Each rise halves the step size."""

    def step(state: _Descent) -> tuple[_Descent, float, float]:
        settings = np.array([penalty, network_penalty, state.step_size], np.float32)
        optimizing, last_objective = _update_several_times(optimizer, data, settings, state.optimizing)
        value = float(last_objective)
        fall = (state.objective - value) / max(value, SMALLEST_DIVISOR)
        next_step_size = state.step_size / 2 if fall < 0 else state.step_size
        return _Descent(optimizing, value, next_step_size), value, abs(fall)

    start = jax.tree.map(lambda array: np.asarray(array, np.float32), start)
    first = _Descent(_Optimizing(start, _initial_optimizer_state(optimizer, start)), np.inf, step_size)
    result = iterate(step, first, tolerance=tolerance, max_steps=math.ceil(max_updates / UPDATES_PER_STEP))
    return Iterated(result.state.optimizing.parameters, result.history, result.converged)


@cache
def _optimizer(name: str) -> optax.GradientTransformation:
    """The optimiser at a learning rate of 1. The step size is applied apart, so it can change without compiling."""
    if name not in OPTIMIZERS:
        raise unknown("optimizer", name, OPTIMIZERS)
    return getattr(optax, name)(learning_rate=1.0)


@partial(jax.jit, static_argnames="optimizer")
def _initial_optimizer_state(optimizer: str, parameters: Parameters) -> Any:
    return _optimizer(optimizer).init(parameters)


@partial(jax.jit, static_argnames="optimizer")
def _update_several_times(
    optimizer: str, data: Data, settings: jax.Array, state: _Optimizing
) -> tuple[_Optimizing, jax.Array]:
    """The new state, and the objective before the last update. The settings go to the device as one array."""
    penalty, network_penalty, step_size = settings

    def update(state: _Optimizing, _: None) -> tuple[_Optimizing, jax.Array]:
        old = state.parameters
        value, gradient = jax.value_and_grad(objective)(old, data, penalty, network_penalty)
        direction, optimizer_state = _optimizer(optimizer).update(gradient, state.optimizer_state, old)
        new = Parameters(
            row_factor=old.row_factor + step_size * direction.row_factor,
            column_factor=old.column_factor + step_size * direction.column_factor,
            row_weights=_as_shares(old.row_weights + WEIGHT_STEP_SIZE * direction.row_weights),
            column_weights=_as_shares(old.column_weights + WEIGHT_STEP_SIZE * direction.column_weights),
        )
        return _Optimizing(new, optimizer_state), value

    state, values = jax.lax.scan(update, state, length=UPDATES_PER_STEP)
    return state, values[-1]


def _as_shares(weights: jax.Array) -> jax.Array:
    """Make each gene's weights nonnegative, with a sum of 1.

    Left free, the weights grow until a gene's neighbours explain it whatever they are.
    """
    weights = jnp.maximum(weights, 0)
    return weights / jnp.maximum(weights.sum(axis=-1, keepdims=True), SMALLEST_DIVISOR)
