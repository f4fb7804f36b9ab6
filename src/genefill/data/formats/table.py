"""A matrix as it was laid out in its file, with all that is needed to write it back that way."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace

import numpy as np
import pandas as pd


@dataclass(frozen=True, eq=False)
class Table:
    """The numbers are in `frame`, whose labels are a `RangeIndex` on an axis that has none.

    Attributes:
        beside: The columns that aren't the matrix's, labels included, by their place among all columns.
        pairs: A long table's own records, and `score` the name of their column of numbers.
        indexed: False if a typed table had its labels as a plain column.
    """

    frame: pd.DataFrame
    beside: Mapping[int, pd.Series] = field(default_factory=dict)
    separator: str | None = None
    decimal: str = "."
    pairs: pd.DataFrame | None = None
    score: object = None
    indexed: bool = True

    @classmethod
    def of(cls, frame: pd.DataFrame) -> "Table":
        """With the labels of the rows as the first column."""
        labels = pd.Series(frame.index.astype(str), name=frame.index.name or "")
        return cls(frame, {} if isinstance(frame.index, pd.RangeIndex) else {0: labels})

    def keeping(self, kept: np.ndarray, rows: bool) -> "Table":
        """With only some of its rows, or of its columns."""
        if rows:
            return replace(self, frame=self.frame[kept], beside={at: cells[kept] for at, cells in self.beside.items()})
        return replace(self, frame=self.frame.loc[:, kept])
