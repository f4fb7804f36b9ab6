"""Minimise NNSCB's objective by coordinate descent, a module at a time, with extrapolation."""

from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np

from genefill.numerics.iteration import iterate
from genefill.solvers.nnscb.co_binding import CoBinding

UPDATES_PER_STEP = 5
"""Updates in one compiled call. A single one may be refused, so convergence is judged over several."""
LOADING_PASSES = 2
"""Passes over A in an update. They share their two products with S, which cost far more than a pass does."""
FIRST_MOMENTUM = 0.5
"""The share of the last move by which the next is extrapolated. It starts low, since the first moves are long."""
MOST_MOMENTUM = 0.9
"""What the momentum tends to while moves keep lowering the objective. At 1 the moves would never die down."""
MOMENTUM_GROWTH = 0.25
"""After a move that helps, the momentum goes this share of the way to the most. It rises slower than it falls."""
MOMENTUM_DECAY = 0.7
"""After a move that doesn't help, the momentum has overshot, and is multiplied by this."""
OBJECTIVE_FLOOR = 1e-6
"""Added to the objective, per entry, when its relative fall is judged. It lets a fit that has become exact stop."""
SMALLEST_NORM = 1e-12
"""A guard against division by zero."""


class Factorization(NamedTuple):
    """The result of several restarts.

    Attributes:
        loadings: Each restart's Aᵀ: restarts × modules × samples, with rows of unit norm.
        modules: Each restart's S: restarts × modules × the data's columns.
        objectives: Each restart's final objective.
        history: The restarts' mean objective after each step.
    """

    loadings: np.ndarray
    modules: np.ndarray
    objectives: np.ndarray
    history: np.ndarray
    converged: bool

    def mean_product(self) -> np.ndarray:
        """AS, averaged over the restarts."""
        return np.concatenate(self.loadings).T @ np.concatenate(self.modules) / len(self.modules)


class _Objective(NamedTuple):
    """What defines the objective: X with NaN in its holes, K or ``None`` for K = 0, and λ.

    If X has no holes, `sum_of_squares` is ‖X‖², and otherwise ``None``. Without holes an update never forms AS.
    """

    data: Any
    sum_of_squares: Any
    co_binding: CoBinding | None
    weight: Any


class _Point(NamedTuple):
    """Aᵀ, S and SK. SK is linear in S, so it is extrapolated with S and is computed only once in an update."""

    loadings: Any
    modules: Any
    smoothed: Any


class _Products(NamedTuple):
    """SSᵀ and SXᵀ, which are all that the loss needs to know of S."""

    gram: Any
    with_data: Any


class _State(NamedTuple):
    best: _Point
    previous: _Point
    objective: Any
    momentum: Any


def factorize(
    data: np.ndarray,
    starts: np.ndarray,
    co_binding: CoBinding | None,
    weight: float,
    *,
    tolerance: float,
    max_steps: int,
    fixed_loadings: bool = False,
    modules: np.ndarray | None = None,
) -> Factorization:
    """Fit all restarts together.

    Args:
        starts: Each restart's first Aᵀ: restarts × modules × samples, with rows of unit norm.
        fixed_loadings: Keep A as it starts, and fit S alone.
        modules: Each restart's first S, which may be given only if K = 0. ``None`` is 0.
    """
    restarts, rank, _ = starts.shape
    if modules is None:
        modules = np.zeros((restarts, rank, data.shape[1]), np.float32)
    # Without K the product SK stays 0, and a single zero that broadcasts stands for it.
    smoothed = np.zeros((restarts, 1, 1), np.float32) if co_binding is None else modules
    start = _Point(starts, modules, smoothed)
    states = _State(
        best=start,
        previous=start,
        objective=np.full(restarts, np.inf, np.float32),
        momentum=np.full(restarts, FIRST_MOMENTUM, np.float32),
    )
    sum_of_squares = None if np.isnan(data).any() else np.sum(data**2)
    objective = jax.device_put(_Objective(data, sum_of_squares, co_binding, np.float32(weight)))
    result = iterate(partial(_step, objective, fixed_loadings), states, tolerance=tolerance, max_steps=max_steps)
    return Factorization(
        loadings=starts if fixed_loadings else np.asarray(result.state.best.loadings),
        modules=np.asarray(result.state.best.modules),
        objectives=np.asarray(result.state.objective),
        history=result.history,
        converged=result.converged,
    )


@partial(jax.jit, static_argnames="fixed_loadings")
def _step(objective: _Objective, fixed_loadings: bool, states: _State) -> tuple[_State, jax.Array, jax.Array]:
    """Several updates of every restart. It also gives their mean objective, and the largest relative fall."""

    def update_several_times(state: _State) -> _State:
        return jax.lax.fori_loop(0, UPDATES_PER_STEP, lambda _, state: _update(objective, fixed_loadings, state), state)

    # One restart at a time stays in the cache, and batched products are slower than plain ones.
    after = jax.lax.map(update_several_times, states)
    fall = (states.objective - after.objective) / (after.objective + OBJECTIVE_FLOOR * objective.data.size)
    return after, after.objective.mean(), fall.max()


