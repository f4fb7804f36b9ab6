"""The ensemble on planted networks, with and without the perturbed genes."""

from dataclasses import replace

import numpy as np
import pytest
from sklearn.metrics import average_precision_score

import genefill
from genefill.datasets.synthetic_expression import SyntheticNetwork
from genefill.scoring.edges import gold_adjacency
from genefill.solvers.lp_slgn.ensemble import Ensemble
from tests.reference.screen import screen

GENES = 40


def aupr(is_true, network):
    possible = ~np.eye(len(is_true), dtype=bool)
    return average_precision_score(is_true[possible], np.abs(np.asarray(network))[possible])


def gold_of(dataset):
    return gold_adjacency(dataset.truths["gold"], dataset.columns).toarray() > 0


def network_of(values, **options):
    return np.asarray(genefill.fit(values, solver="lp_slgn_ensemble", kind="expression", members=4, **options).network)


def knockouts():
    """Sample k lowers gene k. Each of the first six genes passes that on to five others, with either sign."""
    rng = np.random.default_rng(0)
    weights = np.zeros((GENES, GENES))
    weights[np.repeat(range(6), 5), range(6, 36)] = rng.choice([-0.7, 0.7], 30)
    values = -np.eye(GENES) - weights + rng.normal(0, 0.08, weights.shape)
    return weights, np.vstack([values, rng.normal(0, 0.08, (20, GENES))])


@pytest.mark.parametrize("direction", [1, -1], ids=["knockout", "activation"])
def test_edges_that_show_in_one_sample_are_found_with_their_direction_and_sign(direction):
    weights, values = knockouts()
    network = network_of(direction * values)
    assert aupr(weights != 0, network) > 0.9
    np.testing.assert_array_equal(np.sign(network[weights != 0]), np.sign(weights[weights != 0]))


def test_the_targets_help_in_a_screen_with_replicates():
    dataset = screen(GENES, targets=24, replicates=4, controls=24)

    def score(perturbed):
        return aupr(gold_of(dataset), Ensemble(members=6).fit(replace(dataset.problem(), perturbed=perturbed)).network)

    shuffled = np.random.default_rng(0).permutation(dataset.perturbed)
    assert score(dataset.perturbed) > max(score(None), score(shuffled)) + 0.05


def test_series_are_used_unless_dynamic_is_false():
    dataset = SyntheticNetwork(series=3).load()
    assert aupr(gold_of(dataset), network_of(dataset.values, series=dataset.series)) > 0.7
    assert aupr(gold_of(dataset), network_of(dataset.values, series=dataset.series, dynamic=False)) < 0.2


def test_only_regulators_have_edges_and_a_constant_or_always_perturbed_gene_receives_none():
    _, values = knockouts()
    values[:, 38] = 1
    values[3, 7] = np.nan
    network = network_of(values, regulators=[0, 1, 38], perturbed=[39] * len(values))
    assert np.isfinite(network).all()
    assert network[:2, 2:38].all()
    assert not network[2:].any()
    assert not network[:, 38:].any()
