"""Means with confidence intervals, and paired t-tests between solvers on the same masks.

The best solver is picked from the scores, so any pair of solvers might have been the one that is reported. Every pair
is therefore tested, and Holm's correction is over all the tests of a report. The chance that a report calls any
difference significant where there is none is then at most 5%.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from enum import StrEnum

import numpy as np
import pandas as pd
from scipy.special import stdtr, stdtrit

from genefill.metrics import direction
from genefill.report.labels import CONDITION, SETTING

LEVEL = 0.05
"""The chance of any false finding in a report, and the share of confidence intervals that miss."""

FEWEST_PAIRS = 6
"""With fewer masks, a t-test's far tail, where corrected p-values lie, rests on normality that nothing can check."""

ROUNDING = 1e-6
"""Scores that differ by less than this share of their size count as the same, since solvers work in float32."""


class Verdict(StrEnum):
    """How a solver stands against the best one, or against the reference."""

    BEST = "best"
    REFERENCE = "reference"
    BETTER = "better"
    WORSE = "worse"
    DIFFERENT = "different"
    TIED = "not significant"
    IDENTICAL = "identical scores"
    TOO_FEW = "too few seeds to test"
    CONSTANT = "same on every seed, so no test"
    UNPAIRED = "no shared masks"
    NOT_COMPARED = ""


@dataclass(frozen=True)
class _Pairs:
    """Solvers × solvers arrays for one condition. Entry (i, j) is of i's scores minus j's, on the masks of both.

    Attributes:
        varies: False where the seed changes nothing, so that the repeats are really one observation.
        p: Two-sided. It is NaN where no test is made, and on and below the diagonal, so that each test stands once.
    """

    count: np.ndarray
    mean: np.ndarray
    standard_error: np.ndarray
    varies: np.ndarray
    p: np.ndarray


@dataclass(frozen=True)
class _Condition:
    """One metric in one condition. `means` has a row for each solver, in the order of `pairs`."""

    metric: str
    means: pd.DataFrame
    pairs: _Pairs


def summarize(
    labels: pd.DataFrame, metrics: pd.DataFrame, names: Sequence[str], reference: str | None = None
) -> dict[str, pd.DataFrame]:
    """For each metric, a row for each condition and solver, with the best solver of each condition first.

    Each solver is compared with `reference`, or else with the best. A condition is left out if none of its runs has
    the metric and none failed.

    Returns:
        Frames with the columns of `SETTING`; mean, ci95 (a half-width), n, failures and seconds (a median); rank;
        and of the comparison: versus, difference, difference_ci95, pairs, p_t (corrected) and verdict.
    """
    conditions = [condition for name in names for condition in _conditions(labels, metrics, name, reference)]
    rows: dict[str, list[pd.DataFrame]] = {}
    for condition in _corrected(conditions):
        rows.setdefault(condition.metric, []).append(_compared(condition, reference))
    return {metric: pd.concat(frames, ignore_index=True) for metric, frames in rows.items()}


def holm(p_values: np.ndarray) -> np.ndarray:
    """Holm's step-down adjustment. NaN stands for a test that wasn't made, and doesn't count.

    The smallest of m p-values is multiplied by m, the next by m - 1, and so on. None ends up below an earlier one.
    """
    tests = np.count_nonzero(~np.isnan(p_values))
    ascending = np.argsort(p_values)[:tests]  # NaN sorts last.
    adjusted = np.full(len(p_values), np.nan)
    adjusted[ascending] = np.maximum.accumulate(p_values[ascending] * np.arange(tests, 0, -1))
    return np.minimum(adjusted, 1)


def means_over_seeds(runs: pd.DataFrame, by: list[str]) -> pd.DataFrame:
    """The mean of `score` in each group, with the half-width of its interval. A score that never varies has none."""
    means = runs.groupby(by).score.agg(["mean", "sem", "count"])
    varies = means["sem"] > ROUNDING * means["mean"].abs()
    ci95 = _half_width(means["sem"].where(varies).to_numpy(), means["count"].to_numpy())
    return pd.DataFrame({"mean": means["mean"], "ci95": ci95, "n": means["count"]})


def _half_width(standard_error: np.ndarray, count: np.ndarray) -> np.ndarray:
    return standard_error * stdtrit(np.maximum(count - 1, 1), 1 - LEVEL / 2)


def _conditions(labels: pd.DataFrame, metrics: pd.DataFrame, metric: str, reference: str | None) -> list[_Condition]:
    score = metrics[metric].where(np.isfinite(metrics[metric]))
    runs = labels.assign(score=score, seconds=metrics.get("solve_seconds", np.nan), failed=labels.status != "FINISHED")
    costs = runs.groupby(SETTING).agg(failures=("failed", "sum"), seconds=("seconds", "median"))
    means = means_over_seeds(runs, SETTING).join(costs)
    scores_by_seed = runs.pivot(index=SETTING, columns="seed", values="score").loc[means.index].to_numpy()

    conditions = []
    for _, rows in means.reset_index().groupby(CONDITION):
        if rows.n.any() or rows.failures.any():
            wanted = _wanted_tests(rows.solver.to_numpy(), metric, reference)
            pairs = _test_pairs(scores_by_seed[rows.index], wanted)
            conditions.append(_Condition(metric, rows.reset_index(drop=True), pairs))
    return conditions


