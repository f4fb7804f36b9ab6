"""The sample of cells that the single-cell scorers work on."""

from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd

from genefill.data.counts import expressed, size_factors
from genefill.scoring.base import Trial
from genefill.support.randomness import generator

FEWEST_FILTERED_GENES = 3
"""A filter that leaves fewer genes is ignored, since they are too few to reduce to two principal components."""

ESTIMATE_BLOCKS = 8
"""The estimate is read in this many blocks of cells, so that only one block at a time holds every gene."""


@dataclass(frozen=True)
class CellSample:
    """A seeded random sample of the cells.

    Attributes:
        before, after: Cells × genes counts, before and after imputation.
        size_factors: Each cell's library size over the median one, as a column.
        labels: Each cell's type. If the dataset has no types, all cells get the same label.
    """

    before: np.ndarray
    after: np.ndarray
    size_factors: np.ndarray
    labels: np.ndarray

    @classmethod
    def of(cls, trial: Trial, most_cells: int, filter_genes: bool = False) -> Self:
        """Cells with no label are left out. `filter_genes` keeps only the genes that pass McImpute's filter."""
        counts = trial.problem.values
        labels = np.asarray(trial.dataset.truths.get("labels", np.zeros(counts.shape[0])), object)
        labelled_cells = np.flatnonzero(pd.notna(labels))
        shuffled_cells = generator(trial.problem.seed, "cells").permutation(labelled_cells)
        cells = np.sort(shuffled_cells[:most_cells])

        genes: np.ndarray | slice = slice(None)
        if filter_genes:
            expressed_genes = np.flatnonzero(expressed(counts))
            if len(expressed_genes) >= FEWEST_FILTERED_GENES:
                genes = expressed_genes

        blocks = [block for block in np.array_split(cells, ESTIMATE_BLOCKS) if len(block)]
        return cls(
            before=counts[cells][:, genes].toarray(),
            after=np.concatenate([trial.fit.estimate[block][:, genes] for block in blocks]),
            size_factors=size_factors(counts)[cells],
            labels=labels[cells].astype(str),
        )

    def log_normalized(self, counts: np.ndarray) -> np.ndarray:
        """log2(1 + count / size factor), of either `before` or `after`."""
        return np.log2(1 + counts / self.size_factors, dtype=np.float32)
