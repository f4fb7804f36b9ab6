"""CSV, TSV and other delimited text: find the separator, split the lines, and refuse a file that is too large."""

import csv
from collections import Counter
from collections.abc import Iterable, Iterator
from pathlib import Path

import pyarrow as pa

from genefill.io.cells import Row, Rows, is_value
from genefill.io.opening import BYTES_PER_CELL, LONGEST_LINE, MOST_CELLS, reading, suffix_of
from genefill.support.errors import Refusal
from genefill.support.resources import require_memory, size

MARKS = "\t;,|"
"""The separators besides the space, in order of preference. The space comes last, as labels and titles hold spaces."""

MOST_BYTES = 4_000_000_000
"""The largest text that is read, once unpacked: 20 characters for each of `MOST_CELLS`."""

BLOCK_BYTES = 4 * 2**20
"""Text is read in blocks of this size, so that a large file isn't held whole."""

_SAMPLED_CHARACTERS = 2000
"""The separator is judged from this much of each line, so that a wide file takes no longer than a narrow one."""

_SAMPLED_CELLS = 30
"""The separator is judged from this many cells of each line, for the same reason."""

_UNCOUNTED_BYTES = MOST_CELLS // 10
"""A plain file up to this size is far from the limit on cells, so its lines aren't counted."""

_REMEDY = "split it, or save counts as .h5ad"


def split_lines(lines: Iterable[str], separator: str) -> Iterator[Row]:
    """The trimmed cells of each line. Where spaces are the separator, a run of them counts as one."""
    # MaxQuant's list of a protein's spectra runs to megabytes, far past the csv module's own limit on a cell.
    csv.field_size_limit(max(csv.field_size_limit(), LONGEST_LINE))
    if separator == " ":
        lines = (line.strip() + "\n" for line in lines)
    rows = csv.reader(lines, delimiter=separator, skipinitialspace=True)
    return ([cell.strip() for cell in row] for row in rows)


def find_separator(lines: list[str]) -> str:
    """The separator that lays bare the most numbers in these first lines, or else splits them most evenly."""
    sample = [line[:_SAMPLED_CHARACTERS] for line in lines if line.strip()]
    split_by = {separator: _rows_split_by(separator, sample) for separator in MARKS + " "}
    if _semicolons_are_within_cells(lines, split_by[","]):
        split_by[";"] = []

    # Decimal commas make a comma seem to part numbers too, so a tab or a semicolon need do only half as well.
    for mark in "\t;":
        numeric_rows = _count_rows_with_values(split_by[mark])
        if numeric_rows > 0 and numeric_rows >= _count_rows_with_values(split_by[","]) / 2:
            return mark

    candidates = [mark for mark in MARKS if _numeric_score(split_by[mark]) > 0]
    if not candidates:
        candidates = _marks_that_split_most_lines(split_by)
    if not candidates:
        return " "
    return max(candidates, key=lambda mark: (_numeric_score(split_by[mark]), _count_rows_of_one_width(split_by[mark])))


def _semicolons_are_within_cells(lines: list[str], split_by_commas: Rows) -> bool:
    """Whether they part lists such as 1;2;3 in a table of commas, which then has a header without them."""
    if any(";" in line and "," not in line for line in lines):
        return False
    widths = Counter(map(len, split_by_commas))
    usual_widths = [width for width, count in widths.items() if count > len(split_by_commas) / 2]
    without_semicolons = _rows_split_by(",", [line[:_SAMPLED_CHARACTERS] for line in lines if ";" not in line])
    return any(len(row) in usual_widths for row in without_semicolons)


def _rows_split_by(separator: str, lines: list[str]) -> Rows:
    """The lines that a separator splits, as rows. Each is split alone, so that a stray quote spoils only one."""
    rows = (next(split_lines([line], separator)) for line in lines)
    return [row[:_SAMPLED_CELLS] for row in rows if len(row) > 1]


def _count_rows_with_values(rows: Rows) -> int:
    return sum(any(map(is_value, row)) for row in rows)


def _count_rows_of_one_width(rows: Rows) -> int:
    return max(Counter(map(len, rows)).values(), default=0)


def _numeric_score(rows: Rows) -> int:
    """How well the rows look like a label and then numbers.

    A value gains two points and a word loses one. A row of mostly words, such as a header, counts for nothing.
    """
    total = 0
    for row in rows:
        cells = [cell for cell in row[1:] if cell]
        values = sum(map(is_value, cells))
        words = len(cells) - values
        total += max(2 * values - words, 0)
    return total


def _marks_that_split_most_lines(split_by: dict[str, Rows]) -> list[str]:
    """For a file of labels alone, such as an edge list: the marks that split half as many lines as blanks do."""
    split_by_blanks = max(len(split_by["\t"]), len(split_by[" "]), 1)
    return [mark for mark in MARKS if len(split_by[mark]) >= split_by_blanks / 2]


def require_room_for_text(path: Path, width: int) -> None:
    """Refuses a table of `width` columns, before it is parsed, if it is past a limit or won't fit in memory."""
    text_bytes = path.stat().st_size
    cells = 0
    is_compressed = path.suffix.lower() != suffix_of(path)
    if text_bytes <= MOST_BYTES and (is_compressed or text_bytes > _UNCOUNTED_BYTES):
        text_bytes, cells = _count_bytes_and_cells(path, width)
    if _is_past_limits(text_bytes, cells):
        raise Refusal(f"{path} is past the limit of {MOST_CELLS:,} cells or {size(MOST_BYTES)}; {_REMEDY}")
    require_memory(BYTES_PER_CELL * cells, f"reading {path}", _REMEDY)


def _count_bytes_and_cells(path: Path, width: int) -> tuple[int, int]:
    """The size of the unpacked text. Counting stops at a limit, as a small file can unpack to any size."""
    text_bytes = 0
    cells = 0
    with reading(path, "text"), pa.input_stream(path) as file:
        while block := file.read(BLOCK_BYTES):
            text_bytes += len(block)
            cells += width * block.count(b"\n")
            if _is_past_limits(text_bytes, cells):
                break
    return text_bytes, cells


def _is_past_limits(text_bytes: int, cells: int) -> bool:
    return text_bytes > MOST_BYTES or cells > MOST_CELLS
