from functools import partial

import numpy as np
import pandas as pd
import pytest

import genefill
from genefill.data.blocks import row_blocks
from genefill.solvers.baselines import correlation


def expression(share_missing):
    """Correlated genes with a large mean, one of them constant."""
    rng = np.random.default_rng(0)
    values = 1e4 + rng.normal(size=(20, 2)) @ rng.normal(size=(2, 9)) + rng.normal(size=(20, 9))
    values[:, 4] = 0.1
    frame = pd.DataFrame(values, columns=list("abcdefghi"))
    return frame.mask(rng.random(frame.shape) < share_missing)


def network_of(frame, **options):
    return np.asarray(genefill.fit(frame, solver="correlation", **options).network)


def as_network(correlations):
    network = np.nan_to_num(correlations.to_numpy())
    np.fill_diagonal(network, 0)
    return network


@pytest.mark.parametrize("share_missing", [0, 0.3, 0.7])
def test_it_is_pandas_correlation(share_missing):
    frame = expression(share_missing)
    network = network_of(frame)
    np.testing.assert_allclose(network, as_network(frame.corr()), atol=1e-9)
    np.testing.assert_array_equal(network, network.T)


def test_blocks_of_genes_give_the_same(monkeypatch):
    monkeypatch.setattr(correlation, "row_blocks", partial(row_blocks, entries=20))
    frame = expression(0.3)
    np.testing.assert_allclose(network_of(frame), as_network(frame.corr()), atol=1e-9)


@pytest.mark.parametrize("share_missing", [0, 0.3])
def test_dynamic_is_the_correlation_with_the_next_step_of_the_same_series(share_missing):
    frame = expression(share_missing)
    series = np.tile(["x", "y"], 10)
    next_step = frame.groupby(series).shift(-1)
    both = pd.concat({"now": frame, "next": next_step}, axis=1)
    expected = as_network(both.corr().loc["now", "next"])
    np.testing.assert_allclose(network_of(frame, dynamic=True, series=series), expected, atol=1e-9)


def test_it_is_zero_where_undefined():
    frame = pd.DataFrame(
        {
            "gene": [1, 2, 4, np.nan, np.nan],
            "constant where shared": [0.3, 0.3, 0.3, 1, 7],
            "one shared sample": [np.nan, np.nan, 1, 2, 5],
            "no shared sample": [np.nan, np.nan, np.nan, 1, 2],
        }
    )
    network = network_of(frame)
    assert not network[0].any()
    assert not network[:, 0].any()
    assert network[1, 3] == pytest.approx(1)


def test_only_regulators_have_edges():
    frame = expression(0.3)
    expected = as_network(frame.corr())
    expected[2:] = 0
    np.testing.assert_allclose(network_of(frame, regulators=["a", "b"]), expected, atol=1e-9)
