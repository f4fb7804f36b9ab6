"""Means with confidence intervals, and paired tests between solvers on the same masks."""

import warnings
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy import stats

from genefill.metrics import direction
from genefill.report.runs import CONDITION

FEWEST_PAIRS = 6
"""With fewer, a two-sided signed-rank test can't reach p < 0.05 whatever the scores."""

UPPER_QUANTILE = 0.975
"""The quantile of Student's t that bounds a two-sided 95% confidence interval."""


class _Comparison(NamedTuple):
    """One solver against another, on the masks that both finished. The fields are columns of the summary.

    Attributes:
        versus: The solver that it is compared with.
        difference: The mean of this solver's score minus the other's.
        pairs: The number of masks on which both have a score.
        p_wilcoxon, p_t: The two-sided p-values of the signed-rank test and of the paired t-test.
        remark: Why no test was made, if none was.
    """

    versus: str
    difference: float
    pairs: int
    p_wilcoxon: float = np.nan
    p_t: float = np.nan
    remark: str = ""


def summarize(labels: pd.DataFrame, metrics: pd.DataFrame, metric: str, reference: str | None) -> pd.DataFrame:
    """A row for each condition and solver, with the best solver of each condition first.

    Each solver is compared with `reference`, or else with the best. A condition is left out if none of its runs has
    the metric and none failed.
    """
    runs = labels.assign(
        score=metrics[metric],
        seconds=metrics.get("solve_seconds", np.nan),
        failed=labels.status != "FINISHED",
    )
    scores_by_seed = runs.pivot(index=[*CONDITION, "solver"], columns="seed", values="score")
    lower_is_better = direction(metric) < 0

    conditions = []
    for _, means in _means_over_seeds(runs).groupby(CONDITION):
        if means.n.any() or means.failures.any():
            ranked = means.sort_values("mean", ascending=lower_is_better, kind="stable")
            comparisons = _compare_solvers(scores_by_seed.loc[ranked.index], reference)
            conditions.append(ranked.join(comparisons))
    if not conditions:
        return pd.DataFrame()
    return pd.concat(conditions).reset_index()


def holm(p_values: pd.Series) -> pd.Series:
    """Holm's step-down adjustment. NaN stands for a test that wasn't made, and doesn't count.

    The smallest of m p-values is multiplied by m, the next by m - 1, and so on. None ends up below an earlier one.
    """
    ascending = p_values.dropna().astype(float).sort_values()
    multipliers = np.arange(len(ascending), 0, -1)
    adjusted = (ascending * multipliers).cummax().clip(upper=1)
    return adjusted.reindex(p_values.index)


def _means_over_seeds(runs: pd.DataFrame) -> pd.DataFrame:
    """A row for each condition and solver. `ci95` is the half-width of the mean's confidence interval."""
    means = runs.groupby([*CONDITION, "solver"]).agg(
        mean=("score", "mean"),
        standard_error=("score", "sem"),
        n=("score", "count"),
        failures=("failed", "sum"),
        seconds=("seconds", "median"),
    )
    means["ci95"] = means.standard_error * stats.t.ppf(UPPER_QUANTILE, df=means.n - 1)
    return means[["mean", "ci95", "n", "failures", "seconds"]]


def _compare_solvers(scores: pd.DataFrame, reference: str | None) -> pd.DataFrame:
    """Compare the solvers of one condition. Holm's correction is over this condition, for each kind of test apart.

    Args:
        scores: A row for each solver, from the best down, and a column for each seed.
    """
    by_solver = dict(zip(scores.index.get_level_values("solver"), scores.to_numpy(), strict=True))
    if reference is None:
        versus = next(iter(by_solver))
        role = "best"
    else:
        versus = reference
        role = "reference"
    # The reference may not have been run in this condition, which leaves no pairs.
    versus_scores = by_solver.get(versus, np.full(scores.shape[1], np.nan))

    rows = []
    for solver, solver_scores in by_solver.items():
        if solver == versus:
            pairs = np.count_nonzero(~np.isnan(solver_scores))
            rows.append(_Comparison(versus, difference=np.nan, pairs=int(pairs), remark=role))
        else:
            rows.append(_compare(solver_scores, versus_scores, versus))
    comparisons = pd.DataFrame(rows, index=scores.index)
    return comparisons.assign(p_wilcoxon=holm(comparisons.p_wilcoxon), p_t=holm(comparisons.p_t))


def _compare(scores: np.ndarray, versus_scores: np.ndarray, versus: str) -> _Comparison:
    paired = ~np.isnan(scores) & ~np.isnan(versus_scores)
    scores = scores[paired]
    versus_scores = versus_scores[paired]
    differences = scores - versus_scores

    mean_difference = differences.mean() if len(differences) else np.nan
    untested = _Comparison(versus, mean_difference, pairs=len(differences))
    if untested.pairs < FEWEST_PAIRS:
        return untested._replace(remark="too few pairs to test")
    if not differences.any():
        return untested._replace(remark="identical scores")
    return untested._replace(p_wilcoxon=stats.wilcoxon(differences).pvalue, p_t=_paired_t_test(scores, versus_scores))


def _paired_t_test(scores: np.ndarray, versus_scores: np.ndarray) -> float:
    """The p-value. If the differences don't vary, t is undefined and this is NaN, where SciPy would give 0."""
    if np.std(scores - versus_scores) == 0:
        return np.nan
    with warnings.catch_warnings():
        # SciPy warns of differences that are equal but for rounding. Their p-value is tiny however it is rounded.
        warnings.filterwarnings("ignore", "Precision loss", RuntimeWarning)
        return float(stats.ttest_rel(scores, versus_scores).pvalue)
