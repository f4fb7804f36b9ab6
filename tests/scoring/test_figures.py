"""Every figure explains itself, and shows what it says that it shows."""

import io
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
import yaml
from matplotlib.colors import to_rgba

from genefill import Dataset, Fit
from genefill.datasets.synthetic import Synthetic
from genefill.datasets.synthetic_counts import SyntheticCounts
from genefill.datasets.synthetic_expression import SyntheticModules, SyntheticNetwork
from genefill.missingness import Random, Thinning, hide
from genefill.runs.run_folder import drawn
from genefill.scoring.base import Trial
from genefill.scoring.clustering import Clustering
from genefill.scoring.edges import Edges
from genefill.scoring.entries import HiddenEntries
from genefill.scoring.selection import select
from genefill.scoring.topology import Topology

TUNING = pd.DataFrame({"penalty": [4.0, 2.0, 1.0, 2.0, 2.0], "rank": [8, 8, 8, 4, 2], "rmse": [9, 7, 6.99, 7.5, 8]})
"""A search that moved each setting in turn. It kept the penalty at 2, since the gain at 1 was too small."""


def trial_of(dataset, pattern=None, **outputs):
    problem, holdout = hide(dataset.problem(), pattern or Random())
    return Trial(dataset, problem, holdout, Fit(**outputs), refit=lambda _: Fit(**outputs))


def key_of(figure):
    legends = [*figure.legends, *(axes.get_legend() for axes in figure.axes if axes.get_legend())]
    return [text.get_text() for legend in legends for text in legend.get_texts()]


def line_labelled(axes, start):
    (line,) = (line for line in axes.lines if line.get_label().startswith(start))
    return line


def trials_of_every_kind():
    rng = np.random.default_rng(0)
    screen = Synthetic(genes=30, library=12).load()
    counts = SyntheticCounts(24, 40, types=2, depth=10).load()
    modules = SyntheticModules(samples=12, genes=30, modules=2).load()
    network = SyntheticNetwork(genes=12).load()
    bounds = pd.DataFrame({"bound": [1, 2, 3], "sparsity": [4, 5, 6], "error": [9, 7, 8]})
    edges = rng.normal(size=(12, 12)) * (rng.random((12, 12)) < 0.2)
    return [
        trial_of(screen, estimate=screen.values, tuning=TUNING, chosen={"penalty": 2.0, "rank": 8}),
        trial_of(counts, Thinning(), estimate=counts.values.toarray() + 0.1),
        trial_of(modules, modules=rng.normal(size=(2, 30))),
        trial_of(network, network=edges, tuning=bounds, chosen={"bound": 2}),
    ]


def test_every_scorers_figures_have_axis_labels_a_title_and_a_key(pytestconfig):
    configs = (pytestconfig.rootpath / "conf" / "scorer").glob("*.yaml")
    every_scorer = {path.stem: yaml.safe_load(path.read_text()) for path in configs if path.stem != "printed"}
    figures = {}
    for trial in trials_of_every_kind():
        outputs = tuple(name for name in ("estimate", "modules", "network") if getattr(trial.fit, name) is not None)
        scorers, _ = select(every_scorer, trial.dataset, outputs, hides=True)
        for scorer in scorers:
            for name, draw in scorer.score(trial).figures.items():
                figures[name] = drawn(draw)
                check_explained(figures[name])
    expected = "bounds degrees dispersion fit heat_map modules neighbourhood precision_recall rounds tsne zeros"
    assert sorted(figures) == expected.split()


def check_explained(figure):
    titles = " ".join([figure.get_suptitle(), *(axes.get_title() for axes in figure.axes)])
    assert any(f"Each {mark}" in titles for mark in ("dot", "cell", "point"))
    colour_bars = [axes for axes in figure.axes if axes.get_label() == "<colorbar>"]
    assert all(bar.get_ylabel() for bar in colour_bars)
    assert bool(colour_bars) == any(axes.images for axes in figure.axes)
    key = key_of(figure)
    assert key or colour_bars
    for axes in figure.axes:
        # A drawing of a graph has no axes, and one entry of its key stands for many lines.
        if axes.axison and axes not in colour_bars:
            assert axes.get_xlabel() and axes.get_ylabel()
            assert {line.get_label() for line in axes.lines} <= set(key)


def test_the_mark_is_at_what_was_chosen_and_a_line_varies_one_setting():
    dataset = SyntheticNetwork(genes=6).load()
    trial = trial_of(dataset, estimate=dataset.values, tuning=TUNING, chosen={"penalty": 2.0, "rank": 8})
    _, penalty, rank = drawn(HiddenEntries().score(trial).figures["fit"]).axes
    assert line_labelled(penalty, "chosen: penalty = 2").get_xdata()[0] == 2
    assert line_labelled(rank, "chosen: rank = 8").get_xdata()[0] == 8
    assert line_labelled(penalty, "tried, with the other").get_xydata().tolist() == [[1, 6.99], [2, 7], [4, 9]]
    assert line_labelled(rank, "tried, with the other").get_xydata().tolist() == [[2, 8], [4, 7.5], [8, 7]]
    others = line_labelled(penalty, "tried, with other")
    assert others.get_xydata().tolist() == [[2, 7.5], [2, 8]]
    assert others.get_linestyle() == "None"


