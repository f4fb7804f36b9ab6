"""Single-cell counts in which everything is known."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Annotated, NamedTuple

import numpy as np
import pandas as pd
from pydantic import Field
from scipy import sparse

from genefill.data.blocks import row_blocks
from genefill.data.dataset import Dataset
from genefill.datasets.synthetic import names
from genefill.support.options import Positive, Seed
from genefill.support.randomness import generator

MARKER_SHARE = 0.1
"""The share of genes that differ in level between types, which a test of differential expression should find."""
SWITCHED_SHARE = 0.1
"""The share of genes that are off in half of the types, where an imputer should leave them off."""
NEVER_ON_SHARE = 0.05
"""The share of genes that no cell expresses."""
LOG_LEVEL_SD = 1.3
"""The SD of the genes' log levels. It spreads them over about two orders of magnitude."""
LOG_FOLD_SD = 0.8
"""The SD of a marker's log fold change in each type, so a usual change is about twofold."""
LOG_LIBRARY_SD = 0.35
"""The SD of the cells' log library sizes, so most are within twofold of the median."""
LEAST_DIFFERENCE = 0.01
"""Shares that differ by less than this part of themselves don't count as differential."""
BULK_TOTAL = 1e6
"""The bulk profile is in counts per million."""


class _Population(NamedTuple):
    profiles: np.ndarray  # types × genes: each gene's share of a cell's molecules
    types: np.ndarray  # of each cell
    library_sizes: np.ndarray  # cells × 1


class _Block(NamedTuple):
    """Some cells' expected counts, and the Poisson draws from them."""

    expected: np.ndarray
    counts: sparse.csr_array


@dataclass(frozen=True)
class SyntheticCounts:
    """Negative binomial counts of cells of a few types, with log-normal library sizes and gene levels.

    An entry's expected count is a gamma draw about its cell's library size times its gene's share in that type of
    cell. The count is a Poisson draw from that.

    Its truths are `labels`; `silent`, for each type the genes that are off; `differential`, the genes that
    differ between the first two types; and `bulk`, the mean profile.

    Args:
        cells: The number of cells.
        genes: The number of genes.
        types: The number of cell types, which are equally common.
        depth: The median number of molecules in a cell, per gene.
        dispersion: The squared coefficient of variation of a gene's true level within a type.
        seed: The seed of the matrix. It is apart from the run's seed.
    """

    cells: Annotated[int, Field(ge=4)] = 600
    genes: Annotated[int, Field(ge=20)] = 1000
    types: Annotated[int, Field(ge=2)] = 4
    depth: Positive = 2.0
    dispersion: Positive = 0.1
    seed: Seed = 0

    def load(self) -> Dataset:
        population, blocks = self._draw()
        counts = sparse.vstack([block.counts for block in blocks], "csr")
        profiles = population.profiles
        type_names = names("T", self.types)
        truths = {
            "labels": type_names[population.types].to_numpy(),
            "silent": pd.DataFrame(profiles == 0, type_names),
            "differential": ~np.isclose(profiles[0], profiles[1], rtol=LEAST_DIFFERENCE, atol=0),
            "bulk": BULK_TOTAL * profiles[population.types].mean(axis=0),
        }
        dataset = Dataset.of(counts, kind="counts", truths=truths)
        return replace(dataset, rows=names("C", self.cells), columns=names("G", self.genes))

    def expected_counts(self) -> np.ndarray:
        """The Poisson mean of each count that `load` gives. It is dense, so it is drawn again only when asked for."""
        _, blocks = self._draw()
        return np.concatenate([block.expected for block in blocks])

    def _draw(self) -> tuple[_Population, Iterator[_Block]]:
        rng = generator(self.seed, "synthetic_counts")
        population = _Population(
            profiles=self._profiles(rng),
            types=rng.permutation(self.cells) % self.types,
            library_sizes=self.depth * self.genes * rng.lognormal(0, LOG_LIBRARY_SD, (self.cells, 1)),
        )
        blocks = (self._block(population, cells, rng) for cells in row_blocks((self.cells, self.genes)))
        return population, blocks

    def _block(self, population: _Population, cells: slice, rng: np.random.Generator) -> _Block:
        scale = self.dispersion * population.library_sizes[cells] * population.profiles[population.types[cells]]
        expected = rng.gamma(1 / self.dispersion, scale)
        return _Block(expected, sparse.csr_array(rng.poisson(expected).astype(np.float32)))

    def _profiles(self, rng: np.random.Generator) -> np.ndarray:
        """Types × genes shares."""
        # A gene's place in a random order, from 0 to 1, gives it its role.
        place = rng.permutation(self.genes) / self.genes
        is_marker = place < MARKER_SHARE
        varies = place < MARKER_SHARE + SWITCHED_SHARE
        is_ever_on = place < 1 - NEVER_ON_SHARE

        levels = np.where(is_ever_on, rng.lognormal(0, LOG_LEVEL_SD, self.genes), 0)
        fold_changes = rng.lognormal(0, LOG_FOLD_SD, (self.types, self.genes))
        every_other_type = np.arange(self.types)[:, None] % 2 == 0
        is_on = rng.permuted(np.tile(every_other_type, self.genes), axis=0)
        switched_levels = np.where(is_on, levels, 0)
        varied = np.where(is_marker, levels * fold_changes, switched_levels)[:, varies]

        # The genes that vary hold the same total in every type, so that no other gene's share varies.
        profiles = np.tile(levels, (self.types, 1))
        profiles[:, varies] = varied * levels[varies].sum() / varied.sum(axis=1, keepdims=True)
        return profiles / levels.sum()
