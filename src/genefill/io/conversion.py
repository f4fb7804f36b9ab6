"""Lay a table out for the format that an output's suffix asks for, where that isn't the one that it came in."""

from dataclasses import dataclass, field, replace

import numpy as np

from genefill.io.cells import is_number, is_value
from genefill.io.described import Annotation, Described
from genefill.io.formats import gct, treeview
from genefill.io.opening import HEAD_ROWS
from genefill.io.table import Table
from genefill.io.trees import Tree, tree_of_rows

GENES_IN_ROWS = (gct.SUFFIX, treeview.PCL, treeview.CDT)
"""The known formats that any matrix can be written in. They all have a row for each gene."""


@dataclass(frozen=True)
class Converted:
    """A layout, and how to turn a matrix that is shaped like the user's into one for it.

    Attributes:
        trees: Those of the rows and of the columns, by the suffix of each one's file, if the layout is clustered.
    """

    table: Table
    transposed: bool = False
    trees: dict[str, Tree] = field(default_factory=dict)

    def arranged(self, values: np.ndarray) -> np.ndarray:
        if self.transposed:
            values = values.T
        if self.trees:
            values = values[np.ix_(self.trees[".gtr"].order, self.trees[".atr"].order)]
        return values


def in_own_format(table: Table) -> Converted:
    return Converted(gct.recounted(table) if table.own_suffix == gct.SUFFIX else table)


def in_known_format(table: Table, suffix: str, filled: np.ndarray, genes_in_columns: bool) -> Converted:
    """`suffix` is one of `GENES_IN_ROWS`. A .cdt is clustered on the `filled` matrix."""
    matrix = Described.of(table)
    if genes_in_columns:
        matrix = matrix.transposed()
        filled = filled.T
    if suffix == gct.SUFFIX:
        return Converted(gct.as_gct(matrix), genes_in_columns)
    if suffix == treeview.PCL:
        return Converted(treeview.as_pcl(matrix), genes_in_columns)
    genes = tree_of_rows(filled)
    arrays = tree_of_rows(filled.T)
    clustered = treeview.as_cdt(matrix.reordered(genes.order, arrays.order), genes.order, arrays.order)
    return Converted(clustered, genes_in_columns, {".gtr": genes, ".atr": arrays})


def as_typed_table(table: Table) -> Converted:
    """For Parquet: the labels first, then every other column that isn't the matrix's, under one row of headings."""
    matrix = Described.of(table)
    return Converted(matrix.table([Annotation(matrix.corner, matrix.rows), *matrix.row_annotations], []))


def as_plain_table(table: Table) -> Converted:
    """The labels, the annotations in words, and the matrix. Any others would pass for samples or genes there."""
    matrix = Described.of(table)
    in_words = filter(_is_in_words, matrix.row_annotations)
    plain = matrix.table([Annotation(matrix.corner, matrix.rows), *in_words], [])
    return Converted(replace(plain, separator=table.separator, decimal=table.decimal))


def left_out_of_plain_table(table: Table, typed: bool) -> list[str]:
    """The headings of the annotations that `as_plain_table` drops, or `as_typed_table` if it is `typed`."""
    matrix = Described.of(table)
    columns = [] if typed else [column for column in matrix.row_annotations if not _is_in_words(column)]
    headings = [annotation.heading for annotation in (*columns, *matrix.column_annotations)]
    if table.preamble and table.own_suffix != gct.SUFFIX:  # whose preamble only counts the matrix
        headings.insert(0, "above the table")
    return headings


def _is_in_words(column: Annotation) -> bool:
    """Judged from the first cells, as a reader of the plain table will judge it."""
    cells = [cell for cell in column.cells[: HEAD_ROWS - 1] if cell]
    words = {cell for cell in cells if not is_value(cell)}
    return len(words) > 2 * sum(1 for cell in cells if is_number(cell))
