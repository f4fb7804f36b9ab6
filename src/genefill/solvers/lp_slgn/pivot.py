"""One pivot of the revised simplex method, for least absolute deviations under a bound on the weights' L1 norm.

A target y has the linear program::

    min Σ cᵢ|rᵢ|   subject to   Xw + r = y,   ‖w‖₁ + s = A,   s ≥ 0

where the cost cᵢ is 1, or 0 for a missing sample. So there is a row for each sample, and a last one for the bound.
With p predictors, variable j < p is the size of a weight, p + i is the residual rᵢ, and the last is the slack s.
The residuals and the slack are the *logical* variables: their columns are those of the identity.

A row is *tight* while its logical variable is not basic. Only a tight row's column of the basis's inverse differs from
the identity's, and there are as many tight rows as basic weights. So only those columns are kept, each in a *slot*.

Residuals are free variables, so one pivot takes as many of them through zero as pays (Barrodale and Roberts, 1973).
The weights are priced in float32, which under `jax.vmap` is one matrix product for all targets. Everything that
decides the answer is in float64.
"""

from typing import Any, NamedTuple

import jax
import jax.numpy as jnp

RESIDUAL_PREFERENCE = 3.0
"""A weight enters only if it gains this many times as much as a logical variable would, which saves pivots."""
OPTIMALITY_TOLERANCE = 1e-11
"""A basis is optimal when no variable gains more than this. It allows for the rounding error in the duals."""
PIVOT_TOLERANCE = 1e-9
"""A basic variable that moves slower than this can't leave, since dividing by its rate would ruin the inverse."""
SLOPE_TOLERANCE = 1e-9
"""A step ends once all but this share of its gain is used up, so that rounding doesn't carry it along a flat."""
MOST_ROWS_WITHOUT_SORTING = 128
"""Up to this many breakpoints, comparing every pair of them is faster than sorting them."""
IMPASSABLE = 1e300
"""The rise in slope at the zero of a variable that may not go negative. No gain outweighs it."""


class Design(NamedTuple):
    """What all targets' programs share.

    Attributes:
        columns: Each predictor's column of the program, as a row, with 0 in the bound's place.
        pricing_matrix: Samples × predictors, in float32.
        positive: Whether negative weights are forbidden.
    """

    columns: Any
    pricing_matrix: Any
    positive: Any


class Basis(NamedTuple):
    """The state of one target's program.

    Attributes:
        inverse: Places in the basis × slots: the tight rows' columns of the inverse. An empty slot has zeros.
        tight_rows: The row in each slot, or −1.
        homes: For each row, its logical variable's place in the basis, or else its slot plus the number of places.
        values: The basic variables' values.
        variables: The basic variables' numbers.
        signs: The sign of each basic weight, or the side of zero that a basic residual is on.
        basic_costs: The basic variables' costs.
        costs: The logical variables' costs.
        nonbasic_slack: The slack's value while it is not basic. It is 0 until the bound is raised.
        own: The predictor that this target may not use, or −1.
        done: Whether no pivot improves on this basis.
    """

    inverse: Any
    tight_rows: Any
    homes: Any
    values: Any
    variables: Any
    signs: Any
    basic_costs: Any
    costs: Any
    nonbasic_slack: Any
    own: Any
    done: Any


class _Entering(NamedTuple):
    """A variable that may enter the basis.

    Attributes:
        sign: The weight's sign, or the direction in which the logical variable moves.
        gain: How fast the objective falls as it moves: its reduced cost, negated.
        column: Its column of the program, for that sign.
    """

    variable: Any
    sign: Any
    gain: Any
    cost: Any
    column: Any
    is_weight: Any
    is_slack: Any


class _Step(NamedTuple):
    """How far the entering variable moves.

    Attributes:
        rates: How fast each basic variable falls as it does.
        leaving: The place in the basis of the variable that stops it.
        crossed: Which basic residuals go through zero on the way.
        exchanges: Whether the basis changes. It doesn't when done, or when the slack just falls to zero.
    """

    length: Any
    rates: Any
    leaving: Any
    crossed: Any
    exchanges: Any
    done: Any


def pivot(design: Design, basis: Basis) -> Basis:
    """The next basis. One that is done stays as it is. The basis must not be `is_full`."""
    entering = _choose_entering(design, basis, duals_of(basis))
    step = _ratio_test(design, basis, entering)
    basis = _with_slot_exchanged(design, basis, entering, step)
    return _exchange(basis, entering, step)


