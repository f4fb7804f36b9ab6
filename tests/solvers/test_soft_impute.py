import cvxpy as cp
import numpy as np
import pytest

import genefill
from genefill.datasets.published import InteractionMap
from genefill.metrics import pearson
from genefill.missingness import Random, hide
from genefill.solvers.soft_impute import FIRST_WIDTH, SoftImpute


def objective(x, z, penalty):
    return np.nansum((x - z) ** 2) / 2 + penalty * np.linalg.norm(z, "nuc")


def planted(shape, rank, seed=0):
    """A noisy low-rank matrix with 30% of its entries missing."""
    rng = np.random.default_rng(seed)
    signal = rng.normal(size=(shape[0], rank)) @ rng.normal(size=(rank, shape[1]))
    x = signal + rng.normal(0, 0.3, shape)
    return np.where(rng.random(shape) < 0.3, np.nan, x)


def convex_optimum(x, penalty):
    z = cp.Variable(x.shape)
    misfit = cp.sum_squares(cp.multiply(~np.isnan(x), np.nan_to_num(x) - z))
    return cp.Problem(cp.Minimize(misfit / 2 + penalty * cp.normNuc(z))).solve(cp.CLARABEL)


def exact_step(x, z, penalty):
    """One step of the paper's algorithm, with a full SVD."""
    u, s, vt = np.linalg.svd(np.where(np.isnan(x), z, x), full_matrices=False)
    return (u * np.maximum(s - penalty, 0)) @ vt


@pytest.mark.parametrize(("shape", "penalty"), [((9, 14), 0.05), ((14, 9), 1.5), ((9, 14), 50)])
def test_reaches_the_convex_optimum(shape, penalty):
    x = planted(shape, rank=2)
    optimum = convex_optimum(x, penalty)
    fit = genefill.fit(x, penalty=penalty, center=False)
    assert objective(x, fit.estimate, penalty) == pytest.approx(optimum, rel=1e-5)
    assert fit.history[-1] == pytest.approx(optimum, rel=1e-4)


def test_grows_past_its_first_width_to_a_fixed_point():
    x = planted((300, 320), rank=140)
    penalty = 30
    fit = genefill.fit(x, penalty=penalty, center=False)
    assert fit.diagnostics["rank"] > FIRST_WIDTH
    after_exact_step = objective(x, exact_step(x, fit.estimate, penalty), penalty)
    assert objective(x, fit.estimate, penalty) < after_exact_step * (1 + 1e-4)


def test_a_thinly_measured_gene_is_not_filled_toward_zero():
    fitness = 1 + 0.02 * planted((40, 50), rank=2)
    fitness[2:, 0] = np.nan
    assert genefill.fit(fitness).estimate[:, 0].min() > 0.8


def test_tuning_comes_near_the_best_penalty_in_hindsight(real_data):
    dataset = InteractionMap("esp").load()
    splits = [hide(dataset.problem(seed), Random()) for seed in range(10)]

    def mean_pearson(solver):
        return np.mean(
            [pearson(holdout.truth, holdout.predicted(solver.fit(problem).estimate)) for problem, holdout in splits]
        )

    tuned = mean_pearson(SoftImpute())
    best_fixed = max(mean_pearson(SoftImpute(penalty)) for penalty in (13, 17, 21, 27))
    assert tuned > best_fixed - 0.005
    assert tuned > 0.6
