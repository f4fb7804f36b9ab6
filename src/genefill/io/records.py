"""Tables with a record per row: edge lists, aliases, cell labels and long tables of scores."""

from collections import Counter
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from genefill.io.cells import (
    Numerals,
    Row,
    Rows,
    are_mostly_values,
    column_of,
    count_values,
    is_comment,
    is_number,
    is_value,
    without_trailing_blanks,
)
from genefill.io.opening import lines_of, path_of
from genefill.io.sheet import Sheet, open_sheet
from genefill.support.errors import Refusal

_SAMPLED_RECORDS = 500
"""What a column holds is judged from this many records, so that a long file takes no longer than a short one."""

_SIF_RELATIONS = frozenset({"pp", "pd"})
"""Cytoscape's names for protein–protein and protein–DNA links."""


def records_of(source: Any) -> tuple[pd.DataFrame, str]:
    """The records of a file or a DataFrame, as text, and what refusals should call them."""
    if not isinstance(source, pd.DataFrame):
        return read_records(open_sheet(path_of(source))), str(source)
    if source.shape[1] < 2:
        raise Refusal("the table needs two columns of labels")
    return as_text(source), "the table"


def as_text(frame: pd.DataFrame) -> pd.DataFrame:
    """A typed table's cells as a file would have them, with missing ones empty and the rows numbered from 0."""
    return frame.astype(str).where(frame.notna(), "").reset_index(drop=True)


def read_records(sheet: Sheet) -> pd.DataFrame:
    """Trimmed text. The columns are numbered, unless the first row has text where the others have numbers.

    So a header above nothing but labels stays, as a record. It matches no gene, and so does no harm.
    """
    head = [without_trailing_blanks(row) for row in sheet.head]
    start = _first_line_of_table(head, sheet.name)
    first_row, *other_rows = head[start:]
    uncommented = [row for row in other_rows if not is_comment("".join(row))]
    width = max(len(row) for row in [first_row, *uncommented])

    names = []
    if _is_header(first_row, other_rows):
        names = [name.lstrip("#") for name in first_row]
        start += 1
    records = _read_text(sheet, start, width)
    records.columns = [*names, *range(len(names), width)]
    return _without_blanks_and_comments(records)


def _first_line_of_table(head: Rows, name: str) -> int:
    """The position of the header, or else of the first record. Titles above it are narrower than the records."""
    widths = Counter(len(row) for row in head if len(row) > 1 and not is_comment(row[0]))
    if not widths:
        raise Refusal(f"{name} has no two columns of labels")
    usual_width = widths.most_common(1)[0][0]
    line = next(line for line, row in enumerate(head) if len(row) >= usual_width and row[1])
    # A row that starts with # may be the header, as in BioGRID's files. It is only a comment if a header follows it.
    while is_comment(head[line][0]) and _is_header(head[line + 1], head[line + 2 :]):
        line += 1
    return line


def _is_header(row: Row, below: Rows) -> bool:
    """Whether there are columns of numbers below a row, and it has a heading for each."""
    numeric_places = [place for place in range(len(row)) if are_mostly_values(column_of(below, place))]
    if not numeric_places or any(is_value(row[place]) for place in numeric_places):
        return False
    # Only the first heading may be empty, as it is where pandas or R has numbered the records.
    return all(row[place] for place in numeric_places if place > 0)


def _read_text(sheet: Sheet, start: int, width: int) -> pd.DataFrame:
    table = sheet.parse_with_arrow(start, width, numeric=())
    if table is None:
        return pd.DataFrame(sheet.rectangular_rows(start, width, pad_short_rows=True), columns=range(width))
    trimmed = [pc.utf8_trim_whitespace(column) for column in table.columns]
    return pa.table(trimmed, table.column_names).to_pandas()


def _without_blanks_and_comments(records: pd.DataFrame) -> pd.DataFrame:
    first = records.iloc[:, 0]
    second = records.iloc[:, 1]
    blank = (first == "") & (second == "")
    commented = first.isin([cell for cell in first.unique() if is_comment(cell)])
    return records[~blank & ~commented].reset_index(drop=True)


def numeric_columns(records: pd.DataFrame) -> list[Any]:
    """The names of the columns after the first two that hold mostly values, and not only words for holes."""
    sample = records.iloc[:_SAMPLED_RECORDS, 2:]
    filled_cells = {name: [cell for cell in column if cell] for name, column in sample.items()}
    return [name for name, cells in filled_cells.items() if are_mostly_values(cells) and any(map(is_number, cells))]


def numbers_in(records: pd.DataFrame, column: Any, name: str, numerals: Numerals | None = None) -> np.ndarray:
    """One column as numbers. A refusal gives the table's `name`, and the first two cells of the faulty record."""

    def where(row: int) -> str:
        return f"{name}, {' '.join(records.iloc[row, :2])}"

    cells = pa.chunked_array([pa.array(records[column].to_numpy(), pa.string())])
    numbers, _ = (numerals or Numerals()).parse(cells, where)
    return numbers


def read_names(source: Any) -> list[str]:
    """A list of genes: given as one, or as a file with a name at the start of each line."""
    if not isinstance(source, str | Path):
        return list(source)
    names = map(_first_cell, lines_of(path_of(source)))
    return [name for name in names if name and not is_comment(name)]


def _first_cell(line: str) -> str:
    """A list of one column doesn't show its separator, so any of the usual ones ends the cell."""
    cells = line.replace("\t", ",").replace(";", ",")
    return cells.partition(",")[0].strip(' "\n')


def ends_of(rows: Rows) -> tuple[int, int]:
    """The places of the two columns that name a pair's genes. They are the first two, unless others show it."""
    width = max(map(len, rows), default=0)
    columns = [set(column_of(rows, place)) for place in range(width)]
    text_places = [place for place, cells in enumerate(columns) if count_values(cells) < len(cells) / 2]
    if len(text_places) < 2:
        return 0, 1
    first, *others = text_places
    if first > 1 and _share_numeric_identifiers(columns[0], columns[1]):
        return 0, 1

    def rank_as_second_end(place: int) -> tuple[int, bool]:
        """The other end shares most genes with the first. A tie goes against a column of relations, as SIF has."""
        holds_relations = columns[place] <= _SIF_RELATIONS
        return len(columns[first] & columns[place]), not holds_relations

    return first, max(others, key=rank_as_second_end)


def _share_numeric_identifiers(first: set[str], second: set[str]) -> bool:
    """Whether two columns name the same genes by number, as pairs of Entrez ids do."""
    shared = first & second
    return bool(shared) and all(map(str.isdigit, shared))


def with_ends_first(records: pd.DataFrame) -> pd.DataFrame:
    """Moves the two columns of genes to the front, and drops any column in which pandas or R numbered the records."""
    ends = ends_of(records[:_SAMPLED_RECORDS].to_numpy().tolist())
    others = [place for place in range(records.shape[1]) if place not in ends]
    if 0 in others and records.columns[0] == "":
        others.remove(0)
    return records.iloc[:, [*ends, *others]]
