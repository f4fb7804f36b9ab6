"""What a summary says, in sentences."""

from typing import Any

import pandas as pd

from genefill.metrics import direction
from genefill.report.labels import CONDITION, hidden_by
from genefill.report.ranks import MeanRanks
from genefill.report.statistics import FEWEST_PAIRS, Verdict
from genefill.support.display import listed, number

MOST_CONDITIONS_TOLD = 8
"""With more conditions, the sentences count each solver's wins, and the table has the rest."""

MOST_NAMES = 4
"""The solvers that one sentence spells out."""

SIGNIFICANT = (Verdict.BETTER, Verdict.WORSE, Verdict.DIFFERENT)


def sentences(summary: pd.DataFrame, metric: str, ranks: MeanRanks | None, reference: str | None) -> list[str]:
    if direction(metric) == 0 and reference is None:
        return [f"It isn't known whether {metric} should be high or low, so no solver is called best."]
    conditions = list(summary.groupby(CONDITION))
    told = []
    if ranks is not None:
        told.append(_mean_rank(ranks))
    if len(conditions) <= MOST_CONDITIONS_TOLD:
        for (dataset, pattern, fraction), rows in conditions:
            finding = _leader(rows, metric) if reference is None else _against_reference(rows, reference)
            told.append(f"On {dataset}, {hidden_by(pattern, fraction)}: {finding}.")
    elif reference is None:
        told += _wins(summary)
    else:
        told += _record_against(summary, reference)
    unsettled = summary.verdict.eq(Verdict.TIED) & (summary.difference.abs() > summary.difference_ci95)
    if unsettled.any():
        told.append(
            f"The correction for this many comparisons leaves {unsettled.sum()} of the differences not significant, "
            "though their own intervals exclude zero. More seeds would give the tests more power."
        )
    if (summary.pattern.eq("none") & summary.p_t.notna()).any():
        told.append(
            "Where nothing is hidden, every seed has the same data. A test there shows only whether a difference is "
            "larger than the solvers' and scorers' own randomness."
        )
    if (summary.verdict == Verdict.TOO_FEW).any():
        told.append(f"A test needs {FEWEST_PAIRS} seeds that both solvers finished: add 'seed=range({FEWEST_PAIRS})'.")
    return told


def _mean_rank(ranks: MeanRanks) -> str:
    lowest = ranks.ranks.min()
    leaders = ranks.ranks.index[ranks.ranks == lowest]
    verb = "has" if len(leaders) == 1 else "share"
    datasets = "one dataset" if ranks.datasets == 1 else f"{ranks.datasets} datasets"
    sentence = (
        f"{listed(leaders, MOST_NAMES)} {verb} the best mean rank, {lowest:.2f} among {len(ranks.ranks)} solvers, "
        f"over {ranks.conditions} conditions on {datasets}."
    )
    if ranks.unranked:
        sentence += f" Not ranked, for lack of scores in some condition: {listed(ranks.unranked, MOST_NAMES)}."
    return sentence


def _leader(rows: pd.DataFrame, metric: str) -> str:
    """The best solver against the next. The rows are one condition's, from the best down."""
    scored = rows[rows.n > 0]
    if scored.empty:
        return "no solver has a score"
    best = scored.iloc[0]
    if len(scored) == 1:
        return f"only {best.solver} has a score, {number(best['mean'])}"
    if best.verdict != Verdict.BEST:
        return "the solvers share no mask, so they can't be compared"

    rivals = scored.iloc[1:]
    second = rivals[rivals.pairs > 0].iloc[0]
    if second.verdict == Verdict.IDENTICAL:
        equals = scored.solver[scored.verdict.isin([Verdict.BEST, Verdict.IDENTICAL])]
        if len(equals) == len(scored):
            return f"all {len(scored)} solvers have identical scores"
        return f"the best score is shared by {listed(equals, MOST_NAMES)}"
    if direction(metric) * second.difference > 0:
        lead = f"{second.solver} leads it by {abs(second.difference):.2g} on the masks that they share"
        return f"{best.solver} ranks first, but {lead}; {_significance(second)}"
    finding = f"{best.solver} leads {second.solver} by {abs(second.difference):.2g}; {_significance(second)}"
    unsettled = rivals[~rivals.verdict.isin(SIGNIFICANT)]
    if second.verdict in SIGNIFICANT and len(unsettled):
        finding += f"; no difference from {listed(unsettled.solver, MOST_NAMES)} is established"
    return finding


def _significance(row: Any) -> str:
    if pd.isna(row.p_t):
        return str(row.verdict)
    outcome = "significant" if row.verdict in SIGNIFICANT else "not significant"
    return f"{outcome} (p = {row.p_t:.2g}, {row.pairs} seeds)"


def _against_reference(rows: pd.DataFrame, reference: str) -> str:
    rivals = rows[rows.pairs.gt(0) & rows.solver.ne(reference)]
    if rivals.empty:
        return f"no solver shares a mask with {reference}"
    findings = [f"{row.solver} {row.difference:+.2g} ({row.verdict})" for row in rivals.itertuples()]
    return f"against {reference}, {listed(findings, MOST_NAMES)}"


def _wins(summary: pd.DataFrame) -> list[str]:
    """For each solver that is ever best, how often, and how often it is significantly ahead of all the others."""
    is_settled = summary.verdict.isin([Verdict.BEST, Verdict.WORSE, Verdict.NOT_COMPARED])
    is_clear = is_settled.groupby([summary[label] for label in CONDITION]).transform("all")
    compared = (summary.verdict == Verdict.BEST).sum()
    if not compared:
        return ["No condition has two solvers that share a mask, so none is compared."]
    best_rank = summary.groupby(CONDITION)["rank"].transform("min")
    winners = summary.assign(is_clear=is_clear)[summary["rank"] == best_rank]
    wins = winners.groupby("solver").is_clear.agg(["size", "sum"]).sort_values("size", ascending=False, kind="stable")
    return [
        f"{solver} is best or equal best in {total} of {compared} conditions, "
        f"and significantly ahead of all others in {clear}."
        for solver, total, clear in wins.head(MOST_CONDITIONS_TOLD).itertuples()
    ]


def _record_against(summary: pd.DataFrame, reference: str) -> list[str]:
    told = []
    for solver, rows in summary[summary.pairs.gt(0) & summary.solver.ne(reference)].groupby("solver"):
        counts = ", ".join(f"{verdict} in {count}" for verdict, count in rows.verdict.value_counts().items())
        told.append(f"{solver} against {reference}, of {len(rows)} conditions: {counts}.")
    return told
