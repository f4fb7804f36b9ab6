"""BioGRID's TAB downloads, of which only the physical interactions are read.

Its genetic interactions include the published maps themselves, so as a prior they would give away what is held out.
The specification is at https://wiki.thebiogrid.org/doku.php/biogrid_tab_version_3.0, and likewise for 2.0 and 1.0.
"""

import re
from collections.abc import Iterable, Iterator
from itertools import islice

import pandas as pd

from genefill.data.labels import Aliases, aliases_of
from genefill.io.cells import Row, Rows
from genefill.io.delimited import split_lines
from genefill.io.edges import Edges, is_genetic, note_on_genetic_rows
from genefill.io.opening import lines_of
from genefill.io.sheet import Sheet
from genefill.support.display import listed
from genefill.support.errors import Refusal

_HEADINGS = {
    "symbol": "officialsymbol(interactor|for)?",
    "systematic": "systematicname(interactor|for)?|interactor",
    "entrez": "entrezgene(id)?(interactor|for)?",
    "synonyms": "(synonyms|aliases)(interactor|for)?",
    "swissprot": "swissprotaccessions(interactor)?",
    "organism": "organism(id(interactor)?(?=.$)|(?=.id$))",
}
"""The columns that describe an interactor, by the letters of their headings up to the A or B, in any version."""

_NAMES = ("symbol", "systematic", "entrez")
"""An interactor goes by the first of these that it has."""

_EVIDENCE_HEADINGS = ("experimentalsystemtype", "experimentalsystem")
"""The first says "physical" or "genetic". TAB 1 has only the second, which names the experiment."""

_PLACES_WITHOUT_HEADER = {
    **{"entrez_a": 1, "entrez_b": 2, "systematic_a": 5, "systematic_b": 6, "symbol_a": 7, "symbol_b": 8},
    **{"synonyms_a": 9, "synonyms_b": 10, "evidence": 12, "organism_a": 15, "organism_b": 16},
}
"""TAB 2 and TAB 3 agree on these. A file has no header once it has been through grep."""

_TYPES = {"physical", "genetic"}

_NO_VALUE = ("-", "N/A", "NA")

_LEAST_SHARE_OF_ORGANISM = 0.9
"""In one organism's download every row has that organism at an end. In the download of all, none comes near this."""


def is_biogrid(head: Rows) -> bool:
    return _layout(head) is not None


def refuse_mitab(head: Rows, name: str) -> None:
    """PSI-MI TAB mixes genetic rows in too, and hides the genes' names in lists whose order no specification fixes."""
    if any("psi-mi:" in cell.lower() for row in head for cell in row):
        raise Refusal(f"{name} is in PSI-MI's MITAB format; give BioGRID's TAB3 download, or two columns of genes")


def read_biogrid(sheet: Sheet) -> Edges:
    """The physical interactions within one organism, between official symbols, with the genes' other names."""
    layout = _layout(sheet.head)
    assert layout is not None
    start, places = layout
    records = pd.DataFrame(_picked_cells(sheet, start, list(places.values())), columns=list(places), dtype=object)
    evidence = records["evidence"]
    repeats_header = evidence.isin([cell for cell in evidence.unique() if _letters(cell) in _EVIDENCE_HEADINGS])
    records = records[~repeats_header]
    records = records.mask(records.isin(_NO_VALUE), "")
    _refuse_unclear_evidence(records["evidence"], sheet.name)

    genetic = is_genetic(records["evidence"])
    notes = note_on_genetic_rows(genetic)
    records = records[~genetic]
    if records.empty:
        raise Refusal(f"{sheet.name} has no physical interaction; genetic ones aren't used, as they give a map away")
    within = _within_one_organism(records, sheet.name)
    if not within.all():
        notes += (f"{(~within).sum():,} rows with another organism's gene were left out",)

    first, second = (_interactors(records[within], side) for side in "ab")
    table = pd.DataFrame({"source": first["gene"], "target": second["gene"]})
    table = table[(table["source"] != "") & (table["target"] != "")]
    return Edges(table, aliases=_aliases(pd.concat([first, second]).drop_duplicates()), notes=notes)


def _letters(heading: str) -> str:
    """What is left of a heading however it was saved: R turns its spaces into dots, and the REST service into _."""
    return re.sub("[^a-z]", "", heading.lower())


