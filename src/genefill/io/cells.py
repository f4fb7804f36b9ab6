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

_PLAIN = r"(\d+[.,]?\d*|[.,]\d+)([eE][+\-−]?\d+)?"
"""A finite number after its sign, with a decimal point or comma."""

_SIGN = r"[+\-−]?"
"""A minus may be a hyphen or typeset."""

_THOUSANDS = _SIGN + r"[1-9]\d{0,2},\d{3}"
"""A number such as 1,234, whose comma may be a decimal mark or a thousands mark."""

_SPACERS = "[ \u00a0\u202f'’]"
"""The thousands marks that are never decimal marks: three kinds of space, and the Swiss apostrophe."""

_GROUPED_BY_SPACERS = r"[1-9]\d{0,2}(" + _SPACERS + r"\d{3})+([.,]\d+)?"

_GROUPED = {
    ",": r"[1-9]\d{0,2}(,\d{3})+(\.\d+)?",
    ".": r"[1-9]\d{0,2}(\.\d{3})+(,\d+)?",
}
"""Numbers such as 1,234.5 and 1.234,5, by their thousands mark."""

_UNSIGNED = "|".join([_PLAIN, _GROUPED_BY_SPACERS, *_GROUPED.values()])

_ANY_NUMBER = rf"({_SIGN}({_UNSIGNED})|\(({_UNSIGNED})\))"
"""Accountants' formats put a negative number in brackets, with no sign."""

_ONE_WAY = "save all numbers one way"

is_number = re.compile(_ANY_NUMBER, re.ASCII).fullmatch
"""Whether a cell is a finite number. It gives a match or None."""


def is_value(cell: str) -> bool:
    """Whether a cell is a number, or a word for a missing one. An empty cell is neither."""
    return bool(is_number(cell)) or (cell != "" and cell.lower() in MISSING)


def as_number(cell: str) -> float:
    """A cell for which `is_number` holds. On its own, a single comma or point is a decimal mark."""
    text = re.sub(_SPACERS, "", cell).replace("−", "-").replace("(", "-").removesuffix(")")
    marks = re.findall("[.,]", text)
    if len(marks) > 1:
        text = text.replace(marks[0], "")
    return float(text.replace(",", "."))


def may_be_whole_thousands(cells: Iterable[str]) -> bool:
    """Whether these could be whole numbers such as 980 and 1.180, with a point or a comma as the thousands mark.

    A program that writes 980 with no decimals would write the fraction 1.180 as 1.18, so the last zero is the sign.
    """
    numbers = [cell for cell in cells if is_number(cell)]
    marked = [cell for cell in numbers if "," in cell or "." in cell]
    return (
        all(re.fullmatch(_SIGN + r"[1-9]\d{0,2}[.,]\d{3}", cell) for cell in marked)
        and any(cell.endswith("0") for cell in marked)
        and any(re.fullmatch(_SIGN + r"\d{3}", cell) for cell in numbers)
    )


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
    length = len(row)
    while length and not row[length - 1]:
        length -= 1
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

    def words_among(self, cells: pa.ChunkedArray) -> pa.ChunkedArray:
        """Which of these trimmed cells are neither numbers nor holes."""
        return pc.invert(pc.or_(_match(cells, _ANY_NUMBER), self._holes_among(cells)))

    def _holes_among(self, cells: pa.ChunkedArray) -> pa.ChunkedArray:
        return pc.is_in(pc.utf8_lower(cells), pa.array(MISSING | {word.lower() for word in self.missing}))

    def parse(self, cells: pa.ChunkedArray, where: Callable[[int], str]) -> tuple[np.ndarray, str]:
        """Trimmed cells as exact numbers or NaN, and their decimal mark. `where` names a cell by its position."""
        cells = pc.if_else(self._holes_among(cells), None, cells)

        def refuse_any(faulty: pa.ChunkedArray, reason: str) -> None:
            position = pc.index(faulty, True).as_py()
            if position >= 0:
                raise Refusal(f"{where(position)}: {cells[position].as_py()!r} {reason}")

        plain = cells
        is_grouped = False
        if _any(pc.invert(_match(cells, _SIGN + _PLAIN))):
            refuse_any(pc.invert(_match(cells, _ANY_NUMBER)), f"is not a finite number; {self.remedy}")
            plain = _without_thousands_marks(_without_brackets(cells, refuse_any), refuse_any)
            is_grouped = _any(pc.match_substring_regex(cells, rf"{_SPACERS}|[.,].*[.,]"))

        has_comma = pc.match_substring(plain, ",")
        could_be_thousands = _match(plain, _THOUSANDS)
        every_comma_is_ambiguous = pc.all(pc.equal(has_comma, could_be_thousands)).as_py()
        if every_comma_is_ambiguous and self.separator != ";" and not is_grouped:
            refuse_any(has_comma, "could have a decimal comma or a thousands mark; save the numbers without commas")
        if _any(pc.match_substring(plain, ".")):
            refuse_any(has_comma, f"has a comma where other cells have a decimal or thousands point; {_ONE_WAY}")

        plain = pc.replace_substring(plain, ",", ".")
        plain = pc.replace_substring(plain, "−", "-")
        return pc.cast(plain, pa.float64()).to_numpy(), "," if _any(has_comma) else "."


_RefuseAny = Callable[[pa.ChunkedArray, str], None]


def _match(cells: pa.ChunkedArray, pattern: str) -> pa.ChunkedArray:
    return pc.match_substring_regex(cells, f"^{pattern}$")


def _any(truths: pa.ChunkedArray) -> bool:
    return bool(pc.any(truths).as_py())


def _without_brackets(cells: pa.ChunkedArray, refuse_any: _RefuseAny) -> pa.ChunkedArray:
    """Where other cells have a minus sign, brackets mean something else, such as doubt."""
    if _any(pc.match_substring_regex(cells, "^[-−]")):
        refuse_any(pc.starts_with(cells, "("), f"is in brackets where other cells have a minus sign; {_ONE_WAY}")
    return pc.replace_substring(pc.utf8_rtrim(cells, ")"), "(", "-")


def _without_thousands_marks(cells: pa.ChunkedArray, refuse_any: _RefuseAny) -> pa.ChunkedArray:
    """A comma or a point is the file's thousands mark if some number has another mark after it."""
    cells = pc.replace_substring_regex(cells, _SPACERS, "")
    for mark, grouped in _GROUPED.items():
        if _any(pc.match_substring_regex(cells, f"[{mark}].*[.,]")):
            is_decimal_mark = pc.and_not(pc.match_substring(cells, mark), _match(cells, _SIGN + grouped))
            refuse_any(is_decimal_mark, f"has for a decimal mark what is a thousands mark in other cells; {_ONE_WAY}")
            return pc.replace_substring(cells, mark, "")
    return cells
