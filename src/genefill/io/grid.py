"""A sheet's cells as a matrix, its labels, and the annotation columns beside them."""

import re
from dataclasses import dataclass, field, replace

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from genefill.io.cells import Numerals, Rows, column_of, is_comment, may_be_whole_thousands
from genefill.io.header import Header, find_header
from genefill.io.sheet import Sheet
from genefill.io.short_rows import count_stripped_rows, require_whole_triangle
from genefill.io.strays import Words, refuse_strays
from genefill.io.table import Table
from genefill.io.text_columns import find_label_column, find_text_columns, places_named
from genefill.support.errors import Refusal

_is_summary = re.compile(r"(grand )?totals?:?|sum|mean|average", re.I).fullmatch
"""Whether a label is that of a row that a spreadsheet's user adds to sum up the others."""

_SAMPLED_COLUMNS = 30
"""How numbers are written is judged from this many columns, so that a wide table takes no longer."""


@dataclass(frozen=True)
class _Layout:
    """Which columns of a sheet hold what. A column's place is its position in the sheet.

    Attributes:
        names: The heading of each column, which is empty if there is no header.
        text_places: The columns of labels and annotations.
        label_place: The column of the rows' labels. The rows have none unless it is among `text_places`.
    """

    header: Header
    names: list[str]
    text_places: set[int]
    label_place: int

    @property
    def has_row_labels(self) -> bool:
        return self.label_place in self.text_places

    @property
    def numeric_places(self) -> list[int]:
        return [place for place in range(self.header.width) if place not in self.text_places]


@dataclass(frozen=True)
class _Body:
    """The cells under the header. `values` has a column for each of `numeric_places`, and `texts` is by place.

    `words` is by place too: the cells that are neither numbers nor holes, for which `values` has NaN.
    """

    values: np.ndarray
    numeric_places: list[int]
    texts: dict[int, pd.Series]
    decimal: str
    words: dict[int, Words] = field(default_factory=dict)
    notes: tuple[str, ...] = ()


def read_grid(
    sheet: Sheet, numerals: Numerals | None = None, annotations: tuple[str, ...] = (), columns: str | None = None
) -> Table:
    """Where the sheet doesn't show which columns are the matrix's, `columns` picks them or `annotations` names others.

    Without `numerals` it is no table of the user's samples, so a refusal advises no flag.
    """
    layout = _find_layout(sheet, annotations, columns)
    body = _parse_with_arrow(sheet, layout) or _parse_cell_by_cell(sheet, layout, numerals)
    _refuse_thousands_read_as_fractions(sheet, layout, body)
    body = _without_padding(body, layout)
    if not body.values.size:
        raise Refusal(f"{sheet.name} holds no matrix: it has a header but no numbers under it")
    frame = _labelled_frame(body, layout, sheet.name)
    if numerals is not None:
        words = {body.numeric_places.index(place): found for place, found in body.words.items()}
        others = [layout.names[place] for place in body.texts] if columns is None else None
        refuse_strays(frame, sheet.name, words, others)

    # Columns of padding are gone, so the places that a table records are counted among those that are left.
    kept_places = sorted([*body.texts, *body.numeric_places])
    beside = {kept_places.index(place): cells.rename(layout.names[place]) for place, cells in body.texts.items()}
    headings = []
    if len(layout.header.rows) > 1:
        headings = [[row[place] for place in kept_places] for row in layout.header.rows]
    return Table(frame, beside, sheet.separator, body.decimal, headings=headings, notes=body.notes)


def _find_layout(sheet: Sheet, annotations: tuple[str, ...], pattern: str | None) -> _Layout:
    header = find_header(sheet)
    names = header.names or [""] * header.width
    named = places_named(annotations, names)
    sample = [row for row in sheet.head[header.start :] if any(row[1:]) and not is_comment(row[0])]
    text_places = find_text_columns(header, names, sample, pattern)
    label_place = find_label_column(text_places or named & {0}, names, sample)
    return _Layout(header, names, text_places | named, label_place)


def _parse_with_arrow(sheet: Sheet, layout: _Layout) -> _Body | None:
    """The quick way, for a regular delimited file with only finite numbers and the usual words for holes."""
    numeric_places = layout.numeric_places
    decimal_marks = (".", ",") if sheet.separator == ";" else (".",)
    for decimal in decimal_marks:
        table = sheet.parse_with_arrow(layout.header.start, layout.header.width, set(numeric_places), decimal)
        if table is None:
            continue
        columns = np.empty((len(numeric_places), table.num_rows))
        for column, place in zip(columns, numeric_places, strict=True):
            column[:] = table.column(place).to_numpy()
        if np.isinf(columns).any():
            continue
        texts = {place: table.column(place).to_pandas().astype(object).str.strip() for place in layout.text_places}
        return _Body(columns.T, numeric_places, texts, decimal)
    return None


