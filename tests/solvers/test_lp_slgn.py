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
from genefill.solvers.lp_slgn.solver import LPSLGN
from genefill.solvers.registry import named_solver


def objectives(engine, x, y, bounds, positive):
    path = Programs(engine, positive).solve(x, y, np.arange(y.shape[1]), bounds)
    for weights, bound in zip(path, bounds, strict=True):
        assert abs(weights).sum(axis=1).max() <= bound + 1e-8
        assert not weights.diagonal().any()
        assert weights.min() >= 0 or not positive
    return np.array([np.nansum(np.abs(y - (weights @ x.T).T), axis=0) for weights in path])


@settings(max_examples=20)
@given(st.integers(0, 10**6), st.sampled_from([(5, 9), (12, 5)]), st.booleans(), st.booleans())
def test_the_engines_agree_on_random_and_degenerate_problems(seed, shape, positive, degenerate):
    rng = np.random.default_rng(seed)
    x = rng.normal(size=shape)
    if degenerate:
        x = x.round()
        x[:, 1], x[:, 2], x[:, 3], x[1] = x[:, 0], 1, 0, x[0]
    y, bounds = np.where(rng.random(shape) < 0.1, np.nan, x), (0, 0.3, 1, 1e6)
    ours, theirs = (objectives(engine, x, y, bounds, positive) for engine in ("jax", "cvxpy"))
    np.testing.assert_allclose(ours, theirs, atol=1e-7)


def test_the_jax_engine_proves_its_own_optima():
    x = np.random.default_rng(0).normal(size=(15, 200)).round(1)
    fit = genefill.fit(x, solver="lp_slgn", standardize=False)
    assert fit.diagnostics["summed_objective"] == pytest.approx(reference.objectives(x, 1).sum(), abs=1e-6)
    assert fit.diagnostics["handed_to_cvxpy"] == 0


def test_what_is_not_proved_goes_to_cvxpy(monkeypatch):
    monkeypatch.setattr(simplex, "_optimise", lambda design, bases: None)
    x = np.random.default_rng(0).normal(size=(5, 9))
    fit = genefill.fit(x, solver="lp_slgn", standardize=False)
    assert fit.diagnostics["handed_to_cvxpy"] == 9
    assert fit.diagnostics["summed_objective"] == pytest.approx(reference.objectives(x, 1).sum(), abs=1e-6)


@pytest.mark.parametrize(("series", "total"), [("alpha", 427.3953), ("cdc15", 348.6995)])
def test_the_papers_data(real_data, series, total):
    found = LPSLGN(standardize=False).fit(Microarrays("eisen", series).load().problem()).diagnostics
    assert found["summed_objective"] == pytest.approx(total, abs=1e-4)
    assert 13.5 < found["sparsity"] < 15.5


def test_gene_order_does_not_change_the_network():
    rng = np.random.default_rng(0)
    frame, order = pd.DataFrame(rng.normal(size=(5, 9))), rng.permutation(9)
    first, second = (np.asarray(genefill.fit(f, solver="lp_slgn", bound=5).network) for f in (frame, frame[order]))
    np.testing.assert_array_equal(first[order][:, order], second)


@pytest.mark.parametrize("standardize", [False, True])
def test_leave_one_out_error_is_that_of_separate_fits(standardize):
    x, errors = np.random.default_rng(0).normal(size=(12, 5)), []
    for sample in range(12):
        rest = np.delete(x, sample, axis=0)
        network = np.asarray(genefill.fit(rest, solver="lp_slgn", bound=0.4, standardize=standardize).network)
        mean, spread, unit = (rest.mean(axis=0), rest.std(axis=0), x.std(axis=0)) if standardize else (0, 1, 1)
        errors.append(np.abs(x[sample] - mean - spread * ((x[sample] - mean) / spread @ network)) / unit)
    table = genefill.fit(x, solver="lp_slgn", bound=None, standardize=standardize).tables["bounds"]
    assert table.set_index("bound").leave_one_out_error[0.4] == pytest.approx(np.mean(errors))


def test_exact_fits_of_noise_do_not_look_predictive():
    found = genefill.fit(
        np.random.default_rng(0).normal(size=(5, 9)), solver="lp_slgn", bound=50, leave_one_out=True
    ).diagnostics
    assert found["empirical_error"] < 1e-8
    assert found["generalisation_bound"] > found["leave_one_out_error"] > 0.7


def test_series_are_never_paired_and_only_regulators_predict():
    a, b = np.random.default_rng(0).normal(size=(2, 3, 5))
    b[:, 1:] = 0.5 * a[:, :-1]
    frame = pd.DataFrame({"a": a.ravel(), "b": b.ravel(), "c": a.ravel() + 1})
    options = {"dynamic": True, "standardize": False, "series": np.repeat(list("xyz"), 5), "regulators": ["A", "b"]}
    fit = genefill.fit(frame, solver="lp_slgn", **options)
    np.testing.assert_allclose(fit.estimate.b.to_numpy(), b.ravel(), atol=1e-9)
    assert not np.asarray(fit.network)[2].any()


def test_the_ensemble_ranks_planted_edges_best():
    dataset, scores = SyntheticNetwork().load(), {}
    for name in ("correlation", "lp_slgn", "lp_slgn_ensemble"):
        fit = named_solver(name).fit(dataset.problem())
        scores[name] = Edges().score(Trial(dataset, dataset.problem(), None, fit)).metrics["aupr"]
    assert scores["lp_slgn_ensemble"] > max(scores["lp_slgn"], scores["correlation"])
