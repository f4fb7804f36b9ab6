"""Write a matrix in the layout of the table that it came from."""

import csv
import io
import math
from collections.abc import Mapping
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from pyarrow import csv as arrow_csv

from genefill.io.cells import Rows
from genefill.io.table import Table

WORKSHEET_ROWS = 1_048_575
"""Excel's limit on rows, less one for the header."""

WORKSHEET_COLUMNS = 16_384
"""Excel's limit on columns."""

_IMPUTED_STYLE = {"bg_color": "#FFF2CC", "italic": True}
"""How a filled cell looks in a workbook: pale yellow, and in italics for print without colour."""


class Column(NamedTuple):
    """A column of the file to be written. Cells of text have the dtype `object`."""

    heading: str
    cells: np.ndarray


def laid_out(table: Table, values: np.ndarray) -> list[Column]:
    """Each column of the file, for a matrix shaped like the table's frame."""
    if table.pairs is not None:
        return _laid_out_as_pairs(table, table.pairs, values)
    by_column = np.ascontiguousarray(values.T)
    columns = [Column(str(label), cells) for label, cells in zip(table.frame.columns, by_column, strict=True)]
    for place, cells in sorted(table.beside.items()):
        columns.insert(place, Column(str(cells.name), cells.to_numpy(object)))
    return columns


def _laid_out_as_pairs(table: Table, pairs: pd.DataFrame, values: np.ndarray) -> list[Column]:
    """A long table's own records, and then one for each pair that it lacked."""
    row_end, column_end = table.ends
    listed_rows = table.frame.index.get_indexer(pairs[row_end])
    listed_columns = table.frame.columns.get_indexer(pairs[column_end])
    new_rows, new_columns = _unlisted_pairs(table, listed_rows, listed_columns)

    scores = values[np.append(listed_rows, new_rows), np.append(listed_columns, new_columns)]
    new_labels = {
        row_end: table.frame.index.to_numpy()[new_rows],
        column_end: table.frame.columns.to_numpy()[new_columns],
    }
    blanks = np.full(len(new_rows), "", object)
    columns = []
    for heading, listed_cells in pairs.items():
        if heading == table.score:
            columns.append(Column(str(heading), scores))
        else:
            new_cells = new_labels.get(heading, blanks)
            columns.append(Column(str(heading), np.append(listed_cells.to_numpy(object), new_cells)))
    return columns


def _unlisted_pairs(table: Table, listed_rows: np.ndarray, listed_columns: np.ndarray) -> tuple[np.ndarray, ...]:
    """The rows and the columns of the pairs of different genes that have no record. A map gets each pair once."""
    unlisted = table.frame.index.to_numpy()[:, None] != table.frame.columns.to_numpy()
    unlisted[listed_rows, listed_columns] = False
    if table.symmetric:
        unlisted = np.triu(unlisted & unlisted.T)
    return np.nonzero(unlisted)


def _header_rows(table: Table, columns: list[Column]) -> Rows:
    """As many rows of headings as the table came with, which may be none."""
    if table.headings:
        return table.headings
    if table.pairs is not None:
        has_header = isinstance(table.pairs.columns[0], str)
    else:
        has_header = not isinstance(table.frame.columns, pd.RangeIndex)
    if not has_header:
        return []
    return [[column.heading for column in columns]]


def _as_arrow(columns: list[Column]) -> pa.Table:
    """NaN becomes null, which is written as an empty cell."""
    arrays = []
    for column in columns:
        arrow_type = pa.string() if column.cells.dtype == object else None
        arrays.append(pa.array(column.cells, arrow_type, from_pandas=True))
    return pa.Table.from_arrays(arrays, [column.heading for column in columns])


def hole_mark(table: Table, part: str) -> str:
    """What stands for NaN in one of `Completed.matrices`. In an interval, a format's 0 would pass for a bound."""
    if table.hole_marks and part not in ("lower", "upper"):
        return table.hole_marks[0]
    return ""


