"""The .gtr and .atr trees that TreeView draws beside a .cdt: average linkage on Pearson's r, as in Cluster 3.0."""

from pathlib import Path
from typing import NamedTuple

import numpy as np

from genefill.support.errors import Refusal
from genefill.support.resources import require_memory

GENE_LEAF = "GENE{}X"
ARRAY_LEAF = "ARRY{}X"
LEAVES = {".gtr": GENE_LEAF, ".atr": ARRAY_LEAF}
"""How the tree of the rows and that of the columns name a leaf, by the suffix of each tree's file."""

MOST_LEAVES = 30_000
"""A tree needs the distance of every pair of its leaves, which takes 7 GB at this size."""

_BYTES_PER_PAIR = 16
"""A float64 distance, and the copy that SciPy works on."""

_BLOCK_ROWS = 256
"""Correlations are computed for this many rows at a time, so that only the distances are held whole."""

_ROUNDING = 1e-12
"""A variance below this share of the sum of squares is rounding error: the values are all the same."""


class Tree(NamedTuple):
    """`merges` is SciPy's linkage matrix, and `order` has the leaves from top to bottom."""

    merges: np.ndarray
    order: list[int]


def require_room_for_trees(shape: tuple[int, int]) -> None:
    leaves = max(shape)
    remedy = "write .pcl, which has no trees"
    if leaves > MOST_LEAVES:
        raise Refusal(
            f"a .cdt is clustered, and {leaves:,} rows or columns are past the limit of {MOST_LEAVES:,}; {remedy}"
        )
    require_memory(_BYTES_PER_PAIR * leaves**2 / 2, "clustering for a .cdt", remedy)


def tree_of_rows(values: np.ndarray) -> Tree:
    from scipy.cluster import hierarchy

    if len(values) == 1:
        return Tree(np.empty((0, 4)), [0])
    merges = hierarchy.linkage(_correlation_distances(values), "average")
    return Tree(merges, hierarchy.leaves_list(merges).tolist())


def _correlation_distances(values: np.ndarray) -> np.ndarray:
    """1 − r for each pair of rows, in SciPy's condensed order."""
    present = (~np.isnan(values)).astype(float)
    values = np.nan_to_num(values.astype(float))
    means = values.sum(axis=1, keepdims=True) / np.maximum(present.sum(axis=1, keepdims=True), 1)
    centred = (values - means) * present

    count = len(values)
    distances = np.empty(count * (count - 1) // 2)
    done = 0
    for start in range(0, count, _BLOCK_ROWS):
        correlations = _correlations_of_first_rows(centred[start:], present[start:])
        for row, with_others in enumerate(correlations):
            with_later_rows = with_others[row + 1 :]
            distances[done : done + len(with_later_rows)] = 1 - with_later_rows
            done += len(with_later_rows)
    return distances


def _correlations_of_first_rows(values: np.ndarray, present: np.ndarray) -> np.ndarray:
    """Pearson's r of a block of rows with every row, over the columns that both have. It is 0 where undefined."""
    block = values[:_BLOCK_ROWS]
    block_present = present[:_BLOCK_ROWS]
    shared = np.maximum(block_present @ present.T, 1)
    sum_x = block @ present.T
    sum_y = block_present @ values.T
    squares_x = block**2 @ present.T
    squares_y = block_present @ (values**2).T
    covariance = block @ values.T - sum_x * sum_y / shared
    variance_x = squares_x - sum_x**2 / shared
    variance_y = squares_y - sum_y**2 / shared
    both_vary = (variance_x > _ROUNDING * squares_x) & (variance_y > _ROUNDING * squares_y)
    spread = np.sqrt(np.where(both_vary, variance_x * variance_y, np.inf))
    return np.clip(covariance / spread, -1, 1)


def write_tree(tree: Tree, leaf: str, path: Path) -> None:
    """A line for each node: its name, its two children, and their mean correlation."""
    leaves = len(tree.order)
    names = [leaf.format(position) for position in range(leaves)]
    names += [f"NODE{number}X" for number in range(1, leaves)]
    lines = []
    for node, (left, right, distance, _) in enumerate(tree.merges, leaves):
        lines.append(f"{names[node]}\t{names[int(left)]}\t{names[int(right)]}\t{1 - distance:.6f}\n")
    path.write_text("".join(lines), encoding="ascii")
