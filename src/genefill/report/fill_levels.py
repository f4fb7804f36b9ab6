"""How much of each gene is missing, against its level."""

from functools import partial
from typing import NamedTuple

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import PercentFormatter

from genefill.data.counts import are_molecules, size_factors
from genefill.data.dataset import Problem
from genefill.report.figures import WIDTH
from genefill.report.fill_part import PANEL_HEIGHT, Part, equal_bins, sample_of
from genefill.scoring.figures.entries import MOST_POINTS
from genefill.scoring.figures.style import BLUE, ORANGE, key_below, use_log_scale

HEADING = "Missingness against level"
MOST_BINS = 12
FEWEST_IN_BIN = 10
"""Genes. So many bins show a trend's shape, and so many genes in each keep it from being mere noise."""
CURVE_POINTS = 60
"""Enough for a smooth line."""


class Genes(NamedTuple):
    """The level and the missing share of each gene that has a value, and what the two are called."""

    levels: np.ndarray
    missing: np.ndarray
    level_name: str
    missing_name: str


def of_values(problem: Problem, filled: np.ndarray, quantity: str) -> Part:
    """`filled` is the whole filled matrix on the working scale, of which only the observed values are read."""
    counts = problem.observed.sum(axis=0)
    totals = filled.sum(axis=0, where=problem.observed)
    seen = counts > 0
    genes = Genes(totals[seen] / counts[seen], 1 - counts[seen] / len(filled), f"mean observed {quantity}", "missing")
    sentences = ["If values go missing because they are low, genes of a lower level lack more of them."]
    if problem.kind == "interactions":
        sentences = ["A slope means that genes with lower or higher scores lack more of their pairs."]
        if not problem.symmetric:
            sentences.append("The genes are the library's.")
    return Part(HEADING, [*sentences, *_on_unseen(seen)], {HEADING: partial(draw_values, genes)})


def of_counts(problem: Problem) -> Part:
    counts = problem.values
    factors = size_factors(counts)[counts.sum(axis=1) > 0, 0]
    cells_with_gene = counts.count_nonzero(axis=0)
    seen = cells_with_gene > 0
    levels = counts.sum(axis=0)[seen] / factors.sum()
    genes = Genes(levels, 1 - cells_with_gene[seen] / len(factors), "mean normalised count", "zero")
    if are_molecules(counts):
        sentence = (
            "Sampling alone gives zeros to genes of a low level. A gene above the dashed line has more than that, "
            "as it would if it differed between cells."
        )
        draw = partial(draw_counts, genes, factors)
    else:
        sentence = "The values are not whole molecules, so no line shows the zeros that sampling alone would give."
        draw = partial(draw_counts, genes, None)
    return Part(HEADING, [sentence, *_on_unseen(seen)], {HEADING: draw})


def _on_unseen(seen: np.ndarray) -> list[str]:
    if seen.all():
        return []
    return [f"Genes with no value ({(~seen).sum():,}) have no level, and are not drawn."]


def draw_values(genes: Genes, figure: Figure) -> None:
    key_below(_draw_genes(genes, figure))


def draw_counts(genes: Genes, factors: np.ndarray | None, figure: Figure) -> None:
    """`factors` are the cells' relative library sizes, if the counts are molecules."""
    axes = _draw_genes(genes, figure)
    if factors is not None:
        levels = np.geomspace(genes.levels.min(), genes.levels.max(), CURVE_POINTS)
        zeros = [np.exp(-level * factors).mean() for level in levels]
        axes.plot(levels, zeros, "--", color="black", linewidth=1, label="Poisson sampling alone")
    use_log_scale(axes, "x")
    key_below(axes)


def _draw_genes(genes: Genes, figure: Figure) -> Axes:
    figure.set_size_inches(WIDTH, PANEL_HEIGHT)
    axes = figure.subplots()
    total = len(genes.levels)
    shown = sample_of(total, MOST_POINTS)
    how_many = f"all {total:,}" if len(shown) == total else f"{len(shown):,} of {total:,}, at random"
    label = f"genes ({how_many})"
    axes.plot(genes.levels[shown], genes.missing[shown], ".", color=BLUE, markersize=4, alpha=0.4, label=label)

    bins = equal_bins(genes.levels, min(MOST_BINS, total // FEWEST_IN_BIN))
    if len(bins) > 1:
        levels = [np.median(genes.levels[members]) for members in bins]
        missing = [genes.missing[members].mean() for members in bins]
        axes.plot(levels, missing, "o-", color=ORANGE, markersize=4, label="mean of genes of a like level")
    axes.set(
        title=f"Share {genes.missing_name} against level\nEach blue dot is one gene",
        xlabel=genes.level_name,
        ylabel=f"share of the gene's entries that are {genes.missing_name}",
    )
    axes.yaxis.set_major_formatter(PercentFormatter(1))
    return axes
