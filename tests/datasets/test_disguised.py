from typing import get_args

import numpy as np
import pytest

import genefill
from genefill.datasets.disguised import Disguise, Disguised


@pytest.mark.parametrize("disguise", get_args(Disguise))
def test_a_disguise_changes_the_values_and_can_be_undone(disguise):
    tidy_values = Disguised("synthetic_modules", most_genes=100).load().values
    dataset = Disguised("synthetic_modules", disguise, most_genes=100).load()
    assert dataset.shape == (60, 100)
    assert np.array_equal(dataset.values, tidy_values) == (disguise == "none")
    differs = ~np.isclose(dataset.truths["tidy"].undo(dataset.values), tidy_values, atol=1e-8)
    assert differs.sum() == (3 if disguise == "outliers" else 0)


def test_the_scorers_compare_in_tidy_units_and_with_the_printed_figure(runs):
    overrides = ["dataset=disguised", "dataset.original=synthetic_modules", "scorer=[tidy,printed]", "solver=auto"]
    tidy = genefill.run([*overrides, "missingness=replicates"]).metrics
    disguised = genefill.run([*overrides, "missingness=replicates", "dataset.disguise=one_unit"]).metrics
    assert tidy["tidy_rmse"] == tidy["rmse"]
    assert disguised["rmse"] > 100 * disguised["tidy_rmse"]
    assert disguised["tidy_rmse"] == pytest.approx(tidy["rmse"], rel=0.05)
    assert disguised["printed_rmse_ratio"] == pytest.approx(1, abs=0.15)
