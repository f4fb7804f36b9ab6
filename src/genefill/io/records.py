"""Tables with a record per row: edge lists, aliases, cell labels and long tables of scores."""

from collections import Counter
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from genefill.io.cells import Numerals, is_number, is_value
from genefill.io.sheet import Sheet, lines_of, open_sheet
from genefill.support.errors import Refusal


def read_records(sheet: Sheet) -> pd.DataFrame:
    """Trimmed text. The columns are numbered, unless the first row has text where the others have numbers.

    So a header above nothing but labels stays, as a record. It matches no gene, and so does no harm.
    """
    head = [_unpadded(row) for row in sheet.head]
    widths = Counter(len(row) for row in head if len(row) > 1 and not row[0].startswith("#"))
    if not widths:
        raise Refusal(f"{sheet.name} has no two columns of labels")
    usual = widths.most_common(1)[0][0]
    start = next(line for line, row in enumerate(head) if len(row) >= usual and all(row[1:2]))
    while head[start][0].startswith("#") and head[start + 1][:1] and _is_header(head[start + 1 :]):
        start += 1
    width = max(len(row) for row in head[start:] if row is head[start] or not "".join(row).startswith("#"))
    named = _is_header(head[start:])
    names = [name.lstrip("#") for name in head[start]] if named else []

    table = sheet.typed(start + named, width, ())
    if table is None:
        records = pd.DataFrame(sheet.regular(start + named, width, padding=True), columns=range(width))
    else:
        records = pa.table(list(map(pc.utf8_trim_whitespace, table.columns)), table.column_names).to_pandas()
    records.columns = [*names, *range(len(names), width)]
    first, second = records.iloc[:, 0], records.iloc[:, 1]
    comments = [text for text in first.unique() if text.startswith("#")]
    return records[((first != "") | (second != "")) & ~first.isin(comments)].reset_index(drop=True)


def _unpadded(row: list[str]) -> list[str]:
    return row[: max((place + 1 for place, cell in enumerate(row) if cell), default=0)]


def _is_header(rows: list[list[str]]) -> bool:
    first, *rest = rows
    below = [[row[place] for row in rest if place < len(row) and row[place]] for place in range(len(first))]
    numeric = [place for place, cells in enumerate(below) if 2 * sum(map(is_value, cells)) > len(cells)]
    return bool(numeric) and not any(is_value(first[place]) or (place and not first[place]) for place in numeric)


def records_of(source: Any) -> tuple[pd.DataFrame, str]:
    """The records of a file or a DataFrame, and what to call them."""
    if isinstance(source, pd.DataFrame):
        if source.shape[1] < 2:
            raise Refusal("the table needs two columns of labels")
        return source.astype(str).where(source.notna(), "").reset_index(drop=True), "the table"
    return read_records(open_sheet(path_of(source))), str(source)


def path_of(source: Any) -> Path:
    if not isinstance(source, str | Path):
        raise Refusal(f"expected a path or a DataFrame, not {type(source).__name__}")
    return Path(source).expanduser()


def numeric_columns(records: pd.DataFrame) -> list[Any]:
    """Those after the first two that hold mostly numbers."""
    samples = {name: [c for c in cells.iloc[:500] if c] for name, cells in records.iloc[:, 2:].items()}
    return [
        name
        for name, cells in samples.items()
        if any(map(is_number, cells)) and 2 * sum(map(is_value, cells)) > len(cells)
    ]


def numbers_in(records: pd.DataFrame, column: Any, name: str, numerals: Numerals | None = None) -> np.ndarray:
    cells = pa.chunked_array([pa.array(records[column].to_numpy(), pa.string())])
    return (numerals or Numerals()).parse(cells, lambda row: f"{name}, {' '.join(records.iloc[row, :2])}")[0]


def read_names(source: Any) -> list[str]:
    """A list of genes: given as one, or as a file with a name at the start of each line."""
    if not isinstance(source, str | Path):
        return list(source)
    cells = (line.replace("\t", ",").replace(";", ",").partition(",")[0] for line in lines_of(path_of(source)))
    return [name for cell in cells if (name := cell.strip(' "\n')) and not name.startswith("#")]


def ends_of(rows: list[list[str]]) -> tuple[int, int]:
    """The places of the two columns that name a pair's genes. They are the first two, unless others show it."""
    columns = [
        {row[place] for row in rows if place < len(row)} - {""} for place in range(max(map(len, rows), default=0))
    ]
    texts = [place for place, cells in enumerate(columns) if 2 * sum(map(is_value, cells)) < len(cells)]
    if len(texts) < 2 or (texts[0] > 1 and all(map(str.isdigit, columns[0] & columns[1] or [""]))):
        return 0, 1
    # As in SIF, a column of relations may stand between the two.
    first, *others = texts
    return first, max(
        others, key=lambda place: (len(columns[first] & columns[place]), not columns[place] <= {"pp", "pd"})
    )


def with_ends_first(records: pd.DataFrame) -> pd.DataFrame:
    """Without the column that numbers the records, if pandas or R has added one."""
    ends = ends_of(records[:500].to_numpy().tolist())
    others = [place for place, name in enumerate(records) if place not in ends and (place or name != "")]
    return records.iloc[:, [*ends, *others]]
