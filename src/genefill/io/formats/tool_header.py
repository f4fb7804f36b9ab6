"""Find the header of a table that a proteomics tool wrote, however its headings were respelled since."""

import re
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache

from genefill.io.cells import Row, are_mostly_values, column_of, is_value, without_trailing_blanks
from genefill.io.sheet import Sheet
from genefill.io.strays import statistic_headed

_HEADER_LINES = 12
"""A header is looked for in this many rows, which leaves room for a title and a legend."""

_SAMPLED_CELLS = 30
"""This many cells show that a row is of numbers, so that a wide matrix isn't searched for headings."""

_SIGNATURE_COLUMNS = 2000
"""Every tool shows its signature in this many columns, and no more are searched for the same reason."""

MULTIPLICITY = "___"
"""In MaxQuant's tables of sites this ends a heading, with the number of modifications on the peptide."""


def folded(heading: str) -> str:
    """The words of a heading in lower case, so that the tool's own spelling and R's are the same.

    >>> folded("Razor + unique peptides"), folded("Razor...unique.peptides")
    ('razor unique peptides', 'razor unique peptides')
    """
    parts = heading.casefold().split(MULTIPLICITY)
    words = MULTIPLICITY.join(re.sub(r"[\W_]+", " ", part).strip() for part in parts)
    # R's janitor package starts a new word at each capital.
    return words.replace("max lfq", "maxlfq")


@lru_cache(maxsize=_HEADER_LINES)
def _all_folded(headings: tuple[str, ...]) -> Row:
    """Each format asks about the same rows."""
    return [folded(heading) for heading in headings]


@dataclass(frozen=True)
class ToolHeader:
    """A row of a sheet, taken as its header. Its methods take folded headings, and patterns of them."""

    sheet: Sheet
    line: int
    most_columns: int | None = None

    @cached_property
    def names(self) -> Row:
        return without_trailing_blanks(self.sheet.head[self.line][: self.most_columns])

    @cached_property
    def words(self) -> Row:
        return _all_folded(tuple(self.names))

    @cached_property
    def _unspaced(self) -> Row:
        return [words.replace(" ", "") for words in self.words]

    def has(self, *headings: str) -> bool:
        """Whether it has any of them."""
        return self.place_of(headings) is not None

    def place_of(self, headings: Iterable[str]) -> int | None:
        """The place of the first of these headings that it has, with or without spaces between their words."""
        wanted = (heading.replace(" ", "") for heading in headings)
        return next((self._unspaced.index(heading) for heading in wanted if heading in self._unspaced), None)

    def places(self, pattern: str) -> list[int]:
        fits = re.compile(pattern).fullmatch
        return [place for place, words in enumerate(self.words) if fits(words)]

    def without_text(self, places: Iterable[int]) -> list[int]:
        """Drops the columns that have no heading, and those whose first cells are words. "Filtered" is a hole."""
        rows = self.sheet.head[self.line + 1 :]

        def holds_text(place: int) -> bool:
            cells = column_of(rows, place)
            return bool(cells) and not any(is_value(cell) or cell.lower() == "filtered" for cell in cells)

        return [place for place in places if self.words[place] and not holds_text(place)]

    def samples_among(self, places: Iterable[int]) -> list[int]:
        """Where nothing marks a sample's column, these are the ones that hold neither text nor a user's statistics."""
        return [place for place in self.without_text(places) if not statistic_headed(self.names[place])]


def find_header(sheet: Sheet, has_signature: Callable[[ToolHeader], bool]) -> ToolHeader | None:
    for line, row in enumerate(sheet.head[:_HEADER_LINES]):
        is_title = len(row) - row.count("") < 2
        is_data = line > 0 and are_mostly_values(row[:_SAMPLED_CELLS])
        if not is_title and not is_data and has_signature(ToolHeader(sheet, line, _SIGNATURE_COLUMNS)):
            return ToolHeader(_with_heading_for_row_names(sheet, line), line)
    return None


def _with_heading_for_row_names(sheet: Sheet, line: int) -> Sheet:
    """R's write.table puts no heading above the rows' names, so each of the others stands one place too early."""
    header = sheet.head[line]
    rows = [row for row in sheet.head[line + 1 :] if any(row)]
    if not rows or any(len(row) != len(header) + 1 for row in rows):
        return sheet
    are_numbered = all(row[0].isdigit() for row in rows)
    if not are_numbered and not any(row[-1] for row in rows):
        return sheet  # Each row only ends in a separator.

    def mended_rows() -> Iterator[Row]:
        for number, row in enumerate(sheet.rows()):
            yield ["", *row] if number == line else row

    return replace(sheet, head=[*sheet.head[:line], ["", *header], *sheet.head[line + 1 :]], rows=mended_rows)
