import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.impute import KNNImputer

import genefill
from genefill.datasets.synthetic import Synthetic
from genefill.metrics import nrmse
from genefill.missingness import Random, hide
from genefill.solvers.base import solve
from genefill.solvers.registry import named_solver

seeds = st.integers(0, 1000)


def with_holes(seed):
    """40 samples × 25 genes, of rank 3 plus noise, with a tenth of the entries missing."""
    rng = np.random.default_rng(seed)
    values = rng.normal(size=(40, 3)) @ rng.normal(size=(3, 25)) + rng.normal(size=(40, 25))
    return np.where(rng.random(values.shape) < 0.1, np.nan, values)


def correlations_with_first_gene(x):
    return pd.DataFrame(x).corr()[0].drop(0)


@given(seeds)
def test_knn_is_scikit_learns(seed):
    x = with_holes(seed)
    expected = KNNImputer(n_neighbors=7, weights="distance").fit_transform(x.T).T
    np.testing.assert_allclose(genefill.complete(x, solver="knn", neighbours=7), expected, atol=1e-4)


@given(seeds)
def test_wnn_follows_its_formula(seed):
    x = with_holes(seed)
    r = correlations_with_first_gene(x).nlargest(5).clip(lower=0)
    neighbours = x[:, r.index]
    weights = np.where(np.isnan(neighbours), 0, (r**2 / (1 - r**2 + 1e-6)) ** 2)
    expected = np.nansum(weights * neighbours, axis=1) / weights.sum(axis=1)
    estimate = genefill.fit(x, solver="wnn", neighbours=5).estimate
    np.testing.assert_allclose(estimate[:, 0], expected, atol=1e-3)


@given(seeds)
def test_lls_follows_its_formula(seed):
    x = with_holes(seed)
    means = np.nanmean(x, axis=0)
    centred = np.nan_to_num(x - means)
    neighbours = centred[:, correlations_with_first_gene(x).abs().nlargest(5).index]
    observed = ~np.isnan(x[:, 0])
    coefficients = np.linalg.lstsq(neighbours[observed], centred[observed, 0])[0]
    estimate = genefill.fit(x, solver="lls", neighbours=5, ridge=1e-9).estimate
    np.testing.assert_allclose(estimate[:, 0], means[0] + neighbours @ coefficients, atol=1e-3)


@pytest.mark.parametrize("name", ["knn", "wnn", "lls", "ills", "bpca", "svt", "mc", "pair_gp", "gaussian_em"])
def test_recovers_planted_modules_far_better_than_the_mean(name):
    problem, holdout = hide(Synthetic(genes=100, library=120).load().problem(), Random(0.1))

    def error_of(solver_name):
        estimate = solve(named_solver(solver_name), problem).estimate
        return nrmse(holdout.truth, holdout.predicted(estimate))

    assert error_of(name) < 0.65 * error_of("mean")


@pytest.mark.parametrize(
    ("name", "setting"),
    [("soft_impute", "penalty"), ("svt", "steps"), ("pair_gp", "noise"), ("gaussian_em", "shrinkage")],
)
def test_a_tuned_fit_lists_the_settings_that_it_tried(name, setting):
    problem = genefill.Dataset.of(with_holes(seed=0)).problem()
    tuned = named_solver(name).fit(problem)
    assert list(tuned.tuning.columns) == [setting, "rmse"]
    errors = tuned.tuning.set_index(setting).rmse
    # A search doesn't move for a gain of under 0.05%.
    assert errors[tuned.chosen[setting]] == pytest.approx(errors.min(), rel=1e-3)

    fixed = named_solver(name, **tuned.chosen).fit(problem)
    assert fixed.tuning is None
    assert not fixed.chosen


def test_gaussian_em_comes_near_the_true_conditional_mean():
    rng = np.random.default_rng(0)
    root = rng.normal(size=(8, 8))
    x = rng.normal(size=(4000, 8)) @ root
    precision = np.linalg.inv(root.T @ root)
    conditional_mean = x[:200, 0] - x[:200] @ precision[0] / precision[0, 0]
    x[:200, 0] = np.nan
    assert nrmse(conditional_mean, genefill.complete(x, solver="gaussian_em")[:200, 0]) < 0.05
