"""A report's figures, each drawn from a summary."""

import math
from typing import Any, NamedTuple

import pandas as pd
from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.ticker import FuncFormatter, NullFormatter

from genefill.report.tables import percent

PANELS_ACROSS = 4
"""The most panels in a row. More would be too small to read at a page's width."""

MOST_PANELS = 24
"""The most panels in a figure. The tables still have every dataset and pattern."""

PANEL_WIDTH = 3.2
"""Inches for a panel with its axis labels."""

PANEL_HEIGHT = 2.9
"""Inches for a panel with its title of two lines."""

LEGEND_WIDTH = 2.6
"""Inches to the right of the panels, for solvers' names with their options."""

LEGEND_LINE_HEIGHT = 0.2
"""Inches for one solver in the legend."""

MOST_LEGEND_LINES = 40
"""A figure is made taller to fit its legend, but only up to this many lines."""

MARKERS = "os^vDPX"
"""Matplotlib's codes of seven shapes. With ten colours, the first 70 solvers all look different."""

SHORTEST_SECONDS = 1e-5
"""A faster solve is drawn at this time, since a logarithmic axis has no zero."""

Styles = dict[str, dict[str, Any]]
"""For each solver, the keywords that give its colour and marker."""


class _Panel(NamedTuple):
    """The axes of one dataset and pattern, with its rows of the summary."""

    axes: Axes
    rows: pd.DataFrame


def score_by_fraction(summary: pd.DataFrame, metric: str, figure: Figure) -> None:
    """Each solver's mean score and its confidence interval, against the fraction of entries hidden."""
    styles = _solver_styles(summary)
    for panel in _lay_out_panels(summary, styles, figure):
        if panel.rows.fraction.nunique() > 1:
            _draw_curves(panel, styles)
        else:
            _draw_side_by_side(panel, styles)
        panel.axes.set(xlabel="hidden", ylabel=metric)


def score_by_time(summary: pd.DataFrame, metric: str, figure: Figure) -> None:
    """Each solver's mean score against its median solve time, with a point for each fraction hidden."""
    styles = _solver_styles(summary)
    for axes, rows in _lay_out_panels(summary, styles, figure):
        for solver, points in rows.groupby("solver"):
            axes.plot(points.seconds.clip(lower=SHORTEST_SECONDS), points["mean"], linestyle="", **styles[solver])
        axes.set(xlabel="median solve time (s)", ylabel=metric, xscale="log")
        axes.xaxis.set_major_formatter(FuncFormatter(lambda seconds, _: f"{seconds:g}"))
        axes.xaxis.set_minor_formatter(NullFormatter())


def _draw_curves(panel: _Panel, styles: Styles) -> None:
    for solver, points in panel.rows.sort_values("fraction").groupby("solver"):
        _draw_means(panel.axes, points.fraction, points, styles[solver])
    panel.axes.xaxis.set_major_formatter(FuncFormatter(lambda fraction, _: percent(fraction)))


def _draw_side_by_side(panel: _Panel, styles: Styles) -> None:
    """With only one fraction, the solvers' points would cover one another."""
    by_solver = panel.rows.groupby("solver")
    for position, (solver, point) in enumerate(by_solver):
        _draw_means(panel.axes, [position], point, styles[solver])
    middle = (by_solver.ngroups - 1) / 2
    panel.axes.set_xticks([middle], [percent(panel.rows.fraction.iloc[0])])


def _draw_means(axes: Axes, positions: Any, points: pd.DataFrame, style: dict[str, Any]) -> None:
    """The mean of a single run has no interval, and gets no bar."""
    axes.errorbar(positions, points["mean"], yerr=points.ci95.fillna(0), capsize=2, **style)


def _solver_styles(summary: pd.DataFrame) -> Styles:
    """A solver looks the same in every panel and figure."""
    colours = colormaps["tab10"]
    return {
        solver: {"color": colours(number % colours.N), "marker": MARKERS[number % len(MARKERS)], "markersize": 4}
        for number, solver in enumerate(sorted(set(summary.solver)))
    }


def _lay_out_panels(summary: pd.DataFrame, styles: Styles, figure: Figure) -> list[_Panel]:
    """Size the figure, and give it a legend and an empty panel for each dataset and pattern."""
    groups = list(summary.dropna(subset="mean").groupby(["dataset", "pattern"]))
    if len(groups) > MOST_PANELS:
        figure.suptitle(f"the first {MOST_PANELS} of {len(groups)} panels")
        groups = groups[:MOST_PANELS]

    panels_across = max(min(len(groups), PANELS_ACROSS), 1)
    panels_down = max(math.ceil(len(groups) / panels_across), 1)
    width = PANEL_WIDTH * panels_across + LEGEND_WIDTH
    legend_height = LEGEND_LINE_HEIGHT * min(len(styles), MOST_LEGEND_LINES)
    figure.set_size_inches(width, max(PANEL_HEIGHT * panels_down, legend_height))

    panels = []
    for position, ((dataset, pattern), rows) in enumerate(groups, start=1):
        axes = figure.add_subplot(panels_down, panels_across, position)
        axes.set_title(f"{dataset}\n{pattern}", fontsize="medium")
        panels.append(_Panel(axes, rows))

    handles = [Line2D([], [], **style) for style in styles.values()]
    figure.legend(handles, list(styles), loc="outside right upper", fontsize="small", frameon=False)
    return panels
