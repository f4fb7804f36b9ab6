"""The Gibbs steps that draw the missing values, given the model and the curve."""

from typing import NamedTuple

import jax
import jax.numpy as jnp
from jax.scipy.special import ndtri

from genefill.solvers.selection.curve import Curve, censored_chances, normal_tail
from genefill.solvers.selection.model import NOISE_WIDTHS, Factors, Model, level_posterior
from genefill.solvers.selection.pool import Random

SMALLEST_TAIL = 1e-30
LARGEST_TAIL = 1 - 1e-7
"""Between these, the normal quantile is finite in float32."""


class Completion(NamedTuple):
    """One draw for every entry.

    Attributes:
        residuals: Its value, observed or drawn, less the model's mean.
        widths: Which of the `NOISE_WIDTHS` its noise has.
        margins: How far it is above being censored. That is negative for a censored hole.
        is_bounded: True for the holes that weren't lost by chance, so that their margin has to be negative.
    """

    residuals: jax.Array
    widths: jax.Array
    margins: jax.Array
    is_bounded: jax.Array


def draw_holes(random: Random, model: Model, curve: Curve, values: jax.Array, ignored: jax.Array) -> Completion:
    """The holes that are `ignored` say nothing of their values, as if they were lost by chance."""
    means = model.means()
    spreads = model.spreads()
    holes = jnp.isnan(values)
    residuals = jnp.where(holes, 0, values - means)
    by_chance = jnp.where(ignored, 1, jax.nn.sigmoid(curve.chance_log_odds.matrix()))

    # The choice is among each width with a bound, and then each width without one.
    bounded = []
    free = []
    for share, width, censored in zip(
        model.noise_shares, NOISE_WIDTHS, censored_chances(curve, means, spreads), strict=True
    ):
        # Relative to the widest noise, so that no value's density is zero under all.
        density = jnp.exp((residuals / spreads) ** 2 * (NOISE_WIDTHS[-1] ** -2 - width**-2) / 2) / width
        bounded.append(share * jnp.where(holes, (1 - by_chance) * (censored + SMALLEST_TAIL), 0))
        free.append(share * jnp.where(holes, by_chance, density))
    choice = _choose(random, [*bounded, *free])
    is_bounded = choice < len(NOISE_WIDTHS)
    widths = jnp.asarray(NOISE_WIDTHS)[choice % len(NOISE_WIDTHS)]

    # The signal is the residual plus the curve's own noise. It is drawn first, since it is what the limit bounds.
    noise_variances = (widths * spreads) ** 2
    signal_variances = noise_variances + curve.softness**2
    gaps = curve.limit.matrix() - means
    signals = normal_below(random, 0, signal_variances, jnp.where(is_bounded, gaps, jnp.inf))
    shares = noise_variances / signal_variances
    drawn = shares * signals + jnp.sqrt(shares) * curve.softness * random.normal(values.shape)
    return Completion(jnp.where(holes, drawn, residuals), widths, signals - gaps, is_bounded)


def _choose(random: Random, weights: list[jax.Array]) -> jax.Array:
    """For each entry, the number of one of the matrices, with a chance in proportion to its weight there."""
    remaining = random.uniform(weights[0].shape) * sum(weights)
    choice = jnp.zeros(remaining.shape, jnp.int32)
    for weight in weights[:-1]:
        remaining -= weight
        choice += remaining >= 0
    return choice


def shift_levels(
    random: Random, own: Factors, completion: Completion, spreads: jax.Array, holes: jax.Array, axis: int
) -> tuple[Factors, Completion]:
    """Draw each line's level from its observed values alone, and move its drawn values along, as far as they may go.

    The lines run along `axis`. Without this step a row that is mostly holes would barely move, since its drawn
    values hold its level where it is (Yu and Meng's interweaving, J Comput Graph Stat 20, 2011).
    """
    precisions = jnp.where(holes, 0, (completion.widths * spreads) ** -2)
    weighted_sums = jnp.sum(precisions * (completion.residuals + jnp.expand_dims(own.levels, axis)), axis)
    mean, variance = level_posterior(own.levels, weighted_sums, precisions.sum(axis))
    room = jnp.min(jnp.where(completion.is_bounded, -completion.margins, jnp.inf), axis)
    levels = normal_below(random, mean, variance, own.levels + room)
    shifts = jnp.expand_dims(levels - own.levels, axis)
    residuals = completion.residuals - jnp.where(holes, 0, shifts)
    return own._replace(levels=levels), completion._replace(residuals=residuals, margins=completion.margins + shifts)


def narrowest_noise(random: Random, completion: Completion, spreads: jax.Array) -> jax.Array:
    """Wider noise is the narrowest plus a spike. This draws the residuals without their spikes."""
    shares = completion.widths**-2
    return shares * completion.residuals + spreads * jnp.sqrt(1 - shares) * random.normal(spreads.shape)


def normal_below(random: Random, mean: jax.Array | float, variance: jax.Array, bound: jax.Array) -> jax.Array:
    """A draw from a normal, given that it is below the bound."""
    spread = jnp.sqrt(variance)
    tail = normal_tail((bound - mean) / spread) * random.uniform(bound.shape)
    return jnp.minimum(mean + spread * ndtri(jnp.clip(tail, SMALLEST_TAIL, LARGEST_TAIL)), bound)
