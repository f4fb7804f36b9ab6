from dataclasses import replace

import networkx as nx
import numpy as np
import pandas as pd
import pytest
from scipy import special, stats

from genefill import Fit, metrics
from genefill.data.priors import Annotations
from genefill.datasets.synthetic import Synthetic
from genefill.datasets.synthetic_counts import SyntheticCounts
from genefill.datasets.synthetic_expression import SyntheticModules, SyntheticNetwork
from genefill.missingness import Random, Thinning, hide
from genefill.scoring.base import Trial
from genefill.scoring.cells import CellTypes, Separability
from genefill.scoring.clustering import Clustering
from genefill.scoring.edges import Edges
from genefill.scoring.enrichment import enrichment
from genefill.scoring.entries import HiddenEntries
from genefill.scoring.modules import Modules
from genefill.scoring.topology import Topology


def trial_with_nothing_hidden(dataset, **outputs):
    return Trial(dataset, dataset.problem(), None, Fit(**outputs))


@pytest.mark.parametrize("order", [[0, 1, 2, 3, 4, 5], [5, 4, 3, 2, 1, 0]])
def test_tied_items_are_ranked_together_whatever_their_order(order):
    scores = np.array([3, 2, 2, 2, 1, 1])[order]
    is_true = np.array([True, True, False, False, True, False])[order]
    # Each of the three scores adds a third of the recall, at a precision of 1/1, 2/4 and 3/6.
    assert metrics.aupr(is_true, scores) == pytest.approx((1 + 2 / 4 + 3 / 6) / 3)
    # Of the three false items, the true ones beat 3, 1 and 0, and tie with 0, 2 and 1.
    assert metrics.auroc(is_true, scores) == pytest.approx((3 + 1 + 2 / 2 + 1 / 2) / 9)


def test_a_ranking_that_cannot_be_scored_is_nan():
    scores = np.array([1.0, 2.0])
    assert np.isnan(metrics.aupr(np.array([False, False]), scores))
    assert np.isnan(metrics.auroc(np.array([False, False]), scores))
    assert np.isnan(metrics.auroc(np.array([True, True]), scores))
    for metric in (metrics.aupr, metrics.auroc):
        assert np.isnan(metric(np.array([True, False]), np.array([1.0, np.nan])))


def test_entry_errors():
    errors = metrics.errors(truth=np.array([1.0, 3.0]), predicted=np.array([2.0, 2.0]))
    assert np.isnan(errors.pop("pearson"))
    assert errors == {"nrmse": 1, "rmse": 1, "mae": 1, "nmse": 0.2}


def test_poisson_deviance_is_its_definition():
    dataset = SyntheticCounts(30, 40, depth=50).load()
    well_expressed = dataset.values.sum(axis=0) > 9
    dataset = replace(dataset, values=dataset.values[:, well_expressed])
    problem, holdout = hide(dataset.problem(), Thinning())
    estimate = np.random.default_rng(0).random(problem.shape)

    training_counts = problem.values.toarray().astype(float)
    hidden_counts = dataset.values.toarray() - training_counts
    predicted_shares = estimate / estimate.sum(axis=1, keepdims=True)
    background_shares = training_counts.sum(axis=0) / training_counts.sum()
    expected_counts = hidden_counts.sum(axis=1, keepdims=True) * (0.999 * predicted_shares + 0.001 * background_shares)
    deviance = 2 * special.kl_div(hidden_counts, expected_counts).mean()

    scores = HiddenEntries().score(Trial(dataset, problem, holdout, Fit(estimate=estimate)))
    assert scores.metrics["poisson_deviance"] == pytest.approx(deviance)


@pytest.mark.parametrize(
    ("threshold", "members"),
    [(None, ["G0002", "G0001"]), (0.7, ["G0002"]), (0.0, ["G0002", "G0001", "G0003"])],
)
def test_module_members_pass_the_fits_threshold(threshold, members):
    dataset = SyntheticModules(genes=4, modules=2).load()
    weights = np.array([[6.0, -8.0, 1.0, 0.0]])  # At unit norm these are about 0.6, -0.8, 0.1 and 0.
    trial = trial_with_nothing_hidden(dataset, modules=weights, module_threshold=threshold)
    assert Modules().score(trial).tables["modules"].gene.tolist() == members


