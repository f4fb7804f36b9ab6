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
from genefill.solvers.base import solve
from genefill.solvers.ngmc import model as ngmc_model
from genefill.solvers.registry import named_solver


def score(dataset, pattern, name, seeds=(0, 1), **options):
    splits = [hide(dataset.problem(seed), pattern) for seed in seeds]
    return np.mean([pearson(h.truth, h.predicted(solve(named_solver(name, **options), p).estimate)) for p, h in splits])


def test_objective_and_gradients_are_equation_5s():
    rng = np.random.default_rng(0)
    g = np.where(rng.random((12, 12)) < 0.3, np.nan, rng.random((12, 12)))
    f, h, w = rng.normal(size=(12, 3)), rng.normal(size=(12, 3)), rng.random((12, 2))
    networks = [(rng.random((12, 12)) < 0.3) * (np.arange(12) > 0)[:, None] for _ in range(2)]
    networks = [links / np.maximum(links.sum(axis=1, keepdims=True), 1) for links in networks]
    entries, linked = sparse.coo_array(networks[1]), sum(networks).any(axis=1, keepdims=True)
    guide = ngmc_model.Guide((networks[0], (entries.row, entries.col, entries.data)), linked, w, True)
    data = ngmc_model.Data(g, 0.7, (guide, ngmc_model.Guide((), 0, 0, 0)))
    with jax.enable_x64():
        value, slopes = jax.value_and_grad(ngmc_model.objective)(ngmc_model.Factors((f, h), (w, w)), data, 0.1, 0.4)
    expected = reference.objective_and_gradients(g, f, h, w, networks, 0.7, 0.1, 0.4)
    for ours, theirs in zip((value, *slopes.factors, slopes.weights[0]), expected, strict=True):
        np.testing.assert_allclose(ours, theirs, atol=1e-10)


def test_a_true_network_predicts_unmeasured_genes_and_a_shuffled_one_does_not():
    dataset, pattern = Synthetic(genes=120, symmetric=True).load(), Prediction(0.2)
    guided = score(dataset, pattern, "ngmc")
    assert guided > 0.1 + max(score(dataset, pattern, "mean"), score(dataset, pattern, "ngmc", shuffled=True))


def test_learns_which_network_to_trust_and_predicts_listed_genes():
    dataset = Synthetic(genes=120, symmetric=True, network_noise=0).load()
    true = dataset.priors["network"]
    false = replace(true, genes=true.genes[np.random.default_rng(0).permutation(120)])
    whole = pd.DataFrame(dataset.values, dataset.rows, dataset.columns)
    fit = genefill.fit(whole.iloc[1:, 1:], solver="ngmc", networks={"true": true, "false": false}, add_genes=["G0001"])
    assert fit.tables["network_weights"]["true"].mean() > 0.7
    assert fit.estimate["G0001"].corr(whole["G0001"]) > 0.6


@pytest.mark.parametrize("transposed", [False, True])
def test_networks_help_on_a_rectangular_screen(real_data, transposed):
    whole = InteractionMap("chromosome").load()
    block = pd.DataFrame(whole.values, whole.rows, whole.columns).iloc[100:250, :600]
    dataset = genefill.Dataset.of(block.T if transposed else block, kind="interactions", priors=whole.priors)
    assert score(dataset, Random(), "ngmc", [0]) > score(dataset, Random(), "mc", [0])
    assert score(dataset, Prediction(0.2), "ngmc", [0]) > score(dataset, Prediction(0.2), "mean", [0])
