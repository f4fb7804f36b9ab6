"""Find a matrix's header among the first rows of a sheet.

The rows of numbers give the table's width. The header is then the last run of rows, above the numbers, that have
that width and name most of the columns. Titles and comments above it are passed over.
"""

import re
from collections import Counter
from dataclasses import dataclass
from itertools import pairwise
from typing import NamedTuple

import pandas as pd

from genefill.io.cells import (
    MISSING,
    Row,
    Rows,
    as_number,
    is_comment,
    is_number,
    is_value,
    padded,
    without_trailing_blanks,
)
from genefill.io.opening import HEAD_ROWS
from genefill.io.sheet import Sheet
from genefill.support.errors import Refusal

heads_labels = re.compile(
    r"(.*[\W_])?(gene|orf|symbol|name|id|entrez|probe|sample|cell|time|t|min|h|hour|day|dose|index)s?([\W_].*|id)?",
    re.I,
).fullmatch
"""Whether a cell reads like the heading of a column of labels, and not like a label."""

_FEWEST_TRIANGLE_ROWS = 3
"""Two rows that differ in length by one may be chance."""

_FEWEST_SERIES_STEPS = 3
"""Fewer steps than this between would-be times or doses are too often in order by chance."""

_RISING_SHARE = 0.9
"""The share of the steps between times that must rise. The rest allow for a new series that starts again."""

_COMPARED_ROWS = 5
"""Would-be labels are compared with the numbers in this many rows: enough to see whether the data has fractions."""

_COMPARED_COLUMNS = 30
"""They are compared with the numbers in this many columns, so that a wide table takes no longer."""


@dataclass(frozen=True)
class Header:
    """What stands above a matrix, and the shape of the rows under it.

    Attributes:
        rows: None, one or several rows of headings.
        start: The row of the sheet at which the matrix starts.
        width: The number of columns, with those of labels and annotations.
        triangle: Whether the matrix's rows stop at the diagonal.
    """

    rows: Rows
    start: int
    width: int
    triangle: bool

    @property
    def names(self) -> Row | None:
        """The row that tells most columns apart, or the lowest of several such. The others give groups or units."""
        return max(reversed(self.rows), key=_count_distinct_headings, default=None)


def _count_distinct_headings(row: Row) -> int:
    return len(set(row[1:]) - {""})


class _HeaderLines(NamedTuple):
    """The positions in the sheet of the rows of headings, and of the matrix's first row."""

    headings: list[int]
    start: int


def find_header(sheet: Sheet) -> Header:
    head = sheet.head
    numeric_rows = [row for row in head if any(map(is_value, row[1:]))]
    if not numeric_rows:
        raise Refusal(f"{sheet.name} holds no matrix: its first {HEAD_ROWS} rows have no numbers beside their labels")

    triangle = _is_triangle(numeric_rows)
    if triangle:
        width = max(map(len, head))
        head = [padded(row, width) for row in head]
    else:
        width = _full_width(head, numeric_rows, sheet.separator)
        if _end_in_a_separator(numeric_rows, width):
            head = _add_separator_to_headings(head, numeric_rows, width)
        head = _pad_short_rows_of_data(head, width)

    lines = _find_header_lines(head, width)
    rows = [_at_table_width(head[line], width) for line in lines.headings]
    if len(rows) == 1 and _is_first_row_of_data(rows[0], below=head[lines.start :]):
        return Header([], lines.headings[0], width, triangle)
    return Header(rows, lines.start, width, triangle)


def _is_triangle(numeric_rows: Rows) -> bool:
    """In the lower triangle of a symmetric map, each row is one cell longer than the one above."""
    if len(numeric_rows) < _FEWEST_TRIANGLE_ROWS:
        return False
    return all(len(lower) == len(upper) + 1 for upper, lower in pairwise(numeric_rows))


def _full_width(head: Rows, numeric_rows: Rows, separator: str) -> int:
    """The usual length of a row, unless rows may have lost their trailing tabs: the header then shows the width."""
    usual = _usual_width(numeric_rows)
    if separator != "\t" or not all(row[-1] for row in numeric_rows):
        return usual
    longest = max(map(len, numeric_rows))
    above = head[: head.index(numeric_rows[0])]
    named = max((len(without_trailing_blanks(row)) for row in above if row and not is_comment(row[0])), default=0)
    if named >= longest:
        return named
    has_no_corner = named == longest - 1 and named != usual
    return longest if has_no_corner or len(numeric_rows[0]) == longest else usual


def _pad_short_rows_of_data(head: Rows, width: int) -> Rows:
    """Under a row that is long enough for a header, so that none of them is taken for a header with no corner."""
    first = next((line for line, row in enumerate(head) if len(row) >= width - 1), len(head))
    below = [padded(row, width) if any(map(is_value, row[1:])) else row for row in head[first + 1 :]]
    return head[: first + 1] + below


def _usual_width(numeric_rows: Rows) -> int:
    """The commonest length. A tie goes to the lower rows, which are less likely to be titles."""
    lengths = Counter(len(row) for row in reversed(numeric_rows))
    return lengths.most_common(1)[0][0]


