"""The chance that an entry is a hole, and its fit with the missing values integrated out.

An entry is *censored* if its value plus softness × a standard normal falls below its limit. Apart from that it may be
lost *by chance*, whatever its value. For holes that are high, the caller negates the values.
"""

from typing import Any, NamedTuple

import jax
import jax.numpy as jnp

from genefill.solvers.selection.model import NOISE_WIDTHS, Model

LEAST_SOFTNESS = 0.002
"""In the data's standard deviations. This stands for a hard limit, and keeps the likelihood smooth."""
FIRST_STEP = 0.05
STEP_SIZES = (1e-3, 0.3)
"""The optimiser is Rprop, which follows only the gradient's sign. So a steep curve is fitted as fast as a flat one."""
DEEPEST_SCORE = -8.0
SMALLEST_CHANCE = 1e-12
"""These keep the logarithm finite for a value, and for a hole, that the model can't explain."""


class ByLine(NamedTuple):
    """A quantity that is the sum of three parts, of which the last two have a number for each line."""

    overall: Any
    rows: Any
    columns: Any

    def matrix(self) -> jax.Array:
        return self.overall + self.rows[:, None] + self.columns


class Curve(NamedTuple):
    limit: ByLine
    log_softness: Any
    chance_log_odds: ByLine

    @property
    def softness(self) -> jax.Array:
        return LEAST_SOFTNESS + jnp.exp(self.log_softness)


class CurvePrior(NamedTuple):
    """A normal prior on each of a curve's parameters. A spread of zero holds that one at its centre."""

    centres: Curve
    spreads: Curve


def normal_tail(scores: jax.Array) -> jax.Array:
    """Φ. It is exact far into the lower tail, and faster than JAX's `ndtr`."""
    return jax.lax.erfc(scores * -(0.5**0.5)) / 2


def _log_normal_tail(scores: jax.Array) -> jax.Array:
    """log Φ, continued as a parabola where Φ would underflow."""
    beyond = jnp.minimum(scores, DEEPEST_SCORE) ** 2 - DEEPEST_SCORE**2
    return jnp.log(normal_tail(jnp.maximum(scores, DEEPEST_SCORE))) - beyond / 2


def censored_chances(curve: Curve, means: jax.Array, spreads: jax.Array) -> list[jax.Array]:
    """For each width of the noise, the chance that an entry with this mean and spread is censored."""
    gaps = curve.limit.matrix() - means
    return [normal_tail(gaps * jax.lax.rsqrt((width * spreads) ** 2 + curve.softness**2)) for width in NOISE_WIDTHS]


def hole_chances(curve: Curve, model: Model) -> jax.Array:
    by_width = censored_chances(curve, model.means(), model.spreads())
    censored = sum(share * chances for share, chances in zip(model.noise_shares, by_width, strict=True))
    by_chance = jax.nn.sigmoid(curve.chance_log_odds.matrix())
    return by_chance + (1 - by_chance) * censored + SMALLEST_CHANCE


def _loss(curve: Curve, prior: CurvePrior, model: Model, values: jax.Array, counted: jax.Array) -> jax.Array:
    """The negative log-posterior, given which of the counted entries are holes, and the values of the others."""
    margins = (jnp.nan_to_num(values) - curve.limit.matrix()) / curve.softness
    log_seen = _log_normal_tail(margins) + jax.nn.log_sigmoid(-curve.chance_log_odds.matrix())
    log_likelihoods = jnp.where(jnp.isnan(values), jnp.log(hole_chances(curve, model)), log_seen)

    def penalty(parameter: jax.Array, centre: jax.Array, spread: jax.Array) -> jax.Array:
        return jnp.sum(((parameter - centre) / jnp.where(spread > 0, spread, 1)) ** 2) / 2

    penalties = jax.tree.leaves(jax.tree.map(penalty, curve, prior.centres, prior.spreads))
    return sum(penalties) - jnp.sum(jnp.where(counted, log_likelihoods, 0))


def optimizer() -> Any:
    import optax  # slow to import, and most runs have no curve to fit

    return optax.rprop(FIRST_STEP, min_step_size=STEP_SIZES[0], max_step_size=STEP_SIZES[1])


def improve_curve(
    curve: Curve, state: Any, prior: CurvePrior, model: Model, values: jax.Array, counted: jax.Array
) -> tuple[Curve, Any]:
    """One step of the optimiser, whose `state` is carried from sweep to sweep."""
    gradient = jax.grad(_loss)(curve, prior, model, values, counted)
    gradient = jax.tree.map(lambda part, spread: jnp.where(spread > 0, part, 0), gradient, prior.spreads)
    updates, state = optimizer().update(gradient, state)
    return jax.tree.map(jnp.add, curve, updates), state
