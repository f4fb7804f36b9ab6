"""The count model against the generator's true expected counts."""

from functools import partial

import numpy as np
import pytest

from genefill.data.blocks import row_blocks
from genefill.datasets import synthetic_counts
from genefill.datasets.synthetic_counts import SyntheticCounts
from genefill.numerics.neighbours import nearest_cells
from genefill.solvers import cell_states, count_model
from genefill.solvers.count_model import CountModel


def fit_to(source):
    return CountModel().fit(source.load().problem())


def is_covered(fit, truth):
    return (np.asarray(fit.lower) <= truth) & (truth <= np.asarray(fit.upper))


def log_rmse(estimate, truth):
    return np.sqrt(np.mean((np.log1p(np.asarray(estimate)) - np.log1p(truth)) ** 2))


def test_the_generators_counts_are_poisson_draws_from_its_expected_counts(monkeypatch):
    monkeypatch.setattr(synthetic_counts, "row_blocks", partial(row_blocks, entries=20_000))
    source = SyntheticCounts(300, 400)
    counts = source.load().values.toarray()
    expected = source.expected_counts()
    assert not counts[expected == 0].any()
    # Measured against any other draw of the expected counts, these residuals would have a variance well above 1.
    is_large = expected > 1
    residuals = (counts - expected)[is_large] / np.sqrt(expected[is_large])
    assert residuals.mean() == pytest.approx(0, abs=0.02)
    assert residuals.var() == pytest.approx(1, abs=0.03)


# Each figure is the coverage that was measured. On shallow counts the intervals are too wide.
@pytest.mark.parametrize(
    ("options", "coverage"),
    [
        ({}, 0.895),
        ({"depth": 10}, 0.89),
        ({"dispersion": 0.5}, 0.907),
        ({"dispersion": 0.02}, 0.872),
        ({"depth": 0.3}, 0.968),
    ],
    ids=str,
)
def test_intervals_cover_the_expected_counts_of_genes_that_are_on(options, coverage):
    source = SyntheticCounts(**options)
    truth = source.expected_counts()
    assert is_covered(fit_to(source), truth)[truth > 0].mean() == pytest.approx(coverage, abs=0.02)


def test_intervals_miss_evenly_on_both_sides_and_seldom_reach_a_true_zero():
    source = SyntheticCounts()
    truth = source.expected_counts()
    fit = fit_to(source)
    is_on = truth > 0
    assert (truth < np.asarray(fit.lower))[is_on].mean() == pytest.approx(0.05, abs=0.015)
    assert (truth > np.asarray(fit.upper))[is_on].mean() == pytest.approx(0.05, abs=0.015)
    # A gene is off in 5% of the entries though it is on in other cells. A gamma's interval stays above zero there.
    assert is_covered(fit, truth).mean() == pytest.approx(0.856, abs=0.02)


def test_a_third_of_the_cells_as_anchors_does_about_as_well_as_all(monkeypatch):
    source = SyntheticCounts(cells=600)
    truth = source.expected_counts()
    error_with_all = log_rmse(fit_to(source).estimate, truth)

    anchor_counts = []

    def recording_nearest_cells(points, count, among):
        anchor_counts.append((len(points), len(among)))
        return nearest_cells(points, count, among)

    monkeypatch.setattr(cell_states, "nearest_cells", recording_nearest_cells)
    monkeypatch.setattr(count_model, "ANCHORS", 200)
    fit = fit_to(source)
    assert log_rmse(fit.estimate, truth) < 1.05 * error_with_all
    assert is_covered(fit, truth)[truth > 0].mean() == pytest.approx(0.875, abs=0.02)
    # The fit has all cells, and the one that calibrates its intervals has only as many as there are anchors.
    assert anchor_counts == [(600, 200), (200, 200)]


def test_small_blocks_change_nothing(monkeypatch):
    source = SyntheticCounts(200, 300)
    whole = fit_to(source)
    expected = {output: np.asarray(getattr(whole, output)) for output in CountModel.outputs}

    def blocks_of_23_cells(shape, entries=None):
        return row_blocks(shape, 23 * shape[1])

    monkeypatch.setattr(cell_states, "row_blocks", blocks_of_23_cells)
    monkeypatch.setattr(count_model, "row_blocks", blocks_of_23_cells)
    in_blocks = fit_to(source)
    for output in CountModel.outputs:
        np.testing.assert_allclose(np.asarray(getattr(in_blocks, output)), expected[output], rtol=1e-3, atol=1e-6)