def duals_of(basis: Basis, xp: Any = jnp) -> Any:
    """The basic variables' signed costs times the whole inverse. With NumPy as `xp`, the basis may hold many."""
    of_places = basis.basic_costs * basis.signs
    of_slots = xp.vecmat(of_places, basis.inverse)
    return xp.take_along_axis(xp.concatenate([of_places, of_slots], axis=-1), basis.homes, axis=-1)


def is_full(basis: Basis) -> Any:
    """Whether a row might become tight and find no slot."""
    places, slots = basis.inverse.shape[-2:]
    return (slots < places) & (basis.tight_rows >= 0).all(axis=-1)


def _choose_entering(design: Design, basis: Basis, duals: jax.Array) -> _Entering:
    weight = _best_weight(design, basis, duals)
    logical = _best_logical(design, basis, duals)
    takes_weight = weight.gain > RESIDUAL_PREFERENCE * logical.gain
    return jax.tree.map(lambda first, second: jnp.where(takes_weight, first, second), weight, logical)


def _best_weight(design: Design, basis: Basis, duals: jax.Array) -> _Entering:
    """A weight gains its predictor's product with the samples' duals, and pays the price of the bound that it uses."""
    bound_price = -duals[-1]
    rough_products = duals[:-1].astype(jnp.float32) @ design.pricing_matrix
    rough_gains = jnp.where(design.positive, rough_products, jnp.abs(rough_products)) - bound_price.astype(jnp.float32)
    predictor = _fast_argmax(jnp.where(_places(rough_gains) == basis.own, -1, rough_gains))

    column = design.columns[predictor]
    product = column @ duals
    sign = jnp.where(design.positive | (product > 0), 1.0, -1.0)
    return _Entering(
        variable=predictor,
        sign=sign,
        gain=jnp.where(predictor == basis.own, 0, sign * product - bound_price),
        cost=0,
        column=jnp.where(_is_bound_row(duals), 1, sign * column),
        is_weight=True,
        is_slack=False,
    )


def _best_logical(design: Design, basis: Basis, duals: jax.Array) -> _Entering:
    """A residual may move either way. The slack may rise, and may fall only while it is above zero."""
    may_only_rise = _is_bound_row(duals) & (basis.nonbasic_slack <= 0)
    gains = jnp.where(may_only_rise, duals, jnp.abs(duals)) - basis.costs
    row = _fast_argmax(gains)
    sign = jnp.sign(duals[row])
    return _Entering(
        variable=len(design.columns) + row,
        sign=sign,
        gain=gains[row],
        cost=basis.costs[row],
        column=jnp.where(_places(duals) == row, sign, 0),
        is_weight=False,
        is_slack=row == len(duals) - 1,
    )


def _ratio_test(design: Design, basis: Basis, entering: _Entering) -> _Step:
    """Move the entering variable for as long as the objective falls.

    Each basic variable that shrinks reaches zero at some length of step, its breakpoint. A weight or the slack
    can go no further. A residual can, but its cost then slopes the other way, which uses up some of the gain.
    """
    predictors, rows = design.columns.shape
    slack_variable = predictors + rows - 1
    is_residual = (basis.variables >= predictors) & (basis.variables < slack_variable)
    is_missing_sample = is_residual & (basis.basic_costs == 0)

    own_rates = jnp.where(basis.variables >= predictors, entering.column[basis.variables - predictors], 0)
    rates = own_rates + basis.inverse @ entering.column[basis.tight_rows]
    rates_toward_zero = jnp.where(is_residual, basis.signs, 1) * rates
    shrinks = (rates_toward_zero > PIVOT_TOLERANCE) & ~is_missing_sample
    breakpoints = jnp.where(shrinks, jnp.maximum(basis.values / rates, 0), jnp.inf)
    slope_rises = jnp.where(is_residual, 2 * basis.basic_costs * jnp.abs(rates), IMPASSABLE)
    length = _first_to_use_up(entering.gain * (1 - SLOPE_TOLERANCE), breakpoints, slope_rises)
    # Among ties, the largest rate is the most stable one to divide by.
    leaving = _fast_argmax(jnp.where(breakpoints == length, jnp.abs(rates), 0))

    slack_runs_out = entering.is_slack & (entering.sign < 0) & (basis.nonbasic_slack <= length)
    length = jnp.where(slack_runs_out, basis.nonbasic_slack, length)
    done = (entering.gain <= OPTIMALITY_TOLERANCE) | ~jnp.isfinite(length)
    length = jnp.where(done, 0, length)
    crossed = is_residual & (breakpoints < length)
    return _Step(length, rates, leaving, crossed, exchanges=~(done | slack_runs_out), done=done)


