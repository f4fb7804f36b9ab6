"""The report's paired tests and their correction, against figures that can be worked out on paper."""

import numpy as np
import pandas as pd
import pytest
from scipy import stats

from genefill.report.statistics import holm, summarize

BEST = np.array([100.0, 130.0, 110.0, 150.0, 120.0, 170.0, 140.0, 160.0])
"""The best solver's score on each of eight seeds."""


def trailing(winning_rank=None):
    """Scores that trail the best by 1, 2, ..., 8, except that they lead by `winning_rank` on the seed of that rank.

    The signed-rank statistic is then `winning_rank`. Of the 256 ways to sign the ranks, 1, 2, 3 and 5 give at most 0,
    1, 2 and 3, so the two-sided p-values are 2, 4, 6 and 10 in 256.
    """
    shortfalls = np.arange(1.0, 9.0)
    if winning_rank:
        shortfalls[winning_rank - 1] = -winning_rank
    return BEST - shortfalls


def t_test_p_value(total):
    """For eight differences with this total, whose squares add up to 1 + 4 + ... + 64 = 204."""
    variance = (204 - total**2 / 8) / 7
    return 2 * stats.t.sf(total / 8 / np.sqrt(variance / 8), df=7)


def summary_of(scores_by_fraction, reference=None):
    """The summary of runs given as {fraction: {solver: scores}}, indexed by fraction and solver."""
    rows = []
    for fraction, scores_by_solver in scores_by_fraction.items():
        for solver, scores in scores_by_solver.items():
            for seed, score in enumerate(scores):
                rows.append({"fraction": fraction, "solver": solver, "seed": seed, "pearson": score})
    runs = pd.DataFrame(rows).assign(dataset="esp", pattern="random", status="FINISHED")
    summary = summarize(runs.drop(columns="pearson"), runs[["pearson"]], "pearson", reference)
    return summary.set_index(["fraction", "solver"])


def test_holm():
    np.testing.assert_allclose(holm(pd.Series([0.04, np.nan, 0.01, 0.03])), [0.06, np.nan, 0.03, 0.06])


def test_holm_corrects_for_the_tests_that_were_made_in_each_condition():
    summary = summary_of(
        {
            0.1: {"best": BEST, "a": trailing(), "b": trailing(1), "c": trailing(2), "few": trailing()[:5]},
            0.4: {"best": BEST, "a": trailing(3), "b": trailing(1)},
        }
    )

    # Three tests were made at 0.1, since "few" has only five pairs. The 1 × 6 of "c" is raised to the 2 × 4 before it.
    assert summary.p_wilcoxon[0.1].dropna().to_dict() == pytest.approx(
        {"a": 3 * 2 / 256, "b": 2 * 4 / 256, "c": 2 * 4 / 256}
    )
    assert summary.p_t[0.1].dropna().to_dict() == pytest.approx(
        {"a": 3 * t_test_p_value(36), "b": 2 * t_test_p_value(34), "c": t_test_p_value(32)}
    )
    assert summary.remark[0.1, "few"] == "too few pairs to test"

    # Two tests were made at 0.4, and those at 0.1 don't count.
    assert summary.p_wilcoxon[0.4].dropna().to_dict() == pytest.approx({"b": 2 * 4 / 256, "a": 10 / 256})
    assert summary.p_t[0.4].dropna().to_dict() == pytest.approx({"b": 2 * t_test_p_value(34), "a": t_test_p_value(30)})


def test_differences_that_do_not_vary_get_no_t_test():
    summary = summary_of({0.1: {"best": BEST, "same": BEST, "shifted": BEST - 1}}, reference="best").loc[0.1]
    assert summary.remark["same"] == "identical scores"
    assert summary.p_wilcoxon.dropna().to_dict() == pytest.approx({"shifted": 2 / 256})
    assert summary.p_t.isna().all()


def test_a_condition_without_the_reference_has_no_pairs():
    summary = summary_of({0.1: {"a": BEST, "b": trailing()}, 0.4: {"b": trailing()}}, reference="a")
    assert summary.pairs[0.1, "b"] == 8
    assert summary.pairs[0.4, "b"] == 0
