from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from reference import nnscb as reference
from scipy import sparse

import genefill
from genefill.datasets.synthetic_expression import SyntheticModules
from genefill.scoring.base import Trial
from genefill.scoring.modules import Modules
from genefill.solvers.nnscb.co_binding import CoBinding
from genefill.solvers.nnscb.solver import NNSCB

PLANTED = SyntheticModules().load()


def module_recovery(dataset, **options):
    problem = dataset.problem()
    fit = NNSCB(rank=6, **options).fit(problem)
    return Modules().score(Trial(dataset, problem, None, fit)).metrics["module_recovery"]


@given(st.integers(0, 1000))
def test_co_binding_is_the_dense_k(seed):
    rng = np.random.default_rng(seed)
    binding = (rng.random((30, 3)) < 0.5).astype(float)
    up_and_down_modules = rng.random((2, 60))
    k_for_both_halves = np.kron(np.eye(2), reference.co_binding(binding))
    smoothed = CoBinding.of(sparse.csr_array(binding)).smooth(up_and_down_modules)
    np.testing.assert_allclose(smoothed, up_and_down_modules @ k_for_both_halves, atol=1e-5)


@pytest.mark.parametrize("weight", [0, 0.5])
def test_the_objective_falls_to_where_the_papers_updates_get(weight):
    x = PLANTED.values
    k = reference.co_binding(PLANTED.priors["binding"].features(PLANTED.columns).toarray())
    fit = NNSCB(rank=6, background_weight=weight, restarts=1, tolerance=1e-7).fit(PLANTED.problem())
    assert (np.diff(fit.history) <= 0).all()

    # A fit's modules have unit norm, but in the objective it is A's columns that do.
    loadings = fit.tables["loadings"].to_numpy()
    strengths = np.linalg.norm(loadings, axis=0)
    a = loadings / strengths
    s = strengths[:, None] * np.asarray(fit.modules)
    assert fit.history[-1] == pytest.approx(reference.objective(x, a, s, k, weight), rel=1e-4)

    papers_a, papers_s = reference.updates(x, k, rank=6, weight=weight, steps=600, rate=1e-3)
    assert fit.history[-1] <= reference.objective(x, papers_a, papers_s, k, weight) * (1 + 1e-5)


def test_scaling_the_data_scales_the_modules_strength_alone():
    small = NNSCB(rank=6).fit(PLANTED.problem())
    large = NNSCB(rank=6).fit(replace(PLANTED, values=1024 * PLANTED.values).problem())
    np.testing.assert_allclose(large.modules, small.modules, atol=1e-5)
    np.testing.assert_allclose(large.estimate, 1024 * small.estimate, rtol=1e-4, atol=1e-3)


def test_planted_modules_are_recovered_and_only_true_binding_helps():
    assert module_recovery(PLANTED) >= 0.9
    noisy = SyntheticModules(samples=30, noise=1.3).load()
    guided = module_recovery(noisy, background_weight=0.75)
    assert guided > 0.05 + module_recovery(noisy, background_weight=0)
    assert guided > 0.05 + module_recovery(noisy, background_weight=0.75, shuffled="binding")


def test_the_rank_with_the_least_held_out_error_is_chosen():
    fit = NNSCB(restarts=1).fit(PLANTED.problem())
    assert list(fit.tuning) == ["rank", "background_weight", "rmse"]
    assert fit.chosen == {"rank": fit.tuning.set_index("rank")["rmse"].idxmin()}


def test_log_ratios_come_back_in_their_units_and_unbound_genes_are_still_filled():
    signs = np.tile([-1, 1], 150)
    ratios = pd.DataFrame(signs * np.log10(1 + SyntheticModules(noise=0).load().values), columns=PLANTED.columns)
    binding = pd.DataFrame({"factor": "TF", "target": PLANTED.columns[:200]})
    holes = np.random.default_rng(0).random(ratios.shape) < 0.2
    fit = genefill.fit(ratios.mask(holes), solver="nnscb", rank=6, background_weight=0, log_base=10, binding=binding)

    np.testing.assert_allclose(fit.estimate, ratios, atol=0.02)
    assert fit.diagnostics["genes_left_out"] == 100
    modules = np.asarray(fit.modules)
    assert (modules * signs).min() > -0.01
    assert not modules[:, 200:].any()
    # Each of the 200 bound genes has an up part and a down part.
    assert fit.module_threshold == pytest.approx(1 / np.sqrt(400))


def test_a_first_fit_to_the_strong_columns_ends_as_low_as_a_fit_to_all(monkeypatch):
    rng = np.random.default_rng(0)
    x = rng.exponential(size=(20, 3)) @ rng.exponential(size=(3, 600)) + rng.random((20, 600))
    options = {"solver": "nnscb", "rank": 3, "background_weight": 0, "restarts": 1, "tolerance": 1e-5}
    whole = genefill.fit(x, **options)
    monkeypatch.setattr("genefill.solvers.nnscb.restarts.FEWEST_ENTRIES", 0)
    monkeypatch.setattr("genefill.solvers.nnscb.restarts.FEWEST_STRONG", 100)
    staged = genefill.fit(x, **options)
    assert staged.history[0] < whole.history[0]
    assert staged.history[-1] == pytest.approx(whole.history[-1], rel=1e-3)
    assert staged.history[-1] == pytest.approx(np.sum((x - staged.estimate) ** 2) / 2, rel=1e-3)
