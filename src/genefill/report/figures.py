"""A report's figures. Each is one panel with its own key, so that a page can set them side by side or in a column."""

import textwrap
from collections.abc import Iterable
from typing import Any

import numpy as np
import pandas as pd
from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.ticker import FuncFormatter, LogLocator, MaxNLocator, NullLocator

from genefill.report.answer import SIGNIFICANT
from genefill.report.labels import FRACTION, percent
from genefill.report.ranks import MeanRanks

WIDTH = 4.4
"""Inches. At this width the text can still be read on a phone, and a panel fills a journal's column."""

PLOT_HEIGHT = 3.1
"""Inches for the axes with their title and labels, above the key."""

LINE_HEIGHT = 0.19
"""Inches for a line of small text."""

TITLE_WIDTH = 54
"""The characters of small text that fit across a panel."""

NAME_WIDTH = 24
"""The characters in a line of a solver's name, beside an axis or in one of the key's two columns."""

MARKERS = "os^vDPX"
"""Matplotlib's codes of seven shapes. With ten colours, the first 70 solvers all look different."""

SHORTEST_SECONDS = 1e-5
"""A faster solve is drawn at this time, since a logarithmic axis has no zero."""

WIDE_RANGE = 25
"""An option whose values span this ratio was most likely swept by factors, and gets a logarithmic axis."""

INK = "#1d2330"

Styles = dict[str, dict[str, Any]]
"""For each solver, the keywords that give its colour and marker."""


def solver_styles(solvers: Iterable[str]) -> Styles:
    """With one set of styles, a solver looks the same in every panel."""
    colours = colormaps["tab10"]
    return {
        solver: {"color": colours(number % colours.N), "marker": MARKERS[number % len(MARKERS)], "markersize": 5}
        for number, solver in enumerate(sorted(set(solvers)))
    }


def paired_differences(rows: pd.DataFrame, metric: str, place: str, figure: Figure) -> None:
    """Each solver of one condition against the best or the reference."""
    versus = rows.versus.iloc[0]
    title = f"{place}\nA dot is a mean difference on shared masks"
    axes = _axes_with_a_row_each(figure, title, list(rows.solver))
    for position, row in enumerate(rows.itertuples()):
        fill = INK if row.verdict in SIGNIFICANT else "white"
        bar = np.nan_to_num(row.difference_ci95)
        axes.errorbar(row.difference, position, xerr=bar, color=INK, marker="o", markerfacecolor=fill, capsize=2)
    axes.axvline(0, color="grey", linestyle=":")
    axes.set_xlabel(_wrapped(f"{metric} minus that of {versus}", NAME_WIDTH + 10), fontsize="small")
    axes.xaxis.set_major_locator(MaxNLocator(4))
    key = {
        "significant": Line2D([], [], color=INK, marker="o", linestyle=""),
        "not shown to differ": Line2D([], [], color=INK, marker="o", markerfacecolor="white", linestyle=""),
        "95% interval, uncorrected": Line2D([], [], color=INK),
        "no difference": Line2D([], [], color="grey", linestyle=":"),
    }
    _add_key(figure, key)


def score_by_option(points: pd.DataFrame, metric: str, option: str, place: str, styles: Styles, figure: Figure) -> None:
    """A curve for each solver, from the points that `curves.curves` gives for one condition."""
    axes = _axes(figure, f"{place}\nA dot is a mean over seeds; a bar, its 95% interval", PLOT_HEIGHT)
    is_numeric = pd.api.types.is_numeric_dtype(points.value)
    values = sorted(set(points.value))
    for solver, curve in points.groupby("solver"):
        positions = curve.value if is_numeric else curve.value.map(values.index)
        line = "-" if is_numeric else ""
        axes.errorbar(positions, curve["mean"], curve.ci95.fillna(0), capsize=2, linestyle=line, **styles[solver])
    axes.set_xlabel("share of entries hidden" if option == FRACTION else option, fontsize="small")
    axes.set_ylabel(metric, fontsize="small")
    if not is_numeric:
        names = [_wrapped(value, NAME_WIDTH) for value in values]
        axes.set_xticks(range(len(values)), names, rotation=30, horizontalalignment="right")
    elif values[0] > 0 and values[-1] >= WIDE_RANGE * values[0]:
        axes.set_xscale("log")
        _number_log_axis(axes.xaxis, values[0], values[-1])
    if option == FRACTION:
        axes.xaxis.set_major_formatter(FuncFormatter(lambda fraction, _: percent(fraction)))
    _add_key(figure, _key_of_solvers(points.solver, styles))


