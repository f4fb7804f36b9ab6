"""Whether holes depend on their own values, or only on their row, their column or their block.

A hole's value is unknown, but its row's other entries predict some of it. If holes are low, they lie where that
prediction is low, even among the entries of one row and one column. Holes by design don't. The thresholds were chosen
on the published datasets, as they are and under each pattern.
"""

from typing import NamedTuple

import numpy as np
from scipy import special

from genefill.data.fit import Side
from genefill.numerics.levels import Levels, fit_levels
from genefill.solvers.selection.groups import has_groups_that_are_off

FEWEST_HOLES = 10
FEWEST_LINES = 3
"""With fewer holes, or a shorter side, nothing can be shown."""
SAMPLE_SHAPE = (20_000, 500)
"""A larger matrix is judged by this many evenly spaced rows and columns."""

CLEAR_Z = 4
"""A slope counts from this many standard errors. Under random holes it stayed within 2.3."""
STEEP_WITHIN = 0.3
"""The log-odds of a hole must change by this much for each standard deviation of the residuals. The blocks in which
drugs and arrays were screened reach 0.21."""
DECISIVE_Z = 10
SHALLOW_WITHIN = 0.15
"""Many holes by design flatten the slope, so a shallower one counts from this many errors. Those blocks reach 6."""
STEEP_BY_LEVEL = 0.5
FLAT_BY_LEVEL = 0.2
"""Holes follow their lines' levels if the log-odds change by the first for each standard deviation of those, and they
don't if by less than the second."""
LEAST_SLOPE_SHARE = 0.35
AGREEING_Z = 2
"""The slope within lines agrees with that between them if it is this share of it, or short by under so many errors."""

EDGE_VALUES = 60
EDGE_RATIO = 1.8
"""The first 60 values of a natural tail span over twice as much as the next 60. At a hard limit they span as much."""
EDGE_ROWS = 25
"""They must also lie in this many rows, or in half of all."""
EDGE_Z = 2.5
"""Beside a hard edge, holes that lean toward the lines at that end by this many errors are enough."""
EDGE_STEPS = 10
EDGE_SHARE = 10
"""Of rounded values, enough are taken to span this many steps. They must be under one in this many of all."""

WEIGHT_SHRINKAGE = 0.1
"""A prediction from few neighbouring columns is shrunk, as if this share of the weight more had shown no deviation."""
LEAST_GAIN = 0.05
"""Predictions are scaled to fit the values, but by no less than this, so that useless ones give a large error."""
TINY = 1e-9


class Slope(NamedTuple):
    """Of a hole's log-odds on a predicted value, with its standard error."""

    value: float
    error: float

    @property
    def is_clear(self) -> bool:
        return abs(self.value) > CLEAR_Z * self.error

    @property
    def side(self) -> Side:
        return "low" if self.value < 0 else "high"


class Evidence(NamedTuple):
    """What the holes of a table show.

    Attributes:
        side: The end of the values that goes missing, or None if the holes seem not to depend on them.
        wide_levels: For the rows and the columns, whether their levels vary more than the residuals do.
        own_limits: For each, whether its levels vary so, and yet its low lines have no more holes than the others.
    """

    side: Side | None
    wide_levels: tuple[bool, bool] = (False, False)
    own_limits: tuple[bool, bool] = (False, False)


def find_evidence(values: np.ndarray, counted: np.ndarray, groups: np.ndarray | None) -> Evidence:
    """Only the entries that are `counted` could have been measured. `groups` numbers the columns, if it is known."""
    row_step, column_step = np.ceil(np.divide(values.shape, SAMPLE_SHAPE)).astype(int)
    if groups is not None:
        groups = groups[::column_step]
    values = values[::row_step, ::column_step]
    counted = counted[::row_step, ::column_step]
    holes = np.isnan(values) & counted
    fewest_holes = FEWEST_HOLES if groups is None else 1
    if holes.sum() < fewest_holes or min(values.shape) < FEWEST_LINES or np.isnan(values).all():
        return Evidence(None)

    levels = fit_levels(values, symmetric=False)
    within = _slope(_predicted_residuals(values, levels), holes, _expected_by_lines(holes, counted))
    by_lines = [levels.rows[:, None], levels.columns[None, :]]
    between = [_slope(of_lines, holes, counted * holes.sum() / counted.sum()) for of_lines in by_lines]
    steepness = [abs(slope.value) * of_lines.std() for slope, of_lines in zip(between, by_lines, strict=True)]
    is_wide = [bool(of_lines.var() > levels.residual_variance) for of_lines in by_lines]

    side = _side_within_lines(within, values, levels)
    for axis, slope in enumerate(between):
        if is_wide[axis] and slope.is_clear and steepness[axis] > STEEP_BY_LEVEL and _agrees(within, slope):
            side = side or slope.side
        if is_wide[axis] and abs(slope.value) > EDGE_Z * slope.error and _has_edge_on(slope.side, values):
            side = side or slope.side
    if side is None and (is_wide[0] or groups is not None) and has_groups_that_are_off(values, groups):
        return Evidence("low", (is_wide[0], is_wide[1]))
    own_limits = (is_wide[0] and steepness[0] < FLAT_BY_LEVEL, is_wide[1] and steepness[1] < FLAT_BY_LEVEL)
    return Evidence(side, (is_wide[0], is_wide[1]), own_limits)


