"""One test of a solver: fit it without some entries, and see how near it comes to them."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np

from genefill import metrics, validation
from genefill.data.dataset import Problem
from genefill.data.fit import Fit, Rehearsal
from genefill.filling.fallback import solve_or_fall_back
from genefill.filling.reach import unreached
from genefill.missingness import Holdout
from genefill.numerics.levels import fit_levels
from genefill.numerics.scale import WorkingScale
from genefill.solvers.base import Solver, solve
from genefill.solvers.baselines.controls import Mean
from genefill.support.errors import Refusal
from genefill.support.randomness import generator
from genefill.validation.accuracy import accuracy, expected_hidden_counts

FEWEST_ENTRIES = 30
FEWEST_GROUPS = 10
"""A figure from fewer held-out entries, or from fewer independent groups of them, would be mostly chance."""
PRECISE_ENOUGH = 0.04
"""The test is repeated on other entries until the RMSE's standard error is under this share of it."""
MOST_ROUNDS = 5
MOST_ENTRIES_FITTED = 1_500_000
"""Each round costs a fit, so the rounds stop at five, or once they have fitted this many entries in all."""
CLEAR_Z = 2.0
"""A gain counts once it is this many standard errors, which chance gives about one time in forty."""
CLEAR_COUNT_RATIO = 0.999
"""Counts have so many entries that any loss below this share of the control's is a real gain."""
CELLS_KEPT = 50
"""The held-out counts of this many cells are kept for a figure, which they fill with thousands of dots."""


class Predictions(NamedTuple):
    """For each held-out entry, its true value, the estimate, and the interval or else NaN."""

    truth: np.ndarray
    estimate: np.ndarray
    lower: np.ndarray
    upper: np.ndarray

    @property
    def has_intervals(self) -> bool:
        return not np.isnan(self.lower).any()

    @property
    def is_covered(self) -> np.ndarray:
        return (self.lower <= self.truth) & (self.truth <= self.upper)


class Judged(NamedTuple):
    """The entries as they were scored: on the working scale, and with one number for those that err together."""

    working: WorkingScale
    predictions: Predictions
    groups: np.ndarray


class HeldOutCounts(NamedTuple):
    """The entries that some `cells` lost. If they were `thinned`, a truth is the number of molecules taken out."""

    truth: np.ndarray
    expected: np.ndarray
    thinned: bool
    cells: int


@dataclass(frozen=True)
class HeldOutTest:
    """How a solver did on held-out entries.

    Attributes:
        count: The number of those entries. One that was held out more than once counts once.
        metrics, control: The scores of the solver, and of the control on the same entries, on the working scale.
        predictions: In the input's units. Counts have none.
        is_modelled: Nothing was held out, and the truths are the fit's own draws of the holes.
        judged, counts: What a figure of the test needs. Counts have the second, and all other data the first.
    """

    count: int
    metrics: dict[str, float]
    control: dict[str, float]
    beats_control: bool
    predictions: Predictions | None = None
    is_modelled: bool = False
    judged: Judged | None = None
    counts: HeldOutCounts | None = None


class Draw(NamedTuple):
    """A split, with a number for each held-out entry. Those of one number, such as one gene's, err together."""

    split: validation.Split
    groups: np.ndarray


class Results(NamedTuple):
    """The arrays have a row for each held-out entry. The first two have a column for each field of `Predictions`."""

    in_input_units: np.ndarray
    on_working_scale: np.ndarray
    control: np.ndarray
    groups: np.ndarray
    places: np.ndarray  # in the flattened matrix; several rounds may hold out the same one
    working: WorkingScale