def score_by_time(rows: pd.DataFrame, metric: str, place: str, styles: Styles, figure: Figure) -> None:
    """Each solver's mean score in one condition, against its median solve time."""
    axes = _axes(figure, f"{place}\nA dot is a solver's mean; a bar, its 95% interval", PLOT_HEIGHT)
    seconds = rows.seconds.clip(lower=SHORTEST_SECONDS)
    for row, time in zip(rows.itertuples(), seconds, strict=True):
        axes.errorbar(time, row.mean, np.nan_to_num(row.ci95), capsize=2, **styles[row.solver])
    # A factor of two on each side always takes in at least two of the ticks at 1, 2 and 5.
    axes.set(xscale="log", xlim=(seconds.min() / 2, seconds.max() * 2))
    _number_log_axis(axes.xaxis, *axes.get_xlim())
    axes.set_xlabel("median solve time (seconds)", fontsize="small")
    axes.set_ylabel(metric, fontsize="small")
    _add_key(figure, _key_of_solvers(rows.solver, styles))


def critical_difference(ranks: MeanRanks, metric: str, figure: Figure) -> None:
    """Demšar's diagram, with a row for each solver so that long names fit."""
    distance = ranks.critical_difference()
    title = f"A dot is a solver's mean rank by {metric}\nCritical difference: {distance:.2f}"
    axes = _axes_with_a_row_each(figure, title, list(ranks.ranks.index))
    means = ranks.ranks.to_numpy()
    axes.plot(means, range(len(means)), "o", color=INK)
    # The bars stand side by side, to the right of the worst possible rank.
    spacing = len(means) / 20
    groups = groups_within(means, distance)
    for number, group in enumerate(groups, start=1):
        axes.vlines(len(means) + spacing * number, group[0] - 0.2, group[-1] + 0.2, color="tab:orange", linewidth=3)
    axes.set_xlim(1 - spacing, len(means) + spacing * (len(groups) + 1))
    axes.set_xticks(range(1, len(means) + 1, 1 + len(means) // 12))
    datasets = "one dataset" if ranks.datasets == 1 else f"{ranks.datasets} datasets"
    axes.set_xlabel(f"mean rank over {datasets} (1 is best)", fontsize="small")
    bar = Line2D([], [], color="tab:orange", linewidth=3)
    _add_key(figure, {"joins solvers within it (Nemenyi's test at 5%)": bar})


def groups_within(ascending: np.ndarray, distance: float) -> list[list[int]]:
    """The longest runs of neighbours whose ends are no further apart than `distance`.

    >>> groups_within(np.array([1.0, 1.5, 2.4, 4.0]), 1.0)
    [[0, 1], [1, 2]]
    """
    groups = []
    previous_end = 0
    for start, rank in enumerate(ascending):
        end = int(np.searchsorted(ascending, rank + distance, side="right"))
        if end > max(previous_end, start + 1):
            groups.append(list(range(start, end)))
        previous_end = end
    return groups


def _axes(figure: Figure, title: str, height: float) -> Axes:
    figure.set_size_inches(WIDTH, height)
    figure.suptitle("\n".join(_wrapped(line, TITLE_WIDTH) for line in title.splitlines()), fontsize="small")
    axes = figure.add_subplot()
    axes.tick_params(labelsize="small")
    axes.spines[["top", "right"]].set_visible(False)
    return axes


def _axes_with_a_row_each(figure: Figure, title: str, solvers: list[str]) -> Axes:
    names = [_wrapped(solver, NAME_WIDTH) for solver in solvers]
    row_height = LINE_HEIGHT * (0.4 + max(len(name.splitlines()) for name in names))
    axes = _axes(figure, title, PLOT_HEIGHT / 2 + row_height * len(names))
    axes.set_yticks(range(len(names)), names)
    axes.set_ylim(len(names) - 0.5, -0.5)
    axes.set_ylabel("solver", fontsize="small")
    axes.grid(axis="y", color="#e4e7ec")
    axes.set_axisbelow(True)
    return axes


def _number_log_axis(axis: Axis, low: float, high: float) -> None:
    """Matplotlib numbers only the powers of ten, and a short axis may have none."""
    decades = np.log10(high / low)
    if decades < 1.5:
        steps = [1.0, 2.0, 5.0]
    elif decades < 3:
        steps = [1.0, 3.0]
    else:
        steps = [1.0]
    axis.set_major_locator(LogLocator(subs=steps, numticks=8))
    axis.set_minor_locator(NullLocator())
    axis.set_major_formatter(FuncFormatter(lambda value, _: f"{value:g}"))


def _key_of_solvers(solvers: Iterable[str], styles: Styles) -> dict[str, Line2D]:
    return {solver: Line2D([], [], linestyle="", **styles[solver]) for solver in solvers}


def _add_key(figure: Figure, key: dict[str, Line2D]) -> None:
    """Below the axes, in two columns. The figure grows to make room."""
    columns = min(len(key), 2)
    names = [_wrapped(name, 2 * (NAME_WIDTH + 1) // columns) for name in key]
    lines = np.ceil(len(names) / columns) * max(len(name.splitlines()) for name in names)
    figure.set_figheight(figure.get_figheight() + LINE_HEIGHT * lines)
    figure.legend(key.values(), names, loc="outside lower center", ncols=columns, fontsize="small", frameon=False)


def _wrapped(text: str, width: int) -> str:
    return textwrap.fill(text, width)
