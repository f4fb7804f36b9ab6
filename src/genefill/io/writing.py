"""Write a matrix in the layout of the table that it came from."""

import csv
import io
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from pyarrow import csv as arrow_csv

from genefill.io.table import Table

Columns = list[tuple[str, np.ndarray]]
WORKSHEET_ROWS, WORKSHEET_COLUMNS = 1_048_575, 16_384


def laid_out(table: Table, values: np.ndarray) -> Columns:
    """Each column of the file, with its heading, for a matrix shaped like the table's frame."""
    if table.pairs is not None:
        return _long(table, table.pairs, values)
    columns = list(zip(map(str, table.frame.columns), np.ascontiguousarray(values.T), strict=True))
    for place, cells in sorted(table.beside.items()):
        columns.insert(place, (str(cells.name), cells.to_numpy(object)))
    return columns


def _long(table: Table, pairs: pd.DataFrame, values: np.ndarray) -> Columns:
    """The table's own records, and then one for each pair that it lacked."""
    first, second = table.frame.axes
    rows, columns = first.get_indexer(pairs[table.ends[0]]), second.get_indexer(pairs[table.ends[1]])
    lacking = first.to_numpy()[:, None] != second.to_numpy()
    lacking[rows, columns] = False
    more_rows, more_columns = np.nonzero(np.triu(lacking & lacking.T) if table.symmetric else lacking)
    added = dict(zip(table.ends, (first.to_numpy()[more_rows], second.to_numpy()[more_columns]), strict=True))
    scores, blanks = (
        values[np.append(rows, more_rows), np.append(columns, more_columns)],
        np.full(len(more_rows), "", object),
    )
    return [
        (str(name), scores if name == table.score else np.append(cells.to_numpy(object), added.get(name, blanks)))
        for name, cells in pairs.items()
    ]


def _header(table: Table, columns: Columns) -> list[list[str]]:
    named = (
        isinstance(table.pairs.columns[0], str)
        if table.pairs is not None
        else not isinstance(table.frame.columns, pd.RangeIndex)
    )
    return table.headings or [[name for name, _ in columns]] * named


def _arrow(columns: Columns) -> pa.Table:
    arrays = [pa.array(cells, pa.string() if cells.dtype == object else None, from_pandas=True) for _, cells in columns]
    return pa.Table.from_arrays(arrays, [name for name, _ in columns])


def write_text(path: Path, table: Table, values: np.ndarray, separator: str) -> None:
    """With the table's own decimal mark, if the separator is its own too."""
    columns = laid_out(table, values)
    cells = _arrow(columns)
    if table.decimal == "," and separator == table.separator != ",":
        arrays = [
            c if c.type == pa.string() else pc.replace_substring(c.cast(pa.string()), ".", ",") for c in cells.columns
        ]
        cells = pa.Table.from_arrays(arrays, cells.column_names)
    texts = "".join("".join(column) for _, column in columns if column.dtype == object)
    quoting = "needed" if {separator, '"', "\n", "\r"} & set(texts) else "none"
    header = io.StringIO()
    csv.writer(header, delimiter=separator, lineterminator="\n").writerows(_header(table, columns))
    with pa.output_stream(path) as file:
        file.write(header.getvalue().encode())
        arrow_csv.write_csv(
            cells, file, arrow_csv.WriteOptions(include_header=False, delimiter=separator, quoting_style=quoting)
        )


def write_parquet(path: Path, table: Table, values: np.ndarray) -> None:
    """Labels in the first column are marked as pandas's index, unless they came from a plain column."""
    from pyarrow import parquet

    columns = laid_out(table, values)
    names = [name for name, _ in columns]
    if 0 in table.beside and table.indexed and len(set(names)) == len(names):
        frame = pd.DataFrame(dict(columns[1:]), pd.Index(columns[0][1], name=names[0] or None))
        parquet.write_table(pa.Table.from_pandas(frame), path)
    else:
        parquet.write_table(_arrow(columns), path)


class _Exact(float):
    """XlsxWriter would round to 16 digits, and some numbers need 17."""

    def __format__(self, _: str) -> str:
        return float.__repr__(self)


def write_workbook(path: Path, table: Table, sheets: Mapping[str, np.ndarray]) -> None:
    """Text is never a formula. On the first sheet, the cells that the sheet `imputed` names are coloured."""
    import xlsxwriter

    contents = io.BytesIO()
    with xlsxwriter.Workbook(contents, {"in_memory": True}) as book:
        marked: Any = book.add_format({"bg_color": "#FFF2CC", "italic": True})
        marks = [cells for _, cells in laid_out(table, sheets["imputed"])] if "imputed" in sheets else None
        for name, values in sheets.items():
            sheet, columns = book.add_worksheet(name), laid_out(table, values)
            for row, headings in enumerate(header := _header(table, columns)):
                for place, heading in enumerate(headings):
                    sheet.write_string(row, place, heading)
            for row, cells in enumerate(zip(*(cells.tolist() for _, cells in columns), strict=True)):
                for place, cell in enumerate(cells):
                    if isinstance(cell, str):
                        sheet.write_string(row + len(header), place, cell)
                    elif cell == cell:
                        look = marked if marks and marks[place][row] else None
                        sheet.write_number(row + len(header), place, _Exact(cell), look)
            marks = None
    path.write_bytes(contents.getbuffer())
