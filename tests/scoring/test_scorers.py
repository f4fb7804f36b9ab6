from dataclasses import replace

import networkx as nx
import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import special, stats
from sklearn import metrics as sklearn_metrics

from genefill import Fit, metrics
from genefill.data.priors import Annotations
from genefill.datasets.synthetic import Synthetic
from genefill.datasets.synthetic_counts import SyntheticCounts
from genefill.datasets.synthetic_expression import SyntheticNetwork
from genefill.missingness import Random, Thinning, hide
from genefill.scoring.base import Trial
from genefill.scoring.cells import CellTypes, Separability
from genefill.scoring.clustering import Clustering
from genefill.scoring.edges import Edges
from genefill.scoring.enrichment import enrichment
from genefill.scoring.entries import HiddenEntries
from genefill.scoring.topology import Topology


@given(st.integers(0, 1000))
def test_rankings_with_ties_agree_with_scikit_learn(seed):
    rng = np.random.default_rng(seed)
    is_true, scores = rng.permutation(40) < 9, rng.integers(5, size=40)
    assert metrics.aupr(is_true, scores) == pytest.approx(sklearn_metrics.average_precision_score(is_true, scores))
    assert metrics.auroc(is_true, scores) == pytest.approx(sklearn_metrics.roc_auc_score(is_true, scores))


def test_entry_errors():
    found = metrics.errors(np.array([1.0, 3]), np.array([2.0, 2]))
    assert np.isnan(found.pop("pearson"))
    assert found == {"nrmse": 1, "rmse": 1, "mae": 1, "nmse": 0.2}


def test_poisson_deviance_is_its_definition():
    dataset = SyntheticCounts(30, 40, depth=50).load()
    dataset = replace(dataset, values=dataset.values[:, dataset.values.sum(axis=0) > 9])
    problem, holdout = hide(dataset.problem(), Thinning())
    training, estimate = (problem.values.toarray().astype(float), np.random.default_rng(0).random(problem.shape))
    test = dataset.values.toarray() - training
    shares = 0.999 * estimate / estimate.sum(axis=1, keepdims=True) + 0.001 * training.sum(axis=0) / training.sum()
    expected = 2 * special.kl_div(test, test.sum(axis=1, keepdims=True) * shares).mean()
    assert HiddenEntries().score(Trial(dataset, problem, holdout, Fit(estimate=estimate))).metrics[
        "poisson_deviance"
    ] == pytest.approx(expected)


def test_enrichment_is_fishers_test_and_alleles_count_once():
    genes = [f"g{n}" for n in range(30)]
    annotations = Annotations.of(genes, ["x"] * 6 + ["y"] * 24)
    labels = pd.Index([*genes, "g0 - DAMP"])
    top = enrichment(np.isin(np.arange(31), [0, 1, 2, 3, 29, 30])[None], labels, annotations).iloc[0]
    p = stats.fisher_exact([[4, 1], [2, 23]], "greater").pvalue
    assert (top.term, top.genes, top.p, top.corrected) == ("x", 4, pytest.approx(p), pytest.approx(2 * p))


def test_clustering_rewards_a_true_fill_and_never_scores_a_prior():
    dataset = Synthetic(100, 60).load()
    dataset = replace(dataset, truths=dict.fromkeys(("complexes", "go"), dataset.truths["complexes"]))
    problem, holdout = hide(dataset.problem(), Random(0.7))
    trial = Trial(dataset, problem, holdout, Fit(estimate=dataset.values))
    found = Clustering().score(trial).metrics
    assert found["complex_aupr"] > 0.9 > 0.6 > found["before_complex_aupr"]
    assert found["enriched_clusters"] > found["before_enriched_clusters"]
    told = replace(trial, problem=replace(problem, priors={"go": dataset.truths["go"]}))
    assert "enriched_clusters" not in Clustering().score(told).metrics


def test_cell_scores_tell_true_types_from_shuffled_ones():
    dataset = SyntheticCounts(90, 300, 3, depth=10).load()
    shuffled = replace(dataset, truths={"labels": np.random.default_rng(0).permutation(dataset.truths["labels"])})
    true, false = (
        (CellTypes().score(trial) | Separability().score(trial)).metrics
        for trial in (Trial(d, d.problem(), None, Fit(estimate=d.values.toarray())) for d in (dataset, shuffled))
    )
    assert true["ari"] > 0.95 > 0.1 > abs(false["ari"])
    assert true["separability"] > 0.05 > abs(false["separability"])


def test_edges_are_scored_by_direction_and_written_for_cytoscape(tmp_path):
    dataset = SyntheticNetwork().load()
    gold, true = dataset.truths["gold"], np.zeros((40, 40))
    true[dataset.columns.get_indexer(gold.source), dataset.columns.get_indexer(gold.target)] = -1
    right, reverse, blank = (
        Edges().score(Trial(dataset, dataset.problem(), None, Fit(network=n))) for n in (true, true.T, 0 * true)
    )
    assert right.metrics["aupr"] == right.metrics["true_20_precision"] == reverse.metrics["undirected_aupr"] == 1
    assert reverse.metrics["aupr"] < 0.1
    assert (blank.metrics["auroc"], blank.metrics["early_precision_ratio"]) == pytest.approx((0.5, 1))
    right.files["network.graphml"](tmp_path / "n.graphml")
    assert set(nx.read_graphml(tmp_path / "n.graphml").edges) == set(zip(gold.source, gold.target, strict=True))


def test_the_hub_of_a_star_is_between_all():
    dataset, star = SyntheticNetwork(genes=6).load(), np.zeros((6, 6))
    star[0, 1:] = 1
    table = Topology().score(Trial(dataset, dataset.problem(), None, Fit(network=star))).tables["degrees"]
    assert table.degree.tolist() == [5, 1, 1, 1, 1, 1]
    np.testing.assert_allclose(table.betweenness, [1, 0, 0, 0, 0, 0], atol=1e-9)
