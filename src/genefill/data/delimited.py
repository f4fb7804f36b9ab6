"""Read CSV and TSV files as people save them."""

import csv
import io
import re
from collections import Counter
from itertools import islice
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from pyarrow import csv as arrow_csv

from genefill.data.cells import MISSING, NUMBER, numbers
from genefill.errors import Refusal

SEPARATORS = "\t;,| "
HEAD_LINES = 60
"""The separator and the header are looked for in this many lines."""

_is_number = re.compile(NUMBER).fullmatch


def read_text(path: Path) -> str:
    """A UTF-8 file's text, unpacked if its name says that it is compressed."""
    try:
        with io.TextIOWrapper(pa.input_stream(path), encoding="utf-8-sig") as file:
            return file.read()
    except UnicodeDecodeError:
        raise Refusal(f"{path} is not UTF-8 text; save it as CSV or TSV in UTF-8") from None
    except FileNotFoundError:
        raise Refusal(f"{path}: no such file") from None
    except OSError as error:
        raise Refusal(f"can't read {path}: {error}") from None


def split(lines: list[str], separator: str) -> list[list[str]]:
    """Each line's cells, trimmed."""
    rows = (next(csv.reader([line], delimiter=separator, skipinitialspace=True), []) for line in lines)
    try:
        return [[cell.strip() for cell in row] for row in rows]
    except csv.Error:  # one endless cell: this is not the separator
        return []


def read_matrix(path: Path) -> pd.DataFrame:
    """A matrix with labels in its first row and first column. Labels stay text and may repeat."""
    text = read_text(path)
    lines = [line[0] for line in islice(re.finditer(r".*\n|.+", text), HEAD_LINES)]
    separator = max(SEPARATORS, key=lambda separator: _count_numbers(split(lines, separator)))
    head = split(lines, separator)
    if not _count_numbers(head):
        raise Refusal(f"{path} holds no labelled table of numbers in its first {HEAD_LINES} lines")
    widths = Counter(len(row) for row in reversed(head) if any(map(_is_value, row[1:])))
    width = widths.most_common(1)[0][0]
    at = _header_line(path, head, width)
    corner, *names = _with_corner(head[at], width)

    labels, *columns = _columns(path, text[sum(map(len, lines[: at + 1])) :], separator, width, at + 1)
    rows = pd.Index(labels.to_pylist(), name=corner or None, dtype=object)
    values = numbers(
        pa.chunked_array([chunk for column in columns for chunk in column.chunks], pa.string()),
        separator,
        lambda cell: f"{path}, row {rows[cell % len(rows)]!r}, column {names[cell // len(rows)]!r}",
    )
    return _tidied(path, pd.DataFrame(values.reshape(len(names), len(rows)).T, rows, names))


def _is_value(cell: str) -> bool:
    return bool(_is_number(cell)) or (cell.lower() in MISSING and cell != "")


def _count_numbers(rows: list[list[str]]) -> int:
    """How many cells beside the labels hold a value, less those that hold other text, over the best rows."""
    scores = (sum(2 if _is_value(cell) else -bool(cell) for cell in row[1:50]) for row in rows)
    return sum(score for score in scores if score > 0)


def _with_corner(row: list[str], width: int) -> list[str]:
    """A header at the table's width. R leaves out the corner, and spreadsheets add empty cells."""
    if len(row) == width - 1:
        return ["", *row]
    return row if any(row[width:]) else row[:width]


def _header_line(path: Path, head: list[list[str]], width: int) -> int:
    """The last line to name most columns before the numbers start. Titles and comments stand above it."""
    full = [row for row in head if len(row) == width]
    used = [column for column in range(1, width) if any(row[column] for row in full)]
    header = None
    for line, given in enumerate(head):
        row = _with_corner(given, width)
        if len(row) != width or not any(row[1:]):
            continue
        cells = [row[column] for column in used if row[column]]
        named = 2 * len(cells) > len(used)
        if len(given) >= width and any(map(_is_value, cells)) and not (header is None and named):
            if header is None and all(map(_is_value, cells)):
                break  # a row of the table, with no header above it
            if header is not None and named and len(head[header]) < width and not row[0]:
                return line  # a title that happened to be as wide as R's header
            if header is not None:
                break
        elif named:
            header = line
    if header is None or _are_measurements(_with_corner(head[header], width)[1:]):
        raise Refusal(f"{path} has no header that names its {width - 1} columns of numbers")
    return header


def _are_measurements(labels: list[str]) -> bool:
    """Whether would-be labels are a line of data. Identifiers are whole, and times or doses are sorted."""
    labels = [label for label in labels if label.lower() not in MISSING]
    if not labels or not all(map(_is_number, labels)):
        return not labels
    values = pd.Series([float(label.replace(",", ".").replace("−", "-")) for label in labels])
    return bool((values.round() != values).any() or (values < 0).any()) and not (
        len(values) > 2 and values.is_monotonic_increasing
    )


def _columns(path: Path, body: str, separator: str, width: int, skipped: int) -> list[pa.ChunkedArray]:
    """The trimmed text of each column."""
    ragged: list[arrow_csv.InvalidRow] = []

    def on_ragged(row: arrow_csv.InvalidRow) -> str:
        if row.text.strip(f'{separator} \t"') and not row.text.startswith("#"):
            ragged.append(row)
        return "skip"

    names = [str(column) for column in range(width)]
    table = arrow_csv.read_csv(
        pa.BufferReader(f"{body}\n".encode()),
        arrow_csv.ReadOptions(column_names=names, block_size=1 << 26, use_threads=False),
        arrow_csv.ParseOptions(delimiter=separator, newlines_in_values=True, invalid_row_handler=on_ragged),
        arrow_csv.ConvertOptions(column_types=dict.fromkeys(names, pa.string())),
    )
    if ragged:
        text = ragged[0].text
        line = skipped + 1 + f"\n{body}\n".partition(f"\n{text}\n")[0].count("\n")
        raise Refusal(f"{path}, line {line}: {text[:30]!r} has {ragged[0].actual_columns} cells, not {width}")
    return [pc.utf8_trim_whitespace(column) for column in table.columns]


def _tidied(path: Path, frame: pd.DataFrame) -> pd.DataFrame:
    """Without the blank rows, comment rows and blank columns that spreadsheets leave."""
    empty = np.isnan(frame.to_numpy())
    blank_rows = empty.all(axis=1) & np.array([label[:1] in ("", "#") for label in frame.index], bool)
    frame = frame.iloc[~blank_rows, ~(empty.all(axis=0) & (frame.columns == ""))]
    if frame.empty:
        raise Refusal(f"{path} has a header but no rows of numbers")
    if _are_measurements(list(frame.index)):
        raise Refusal(f"{path} has no labels in its first column; add a column that names each row")
    for axis, labels in (("row", frame.index), ("column", frame.columns)):
        if "" in labels:
            raise Refusal(f"{path}: {axis} {list(labels).index('') + 1} of the matrix has no label")
    return frame
