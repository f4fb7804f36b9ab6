"""What is known about genes apart from the matrix. It covers genes outside the matrix too."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field
from functools import cache, cached_property
from typing import Any, Self

import numpy as np
import pandas as pd
from scipy import sparse

from genefill.data.blocks import row_blocks
from genefill.data.labels import Aliases, matches

STRONGEST_LINKS = 10
"""How many partners a gene keeps when annotations are turned into links. Nearly every pair shares some term."""

BINDING = "binding"
"""The name of the prior that says which transcription factors bind each gene."""


@dataclass(frozen=True, eq=False)
class Prior:
    """A sparse table with a row per gene. Its methods take a matrix's labels, and match them to its genes."""

    genes: pd.Index
    table: sparse.csr_array
    aliases: Aliases = field(default_factory=dict, kw_only=True)
    notes: tuple[str, ...] = field(default=(), kw_only=True, compare=False)
    """What the user should know of how it was read. They don't enter its checksum."""

    @cached_property
    def _matches_by_labels(self) -> dict[tuple, sparse.csr_array]:
        """What `matches` has worked out. It is no field, so that it doesn't enter the prior's checksum."""
        return {}

    def matches(self, labels: pd.Index) -> sparse.csr_array:
        """Labels × genes, with 1 where both name the same gene."""
        key = tuple(labels)
        # Mere positions are no Entrez ids.
        aliases = {} if isinstance(labels, pd.RangeIndex) else self.aliases
        if key not in self._matches_by_labels:
            self._matches_by_labels[key] = matches(labels, self.genes, aliases)
        return self._matches_by_labels[key]

    def covers(self, labels: pd.Index) -> np.ndarray:
        """Whether the prior has any link or term for each label."""
        entries_per_gene = np.diff(self.table.indptr)
        return self.matches(labels) @ entries_per_gene > 0

    def features(self, labels: pd.Index) -> sparse.csr_array:
        """Each label's row: its terms, or its partners in the whole network."""
        return self.matches(labels) @ self.table

    def among(self, labels: pd.Index) -> sparse.csr_array:
        """Labels × labels weights, with none on the diagonal."""
        links = self._links(labels)
        return links - sparse.diags_array(links.diagonal())

    def _links(self, labels: pd.Index) -> sparse.csr_array:
        """Labels × labels weights, with anything on the diagonal."""
        raise NotImplementedError


@dataclass(frozen=True, eq=False)
class Network(Prior):
    """Weighted, undirected links: the table is genes × genes."""

    @classmethod
    def of(cls, first: Any, second: Any, weights: Any = 1.0) -> Self:
        """From the two ends of each link. A pair listed more than once, in either order, keeps its greatest weight."""
        positions, genes = pd.factorize(np.concatenate([first, second]), sort=True)
        first_positions, second_positions = np.split(positions, 2)
        rows = np.minimum(first_positions, second_positions)
        columns = np.maximum(first_positions, second_positions)
        weights = np.where(rows == columns, 0, weights)  # A gene's link to itself is dropped.
        upper_triangle = _greatest_weights(rows, columns, weights, (len(genes), len(genes)))
        return cls(pd.Index(genes), upper_triangle + upper_triangle.T)

    def _links(self, labels: pd.Index) -> sparse.csr_array:
        return self.features(labels) @ self.matches(labels).T


@dataclass(frozen=True, eq=False)
class Annotations(Prior):
    """Sets of genes: GO terms, complexes, or the targets of transcription factors. The table is genes × terms."""

    terms: pd.Index

    @classmethod
    def of(cls, genes: Any, terms: Any) -> Self:
        """From the gene and the term of each annotation."""
        rows, distinct_genes = pd.factorize(np.asarray(genes), sort=True)
        columns, distinct_terms = pd.factorize(np.asarray(terms), sort=True)
        table = _greatest_weights(rows, columns, 1.0, (len(distinct_genes), len(distinct_terms)))
        return cls(pd.Index(distinct_genes), table, pd.Index(distinct_terms))

    def features(self, labels: pd.Index) -> sparse.csr_array:
        """Labels × terms, with 1 where a label has the term, even if it matches several genes that have it."""
        return super().features(labels).sign()

    def _links(self, labels: pd.Index) -> sparse.csr_array:
        """Each gene's links to those that it shares most with. A term counts for more the rarer it is.

        Plain counts of shared terms link nearly every pair, through terms such as "cytoplasm". So the similarity of two
        genes is the squared dot product of their terms, each weighted by its inverse document frequency.
        """
        features = self.features(labels)
        genes_per_term = np.maximum(features.sum(axis=0), 1)
        inverse_frequency = np.log((len(labels) + 1) / genes_per_term)
        weighted_terms = (features * inverse_frequency**2).T.tocsr()

        blocks = []
        for rows in row_blocks((len(labels), len(labels))):
            similarity = (features[rows] @ weighted_terms).toarray() ** 2
            np.fill_diagonal(similarity[:, rows], 0)
            strongest = np.sort(similarity, axis=1)[:, -STRONGEST_LINKS:]
            weakest_kept = strongest[:, :1]
            blocks.append(sparse.csr_array(np.where(similarity >= weakest_kept, similarity, 0)))
        return sparse.vstack(blocks, "csr")


def _greatest_weights(rows: np.ndarray, columns: np.ndarray, weights: Any, shape: tuple[int, int]) -> sparse.csr_array:
    """A sparse table of the greatest weight given for each entry, if it is positive. SciPy would sum the repeats."""
    width = shape[1]
    flat_positions = rows.astype(np.int64) * width + columns
    greatest = pd.Series(weights, index=flat_positions, dtype=float).groupby(level=0).max()
    greatest = greatest[greatest > 0]
    positions = np.divmod(greatest.index.to_numpy(), width)
    return sparse.csr_array((greatest.to_numpy(), positions), shape)


class Deferred(Mapping[str, Any]):
    """Priors or truths that are read when first asked for, so a run pays only for those that it uses."""

    def __init__(self, readers: Mapping[str, Callable[[], Any]]) -> None:
        self._readers = {name: cache(read) for name, read in readers.items()}

    def __getitem__(self, name: str) -> Any:
        return self._readers[name]()

    def __contains__(self, name: object) -> bool:
        """Mapping's own would read the item to find out."""
        return name in self._readers

    def __iter__(self) -> Iterator[str]:
        return iter(self._readers)

    def __len__(self) -> int:
        return len(self._readers)
