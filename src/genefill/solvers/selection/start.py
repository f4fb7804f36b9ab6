"""Where the chain starts, and the priors of its curve. The values are standardised, and low ones are censored."""

from typing import NamedTuple

import jax
import numpy as np
from scipy import special

from genefill.numerics.levels import fit_levels
from genefill.solvers.selection import groups
from genefill.solvers.selection.chain import Data, State
from genefill.solvers.selection.curve import LEAST_SOFTNESS, ByLine, Curve, CurvePrior
from genefill.solvers.selection.design import patchy_rows, poor_columns
from genefill.solvers.selection.evidence import starts_at_an_edge
from genefill.solvers.selection.layout import Layout
from genefill.solvers.selection.model import Model, first_model
from genefill.solvers.selection.pool import Pool

LOW_QUANTILE = 0.01
"""The limit starts at this quantile of the observed values, and a value that is off lies below it."""
FIRST_SOFTNESS = 0.3
FIRST_CHANCE_SHARE = 0.05
"""The curve starts soft, with this share of the holes lost by chance."""
VAGUE = 3.0
"""The spread of a prior that leaves its parameter to the data."""
LONG_LINE = 100
LIMIT_SPREAD = 0.1
"""Samples with this many values each get their own limit, whose prior keeps it about this near to the others'."""
CHANCE_SPREAD = 1.0
COMMON_LOSS = 0.04
"""If more than this share is lost by chance, long lines get their own log-odds of that, with this prior spread. Where
next to nothing is, a line's own rate could only take over censored holes."""
STEEP = 0.35
"""Under a curve less soft than this, a row has many holes because it is near the limit, and not for being patchy."""
PATCHY_LIMIT_SPREAD = 0.5
"""Of the prior on a patchy row's own limit. It was chosen with the spiked proteins of ups1 in view."""
MANY_PATCHY = 0.02
"""With more of the rows patchy, some lack a whole inferred group by accident."""
LINES_PER_FACTOR = 7
"""The model has a factor for this many lines of the short side. More made the intervals too narrow."""


class Start(NamedTuple):
    model: Model
    data: Data


