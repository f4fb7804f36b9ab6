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
        pairs: A long table's own records. `ends` and `score` name their columns of labels and of numbers.
        symmetric: Whether its pairs are those of one map, in either order.
        headings: The rows of the header, if there are several.
        indexed: False if a typed table had its labels as a plain column.
    """

    frame: pd.DataFrame
    beside: Mapping[int, pd.Series] = field(default_factory=dict)
    separator: str | None = None
    decimal: str = "."
    pairs: pd.DataFrame | None = None
    ends: tuple[object, ...] = ()
    score: object = None
    indexed: bool = True
    symmetric: bool = False
    headings: list[list[str]] = field(default_factory=list)

    @classmethod
    def of(cls, frame: pd.DataFrame) -> "Table":
        """With the labels of the rows as the first column."""
        labels = pd.Series(frame.index.astype(str), name=frame.index.name or "")
        return cls(frame, {} if isinstance(frame.index, pd.RangeIndex) else {0: labels})

    @property
    def matrix(self) -> pd.DataFrame:
        """What is fitted: a map given as pairs has each in both places, with the mean of reciprocal crosses."""
        return (self.frame.fillna(self.frame.T) + self.frame.T.fillna(self.frame)) / 2 if self.symmetric else self.frame

    def keeping(self, kept: np.ndarray, rows: bool) -> "Table":
        """With only some of its rows, or of its columns."""
        if rows:
            return replace(self, frame=self.frame[kept], beside={at: cells[kept] for at, cells in self.beside.items()})
        return replace(self, frame=self.frame.loc[:, kept], headings=[])
