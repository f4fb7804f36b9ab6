"""The limits that large results meet, reached by making them small."""

import networkx as nx
import numpy as np

from genefill import Fit
from genefill.datasets.synthetic_expression import SyntheticModules, SyntheticNetwork
from genefill.scoring import edges, modules, topology
from genefill.scoring.base import Trial

NETWORK = SyntheticNetwork(genes=6).load()
WEIGHTS = np.triu(np.arange(36.0).reshape(6, 6), 1)
WITH_A_NETWORK = Trial(NETWORK, NETWORK.problem(), None, Fit(network=WEIGHTS))


def test_only_the_strongest_edges_are_written(monkeypatch, tmp_path):
    monkeypatch.setattr(edges, "MOST_EDGES", 3)
    monkeypatch.setattr(edges, "MOST_GRAPHML_EDGES", 2)
    scores = edges.Edges().score(WITH_A_NETWORK)
    assert scores.tables["edges"].weight.tolist() == [29, 23, 22]
    scores.files["network.graphml"](tmp_path / "n.graphml")
    assert sorted(weight for *_, weight in nx.read_graphml(tmp_path / "n.graphml").edges(data="weight")) == [23, 29]


def test_a_large_network_gets_degrees_but_no_betweenness(monkeypatch):
    monkeypatch.setattr(topology, "MOST_EDGES_FOR_BETWEENNESS", 14)
    table = topology.Topology().score(WITH_A_NETWORK).tables["degrees"]
    assert table.degree.tolist() == [5] * 6
    assert "betweenness" not in table


def test_a_sample_of_genes_stands_for_all_correlated_pairs(monkeypatch):
    dataset = SyntheticModules(noise=0.1).load()
    planted = dataset.truths["planted"].features(dataset.columns).toarray().T
    is_even = np.arange(300) % 2 == 0
    halved_modules = np.vstack([planted * is_even, planted * ~is_even])
    trial = Trial(dataset, dataset.problem(), None, Fit(modules=halved_modules))
    of_all = modules.Modules().score(trial).metrics["correlated_pairs_within"]
    monkeypatch.setattr(modules, "MOST_CORRELATED_GENES", 100)
    of_some = modules.Modules().score(trial).metrics["correlated_pairs_within"]
    assert 0 < abs(of_some - of_all) < 0.1