def start(
    layout: Layout, values: np.ndarray, limits: np.ndarray | None, ignorable: bool, rank: int, rng: np.random.Generator
) -> Start:
    """`limits` are the user's, for each entry. If the holes are `ignorable`, they say nothing of their values."""
    holes = np.isnan(values)
    ignored = holes if ignorable else holes & layout.holes_by_design()
    low = np.nanquantile(values, LOW_QUANTILE)
    levels = fit_levels(values, symmetric=False)
    guess = levels.matrix() - np.where(ignored, 0, np.sqrt(levels.residual_variance))
    in_empty_line = holes.all(axis=1, keepdims=True) | holes.all(axis=0)
    guess = np.where(in_empty_line & ~ignored, low, guess)
    rank = int(np.clip((min(values.shape) - 1) // LINES_PER_FACTOR, 1, rank))

    membership = np.zeros((values.shape[1], 0), bool)
    if layout.problem.kind == "expression" and not ignorable:
        numbers = layout.groups
        if numbers is None:
            numbers = groups.infer_groups(np.where(holes, np.minimum(guess, low), values))
        membership = groups.membership_of(numbers)
    absent = groups.may_be_off(values, membership, low)
    is_patchy = np.zeros(len(values), bool)
    if layout.evidence.wide_levels[0] and not any(layout.evidence.own_limits):
        is_patchy = patchy_rows(holes & ~ignored & ~(absent @ membership.T), levels.rows)
    if is_patchy.mean() > MANY_PATCHY and layout.groups is None:
        absent = groups.only_the_clearest(absent, ~holes, membership)
        is_patchy = patchy_rows(holes & ~ignored & ~(absent @ membership.T), levels.rows)
    compared = np.zeros((values.shape[1], 0), bool)
    if layout.compares_groups and layout.groups is not None:
        compared = groups.membership_of(layout.groups)
    data = Data(
        values=values,
        ignored=ignored,
        membership=membership.astype(np.float32),
        compared=compared.astype(np.float32),
        absent=absent,
        is_patchy=is_patchy,
        off_ceiling=np.float32(low),
        prior=_curve_prior(layout, values, limits, is_patchy, poor_columns(holes & ~ignored, levels.rows)),
        pool=Pool.filled(values.size, rng),
    )
    return Start(first_model(np.where(holes, guess, values), rank, compared.size > 0, rng), jax.device_put(data))


def with_free_chance(data: Data) -> Data:
    """The rate of loss by chance is held at first. It would claim the holes before the model had spread out to them."""
    centres, spreads = data.prior
    log_odds = spreads.chance_log_odds._replace(overall=np.float32(VAGUE))
    return jax.device_put(data._replace(prior=CurvePrior(centres, spreads._replace(chance_log_odds=log_odds))))


def revised(state: State, data: Data) -> tuple[State, Data]:
    """Late in the warm-up, the curve shows which of its parameters the lines need for themselves."""
    rows, columns = data.values.shape
    curve = state.curve
    centres, spreads = data.prior
    if curve.softness < STEEP:
        limit_spreads = np.where(data.is_patchy, np.float32(0), spreads.limit.rows)
        spreads = spreads._replace(limit=spreads.limit._replace(rows=limit_spreads))
        limits = np.where(data.is_patchy, centres.limit.rows, curve.limit.rows)
        curve = curve._replace(limit=curve.limit._replace(rows=limits))
    if special.expit(float(curve.chance_log_odds.overall)) > COMMON_LOSS:
        of_rows = np.full(rows, CHANCE_SPREAD if columns >= LONG_LINE else 0, np.float32)
        of_columns = np.maximum(spreads.chance_log_odds.columns, np.float32(CHANCE_SPREAD if rows >= LONG_LINE else 0))
        spreads = spreads._replace(chance_log_odds=spreads.chance_log_odds._replace(rows=of_rows, columns=of_columns))
    return jax.device_put((state._replace(curve=curve), data._replace(prior=CurvePrior(centres, spreads))))


def _curve_prior(
    layout: Layout, values: np.ndarray, limits: np.ndarray | None, is_patchy: np.ndarray, poor_rates: np.ndarray
) -> CurvePrior:
    rows, columns = values.shape

    def by_line(overall: float, of_rows: float | np.ndarray = 0.0, of_columns: float | np.ndarray = 0.0) -> ByLine:
        return ByLine(np.float32(overall), np.full(rows, of_rows, np.float32), np.full(columns, of_columns, np.float32))

    chance = FIRST_CHANCE_SHARE * max(np.isnan(values).mean(), 1 / values.size)
    is_poor = poor_rates > 0
    own_log_odds = special.logit(np.where(is_poor, poor_rates, chance)) - special.logit(chance)
    chance_centre = by_line(special.logit(chance), of_columns=own_log_odds)
    chance_spread = by_line(0, of_columns=np.where(is_poor, VAGUE, 0))
    if limits is None and starts_at_an_edge(values) and not any(layout.evidence.own_limits):
        limits = np.full((1, 1), np.nanmin(values) - 3 * LEAST_SOFTNESS)
    if limits is not None:
        overall = limits.mean()
        given = by_line(overall, limits.mean(axis=1) - overall, limits.mean(axis=0) - overall)
        hard = np.float32(np.log(LEAST_SOFTNESS))
        return CurvePrior(Curve(given, hard, chance_centre), Curve(by_line(0), np.float32(0), chance_spread))

    low = np.nanquantile(values, LOW_QUANTILE)
    rows_have_own, columns_have_own = layout.evidence.own_limits
    if rows_have_own:
        centre = by_line(0, of_rows=np.nan_to_num(np.fmin.reduce(values, axis=1), nan=low))
        spread = by_line(VAGUE, of_rows=LIMIT_SPREAD)
    elif columns_have_own:
        centre = by_line(0, of_columns=np.nan_to_num(np.fmin.reduce(values, axis=0), nan=low))
        spread = by_line(VAGUE, of_columns=LIMIT_SPREAD)
    else:
        samples_may_differ = rows >= LONG_LINE and not layout.problem.symmetric
        centre = by_line(low)
        spread = by_line(VAGUE, np.where(is_patchy, PATCHY_LIMIT_SPREAD, 0), LIMIT_SPREAD if samples_may_differ else 0)
    soft = np.float32(np.log(FIRST_SOFTNESS))
    return CurvePrior(Curve(centre, soft, chance_centre), Curve(spread, np.float32(VAGUE), chance_spread))
