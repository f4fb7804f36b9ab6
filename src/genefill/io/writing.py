"""Write a matrix in the layout of the table that it came from."""

import csv
import io
import json
import math
import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from pyarrow import csv as arrow_csv

from genefill.io.cells import Rows, are_mostly_values, as_number, is_number
from genefill.io.formats.point_mutants import ALLELE_JOINER
from genefill.io.pairing import labels_of
from genefill.io.parquet import ANNOTATIONS_KEY
from genefill.io.table import Table

WORKSHEET_ROWS = 1_048_575
"""Excel's limit on rows, less one for the header."""

WORKSHEET_COLUMNS = 16_384
"""Excel's limit on columns."""

_IMPUTED_STYLE = {"bg_color": "#FFF2CC", "italic": True}
"""How a filled cell looks in a workbook: pale yellow, and in italics for print without colour."""

_QUOTED_CELLS_AT_ONCE = 4_000_000
"""Lines that need quotes are joined in blocks of about this many cells, to keep their text small."""

_is_plain_number = re.compile(r"-?(0|[1-9]\d{0,14})(\.\d+)?([eE][+-]?\d{1,2})?", re.ASCII).fullmatch
"""Whether a worksheet keeps all that a cell says if it is stored as a number. An id such as 007 would not."""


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
    row_side, column_side = table.ends
    listed_rows = table.frame.index.get_indexer(labels_of(pairs, row_side))
    listed_columns = table.frame.columns.get_indexer(labels_of(pairs, column_side))
    new_rows, new_columns = _unlisted_pairs(table, listed_rows, listed_columns)

    scores = values[np.append(listed_rows, new_rows), np.append(listed_columns, new_columns)]
    new_labels = _label_cells(table.frame.index, row_side, new_rows)
    new_labels |= _label_cells(table.frame.columns, column_side, new_columns)
    columns = []
    for heading, listed in pairs.items():
        if heading == table.score:
            columns.append(Column(str(heading), scores))
            continue
        listed_cells = listed.to_numpy(object)
        new_cells = new_labels.get(heading)
        if new_cells is None:
            new_cells = _cells_that_follow_labels(listed_cells, listed_rows, new_rows)
        if new_cells is None:
            new_cells = _cells_that_follow_labels(listed_cells, listed_columns, new_columns)
        if new_cells is None:
            new_cells = np.full(len(new_rows), "", object)
        columns.append(Column(str(heading), np.append(listed_cells, new_cells)))
    return columns


def _label_cells(labels: pd.Index, side: tuple[object, ...], positions: np.ndarray) -> dict[object, np.ndarray]:
    """The labels at these positions, by the column that they go in. A gene and its allele may have one each."""
    if len(side) == 1:
        return {side[0]: labels.to_numpy()[positions]}
    parts = np.array([label.partition(ALLELE_JOINER) for label in labels], object)[positions]
    return {side[0]: parts[:, 0], side[1]: parts[:, 2]}


def _cells_that_follow_labels(cells: np.ndarray, listed: np.ndarray, new: np.ndarray) -> np.ndarray | None:
    """The new records' cells in a column that describes one side of a pair, as a strain's name or own fitness does.

    It is None for any other column. One that never varies, or whose labels hardly recur, may be about the measurement.
    """
    if not len(new):
        return None
    by_label = np.full(max(listed.max(), new.max()) + 1, "", object)
    by_label[listed] = cells
    labels_recur = len(np.unique(listed)) <= len(listed) / 2
    if labels_recur and (by_label[listed] == cells).all() and (cells != cells[0]).any():
        return by_label[new]
    return None


def _unlisted_pairs(table: Table, listed_rows: np.ndarray, listed_columns: np.ndarray) -> tuple[np.ndarray, ...]:
    """The rows and the columns of the pairs of different genes that have no record. A map gets each pair once."""
    unlisted = table.frame.index.to_numpy()[:, None] != table.frame.columns.to_numpy()
    unlisted[listed_rows, listed_columns] = False
    if table.modelled is not None:
        unlisted[~table.modelled] = False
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

    with pa.output_stream(path) as file:
        file.write(_preamble_lines(table, separator))
        # Arrow writes only one row of headings, and quotes them all, so the header is written apart.
        file.write(_as_lines(_header_rows(table, columns), separator))
        if _needs_quotes(columns, separator):
            _write_with_quotes(body, file, separator)
        else:
            options = arrow_csv.WriteOptions(include_header=False, delimiter=separator, quoting_style="none")
            arrow_csv.write_csv(body, file, options)
        file.write(_as_lines(table.footer, separator))


