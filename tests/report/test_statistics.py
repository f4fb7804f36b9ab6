"""The report's paired tests and their correction, against figures that can be worked out on paper."""

import numpy as np
import pandas as pd
import pytest
from scipy import stats

from genefill.report.answer import sentences
from genefill.report.ranks import mean_ranks
from genefill.report.statistics import holm, summarize

BEST = np.array([100.0, 130.0, 110.0, 150.0, 120.0, 170.0, 140.0, 160.0])
"""The best solver's score on each of eight seeds."""

SHORTFALLS = np.arange(1.0, 9.0)


def summary_of(scores_by_dataset, reference=None, metric="pearson"):
    """The summary of runs given as {dataset: {solver: scores}}. NaN stands for a seed that wasn't run."""
    rows = []
    for dataset, scores_by_solver in scores_by_dataset.items():
        for solver, scores in scores_by_solver.items():
            for seed, score in enumerate(scores):
                rows.append({"dataset": dataset, "solver": solver, "seed": seed, metric: score})
    runs = pd.DataFrame(rows).dropna().assign(pattern="random", fraction=0.1, status="FINISHED")
    return summarize(runs.drop(columns=metric), runs[[metric]], [metric], reference)[metric]


def one_condition(scores_by_solver, **options):
    return summary_of({"esp": scores_by_solver}, **options).set_index("solver")


def test_holm():
    np.testing.assert_allclose(holm(np.array([0.04, np.nan, 0.01, 0.03])), [0.06, np.nan, 0.03, 0.06])


def test_every_pair_of_every_condition_is_corrected_for():
    noise = np.random.default_rng(0).normal(size=(2, 8))
    close = {"best": BEST, "a": BEST - 0.5 + noise[0], "b": BEST - 0.5 + noise[1]}
    far = {"best": BEST, "a": BEST - 10 - SHORTFALLS, "few": BEST[:5] - SHORTFALLS[:5]}
    summary = summary_of({"close": close, "far": far}).set_index(["dataset", "solver"])

    # Three pairs are tested on one dataset and one on the other. The smallest p-value is multiplied by all four.
    test = stats.ttest_rel(far["a"], BEST)
    row = summary.loc["far", "a"]
    assert row.p_t == pytest.approx(4 * test.pvalue)
    assert row.difference + row.difference_ci95 == pytest.approx(test.confidence_interval().high)
    assert row.verdict == "worse"
    assert summary.verdict["far", "few"] == "too few seeds to test"


def test_only_a_references_own_pairs_are_corrected_for():
    scores = {"control": BEST, "a": BEST + 10 + SHORTFALLS, "b": BEST - SHORTFALLS**2}
    summary = one_condition(scores, reference="control")
    assert summary.p_t["a"] == pytest.approx(2 * stats.ttest_rel(scores["a"], BEST).pvalue)
    assert summary.verdict.to_dict() == {"a": "better", "control": "reference", "b": "worse"}


@pytest.mark.parametrize(("datasets", "solvers", "seeds"), [(1, 10, 20), (2, 3, 6)])
def test_under_the_null_one_report_in_twenty_has_a_false_finding(datasets, solvers, seeds):
    """Correcting only for the comparisons with the best would give 12% in the first case, and the datasets' own
    corrections 9% in the second. The bound is 5% and two standard errors."""
    rng = np.random.default_rng(0)
    reports = 300
    labels = pd.MultiIndex.from_product(map(range, [datasets, solvers, seeds]), names=["dataset", "solver", "seed"])
    labels = labels.to_frame(index=False).assign(pattern="random", fraction=0.1, status="FINISHED")
    false_findings = 0
    for _ in range(reports):
        scores = 3 * rng.normal(size=(datasets, 1, seeds)) + rng.normal(size=(datasets, solvers, seeds))
        summary = summarize(labels, pd.DataFrame({"pearson": scores.ravel()}), ["pearson"])["pearson"]
        false_findings += (summary.verdict == "worse").any()
    assert 0.01 < false_findings / reports < 0.075


def test_six_seeds_can_show_a_clear_lead_among_many_solvers():
    noise = np.random.default_rng(0).normal(0, 0.1, size=(10, 6))
    summary = one_condition({f"s{number}": BEST[:6] - 3 * number + noise[number] for number in range(10)})
    assert summary.verdict.tolist() == ["best", *["worse"] * 9]


def test_one_easy_mask_does_not_make_a_solver_best():
    lucky = np.where(BEST.max() == BEST, BEST - 5, np.nan)
    summary = one_condition({"lucky": lucky, "steady": BEST})
    assert summary["mean"].idxmax() == "lucky"
    assert summary.verdict.to_dict() == {"steady": "best", "lucky": "too few seeds to test"}


