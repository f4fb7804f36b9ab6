"""Predictions against the truth of the hidden entries, beside the solver's tuning."""

import math
from collections.abc import Mapping
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
import pandas as pd

from genefill.scoring.figures.style import BLUE, GREY, MOST_FINELY_TICKED_DECADES, ORANGE, key_below, use_log_scale
from genefill.scoring.figures.tuning import draw_setting, varied_settings
from genefill.support.randomness import generator

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

MOST_POINTS = 20_000
"""The scatter plot shows a sample of this many entries, since more would only be slower to draw."""

LOG_AXES_FROM = 30
"""Positive values whose greatest is this many times their median, as intensities are, get logarithmic axes."""

MOST_PANELS_ACROSS = 3
"""More than this many in a row would be too small to read on a page."""


class Predictions(NamedTuple):
    """The true and the predicted value of each hidden entry, in the same units, and what they are, such as "count"."""

    truth: np.ndarray
    predicted: np.ndarray
    quantity: str


def draw_fit(predictions: Predictions, tuning: pd.DataFrame | None, chosen: Mapping[str, Any], figure: Figure) -> None:
    """The predictions, and a panel for each setting that was tuned."""
    settings = [] if tuning is None else varied_settings(tuning, chosen)
    panel_count = 1 + len(settings)
    rows = math.ceil(panel_count / MOST_PANELS_ACROSS)
    columns = math.ceil(panel_count / rows)
    figure.set_size_inches(5 * columns, 5.2 * rows)
    _draw_predictions(predictions, figure.add_subplot(rows, columns, 1))
    if tuning is not None:
        for place, setting in enumerate(settings, 2):
            draw_setting(tuning, chosen, setting, tuning.columns[-1], figure.add_subplot(rows, columns, place))


def _draw_predictions(predictions: Predictions, axes: Axes) -> None:
    total = len(predictions.truth)
    shown = np.sort(generator(0, "figure").permutation(total)[:MOST_POINTS])
    truth = predictions.truth[shown]
    predicted = predictions.predicted[shown]
    how_many = f"all {total:,}" if len(shown) == total else f"{len(shown):,} of {total:,}, at random"
    axes.plot(truth, predicted, ".", color=BLUE, markersize=3, alpha=0.4, label=f"hidden entries ({how_many})")

    ends = [truth.min(), truth.max()]
    axes.plot(ends, ends, color=GREY, linewidth=1, label="predicted = true")

    title = "Predicted against true\nEach dot is one hidden entry"
    if predictions.quantity == "hidden count":
        title = "Predicted against true\nEach dot is an entry that lost a molecule or more"
        _draw_mean_of_positive_counts(truth.max(), axes)

    axes.set(xlabel=f"true {predictions.quantity}", ylabel=f"predicted {predictions.quantity}", title=title)
    if predictions.quantity in ("count", "hidden count"):
        _use_log_scales_above(1, axes)
    elif truth.min() > 0 and truth.max() >= LOG_AXES_FROM * np.median(truth):
        if predicted.min() > 0:
            use_log_scale(axes, "x")
            use_log_scale(axes, "y")
        else:
            _use_log_scales_above(10 ** np.floor(np.log10(truth.min())), axes)
    key_below(axes, markerscale=3)


def _draw_mean_of_positive_counts(highest: float, axes: Axes) -> None:
    """Entries that lost nothing aren't listed. So a right prediction μ meets a mean truth of μ / (1 − e^−μ), not μ."""
    expected = np.geomspace(0.01, highest, 200)
    mean_if_positive = expected / -np.expm1(-expected)
    label = "mean truth of such entries, if predictions are right"
    axes.plot(mean_if_positive, expected, "--", color=ORANGE, linewidth=1, label=label)


def _use_log_scales_above(threshold: float, axes: Axes) -> None:
    """For truths that span decades, where a prediction may be 0 or less. Both axes are linear near 0."""
    from matplotlib.ticker import SymmetricalLogLocator

    axes.set_xscale("symlog", linthresh=threshold, linscale=0.7)
    axes.set_yscale("symlog", linthresh=threshold, linscale=0.7)
    axes.autoscale_view()
    for axis in (axes.xaxis, axes.yaxis):
        if axis.get_view_interval()[1] <= threshold * 10**MOST_FINELY_TICKED_DECADES:
            axis.set_major_locator(SymmetricalLogLocator(subs=(1, 2, 5), linthresh=threshold, base=10))
        axis.set_major_formatter("{x:.4g}")
        axis.set_label_text(f"{axis.get_label_text()} (log scale above {threshold:g})")
