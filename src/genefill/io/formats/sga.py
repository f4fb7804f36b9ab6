"""The pair files of the Boone lab's synthetic genetic arrays (Costanzo et al. 2010 and 2016).

A record is one cross of a query strain with an array strain, and its score is ε. A gene may have several strains, and
its two crosses with another gene are separate experiments, so the matrix is queries × arrays and is never folded.
"""

import re
from dataclasses import replace

from genefill.io.cells import Numerals, Row, is_value, without_trailing_blanks
from genefill.io.formats.placement import REMEDY
from genefill.io.long import table_of_pairs
from genefill.io.pairing import Pairing, column_named
from genefill.io.read_options import ReadOptions
from genefill.io.records import read_records
from genefill.io.sheet import Sheet
from genefill.io.table import Table

_HEADINGS = (r"query.?strain.?id", r"array.?strain.?id", r"(adjusted.)?genetic.interaction.score.*")
"""The ends and the score in 2016's header, with any character between the words, as R and pandas change them."""

_WIDTHS_OF_2010 = (13, 7)
"""The raw file and its extracts have no header. They start with each strain's ORF and name, and then ε."""

_MOST_COLUMNS = 100
"""A pair file has a dozen columns, and users add some. A wider row is a matrix's, and isn't searched for headings."""

_PAIRING_OF_2010 = Pairing(rows=(0,), columns=(2,), score=4)

_is_strain = re.compile(r"(Y[A-P][LR]\d{3}[WC]|Q\d{4}).*", re.IGNORECASE).fullmatch


def recognises(sheet: Sheet) -> bool:
    if any(any(row[_MOST_COLUMNS:]) for row in sheet.head):
        return False
    rows = [without_trailing_blanks(row[:_MOST_COLUMNS]) for row in sheet.head]
    if any(_headings_in(row) for row in rows):
        return True
    rows = [row for row in rows if sum(map(bool, row)) > 1]
    records = [row for row in rows if _is_record_of_2010(row)]
    return len(records) > len(rows) / 2 and _are_crosses(records) and not _has_header(rows)


def _headings_in(row: Row) -> list[str]:
    """The three of `_HEADINGS` as the row spells them, or none if it lacks any."""
    found = []
    for pattern in _HEADINGS:
        heading = next((cell for cell in row if re.fullmatch(pattern, cell, re.IGNORECASE)), None)
        if heading is None:
            return []
        found.append(heading)
    return found


def _is_record_of_2010(row: Row) -> bool:
    if len(row) not in _WIDTHS_OF_2010:
        return False
    has_strains = bool(_is_strain(row[0]) and _is_strain(row[2]))
    return has_strains and not is_value(row[3]) and all(is_value(cell) for cell in row[4:] if cell)


def _are_crosses(records: list[Row]) -> bool:
    """A matrix may have two columns of ORFs too, but it has each gene once."""
    queries = {row[0] for row in records}
    arrays = {row[2] for row in records}
    return min(len(queries), len(arrays)) <= len(records) / 2 and any(row[0] != row[2] for row in records)


def _has_header(rows: list[Row]) -> bool:
    """With headings of its own, it is a plain long table, whose columns may be in any order."""
    return any(len(row) in _WIDTHS_OF_2010 and not any(map(is_value, row)) for row in rows)


def read(sheet: Sheet, options: ReadOptions) -> Table:
    records = read_records(sheet)
    pairing = _PAIRING_OF_2010
    if headings := _headings_in([str(name) for name in records.columns]):
        query, array, score = headings
        pairing = Pairing((query,), (array,), score)
    if options.layer is not None:
        pairing = pairing._replace(score=column_named(options.layer, list(records.columns)))
    numerals = Numerals(sheet.separator, options.missing, REMEDY)
    table = table_of_pairs(records, pairing, sheet.name, numerals, may_fold=False)
    return replace(table, separator=sheet.separator, format="an SGA pair file", kind="interactions")
