"""A report's figures, each drawn from a summary."""

from collections.abc import Iterator
from itertools import cycle
from typing import Any

import pandas as pd
from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.ticker import FuncFormatter, NullFormatter

PANELS_ACROSS, MOST_PANELS = 4, 24


def score_by_fraction(summary: pd.DataFrame, metric: str, figure: Figure) -> None:
    for axes, rows, styles in _panels(summary, figure):
        fractions = rows.fraction.unique()
        for place, (solver, line) in enumerate(rows.sort_values("fraction").groupby("solver")):
            across = line.fraction if len(fractions) > 1 else [place]  # side by side, when there is no curve
            axes.errorbar(across, line["mean"], line.ci95.fillna(0), capsize=2, **styles[solver])
        if len(fractions) > 1:
            axes.xaxis.set_major_formatter(FuncFormatter(lambda fraction, _: f"{100 * fraction:g}%"))
        else:
            axes.set_xticks([place / 2], [f"{100 * fractions[0]:g}%"])
        axes.set(xlabel="hidden", ylabel=metric)


def score_by_time(summary: pd.DataFrame, metric: str, figure: Figure) -> None:
    for axes, rows, styles in _panels(summary, figure):
        for solver, points in rows.groupby("solver"):
            axes.plot(points.seconds.clip(lower=1e-5), points["mean"], linestyle="", **styles[solver])
        axes.set(xlabel="median solve time (s)", ylabel=metric, xscale="log")
        axes.xaxis.set_major_formatter(FuncFormatter(lambda seconds, _: f"{seconds:g}"))
        axes.xaxis.set_minor_formatter(NullFormatter())


def _panels(summary: pd.DataFrame, figure: Figure) -> Iterator[tuple[Axes, pd.DataFrame, dict[str, Any]]]:
    """One per dataset and pattern, with one look per solver throughout."""
    groups = list(summary.dropna(subset="mean").groupby(["dataset", "pattern"]))
    if len(groups) > MOST_PANELS:
        figure.suptitle(f"the first {MOST_PANELS} of {len(groups)} panels")
    groups = groups[:MOST_PANELS]
    looks = zip(sorted(set(summary.solver)), cycle(colormaps["tab10"](range(10))), cycle("os^vDPX"), strict=False)
    styles = {solver: {"color": color, "marker": marker, "markersize": 4} for solver, color, marker in looks}
    across = max(min(len(groups), PANELS_ACROSS), 1)
    down = -(-len(groups) // across)
    figure.set_size_inches(3.2 * across + 2.6, max(2.9 * down, 0.2 * min(len(styles), 40), 2.9))
    for place, ((dataset, pattern), rows) in enumerate(groups, 1):
        axes = figure.add_subplot(down, across, place)
        axes.set_title(f"{dataset}\n{pattern}", fontsize="medium")
        yield axes, rows, styles
    handles = [Line2D([], [], **style) for style in styles.values()]
    figure.legend(handles, list(styles), loc="outside right upper", fontsize="small", frameon=False)
