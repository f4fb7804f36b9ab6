"""Write matrices as the sheets of a workbook, each in the layout of the table that it came from."""

import html
import re
from collections.abc import Mapping
from itertools import product
from pathlib import Path
from string import ascii_uppercase
from typing import Any

import numpy as np
import pandas as pd

from genefill.io.cells import Rows, are_mostly_values, as_number, is_number
from genefill.io.output_columns import Column, header_rows, hole_mark, laid_out
from genefill.io.table import Table

WORKSHEET_ROWS = 1_048_575
"""Excel's limit on rows, less one for the header."""

WORKSHEET_COLUMNS = 16_384
"""Excel's limit on columns."""

LONGEST_TEXT = 32_767
"""Excel's limit on the characters in a cell. Longer text is cut there."""

_COMPRESSION_LEVEL = 1
"""The usual level of 6 takes twice as long, for a file that is only a little smaller."""

_IMPUTED_STYLE = {"bg_color": "#FFF2CC", "italic": True}
"""How a filled cell looks in a workbook: pale yellow, and in italics for print without colour."""

_is_plain_number = re.compile(r"-?(0|[1-9]\d{0,14})(\.\d+)?([eE][+-]?\d{1,2})?", re.ASCII).fullmatch
"""Whether a worksheet keeps all that a cell says if it is stored as a number. An id such as 007 would not."""


def write_workbook(path: Path, table: Table, sheets: Mapping[str, np.ndarray]) -> None:
    """A sheet for each matrix. On the first, the cells that the matrix `imputed` marks are coloured.

    xlsxturbo writes each number with all its digits, and each `str` as a string, which is never a formula.
    """
    import xlsxturbo

    contents: list[tuple[pd.DataFrame, str, Any]] = []
    for number, (title, values) in enumerate(sheets.items()):
        columns = laid_out(table, values)
        top_rows = [*table.preamble, *header_rows(table, columns)]
        body = _typed_cells(table, columns, hole_mark(table, title))
        options = {}
        if number == 0 and "imputed" in sheets:
            options["cells"] = _coloured_cells(body, laid_out(table, sheets["imputed"]), len(top_rows))
        contents.append((_whole_sheet(top_rows, body, table.footer), title, options))
    with path.open("wb") as file:
        xlsxturbo.dfs_to_xlsx(contents, file, header=False, compression_level=_COMPRESSION_LEVEL)


def _whole_sheet(top_rows: Rows, body: np.ndarray, footer: Rows) -> pd.DataFrame:
    """The rows may differ in length. An empty cell is None."""
    footer_start = len(top_rows) + len(body)
    width = max([body.shape[1], *map(len, top_rows), *map(len, footer)])
    cells = np.full((footer_start + len(footer), width), None, object)
    cells[len(top_rows) : footer_start, : body.shape[1]] = body
    for row, texts in [*enumerate(top_rows), *enumerate(footer, footer_start)]:
        cells[row, : len(texts)] = [_as_text(text) for text in texts]
    return pd.DataFrame(cells, dtype=object, copy=False)


def _typed_cells(table: Table, columns: list[Column], hole: str) -> np.ndarray:
    """The cells as a worksheet should hold them. Numeric annotations become numbers, and labels never do."""
    label_places = {table.label_place}
    if table.pairs is not None:
        label_places = {table.pairs.columns.get_loc(name) for side in table.ends for name in side}
    hole_cell = as_number(hole) if is_number(hole) else hole

    def number_if_one(cell: str) -> str | float:
        number = cell.replace(",", ".") if table.decimal == "," else cell
        return float(number) if _is_plain_number(number) else _as_text(cell)

    typed = np.empty((len(columns[0].cells), len(columns)), object, order="F")
    for place, (_, cells) in enumerate(columns):
        if cells.dtype != object:
            typed[:, place] = cells
            typed[np.isnan(cells), place] = hole_cell
        elif place not in label_places and are_mostly_values([cell for cell in cells if cell]):
            typed[:, place] = [number_if_one(cell) for cell in cells]
        else:
            typed[:, place] = [_as_text(cell) for cell in cells]
    return typed


def _as_text(text: str) -> str:
    """The writer takes text between <r> and </r> for markup, so such text is given as the markup that shows it."""
    text = text[:LONGEST_TEXT]
    if text.startswith("<r>") and text.endswith("</r>"):
        return f'<r><t xml:space="preserve">{html.escape(text, quote=False)}</t></r>'
    return text


def _coloured_cells(body: np.ndarray, marks: list[Column], first_row: int) -> dict[str, dict[str, Any]]:
    """The value and the style of each cell that `marks` marks, by an address such as B7."""
    column_letters = ("".join(letters) for count in (1, 2, 3) for letters in product(ascii_uppercase, repeat=count))
    coloured = {}
    for cells, mark, letters in zip(body.T, marks, column_letters, strict=False):
        for row in np.flatnonzero(mark.cells == 1).tolist():
            coloured[f"{letters}{first_row + row + 1}"] = {"value": cells[row], "format": _IMPUTED_STYLE}
    return coloured
