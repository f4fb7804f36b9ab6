"""The Markov chain: each sweep draws the holes and the model's parameters, and improves the curve."""

from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from jax.scipy.special import logit

from genefill.solvers.selection.curve import Curve, CurvePrior, hole_chances, improve_curve, optimizer
from genefill.solvers.selection.holes import Completion, draw_holes, narrowest_noise, normal_below, shift_levels
from genefill.solvers.selection.model import FIRST_NOISE_SHARES, NOISE_WIDTHS, Model, draw_effects, draw_factors
from genefill.solvers.selection.pool import Pool, Random, new_places

NOISE_PRIOR_ENTRIES = 50
"""The shares of the noise's widths are drawn toward their first values, as if by this many entries."""
FIRST_OFF_SHARE = 0.01
"""Where the estimate of the share of groups in which a line is off starts."""
OFF_SPREAD = 2.0
"""How far a line falls where it is off, in the data's standard deviations. Nothing observed can show it."""


class Data(NamedTuple):
    """What stays the same in every sweep. The values are standardised, and low ones are censored.

    Attributes:
        ignored: The holes that are by design, and say nothing of their values.
        membership: Columns × groups, 1 where the column is in the group.
        compared: The same for the groups of which each row has its own effect. As a rule there are none.
        absent: Rows × groups, true where a row has no value in this group, and may be off there.
        is_patchy: The rows that may have a limit of their own, since they have more holes than others of their level.
        off_ceiling: A value that is off lies below this.
    """

    values: Any
    ignored: Any
    membership: Any
    compared: Any
    absent: Any
    is_patchy: Any
    off_ceiling: Any
    prior: CurvePrior
    pool: Pool


class State(NamedTuple):
    model: Model
    curve: Curve
    optimizer: Any
    is_off: jax.Array  # rows × groups


class Sample(NamedTuple):
    """A value for every entry, which for an observed one is the model's mean; and which holes are low for a reason."""

    values: jax.Array
    is_censored: jax.Array


@jax.jit
def first_state(model: Model, data: Data) -> State:
    curve = data.prior.centres
    return State(model, curve, optimizer().init(curve), jnp.zeros_like(data.absent))


@jax.jit
def fit_curve(state: State, data: Data) -> State:
    counted = ~(data.ignored | _entries_of(state.is_off, data))
    curve, optimizer = improve_curve(state.curve, state.optimizer, data.prior, state.model, data.values, counted)
    return state._replace(curve=curve, optimizer=optimizer)


@jax.jit
def draw_off(state: State, data: Data, places: jax.Array) -> State:
    """A row is off in a group with the odds that being so explains its absence better than each hole by itself."""
    off_share = (state.is_off.sum(dtype=jnp.float32) + 1) / (state.is_off.size + 1 / FIRST_OFF_SHARE)
    log_chances = jnp.where(data.ignored, 0, jnp.log(hole_chances(state.curve, state.model))) @ data.membership
    chances = jax.nn.sigmoid(logit(off_share) - log_chances)
    return state._replace(is_off=data.absent & (Random(data.pool, places).uniform(chances.shape) < chances))


def sweep(state: State, data: Data, rng: np.random.Generator) -> tuple[State, Sample]:
    """Its three stages are jitted apart. Together, XLA would repeat the costly draws wherever they are read."""
    completion = _draw_holes(state, data, new_places(rng))
    model, sample, smooth = _settle_levels(state, data, completion, new_places(rng))
    return state._replace(model=_draw_model(model, data, smooth, new_places(rng))), sample


@jax.jit
def _draw_holes(state: State, data: Data, places: jax.Array) -> Completion:
    # What is off says nothing of how the row behaves where it is on.
    ignored = data.ignored | _entries_of(state.is_off, data)
    return draw_holes(Random(data.pool, places), state.model, state.curve, data.values, ignored)


@jax.jit
def _settle_levels(
    state: State, data: Data, completion: Completion, places: jax.Array
) -> tuple[Model, Sample, jax.Array]:
    """The model with new levels, this sweep's sample, and the completed matrix with only the narrowest noise."""
    random = Random(data.pool, places)
    model = state.model
    holes = jnp.isnan(data.values)
    spreads = model.spreads()
    rows, completion = shift_levels(random, model.rows, completion, spreads, holes, axis=1)
    columns, completion = shift_levels(random, model.columns, completion, spreads, holes, axis=0)
    model = Model(rows, columns, _noise_shares(completion), model.effects)

    means = model.means()
    is_off = _entries_of(state.is_off, data)
    values = means + jnp.where(holes, completion.residuals, 0)
    values += jnp.where(is_off, _falls(random, values, data), 0)
    is_censored = holes & ~data.ignored & (is_off | (completion.margins < 0))
    return model, Sample(values, is_censored), means + narrowest_noise(random, completion, spreads)


@jax.jit
def _draw_model(model: Model, data: Data, smooth: jax.Array, places: jax.Array) -> Model:
    random = Random(data.pool, places)
    if data.compared.size:
        model = model._replace(effects=draw_effects(random, model, smooth, data.compared))
    shared = smooth - model.effects
    rows = draw_factors(random, model.rows, model.columns, shared)
    return model._replace(rows=rows, columns=draw_factors(random, model.columns, rows, shared.T))


@jax.jit
def summary(state: State) -> tuple[jax.Array, jax.Array, jax.Array, jax.Array]:
    """Each entry's spread of noise, its limit and its chance of a random loss; and the curve's softness."""
    chances = jax.nn.sigmoid(state.curve.chance_log_odds.matrix())
    return state.model.spreads(), state.curve.limit.matrix(), chances, state.curve.softness


def _falls(random: Random, values: jax.Array, data: Data) -> jax.Array:
    """For each entry, by how much its row would change in its group if it were off there."""
    group_means = values @ data.membership / data.membership.sum(axis=0)
    room = jnp.minimum(data.off_ceiling - group_means, 0)
    return normal_below(random, 0, jnp.float32(OFF_SPREAD**2), room) @ data.membership.T


def _entries_of(by_group: jax.Array, data: Data) -> jax.Array:
    return by_group.astype(jnp.float32) @ data.membership.T > 0


def _noise_shares(completion: Completion) -> jax.Array:
    counts = jnp.stack([jnp.sum(completion.widths == width, dtype=jnp.float32) for width in NOISE_WIDTHS])
    return (counts + NOISE_PRIOR_ENTRIES * FIRST_NOISE_SHARES) / (counts.sum() + NOISE_PRIOR_ENTRIES)
