"""Gene Ontology annotations (GAF) and the ontology itself (OBO)."""

from collections.abc import Collection
from dataclasses import replace
from functools import cache
from itertools import islice
from pathlib import Path
from typing import NamedTuple

import numpy as np

from genefill.data.labels import Aliases, aliases_of
from genefill.data.priors import Annotations
from genefill.io.opening import HEAD_ROWS, lines_of, suffix_of
from genefill.io.workbook import WORKBOOKS
from genefill.support.errors import Refusal

EXCLUDED_EVIDENCE = ("IGI", "HGI", "ND")
"""IGI and its high-throughput form HGI come from genetic interactions, which are being predicted. ND is no data."""

_GAF_WIDTHS = range(15, 18)
"""A line has 15 columns in GAF 1 and 17 in GAF 2, where the last two are optional."""


class _GafRecord(NamedTuple):
    """The first columns of a GAF file. `qualifiers`, `references` and `synonyms` are lists, parted by |."""

    database: str
    identifier: str
    symbol: str
    qualifiers: str
    term: str
    references: str
    evidence: str
    with_or_from: str
    aspect: str
    full_name: str
    synonyms: str


class _Ontology(NamedTuple):
    """By each term's identifier: its parents, and its identifier with its name."""

    parents: dict[str, list[str]]
    titles: dict[str, str]


def is_gaf(path: Path) -> bool:
    """Judged by the contents, as GAF files go by many names and may have lost their header."""
    if suffix_of(path) in WORKBOOKS:
        return False
    head = islice(lines_of(path), HEAD_ROWS)
    return any(line.startswith("!gaf-version") or _is_gaf_line(line) for line in head)


def _is_gaf_line(line: str) -> bool:
    return "\tGO:" in line and "taxon:" in line and len(line.split("\t")) in _GAF_WIDTHS


def read_gaf(path: Path, excluded_papers: Collection[int] = ()) -> Annotations:
    """Leaves out NOT annotations, those of the excluded evidence, and those that cite these PubMed ids."""
    excluded_references = {f"PMID:{paper}" for paper in excluded_papers}
    records = _read_gaf_records(path)
    kept = [
        record
        for record in records
        if "NOT" not in record.qualifiers.upper().split("|")
        and record.evidence.upper() not in EXCLUDED_EVIDENCE
        and excluded_references.isdisjoint(record.references.split("|"))
    ]
    if not kept:
        raise Refusal(f"{path} has no GO annotation that can be used")
    annotations = Annotations.of([record.symbol for record in kept], [record.term for record in kept])
    return replace(annotations, aliases=_aliases_in(records))


def _read_gaf_records(path: Path) -> list[_GafRecord]:
    width = len(_GafRecord._fields)
    rows = (line.split("\t") for line in lines_of(path) if not line.startswith("!"))
    records = (_GafRecord._make(cell.strip(' "\n') for cell in row[:width]) for row in rows if len(row) >= width)
    return [record for record in records if record.term.startswith("GO:")]


def _aliases_in(records: list[_GafRecord]) -> Aliases:
    """Every name leads to the gene's symbol. By convention, the first synonym is the systematic name."""
    last_record_of = {record.symbol: record for record in records}
    identifiers = []
    systematic_names = []
    other_names = []
    for symbol, record in last_record_of.items():
        systematic_name, *synonyms = record.synonyms.split("|")
        identifiers.append((symbol, record.identifier))
        systematic_names.append((symbol, systematic_name))
        other_names += [(symbol, name) for name in synonyms]
    return aliases_of(identifiers, systematic_names, other_names)


def propagated(annotations: Annotations, obo: Path) -> Annotations:
    """Each gene also gets the ancestors of its terms, by is_a and part_of, and terms get their names."""
    ontology = _read_obo(obo)

    @cache
    def with_ancestors(term: str) -> frozenset[str]:
        parents = ontology.parents.get(term, ())
        return frozenset([term]).union(*map(with_ancestors, parents))

    terms = []
    ancestors = []
    for term in annotations.terms:
        for ancestor in with_ancestors(term):
            terms.append(term)
            ancestors.append(ontology.titles.get(ancestor, ancestor))
    # This table is terms × ancestors, with the terms sorted as the columns of the genes × terms table are.
    ancestry = Annotations.of(np.array(terms, object), np.array(ancestors, object))
    return replace(annotations, table=(annotations.table @ ancestry.table).sign(), terms=ancestry.terms)


def _read_obo(path: Path) -> _Ontology:
    parents: dict[str, list[str]] = {}
    titles = {}
    term = ""
    for line in lines_of(path):
        tag, _, value = line.strip().partition(": ")
        if tag == "id":
            term = value
            parents[term] = []
        elif tag == "name":
            titles[term] = f"{term} {value}"
        elif tag == "is_a" or (tag == "relationship" and value.startswith("part_of ")):
            parent = value.removeprefix("part_of ").split()[0]
            parents.setdefault(term, []).append(parent)
    if not any(term.startswith("GO:") for term in titles):
        raise Refusal(f"{path} names no GO term; the ontology must be an OBO file, such as go-basic.obo")
    return _Ontology(parents, titles)
