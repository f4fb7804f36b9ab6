"""Measuring in rounds, and ranking the genes to screen next."""

import numpy as np
import pandas as pd
import pytest

from genefill import Dataset, Fit
from genefill.datasets.synthetic import Synthetic
from genefill.missingness import Random, hide
from genefill.scoring.base import Trial
from genefill.scoring.rounds import Rounds


def test_a_solver_that_knew_everything_would_find_only_hits():
    """Of 190 pairs, the 45 among the first ten genes are strong. Each round measures 19."""
    values = np.zeros((20, 20))
    values[:10, :10] = -5
    np.fill_diagonal(values, np.nan)
    dataset = Dataset.of(values, kind="interactions")
    problem, holdout = hide(dataset.problem(), Random(0.9))
    seen = []

    def refit(shown):
        seen.append(shown)
        return Fit(estimate=np.nan_to_num(values))

    trial = Trial(dataset, problem, holdout, Fit(estimate=np.nan_to_num(values)), refit=refit)
    table = Rounds(rounds=3, batch=0.1).score(trial).tables["rounds"]
    at_first = int(np.sum(problem.values == -5) / 2)
    assert table.hits.tolist() == [at_first, at_first + 19, at_first + 38, 45]
    assert table.share_measured.tolist() == pytest.approx([0.1, 0.2, 0.3, 0.4])
    assert table.share_of_hits_at_random.iloc[-1] == pytest.approx((at_first + (45 - at_first) / 3) / 45)
    assert [shown.observed.sum() for shown in seen] == [2 * 38, 2 * 57], "only the picked pairs are shown"


def test_a_run_draws_the_curve_and_beats_chance(runs):
    import genefill

    overrides = ["dataset.genes=60", "dataset.library=60", "missingness.fraction=0.8", "scorer=[rounds]", "solver=knn"]
    result = genefill.run(overrides)
    assert result.metrics["hit_recovery"] > 1.5 * result.metrics["random_hit_share"]
    assert (result.folder / "rounds.png").exists()


def test_a_genes_expected_hits_are_near_its_hidden_ones(cli):
    dataset = Synthetic(genes=120, symmetric=True).load()
    problem, _ = hide(dataset.problem(), Random(0.4))
    pd.DataFrame(problem.values, dataset.rows, dataset.rows).to_csv("map.csv")
    assert cli("complete", "map.csv", "--solver", "lls", "--candidates", "next.csv").status == 0
    genes = pd.read_csv("next.genes.csv", index_col="gene")
    is_hidden_hit = ~problem.observed & ((dataset.values < -2.5) | (dataset.values > 2))
    hidden_hits = pd.Series(is_hidden_hit.sum(axis=1), dataset.rows)
    assert genes.expected_hits.is_monotonic_decreasing
    assert genes.expected_hits.corr(hidden_hits) > 0.9
    assert genes.expected_hits.sum() == pytest.approx(hidden_hits.sum(), rel=0.2)
    assert genes.new_pairs.sum() == 2 * len(pd.read_csv("next.csv"))
