"""The matrix before and after a fill, in one order and on one colour scale."""

from functools import partial
from typing import NamedTuple

import numpy as np
import pandas as pd
from matplotlib import colormaps
from matplotlib.axis import Axis
from matplotlib.colors import ListedColormap
from matplotlib.figure import Figure
from matplotlib.patches import Patch

from genefill.data.counts import size_factors
from genefill.data.fit import holes_in
from genefill.filling.core import Filling
from genefill.io.trees import tree_of_rows
from genefill.report.figures import WIDTH
from genefill.report.fill_part import Part, sample_of
from genefill.scoring.figures.heat_maps import SCORE_QUANTILE
from genefill.scoring.figures.style import GREY, name_ticks, shortened, signed_cells

HEADING = "Before and after"
MOST_LINES = 500
"""Rows or columns. With more, some would get no pixel, and their holes would vanish."""
MOST_LINES_OF_COUNTS = 250
"""Fewer, since most of their entries are holes, which blur into the values unless each has a few pixels."""
MOST_NAMED = 30
"""An axis with more lines than this has no room for their names."""
YELLOW = "#f0e442"
"""For the holes that stay. It is from Okabe and Ito's palette, and in neither colour scale."""
HEIGHT = 4.9
"""Inches, which make the map about square."""
CHARACTER_WIDTH = 0.05
"""Inches. The figure grows by the length of its columns' names, so that they take no pixel from the rows."""


class Shown(NamedTuple):
    """The part of the filled matrix that is drawn, with genes down its side.

    Attributes:
        values: NaN where a hole stays.
        holes: True where the input had one.
        row, column, quantity: What a row, a column and a colour stand for.
    """

    values: pd.DataFrame
    holes: np.ndarray
    row: str
    column: str
    quantity: str
    is_counts: bool = False


def of_values(filling: Filling, filled: np.ndarray, quantity: str) -> Part:
    """`filled` is the whole filled matrix on the working scale."""
    problem = filling.problem
    rows, columns = (sample_of(count, MOST_LINES) for count in problem.shape)
    values = pd.DataFrame(filled[np.ix_(rows, columns)], problem.rows[rows], problem.columns[columns])
    holes = ~problem.observed[np.ix_(rows, columns)]
    if problem.kind == "interactions":
        names = ("gene", "gene") if problem.symmetric else ("query gene", "library gene")
        shown = Shown(values, holes, *names, quantity)
        observed = filled[problem.observed]
        if not observed.min() < 0 < observed.max():  # such as fitness, for which 0 is no middle
            shown = shown._replace(values=values - observed.mean(), quantity=f"{quantity}, less the map's mean")
        totals = problem.shape
    else:
        # Genes' levels would drown all else. A gene with no value has only its fills to take a mean of.
        genes = pd.DataFrame(filled[:, columns])
        levels = genes.where(problem.observed[:, columns]).mean().fillna(genes.mean())
        centred = (values - levels.to_numpy()).T
        shown = Shown(centred, holes.T, "gene", "sample", f"{quantity}, less its gene's observed mean")
        totals = problem.shape[::-1]

    lines = zip((shown.row, shown.column), shown.holes.shape, totals, strict=True)
    samples = [f"{count:,} of the {total:,} {name}s" for name, count, total in lines if count < total]
    sentences = []
    if samples:
        sentences.append(f"The pictures show {' and '.join(dict.fromkeys(samples))}, taken at random.")
    return _part(clustered(shown, problem.symmetric), sentences)


def of_counts(filling: Filling) -> Part:
    problem = filling.problem
    cells = sample_of(problem.shape[0], MOST_LINES_OF_COUNTS)
    factors = size_factors(problem.values)[cells]
    given = problem.values[cells].toarray()
    genes = np.argsort(-np.log2(1 + given / factors).var(axis=0), kind="stable")[:MOST_LINES_OF_COUNTS]
    filled = np.asarray(filling.values[cells])[:, genes]
    logs = np.where(holes_in(filled, "counts"), np.nan, np.log2(1 + filled.clip(0) / factors))
    values = pd.DataFrame(logs.T, problem.columns[genes], problem.rows[cells])
    shown = Shown(values, (given[:, genes] == 0).T, "gene", "cell", "log2(1 + normalised count)", is_counts=True)

    sentences = []
    if len(cells) < problem.shape[0]:
        sentences.append(f"The pictures show {len(cells):,} of the {problem.shape[0]:,} cells, taken at random.")
    if len(genes) < problem.shape[1]:
        sentences.append(f"The genes are the {len(genes):,} of {problem.shape[1]:,} that vary most in these cells.")
    sentences.append("Only the zeros are replaced here, whereas the layer of an .h5ad has the estimate everywhere.")
    return _part(clustered(shown, symmetric=False), sentences)


