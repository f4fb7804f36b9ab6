"""GCT 1.2 and 1.3, the matrices of GenePattern, GSEA, Morpheus and the Connectivity Map.

The first line is the version. The second counts the matrix's rows and columns, and in 1.3 also the columns that
describe the rows and the rows that describe the columns. Version 1.2 always has one of the former and none of the
latter. The header comes next, and starts with the column of ids.
"""

from dataclasses import replace
from itertools import islice
from typing import NamedTuple

from genefill.io.cells import Row, without_trailing_blanks
from genefill.io.described import Annotation, Described
from genefill.io.formats.placement import Placement, read_placed
from genefill.io.read_options import ReadOptions
from genefill.io.sheet import Sheet
from genefill.io.table import Table
from genefill.support.errors import Refusal

SUFFIX = ".gct"

_HOLE_MARKS = {"#1.2": (), "#1.3": ("NaN", "-666")}
"""By version. GenePattern leaves a hole empty, and the Connectivity Map's tools take -666 for one too."""

_NO_DESCRIPTION = "na"
"""What GSEA asks for where a row has no description."""


class _Counts(NamedTuple):
    """The second line, in its order."""

    rows: int
    columns: int
    row_annotations: int = 1
    column_annotations: int = 0


def recognises(sheet: Sheet) -> bool:
    return any(map(_is_version, sheet.head))


def _is_version(row: Row) -> bool:
    return "".join(row) in _HOLE_MARKS


def read(sheet: Sheet, options: ReadOptions) -> Table:
    version_line = next(line for line, row in enumerate(sheet.head) if _is_version(row))
    version = "".join(sheet.head[version_line])
    below = ((line, row) for line, row in enumerate(sheet.rows()) if line > version_line and any(row))
    _, counts_row = next(below, (0, []))
    counts = _counts_in(counts_row, sheet.name)
    headings = list(islice(below, 1 + counts.column_annotations))
    if len(headings) <= counts.column_annotations:
        raise Refusal(f"{sheet.name} ends within the rows of headings that its second line counts")

    header_line, header = headings[0]
    first_place = 1 + counts.row_annotations
    width = len(without_trailing_blanks(header))
    _require_count(sheet.name, "columns", counts.columns, found=max(width - first_place, 0))
    placement = Placement(
        name=f"GCT {version.removeprefix('#')}",
        header_line=header_line,
        start=headings[-1][0] + 1,
        label_place=0,
        quantity_places=list(range(first_place, width)),
        hole_marks=_HOLE_MARKS[version],
    )
    table = read_placed(sheet, placement, options)
    _require_count(sheet.name, "rows", counts.rows, found=len(table.frame))
    return replace(table, preamble=_preamble(version, counts), own_suffix=SUFFIX)


def _counts_in(row: Row, name: str) -> _Counts:
    words = " ".join(row).split()
    if len(words) not in (2, 4) or not all(map(str.isdecimal, words)):
        raise Refusal(f"{name} starts as a GCT file, but its second line doesn't count its rows and columns")
    return _Counts(*map(int, words))


def _require_count(name: str, lines: str, stated: int, found: int) -> None:
    if stated != found:
        raise Refusal(
            f"{name} has {found:,} {lines} of values, but its second line says {stated:,}; "
            "correct that line, unless the file was cut short"
        )


def _preamble(version: str, counts: _Counts) -> list[Row]:
    stated = counts[:2] if version == "#1.2" else counts
    return [[version], [str(count) for count in stated]]


def recounted(table: Table) -> Table:
    """A table that was read as GCT, with a second line that is still true if some genes were left out."""
    version, (_, *other_counts) = table.preamble
    return replace(table, preamble=[version, [str(len(table.frame)), *other_counts]])


def as_gct(matrix: Described) -> Table:
    """Version 1.2, which every tool reads, unless there are more annotations than it has room for."""
    counts = _Counts(*matrix.shape, len(matrix.row_annotations), len(matrix.column_annotations))
    if counts.row_annotations > 1 or counts.column_annotations:
        version = "#1.3"
        table = matrix.table([Annotation("id", matrix.rows), *matrix.row_annotations], matrix.column_annotations)
    else:
        version = "#1.2"
        descriptions = [_NO_DESCRIPTION] * counts.rows
        if matrix.row_annotations:
            descriptions = [cell or _NO_DESCRIPTION for cell in matrix.row_annotations[0].cells]
        table = matrix.table([Annotation("Name", matrix.rows), Annotation("Description", descriptions)], [])
    return replace(table, preamble=_preamble(version, counts), hole_marks=_HOLE_MARKS[version])
