"""Read a matrix from where a format's specification puts it, and keep the rest of the file to write it back."""

import re
from dataclasses import dataclass
from itertools import islice

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from genefill.io.cells import Numerals, Row, Rows, as_number, is_number, is_value, padded, without_trailing_blanks
from genefill.io.read_options import ReadOptions, places_matching
from genefill.io.sheet import Sheet, is_footnote
from genefill.io.table import Table
from genefill.io.text_columns import require_columns
from genefill.support.errors import Refusal

REMEDY = "if it marks a hole say --missing TEXT (dataset.missing)"

_names_a_summary = re.compile(r"((grand )?totals?|sum|mean|average|median):?", re.I).fullmatch


@dataclass(frozen=True)
class Placement:
    """Lines are positions among a sheet's rows, and places are positions among its columns.

    Attributes:
        name: What the format is called, as in "MaxQuant's protein groups".
        header_line: The row that names the columns. The rows above it are kept as they are.
        start: The matrix's first row. The rows between the header and it describe the columns, and are kept too.
        label_place: The column of the rows' labels, if they have any.
        quantity_places: The matrix's columns, unless the user picks others.
        hole_marks: What the format writes in a hole. The one most used is written back in any hole that stays one.
        end_marker: The first cell of a row that closes the table.
        may_have_footer: Whether users add footnotes or totals under the table, as they do in a spreadsheet.
    """

    name: str
    header_line: int
    start: int
    label_place: int | None
    quantity_places: list[int]
    hole_marks: tuple[str, ...] = ()
    end_marker: str | None = None
    may_have_footer: bool = False


def read_placed(sheet: Sheet, placement: Placement, options: ReadOptions) -> Table:
    """A matrix of genes × samples."""
    top = list(islice(sheet.rows(), placement.start))
    names = without_trailing_blanks(top[placement.header_line])
    places = _quantity_places(sheet, placement, names, options)
    columns, footer = columns_of_text(sheet, placement.start, len(names), placement.end_marker)
    if placement.may_have_footer:
        columns, footer = split_off_footer(columns)
    labels: pd.Index = pd.RangeIndex(len(columns[0]))
    if placement.label_place is not None:
        labels = pd.Index(columns[placement.label_place].to_pylist(), object, name=names[placement.label_place] or None)
    if labels.empty:
        raise Refusal(f"{sheet.name} holds no matrix: it has a header but no numbers under it")

    def where(position: int) -> str:
        column, row = divmod(position, len(labels))
        return f"{sheet.name}, row {labels[row]!r}, column {names[places[column]]!r}"

    hole_words = tuple(mark for mark in (*placement.hole_marks, *options.missing) if not is_number(mark))
    cells = pa.chunked_array([chunk for place in places for chunk in columns[place].chunks], pa.string())
    numbers, decimal = Numerals(sheet.separator, hole_words, REMEDY).parse(cells, where)
    hole_numbers = [as_number(mark) for mark in placement.hole_marks if is_number(mark)]
    values = np.where(np.isin(numbers, hole_numbers), np.nan, numbers).reshape(len(places), len(labels)).T

    other_places = sorted(set(range(len(names))) - set(places))
    return Table(
        pd.DataFrame(values, labels, pd.Index([names[place] for place in places], object)),
        beside={
            place: pd.Series(columns[place].to_pylist(), dtype=object, name=names[place]) for place in other_places
        },
        separator=sheet.separator,
        decimal=decimal,
        headings=[padded(row[: len(names)], len(names)) for row in top[placement.header_line :] if any(row)],
        format=placement.name,
        preamble=[without_trailing_blanks(row) for row in top[: placement.header_line]],
        footer=footer,
        hole_marks=most_used_first(placement.hole_marks, cells),
        genes_in="rows",
    )


def split_off_footer(columns: list[pa.ChunkedArray]) -> tuple[list[pa.ChunkedArray], Rows]:
    """The columns without their last rows, where those are totals or footnotes, and those rows."""
    length = len(columns[0])
    footer: Rows = []
    while length:
        row = [column[length - 1].as_py() for column in columns]
        first_cell = next(cell for cell in row if cell)
        is_a_note = not any(row[1:]) and not is_value(first_cell)
        if not is_a_note and not _names_a_summary(first_cell):
            break
        footer.insert(0, row)
        length -= 1
    return [column[:length] for column in columns], footer


def most_used_first(marks: tuple[str, ...], cells: pa.ChunkedArray) -> tuple[str, ...]:
    return tuple(sorted(marks, key=lambda mark: pc.sum(pc.equal(cells, mark)).as_py(), reverse=True))


def _quantity_places(sheet: Sheet, placement: Placement, names: Row, options: ReadOptions) -> list[int]:
    require_columns(options.annotations, names)
    places = placement.quantity_places
    if options.columns is not None:
        places = places_matching(options.columns, names)
    places = [place for place in places if place != placement.label_place and names[place] not in options.annotations]
    if not places:
        raise Refusal(f"{sheet.name} has no columns of quantities; pick them with --columns PATTERN (dataset.columns)")
    return places


def columns_of_text(
    sheet: Sheet, start: int, width: int, end_marker: str | None = None
) -> tuple[list[pa.ChunkedArray], Rows]:
    """The trimmed cells of each column, without blank rows, and the rows that close the table."""
    table = None
    if end_marker is None:
        table = sheet.parse_with_arrow(start, width, numeric=())
    if table is not None:
        columns = [pc.utf8_trim_whitespace(column) for column in table.columns]
        has_text = np.any([pc.not_equal(column, "").to_numpy() for column in columns], axis=0)
        return [column.filter(has_text) for column in columns], []

    rows: Rows = []
    footer: Rows = []
    last_line, last_row = 0, [""] * width
    for line, row in enumerate(islice(sheet.rows(), start, None), start + 1):
        if footer or row[:1] == [end_marker]:
            footer.append(without_trailing_blanks(row))
        elif any(row[width:]):
            raise Refusal(f"{sheet.name}, line {line} has {len(row)} cells, not {width}")
        elif any(row):
            rows.append(padded(row[:width], width))
            last_line, last_row = line, row
    is_short = len(last_row) < width and not is_footnote(last_row)
    if is_short and not footer and sheet.stops_in_mid_line():
        raise sheet.cut_short(last_line, last_row, width)
    return [pa.chunked_array([[row[place] for row in rows]], pa.string()) for place in range(width)], footer
