"""A matrix as it was laid out in its file, with all that is needed to write it back that way."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace

import numpy as np
import pandas as pd

from genefill.data.dataset import Axis, Kind

NUMERIC_KINDS = "biuf"
"""NumPy's codes for the dtypes that a matrix may have: boolean, signed and unsigned integer, and float."""


@dataclass(frozen=True, eq=False)
class Table:
    """A matrix and its layout.

    Attributes:
        frame: The numbers. An axis that has no labels has a `RangeIndex`.
        beside: The columns that aren't the matrix's, labels included, by their place among all columns.
        separator: What parted the cells. It is a tab for a worksheet, and None for a binary file.
        decimal: The decimal mark.
        pairs: A long table's own records.
        ends: The names of the columns of `pairs` that label the rows, and of those that label the columns.
        score: The name of the column of numbers in `pairs`.
        indexed: False if a typed table had its labels as a plain column.
        symmetric: Whether the pairs are those of one map, in either order.
        headings: The rows of the header, if there are several.
        sheet: The name of the worksheet, if it was one.
        format: The name of the known format that it was read as, if any.
        preamble, footer: A known format's rows above the header and below the matrix.
        own_suffix: That format's suffix, if only those rows or its extra headings show where the matrix is.
        hole_marks: What that format writes in a hole. The first is written back in any hole that stays one.
        modelled: Which rows are fitted, if not all are. The others, such as decoys, are written back as they were.
        kind, genes_in: What the matrix is and which axis has the genes, if its format says.
        notes: What the user should know of how it was read.
    """

    frame: pd.DataFrame
    beside: Mapping[int, pd.Series] = field(default_factory=dict)
    separator: str | None = None
    decimal: str = "."
    pairs: pd.DataFrame | None = None
    ends: tuple[tuple[object, ...], ...] = ()
    score: object = None
    indexed: bool = True
    symmetric: bool = False
    headings: list[list[str]] = field(default_factory=list)
    sheet: str | None = None
    format: str | None = None
    preamble: list[list[str]] = field(default_factory=list)
    footer: list[list[str]] = field(default_factory=list)
    own_suffix: str | None = None
    hole_marks: tuple[str, ...] = ()
    modelled: np.ndarray | None = None
    kind: Kind | None = None
    genes_in: Axis | None = None
    notes: tuple[str, ...] = ()

    @classmethod
    def of(cls, frame: pd.DataFrame) -> Table:
        """The plain layout: the labels of the rows, if there are any, are the first column."""
        if isinstance(frame.index, pd.RangeIndex):
            return cls(frame)
        labels = pd.Series(frame.index.astype(str), name=frame.index.name or "")
        return cls(frame, beside={0: labels})

    @property
    def matrix(self) -> pd.DataFrame:
        """What is fitted. A map given as pairs has each in both places, with the mean of any reciprocal crosses."""
        if self.modelled is not None:
            return self.frame[self.modelled]
        if not self.symmetric:
            return self.frame
        mirrored = self.frame.T
        return (self.frame.fillna(mirrored) + mirrored.fillna(self.frame)) / 2

    @property
    def label_place(self) -> int | None:
        """Which of the columns beside the matrix has the rows' labels, if one does."""
        labels = [str(label) for label in self.frame.index]
        return next((place for place, cells in sorted(self.beside.items()) if cells.tolist() == labels), None)

    @property
    def modelled_shape(self) -> tuple[int, int]:
        rows, columns = self.frame.shape
        if self.modelled is not None:
            rows = int(self.modelled.sum())
        return rows, columns

    def in_all_rows(self, matrix: np.ndarray, elsewhere: float) -> np.ndarray:
        """A result for the modelled rows, with `elsewhere` in the rows that weren't."""
        if self.modelled is None:
            return matrix
        whole = np.full(self.frame.shape, elsewhere, matrix.dtype)
        whole[self.modelled] = matrix
        return whole

    def keeping(self, kept: np.ndarray, rows: bool) -> Table:
        """The table with only the `kept` rows, or with only the `kept` columns if `rows` is false."""
        if rows:
            beside = {place: cells[kept] for place, cells in self.beside.items()}
            return replace(self, frame=self.frame[kept], beside=beside)
        frame = self.frame.loc[:, kept]
        return replace(self, frame=frame, headings=[], preamble=[], footer=[], own_suffix=None)
