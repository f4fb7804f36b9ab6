"""A delimited file or a worksheet as rows of cells, whatever the cells mean."""

from collections import deque
from collections.abc import Callable, Collection, Iterator
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

import pyarrow as pa
from pyarrow import csv as arrow_csv

from genefill.io.cells import MISSING, Row, Rows, is_comment, is_value, padded
from genefill.io.delimited import BLOCK_BYTES, find_separator, require_room_for_text, split_lines
from genefill.io.opening import HEAD_ROWS, encoding_of, lines_of, reading, suffix_of
from genefill.io.workbook import WORKBOOKS, read_worksheet
from genefill.support.errors import Refusal

_BLOCK_BYTES_PER_COLUMN = 8 * 2**10
"""Arrow makes an array for each column of each block, so a wide table needs larger blocks to parse quickly."""

_QUOTED_CHARACTERS = 30
"""How much of a row's first cell a refusal quotes. In a row that wasn't split, that cell is the whole line."""


@dataclass(frozen=True)
class Sheet:
    """Rows of trimmed cells.

    Attributes:
        name: What refusals call it.
        head: The first rows, from which the layout is judged.
        rows: Gives all the rows, slowly.
        path, encoding: Set only for a delimited file.
        title: Set only for a worksheet.
    """

    name: str
    head: Rows
    rows: Callable[[], Iterator[Row]]
    separator: str = "\t"
    path: Path | None = None
    title: str | None = None
    encoding: str = "utf-8"

    def parse_with_arrow(self, start: int, width: int, numeric: Collection[int], decimal: str = ".") -> pa.Table | None:
        """The rows from `start` on, with floats in the `numeric` columns, or None if they are too irregular for it."""
        if self.path is None:
            return None
        # Arrow skips lines and not rows, so a line break inside a quoted cell would make it start in the wrong place.
        if any("\n" in "".join(row) for row in self.head):
            return None
        types = {str(place): pa.float64() if place in numeric else pa.string() for place in range(width)}
        hole_words = [spelling for word in MISSING for spelling in (word, word.upper(), word.title())]
        block_size = max(BLOCK_BYTES, _BLOCK_BYTES_PER_COLUMN * width)
        try:
            return arrow_csv.read_csv(
                self.path,
                arrow_csv.ReadOptions(
                    column_names=types, skip_rows=start, block_size=block_size, encoding=self.encoding
                ),
                arrow_csv.ParseOptions(delimiter=self.separator),
                arrow_csv.ConvertOptions(column_types=types, null_values=hole_words, decimal_point=decimal),
            )
        except pa.ArrowInvalid:
            return None

    def rectangular_rows(self, start: int, width: int, *, pad_short_rows: bool) -> Rows:
        """The rows from `start` on, all of one width, without blank rows, comments and footnotes."""
        rows = self.body(start)
        short = [line for line, row in rows.items() if len(row) < width]
        if short and not pad_short_rows:
            raise Refusal(self.wrong_length(short[0], rows[short[0]], width))
        if short and short[0] == max(rows) and self.stops_in_mid_line():
            raise self.cut_short(short[0], rows[short[0]], width)
        return self.at_width(rows, width)

    def at_width(self, rows: dict[int, Row], width: int) -> Rows:
        """Rows, by line, with the short ones padded. A row with more than empty cells past the width is refused."""
        for line, row in rows.items():
            if any(row[width:]):
                raise Refusal(self.wrong_length(line, row, width))
        return [padded(row[:width], width) for row in rows.values()]

    def body(self, start: int) -> dict[int, Row]:
        """The rows from `start` on, by the numbers of their lines, without blank rows, comments and footnotes."""
        rows = list(islice(self.rows(), start, None))
        while rows and (not any(rows[-1]) or is_footnote(rows[-1])):
            rows.pop()
        return {line: row for line, row in enumerate(rows, start + 1) if any(row) and not _is_comment_row(row)}

    def wrong_length(self, line: int, row: Row, width: int) -> str:
        return f"{self.name}, line {line} ({row[0][:_QUOTED_CHARACTERS]!r}) has {len(row)} cells, not {width}"

    def cut_short(self, line: int, row: Row, width: int) -> Refusal:
        return Refusal(
            f"{self.wrong_length(line, row, width)}: the file seems cut short; "
            "get it again, or if the rest of that row is holes write NA in them"
        )

    def stops_in_mid_line(self) -> bool:
        if self.path is None:
            return False
        (last_line,) = deque(lines_of(self.path, self.encoding), maxlen=1)
        return not last_line.endswith("\n")


def is_footnote(row: Row) -> bool:
    """A sentence under the table is one cell of several words. One word alone may be a row that was cut short."""
    return len(row) == 1 and " " in row[0]


def _is_comment_row(row: Row) -> bool:
    """A row with values is data even if its label starts with #, as the "#NAME?" that a spreadsheet leaves does."""
    return is_comment(row[0]) and not any(map(is_value, row[1:]))


def open_sheet(path: Path, title: str | None = None) -> Sheet:
    """A delimited file, or a sheet of a workbook. `title` picks the sheet, if one has it."""
    if suffix_of(path) in WORKBOOKS:
        return _open_worksheet(path, title)
    return _open_delimited(path)


def _open_worksheet(path: Path, title: str | None) -> Sheet:
    worksheet = read_worksheet(path, title)
    return Sheet(str(path), worksheet.rows[:HEAD_ROWS], lambda: iter(worksheet.rows), title=worksheet.title)


def _open_delimited(path: Path) -> Sheet:
    encoding = encoding_of(path)
    separator = find_separator(list(islice(lines_of(path, encoding), HEAD_ROWS)))

    def rows() -> Iterator[Row]:
        with reading(path, "a table"):
            yield from split_lines(lines_of(path, encoding), separator)

    head = list(islice(rows(), HEAD_ROWS))
    require_room_for_text(path, width=max(map(len, head), default=0))
    return Sheet(str(path), head, rows, separator, path, encoding=encoding)
