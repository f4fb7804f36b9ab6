from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from reference import lp as reference

import genefill
from genefill.datasets.published import Microarrays
from genefill.datasets.synthetic_expression import SyntheticNetwork
from genefill.scoring.base import Trial
from genefill.scoring.edges import Edges
from genefill.solvers.lp_slgn import simplex
from genefill.solvers.lp_slgn.engines import Programs
from genefill.solvers.lp_slgn.leave_one_out import LeaveOneOut
from genefill.solvers.lp_slgn.regressions import Regressions
from genefill.solvers.lp_slgn.solver import LPSLGN
from genefill.solvers.registry import named_solver


def noise(samples, genes):
    return np.random.default_rng(0).normal(size=(samples, genes))


def low_rank_with_holes(share_missing):
    rng = np.random.default_rng(0)
    values = rng.normal(size=(12, 2)) @ rng.normal(size=(2, 30)) + rng.normal(0, 0.3, (12, 30))
    return np.where(rng.random(values.shape) < share_missing, np.nan, values)


def network_of(values, **options):
    return np.asarray(genefill.fit(values, solver="lp_slgn", **options).network)


def feasible_objectives(engine, x, y, bounds, positive):
    """Each gene's objective at each bound, once its weights are seen to meet the constraints."""
    path = Programs(engine, positive).solve(x, y, np.arange(y.shape[1]), bounds)
    objectives = []
    for weights, bound in zip(path, bounds, strict=True):
        assert abs(weights).sum(axis=1).max() <= bound + 1e-8
        assert not weights.diagonal().any()
        if positive:
            assert weights.min() >= 0
        objectives.append(np.nansum(np.abs(y - (weights @ x.T).T), axis=0))
    return np.array(objectives)


def made_degenerate(x):
    """With many ties, a repeated gene, two constant genes and a repeated sample."""
    x = x.round()
    x[:, 1] = x[:, 0]
    x[:, 2] = 1
    x[:, 3] = 0
    x[1] = x[0]
    return x


@settings(max_examples=20)
@given(st.integers(0, 10**6), st.sampled_from([(5, 9), (12, 5)]), st.booleans(), st.booleans())
def test_the_engines_agree_on_random_and_degenerate_problems(seed, shape, positive, degenerate):
    rng = np.random.default_rng(seed)
    x = rng.normal(size=shape)
    if degenerate:
        x = made_degenerate(x)
    y = np.where(rng.random(shape) < 0.1, np.nan, x)
    bounds = (0, 0.3, 1, 1e6)
    by_jax = feasible_objectives("jax", x, y, bounds, positive)
    by_cvxpy = feasible_objectives("cvxpy", x, y, bounds, positive)
    np.testing.assert_allclose(by_jax, by_cvxpy, atol=1e-7)


def test_the_jax_engine_proves_its_own_optima():
    x = noise(15, 200).round(1)
    fit = genefill.fit(x, solver="lp_slgn", standardize=False)
    assert fit.diagnostics["summed_objective"] == pytest.approx(reference.objectives(x, 1).sum(), abs=1e-6)
    assert fit.diagnostics["handed_to_cvxpy"] == 0


def test_what_is_not_proved_goes_to_cvxpy(monkeypatch):
    monkeypatch.setattr(simplex, "_optimised", lambda design, bases: bases)
    x = noise(5, 9)
    fit = genefill.fit(x, solver="lp_slgn", standardize=False)
    assert fit.diagnostics["handed_to_cvxpy"] == 9
    assert fit.diagnostics["summed_objective"] == pytest.approx(reference.objectives(x, 1).sum(), abs=1e-6)


@pytest.mark.parametrize(("series", "summed_objective"), [("alpha", 427.3953), ("cdc15", 348.6995)])
def test_the_papers_data(real_data, series, summed_objective):
    fit = LPSLGN(standardize=False).fit(Microarrays("eisen", series).load().problem())
    assert fit.diagnostics["summed_objective"] == pytest.approx(summed_objective, abs=1e-4)
    assert 13.5 < fit.diagnostics["sparsity"] < 15.5


def test_gene_order_does_not_change_the_network():
    rng = np.random.default_rng(0)
    frame = pd.DataFrame(rng.normal(size=(5, 9)))
    order = rng.permutation(9)
    network = network_of(frame, bound=5)
    np.testing.assert_array_equal(network[order][:, order], network_of(frame[order], bound=5))


@pytest.mark.parametrize("standardize", [False, True])
def test_leave_one_out_error_is_that_of_separate_fits(standardize):
    x = noise(12, 5)
    errors = []
    for number, sample in enumerate(x):
        rest = np.delete(x, number, axis=0)
        network = network_of(rest, bound=0.4, standardize=standardize)
        if standardize:
            standardized = (sample - rest.mean(axis=0)) / rest.std(axis=0)
            predicted = rest.mean(axis=0) + rest.std(axis=0) * (standardized @ network)
            errors.append(np.abs(sample - predicted) / x.std(axis=0))
        else:
            errors.append(np.abs(sample - sample @ network))

    fit = genefill.fit(x, solver="lp_slgn", bound=None, standardize=standardize)
    assert fit.tables["bounds"].set_index("bound").leave_one_out_error[0.4] == pytest.approx(np.mean(errors))
    assert list(fit.tuning) == ["bound", "sparsity", "leave_one_out_error"]