def judge_on_values(
    solver: Solver, problem: Problem, working: WorkingScale, draw: Callable[[int], Draw]
) -> HeldOutTest | None:
    """`draw` gives the split of each round. The result is None if too little could be held out."""
    rounds = []
    for number in range(int(np.clip(MOST_ENTRIES_FITTED // problem.values.size, 1, MOST_ROUNDS))):
        try:
            rounds.append(_one_round(solver, working, draw(number)))
        except Refusal:  # the matrix is too small to spare these entries
            return None
        results = _joined(rounds)
        predictions = Predictions(*results.on_working_scale.T)
        squared_errors = (predictions.truth - predictions.estimate) ** 2
        is_enough = _is_enough(results)
        # An RMSE's relative error is half that of the mean squared error.
        if is_enough and standard_error(squared_errors, results.groups) / 2 <= PRECISE_ENOUGH * squared_errors.mean():
            break
    return pooled_scores(results) if is_enough else None


def judge_by_rehearsals(problem: Problem, working: WorkingScale, rehearsals: Iterable[Rehearsal]) -> HeldOutTest | None:
    """From the entries that the solver held out itself. The result is None if they are too few."""
    rounds = []
    for rehearsal in rehearsals:
        rows, columns = rehearsal.rows, rehearsal.columns
        is_held_out = np.zeros(problem.shape, bool)
        is_held_out[rows, columns] = True
        training = problem.without(is_held_out | is_held_out.T if problem.symmetric else is_held_out)
        fit = Fit(estimate=rehearsal.estimate, lower=rehearsal.lower, upper=rehearsal.upper)
        holdout = Holdout(rows, columns, problem.values[rows, columns])
        rounds.append(compare(training, fit, working, [holdout], rehearsal.groups))
    results = _joined(rounds)
    return pooled_scores(results) if _is_enough(results) else None


def _is_enough(results: Results) -> bool:
    return len(results.groups) >= FEWEST_ENTRIES and len(np.unique(results.groups)) >= FEWEST_GROUPS


def _joined(rounds: list[Results]) -> Results:
    return Results(
        in_input_units=np.concatenate([one.in_input_units for one in rounds]),
        on_working_scale=np.concatenate([one.on_working_scale for one in rounds]),
        control=np.concatenate([one.control for one in rounds]),
        groups=np.concatenate([one.groups for one in rounds]),
        places=np.concatenate([one.places for one in rounds]),
        working=rounds[0].working,
    )


def _one_round(solver: Solver, working: WorkingScale, draw: Draw) -> Results:
    training, holdout = draw.split
    # What would be left missing isn't scored, and nor is an outlier, which no fill should repeat.
    is_scored = ~(unreached(training).entries() | working.outliers)[holdout.rows, holdout.columns]
    holdout = holdout.part(is_scored)
    return compare(training, solve_or_fall_back(solver, training).fit, working, [holdout], draw.groups[is_scored])


def compare(problem: Problem, fit: Fit, working: WorkingScale, truths: list[Holdout], groups: np.ndarray) -> Results:
    """A fit and the control beside one or more sets of true values, which are all for the same entries."""
    entries = truths[0]
    no_interval = np.full(problem.shape, np.nan)
    interval = [no_interval, no_interval] if fit.lower is None else [fit.lower, fit.upper]
    predicted = [np.asarray(matrix) for matrix in (fit.estimate, *interval)]

    def table(to_scale: Callable[[np.ndarray], np.ndarray]) -> np.ndarray:
        truth = np.concatenate([entries.predicted(to_scale(one.as_matrix(problem.shape))) for one in truths])
        columns = [np.tile(entries.predicted(to_scale(matrix)), len(truths)) for matrix in predicted]
        return np.stack([truth, *columns], axis=1)

    levels = fit_levels(working.forward(working.without_outliers(problem.values)), problem.symmetric)
    return Results(
        in_input_units=table(np.asarray),
        on_working_scale=table(working.forward),
        control=np.tile(entries.predicted(levels.matrix()), len(truths)),
        groups=np.tile(groups, len(truths)),
        places=np.tile(np.ravel_multi_index((entries.rows, entries.columns), problem.shape), len(truths)),
        working=working,
    )


def pooled_scores(results: Results) -> HeldOutTest:
    predictions = Predictions(*results.on_working_scale.T)
    truth = predictions.truth
    scores = metrics.errors(truth, predictions.estimate)
    control = metrics.errors(truth, results.control)
    scores["error_removed"] = _share_removed(scores["rmse"], control["rmse"])
    in_input_units = Predictions(*results.in_input_units.T)
    if predictions.has_intervals:
        scores["coverage"] = float(in_input_units.is_covered.mean())
    gains = (truth - results.control) ** 2 - (truth - predictions.estimate) ** 2
    beats_control = bool(gains.mean() > CLEAR_Z * standard_error(gains, results.groups))
    judged = Judged(results.working, predictions, results.groups)
    count = len(np.unique(results.places))
    return HeldOutTest(count, scores, control, beats_control, in_input_units, judged=judged)


def standard_error(values: np.ndarray, groups: np.ndarray) -> float:
    """Of the values' mean, where those of one group are not independent (the cluster-robust estimate)."""
    _, group_numbers = np.unique(groups, return_inverse=True)
    deviations_by_group = np.bincount(group_numbers, values - values.mean())
    return float(np.linalg.norm(deviations_by_group) / len(values))


def _share_removed(loss: float, control_loss: float) -> float:
    return 1 - loss / control_loss if control_loss > 0 else np.nan


def judge_on_counts(solver: Solver, split: validation.Split) -> HeldOutTest | None:
    """Their interval is for the expected count, which held-out molecules can't check."""
    training, holdout = split
    if len(holdout) < FEWEST_ENTRIES:
        return None

    def scores_of(estimate: np.ndarray) -> dict[str, float]:
        return accuracy(training, holdout, estimate, holdout.predicted(estimate))

    estimate = solve(solver, training).estimate
    scores = scores_of(estimate)
    control = scores_of(Mean().fit(training).estimate)
    loss = "poisson_deviance" if holdout.thinned else "log_rmse"
    scores["error_removed"] = _share_removed(scores[loss], control[loss])
    beats_control = scores[loss] < CLEAR_COUNT_RATIO * control[loss]
    return HeldOutTest(len(holdout), scores, control, beats_control, counts=_in_some_cells(split, estimate))


def _in_some_cells(split: validation.Split, estimate: Any) -> HeldOutCounts:
    training, holdout = split
    with_losses = np.flatnonzero(np.bincount(holdout.rows))
    cells = np.sort(generator(training.seed, "figure").permutation(with_losses)[:CELLS_KEPT])
    kept = holdout.part(np.isin(holdout.rows, cells))
    kept = replace(kept, rows=np.searchsorted(cells, kept.rows))
    estimate = np.asarray(estimate[cells])
    expected = kept.predicted(estimate)
    if holdout.thinned:
        expected = expected_hidden_counts(replace(training, values=training.values[cells]), kept, estimate, expected)
    return HeldOutCounts(kept.truth, expected, holdout.thinned, len(cells))
