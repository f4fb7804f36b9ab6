"""Single-cell counts in which everything is known."""

from dataclasses import dataclass, replace
from typing import Annotated

import numpy as np
import pandas as pd
from pydantic import Field
from scipy import sparse

from genefill.data.blocks import row_blocks
from genefill.data.dataset import Dataset
from genefill.datasets.synthetic import names
from genefill.support.options import Positive, Seed
from genefill.support.randomness import generator

MARKERS, OFF, NEVER = 0.1, 0.1, 0.05
"""The shares of genes that differ in level between types, that are off in some types, and that are never on."""


@dataclass(frozen=True)
class SyntheticCounts:
    """Negative binomial counts of cells of a few types, with log-normal library sizes and gene levels.

    Its truths are `labels`; `silent`, for each type the genes that are off; `differential`, the genes that
    differ between the first two types; and `bulk`, the mean profile.

    Args:
        depth: The median number of molecules in a cell, per gene.
        dispersion: The squared coefficient of variation of a gene's true level within a type.
    """

    cells: Annotated[int, Field(ge=4)] = 600
    genes: Annotated[int, Field(ge=20)] = 1000
    types: Annotated[int, Field(ge=2)] = 4
    depth: Positive = 2.0
    dispersion: Positive = 0.1
    seed: Seed = 0

    def load(self) -> Dataset:
        rng = generator(self.seed, "synthetic_counts")
        profiles = self._profiles(rng)
        types = rng.permutation(self.cells) % self.types
        sizes = self.depth * self.genes * rng.lognormal(0, 0.35, (self.cells, 1))
        blocks = []
        for cells in row_blocks((self.cells, self.genes)):
            levels = rng.gamma(1 / self.dispersion, self.dispersion * sizes[cells] * profiles[types[cells]])
            blocks.append(sparse.csr_array(rng.poisson(levels).astype(np.float32)))
        kinds = names("T", self.types)
        truths = {
            "labels": kinds[types].to_numpy(),
            "silent": pd.DataFrame(profiles == 0, kinds),
            "differential": ~np.isclose(profiles[0], profiles[1], rtol=0.01, atol=0),
            "bulk": 1e6 * profiles[types].mean(axis=0),
        }
        counts = Dataset.of(sparse.vstack(blocks, "csr"), kind="counts", truths=truths)
        return replace(counts, rows=names("C", self.cells), columns=names("G", self.genes))

    def _profiles(self, rng: np.random.Generator) -> np.ndarray:
        """Types × genes shares. The genes that vary hold one share in every type, so no other gene varies."""
        role = rng.permutation(self.genes) / self.genes
        base = rng.lognormal(0, 1.3, self.genes) * (role < 1 - NEVER)
        varies, folds = role < MARKERS + OFF, rng.lognormal(0, 0.8, (self.types, self.genes))
        is_on = rng.permuted(np.tile(np.arange(self.types)[:, None] % 2 == 0, self.genes), axis=0)
        changed = (base * np.where(role < MARKERS, folds, is_on))[:, varies]
        profiles = np.tile(base, (self.types, 1))
        profiles[:, varies] = changed * base[varies].sum() / changed.sum(axis=1, keepdims=True)
        return profiles / base.sum()