def test_exact_fits_of_noise_do_not_look_predictive():
    diagnostics = genefill.fit(noise(5, 9), solver="lp_slgn", bound=50, leave_one_out=True).diagnostics
    assert diagnostics["empirical_error"] < 1e-8
    assert diagnostics["generalisation_bound"] > diagnostics["leave_one_out_error"] > 0.7


def test_holes_do_not_make_noise_look_predictable():
    # A gap that is filled from a sample's other genes carries a trace of each, and so seems to predict them.
    rng = np.random.default_rng(0)
    x = rng.normal(size=(120, 5))
    x[rng.random(x.shape) < 0.4] = np.nan
    fit = genefill.fit(x, solver="lp_slgn", bound=None, folds=3, standardize=False)
    error_of_predicting_zero = np.nanmean(np.abs(x))
    assert fit.diagnostics["leave_one_out_error"] > 0.985 * error_of_predicting_zero


@pytest.mark.parametrize("first_sample", [[1, np.nan], [np.nan, np.nan]])
def test_a_fold_may_have_almost_nothing_to_fill_gaps_from(first_sample):
    fit = genefill.fit([first_sample, [2, 3]], kind="expression", solver="lp_slgn", leave_one_out=True)
    assert np.isfinite(fit.diagnostics["leave_one_out_error"])


@pytest.mark.parametrize("dynamic", [False, True])
@pytest.mark.parametrize("standardize", [False, True])
def test_a_left_out_value_does_not_reach_its_own_prediction_through_the_gaps(dynamic, standardize):
    problem = genefill.Dataset.of(low_rank_with_holes(0.3)).problem()
    problem = replace(problem, regulators=np.arange(30) % 5 > 0)

    def predictions_for_last_sample(values):
        data = Regressions.of(replace(problem, values=values), dynamic)
        folds = LeaveOneOut(data, Programs("jax", positive=False), bounds=[0.5], standardize=standardize)
        residuals = folds.residuals(left_out=data.pairs.target_rows == 11)[0]
        return values[-1] - residuals[0, np.argsort(data.genes)]

    before = predictions_for_last_sample(problem.values)
    for gene in np.flatnonzero(problem.observed[-1])[:6]:
        changed = problem.values.copy()
        changed[-1, gene] += 5
        assert predictions_for_last_sample(changed)[gene] == pytest.approx(before[gene], abs=1e-8)


def test_series_are_never_paired_and_only_regulators_predict():
    # There are three series of five steps, and in each of them b is half of what a was a step before.
    a, b = np.random.default_rng(0).normal(size=(2, 3, 5))
    b[:, 1:] = 0.5 * a[:, :-1]
    frame = pd.DataFrame({"a": a.ravel(), "b": b.ravel(), "c": a.ravel() + 1})
    series = np.repeat(["x", "y", "z"], 5)
    fit = genefill.fit(frame, solver="lp_slgn", dynamic=True, standardize=False, series=series, regulators=["A", "b"])
    np.testing.assert_allclose(fit.estimate.b.to_numpy(), b.ravel(), atol=1e-9)
    assert not np.asarray(fit.network)[2].any()


def test_the_ensemble_ranks_planted_edges_best():
    dataset = SyntheticNetwork().load()

    def aupr(solver):
        problem = dataset.problem()
        fit = named_solver(solver).fit(problem)
        return Edges().score(Trial(dataset, problem, None, fit)).metrics["aupr"]

    assert aupr("lp_slgn_ensemble") > max(aupr("lp_slgn"), aupr("correlation"))


def test_many_samples_and_more_weights_than_first_slots_give_the_proved_optimum(monkeypatch):
    monkeypatch.setattr(simplex, "FIRST_SLOTS", 16)
    x = noise(140, 30)
    y = np.where(x[:, -3:] > 1, np.nan, x[:, :3])
    programs = Programs("jax", positive=False)
    sparse_weights, dense_weights = programs.solve(x, y, np.arange(3), [0.2, 5.0])

    assert programs.handed_over == 0
    assert dense_weights.count_nonzero(axis=1).min() > 16 > sparse_weights.count_nonzero(axis=1).max()
    objectives = [np.nansum(np.abs(y - (weights @ x.T).T), axis=0) for weights in (sparse_weights, dense_weights)]
    np.testing.assert_allclose(objectives, feasible_objectives("cvxpy", x, y, [0.2, 5.0], False), rtol=1e-7)
