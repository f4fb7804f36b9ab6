from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from reference import nnscb as reference
from scipy import sparse

import genefill
from genefill.datasets.synthetic_expression import SyntheticModules
from genefill.scoring.base import Trial
from genefill.scoring.modules import Modules
from genefill.solvers.nnscb.factorization import CoBinding
from genefill.solvers.nnscb.solver import NNSCB

PLANTED = SyntheticModules().load()


def recovery(dataset, **options):
    problem = dataset.problem()
    return (
        Modules().score(Trial(dataset, problem, None, NNSCB(rank=6, **options).fit(problem))).metrics["module_recovery"]
    )


@given(st.integers(0, 1000))
def test_co_binding_is_the_dense_k(seed):
    rng = np.random.default_rng(seed)
    binding, modules = (rng.random((30, 3)) < 0.5) * 1.0, rng.random((2, 60))
    expected = modules @ np.kron(np.eye(2), reference.co_binding(binding))
    np.testing.assert_allclose(CoBinding.of(sparse.csr_array(binding)).applied(modules), expected, atol=1e-5)


@pytest.mark.parametrize("weight", [0, 0.5])
def test_the_objective_falls_to_where_the_papers_updates_get(weight):
    x, k = PLANTED.values, reference.co_binding(PLANTED.priors["binding"].features(PLANTED.columns).toarray())
    fit = NNSCB(6, weight, restarts=1, tolerance=1e-7).fit(PLANTED.problem())
    ours = fit.tables["loadings"].to_numpy()
    sizes = np.linalg.norm(ours, axis=0)
    assert (np.diff(fit.history) <= 0).all()
    assert fit.history[-1] == pytest.approx(
        reference.objective(x, ours / sizes, sizes[:, None] * fit.modules, k, weight), rel=1e-4
    )
    assert fit.history[-1] <= reference.objective(x, *reference.updates(x, k, 6, weight, 600, 1e-3), k, weight) * (
        1 + 1e-5
    )


def test_scaling_the_data_scales_the_modules_strength_alone():
    small, large = (NNSCB(6).fit(replace(PLANTED, values=PLANTED.values * scale).problem()) for scale in (1, 1024))
    np.testing.assert_allclose(large.modules, small.modules, atol=1e-5)
    np.testing.assert_allclose(large.estimate, 1024 * small.estimate, rtol=1e-4, atol=1e-3)


def test_planted_modules_are_recovered_and_only_true_binding_helps():
    assert recovery(PLANTED) >= 0.9
    noisy = SyntheticModules(samples=30, noise=1.3).load()
    plain, guided = recovery(noisy, background_weight=0), recovery(noisy, background_weight=0.75)
    assert guided > 0.05 + max(plain, recovery(noisy, background_weight=0.75, shuffled="binding"))


def test_log_ratios_come_back_in_their_units_and_unbound_genes_are_still_filled():
    import pandas as pd

    signs = np.where(np.arange(300) % 2, 1, -1)
    ratios = pd.DataFrame(signs * np.log10(1 + SyntheticModules(noise=0).load().values), columns=PLANTED.columns)
    binding = pd.DataFrame({"factor": "TF", "target": PLANTED.columns[:200]})
    holes = np.random.default_rng(0).random(ratios.shape) < 0.2
    fit = genefill.fit(ratios.mask(holes), solver="nnscb", rank=6, background_weight=0, log_base=10, binding=binding)
    np.testing.assert_allclose(fit.estimate, ratios, atol=0.02)
    assert fit.diagnostics["genes_left_out"] == 100
    assert (fit.modules * signs).min() > -0.01
    assert not fit.modules[:, 200:].any()