def _preamble_lines(table: Table, separator: str) -> bytes:
    """Between tabs, the cells of a preamble stand as they did in the file, with any quotes of their own."""
    if separator == "\t":
        return "".join("\t".join(row) + "\n" for row in table.preamble).encode()
    return _as_lines(table.preamble, separator)


def _write_with_quotes(body: pa.Table, file: pa.NativeFile, separator: str) -> None:
    """Quotes only the cells that need it. Arrow would quote all text, and R takes a quoted number for text."""
    special = f'[{separator}"\r\n]'
    for block in body.to_batches(max(_QUOTED_CELLS_AT_ONCE // body.num_columns, 1)):
        columns = []
        for cells in block.columns:
            text = cells.cast(pa.string()).fill_null("")
            if cells.type == pa.string():
                quoted = pc.binary_join_element_wise('"', pc.replace_substring(text, '"', '""'), '"', "")
                text = pc.if_else(pc.match_substring_regex(text, special), quoted, text)
            columns.append(text)
        lines = pc.binary_join_element_wise(*columns, separator).to_pylist()
        file.write("".join(line + "\n" for line in lines).encode())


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
    all_text = "".join("".join(column.cells) for column in columns if column.cells.dtype == object)
    return any(character in all_text for character in (separator, '"', "\n", "\r"))


def write_parquet(path: Path, table: Table, values: np.ndarray) -> None:
    """Labels in the first column are marked as pandas's index, unless they came from a plain column.

    The other columns that aren't the matrix's are listed in the file's metadata, since some may hold numbers.
    """
    from pyarrow import parquet

    columns = laid_out(table, values)
    # Arrow can't convert a DataFrame whose headings repeat.
    headings_differ = len({column.heading for column in columns}) == len(columns)
    if 0 in table.beside and table.indexed and headings_differ:
        labels, *others = columns
        index = pd.Index(labels.cells, name=labels.heading or None)
        frame = pd.DataFrame({column.heading: column.cells for column in others}, index)
        contents = pa.Table.from_pandas(frame)
        annotations = [column.heading for column in others if column.cells.dtype == object]
    else:
        contents = _as_arrow(columns)
        annotations = [str(cells.name) for cells in table.beside.values()]
    metadata = {**(contents.schema.metadata or {}), ANNOTATIONS_KEY: json.dumps(annotations)}
    parquet.write_table(contents.replace_schema_metadata(metadata), path)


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
            columns = laid_out(table, values)
            marks = None
            if number == 0 and "imputed" in sheets:
                marks = laid_out(table, sheets["imputed"])
            sheet = book.add_worksheet(title)
            first_row = _write_rows(sheet, 0, [*table.preamble, *_header_rows(table, columns)])
            _write_body(sheet, first_row, _typed_cells(table, columns, hole_mark(table, title)), marks, imputed_style)
            _write_rows(sheet, first_row + len(columns[0].cells), table.footer)
    path.write_bytes(contents.getbuffer())


def _write_rows(sheet: Any, first_row: int, rows: Rows) -> int:
    """Gives the number of the next row."""
    for row, cells in enumerate(rows, first_row):
        for place, cell in enumerate(cells):
            sheet.write_string(row, place, cell)
    return first_row + len(rows)


def _typed_cells(table: Table, columns: list[Column], hole: str) -> list[list[str | float]]:
    """Each column's cells as a worksheet should hold them. Numeric annotations become numbers, and labels never do."""
    label_places = {table.label_place}
    if table.pairs is not None:
        label_places = {table.pairs.columns.get_loc(name) for side in table.ends for name in side}
    hole_cell = as_number(hole) if is_number(hole) else hole

    def number_if_one(cell: str) -> str | float:
        number = cell.replace(",", ".") if table.decimal == "," else cell
        return float(number) if _is_plain_number(number) else cell

    typed = []
    for place, column in enumerate(columns):
        cells = column.cells.tolist()
        if column.cells.dtype != object:
            cells = [hole_cell if math.isnan(cell) else cell for cell in cells]
        elif place not in label_places and are_mostly_values([cell for cell in cells if cell]):
            cells = [number_if_one(cell) for cell in cells]
        typed.append(cells)
    return typed


def _write_body(sheet: Any, first_row: int, columns: list[list], marks: list[Column] | None, style: Any) -> None:
    """Text is written as a string, so that it is never a formula. The numbers that `marks` marks get the `style`."""
    for row, cells in enumerate(zip(*columns, strict=True)):
        for place, cell in enumerate(cells):
            if not isinstance(cell, str):
                is_marked = marks is not None and marks[place].cells[row] == 1
                sheet.write_number(first_row + row, place, _ExactFloat(cell), style if is_marked else None)
            elif cell:
                sheet.write_string(first_row + row, place, cell)
