"""A table's labels and annotations apart from any layout, so that it can be laid out in another format."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple, Self

import numpy as np
import pandas as pd

from genefill.io.table import Table


class Annotation(NamedTuple):
    """A cell of text for each row of a matrix, or for each column."""

    heading: str
    cells: Sequence[str]


@dataclass(frozen=True)
class Described:
    """`corner` is the heading of the rows' labels."""

    corner: str
    rows: Sequence[str]
    columns: Sequence[str]
    row_annotations: list[Annotation]
    column_annotations: list[Annotation]

    @classmethod
    def of(cls, table: Table) -> Self:
        rows = [str(label) for label in table.frame.index]
        columns = [str(label) for label in table.frame.columns]
        label_place = table.label_place
        row_annotations = [
            Annotation(str(cells.name or f"column {place + 1}"), cells.tolist())
            for place, cells in sorted(table.beside.items())
            if place != label_place
        ]
        matrix_places = [place for place in range(len(columns) + len(table.beside)) if place not in table.beside]
        column_annotations = []
        for line, row in enumerate(table.headings, 1):
            cells = [row[place] for place in matrix_places]
            if any(cells) and cells != columns:
                heading = row[0] if 0 in table.beside else ""
                column_annotations.append(Annotation(heading or f"row {line}", cells))
        corner = "" if label_place is None else str(table.beside[label_place].name or "")
        return cls(corner, rows, columns, row_annotations, column_annotations)

    @property
    def shape(self) -> tuple[int, int]:
        return len(self.rows), len(self.columns)

    def transposed(self) -> Described:
        return Described("", self.columns, self.rows, self.column_annotations, self.row_annotations)

    def reordered(self, row_order: list[int], column_order: list[int]) -> Self:
        def in_order(cells: Sequence[str], order: list[int]) -> list[str]:
            return [cells[position] for position in order]

        return replace(
            self,
            rows=in_order(self.rows, row_order),
            columns=in_order(self.columns, column_order),
            row_annotations=[Annotation(name, in_order(cells, row_order)) for name, cells in self.row_annotations],
            column_annotations=[
                Annotation(name, in_order(cells, column_order)) for name, cells in self.column_annotations
            ],
        )

    def table(self, left: list[Annotation], under_header: list[Annotation]) -> Table:
        """The layout that has these columns to the left of the matrix, and these rows between it and its header."""
        header = [*(column.heading for column in left), *self.columns]
        blanks = [""] * (len(left) - 1)
        no_values = np.broadcast_to(np.nan, self.shape)
        return Table(
            pd.DataFrame(no_values, pd.Index(self.rows, object), pd.Index(self.columns, object), copy=False),
            beside={place: pd.Series(cells, dtype=object, name=name) for place, (name, cells) in enumerate(left)},
            headings=[header, *([row.heading, *blanks, *row.cells] for row in under_header)],
        )
