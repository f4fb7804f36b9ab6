import numpy as np
import pandas as pd
import pytest

import genefill
from genefill.datasets.published import InteractionMap, Microarrays
from genefill.datasets.synthetic import Synthetic
from genefill.missingness import Cross, Prediction, Random, hide
from genefill.scoring.base import Trial
from genefill.scoring.entries import HiddenEntries
from genefill.solvers.auto.prior_features import RowPriors, prior_features
from genefill.solvers.base import solve
from genefill.solvers.registry import named_solver


def scores(dataset, pattern, name):
    problem, holdout = hide(dataset.problem(), pattern)
    return HiddenEntries().score(Trial(dataset, problem, holdout, solve(named_solver(name), problem))).metrics


@pytest.mark.parametrize("pattern", [Random(0.2), Cross(0.2), Random(0.8)], ids=str)
def test_beats_soft_impute_with_intervals_that_cover(pattern):
    dataset = Synthetic(genes=150, symmetric=True).load()
    ours = scores(dataset, pattern, "auto")
    assert ours["rmse"] < scores(dataset, pattern, "soft_impute")["rmse"]
    assert 0.86 < ours["coverage"] < 0.95


def test_unmeasured_genes_are_predicted_from_the_network_with_wider_intervals():
    dataset = Synthetic(genes=150, symmetric=True).load()
    whole_genes, scattered = scores(dataset, Prediction(0.2), "auto"), scores(dataset, Random(0.2), "auto")
    assert whole_genes["pearson"] > scores(dataset, Prediction(0.2), "mean")["pearson"] + 0.2
    assert whole_genes["interval_width"] > scattered["interval_width"]


def test_intervals_are_wider_for_noisy_genes():
    rng = np.random.default_rng(0)
    x = rng.normal(size=(80, 2)) @ rng.normal(size=(2, 200)) + rng.normal(size=(80, 200)) * np.repeat([0.2, 2], 100)
    fit = genefill.fit(np.where(rng.random(x.shape) < 0.1, np.nan, x), solver="auto")
    width = (fit.upper - fit.lower).mean(axis=0)
    assert width[100:].min() > 2 * np.median(width[:100])


def test_beats_the_published_methods_on_real_data(real_data):
    esp, eisen = InteractionMap("esp").load(), Microarrays("eisen").load()
    others = [scores(esp, Random(), name)["pearson"] for name in ("soft_impute", "ngmc", "wnn", "lls")]
    assert scores(esp, Random(), "auto")["pearson"] > max(others) + 0.02
    assert scores(eisen, Random(), "auto")["nrmse"] < 0.92 * scores(eisen, Random(), "soft_impute")["nrmse"]


def test_wins_on_a_rectangular_screen(real_data):
    whole = InteractionMap("chromosome").load()
    block = pd.DataFrame(whole.values, whole.rows, whole.columns).iloc[100:250, :600]
    screen = genefill.Dataset.of(block, kind="interactions", priors=whole.priors)
    found = {name: scores(screen, Random(), name)["pearson"] for name in ("auto", "soft_impute", "ngmc", "wnn", "lls")}
    assert max(found, key=found.get) == "auto", found


def test_intervals_of_unmeasured_genes_cover_when_the_priors_say_nothing_of_them():
    """The network knows the query genes alone. Training that leaked a gene's own values made these far too narrow."""
    dataset = Synthetic(genes=60, library=200).load()
    assert scores(dataset, Prediction(0.3), "auto")["coverage"] > 0.8


def test_the_features_of_a_held_out_gene_do_not_depend_on_its_values():
    problem = Synthetic(genes=60, symmetric=True).load().problem()
    filled = np.nan_to_num(problem.values).astype(np.float32)
    held_out = np.arange(60) < 6
    changed = np.where(held_out[:, None] | held_out, 99, filled)
    priors = RowPriors.of(problem, problem.rows, related={})
    entries = np.nonzero(np.ones((6, 54)))
    before = prior_features(filled, ~held_out, held_out, ~held_out, priors).at(*entries)
    after = prior_features(changed, ~held_out, held_out, ~held_out, priors).at(*entries)
    np.testing.assert_array_equal(before, after)
