"""Heat maps of clustered interaction scores, and of the weights of genes in modules."""

from collections.abc import Mapping
from typing import TYPE_CHECKING, NamedTuple

import numpy as np
import pandas as pd
from scipy.cluster import hierarchy

from genefill.scoring.figures.style import GREY, name_ticks, signed_cells

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

SCORE_QUANTILE = 0.98
"""The colour scale ends at this quantile of the absolute scores, so that a few extremes don't wash out the rest."""

WEIGHT_QUANTILE = 0.995
"""The same for the weights of modules. It is higher, since most weights are near 0."""


class ClusteredMap(NamedTuple):
    """Labelled scores with NaN in their holes, and the tree of their rows as SciPy's `linkage` gives it."""

    scores: pd.DataFrame
    tree: np.ndarray


def draw_clustered_maps(maps: Mapping[str, ClusteredMap], symmetric: bool, figure: Figure) -> None:
    """Each map beside its dendrogram, under its title. One colour scale serves them all."""
    from matplotlib.patches import Patch

    all_scores = np.concatenate([clustered.scores.to_numpy() for clustered in maps.values()])
    limit = np.nanquantile(np.abs(all_scores), SCORE_QUANTILE) or 1
    figure.set_size_inches(9 * len(maps), 8.5)
    panels = figure.subplots(1, 2 * len(maps), width_ratios=[1, 5] * len(maps))
    for (tree_axes, axes), (title, clustered) in zip(panels.reshape(-1, 2), maps.items(), strict=True):
        order = hierarchy.leaves_list(clustered.tree)
        shown = clustered.scores.iloc[order, order] if symmetric else clustered.scores.iloc[order]
        image = signed_cells(axes, shown.to_numpy(), limit)
        axes.set_title(title)
        axes.yaxis.tick_right()
        axes.yaxis.set_label_position("right")
        name_ticks(axes.yaxis, shown.index, "gene" if symmetric else "query gene")
        name_ticks(axes.xaxis, shown.columns, "gene, in the rows' order" if symmetric else "library gene")
        _draw_dendrogram(clustered.tree, tree_axes)
        tree_axes.set_ylim(axes.get_ylim())
    figure.colorbar(image, ax=panels, label="interaction score", extend="both", shrink=0.5, pad=0.02)
    figure.legend(handles=[Patch(color=GREY, label="hole: missing or hidden")], loc="outside lower left", frameon=False)
    figure.suptitle("Genes clustered by their profiles. Each cell is the score of one pair of genes")


def _draw_dendrogram(tree: np.ndarray, axes: Axes) -> None:
    """With its leaves on the right, at 0, 1, 2 and so on. SciPy's own recurses, and so fails on a deep tree."""
    from matplotlib.collections import LineCollection

    # These two lists have the leaves, and then each cluster in the order of its making, as SciPy numbers them.
    positions = np.argsort(hierarchy.leaves_list(tree)).tolist()
    heights = [0.0] * len(positions)
    brackets = []
    for (first, second), height in zip(tree[:, :2].astype(int), tree[:, 2], strict=True):
        brackets.append(
            [
                (heights[first], positions[first]),
                (height, positions[first]),
                (height, positions[second]),
                (heights[second], positions[second]),
            ]
        )
        positions.append((positions[first] + positions[second]) / 2)
        heights.append(height)
    axes.add_collection(LineCollection(brackets, colors="black", linewidths=0.5))
    axes.set(xlim=(1.03 * max(heights) or 1, 0), yticks=[], xlabel="1 − Pearson's r", ylabel="average-linkage tree")
    axes.spines[["left", "top", "right"]].set_visible(False)


def draw_module_weights(weights: pd.DataFrame, is_member: np.ndarray, figure: Figure) -> None:
    """The genes that are in some module, or all genes if none is. Both tables are modules × genes."""
    gene_count = weights.shape[1]
    which_genes = f"all {gene_count:,} genes, of which none is a member"
    if is_member.any():
        weights = weights.loc[:, is_member.any(axis=0)]
        which_genes = f"the {weights.shape[1]:,} of {gene_count:,} genes that are in a module"
    sizes = np.abs(weights.to_numpy())
    order = np.lexsort((-sizes.max(axis=0), sizes.argmax(axis=0)))
    shown = weights.iloc[:, order]

    figure.set_size_inches(10, 7)
    axes = figure.subplots()
    image = signed_cells(axes, shown.to_numpy(), np.quantile(sizes, WEIGHT_QUANTILE) or 1)
    name_ticks(axes.xaxis, shown.columns, "gene, in order of its strongest module")
    name_ticks(axes.yaxis, shown.index, "module")
    axes.set_title(f"Modules, over {which_genes}\nEach cell is one gene's weight in one module")
    figure.colorbar(image, label="weight, in a module of unit norm (red: up, blue: down)", extend="both")
