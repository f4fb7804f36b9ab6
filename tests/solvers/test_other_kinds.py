"""The five papers' methods on kinds of data other than their own."""

import numpy as np
import pytest
from reference import mcimpute as reference
from scipy.optimize import linprog

import genefill
from genefill.datasets.published import SingleCells
from genefill.datasets.synthetic import Synthetic
from genefill.datasets.synthetic_counts import SyntheticCounts
from genefill.metrics import errors
from genefill.missingness import Cross, Prediction, Random, Submatrix, hide
from genefill.solvers.base import solve
from genefill.solvers.registry import named_solver

pytestmark = pytest.mark.filterwarnings("ignore:.*genes (have counts|are below the filter)")


def scores_of(name, dataset, pattern):
    problem, holdout = hide(dataset.problem(), pattern)
    return errors(holdout.truth, holdout.predicted(solve(named_solver(name), problem).estimate))


@pytest.mark.parametrize("symmetric", [False, True], ids=["screen", "map"])
@pytest.mark.parametrize("name", ["nnscb", "mcimpute", "lp_slgn"])
def test_beats_the_control_on_interactions(name, symmetric):
    dataset = Synthetic(genes=50, library=60, symmetric=symmetric, noise=0.1).load()
    for pattern in (Random(), Submatrix(), Cross()):
        scores, control = (scores_of(solver, dataset, pattern) for solver in (name, "mean"))
        assert scores["pearson"] > control["pearson"]
        assert scores["rmse"] < control["rmse"]


def test_prediction_hides_the_queries_of_a_screen_and_ngmc_predicts_them():
    dataset = Synthetic(genes=50, library=60).load()
    assert not hide(dataset.problem(), Prediction())[0].measured.rows.all()
    assert hide(dataset.problem(), Prediction(axis="columns"))[0].measured.rows.all()
    ngmc, control = (scores_of(solver, dataset, Prediction(0.1)) for solver in ("ngmc", "mean"))
    assert ngmc["pearson"] > control["pearson"] + 0.1


@pytest.mark.parametrize("name", ["soft_impute", "ngmc"])
def test_counts_are_fitted_as_normalised_logs(name):
    counts = SyntheticCounts(40, 60).load().values.toarray()
    logs, kept, factors = reference.prepare(counts)
    options = {"solver": name, "penalty": 3.0 if name == "soft_impute" else 0.05}
    by_hand = genefill.fit(np.where(logs > 0, logs, np.nan), **options).estimate
    estimate = genefill.fit(counts, kind="counts", **options).estimate
    np.testing.assert_allclose(estimate[:, kept], (2**by_hand - 1).clip(0) * factors, rtol=0.01, atol=0.01)
    np.testing.assert_array_equal(estimate[:, ~kept], counts[:, ~kept])


def test_mcimpute_on_real_values_is_the_papers_iteration_without_clipping():
    problem, _ = hide(Synthetic(genes=30, library=40).load().problem(), Random(0.2))
    control = solve(named_solver("mean"), problem).estimate
    residuals = problem.values - control
    spread = np.sqrt(np.nanmean(residuals**2))
    expected = control + spread * reference.nuclear(np.nan_to_num(residuals / spread), floor=-np.inf)
    estimate = solve(named_solver("mcimpute", drift=0), problem).estimate
    np.testing.assert_allclose(estimate, expected, atol=0.01 * spread)


def test_nnscb_splits_signed_scores_directly():
    """The parts of these scores have rank 2. Read as log ratios they wouldn't, and 60 is too large for one."""
    rng = np.random.default_rng(0)
    scores = np.outer(rng.uniform(-6, 6, 20), rng.uniform(-10, 10, 30))
    holed = np.where(rng.random(scores.shape) < 0.1, np.nan, scores)
    fit = genefill.fit(holed, kind="interactions", solver="nnscb", rank=2, background_weight=0, tolerance=1e-6)
    np.testing.assert_allclose(fit.estimate, scores, atol=0.3)


def test_lp_slgn_on_a_map_averages_each_pairs_two_regressions():
    rng = np.random.default_rng(0)
    noise = rng.normal(size=(12, 12))
    scores = noise + noise.T
    predicted = np.empty_like(scores)
    for gene, profile in enumerate(scores.T):
        others = np.delete(scores, gene, axis=1)
        costs = np.r_[np.zeros(22), np.ones(24)]
        equations = np.c_[others, -others, np.eye(12), -np.eye(12)]
        solution = linprog(costs, A_ub=[1 - costs], b_ub=[0.5], A_eq=equations, b_eq=profile).x
        predicted[:, gene] = others @ (solution[:11] - solution[11:22])
    fit = genefill.fit(scores, solver="lp_slgn", bound=0.5, standardize=False)
    np.testing.assert_allclose(fit.estimate, (predicted + predicted.T) / 2, atol=1e-6)


@pytest.mark.parametrize("pattern", [Submatrix(0.1), Cross(0.1)], ids=["submatrix", "cross"])
def test_mcimpute_fills_unmeasured_blocks_of_counts(pattern):
    dataset = SyntheticCounts(150, 400).load()
    problem, holdout = hide(dataset.problem(), pattern)
    fit = solve(named_solver("mcimpute"), problem)
    assert errors(holdout.truth, holdout.predicted(fit.estimate))["rmse"] < scores_of("mean", dataset, pattern)["rmse"]
    assert "taken to be unmeasured" in fit.notes[0]


def test_mcimpute_leaves_a_cell_types_silent_genes_alone():
    rng = np.random.default_rng(0)
    rates = np.tile(rng.uniform(2, 10, 200), (100, 1))
    rates[:30, :40] = 0
    rates[:30, 40:80] *= 2
    counts = rng.poisson(rates)
    logs, _, factors = reference.prepare(counts)
    fit = genefill.fit(counts, kind="counts", solver="mcimpute", drift=0)
    assert not fit.notes
    np.testing.assert_allclose(np.log2(1 + fit.estimate / factors), reference.nuclear(logs), atol=0.05)


def test_mcimpute_beats_the_control_on_blocks_of_real_cells(real_data):
    dataset = SingleCells("jurkat").load()
    assert scores_of("mcimpute", dataset, Submatrix())["rmse"] < scores_of("mean", dataset, Submatrix())["rmse"]