def _layout(head: Rows) -> tuple[int, dict[str, int]] | None:
    """The position of the first record, and the place of each column that is read. None if it isn't BioGRID's."""
    for position, row in enumerate(head):
        places = _places_in_header(row)
        if "evidence" in places and any({f"{name}_a", f"{name}_b"} <= set(places) for name in _NAMES):
            return position + 1, places
        is_wide_enough = len(row) > max(_PLACES_WITHOUT_HEADER.values())
        if is_wide_enough and row[0].isdigit() and row[_PLACES_WITHOUT_HEADER["evidence"]] in _TYPES:
            return position, _PLACES_WITHOUT_HEADER
    return None


def _places_in_header(row: Row) -> dict[str, int]:
    headings = [_letters(cell) for cell in row]
    evidence = [headings.index(heading) for heading in _EVIDENCE_HEADINGS if heading in headings]
    if not evidence:
        return {}
    places = {"evidence": evidence[0]}
    for place, heading in enumerate(headings):
        for column, pattern in _HEADINGS.items():
            match = re.fullmatch(f"(?:{pattern})(?P<side>[ab])(id)?", heading)
            if match:
                places[f"{column}_{match['side']}"] = place
    return places


def _picked_cells(sheet: Sheet, start: int, places: list[int]) -> Iterator[Row]:
    """Each distinct text is kept once, since a large download repeats a few thousand genes over millions of rows."""
    texts: dict[str, str] = {}
    width = max(places) + 1
    for line, row in enumerate(islice(_rows(sheet), start, None), start + 1):
        if len(row) >= width:
            cells = [row[place].strip(' "\n') for place in places]
            if any(cells):
                yield [texts.setdefault(cell, cell) for cell in cells]
        elif any(cell.strip() for cell in row[1:]):
            raise Refusal(f"{sheet.name}, line {line} has only {len(row)} of BioGRID's columns; is it cut short?")


def _rows(sheet: Sheet) -> Iterable[Row]:
    if sheet.path is None or sheet.separator != "\t":
        return sheet.rows()
    return map(_cells_of, lines_of(sheet.path))


def _cells_of(line: str) -> Row:
    """A spreadsheet's quotes come in pairs. A lone one in a curator's remark must not swallow what follows it."""
    if '"' in line and line.count('"') % 2 == 0:
        return next(split_lines([line], "\t"))
    return line.split("\t")


def _refuse_unclear_evidence(evidence: pd.Series, name: str) -> None:
    """A row whose type is empty, or whose cells have shifted, might be genetic."""
    words = {cell.lower() for cell in evidence.unique()}
    unclear = words - _TYPES if words & _TYPES else words & {""}
    if unclear:
        raise Refusal(f"{name} has a row whose experimental system is {min(unclear)!r}: neither physical nor genetic")


def _within_one_organism(records: pd.DataFrame, name: str) -> pd.Series:
    """Which rows have both ends in the file's organism. Symbols such as CDC42 name a gene in many."""
    if "organism_a" not in records or "organism_b" not in records:
        return pd.Series(True, records.index)
    first = records["organism_a"]
    second = records["organism_b"]
    rows_with = pd.concat([first, second[second != first]]).value_counts()
    if rows_with.iloc[0] < _LEAST_SHARE_OF_ORGANISM * len(records):
        raise Refusal(
            f"{name} mixes organisms (taxa {listed(rows_with.index)}), which share gene symbols; "
            "give your organism's file from BioGRID's download by organism"
        )
    return (first == rows_with.index[0]) & (second == rows_with.index[0])


def _interactors(records: pd.DataFrame, side: str) -> pd.DataFrame:
    """All the names of one end of each row, and under "gene" the one that it goes by."""
    names = pd.DataFrame({column: records.get(f"{column}_{side}", "") for column in _HEADINGS}, records.index)
    gene = pd.Series("", records.index)
    for column in _NAMES:
        gene = gene.where(gene != "", names[column])
    return names.assign(gene=gene)


def _aliases(interactors: pd.DataFrame) -> Aliases:
    tiers = []
    for column in ("systematic", "entrez", "swissprot", "synonyms"):
        pairs = zip(interactors["gene"], interactors[column], strict=True)
        tiers.append([(gene, name) for gene, names in pairs for name in names.split("|")])
    return aliases_of(*tiers)
