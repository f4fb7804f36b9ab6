"""The series matrices and the SOFT datasets (GDS) of NCBI's Gene Expression Omnibus.

Both have any number of lines about the study, and then one table between a line that opens it and one that closes it.
Its first column has the probes, and each sample's column is headed by its GSM accession. A dataset also has the
probes' genes, and in its `_full` form more about them after the samples.
"""

import re
from collections.abc import Iterator
from dataclasses import replace
from itertools import dropwhile, islice
from typing import NamedTuple

from genefill.io.cells import Row, Rows, without_trailing_blanks
from genefill.io.delimited import find_separator, require_room_for_text, split_lines
from genefill.io.formats.placement import Placement, read_placed
from genefill.io.opening import HEAD_ROWS, lines_of
from genefill.io.read_options import ReadOptions
from genefill.io.sheet import Sheet
from genefill.io.table import Table
from genefill.support.errors import Refusal

SOFT_SUFFIX = ".soft"


class _Form(NamedTuple):
    name: str
    suffix: str
    end_marker: str


_FORMS = {
    "!series_matrix_table_begin": _Form("a GEO series matrix", ".txt", "!series_matrix_table_end"),
    "!dataset_table_begin": _Form("a GEO SOFT dataset", SOFT_SUFFIX, "!dataset_table_end"),
}
"""By the line that opens the table."""

_starts_as_geo = re.compile(
    r"!(series|sample|dataset)_\w+|\^(database|dataset|series|platform|sample)\b", re.IGNORECASE
).match

_is_accession = re.compile(r"GSM\d+", re.IGNORECASE).match


def recognises(sheet: Sheet) -> bool:
    return any(_starts_as_geo(row[0]) for row in sheet.head if row)


def read(sheet: Sheet, options: ReadOptions) -> Table:
    sheet = _split_as_its_table_is(sheet)
    rows = ((line, row) for line, row in enumerate(sheet.rows()) if any(row))
    form = next((_FORMS[row[0].lower()] for _, row in rows if row[0].lower() in _FORMS), None)
    if form is None:
        raise Refusal(
            f"{sheet.name} is from GEO, but has no table of probes × samples; "
            "give the study's series matrix (GSE…_series_matrix.txt) or its dataset (GDS….soft)"
        )
    header_line, header = next(rows, (0, []))
    _, first_row = next(rows, (0, [form.end_marker]))
    if form.end_marker in (*header[:1], first_row[0]):
        raise Refusal(
            f"{sheet.name} is {form.name} whose table is empty, as is usual for sequencing; "
            "its values are in the series' supplementary files"
        )

    if header[0].startswith('"'):
        raise Refusal(
            f"{sheet.name} has whole lines in quotes, as if it was opened as CSV and saved; download it again"
        )
    if sheet.path is not None:
        require_room_for_text(sheet.path, width=len(header))
    places = _sample_places(without_trailing_blanks(header))
    placement = Placement(form.name, header_line, header_line + 1, 0, places, ("null",), form.end_marker)
    table = read_placed(sheet, placement, options)
    if not table.footer:
        raise Refusal(f"{sheet.name} was cut short: it lacks the line {form.end_marker} that closes its table")
    return replace(table, preamble=_as_written(sheet, table.preamble), own_suffix=form.suffix)


def _sample_places(header: Row) -> list[int]:
    """Where the user has renamed samples, all the columns from the first sample to the genes' descriptions count."""
    names = [name.upper() for name in header]
    first = 2 if names[1:2] == ["IDENTIFIER"] else 1
    if "GENE TITLE" in names:
        return list(range(first, names.index("GENE TITLE")))
    accessions = [place for place, name in enumerate(names) if _is_accession(name)]
    is_dataset = first == 2
    if is_dataset and accessions:
        return list(range(first, accessions[-1] + 1))
    return list(range(first, len(names)))


def _split_as_its_table_is(sheet: Sheet) -> Sheet:
    """The first lines are prose, which says nothing of the separator, and whose stray quotes must not join lines."""
    path = sheet.path
    if path is None:
        return sheet
    from_the_table = dropwhile(lambda line: "_table_begin" not in line.lower(), lines_of(path, sheet.encoding))
    table_lines = list(islice(from_the_table, HEAD_ROWS))
    separator = "\t" if "\t" in "".join(table_lines[1:2]) else find_separator(table_lines)

    def rows() -> Iterator[Row]:
        if separator == "\t":
            return ([_unquoted(cell) for cell in line.split("\t")] for line in lines_of(path, sheet.encoding))
        return split_lines(lines_of(path, sheet.encoding), separator)

    return replace(sheet, head=list(islice(rows(), HEAD_ROWS)), rows=rows, separator=separator)


def _unquoted(cell: str) -> str:
    cell = cell.strip()
    if len(cell) > 1 and cell[0] == cell[-1] == '"':
        return cell[1:-1].replace('""', '"').strip()
    return cell


def _as_written(sheet: Sheet, preamble: Rows) -> Rows:
    """The lines about the study with their own quotes, which GEO's parsers expect."""
    if sheet.path is None or sheet.separator != "\t":
        return preamble
    lines = islice(lines_of(sheet.path, sheet.encoding), len(preamble))
    return [line.rstrip("\r\n").split("\t") for line in lines]
