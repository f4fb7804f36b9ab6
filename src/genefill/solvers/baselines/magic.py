"""MAGIC: diffusion of expression over a graph of cells."""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from genefill.data.blocks import row_blocks
from genefill.data.counts import normalised, size_factors
from genefill.data.dataset import Problem
from genefill.data.fit import Fit
from genefill.numerics.neighbours import graph_of, nearest_cells
from genefill.numerics.spectral import principal_components
from genefill.solvers.base import require_dense
from genefill.support.options import Count
from genefill.support.randomness import generator


@dataclass(frozen=True)
class Magic:
    """Each cell becomes the mean of where a short random walk from it ends.

    The walk's weights are exp(−distance / the distance to the `neighbours`-th nearest cell), over three times
    that many cells, in the principal components of the square roots of normalised counts.

    Args:
        values: What is averaged: the square roots, as published, or the normalised counts themselves.

    Reference: van Dijk et al., Cell 174, 2018, with the default settings of the authors' package.
    """

    neighbours: Count = 5
    steps: Count = 3
    components: Count = 100
    values: Literal["sqrt", "linear"] = "sqrt"

    kinds = ("counts",)
    outputs = ("estimate",)

    def fit(self, problem: Problem) -> Fit:
        require_dense(problem.shape, 1.5)
        factors = size_factors(problem.values)
        linear = normalised(problem.values, factors)
        roots = linear.sqrt()
        points = principal_components(roots, self.components, generator(problem.seed, "magic"))
        positions, distances = nearest_cells(points, 3 * self.neighbours + 1)
        bandwidth = np.maximum(distances[:, : self.neighbours + 1][:, -1:], 1e-6)
        kernel = graph_of(positions, np.exp(-distances / bandwidth))
        kernel = kernel + kernel.T
        walk = (kernel / kernel.sum(axis=1)[:, None]).tocsr().astype(np.float32)

        source = (roots if self.values == "sqrt" else linear).tocsc()
        estimate = np.empty(problem.shape, np.float32)
        for genes in row_blocks(problem.shape[::-1], max(1 << 18, 64 * problem.shape[0])):
            block = source[:, genes].toarray(order="C")
            for _ in range(self.steps):
                block = walk @ block
            estimate[:, genes] = (block**2 if self.values == "sqrt" else block) * factors
        return Fit(estimate=estimate)
