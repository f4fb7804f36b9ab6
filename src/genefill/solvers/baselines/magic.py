"""MAGIC: diffusion of expression over a graph of cells."""

from dataclasses import dataclass
from typing import Literal

import numpy as np
from scipy import sparse

from genefill.data.blocks import row_blocks
from genefill.data.counts import normalised, size_factors
from genefill.data.dataset import Problem
from genefill.data.fit import Fit
from genefill.numerics.neighbours import graph_of, nearest_cells
from genefill.numerics.spectral import principal_components
from genefill.solvers.base import require_dense
from genefill.support.options import Count
from genefill.support.randomness import generator

LINKS_PER_NEIGHBOUR = 3
"""A cell is linked to this many times `neighbours` cells, as by default in the authors' package."""
SMALLEST_BANDWIDTH = 1e-6
"""Keeps the kernel finite for a cell whose neighbours are identical to it."""
DENSE_COPIES = 1.5
"""The memory for the estimate, and half as much again for the sparse arrays and the blocks."""
BLOCK_ENTRIES = 1 << 18
"""Genes are diffused in blocks of this many entries, so that a block stays in the processor's cache."""
FEWEST_GENES_PER_BLOCK = 64
"""Each block reads the whole graph, so with many cells a block still takes this many genes."""


@dataclass(frozen=True)
class Magic:
    """Each cell becomes the mean of where a short random walk from it ends.

    With D the square roots of the normalised counts, and d the distance between cells in D's principal components::

        A[i, j] = exp(−d(i, j)/σᵢ) for the 3k cells nearest to i,   where σᵢ is the distance to the k-th of them
        M = A + Aᵀ, with its rows scaled to sum to 1
        imputed D = Mᵗ·D

    Args:
        neighbours: The number k of nearest cells, which sets the width of each cell's kernel.
        steps: The number t of steps in the random walk.
        components: The number of principal components.
        values: What is averaged: the square roots, as published, or the normalised counts themselves.

    Example:
        >>> import genefill
        >>> counts = [[9, 18, 4], [8, 0, 5], [10, 21, 4], [7, 15, 3]]
        >>> bool(genefill.complete(counts, kind="counts", solver="magic")[1, 1] > 1)
        True

    Reference: van Dijk et al., Cell 174, 2018, with the default settings of the authors' package.

    Unlike that package, it brings the result back to each cell's counts.
    """

    neighbours: Count = 5
    steps: Count = 3
    components: Count = 100
    values: Literal["sqrt", "linear"] = "sqrt"

    kinds = ("counts",)
    outputs = ("estimate",)

    def fit(self, problem: Problem) -> Fit:
        require_dense(problem.shape, DENSE_COPIES)
        factors = size_factors(problem.values)
        linear = normalised(problem.values, factors)
        roots = linear.sqrt()
        points = principal_components(roots, self.components, generator(problem.seed, "magic"))
        transitions = self._transitions(points)

        by_gene = roots.tocsc() if self.values == "sqrt" else linear.tocsc()
        block_entries = max(BLOCK_ENTRIES, FEWEST_GENES_PER_BLOCK * problem.shape[0])
        estimate = np.empty(problem.shape, np.float32)
        for genes in row_blocks(problem.shape[::-1], block_entries):
            diffused = by_gene[:, genes].toarray(order="C")
            for _ in range(self.steps):
                diffused = transitions @ diffused
            if self.values == "sqrt":
                diffused = diffused**2
            estimate[:, genes] = diffused * factors
        return Fit(estimate=estimate)

    def _transitions(self, points: np.ndarray) -> sparse.csr_array:
        """M, the chance of each step of the walk."""
        # A cell is its own nearest, so column k holds its k-th neighbour, if there are that many cells.
        positions, distances = nearest_cells(points, LINKS_PER_NEIGHBOUR * self.neighbours + 1)
        kth = min(self.neighbours, distances.shape[1] - 1)
        bandwidths = np.maximum(distances[:, [kth]], SMALLEST_BANDWIDTH)
        directed = graph_of(positions, np.exp(-distances / bandwidths))
        affinities = directed + directed.T
        return (affinities / affinities.sum(axis=1)[:, None]).tocsr().astype(np.float32)
