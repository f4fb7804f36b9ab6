"""Write a matrix as text or Parquet, in the layout of the table that it came from."""

import csv
import io
import json
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from pyarrow import csv as arrow_csv

from genefill.io.cells import Rows
from genefill.io.output_columns import Column, header_rows, laid_out
from genefill.io.parquet import ANNOTATIONS_KEY
from genefill.io.table import Table

_QUOTED_CELLS_AT_ONCE = 4_000_000
"""Lines that need quotes are joined in blocks of about this many cells, to keep their text small."""


def _as_arrow(columns: list[Column]) -> pa.Table:
    """NaN becomes null, which is written as an empty cell."""
    arrays = []
    for column in columns:
        arrow_type = pa.string() if column.cells.dtype == object else None
        arrays.append(pa.array(column.cells, arrow_type, from_pandas=True))
    return pa.Table.from_arrays(arrays, [column.heading for column in columns])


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
        file.write(_as_lines(header_rows(table, columns), separator))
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