def write_text(path: Path, table: Table, values: np.ndarray, separator: str, hole: str = "") -> None:
    """Delimited text. It has the table's own decimal mark if the separator is the table's own too."""
    columns = laid_out(table, values)
    body = _as_arrow(columns)
    if table.decimal == "," and separator == table.separator and separator != ",":
        body = _with_decimal_commas(body)
    if hole:
        marked = [cells.cast(pa.string()).fill_null(hole) for cells in body.columns]
        body = pa.Table.from_arrays(marked, body.column_names)

    # Arrow writes only one row of headings, and quotes them all, so the header is written apart.
    header = _as_lines([*table.preamble, *_header_rows(table, columns)], separator)
    quoting = "needed" if _needs_quotes(columns, separator) else "none"
    options = arrow_csv.WriteOptions(include_header=False, delimiter=separator, quoting_style=quoting)
    with pa.output_stream(path) as file:
        file.write(header)
        arrow_csv.write_csv(body, file, options)
        file.write(_as_lines(table.footer, separator))


def _as_lines(rows: Rows, separator: str) -> bytes:
    text = io.StringIO()
    csv.writer(text, delimiter=separator, lineterminator="\n").writerows(rows)
    return text.getvalue().encode()


def _with_decimal_commas(body: pa.Table) -> pa.Table:
    arrays = []
    for cells in body.columns:
        if cells.type != pa.string():
            cells = pc.replace_substring(cells.cast(pa.string()), ".", ",")
        arrays.append(cells)
    return pa.Table.from_arrays(arrays, body.column_names)


def _needs_quotes(columns: list[Column], separator: str) -> bool:
    """Arrow quotes either every cell of text or none, so quotes are used only if some cell needs them."""
    all_text = "".join("".join(column.cells) for column in columns if column.cells.dtype == object)
    return any(character in all_text for character in (separator, '"', "\n", "\r"))


def write_parquet(path: Path, table: Table, values: np.ndarray) -> None:
    """Labels in the first column are marked as pandas's index, unless they came from a plain column."""
    from pyarrow import parquet

    columns = laid_out(table, values)
    # Arrow can't convert a DataFrame whose headings repeat.
    headings_differ = len({column.heading for column in columns}) == len(columns)
    if 0 in table.beside and table.indexed and headings_differ:
        labels, *others = columns
        index = pd.Index(labels.cells, name=labels.heading or None)
        frame = pd.DataFrame({column.heading: column.cells for column in others}, index)
        parquet.write_table(pa.Table.from_pandas(frame), path)
    else:
        parquet.write_table(_as_arrow(columns), path)


class _ExactFloat(float):
    """A float that is formatted in full. XlsxWriter would round to 16 digits, and some numbers need 17."""

    def __format__(self, _: str) -> str:
        return float.__repr__(self)


def write_workbook(path: Path, table: Table, sheets: Mapping[str, np.ndarray]) -> None:
    """A sheet for each matrix. On the first, the cells that the matrix `imputed` marks are coloured."""
    import xlsxwriter

    contents = io.BytesIO()
    with xlsxwriter.Workbook(contents, {"in_memory": True}) as book:
        imputed_style = book.add_format(_IMPUTED_STYLE)
        for number, (title, values) in enumerate(sheets.items()):
            marks = None
            if number == 0 and "imputed" in sheets:
                marks = laid_out(table, sheets["imputed"])
            _fill_worksheet(book.add_worksheet(title), table, values, marks, imputed_style)
    path.write_bytes(contents.getbuffer())


def _fill_worksheet(sheet: Any, table: Table, values: np.ndarray, marks: list[Column] | None, style: Any) -> None:
    """Text is written as a string, so that it is never a formula. The numbers that `marks` marks get the `style`."""
    columns = laid_out(table, values)
    header = _header_rows(table, columns)
    for row, headings in enumerate(header):
        for place, heading in enumerate(headings):
            sheet.write_string(row, place, heading)

    body = zip(*(column.cells.tolist() for column in columns), strict=True)
    for row, cells in enumerate(body):
        sheet_row = len(header) + row
        for place, cell in enumerate(cells):
            if isinstance(cell, str):
                sheet.write_string(sheet_row, place, cell)
            elif not math.isnan(cell):
                is_marked = marks is not None and marks[place].cells[row]
                sheet.write_number(sheet_row, place, _ExactFloat(cell), style if is_marked else None)
