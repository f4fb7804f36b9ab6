"""Gene Ontology annotations (GAF) and the ontology itself (OBO)."""

from collections.abc import Collection
from dataclasses import replace
from functools import cache
from itertools import islice
from pathlib import Path

import numpy as np

from genefill.data.labels import aliases_of
from genefill.data.priors import Annotations
from genefill.io.sheet import HEAD_ROWS, WORKBOOKS, lines_of, suffix_of
from genefill.support.errors import Refusal

EXCLUDED_EVIDENCE = ("IGI", "ND")
"""Inferred from genetic interactions, which is what is being predicted; and no data."""


def is_gaf(path: Path) -> bool:
    lines = islice(lines_of(path), HEAD_ROWS) if suffix_of(path) not in WORKBOOKS else ()
    return any(
        line.startswith("!gaf-version") or ("\tGO:" in line and 13 < line.count("\t") < 17 and "taxon:" in line)
        for line in lines
    )


def read_gaf(path: Path, excluded_papers: Collection[int] = ()) -> Annotations:
    """Without NOT annotations, the excluded evidence, and annotations that cite these PubMed ids."""
    cited = {f"PMID:{paper}" for paper in excluded_papers}
    rows = [line.rstrip("\n").split("\t") for line in lines_of(path) if not line.startswith("!")]
    rows = [row for row in rows if len(row) > 10 and row[4].startswith("GO:")]
    kept = [
        row
        for row in rows
        if "NOT" not in row[3].upper().split("|")
        and row[6] not in EXCLUDED_EVIDENCE
        and cited.isdisjoint(row[5].split("|"))
    ]
    if not kept:
        raise Refusal(f"{path} has no GO annotation that can be used")
    genes = {row[2]: row for row in rows}.values()
    synonyms = [(row[2], row[10].split("|")) for row in genes]
    aliases = aliases_of(
        [(row[2], row[1]) for row in genes],
        [(gene, names[0]) for gene, names in synonyms],  # by convention, the systematic name
        [(gene, name) for gene, names in synonyms for name in names[1:]],
    )
    return replace(Annotations.of([row[2] for row in kept], [row[4] for row in kept]), aliases=aliases)


def propagated(annotations: Annotations, obo: Path) -> Annotations:
    """Each gene also gets the ancestors of its terms, by is_a and part_of, and terms get their names."""
    parents: dict[str, list[str]] = {}
    names, term = {}, ""
    for key, _, value in (line.strip().partition(": ") for line in lines_of(obo)):
        if key == "id":
            term, parents[value] = value, []
        elif key == "name":
            names[term] = f"{term} {value}"
        elif key == "is_a" or (key == "relationship" and value.startswith("part_of ")):
            parents[term].append(value.removeprefix("part_of ").split()[0])

    @cache
    def lineage(term: str) -> frozenset[str]:
        return frozenset([term]).union(*map(lineage, parents.get(term, ())))

    direct, above = zip(*((t, names.get(a, a)) for t in annotations.terms for a in lineage(t)), strict=True)
    ancestry = Annotations.of(np.array(direct, object), np.array(above, object))
    return replace(annotations, table=(annotations.table @ ancestry.table).sign(), terms=ancestry.terms)