def test_enrichment_is_fishers_test_and_alleles_count_once():
    genes = [f"g{number}" for number in range(30)]
    annotations = Annotations.of(genes, ["x"] * 6 + ["y"] * 24)
    labels = pd.Index([*genes, "g0 - DAMP"])
    in_group = labels.isin(["g0", "g0 - DAMP", "g1", "g2", "g3", "g29"])

    top = enrichment(np.array([in_group]), labels, annotations).iloc[0]
    p_value = stats.fisher_exact([[4, 1], [2, 23]], "greater").pvalue
    assert top.term == "x"
    assert top.genes == 4
    assert top.p == pytest.approx(p_value)
    assert top.corrected == pytest.approx(2 * p_value)


def test_clustering_rewards_a_true_fill_and_never_scores_a_prior():
    dataset = Synthetic(genes=100, library=60).load()
    modules = dataset.truths["complexes"]
    dataset = replace(dataset, truths={"complexes": modules, "go": modules})
    problem, holdout = hide(dataset.problem(), Random(0.7))
    trial = Trial(dataset, problem, holdout, Fit(estimate=dataset.values))

    scores = Clustering().score(trial).metrics
    assert scores["complex_aupr"] > 0.9
    assert scores["before_complex_aupr"] < 0.6
    assert scores["enriched_clusters"] > scores["before_enriched_clusters"]

    with_go_as_prior = replace(trial, problem=replace(problem, priors={"go": modules}))
    assert "enriched_clusters" not in Clustering().score(with_go_as_prior).metrics


def test_cell_scores_tell_true_types_from_shuffled_ones():
    def cell_scores(dataset):
        trial = trial_with_nothing_hidden(dataset, estimate=dataset.values.toarray())
        return (CellTypes().score(trial) | Separability().score(trial)).metrics

    dataset = SyntheticCounts(90, 300, 3, depth=10).load()
    true = cell_scores(dataset)
    assert true["ari"] > 0.95
    assert true["separability"] > 0.05

    shuffled_labels = np.random.default_rng(0).permutation(dataset.truths["labels"])
    shuffled = cell_scores(replace(dataset, truths={"labels": shuffled_labels}))
    assert abs(shuffled["ari"]) < 0.1
    assert abs(shuffled["separability"]) < 0.05


def test_edges_are_scored_by_direction_and_written_for_cytoscape(tmp_path):
    dataset = SyntheticNetwork(genes=40).load()
    gold = dataset.truths["gold"]
    true_network = np.zeros((40, 40))
    true_network[dataset.columns.get_indexer(gold.source), dataset.columns.get_indexer(gold.target)] = -1

    right = Edges().score(trial_with_nothing_hidden(dataset, network=true_network))
    assert right.metrics["aupr"] == 1
    assert right.metrics["true_20_precision"] == 1

    backwards = Edges().score(trial_with_nothing_hidden(dataset, network=true_network.T))
    assert backwards.metrics["aupr"] < 0.1
    assert backwards.metrics["undirected_aupr"] == 1

    empty = Edges().score(trial_with_nothing_hidden(dataset, network=np.zeros((40, 40))))
    assert empty.metrics["auroc"] == pytest.approx(0.5)
    assert empty.metrics["early_precision_ratio"] == pytest.approx(1)

    path = tmp_path / "network.graphml"
    right.files["network.graphml"](path)
    assert set(nx.read_graphml(path).edges) == set(zip(gold.source, gold.target, strict=True))


def test_the_hub_of_a_star_is_between_all():
    star = np.zeros((6, 6))
    star[0, 1:] = 1
    trial = trial_with_nothing_hidden(SyntheticNetwork(genes=6).load(), network=star)
    table = Topology().score(trial).tables["degrees"]
    assert table.degree.tolist() == [5, 1, 1, 1, 1, 1]
    np.testing.assert_allclose(table.betweenness, [1, 0, 0, 0, 0, 0], atol=1e-9)


@pytest.mark.parametrize("decimals", [0, 1, 9])
def test_areas_under_curves_agree_with_scikit_learn(decimals):
    from sklearn.metrics import average_precision_score, roc_auc_score

    rng = np.random.default_rng(0)
    is_true = rng.random(500) < 0.2
    scores = (is_true + rng.normal(size=500)).round(decimals)
    assert metrics.aupr(is_true, scores) == pytest.approx(average_precision_score(is_true, scores), rel=1e-12)
    assert metrics.auroc(is_true, scores) == pytest.approx(roc_auc_score(is_true, scores), rel=1e-12)
