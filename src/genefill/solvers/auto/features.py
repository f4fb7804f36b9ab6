"""The named numbers that describe each entry to the stack."""

from dataclasses import dataclass, field

import numpy as np

Matrices = dict[str, np.ndarray]
"""Features by name. Each is shaped like the problem, or is one row or one column that holds for all."""


@dataclass(frozen=True)
class Features:
    """Of every entry of one matrix.

    Attributes:
        estimates: Predictions of the entry itself. The stack starts from a blend of these. They are the first
            columns of the table, and the very first also tells the neural net how large the entry is.
        of_entry: Any other features.
        of_first_gene: Only on a symmetric map, where (i, j) is one pair: features that were computed for gene i.
            Each is read twice, at (i, j) and at (j, i), so that the stack hears of both genes.
    """

    estimates: Matrices
    of_entry: Matrices = field(default_factory=dict)
    of_first_gene: Matrices = field(default_factory=dict)

    @property
    def names(self) -> list[str]:
        """Of the columns that `at` gives."""
        first = [f"{name} of the first gene" for name in self.of_first_gene]
        second = [f"{name} of the second gene" for name in self.of_first_gene]
        return [*self.estimates, *self.of_entry, *first, *second]

    @property
    def swapped_order(self) -> np.ndarray | None:
        """The order of those columns that describes (j, i) in place of (i, j), if that is the same pair."""
        if not self.of_first_gene:
            return None
        common = np.arange(len(self.estimates) + len(self.of_entry))
        first = len(common) + np.arange(len(self.of_first_gene))
        second = first + len(first)
        return np.concatenate([common, second, first])

    def at(self, rows: np.ndarray, columns: np.ndarray) -> np.ndarray:
        """A table with a row for each of these entries, and a column for each feature."""
        as_given = [*self.estimates.values(), *self.of_entry.values(), *self.of_first_gene.values()]
        table = [_read(matrix, rows, columns) for matrix in as_given]
        table += [_read(matrix, columns, rows) for matrix in self.of_first_gene.values()]
        return np.stack(table, axis=1, dtype=np.float32)


def _read(matrix: np.ndarray, rows: np.ndarray, columns: np.ndarray) -> np.ndarray:
    if matrix.shape[0] == 1:
        rows = np.zeros_like(rows)
    if matrix.shape[1] == 1:
        columns = np.zeros_like(columns)
    return matrix[rows, columns]
