"""Spectronaut's reports. A heading starts with its level: R for the run, PG for the protein group, and so on down."""

from genefill.io.formats.long_report import Level, LongFormat
from genefill.io.formats.quantities import Layout, WideFormat
from genefill.io.formats.tool_header import ToolHeader

_RUNS = ("r filename", "r label", "r raw file name")

_PROTEIN_COLUMNS = "pg (?!.*(run|quantity|ibaq|nrof|issinglehit)).+"
_PEPTIDE_COLUMNS = f"{_PROTEIN_COLUMNS}|pep (groupingkey.*|strippedsequence|isproteotypic)"

_PROTEIN = Level(
    ("pg proteingroups", "pg proteinaccessions", "pg uniprotids", "pg proteinnames", "pg genes"),
    ("pg quantity", "pg ms2quantity", "pg ms1quantity"),
    f"{_PROTEIN_COLUMNS}|eg isdecoy",
)
_PEPTIDE = Level(
    ("pep groupingkey", "pep strippedsequence"),
    ("pep quantity", "pep ms2quantity", "pep ms1quantity"),
    f"{_PEPTIDE_COLUMNS}|eg isdecoy",
)
_PRECURSOR = Level(
    ("eg precursorid",),
    ("eg totalquantity settings", "fg quantity", "fg ms2quantity", "fg ms1quantity"),
    f"{_PEPTIDE_COLUMNS}|eg (isdecoy|modifiedsequence|modifiedpeptide)|fg charge",
)

_FINEST_FIRST = (_PRECURSOR, _PEPTIDE, _PROTEIN)
"""A pivot report has a row for each thing at the finest level that it names."""

_LABELS = tuple(label for level in _FINEST_FIRST for label in level.labels)
_LEVEL = "(pg|pep|eg|fg)"


def _families(header: ToolHeader) -> list[list[int]]:
    """A run's column is headed as "[1] liver.raw.PG.Quantity" is."""
    return [header.places(f".+ {quantity}") for level in _FINEST_FIRST for quantity in level.quantities]


def _has_signature(header: ToolHeader) -> bool:
    return header.has(*_LABELS) or any(_families(header))


def _layout(header: ToolHeader) -> Layout:
    families = _families(header)
    has_renamed_runs = not header.places(f".+ {_LEVEL} .+")
    if has_renamed_runs:
        families.append(header.samples_among(header.places(f"(?!{_LEVEL} ).+")))
    return Layout("a Spectronaut pivot report", _LABELS, families)


SPECTRONAUT_PIVOT = WideFormat(_has_signature, _layout)

SPECTRONAUT_REPORT = LongFormat(
    "Spectronaut's long report",
    lambda header: header.has(*_RUNS) and bool(header.places(f"{_LEVEL} .+")),
    runs=_RUNS,
    run_columns="[re] .+",
    levels=(_PROTEIN, _PEPTIDE, _PRECURSOR),
    proteins=_PROTEIN.labels,
    decoy_flag="eg isdecoy",
)
