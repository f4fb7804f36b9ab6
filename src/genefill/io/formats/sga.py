"""The pair files of the Boone lab's synthetic genetic arrays (Costanzo et al. 2010 and 2016).

A record is one cross of a query strain with an array strain, and its score is ε. A gene may have several strains, and
its two crosses with another gene are separate experiments, so the matrix is queries × arrays and is never folded.
"""

import re
from dataclasses import replace

from genefill.io.cells import Numerals, Row, is_value, without_trailing_blanks
from genefill.io.formats.placement import REMEDY
from genefill.io.long import table_of_pairs
from genefill.io.pairing import Pairing
from genefill.io.read_options import ReadOptions
from genefill.io.records import read_records
from genefill.io.sheet import Sheet
from genefill.io.table import Table
from genefill.support.errors import unknown

_HEADINGS = (r"query.?strain.?id", r"array.?strain.?id", r"(adjusted.)?genetic.interaction.score.*")
"""The ends and the score in 2016's header, with any character between the words, as R and pandas change them."""

_WIDTHS_OF_2010 = (13, 7)
"""The raw file has no header. It starts with each strain's ORF and name, then ε, its deviation and its p-value."""

_PAIRING_OF_2010 = Pairing(rows=(0,), columns=(2,), score=4)

_is_strain = re.compile(r"(Y[A-P][LR]\d{3}[WC]|Q\d{4}).*", re.IGNORECASE).fullmatch


def recognises(sheet: Sheet) -> bool:
    if any(_headings_in(row) for row in sheet.head):
        return True
    rows = [without_trailing_blanks(row) for row in sheet.head if sum(map(bool, row)) > 1]
    return bool(rows) and all(map(_is_record_of_2010, rows)) and _cross_different_genes(rows)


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
    if not min(_WIDTHS_OF_2010) <= len(row) <= max(_WIDTHS_OF_2010):
        return False
    has_strains = bool(_is_strain(row[0]) and _is_strain(row[2]))
    return has_strains and not is_value(row[3]) and all(is_value(cell) for cell in row[4:] if cell)


def _cross_different_genes(records: list[Row]) -> bool:
    """A matrix with a second column of ORFs has the same gene in both, and a cross has two."""
    return any(row[0] != row[2] for row in records)


def read(sheet: Sheet, options: ReadOptions) -> Table:
    records = read_records(sheet)
    pairing = _PAIRING_OF_2010
    if headings := _headings_in([str(name) for name in records.columns]):
        query, array, score = headings
        pairing = Pairing((query,), (array,), score)
    if options.layer is not None:
        if options.layer not in records.columns:
            raise unknown("column of scores", options.layer, map(str, records.columns))
        pairing = pairing._replace(score=options.layer)
    numerals = Numerals(sheet.separator, options.missing, REMEDY)
    table = table_of_pairs(records, pairing, sheet.name, numerals, may_fold=False)
    return replace(table, separator=sheet.separator, format="an SGA pair file", kind="interactions")
