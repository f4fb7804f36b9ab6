"""The model of the complete data, and the Gibbs steps that draw its parameters from a completed matrix.

Rows and columns are treated alike, so each step is written for the rows, and the columns pass the transpose.
The constants were chosen on the datasets of the experiment `censoring`, with other masks than are scored there.
"""

from typing import NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from jax.scipy.special import digamma

from genefill.numerics.levels import fit_levels
from genefill.numerics.spectral import principal_axes
from genefill.solvers.selection.pool import Random

NOISE_WIDTHS = np.array([1, 2.2, 5], np.float32)
"""The noise is a mixture of normals with these relative standard deviations, which gives it heavy tails."""
FIRST_NOISE_SHARES = np.array([0.85, 0.13, 0.02], np.float32)
SCORE_DEGREES = 8.0
"""Of the scores' Student's t. With few, a factor may be large in a few lines and absent from the rest."""
VARIANCE_DEGREES = (3.0, 100.0)
"""The degrees of freedom of the lines' variances are estimated between these: from very unequal, to all but equal."""
EFFECT_SPREAD = 3.0
"""Of the prior on a group's effect, in spreads of the noise."""
LOW_SIDE = 0.75
"""The low side of the levels' prior gets this share of its variance. The faintest features never enter a table, so that
tail is shorter than a normal's, and lines with no value would be drawn too low."""
FURTHEST_LEVEL = 1.5
TREND_RIDGE = 10.0
"""The variances' trend is flat beyond this many standard deviations of level, and shrunk as by this many lines."""
SMALLEST_VARIANCE = 1e-6
"""The values are standardised, and this keeps exact data within float32's reach."""
SMALLEST_ROOT = 0.05
"""Keeps the cube root of a χ² draw above zero."""


class Factors(NamedTuple):
    """The parameters of the rows, or of the columns.

    Attributes:
        scores: Lines × factors. An entry's mean is its two levels plus the product of its two lines' scores.
        score_variances: Of each score, over its line's variance.
        strengths: For each factor, the usual one of those.
        variances: An entry's noise variance is its row's times its column's.
    """

    levels: jax.Array
    scores: jax.Array
    score_variances: jax.Array
    strengths: jax.Array
    variances: jax.Array


class Model(NamedTuple):
    """`effects` is each row's own effect of each entry's group of columns, or 0 if the model has none."""

    rows: Factors
    columns: Factors
    noise_shares: jax.Array
    effects: jax.Array

    def means(self) -> jax.Array:
        return self.shared_means() + self.effects

    def shared_means(self) -> jax.Array:
        return self.rows.levels[:, None] + self.columns.levels + self.rows.scores @ self.columns.scores.T

    def spreads(self) -> jax.Array:
        """The standard deviation of the narrowest noise."""
        return jnp.sqrt(self.rows.variances)[:, None] * jnp.sqrt(self.columns.variances)


def first_model(completed: np.ndarray, rank: int, has_effects: bool, rng: np.random.Generator) -> Model:
    """Levels and principal components of a matrix whose holes have a first guess."""
    levels = fit_levels(completed, symmetric=False)
    centred = (completed - levels.matrix()).astype(np.float32)
    axes = np.zeros((rank, completed.shape[1]), np.float32)
    found = principal_axes(centred, rank, rng)
    axes[: len(found)] = found
    row_scores = centred @ axes.T / np.sqrt(completed.shape[1])
    column_scores = axes.T * np.sqrt(completed.shape[1])
    noise = np.mean((centred - row_scores @ column_scores.T) ** 2) + SMALLEST_VARIANCE

    def factors(line_levels: np.ndarray, scores: np.ndarray, variance: float) -> Factors:
        strengths = np.mean(scores**2, axis=0) / variance + SMALLEST_VARIANCE
        parts = line_levels, scores, np.broadcast_to(strengths, scores.shape), strengths, np.full(len(scores), variance)
        return Factors(*(jax.device_put(np.asarray(part, np.float32)) for part in parts))

    rows = factors(levels.overall + levels.rows, row_scores, noise)
    effects = np.zeros(completed.shape if has_effects else (), np.float32)
    return Model(rows, factors(levels.columns, column_scores, 1.0), *jax.device_put((FIRST_NOISE_SHARES, effects)))


def draw_factors(random: Random, own: Factors, other: Factors, values: jax.Array) -> Factors:
    """New parameters for the rows of `values`, which are complete and have only the narrowest noise."""
    precisions = 1 / other.variances
    values = values - other.levels

    weighted_sums = values @ precisions - own.scores @ (other.scores.T @ precisions)
    mean, variance = level_posterior(own.levels, weighted_sums / own.variances, precisions.sum() / own.variances)
    levels = mean + jnp.sqrt(variance) * random.normal(mean.shape)

    # Levels that hardly differ are held in place by their own prior, so their common part is also drawn by itself.
    total_precisions = precisions.sum() / own.variances
    misfit = jnp.sum(weighted_sums / own.variances - total_precisions * levels)
    levels += (misfit + jnp.sqrt(total_precisions.sum()) * random.normal(())) / total_precisions.sum()

    centred = values - levels[:, None]
    scores = _draw_scores(random, own, other, centred)
    relative_squares = scores**2 / own.variances[:, None]
    chi_squares = _chi_square(random, SCORE_DEGREES + 1, scores.shape)
    score_variances = (SCORE_DEGREES * own.strengths + relative_squares) / chi_squares
    strengths = 1 / jnp.mean(1 / score_variances, axis=0) + SMALLEST_VARIANCE

    squares = (centred - scores @ other.scores.T) ** 2 @ precisions + jnp.sum(scores**2 / score_variances, axis=1)
    variances = _draw_variances(random, own, squares, terms=values.shape[1] + scores.shape[1])
    return Factors(levels, scores, score_variances, strengths, variances)