def clustered(shown: Shown, symmetric: bool) -> Shown:
    values = shown.values.to_numpy()
    rows = tree_of_rows(values).order
    columns = rows if symmetric else tree_of_rows(values.T).order
    return shown._replace(values=shown.values.iloc[rows, columns], holes=shown.holes[np.ix_(rows, columns)])


def _part(shown: Shown, sentences: list[str]) -> Part:
    opening = (
        "Both pictures have one colour scale and one order. The order comes from clustering the filled matrix, "
        "so a pattern among the fills is no evidence that they are right."
    )
    panels = {f"The matrix {stage.lower()} the fill": partial(draw, shown, stage) for stage in ("Before", "After")}
    return Part(HEADING, [opening, *sentences], dict(panels), is_large=True)


def draw(shown: Shown, stage: str, figure: Figure) -> None:
    """`stage` is "Before" or "After"."""
    filled = shown.values.to_numpy()
    stays = np.isnan(filled)
    values = np.where(shown.holes, np.nan, filled) if stage == "Before" else filled
    sizes = np.abs(filled[~stays])
    limit = (np.quantile(sizes, SCORE_QUANTILE) if sizes.size else 0) or 1

    longest_name = max(map(len, _names_of(shown.values.columns)), default=0)
    figure.set_size_inches(WIDTH, HEIGHT + CHARACTER_WIDTH * longest_name)
    axes = figure.subplots()
    axes.spines[:].set_visible(False)  # a frame would cover the outermost rows
    image = signed_cells(axes, values, limit)
    if shown.is_counts:
        image.set(cmap=colormaps["Reds"].with_extremes(bad=GREY), clim=(0, limit))
    axes.imshow(np.where(stays, 1, np.nan), cmap=ListedColormap([YELLOW]), aspect="auto", interpolation="nearest")

    entry = "one pair of genes" if shown.column.endswith("gene") else f"one gene in one {shown.column}"
    axes.set_title(f"{stage} the fill\nEach tile is {entry}")
    _label(axes.yaxis, shown.values.index, shown.row)
    _label(axes.xaxis, shown.values.columns, shown.column)
    extend = "max" if shown.is_counts else "both"
    figure.colorbar(image, location="bottom", label=shown.quantity, extend=extend, aspect=35, pad=0.02)

    hole = "zero" if shown.is_counts else "hole"
    key = []
    if stage == "Before":
        key.append(Patch(color=GREY, label=f"{hole} to fill ({(shown.holes & ~stays).mean():.1%} of tiles)"))
    how_many = f"{stays.sum():,} tiles" if stays.any() else "none here"
    key.append(Patch(color=YELLOW, label=f"{hole} that stays ({how_many})"))
    figure.legend(handles=key, loc="outside lower center", ncols=2, frameon=False, columnspacing=1, handlelength=1)


def _label(axis: Axis, names: pd.Index, line: str) -> None:
    title = f"{len(names):,} {line}{'' if len(names) == 1 else 's'}, clustered"
    if short_names := _names_of(names):
        name_ticks(axis, pd.Index(short_names), title)
    else:
        axis.set_ticks([])
        axis.set_label_text(title)


def _names_of(labels: pd.Index) -> list[str]:
    """Without the words that all start with, such as "LFQ intensity". It is empty if there are too many to name."""
    if len(labels) > MOST_NAMED:
        return []
    words = [str(label).split() for label in labels]
    shared = 0
    while all(len(name) > shared + 1 and name[shared] == words[0][shared] for name in words):
        shared += 1
    return [shortened(" ".join(name[shared:])) for name in words]