def test_nothing_is_marked_or_joined_for_a_solver_that_names_no_choice():
    dataset = SyntheticNetwork(genes=6).load()
    _, panel = drawn(
        HiddenEntries().score(trial_of(dataset, estimate=dataset.values, tuning=TUNING)).figures["fit"]
    ).axes
    (trials,) = panel.lines
    assert trials.get_linestyle() == "None"


def test_a_setting_may_be_a_word():
    dataset = SyntheticNetwork(genes=6).load()
    tuning = pd.DataFrame({"weights": ["uniform", "distance"], "rmse": [2.0, 1.0]})
    trial = trial_of(dataset, estimate=dataset.values, tuning=tuning, chosen={"weights": "distance"})
    _, panel = drawn(HiddenEntries().score(trial).figures["fit"]).axes
    assert line_labelled(panel, "chosen").get_xydata()[0, 0] == 1


def test_each_outcome_of_a_bound_gets_a_panel():
    size, error = drawn(Edges().score(trials_of_every_kind()[-1]).figures["bounds"]).axes
    assert line_labelled(size, "tried").get_xydata().tolist() == [[1, 4], [2, 5], [3, 6]]
    assert line_labelled(error, "tried").get_xydata().tolist() == [[1, 9], [2, 7], [3, 8]]
    assert line_labelled(error, "chosen").get_xdata()[0] == 2


@pytest.mark.parametrize("fraction", [0.1, 0.5])
def test_thinned_counts_are_predicted_on_the_scale_of_what_was_hidden(fraction):
    rng = np.random.default_rng(0)
    rates = np.tile(rng.uniform(500, 5000, 20), (10, 1))
    dataset = Dataset.of(rng.poisson(rates), kind="counts")
    scores = HiddenEntries().score(trial_of(dataset, Thinning(fraction), estimate=(1 - fraction) * rates))
    table = scores.tables["predictions"]
    np.testing.assert_allclose(table.predicted, fraction * rates.ravel(), rtol=0.05)
    dots = line_labelled(drawn(scores.figures["fit"]).axes[0], "hidden entries")
    np.testing.assert_array_equal(dots.get_xydata(), table[["truth", "predicted"]])


def test_the_heat_map_has_names_a_tree_and_holes_that_are_no_zeros():
    dataset = Synthetic(genes=30, symmetric=True).load()
    trial = trial_of(dataset, estimate=np.nan_to_num(dataset.values))
    scores = Clustering().score(trial)
    tree, before, _, after, _ = drawn(scores.figures["heat_map"]).axes

    names = [label.get_text() for label in before.get_yticklabels()]
    seen = pd.DataFrame(trial.problem.values, dataset.rows, dataset.columns).loc[names, names]
    (image,) = before.images
    assert sorted(names) == sorted(dataset.rows)
    np.testing.assert_array_equal(image.get_array().filled(np.nan), seen)
    assert to_rgba(image.cmap.get_bad())[3] == 1
    assert np.abs(np.subtract(image.cmap.get_bad(), image.to_rgba(0.0))).max() > 0.3

    # The lowest bracket of the tree joins the two most alike rows.
    correlations = np.corrcoef(seen.fillna(0)) - np.eye(30)
    lowest = tree.collections[0].get_segments()[0]
    assert set(lowest[:, 1]) == set(np.unravel_index(correlations.argmax(), correlations.shape))
    assert lowest[:, 0].max() == pytest.approx(1 - correlations.max())

    in_order = scores.tables["clusters"].sort_values("row_in_heat_map").gene
    assert [label.get_text() for label in after.get_yticklabels()] == in_order.tolist()


def test_the_area_under_the_drawn_curve_is_the_metric():
    scores = Edges().score(trials_of_every_kind()[-1])
    curve = line_labelled(drawn(scores.figures["precision_recall"]).axes[0], "edges")
    x, y = curve.get_path().vertices.T
    assert -np.sum(np.diff(x) * y[1:]) == pytest.approx(scores.metrics["aupr"])


def test_an_empty_network_and_names_like_formulas_are_drawn():
    dataset = SyntheticNetwork(genes=6).load()
    dataset = replace(dataset, columns=pd.Index([rf"$\oops{number}$" for number in range(6)]))
    for network in (np.zeros((6, 6)), np.ones((6, 6))):
        for draw in Topology().score(trial_of(dataset, network=network)).figures.values():
            picture = io.BytesIO()
            drawn(draw).savefig(picture, dpi=20)
            assert picture.getvalue().startswith(b"\x89PNG")