def _wanted_tests(solvers: np.ndarray, metric: str, reference: str | None) -> np.ndarray:
    """A reference is named beforehand, so only its pairs need tests. With no better side there is no best to test."""
    if reference is not None:
        is_reference = solvers == reference
        return is_reference[:, None] | is_reference
    return np.full((len(solvers), len(solvers)), direction(metric) != 0)


def _test_pairs(scores: np.ndarray, wanted: np.ndarray) -> _Pairs:
    """Paired t-tests, from a row of scores for each solver and a column for each seed."""
    differences = scores[:, None] - scores
    count = np.count_nonzero(~np.isnan(differences), axis=2)
    size = np.nanmax(np.abs(scores), axis=1, initial=0)
    rounding = ROUNDING * np.minimum(size[:, None], size)
    with np.errstate(divide="ignore", invalid="ignore"):
        mean = np.nansum(differences, axis=2) / count
        deviation = np.sqrt(np.nansum((differences - mean[..., None]) ** 2, axis=2) / (count - 1))
        varies = deviation > rounding
        standard_error = np.where(varies, deviation / np.sqrt(count), np.nan)
        p = 2 * stdtr(count - 1, -np.abs(mean / standard_error))
    is_tested = np.triu(wanted & varies & (count >= FEWEST_PAIRS), k=1)
    mean[~varies & (np.abs(mean) <= rounding)] = 0
    return _Pairs(count, mean, standard_error, varies, np.where(is_tested, p, np.nan))


def _corrected(conditions: list[_Condition]) -> list[_Condition]:
    """With Holm's correction over the tests of all conditions together."""
    p_values = [condition.pairs.p for condition in conditions]
    adjusted = holm(np.concatenate([[], *(p.ravel() for p in p_values)]))
    ends = np.cumsum([p.size for p in p_values], dtype=int)
    corrected = []
    for condition, p in zip(conditions, np.split(adjusted, ends), strict=False):
        pairs = replace(condition.pairs, p=p.reshape(condition.pairs.p.shape))
        corrected.append(replace(condition, pairs=pairs))
    return corrected


def _ranks(condition: _Condition) -> pd.Series:
    """Solvers rank by how few others lead them on shared masks, and then by how far they lead.

    With the same masks throughout, this is the order of the means. A solver has no rank if it shares no mask, or if
    it ran so few seeds beside the others that luck could put it first. Nor has any under a metric with no better side.
    """
    better_side = direction(condition.metric)
    seeds = condition.means.n.to_numpy()
    has_enough_seeds = (seeds >= FEWEST_PAIRS) | (seeds > seeds.max() / 2)
    rivals = np.count_nonzero(condition.pairs.count, axis=1) - 1
    is_ranked = has_enough_seeds & (rivals > 0) & (better_side != 0)

    leads = np.nan_to_num(better_side * condition.pairs.mean)[:, is_ranked]
    losses = np.count_nonzero(leads < 0, axis=1)
    standings = pd.Series(zip(-losses, leads.sum(axis=1), strict=True))
    return standings[is_ranked].rank(ascending=False).reindex(standings.index).astype(float)


def _compared(condition: _Condition, reference: str | None) -> pd.DataFrame:
    """The condition's rows of the summary."""
    rows = condition.means.assign(rank=_ranks(condition))
    pairs = condition.pairs
    versus = _versus(rows, reference)
    if versus is None:
        is_unpaired = reference is not None or (direction(condition.metric) != 0 and np.count_nonzero(rows.n) > 1)
        verdict = Verdict.UNPAIRED if is_unpaired else Verdict.NOT_COMPARED
        blank = {"difference": np.nan, "difference_ci95": np.nan, "pairs": 0, "p_t": np.nan}
        rows = rows.assign(versus="", **blank, verdict=verdict.value)
    else:
        rows = rows.assign(
            versus=rows.solver[versus],
            difference=np.where(rows.index == versus, np.nan, pairs.mean[:, versus]),
            difference_ci95=_half_width(pairs.standard_error[:, versus], pairs.count[:, versus]),
            pairs=pairs.count[:, versus],
            p_t=np.fmin(pairs.p[:, versus], pairs.p[versus]),
        )
        verdicts = [_verdict(rows.loc[row], pairs.varies[row, versus], condition.metric) for row in rows.index]
        verdicts[versus] = Verdict.BEST if reference is None else Verdict.REFERENCE
        rows["verdict"] = [verdict.value for verdict in verdicts]
    return rows.sort_values("rank", kind="stable")


def _versus(rows: pd.DataFrame, reference: str | None) -> int | None:
    """The row that the others are compared with, if there is one."""
    if reference is not None:
        matches = rows.index[rows.solver == reference]
        return matches[0] if len(matches) else None
    if rows["rank"].notna().any():
        return int(rows["rank"].idxmin())
    return None


def _verdict(row: pd.Series, varies: bool, metric: str) -> Verdict:
    if row.pairs == 0:
        return Verdict.UNPAIRED if row.n else Verdict.NOT_COMPARED
    if not varies and row.difference == 0:
        return Verdict.IDENTICAL
    if not varies and row.pairs > 1:
        return Verdict.CONSTANT
    if row.pairs < FEWEST_PAIRS:
        return Verdict.TOO_FEW
    if row.p_t >= LEVEL:
        return Verdict.TIED
    if direction(metric) == 0:
        return Verdict.DIFFERENT
    return Verdict.BETTER if direction(metric) * row.difference > 0 else Verdict.WORSE
