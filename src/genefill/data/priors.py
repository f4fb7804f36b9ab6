"""What is known about genes apart from the matrix. It covers genes outside the matrix too."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field
from functools import cache
from typing import Any, Self

import numpy as np
import pandas as pd
from scipy import sparse

from genefill.data.blocks import row_blocks
from genefill.data.labels import Aliases, matches

STRONGEST_LINKS = 10
BINDING = "binding"
"""The name of the prior that says which transcription factors bind each gene."""


@dataclass(frozen=True, eq=False)
class Prior:
    """A sparse table with a row per gene. Its methods take a matrix's labels, and match them to its genes."""

    genes: pd.Index
    table: sparse.csr_array
    aliases: Aliases = field(default_factory=dict, kw_only=True)

    def __post_init__(self) -> None:
        object.__setattr__(self, "_matched", {})

    def matches(self, labels: pd.Index) -> sparse.csr_array:
        kept, key = vars(self)["_matched"], tuple(labels)
        if key not in kept:
            kept[key] = matches(labels, self.genes, self.aliases)
        return kept[key]

    def covers(self, labels: pd.Index) -> np.ndarray:
        return self.matches(labels) @ np.diff(self.table.indptr) > 0

    def features(self, labels: pd.Index) -> sparse.csr_array:
        """Each label's row: its terms, or its partners in the whole network."""
        return self.matches(labels) @ self.table

    def among(self, labels: pd.Index) -> sparse.csr_array:
        """Labels × labels weights, with none on the diagonal."""
        links = self._links(labels)
        return links - sparse.diags_array(links.diagonal())

    def _links(self, labels: pd.Index) -> sparse.csr_array:
        raise NotImplementedError


@dataclass(frozen=True, eq=False)
class Network(Prior):
    """Weighted, undirected links: the table is genes × genes."""

    @classmethod
    def of(cls, first: Any, second: Any, weights: Any = 1.0) -> Self:
        """A pair that is listed more than once, in either order, keeps its greatest weight."""
        ends, genes = pd.factorize(np.concatenate([first, second]), sort=True)
        low, high = np.sort(ends.reshape(2, -1), axis=0)
        upper = _greatest(low, high, np.where(low == high, 0, weights), (len(genes), len(genes)))
        return cls(pd.Index(genes), upper + upper.T)

    def _links(self, labels: pd.Index) -> sparse.csr_array:
        return self.features(labels) @ self.matches(labels).T


@dataclass(frozen=True, eq=False)
class Annotations(Prior):
    """Sets of genes: GO terms, complexes, or the targets of transcription factors. The table is genes × terms."""

    terms: pd.Index

    @classmethod
    def of(cls, genes: Any, terms: Any) -> Self:
        (rows, genes), (columns, terms) = (pd.factorize(np.asarray(side), sort=True) for side in (genes, terms))
        return cls(pd.Index(genes), _greatest(rows, columns, 1.0, (len(genes), len(terms))), pd.Index(terms))

    def features(self, labels: pd.Index) -> sparse.csr_array:
        return super().features(labels).sign()

    def _links(self, labels: pd.Index) -> sparse.csr_array:
        """Each gene's links to those that it shares most with. A term counts for more the rarer it is.

        Plain counts of shared terms link nearly every pair, through terms such as "cytoplasm".
        """
        features = self.features(labels)
        rarity = np.log((len(labels) + 1) / np.maximum(features.sum(axis=0), 1)) ** 2
        weighted, parts = (features * rarity).T.tocsr(), []
        for block in row_blocks((len(labels), len(labels))):
            shared = (features[block] @ weighted).toarray() ** 2
            np.fill_diagonal(shared[:, block], 0)
            least = np.sort(shared, axis=1)[:, -STRONGEST_LINKS:][:, :1]
            parts.append(sparse.csr_array(shared * (shared >= least)))
        return sparse.vstack(parts, "csr")


def _greatest(rows: np.ndarray, columns: np.ndarray, weights: Any, shape: tuple[int, int]) -> sparse.csr_array:
    cells = pd.Series(weights, rows.astype(np.int64) * shape[1] + columns, float).groupby(level=0).max()
    cells = cells[cells > 0]
    return sparse.csr_array((cells.to_numpy(), np.divmod(cells.index.to_numpy(), shape[1])), shape)


class Deferred(Mapping[str, Any]):
    """Priors or truths that are read when first asked for, so a run pays only for those that it uses."""

    def __init__(self, readers: Mapping[str, Callable[[], Any]]) -> None:
        self._readers = {name: cache(read) for name, read in readers.items()}

    def __getitem__(self, name: str) -> Any:
        return self._readers[name]()

    def __contains__(self, name: object) -> bool:
        return name in self._readers

    def __iter__(self) -> Iterator[str]:
        return iter(self._readers)

    def __len__(self) -> int:
        return len(self._readers)
