"""Find a matrix's header among the first rows of a sheet."""

from collections import Counter
from dataclasses import dataclass
from itertools import pairwise

import pandas as pd

from genefill.data.formats.cells import MISSING, as_number, is_number, is_value
from genefill.data.formats.sheet import HEAD_ROWS, Rows, Sheet
from genefill.errors import Refusal

TREEVIEW_ROWS = ("AID", "EWEIGHT", "EORDER")


@dataclass(frozen=True)
class Header:
    """The matrix starts at the row `start`. The rows of a `triangle` stop at the diagonal."""

    names: list[str] | None
    start: int
    width: int
    triangle: bool


def find_header(sheet: Sheet) -> Header:
    head = [[] if row[:1] and row[0].upper() in TREEVIEW_ROWS else row for row in sheet.head]
    lengths = [len(row) for row in head if any(map(is_value, row[1:]))]
    if not lengths:
        raise Refusal(f"{sheet.name} holds no matrix: there are no numbers in its first {HEAD_ROWS} rows")
    triangle = len(lengths) > 2 and all(longer == shorter + 1 for shorter, longer in pairwise(lengths))
    width = max(map(len, head)) if triangle else Counter(reversed(lengths)).most_common(1)[0][0]
    if triangle:
        head = [row + [""] * (width - len(row)) for row in head]
    line, has_names = _header_line(head, width)
    if line is None:
        raise Refusal(f"{sheet.name} holds no matrix: no row has the {width} cells that most have")
    names = _with_corner(head[line], width)
    if not has_names or are_measurements(names[1:] if names[0] and not is_value(names[0]) else names):
        return Header(None, line, width, triangle)
    line += 1
    while line < len(head) and not head[line]:
        line += 1
    return Header(names, line, width, triangle)


def _with_corner(row: list[str], width: int) -> list[str]:
    """A header at the table's width. R leaves out the corner, and spreadsheets add or drop empty cells."""
    if len(row) == width - 1:
        return ["", *row]
    return row if any(row[width:]) else row[:width]


def _header_line(head: Rows, width: int) -> tuple[int | None, bool]:
    """The last line to name most columns before the numbers start, or else the first line of numbers."""
    full = [row for row in head if len(row) == width]
    used = [column for column in range(1, width) if any(row[column] for row in full)]
    header = None
    for line, given in enumerate(head):
        row = _with_corner(given, width)
        if len(row) != width or not any(row[1:]):
            continue
        cells = [row[column] for column in used if row[column]]
        named = 2 * len(cells) > len(used)
        numbers = sum(map(bool, map(is_number, cells)))
        if header is None:
            if named:
                header = line
            elif numbers and numbers == len(cells) and len(cells) > 1:
                return line, False
        elif len(given) >= width and (numbers or all(map(is_value, cells))):
            is_title = len(head[header]) < width and named and not row[0]  # as wide as R's header, by chance
            return (line if is_title else header), True
        elif named:
            header = line
    return header, True


def are_measurements(labels: list[str]) -> bool:
    """Whether would-be labels are a line of data. Identifiers are whole and distinct; times are sorted."""
    labels = [label for label in labels if label.lower() not in MISSING]
    if not labels or not all(map(is_number, labels)):
        return not labels
    values = pd.Series([as_number(label) for label in labels])
    steps = values.diff()
    if len(values) > 2 and (steps > 0).sum() >= 0.9 * (len(values) - 1):
        return False
    return bool((values.round() != values).any() or (values <= 0).any() or 2 * values.nunique() <= len(values))
