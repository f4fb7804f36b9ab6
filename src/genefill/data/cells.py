"""Cells of text as numbers."""

from collections.abc import Callable

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from genefill.errors import Refusal

MISSING = frozenset({"", "na", "n/a", "#n/a", "<na>", "nan", "null", "none"})
NUMBER = r"[+\-−]?(\d+[.,]?\d*|[.,]\d+)([eE][+\-−]?\d+)?"
_THOUSANDS = r"[+\-−]?[1-9]\d{0,2},\d{3}"


def numbers(cells: pa.ChunkedArray, separator: str, where: Callable[[int], str]) -> np.ndarray:
    """Parse trimmed cells exactly, with NaN for the missing ones. `where` names a cell by its position."""

    def refuse(faulty: pa.ChunkedArray, reason: str) -> None:
        if (position := pc.index(faulty, True).as_py()) >= 0:
            raise Refusal(f"{where(position)}: {cells[position].as_py()!r} {reason}")

    cells = pc.if_else(pc.is_in(pc.ascii_lower(cells), pa.array(MISSING)), None, cells)
    try:
        return pc.cast(cells, pa.float64()).to_numpy()
    except pa.ArrowInvalid:  # decimal commas, typographic minus signs, or text
        pass
    is_number = pc.match_substring_regex(cells, f"^{NUMBER}$")
    refuse(pc.invert(is_number), "is not a number; leave a missing value empty or write NA")
    commas = pc.match_substring(cells, ",")
    if pc.any(pc.match_substring(cells, ".")).as_py():
        refuse(commas, "has a comma where other cells have a decimal point; save all numbers one way")
    if (
        separator != ";"
        and pc.all(pc.equal(commas, pc.match_substring_regex(cells, f"^{_THOUSANDS}$"))).as_py()
    ):
        refuse(commas, "could have a decimal comma or a thousands mark; save the numbers without commas")
    return pc.cast(
        pc.replace_substring(pc.replace_substring(cells, ",", "."), "−", "-"), pa.float64()
    ).to_numpy()
