"""The branches that large matrices take, reached by making their thresholds small."""

import numpy as np
import pytest
from scipy.spatial import KDTree

from genefill.datasets.synthetic import Synthetic
from genefill.metrics import rmse
from genefill.missingness import Prediction, Random, hide
from genefill.numerics.neighbours import similar_groups
from genefill.solvers.auto import limits, measured, members, profile_features, solver, unmeasured
from genefill.solvers.auto.solver import Auto
from genefill.solvers.baselines.controls import Mean

MAP = Synthetic(genes=100, symmetric=True).load()


def error_of(fit, holdout):
    return rmse(holdout.truth, holdout.predicted(fit.estimate))


def test_sparse_correlations_are_the_strongest_of_the_dense_ones(monkeypatch):
    filled = np.random.default_rng(0).normal(size=(50, 20)).astype(np.float32)
    dense = profile_features.positive_correlations(filled)
    monkeypatch.setattr(profile_features, "MOST_ROWS_FOR_DENSE", 10)
    monkeypatch.setattr(profile_features, "NEAREST_KEPT", 5)
    fifth_strongest = np.sort(dense, axis=1)[:, [-5]]
    expected = np.where(dense >= fifth_strongest, dense, 0)
    np.testing.assert_allclose(profile_features.positive_correlations(filled).toarray(), expected, atol=1e-6)


@pytest.mark.parametrize("dense_limit", [50, 95], ids=["below the measured genes", "between measured and all genes"])
def test_unmeasured_genes_of_a_large_map(monkeypatch, dense_limit):
    problem, holdout = hide(MAP.problem(), Prediction(0.2))
    monkeypatch.setattr(profile_features, "MOST_ROWS_FOR_DENSE", dense_limit)
    monkeypatch.setattr(profile_features, "NEAREST_KEPT", 20)
    monkeypatch.setattr(unmeasured, "ENOUGH_ROWS", 40)
    assert error_of(Auto().fit(problem), holdout) < 0.8 * error_of(Mean().fit(problem), holdout)


def test_past_every_limit_soft_impute_and_the_neighbours_are_left(monkeypatch):
    problem, holdout = hide(MAP.problem(), Random(0.2))
    usual = Auto().fit(problem)
    for module in (limits, solver):
        monkeypatch.setattr(module, "LONGEST_KERNEL", 50)
    monkeypatch.setattr(members, "LARGEST_MAP_FOR_EM", 50)
    monkeypatch.setattr(measured, "ENOUGH_EXAMPLES", 1500)
    monkeypatch.setattr(measured, "MOST_ENTRIES_FOR_TWO_THREADS", 0)
    fit = Auto().fit(problem)
    assert fit.chosen["models"] == "soft_impute"
    assert "auto uses no gene network past 50 genes" in fit.notes
    assert error_of(fit, holdout) < 1.1 * error_of(usual, holdout)


def test_groups_of_similar_rows_keep_most_nearest_neighbours():
    rng = np.random.default_rng(0)
    points = rng.normal(size=(2000, 3)) @ rng.normal(size=(3, 20))
    groups = list(similar_groups(points, 300))
    assert sorted(np.concatenate(groups)) == list(range(2000))
    assert max(map(len, groups)) <= 300
    group_of = np.empty(2000, int)
    for number, group in enumerate(groups):
        group_of[group] = number
    nearest = KDTree(points).query(points, 2)[1][:, 1]
    assert np.mean(group_of[nearest] == group_of) > 0.8


def test_the_shortcuts_for_a_large_matrix_cost_little(monkeypatch):
    problem, holdout = hide(MAP.problem(), Random(0.2))
    usual = Auto().fit(problem)
    monkeypatch.setattr(measured, "MOST_ENTRIES_TO_TUNE_ON", problem.values.size // 2)
    monkeypatch.setattr(profile_features, "MOST_ROWS_FOR_DENSE", 0)
    monkeypatch.setattr(profile_features, "LARGEST_GROUP", len(problem.rows) - 1)
    monkeypatch.setattr(profile_features, "NEAREST_KEPT", 20)
    assert error_of(Auto().fit(problem), holdout) < 1.05 * error_of(usual, holdout)


def test_soft_impute_is_tuned_on_the_whole_of_a_large_matrix(monkeypatch):
    problem, _ = hide(MAP.problem(), Random(0.2))
    solver = Auto(without=("pair_gp", "gaussian_em"))
    usual = solver.fit(problem)
    monkeypatch.setattr(measured, "MOST_ENTRIES_TO_TUNE_ON", problem.values.size // 2)
    np.testing.assert_array_equal(solver.fit(problem).estimate, usual.estimate)