def draw_effects(random: Random, model: Model, values: jax.Array, membership: jax.Array) -> jax.Array:
    """Each row's effect of each group, under a prior so wide that it shrinks no difference between groups."""
    weights = membership / model.columns.variances[:, None]
    precisions = weights.sum(axis=0) + EFFECT_SPREAD**-2 * jnp.mean(1 / model.columns.variances)
    means = (values - model.shared_means()) @ weights / precisions
    effects = means + jnp.sqrt(model.rows.variances[:, None] / precisions) * random.normal(means.shape)
    return effects @ membership.T


def level_posterior(levels: jax.Array, weighted_sums: jax.Array, precisions: jax.Array) -> tuple[jax.Array, jax.Array]:
    """The mean and variance of each line's level.

    The prior is fitted to the present levels. It is a normal with one spread below their median and another above,
    since abundances have a short tail at the low end. Each line gets the spread of the side that it is on.
    """
    median = jnp.median(levels)
    is_below = levels < median
    squares = (levels - median) ** 2
    below = jnp.sum(squares, where=is_below) / jnp.maximum(is_below.sum(dtype=levels.dtype), 1)
    above = jnp.mean(squares, where=~is_below)
    prior_variance = jnp.where(is_below, LOW_SIDE * below, above) + SMALLEST_VARIANCE
    variance = 1 / (precisions + 1 / prior_variance)
    return variance * (weighted_sums + median / prior_variance), variance


def _draw_scores(random: Random, own: Factors, other: Factors, centred: jax.Array) -> jax.Array:
    """One factor at a time, so that each line may have its own prior while all share one Gram matrix."""
    weighted = other.scores / other.variances[:, None]
    gram = other.scores.T @ weighted
    projections = (centred @ weighted).T
    precisions = jnp.diag(gram)[:, None] + 1 / own.score_variances.T
    noise = jnp.sqrt(own.variances / precisions) * random.normal(precisions.shape)

    def draw_factor(factor: int, scores: jax.Array) -> jax.Array:
        from_others = gram[factor] @ scores - gram[factor, factor] * scores[factor]
        return scores.at[factor].set((projections[factor] - from_others) / precisions[factor] + noise[factor])

    return jax.lax.fori_loop(0, len(gram), draw_factor, own.scores.T).T


def _draw_variances(random: Random, own: Factors, squares: jax.Array, terms: int) -> jax.Array:
    """The prior is a scaled inverse χ² whose logarithm is a parabola in the level.

    Faint intensities are noisier, and so are the ratios and scores whose level is far from the usual one.

    It is fitted to the present variances by moments, as in limma's trend (Smyth, Stat Appl Genet Mol Biol 3, 2004).
    """
    logs = jnp.log(own.variances)
    trend = _parabola_through(own.levels, logs)
    # The logarithm of a χ² with d degrees of freedom has a variance near 2/(d − 1).
    degrees = jnp.clip(1 + 2 / (jnp.var(logs - trend) + SMALLEST_VARIANCE), *VARIANCE_DEGREES)
    usual = jnp.exp(trend + digamma(degrees / 2) - jnp.log(degrees / 2))
    return (degrees * usual + squares) / _chi_square(random, degrees + terms, squares.shape) + SMALLEST_VARIANCE


def _parabola_through(levels: jax.Array, targets: jax.Array) -> jax.Array:
    """Least squares, by making the square orthogonal to the line."""
    linear = (levels - levels.mean()) / (levels.std() + SMALLEST_VARIANCE)
    linear = jnp.clip(linear, -FURTHEST_LEVEL, FURTHEST_LEVEL)
    linear -= linear.mean()
    square = linear**2 - jnp.mean(linear**2)
    square -= linear * (linear @ square) / (linear @ linear + TREND_RIDGE)
    return targets.mean() + sum(term * (term @ targets) / (term @ term + TREND_RIDGE) for term in (linear, square))


def _chi_square(random: Random, degrees: jax.Array | float, shape: tuple[int, ...]) -> jax.Array:
    """By Wilson and Hilferty's rule that its cube root is near normal. JAX's exact sampler is far slower."""
    variance = 2 / (9 * degrees)
    return degrees * jnp.maximum(1 - variance + variance**0.5 * random.normal(shape), SMALLEST_ROOT) ** 3
