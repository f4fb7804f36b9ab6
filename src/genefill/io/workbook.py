"""Excel and OpenDocument workbooks: pick the sheet that has the table, and give its cells as text."""

from pathlib import Path
from typing import Any, NamedTuple
from zipfile import ZipFile, is_zipfile

from genefill.io.cells import Rows, count_values
from genefill.io.opening import HEAD_ROWS, reading
from genefill.io.read_options import as_typed, on_one_line
from genefill.support.errors import Refusal
from genefill.support.resources import require_memory, size

WORKBOOKS = (".xlsx", ".xlsm", ".xls", ".ods")
"""The suffixes of the workbooks that are read."""

LARGEST_WORKBOOK = 1_000_000_000
"""In bytes, unpacked. A sheet is held whole as Python objects, and a small zip file can unpack to any size."""

_MEMORY_PER_UNPACKED_BYTE = 4
"""The memory to allow for holding a workbook's cells, as a multiple of the size of its XML."""

_COMPANION_SHEETS = ("imputed", "lower", "upper")
"""In a workbook that genefill wrote, these sheets follow the filled matrix and describe it."""

_FEWEST_TABLE_VALUES = 4
"""A sheet with fewer values than a 2 × 2 matrix has is a cover page or a legend."""

_MINOR_SHEET_RATIO = 10
"""A sheet is taken for notes if another has over this many times its values, unless it has `_MANY_VALUES`."""

_MANY_VALUES = 20
"""A sheet with so many values could be meant, however large the others are."""


class Worksheet(NamedTuple):
    title: str
    rows: Rows


def read_worksheet(path: Path, title: str | None) -> Worksheet:
    """The sheet with this title if there is one, and else the sheet that holds the workbook's table."""
    from python_calamine import CalamineWorkbook

    with reading(path, "a workbook"):
        _require_room(path)
        book = CalamineWorkbook.from_path(str(path))
        sheets = {}
        for name in _candidate_titles(book.sheet_names, title):
            cells = book.get_sheet_by_name(name, load_merged_cells=False).to_python(preserve_errors=True)
            sheets[name] = [[_as_text(cell) for cell in row] for row in cells]
    picked = _title_of_the_table(path, sheets)
    return Worksheet(picked, sheets[picked])


def _require_room(path: Path) -> None:
    if not is_zipfile(path):
        return
    with ZipFile(path) as archive:
        unpacked = sum(part.file_size for part in archive.infolist())
    if unpacked > LARGEST_WORKBOOK:
        raise Refusal(f"{path} unpacks past the limit of {size(LARGEST_WORKBOOK)}; save it as TSV")
    require_memory(_MEMORY_PER_UNPACKED_BYTE * unpacked, f"reading {path}", "save it as TSV")


def _candidate_titles(titles: list[str], asked: str | None) -> list[str]:
    for title in titles:
        if asked and on_one_line(asked) == on_one_line(title):
            return [title]
    first, *others = titles
    return [first, *(title for title in others if title not in _COMPANION_SHEETS)]


def _as_text(cell: Any) -> str:
    """A workbook stores every number as a float, so the label 7 comes as 7.0."""
    if isinstance(cell, float):
        return repr(cell).removesuffix(".0")
    return str(cell).strip()


def _title_of_the_table(path: Path, sheets: dict[str, Rows]) -> str:
    """The one sheet with a table of numbers. With none, as in a workbook of edges, it is the longest sheet."""
    counts = {title: _count_values_at_top(rows) for title, rows in sheets.items()}
    fewest = max(_FEWEST_TABLE_VALUES, min(max(counts.values()) / _MINOR_SHEET_RATIO, _MANY_VALUES))
    tables = [title for title, count in counts.items() if count >= fewest]
    if len(tables) > 1:
        choices = " or ".join(as_typed("--layer", title) for title in tables)
        raise Refusal(f"{path} has numbers on {len(tables)} sheets; say which with {choices} (dataset.layer)")
    if tables:
        return tables[0]
    return max(sheets, key=lambda title: len(sheets[title]))


def _count_values_at_top(rows: Rows) -> int:
    return sum(count_values(row[:HEAD_ROWS]) for row in rows[:HEAD_ROWS])
