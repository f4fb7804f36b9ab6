from dataclasses import replace

import jax
import numpy as np
import pandas as pd
import pytest
from reference import ngmc as reference
from scipy import sparse

import genefill
from genefill.datasets.published import InteractionMap
from genefill.datasets.synthetic import Synthetic
from genefill.metrics import pearson
from genefill.missingness import Prediction, Random, hide
from genefill.numerics.products import SparseEntries
from genefill.solvers.base import solve
from genefill.solvers.ngmc.objective import NO_GUIDE, Data, Guide, Parameters, objective
from genefill.solvers.registry import named_solver


def mean_pearson(dataset, pattern, solver, seeds=(0, 1), **options):
    scores = []
    for seed in seeds:
        problem, holdout = hide(dataset.problem(seed), pattern)
        fit = solve(named_solver(solver, **options), problem)
        scores.append(pearson(holdout.truth, holdout.predicted(fit.estimate)))
    return np.mean(scores)


def random_network(rng, genes):
    """Its rows sum to 1, but the first gene has no neighbour."""
    links = rng.random((genes, genes)) < 0.3
    links[0] = False
    return links / np.maximum(links.sum(axis=1, keepdims=True), 1)


def test_objective_and_gradients_are_equation_5s():
    rng = np.random.default_rng(0)
    g = np.where(rng.random((12, 12)) < 0.3, np.nan, rng.random((12, 12)))
    f = rng.normal(size=(12, 3))
    h = rng.normal(size=(12, 3))
    w = rng.random((12, 2))
    networks = [random_network(rng, 12), random_network(rng, 12)]
    penalties = {"penalty": 0.1, "network_penalty": 0.4}
    expected = reference.objective_and_gradients(g, f, h, w, networks, intercept=0.7, **penalties)

    # One network is given in the dense form, and the other in the sparse one.
    entries = sparse.coo_array(networks[1])
    guide = Guide(
        networks=(networks[0], SparseEntries(entries.row, entries.col, entries.data)),
        has_neighbour=sum(networks).any(axis=1, keepdims=True),
        even_weights=w,
        learns_weights=True,
    )
    data = Data(g, intercept=0.7, row_guide=guide, column_guide=NO_GUIDE)
    with jax.enable_x64():
        value, gradient = jax.value_and_grad(objective)(Parameters(f, h, w, w), data, **penalties)

    np.testing.assert_allclose(value, expected.objective, atol=1e-10)
    np.testing.assert_allclose(gradient.row_factor, expected.f_gradient, atol=1e-10)
    np.testing.assert_allclose(gradient.column_factor, expected.h_gradient, atol=1e-10)
    np.testing.assert_allclose(gradient.row_weights, expected.w_gradient, atol=1e-10)


def test_a_true_network_predicts_unmeasured_genes_and_a_shuffled_one_does_not():
    dataset = Synthetic(genes=120, symmetric=True).load()
    pattern = Prediction(0.2)
    guided = mean_pearson(dataset, pattern, "ngmc")
    assert guided > 0.1 + mean_pearson(dataset, pattern, "mean")
    assert guided > 0.1 + mean_pearson(dataset, pattern, "ngmc", shuffled=True)


def test_learns_which_network_to_trust_and_predicts_listed_genes():
    dataset = Synthetic(genes=120, symmetric=True, network_noise=0).load()
    true = dataset.priors["network"]
    false = replace(true, genes=true.genes[np.random.default_rng(0).permutation(120)])
    whole = pd.DataFrame(dataset.values, dataset.rows, dataset.columns)
    fit = genefill.fit(whole.iloc[1:, 1:], solver="ngmc", networks={"true": true, "false": false}, add_genes=["G0001"])
    assert fit.tables["network_weights"]["true"].mean() > 0.7
    assert fit.estimate["G0001"].corr(whole["G0001"]) > 0.6


def test_the_tuning_table_has_the_chosen_settings_and_keeps_the_given_one():
    problem = Synthetic(genes=120, symmetric=True).load().problem()
    fit = solve(named_solver("ngmc", network_penalty=0.02), problem)
    assert list(fit.tuning) == ["penalty", "network_penalty", "rank", "rmse"]
    assert (fit.tuning["network_penalty"] == 0.02).all()
    assert fit.chosen in fit.tuning[["penalty", "rank"]].to_dict("records")


@pytest.mark.parametrize("transposed", [False, True])
def test_networks_help_on_a_rectangular_screen(real_data, transposed):
    whole = InteractionMap("chromosome").load()
    block = pd.DataFrame(whole.values, whole.rows, whole.columns).iloc[100:250, :600]
    dataset = genefill.Dataset.of(block.T if transposed else block, kind="interactions", priors=whole.priors)

    def score(pattern, solver):
        return mean_pearson(dataset, pattern, solver, seeds=[0])

    assert score(Random(), "ngmc") > score(Random(), "mc")
    assert score(Prediction(0.2), "ngmc") > score(Prediction(0.2), "mean")