def test_solvers_that_share_no_mask_have_no_best():
    odd = np.arange(8) % 2 == 1
    summary = one_condition({"a": np.where(odd, BEST, np.nan), "b": np.where(odd, np.nan, BEST)})
    assert set(summary.verdict) == {"no shared masks"}


def test_an_error_is_best_when_low_and_an_unknown_metric_has_no_best():
    scores = {"high": BEST + 10 + SHORTFALLS, "low": BEST}
    assert one_condition(scores, metric="rmse").verdict.to_dict() == {"low": "best", "high": "worse"}
    assert set(one_condition(scores, metric="loss").verdict) == {""}
    assert one_condition(scores, metric="loss", reference="low").verdict["high"] == "different"


def test_repeats_of_deterministic_solvers_are_no_evidence():
    rounding = 1e-8 * SHORTFALLS
    summary = one_condition({"a": 0.9 + rounding, "b": np.full(8, 0.8), "c": np.full(8, 0.8)}, reference="b")
    assert summary.verdict["a"] == "same on every seed, so no test"
    assert summary.verdict["c"] == "identical scores"
    assert summary[["p_t", "ci95", "difference_ci95"]].isna().all(axis=None)


def test_a_condition_without_the_reference_has_no_pairs():
    summary = summary_of({"x": {"a": BEST, "b": BEST - SHORTFALLS}, "y": {"b": BEST}}, reference="a")
    assert summary.query("solver == 'b'").pairs.tolist() == [8, 0]


def test_the_answer_names_the_lead_and_says_when_seeds_are_too_few():
    summary = summary_of({"esp": {"lls": [0.608, 0.708], "soft_impute": [0.601, 0.699]}})
    answer = sentences(summary, "pearson", None, None)
    assert answer[0] == "On esp, random 10%: lls leads soft_impute by 0.008; too few seeds to test."
    assert "needs 6 seeds" in answer[1]


def test_mean_ranks_and_the_critical_difference_are_demsars():
    """For four methods on 14 datasets, §3.2.2 of Demšar 2006 has 1.25."""
    scores = {f"d{number}": {"a": [4], "b": [2 + number % 2], "c": [3 - number % 2], "d": [1]} for number in range(14)}
    scores["d0"]["partial"] = [9]
    ranks = mean_ranks(summary_of(scores))
    assert ranks.ranks.to_dict() == {"a": 1, "b": 2.5, "c": 2.5, "d": 4}
    assert ranks.unranked == ["partial"]
    assert ranks.critical_difference() == pytest.approx(1.25, abs=0.005)


def on_seeds(seeds, level):
    noise = np.random.default_rng(int(100 * level)).normal(0, 0.002, 12)
    return np.where(np.isin(np.arange(12), seeds), level + noise, np.nan)


def test_meeting_more_rivals_does_not_make_a_solver_best():
    first, second = range(6), range(6, 12)
    scores = {"a": on_seeds(range(12), 0.5), "b": on_seeds(first, 0.6), "c": on_seeds(second, 0.4)}
    summary = summary_of({"esp": scores | {"d": on_seeds(second, 0.3)}})
    assert sentences(summary, "pearson", None, None)[0].startswith(
        "On esp, random 10%: b leads a by 0.099; significant"
    )


def test_one_lucky_run_neither_wins_nor_hides_a_finding():
    scores = {"a": on_seeds(range(8), 0.5), "b": on_seeds(range(8), 0.4), "lucky": on_seeds([0], 0.6)}
    assert one_condition(scores).verdict.to_dict() == {"a": "best", "b": "worse", "lucky": "too few seeds to test"}
    del scores["b"]
    assert "a ranks first, but lucky leads it" in sentences(summary_of({"esp": scores}), "pearson", None, None)[0]


def test_equal_solvers_share_their_wins():
    summary = summary_of({f"d{number}": {"a": BEST, "b": BEST} for number in range(9)})
    answer = sentences(summary, "pearson", None, None)
    assert [sentence.split(",")[0] for sentence in answer] == [
        f"{solver} is best or equal best in 9 of 9 conditions" for solver in "ab"
    ]


def test_an_infinite_score_is_left_out():
    summary = one_condition({"a": BEST, "b": np.append(BEST[:7] + 10 + SHORTFALLS[:7], np.inf)}, metric="rmse")
    assert summary.n.to_dict() == {"a": 8, "b": 7}
    assert summary.verdict["b"] == "worse"
