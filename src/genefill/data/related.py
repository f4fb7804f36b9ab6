"""Another measurement of some of the same genes or samples, lined up with the matrix that is to be filled."""

from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Self

import numpy as np
import pandas as pd
from scipy import sparse

from genefill.data.blocks import row_blocks
from genefill.data.priors import STRONGEST_LINKS, Network


@dataclass(frozen=True, eq=False)
class Related:
    """It stands among a matrix's priors. A solver that doesn't declare "related" is given its `network` instead.

    Attributes:
        values: In its own units, with NaN for what it lacks. Its first rows and columns are the matrix's, in their
            order, and then come the lines that only it has.
        rows, columns: The matrix's labels.
        rows_are_genes: True for interactions.
        symmetric: Whether the matrix is a symmetric map. If so, this is one too.
        notes: What the user should know of how it was read. They don't enter its checksum.
    """

    values: np.ndarray
    rows: pd.Index
    columns: pd.Index
    rows_are_genes: bool
    symmetric: bool
    notes: tuple[str, ...] = field(default=(), compare=False)

    @property
    def shared(self) -> tuple[slice, slice]:
        """Where the matrix's own entries are in `values`."""
        return slice(len(self.rows)), slice(len(self.columns))

    @cached_property
    def known_rows(self) -> np.ndarray:
        """Which of the matrix's rows have any value here."""
        return ~np.isnan(self.values[: len(self.rows)]).all(axis=1)

    @cached_property
    def known_columns(self) -> np.ndarray:
        return ~np.isnan(self.values[:, : len(self.columns)]).all(axis=0)

    def for_part(self, rows: np.ndarray, columns: np.ndarray) -> Self:
        """Lined up with only the marked lines of the matrix. The others become lines that only it has."""
        if rows.all() and columns.all():
            return self
        row_order = _marked_first(rows, self.values.shape[0])
        column_order = _marked_first(columns, self.values.shape[1])
        values = self.values[np.ix_(row_order, column_order)]
        return replace(self, values=values, rows=self.rows[rows], columns=self.columns[columns])

    def without(self, mask: np.ndarray) -> Self:
        """With holes at these entries of the matrix."""
        values = self.values.copy()
        values[self.shared][mask] = np.nan
        return replace(self, values=values)

    def without_lines(self, rows: np.ndarray, columns: np.ndarray) -> Self:
        """With no value at all in the rows and columns at these positions."""
        if not len(rows) and not len(columns):
            return self
        values = self.values.copy()
        values[rows] = np.nan
        values[:, columns] = np.nan
        return replace(self, values=values)

    # The rest is what any prior answers.

    @cached_property
    def genes(self) -> pd.Index:
        genes = self.columns[self.known_columns]
        if self.rows_are_genes:
            genes = genes.append(self.rows[self.known_rows])
        return genes.unique()

    def covers(self, labels: pd.Index) -> np.ndarray:
        return labels.isin(self.genes)

    def features(self, labels: pd.Index) -> sparse.csr_array:
        return self.network.features(labels)

    def among(self, labels: pd.Index) -> sparse.csr_array:
        return self.network.among(labels)

    @cached_property
    def network(self) -> Network:
        """Each gene is linked to those whose profiles here are most like its own."""
        links = [_nearest_links(self.values[:, : len(self.columns)].T, self.columns)]
        if self.rows_are_genes and not self.symmetric:
            links.append(_nearest_links(self.values[: len(self.rows)], self.rows))
        return Network.of(*(np.concatenate(column) for column in zip(*links, strict=True)))


def _marked_first(marked: np.ndarray, length: int) -> np.ndarray:
    return np.concatenate([np.flatnonzero(marked), np.flatnonzero(~marked), np.arange(len(marked), length)])


def _nearest_links(profiles: np.ndarray, genes: pd.Index) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The two ends of each link, and its weight: the squared rank correlation, which no scale or outlier sways."""
    ranks = pd.DataFrame(profiles).rank(axis="columns").to_numpy(np.float32)
    centred = np.nan_to_num(ranks - (np.isfinite(ranks).sum(axis=1, keepdims=True, dtype=np.float32) + 1) / 2)
    unit_profiles = centred / np.maximum(np.linalg.norm(centred, axis=1, keepdims=True), np.finfo(np.float32).tiny)
    count = min(STRONGEST_LINKS, len(genes))
    partners = []
    weights = []
    for block in row_blocks((len(genes), len(genes))):
        correlations = np.maximum(unit_profiles[block] @ unit_profiles.T, 0)
        np.fill_diagonal(correlations[:, block], 0)
        nearest = np.argpartition(-correlations, count - 1, axis=1)[:, :count]
        partners.append(nearest.ravel())
        weights.append(np.take_along_axis(correlations, nearest, axis=1).ravel() ** 2)
    labels = genes.to_numpy()
    return np.repeat(labels, count), labels[np.concatenate(partners)], np.concatenate(weights)
