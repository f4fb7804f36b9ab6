"""The settings that a solver tried, and the one that it chose."""

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from genefill.scoring.figures.style import BLUE, GREY, ORANGE, key_below, use_log_scale

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

LOG_AXIS_FROM = 10
"""A setting whose greatest value is this many times its least was searched by factors, so its axis is logarithmic."""

OUTCOME_NAMES = {
    "rmse": "RMSE on entries held out for tuning",
    "leave_one_out_error": "leave-one-out error",
    "sparsity": "sparsity (edges per gene)",
}
"""What the axes call the columns of our own solvers' tuning tables."""


def varied_settings(tuning: pd.DataFrame, chosen: Mapping[str, Any]) -> list[str]:
    """The columns that were searched over. One that is neither the first nor `chosen` is an outcome, as sparsity is."""
    main_setting, *others, _ = tuning.columns
    settings = [main_setting, *(name for name in others if name in chosen)]
    varied = [name for name in settings if tuning[name].astype(str).nunique() > 1]
    return varied or [main_setting]


def draw_outcomes(tuning: pd.DataFrame, chosen: Mapping[str, Any], figure: Figure) -> None:
    """A panel for each outcome against the main setting: for LP-SLGN, sparsity and error against the bound."""
    settings = varied_settings(tuning, chosen)
    outcomes = [name for name in tuning.columns[1:] if name not in chosen]
    figure.set_size_inches(4.8 * len(outcomes), 4.8)
    for axes, outcome in zip(figure.subplots(1, len(outcomes), squeeze=False)[0], outcomes, strict=True):
        draw_setting(tuning, chosen, settings[0], outcome, axes)


def draw_setting(tuning: pd.DataFrame, chosen: Mapping[str, Any], setting: str, outcome: str, axes: Axes) -> None:
    """An outcome against one setting. A line joins only the trials that differ in that setting alone.

    The mark is at the solver's own choice. That needn't have the least error, since a search may ignore small gains.
    """
    is_numeric = tuning[setting].dtype.kind in "iuf"
    values = tuning[setting] if is_numeric else tuning[setting].map(str)
    others = [name for name in varied_settings(tuning, chosen) if name != setting]
    others_as_chosen = _are_as_chosen(tuning, chosen, others)

    path = pd.DataFrame({"x": values, "y": tuning[outcome]})[others_as_chosen]
    if is_numeric:
        path = path.sort_values("x")
    if len(path):
        style = "o-" if is_numeric and path.x.is_unique else "o"
        label = "tried, with the other settings as chosen" if others else "tried"
        axes.plot(path.x, path.y, style, color=BLUE, markersize=4, label=label)
    if not others_as_chosen.all():
        rest = ~others_as_chosen
        label = "tried, with other settings changed too"
        axes.plot(values[rest], tuning[outcome][rest], "o", color=GREY, fillstyle="none", markersize=4, label=label)

    name = setting.replace("_", " ")
    if setting in chosen:
        choice: Any = chosen[setting] if is_numeric else str(chosen[setting])
        in_words = f"{choice:.4g}" if is_numeric else choice
        axes.axvline(choice, color=ORANGE, linestyle="--", linewidth=1, label=f"chosen: {name} = {in_words}")
    axes.set(
        xlabel=name,
        ylabel=OUTCOME_NAMES.get(outcome, outcome.replace("_", " ")),
        title=f"Tuning of {name}\nEach dot is one trial",
    )
    if is_numeric:
        _scale_setting(values, axes)
    key_below(axes)


def _are_as_chosen(tuning: pd.DataFrame, chosen: Mapping[str, Any], settings: list[str]) -> np.ndarray:
    """Which trials have the chosen value of all these settings. None has, if the solver doesn't say what it chose."""
    are_as_chosen = np.ones(len(tuning), bool)
    for name in settings:
        if name not in chosen:
            return np.zeros(len(tuning), bool)
        if tuning[name].dtype.kind == "f" and chosen[name] is not None:
            are_as_chosen &= np.isclose(tuning[name], chosen[name], atol=0)
        else:
            are_as_chosen &= (tuning[name].map(str) == str(chosen[name])).to_numpy()
    return are_as_chosen


def _scale_setting(values: pd.Series, axes: Axes) -> None:
    from matplotlib.ticker import MaxNLocator

    if values.min() > 0 and values.max() >= LOG_AXIS_FROM * values.min():
        use_log_scale(axes, "x")
    elif (values % 1 == 0).all():
        axes.xaxis.set_major_locator(MaxNLocator("auto", integer=True, min_n_ticks=1))