def _first_to_use_up(gain: jax.Array, breakpoints: jax.Array, slope_rises: jax.Array) -> jax.Array:
    """The least breakpoint by which the slope has risen by the gain."""
    if len(breakpoints) <= MOST_ROWS_WITHOUT_SORTING:
        total_rises = jnp.sum(jnp.where(breakpoints[:, None] <= breakpoints, slope_rises[:, None], 0), axis=0)
    else:
        breakpoints, slope_rises = jax.lax.sort_key_val(breakpoints, slope_rises, is_stable=False)
        total_rises = jnp.cumsum(slope_rises)
    return jnp.min(jnp.where(total_rises >= gain, breakpoints, jnp.inf))


def _with_slot_exchanged(design: Design, basis: Basis, entering: _Entering, step: _Step) -> Basis:
    """A logical variable that enters gives up its row's slot, and one that leaves takes a slot for its row."""
    predictors, rows = design.columns.shape
    entering_row = jnp.where(step.exchanges & ~entering.is_weight, entering.variable - predictors, -1)
    leaving_row = jnp.where(step.exchanges, jnp.maximum(basis.variables[step.leaving] - predictors, -1), -1)

    # With no entering row, this finds an empty slot.
    slot = _fast_argmax(basis.tight_rows == entering_row)
    is_changed = (_places(basis.tight_rows) == slot) & (basis.tight_rows == entering_row)
    identity_column = (_places(basis.values) == step.leaving) & (leaving_row >= 0)
    homes = jnp.where(_places(basis.homes) == entering_row, step.leaving, basis.homes)
    return basis._replace(
        inverse=jnp.where(is_changed, identity_column[:, None], basis.inverse),
        tight_rows=jnp.where(is_changed, leaving_row, basis.tight_rows),
        homes=jnp.where(_places(homes) == leaving_row, rows + slot, homes),
    )


def _exchange(basis: Basis, entering: _Entering, step: _Step) -> Basis:
    """Take the step, put the entering variable in the leaving one's place, and update the inverse to match."""
    is_replaced = (_places(step.rates) == step.leaving) & step.exchanges
    # A weight's column carries its sign. A logical variable's column enters as it is, with a value of either sign.
    direction = jnp.where(entering.is_weight, 1, entering.sign)
    entering_value = jnp.where(entering.is_slack, basis.nonbasic_slack, 0) + direction * step.length
    eta = jnp.where(is_replaced, step.rates - direction, step.rates) / step.rates[step.leaving]
    eta = jnp.where(step.exchanges, eta, 0)
    signs = jnp.where(step.crossed, -basis.signs, basis.signs)
    return basis._replace(
        inverse=basis.inverse - eta[:, None] * basis.inverse[step.leaving],
        values=jnp.where(is_replaced, entering_value, basis.values - step.length * step.rates),
        variables=jnp.where(is_replaced, entering.variable, basis.variables),
        signs=jnp.where(is_replaced, entering.sign, signs),
        basic_costs=jnp.where(is_replaced, entering.cost, basis.basic_costs),
        nonbasic_slack=jnp.where(entering.is_slack & ~step.done, 0, basis.nonbasic_slack),
        done=step.done,
    )


def _places(vector: jax.Array) -> jax.Array:
    return jnp.arange(len(vector), dtype=jnp.int32)


def _is_bound_row(by_row: jax.Array) -> jax.Array:
    return _places(by_row) == len(by_row) - 1


def _fast_argmax(scores: jax.Array) -> jax.Array:
    """The place of a score that is the largest to within a few bits of float32. Negative scores count as 0.

    Nonnegative floats sort as their bits do. Each score's lowest bits are replaced by its place, so that `max`
    finds both, which is several times faster than `argmax`.
    """
    place_bits = (len(scores) - 1).bit_length()
    place_mask = (1 << place_bits) - 1
    bits = jax.lax.bitcast_convert_type(jnp.maximum(scores, 0).astype(jnp.float32), jnp.int32)
    return jnp.max((bits & ~place_mask) | _places(scores)) & place_mask
