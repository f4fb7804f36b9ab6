"""Means with confidence intervals, and paired tests between solvers on the same masks."""

import numpy as np
import pandas as pd
from scipy import stats

from genefill.metrics import direction
from genefill.report.runs import CONDITION

FEWEST_PAIRS = 6
"""With fewer, a two-sided signed-rank test can't reach p < 0.05 whatever the scores."""


def summarize(labels: pd.DataFrame, metrics: pd.DataFrame, metric: str, reference: str | None) -> pd.DataFrame:
    """A row per condition and solver. Conditions in which no run has the metric are left out."""
    seconds = metrics.get("solve_seconds", np.nan)
    runs = labels.assign(score=metrics[metric], seconds=seconds, failed=labels.status != "FINISHED")
    table = runs.groupby([*CONDITION, "solver"]).agg(
        mean=("score", "mean"),
        ci95=("score", "sem"),
        n=("score", "count"),
        failures=("failed", "sum"),
        seconds=("seconds", "median"),
    )
    table["ci95"] *= stats.t.ppf(0.975, table.n - 1)
    scores = runs.pivot(index=[*CONDITION, "solver"], columns="seed", values="score")
    parts = []
    for _, rows in table.groupby(CONDITION):
        if rows.n.any() or rows.failures.any():
            rows = rows.sort_values("mean", ascending=direction(metric) < 0, kind="stable")
            parts.append(rows.join(_tests(scores.loc[rows.index], reference)))
    return pd.concat(parts).reset_index() if parts else pd.DataFrame()


def _tests(scores: pd.DataFrame, reference: str | None) -> pd.DataFrame:
    """Each solver against the reference, or the first. Holm's correction is over this condition's tests."""
    solvers = list(scores.index.get_level_values("solver"))
    versus = solvers[0] if reference is None else reference
    values = scores.to_numpy()
    base = values[solvers.index(versus)] if versus in solvers else np.nan
    rows = []
    for solver, gaps in zip(solvers, values - base, strict=True):
        gaps = gaps[~np.isnan(gaps)]
        row = {"versus": versus, "pairs": len(gaps), "difference": gaps.mean() if len(gaps) else np.nan}
        if solver == versus:
            row |= {"difference": np.nan, "remark": "best" if reference is None else "reference"}
        elif len(gaps) < FEWEST_PAIRS:
            row["remark"] = "too few pairs to test"
        elif not gaps.any():
            row["remark"] = "identical scores"
        else:
            row |= {"p_wilcoxon": stats.wilcoxon(gaps).pvalue, "p_t": _paired_t(gaps)}
        rows.append(row)
    columns = ["versus", "difference", "pairs", "p_wilcoxon", "p_t", "remark"]
    tests = pd.DataFrame(rows, scores.index, columns).fillna({"remark": ""})
    return tests.assign(p_wilcoxon=holm(tests.p_wilcoxon), p_t=holm(tests.p_t))


def _paired_t(gaps: np.ndarray) -> float:
    error = gaps.std(ddof=1) / np.sqrt(len(gaps))
    return float(2 * stats.t.sf(abs(gaps.mean()) / error, len(gaps) - 1)) if error else np.nan


def holm(p_values: pd.Series) -> pd.Series:
    """Holm's step-down adjustment. NaN stands for a test that wasn't made."""
    ranked = p_values.dropna().astype(float).sort_values()
    return (ranked * np.arange(len(ranked), 0, -1)).cummax().clip(upper=1).reindex(p_values.index)
