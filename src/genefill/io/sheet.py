"""A delimited file or a worksheet as rows of cells, whatever the cells mean."""

import csv
import io
from collections import Counter
from collections.abc import Callable, Collection, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import Any
from zipfile import ZipFile, is_zipfile

import pyarrow as pa
from pyarrow import csv as arrow_csv

from genefill.io.cells import MISSING, is_value
from genefill.support.errors import Refusal, one_line
from genefill.support.resources import require_memory, size

SEPARATORS = "\t;,| "
WORKBOOKS = (".xlsx", ".xlsm", ".xls", ".ods")
HEAD_ROWS = 60
"""The separator and the header are looked for in this many rows."""
MOST_CELLS, MOST_BYTES, LONGEST_LINE = 200_000_000, 4_000_000_000, 20_000_000
OUR_SHEETS = ("imputed", "lower", "upper")
LARGEST_WORKBOOK = 1_000_000_000
"""In bytes, unpacked."""
_SMALLER = "split it, or save counts as .h5ad"

Rows = list[list[str]]


@dataclass(frozen=True)
class Sheet:
    """`head` is the first rows, trimmed. `rows` gives them all, slowly; `path` is set for a delimited file."""

    name: str
    head: Rows
    rows: Callable[[], Iterator[list[str]]]
    separator: str = "\t"
    path: Path | None = None
    title: str | None = None

    def typed(self, start: int, width: int, numeric: Collection[int], decimal: str = ".") -> pa.Table | None:
        """The rows from `start` on by Arrow's parser, or None if they are too irregular for it."""
        if self.path is None or any("\n" in "".join(row) for row in self.head):
            return None
        types = {str(column): pa.float64() if column in numeric else pa.string() for column in range(width)}
        holes = [spelling for word in MISSING for spelling in (word, word.upper(), word.title())]
        try:
            return arrow_csv.read_csv(
                self.path,
                arrow_csv.ReadOptions(column_names=types, skip_rows=start, block_size=max(1 << 22, width << 13)),
                arrow_csv.ParseOptions(delimiter=self.separator),
                arrow_csv.ConvertOptions(column_types=types, null_values=holes, decimal_point=decimal),
            )
        except pa.ArrowInvalid:
            return None

    def regular(self, start: int, width: int, padding: bool = False) -> Rows:
        """The rows from `start` on at one width, without blank ones and comments. Short ones need `padding`."""
        kept = []
        rows = list(enumerate(islice(self.rows(), start, None), start + 1))
        while rows and (not any(rows[-1][1]) or (len(rows[-1][1]) == 1 and " " in rows[-1][1][0])):  # footnotes
            rows.pop()
        for line, row in rows:
            if not any(row) or (row[0].startswith("#") and not any(map(is_value, row[1:]))):
                continue
            if any(row[width:]) or (len(row) < width and not padding):
                raise Refusal(f"{self.name}, line {line} ({row[0][:30]!r}) has {len(row)} cells, not {width}")
            kept.append(row[:width] + [""] * (width - len(row)))
        return kept


def suffix_of(path: Path) -> str:
    """In lower case, and behind any suffix of compression."""
    return Path(path.name.lower().removesuffix(".gz").removesuffix(".bz2")).suffix


@contextmanager
def reading(path: Path, form: str) -> Iterator[None]:
    """What a parser raises becomes a refusal that names the file."""
    if not path.exists():
        raise Refusal(f"{path}: no such file")
    try:
        yield
    except Refusal:
        raise
    except UnicodeDecodeError:
        raise Refusal(f"{path} is not UTF-8 text; save it as CSV or TSV in UTF-8") from None
    except Exception as error:
        raise Refusal(f"can't read {path} as {form} ({one_line(error)[:160]})") from error


def lines_of(path: Path) -> Iterator[str]:
    """Unpacked if the name says that the file is compressed."""
    with reading(path, "text"), io.TextIOWrapper(pa.input_stream(path), encoding="utf-8-sig") as file:
        while line := file.readline(LONGEST_LINE):
            if len(line) == LONGEST_LINE:
                raise Refusal(f"{path} has a line past the limit of {size(LONGEST_LINE)}")
            yield line


