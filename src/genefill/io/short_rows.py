"""Tell rows that lost only their trailing tabs, as editors and scripts strip them, from rows that lost data."""

from collections.abc import Collection, Mapping

from genefill.io.cells import Row
from genefill.io.sheet import Sheet
from genefill.support.errors import Refusal


def count_stripped_rows(sheet: Sheet, rows: Mapping[int, Row], width: int, numeric_places: Collection[int]) -> int:
    """How many of these rows, by line, were stripped. A row that is short for any other cause is refused."""
    short = [line for line, row in rows.items() if len(row) < width]
    if not short:
        return 0
    last = max(rows)
    if short[-1] == last and (len(short) == 1 or sheet.stops_in_mid_line()):
        raise sheet.cut_short(last, rows[last], width)

    # Stripping leaves no row that ends in a tab, and it shortens only a table whose holes are empty cells.
    may_be_stripped = sheet.separator == "\t" and all(row[-1] for row in rows.values())
    last_numeric = max(numeric_places, default=0)
    lack_numbers = any(len(rows[line]) <= last_numeric for line in short)
    has_empty_holes = any("" in row[: last_numeric + 1] for row in rows.values())
    if not may_be_stripped or (lack_numbers and not has_empty_holes):
        fault = sheet.wrong_length(short[0], rows[short[0]], width)
        raise Refusal(f"{fault}, and nothing shows which are lacking; leave a hole's cell empty, or write NA in it")
    return len(short)


def require_whole_triangle(sheet: Sheet, rows: Mapping[int, Row], width: int) -> None:
    """Each row of a lower triangle is longer than the one above, unless its trailing tabs were stripped."""
    *_, above, last = rows
    if len(rows[last]) <= len(rows[above]) and sheet.stops_in_mid_line():
        raise sheet.cut_short(last, rows[last], width)
