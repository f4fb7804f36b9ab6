"""Cells of text as numbers."""

import re
from collections.abc import Callable, Collection, Iterable
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from genefill.support.errors import Refusal

Row = list[str]
Rows = list[Row]

MISSING = frozenset({"", "na", "n/a", "#n/a", "<na>", "nan", "null", "none"})
"""How R, pandas, spreadsheets and databases write a missing value, in lower case."""

_NUMBER = r"[+\-−]?(\d+[.,]?\d*|[.,]\d+)([eE][+\-−]?\d+)?"
"""A finite number, with a decimal point or comma, and with a hyphen or a typeset minus sign."""

_THOUSANDS = r"[+\-−]?[1-9]\d{0,2},\d{3}"
"""A number such as 1,234, whose comma may be a decimal mark or a thousands mark."""

is_number = re.compile(_NUMBER, re.ASCII).fullmatch
"""Whether a cell is a finite number. It gives a match or None."""


def is_value(cell: str) -> bool:
    """Whether a cell is a number, or a word for a missing one. An empty cell is neither."""
    return bool(is_number(cell)) or (cell != "" and cell.lower() in MISSING)


def as_number(cell: str) -> float:
    return float(cell.replace(",", ".").replace("−", "-"))


def count_values(cells: Iterable[str]) -> int:
    return sum(map(is_value, cells))


def are_mostly_values(cells: Collection[str]) -> bool:
    return count_values(cells) > len(cells) / 2


def is_comment(cell: str) -> bool:
    """Whether a row that starts with this cell is marked as a comment."""
    return cell.startswith("#")


def column_of(rows: Rows, place: int) -> list[str]:
    """The cells of one column that aren't empty. The rows may differ in length."""
    return [row[place] for row in rows if place < len(row) and row[place]]


def padded(row: Row, width: int) -> Row:
    return row + [""] * (width - len(row))


def without_trailing_blanks(row: Row) -> Row:
    length = max((place + 1 for place, cell in enumerate(row) if cell), default=0)
    return row[:length]


@dataclass(frozen=True)
class Numerals:
    """How a file writes numbers.

    Attributes:
        separator: What parts the file's cells. Where that is a semicolon, a comma can only be a decimal mark.
        missing: What the user says marks a hole, besides the usual words.
        remedy: What to advise about a cell that is no number.
    """

    separator: str = "\t"
    missing: tuple[str, ...] = ()
    remedy: str = "correct it or leave it empty"

    def parse(self, cells: pa.ChunkedArray, where: Callable[[int], str]) -> tuple[np.ndarray, str]:
        """Trimmed cells as exact numbers or NaN, and their decimal mark. `where` names a cell by its position."""
        hole_words = pa.array(MISSING | {word.lower() for word in self.missing})
        is_hole = pc.is_in(pc.utf8_lower(cells), hole_words)
        cells = pc.if_else(is_hole, None, cells)

        def refuse_any(faulty: pa.ChunkedArray, reason: str) -> None:
            position = pc.index(faulty, True).as_py()
            if position >= 0:
                raise Refusal(f"{where(position)}: {cells[position].as_py()!r} {reason}")

        is_numeric = pc.match_substring_regex(cells, f"^{_NUMBER}$")
        refuse_any(pc.invert(is_numeric), f"is not a finite number; {self.remedy}")

        has_comma = pc.match_substring(cells, ",")
        if pc.any(pc.match_substring(cells, ".")).as_py():
            refuse_any(has_comma, "has a comma where other cells have a decimal point; save all numbers one way")
        could_be_thousands = pc.match_substring_regex(cells, f"^{_THOUSANDS}$")
        every_comma_is_ambiguous = pc.all(pc.equal(has_comma, could_be_thousands)).as_py()
        if every_comma_is_ambiguous and self.separator != ";":
            refuse_any(has_comma, "could have a decimal comma or a thousands mark; save the numbers without commas")

        plain = pc.replace_substring(cells, ",", ".")
        plain = pc.replace_substring(plain, "−", "-")
        decimal = "," if pc.any(has_comma).as_py() else "."
        return pc.cast(plain, pa.float64()).to_numpy(), decimal
