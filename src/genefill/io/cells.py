"""Cells of text as numbers."""

import re
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from genefill.support.errors import Refusal

MISSING = frozenset({"", "na", "n/a", "#n/a", "<na>", "nan", "null", "none"})
_NUMBER = r"[+\-−]?(\d+[.,]?\d*|[.,]\d+)([eE][+\-−]?\d+)?"
_THOUSANDS = r"[+\-−]?[1-9]\d{0,2},\d{3}"

is_number = re.compile(_NUMBER, re.ASCII).fullmatch


def is_value(cell: str) -> bool:
    """A number, or a word for a missing one."""
    return bool(is_number(cell)) or (cell != "" and cell.lower() in MISSING)


def as_number(cell: str) -> float:
    return float(cell.replace(",", ".").replace("−", "-"))


@dataclass(frozen=True)
class Numerals:
    """How a file writes numbers. `missing` is what the user says marks a hole, besides the usual words."""

    separator: str = "\t"
    missing: tuple[str, ...] = ()
    remedy: str = "correct it or leave it empty"

    def parse(self, cells: pa.ChunkedArray, where: Callable[[int], str]) -> tuple[np.ndarray, str]:
        """Trimmed cells as exact numbers or NaN, and their decimal mark. `where` names a cell by position."""

        def refuse(faulty: pa.ChunkedArray, reason: str) -> None:
            if (position := pc.index(faulty, True).as_py()) >= 0:
                raise Refusal(f"{where(position)}: {cells[position].as_py()!r} {reason}")

        holes = pa.array(MISSING | {word.lower() for word in self.missing})
        cells = pc.if_else(pc.is_in(pc.utf8_lower(cells), holes), None, cells)
        refuse(pc.invert(pc.match_substring_regex(cells, f"^{_NUMBER}$")), f"is not a finite number; {self.remedy}")
        commas = pc.match_substring(cells, ",")
        if pc.any(pc.match_substring(cells, ".")).as_py():
            refuse(commas, "has a comma where other cells have a decimal point; save all numbers one way")
        grouped = pc.equal(commas, pc.match_substring_regex(cells, f"^{_THOUSANDS}$"))
        if self.separator != ";" and pc.all(grouped).as_py():
            refuse(commas, "could have a decimal comma or a thousands mark; save the numbers without commas")
        plain = pc.replace_substring(pc.replace_substring(cells, ",", "."), "−", "-")
        return pc.cast(plain, pa.float64()).to_numpy(), "," if pc.any(commas).as_py() else "."