def open_sheet(path: Path, name: str | None = None) -> Sheet:
    """`name` picks a workbook's sheet, if one has that `title`."""
    if suffix_of(path) in WORKBOOKS:
        return _worksheet(path, name)
    lines = list(islice(lines_of(path), HEAD_ROWS))
    separator = _separator([line[:2000] for line in lines if line.strip()])

    def rows() -> Iterator[list[str]]:
        with reading(path, "a table"):
            yield from _split(lines_of(path), separator)

    head = list(islice(rows(), HEAD_ROWS))
    _check_size(path, max(map(len, head), default=0))
    return Sheet(str(path), head, rows, separator, path)


def _split(lines: Any, separator: str) -> Iterator[list[str]]:
    lines = (line.strip() + "\n" for line in lines) if separator == " " else lines
    return ([cell.strip() for cell in row] for row in csv.reader(lines, delimiter=separator, skipinitialspace=True))


def _separator(lines: list[str]) -> str:
    """Of those that split most lines, the one that lays bare the most numbers. A space is the last resort."""
    splits = {mark: [next(_split([line], mark))[:30] for line in lines] for mark in SEPARATORS}
    reach = {mark: sum(len(row) > 1 for row in rows) for mark, rows in splits.items()}

    def merit(mark: str) -> tuple[int, int]:
        scores = (sum(2 if is_value(cell) else -bool(cell) for cell in row[1:]) for row in splits[mark])
        widths = Counter(len(row) for row in splits[mark] if len(row) > 1)
        return sum(score for score in scores if score > 0), max(widths.values(), default=0) * (mark != " ")

    for mark in "\t;":  # before the comma, which may be a decimal one
        values = sum(any(map(is_value, row)) for row in splits[mark] if len(row) > 1)
        if values and 2 * values >= sum(any(map(is_value, row)) for row in splits[","] if len(row) > 1):
            return mark
    enough = [mark for mark in SEPARATORS[:-1] if 2 * reach[mark] >= max(reach["\t"], reach[" "], 1)]
    numeric = [mark for mark in SEPARATORS[:-1] if merit(mark)[0]]
    return max(numeric or enough or " ", key=merit)


def _check_size(path: Path, width: int) -> None:
    unpacked, lines = path.stat().st_size, 0
    if unpacked <= MOST_BYTES and (unpacked > MOST_CELLS / 10 or path.suffix.lower() != suffix_of(path)):
        unpacked = 0
        with reading(path, "text"), pa.input_stream(path) as file:
            while unpacked <= MOST_BYTES and lines * width <= MOST_CELLS and (block := file.read(1 << 22)):
                unpacked, lines = unpacked + len(block), lines + block.count(b"\n")
    if unpacked > MOST_BYTES or lines * width > MOST_CELLS:
        raise Refusal(f"{path} is past the limit of {MOST_CELLS:,} cells or {size(MOST_BYTES)}; {_SMALLER}")
    require_memory(24 * lines * width, f"reading {path}", _SMALLER)


def _worksheet(path: Path, name: str | None) -> Sheet:
    from python_calamine import CalamineWorkbook

    with reading(path, "a workbook"):
        unpacked = sum(part.file_size for part in ZipFile(path).infolist()) if is_zipfile(path) else 0
        if unpacked > LARGEST_WORKBOOK:
            raise Refusal(f"{path} unpacks past the limit of {size(LARGEST_WORKBOOK)}; save it as TSV")
        require_memory(4 * unpacked, f"reading {path}", "save it as TSV")
        book = CalamineWorkbook.from_path(str(path))
        # A workbook that genefill wrote has the filled matrix first, and after it the sheets that describe it.
        first, *others = book.sheet_names
        names = [name] if name and name in book.sheet_names else [first, *(n for n in others if n not in OUR_SHEETS)]
        cells = {n: book.get_sheet_by_name(n, load_merged_cells=False).to_python(preserve_errors=True) for n in names}
    sheets = {n: [list(map(_text, row)) for row in rows] for n, rows in cells.items()}
    counts = {n: sum(sum(map(is_value, row[:HEAD_ROWS])) for row in rows[:HEAD_ROWS]) for n, rows in sheets.items()}
    tables = [n for n, count in counts.items() if count > 3 and 10 * count >= max(counts.values())]
    if len(tables) > 1:
        raise Refusal(f"{path} has numbers on the sheets {', '.join(tables)}; name one with --layer (dataset.layer)")
    picked = tables[0] if tables else max(sheets, key=lambda n: len(sheets[n]))
    return Sheet(str(path), sheets[picked][:HEAD_ROWS], lambda: iter(sheets[picked]), title=picked)


def _text(cell: Any) -> str:
    return repr(cell).removesuffix(".0") if isinstance(cell, float) else str(cell).strip()
