"""Write matrices as the sheets of a workbook, each in the layout of the table that it came from."""

import io
import math
import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np

from genefill.io.cells import Rows, are_mostly_values, as_number, is_number
from genefill.io.output_columns import Column, header_rows, hole_mark, laid_out
from genefill.io.table import Table

WORKSHEET_ROWS = 1_048_575
"""Excel's limit on rows, less one for the header."""

WORKSHEET_COLUMNS = 16_384
"""Excel's limit on columns."""

_IMPUTED_STYLE = {"bg_color": "#FFF2CC", "italic": True}
"""How a filled cell looks in a workbook: pale yellow, and in italics for print without colour."""

_is_plain_number = re.compile(r"-?(0|[1-9]\d{0,14})(\.\d+)?([eE][+-]?\d{1,2})?", re.ASCII).fullmatch
"""Whether a worksheet keeps all that a cell says if it is stored as a number. An id such as 007 would not."""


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
            first_row = _write_rows(sheet, 0, [*table.preamble, *header_rows(table, columns)])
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
