import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import genefill
from genefill.datasets.synthetic import Synthetic
from genefill.metrics import nrmse
from genefill.missingness import Random, hide
from genefill.solvers.base import solve
from genefill.solvers.registry import named_solver


def holed(seed):
    rng = np.random.default_rng(seed)
    values = rng.normal(size=(40, 3)) @ rng.normal(size=(3, 25)) + rng.normal(size=(40, 25))
    return np.where(rng.random(values.shape) < 0.1, np.nan, values)


@given(st.integers(0, 1000))
def test_knn_is_scikit_learns(seed):
    from sklearn.impute import KNNImputer

    x = holed(seed)
    expected = KNNImputer(n_neighbors=7, weights="distance").fit_transform(x.T).T
    np.testing.assert_allclose(genefill.complete(x, solver="knn", neighbours=7), expected, atol=1e-4)


@given(st.integers(0, 1000))
def test_wnn_and_lls_follow_their_formulas(seed):
    import pandas as pd

    x = holed(seed)
    r, seen = pd.DataFrame(x).corr()[0].drop(0), ~np.isnan(x[:, 0])
    near = r.nlargest(5).clip(lower=0)
    weights = (near**2 / (1 - near**2 + 1e-6)).to_numpy() ** 2 * ~np.isnan(x[:, near.index])
    expected = np.nansum(weights * x[:, near.index], axis=1) / weights.sum(axis=1)
    np.testing.assert_allclose(genefill.fit(x, solver="wnn", neighbours=5).estimate[:, 0], expected, atol=1e-3)

    centred = np.nan_to_num(x - np.nanmean(x, axis=0))
    others = centred[:, r.abs().nlargest(5).index]
    expected = np.nanmean(x[:, 0]) + others @ np.linalg.lstsq(others[seen], centred[seen, 0])[0]
    np.testing.assert_allclose(
        genefill.fit(x, solver="lls", neighbours=5, ridge=1e-9).estimate[:, 0], expected, atol=1e-3
    )


@pytest.mark.parametrize("name", ["knn", "wnn", "lls", "ills", "bpca", "svt", "mc", "pair_gp", "gaussian_em"])
def test_recovers_planted_modules_far_better_than_the_mean(name):
    problem, holdout = hide(Synthetic(genes=100, library=120).load().problem(), Random(0.1))
    errors = [nrmse(holdout.truth, holdout.predicted(solve(named_solver(n), problem).estimate)) for n in (name, "mean")]
    assert errors[0] < 0.65 * errors[1]


def test_gaussian_em_comes_near_the_true_conditional_mean():
    rng = np.random.default_rng(0)
    root = rng.normal(size=(8, 8))
    x, precision = rng.normal(size=(4000, 8)) @ root, np.linalg.inv(root.T @ root)
    ideal = x[:200, 0] - x[:200] @ precision[0] / precision[0, 0]
    x[:200, 0] = np.nan
    assert nrmse(ideal, genefill.complete(x, solver="gaussian_em")[:200, 0]) < 0.05
