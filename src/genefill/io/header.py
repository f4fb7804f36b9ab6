"""Find a matrix's header among the first rows of a sheet."""

import re
from collections import Counter
from dataclasses import dataclass
from itertools import pairwise

import pandas as pd

from genefill.io.cells import MISSING, as_number, is_number, is_value
from genefill.io.sheet import HEAD_ROWS, Rows, Sheet
from genefill.support.errors import Refusal

heads_labels = re.compile(
    r"(.*[\W_])?(gene|orf|symbol|name|id|entrez|probe|sample|cell|time|t|min|h|hour|day|dose|index)s?([\W_].*|id)?",
    re.I,
).fullmatch
"""Whether a cell reads like the heading of a column of labels, and not like a label."""


@dataclass(frozen=True)
class Header:
    """The matrix starts at the row `start`, under none, one or several `rows` of headings.

    The rows of a `triangle` stop at the diagonal.
    """

    rows: Rows
    start: int
    width: int
    triangle: bool

    @property
    def names(self) -> list[str] | None:
        """The row that tells most columns apart. The others give groups or units."""
        return max(reversed(self.rows), key=lambda row: len({*row[1:]} - {""}), default=None)


def find_header(sheet: Sheet) -> Header:
    treeview = ("EWEIGHT", "EORDER", *["AID"] * any("GWEIGHT" in row or row[:1] == ["GID"] for row in sheet.head[:1]))
    head = [[] if row[:1] and row[0] in treeview else row for row in sheet.head]
    numeric = [row for row in head if any(map(is_value, row[1:]))]
    if not numeric:
        raise Refusal(f"{sheet.name} holds no matrix: its first {HEAD_ROWS} rows have no numbers beside their labels")
    lengths = list(map(len, numeric))
    triangle = len(lengths) > 2 and all(longer == shorter + 1 for shorter, longer in pairwise(lengths))
    width = max(map(len, head)) if triangle else Counter(reversed(lengths)).most_common(1)[0][0]
    if triangle:
        head = [row + [""] * (width - len(row)) for row in head]
    elif not any(row[-1] for row in numeric if len(row) == width):  # only the rows of numbers end in a separator
        head = [
            [*row, ""] if width - 2 <= len(row) < width and any(row[-1:]) and row not in numeric else row
            for row in head
        ]

    lines, start = _heading_lines(head, width)
    rows = [_with_corner(head[line], width) for line in lines]
    if len(rows) == 1 and _is_data(rows[0], head[start:]):
        return Header([], lines[0], width, triangle)
    return Header(rows, start, width, triangle)


def _with_corner(row: list[str], width: int) -> list[str]:
    """A header at the table's width. R leaves out the corner, and spreadsheets add or drop empty cells."""
    if len(row) == width - 1:
        return ["", *row]
    return row if any(row[width:]) else row[:width]


def _heading_lines(head: Rows, width: int) -> tuple[list[int], int]:
    """The last run of lines to name most columns before the numbers start, and the line after it."""
    full = [row for row in head if len(row) == width]
    used = [column for column in range(1, width) if any(row[column] for row in full)]
    lines: list[int] = []
    for line, given in enumerate(head):
        row = _with_corner(given, width)
        if len(row) != width or not any(row[1:]):
            continue
        cells = [row[column] for column in used if row[column]]
        named, numbers = 2 * len(cells) > len(used), sum(map(bool, map(is_number, cells)))
        if not lines and not named and numbers == len(cells) > 1:
            return [], line
        if lines and len(given) >= width and (numbers or all(map(is_value, cells))):
            if len(head[lines[-1]]) < width and named and not row[0]:  # above it is a title as wide as R's header
                lines = [line]
            break
        if named:
            above = head[line - 1] if lines[-1:] == [line - 1] else []
            lines = [*lines, line] if len(above) >= width and not above[0].startswith("#") else [line]
    start = lines[-1] + 1 if lines else 0
    if len(lines) > 1 and head[start:] and heads_labels("".join(head[start])):  # where pandas names the labels
        lines, start = [*lines, start], start + 1
    while head[start:] and not head[start]:
        start += 1
    return lines, start


def _is_data(row: list[str], below: Rows) -> bool:
    """Whether the one would-be header is the first row of numbers."""
    if not row[0] or heads_labels(row[0]):
        return False
    return are_measurements(row if is_value(row[0]) else row[1:], [cell for row in below[:5] for cell in row[1:30]])


def are_measurements(labels: list[str], neighbours: list[str]) -> bool:
    """Whether would-be labels are a line of data like the cells beside them. Times and doses are sorted."""
    present = [label for label in labels if label.lower() not in MISSING]
    if not present or not all(map(is_number, present)):
        return not present
    values, others = (
        pd.Series([as_number(cell) for cell in cells if is_number(cell)], dtype=float)
        for cells in (present, neighbours)
    )
    steps = values.diff().dropna()
    if len(present) < len(labels):
        return True
    if len(steps) > 2 and values.min() >= 0 and max((steps > 0).mean(), (steps < 0).all()) >= 0.9:
        return False
    return bool((values % 1).any() or not (others % 1).any())
