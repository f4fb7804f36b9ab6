"""Cells and their genes, before and after imputation."""

import math
from collections.abc import Mapping
from typing import TYPE_CHECKING, NamedTuple

import numpy as np
import pandas as pd

from genefill.scoring.figures.style import BLUE, GREY, ORANGE, key_below, shortened, use_log_scale

if TYPE_CHECKING:
    from matplotlib.figure import Figure

MARKERS = "o^sDvP*X<>"
"""Each shape goes with ten colours in turn, so that a hundred cell types all look different."""

TYPES_PER_COLUMN = 18
"""As many lines of the key as fit beside the maps."""


class CellMap(NamedTuple):
    """Each cell's place in the plane, and the silhouette of the cell types there."""

    points: np.ndarray
    silhouette: float


class Variation(NamedTuple):
    """The mean and the coefficient of variation of each gene that varies."""

    mean: np.ndarray
    coefficient: np.ndarray


def draw_cell_maps(maps: Mapping[str, CellMap], labels: np.ndarray, figure: Figure) -> None:
    """`maps` are by stage, "Before" and "After"."""
    type_names = np.unique(labels)
    key_columns = math.ceil(len(type_names) / TYPES_PER_COLUMN)
    figure.set_size_inches(9 + 2.2 * key_columns, 5)
    for axes, (stage, cell_map) in zip(figure.subplots(1, 2), maps.items(), strict=True):
        for number, name in enumerate(type_names):
            x, y = cell_map.points[labels == name].T
            shape, colour = divmod(number, 10)
            axes.scatter(x, y, s=12, color=f"C{colour}", marker=MARKERS[shape % len(MARKERS)], linewidths=0)
        silhouette = "undefined" if np.isnan(cell_map.silhouette) else f"{cell_map.silhouette:.2f}"
        axes.set(title=f"{stage} imputation: silhouette {silhouette}", xlabel="t-SNE 1", ylabel="t-SNE 2")
    figure.suptitle(f"t-SNE of {len(labels):,} cells. Each dot is one cell")
    figure.legend(
        list(axes.collections),
        [shortened(name) for name in type_names],
        title="known cell type",
        loc="outside right center",
        ncols=key_columns,
        markerscale=2,
        frameon=False,
    )


def draw_dispersion(variations: Mapping[str, Variation], figure: Figure) -> None:
    """`variations` are by stage, "Before" and "After"."""
    means = np.concatenate([variation.mean for variation in variations.values()])
    # The line of Poisson sampling spans the genes, and has a length even if none varies.
    ends = np.array([means.min(initial=0.5), means.max(initial=2)])
    figure.set_size_inches(10, 5.2)
    panels = figure.subplots(1, 2, sharex=True, sharey=True)
    for axes, (stage, variation) in zip(panels, variations.items(), strict=True):
        label = f"genes that vary ({len(variation.mean):,})"
        axes.plot(variation.mean, variation.coefficient, ".", color=BLUE, markersize=3, alpha=0.4, label=label)
        axes.plot(ends, ends**-0.5, color=ORANGE, linewidth=1, label="Poisson sampling alone: 1/√mean")
        axes.set(title=f"{stage} imputation", xlabel="mean normalised count", ylabel="coefficient of variation")
        key_below(axes, markerscale=3)
    for axes in panels:
        use_log_scale(axes, "x")
        use_log_scale(axes, "y")
    figure.suptitle("Variation between cells. Each dot is one gene")


def draw_zeros(by_bin: pd.DataFrame, zero_below: float, figure: Figure) -> None:
    """`by_bin` has the shares of zeros `before` and `after`, for each bin of bulk expression."""
    figure.set_size_inches(6.4, 5.2)
    axes = figure.subplots()
    axes.plot(by_bin.index, by_bin.before, "s--", color=GREY, label="before imputation")
    axes.plot(by_bin.index, by_bin.after, "o-", color=BLUE, label="after imputation")
    axes.set(
        title="Zeros against bulk expression\nEach dot is the mean of one bin of genes",
        xlabel="bin of bulk expression, from low to high (0: not expressed)",
        ylabel=f"share of cells with a count under {zero_below:g}",
        xticks=by_bin.index,
        ylim=(-0.03, 1.03),
    )
    key_below(axes, ncols=2)