def _side_within_lines(within: Slope, values: np.ndarray, levels: Levels) -> Side | None:
    """A shallow slope will do if the values end in a hard edge, as when a few lethal pairs are among many holes."""
    if not within.is_clear:
        return None
    steepness = abs(within.value) * np.sqrt(levels.residual_variance)
    is_beyond_doubt = abs(within.value) > DECISIVE_Z * within.error and steepness > SHALLOW_WITHIN
    if steepness > STEEP_WITHIN or is_beyond_doubt or _has_edge_on(within.side, values):
        return within.side
    return None


def _agrees(within: Slope, between: Slope) -> bool:
    """If holes depend on the value, it makes no difference whether a level or a residual makes that low."""
    share = within.value / between.value
    return share > LEAST_SLOPE_SHARE or (1 - share) * abs(between.value) < AGREEING_Z * within.error


def _has_edge_on(side: Side, values: np.ndarray) -> bool:
    return starts_at_an_edge(values if side == "low" else -values)


def starts_at_an_edge(values: np.ndarray) -> bool:
    ordered = np.sort(values[~np.isnan(values)])
    steps = np.flatnonzero(np.diff(ordered))
    if len(steps) < EDGE_VALUES:
        return False
    count = max(EDGE_VALUES, int(steps[EDGE_STEPS]))
    if len(ordered) < EDGE_SHARE * count:
        return False
    # The few lowest lines of a table end abruptly by chance. At a limit, many lines end together.
    is_lowest = values <= ordered[count]
    if is_lowest.any(axis=1).sum() < min(EDGE_ROWS, len(values) / 2):
        return False
    # The very first values are skipped, since one stray would hide the edge.
    return bool(ordered[count] - ordered[2] < EDGE_RATIO * (ordered[2 * count] - ordered[count]))


def _predicted_residuals(values: np.ndarray, levels: Levels) -> np.ndarray:
    """For each entry, a mean of its row's other residuals, weighted by how their columns correlate with its own."""
    observed = ~np.isnan(values)
    residuals = np.nan_to_num(values - levels.matrix())
    row_variances = np.sum(residuals**2, axis=1) / np.maximum(observed.sum(axis=1), 1)
    profiles = residuals / np.sqrt(row_variances + levels.residual_variance + TINY)[:, None]
    profiles /= np.linalg.norm(profiles, axis=0) + TINY
    # Taking out the rows' levels lowers every correlation by this much.
    correlations = profiles.T @ profiles + 1 / (values.shape[1] - 1)
    np.fill_diagonal(correlations, 0)
    weights = correlations**2
    support = observed @ weights + WEIGHT_SHRINKAGE * weights.sum(axis=0) + TINY
    predicted = residuals @ (np.sign(correlations) * weights) / support
    gain = np.sum(predicted * residuals) / (np.sum(observed * predicted**2) + TINY)
    return max(gain, LEAST_GAIN) * predicted


def _expected_by_lines(holes: np.ndarray, counted: np.ndarray) -> np.ndarray:
    """The chance of a hole, if that depended on the row and the column alone."""

    def log_odds(axis: int | None) -> np.ndarray:
        hole_counts = holes.sum(axis, keepdims=True)
        return np.log((hole_counts + TINY) / (counted.sum(axis, keepdims=True) - hole_counts + TINY))

    return counted * special.expit(log_odds(0) + log_odds(1) - log_odds(None))


def _slope(predicted: np.ndarray, holes: np.ndarray, expected: np.ndarray) -> Slope:
    """One Newton step of a logistic regression, from these expected chances of a hole.

    The error allows for the holes of a row, or of a column, coming together (it is cluster-robust).
    """
    weights = expected * (1 - expected)
    centred = predicted - np.sum(weights * predicted) / (weights.sum() + TINY)
    scores = (holes - expected) * centred
    curvatures = weights * centred**2
    information = curvatures.sum() + np.finfo(float).tiny
    slope = scores.sum() / information
    scores -= slope * curvatures
    spread = max(np.linalg.norm(scores.sum(axis=0)), np.linalg.norm(scores.sum(axis=1)), np.sqrt(information))
    return Slope(float(slope), float(spread / information))