def _end_in_a_separator(numeric_rows: Rows, width: int) -> bool:
    """Some programs write a separator after every number, which leaves an empty last cell in each row."""
    return not any(row[-1] for row in numeric_rows if len(row) == width)


def _add_separator_to_headings(head: Rows, numeric_rows: Rows, width: int) -> Rows:
    """Gives that empty last cell to a header that lacks it, which would else be taken for one with no corner."""

    def lacks_separator(row: Row) -> bool:
        # A header is then one cell short, or two if it has no corner either.
        return len(row) in (width - 1, width - 2) and any(row[-1:]) and row not in numeric_rows

    return [[*row, ""] if lacks_separator(row) else row for row in head]


def _at_table_width(row: Row, width: int) -> Row:
    """A row as a header of this width, if it can be one. R leaves out the corner, and spreadsheets add empty cells."""
    if len(row) == width - 1:
        return ["", *row]
    if any(row[width:]):
        return row
    return row[:width]


def _find_header_lines(head: Rows, width: int) -> _HeaderLines:
    """Goes down the rows until the numbers start, and keeps the last run of rows that name most columns."""
    used_columns = _used_columns(head, width)
    headings: list[int] = []
    for line, as_written in enumerate(head):
        row = _at_table_width(as_written, width)
        if len(row) != width or not any(row[1:]):
            continue
        cells = [row[place] for place in used_columns if row[place]]
        fills_most_columns = len(cells) > len(used_columns) / 2

        # A matrix with no header may start with a row that is mostly holes.
        if not headings and not fills_most_columns and _are_several_numbers(cells):
            return _HeaderLines([], start=line)

        if headings and len(as_written) >= width and _look_like_data(cells):
            # A title one cell short passes for R's header. A full row under it with an empty corner is the true one.
            follows_short_row = len(head[headings[-1]]) < width
            if follows_short_row and fills_most_columns and not row[0]:
                headings = [line]
            break

        if fills_most_columns:
            if not _continues_header(head, headings, line, width):
                headings = []
            headings.append(line)
    return _locate_matrix_under(headings, head)


def _used_columns(head: Rows, width: int) -> list[int]:
    """The columns after the first that have anything in them. Spreadsheets save empty columns too."""
    full_rows = [row for row in head if len(row) == width]
    return [place for place in range(1, width) if any(row[place] for row in full_rows)]


def _are_several_numbers(cells: list[str]) -> bool:
    """One number alone may be a year or a version beside a title."""
    return len(cells) > 1 and all(map(is_number, cells))


def _look_like_data(cells: list[str]) -> bool:
    """A row of data has a number, perhaps among annotations, or else has nothing but holes."""
    return any(map(is_number, cells)) or all(map(is_value, cells))


def _continues_header(head: Rows, headings: list[int], line: int, width: int) -> bool:
    """A header of several rows, such as groups above names, has no gap, no short row and no comment in it."""
    if not headings or headings[-1] != line - 1:
        return False
    above = head[line - 1]
    return len(above) >= width and not is_comment(above[0])


def _locate_matrix_under(headings: list[int], head: Rows) -> _HeaderLines:
    """The matrix starts at the first line under the headings that isn't empty."""
    start = headings[-1] + 1 if headings else 0
    # Under a header of several rows, pandas writes one more that holds only the heading of the labels.
    if len(headings) > 1 and start < len(head) and heads_labels("".join(head[start])):
        headings = [*headings, start]
        start += 1
    while start < len(head) and not head[start]:
        start += 1
    return _HeaderLines(headings, start)


def _is_first_row_of_data(row: Row, below: Rows) -> bool:
    """Whether the one would-be header is data, as in a file that has no header."""
    corner = row[0]
    if not corner or heads_labels(corner):
        return False
    cells = row if is_value(corner) else row[1:]
    return are_measurements(cells, below)


def are_measurements(labels: list[str], data_rows: Rows) -> bool:
    """Whether would-be labels are a row or column of data, like the numbers in `data_rows`.

    Labels can be numbers too: times and doses, which are in order, and identifiers, which are whole.
    """
    present = [label for label in labels if label.lower() not in MISSING]
    if not all(map(is_number, present)):
        return False
    has_holes = len(present) < len(labels)
    if has_holes or not present:
        return True

    numbers = _numbers_among(present)
    if _are_times_or_doses(numbers):
        return False
    if _have_fractions(numbers):
        return True
    # Whole numbers are counts if the data is whole too, and else they are identifiers.
    data_cells = [cell for row in data_rows[:_COMPARED_ROWS] for cell in row[1:_COMPARED_COLUMNS]]
    return not _have_fractions(_numbers_among(data_cells))


def _numbers_among(cells: list[str]) -> pd.Series:
    return pd.Series([as_number(cell) for cell in cells if is_number(cell)], dtype=float)


def _are_times_or_doses(numbers: pd.Series) -> bool:
    """Neither is negative. Times nearly always rise, and a series of dilutions always falls."""
    steps = numbers.diff().dropna()
    if len(steps) < _FEWEST_SERIES_STEPS or numbers.min() < 0:
        return False
    return bool((steps > 0).mean() >= _RISING_SHARE or (steps < 0).all())


def _have_fractions(numbers: pd.Series) -> bool:
    return bool((numbers % 1).any())