def _parse_cell_by_cell(sheet: Sheet, layout: _Layout, numerals: Numerals | None) -> _Body:
    """The slow way, which reads any sheet and can name the cell that is at fault."""
    header = layout.header
    numeric_places = layout.numeric_places
    rows, notes = _whole_rows(sheet, layout)
    columns = list(zip(*rows, strict=True)) if rows else [()] * header.width

    def row_name(row: int) -> object:
        return rows[row][layout.label_place] if layout.has_row_labels else row + 1

    def where(position: int) -> str:
        column, row = divmod(position, len(rows))
        place = numeric_places[column]
        column_name = layout.names[place] if header.names else str(place + 1)
        return f"{sheet.name}, row {row_name(row)!r}, column {column_name!r}"

    cells = pa.chunked_array([pa.array(columns[place], pa.string()) for place in numeric_places], pa.string())
    words = {}
    if numerals is not None and rows and numeric_places:
        is_word = numerals.words_among(cells)
        cells = pc.if_else(is_word, "", cells)
        for place, flags in zip(numeric_places, is_word.to_numpy().reshape(-1, len(rows)), strict=True):
            if flags.any():
                faulty = np.flatnonzero(flags).tolist()
                words[place] = Words(list(dict.fromkeys(columns[place][row] for row in faulty)), row_name(faulty[0]))

    numbers, decimal = replace(numerals or Numerals(), separator=sheet.separator).parse(cells, where)
    if pc.any(pc.starts_with(cells, "(")).as_py():
        notes.append("numbers in brackets were read as negative")
    values = numbers.reshape(len(numeric_places), len(rows)).T
    texts = {place: pd.Series(columns[place], dtype=object) for place in layout.text_places}
    return _Body(values, numeric_places, texts, decimal, words, tuple(notes))


def _refuse_thousands_read_as_fractions(sheet: Sheet, layout: _Layout, body: _Body) -> None:
    """Where a thousands mark was in use, no number of 1,000 or more is written without it."""
    places = layout.numeric_places[:_SAMPLED_COLUMNS]
    cells = [cell for place in places for cell in column_of(sheet.head[layout.header.start :], place)]
    if may_be_whole_thousands(cells) and not (np.abs(body.values) >= 1000).any():
        example = next(cell for cell in cells if "," in cell or "." in cell)
        raise Refusal(
            f"{sheet.name}: {example!r} stands among whole numbers, and could have a decimal or a thousands mark; "
            "save the numbers without thousands marks, or all with as many decimals"
        )


def _whole_rows(sheet: Sheet, layout: _Layout) -> tuple[Rows, list[str]]:
    """The rows under the header, all of one width, and a note if any had to be lengthened."""
    width = layout.header.width
    rows = sheet.body(layout.header.start)
    notes = []
    if layout.header.triangle and len(rows) > 1:
        require_whole_triangle(sheet, rows, width)
    elif stripped := count_stripped_rows(sheet, rows, width, layout.numeric_places):
        notes.append(f"{stripped:,} rows lack their trailing tabs, and their last cells were read as empty")
    return sheet.at_width(rows, width), notes


def _without_padding(body: _Body, layout: _Layout) -> _Body:
    """Drops the rows and columns with no number and no label, which spreadsheets save, and padded comments."""
    holes = np.isnan(body.values)
    blank_rows = holes.all(axis=1)
    if layout.has_row_labels:
        labels = body.texts[layout.label_place].to_numpy()
        blank_rows &= np.array([not label or is_comment(label) for label in labels], bool)

    # Without a header, nothing tells an unused column from one that is all holes, so every column stays.
    blank_columns = np.zeros(len(body.numeric_places), bool)
    if layout.header.names:
        unnamed = np.array([layout.names[place] == "" for place in body.numeric_places], bool)
        has_words = np.isin(body.numeric_places, list(body.words))
        blank_columns = holes.all(axis=0) & unnamed & ~has_words

    if not blank_rows.any() and not blank_columns.any():
        return body
    return replace(
        body,
        values=body.values[np.ix_(~blank_rows, ~blank_columns)],
        numeric_places=[place for place, blank in zip(body.numeric_places, blank_columns, strict=True) if not blank],
        texts={place: cells[~blank_rows].reset_index(drop=True) for place, cells in body.texts.items()},
    )


def _labelled_frame(body: _Body, layout: _Layout, sheet_name: str) -> pd.DataFrame:
    rows = None
    if layout.has_row_labels:
        labels = body.texts[layout.label_place].to_numpy()
        rows = pd.Index(labels, object, name=layout.names[layout.label_place] or None)
        _check_labels(rows, "row", sheet_name)
    columns = None
    if layout.header.names:
        columns = pd.Index([layout.names[place] for place in body.numeric_places], object)
        _check_labels(columns, "column", sheet_name)
    return pd.DataFrame(body.values, rows, columns, copy=False)


def _check_labels(labels: pd.Index, axis: str, sheet_name: str) -> None:
    if "" in labels:
        raise Refusal(f"{sheet_name}: {axis} {list(labels).index('') + 1} of the matrix has no label")
    if axis == "row" and _is_summary(labels[-1]):
        raise Refusal(f"{sheet_name}: the last row, {labels[-1]!r}, sums up the others; take it out")
