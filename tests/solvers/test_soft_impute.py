import cvxpy as cp
import numpy as np
import pytest

import genefill
from genefill.datasets.published import InteractionMap
from genefill.metrics import pearson
from genefill.missingness import Random, hide
from genefill.solvers.soft_impute import SoftImpute


def objective(x, z, penalty):
    return np.nansum((x - z) ** 2) / 2 + penalty * np.linalg.norm(z, "nuc")


def planted(shape, rank, seed=0):
    rng = np.random.default_rng(seed)
    x = rng.normal(size=(shape[0], rank)) @ rng.normal(size=(rank, shape[1])) + rng.normal(0, 0.3, shape)
    return np.where(rng.random(shape) < 0.3, np.nan, x)


@pytest.mark.parametrize(("shape", "penalty"), [((9, 14), 0.05), ((14, 9), 1.5), ((9, 14), 50)])
def test_reaches_the_convex_optimum(shape, penalty):
    x, z = planted(shape, 2), cp.Variable(shape)
    misfit = cp.sum_squares(cp.multiply(~np.isnan(x), np.nan_to_num(x) - z))
    optimum = cp.Problem(cp.Minimize(misfit / 2 + penalty * cp.normNuc(z))).solve(cp.CLARABEL)
    fit = genefill.fit(x, penalty=penalty, center=False)
    assert objective(x, fit.estimate, penalty) == pytest.approx(optimum, rel=1e-5)
    assert fit.history[-1] == pytest.approx(optimum, rel=1e-4)


def test_grows_past_its_first_width_to_a_fixed_point():
    x = planted((300, 320), 140)
    fit = genefill.fit(x, penalty=30, center=False)
    u, s, vt = np.linalg.svd(np.where(np.isnan(x), fit.estimate, x), full_matrices=False)
    assert fit.diagnostics["rank"] > 128
    assert objective(x, fit.estimate, 30) < objective(x, u * np.maximum(s - 30, 0) @ vt, 30) * (1 + 1e-4)


def test_a_thinly_measured_gene_is_not_filled_toward_zero():
    fitness = 1 + 0.02 * planted((40, 50), 2)
    fitness[2:, 0] = np.nan
    assert genefill.fit(fitness).estimate[:, 0].min() > 0.8


def test_tuning_comes_near_the_best_penalty_in_hindsight(real_data):
    dataset, scores = InteractionMap("esp").load(), []
    for seed in range(10):
        problem, holdout = hide(dataset.problem(seed), Random())
        fits = [SoftImpute(penalty).fit(problem) for penalty in (None, 13, 17, 21, 27)]
        scores.append([pearson(holdout.truth, holdout.predicted(fit.estimate)) for fit in fits])
    tuned, *fixed = np.mean(scores, axis=0)
    assert tuned > max(max(fixed) - 0.005, 0.6)
