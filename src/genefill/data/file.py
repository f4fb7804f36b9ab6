"""A user's own matrix."""

from dataclasses import dataclass
from pathlib import Path

from genefill.data.dataset import Axis, Dataset, Kind
from genefill.data.delimited import read_matrix


@dataclass(frozen=True)
class File:
    """A CSV or TSV file with labels in its first row and first column.

    Args:
        kind: ``None`` reads a symmetric matrix as `interactions` and any other as `expression`.
        genes_in: Where an expression matrix has its genes.
    """

    path: Path
    kind: Kind | None = None
    genes_in: Axis = "rows"

    def load(self) -> Dataset:
        return Dataset.of(read_matrix(self.path.expanduser()), kind=self.kind, genes_in=self.genes_in)