def _update(objective: _Objective, fixed_loadings: bool, state: _State) -> _State:
    """One pass over S and A, from a point that is extrapolated beyond the best one."""
    best = state.best
    ahead = jax.tree.map(lambda new, old: new + state.momentum * (new - old), best, state.previous)
    filled = objective.data
    if objective.sum_of_squares is None:
        # Filling the holes from the best point gives a loss that majorises the one on the observed entries.
        filled = jnp.where(jnp.isnan(objective.data), best.loadings.T @ best.modules, objective.data)
    ahead = ahead._replace(loadings=_to_nonnegative_unit(ahead.loadings, fallback=best.loadings))

    moved = ahead._replace(modules=_updated_modules(objective, filled, ahead))
    products = _Products(gram=moved.modules @ moved.modules.T, with_data=moved.modules @ filled.T)
    if not fixed_loadings:
        moved = moved._replace(loadings=_updated_loadings(moved.loadings, products))
    if objective.co_binding is not None:
        moved = moved._replace(smoothed=objective.co_binding.smooth(moved.modules))
    return _accept_if_better(state, moved, _evaluate(objective, moved, products))


def _updated_modules(objective: _Objective, filled: jax.Array, point: _Point) -> jax.Array:
    """A projected gradient step on each row of S, whose length is one over a bound on the curvature."""
    # The penalty's Hessian is λ(I − K), and I − K is at most 2I. The loss adds 1, since A's columns have unit norm.
    penalty_curvature = 1 if objective.co_binding is None else 2
    curvature = 1 + objective.weight * penalty_curvature

    def update_row(row: jax.Array, negative_gradient: jax.Array, _: jax.Array) -> jax.Array:
        return jnp.maximum(row + negative_gradient / curvature, 0)

    linear_term = point.loadings @ filled - objective.weight * (point.modules - point.smoothed)
    return _coordinate_descent(point.modules, point.loadings @ point.loadings.T, linear_term, update_row)


def _updated_loadings(loadings: jax.Array, products: _Products) -> jax.Array:
    """Each column of A in turn becomes the nonnegative unit vector that fits best."""

    def update_row(row: jax.Array, negative_gradient: jax.Array, curvature: jax.Array) -> jax.Array:
        return _to_nonnegative_unit(curvature * row + negative_gradient, fallback=row)

    return _coordinate_descent(loadings, products.gram, products.with_data, update_row, LOADING_PASSES)


def _coordinate_descent(
    rows: jax.Array, gram: jax.Array, linear_term: jax.Array, update_row: Callable[..., jax.Array], passes: int = 1
) -> jax.Array:
    """Passes over the rows R of a quadratic whose gradient is ``gram @ R − linear_term``.

    Args:
        update_row: Takes a row, its negative gradient and its entry on the diagonal of `gram`, and gives the new row.
    """

    def update(count: jax.Array, rows: jax.Array) -> jax.Array:
        k = count % len(rows)
        # On a CPU, asking for the highest precision makes this product six times slower, and no more precise.
        negative_gradient = linear_term[k] - jnp.matmul(gram[k], rows, precision="default")
        return rows.at[k].set(update_row(rows[k], negative_gradient, gram[k, k]))

    return jax.lax.fori_loop(0, passes * len(rows), update, rows)


def _to_nonnegative_unit(rows: jax.Array, fallback: jax.Array) -> jax.Array:
    """Clip each row at zero and scale it to unit norm. A row with no positive entry is taken from `fallback`."""
    rows = jnp.maximum(rows, 0)
    norms = jnp.linalg.norm(rows, axis=-1, keepdims=True)
    return jnp.where(norms > SMALLEST_NORM, rows / jnp.maximum(norms, SMALLEST_NORM), fallback)


def _evaluate(objective: _Objective, point: _Point, products: _Products) -> jax.Array:
    if objective.sum_of_squares is None:
        residuals = jnp.where(jnp.isnan(objective.data), 0, objective.data - point.loadings.T @ point.modules)
        squared_error = jnp.sum(residuals**2)
    else:
        # ‖X − AS‖² = ‖X‖² − 2⟨Aᵀ, SXᵀ⟩ + ⟨Aᵀ, SSᵀAᵀ⟩, which rounding can take below 0 if the fit is exact.
        explained = jnp.sum(point.loadings * (2 * products.with_data - products.gram @ point.loadings))
        squared_error = jnp.maximum(objective.sum_of_squares - explained, 0)
    penalty = jnp.sum(point.modules * (point.modules - point.smoothed))
    return (squared_error + objective.weight * penalty) / 2


def _accept_if_better(state: _State, moved: _Point, value: jax.Array) -> _State:
    """A move that would raise the objective is not made, so the next one starts from the best point itself."""
    is_better = value <= state.objective
    more_momentum = MOMENTUM_GROWTH * MOST_MOMENTUM + (1 - MOMENTUM_GROWTH) * state.momentum
    return _State(
        best=jax.tree.map(lambda new, old: jnp.where(is_better, new, old), moved, state.best),
        previous=state.best,
        objective=jnp.minimum(value, state.objective),
        momentum=jnp.where(is_better, more_momentum, MOMENTUM_DECAY * state.momentum),
    )
