"""Files of protein complexes: a gene and its complex on each row, or CYC2008's table as it is published."""

import re
from dataclasses import replace
from typing import Any

import pandas as pd

from genefill.data.labels import aliases_of
from genefill.data.priors import Annotations
from genefill.io.cells import MISSING
from genefill.io.records import records_of
from genefill.support.errors import Refusal

_heads_complexes = re.compile(r"(protein[ _.-]?)?complex(es|[ _.-]?(name|id))?", re.I).fullmatch
"""Whether a heading is that of the complexes."""

_heads_genes = re.compile(
    r"orf|(gene|protein|systematic|standard)([ _.-]?(name|symbol|id))?|symbol|name", re.I
).fullmatch
"""Whether a heading is that of the genes, under any of their names."""

LEAST_SHARE_WITH_A_PARTNER = 0.1
"""If fewer of the genes share a complex with another, the column that was read names genes and not complexes."""


def read_complexes(source: Any) -> Annotations:
    """Headings say which column is which, and without them the gene comes first and its complex second.

    If several columns name the gene, as CYC2008's ORF and Name do, the matrix may use any of them.
    """
    records, name = records_of(source)
    records = _with_headings(records)
    headings = [str(heading) for heading in records.columns]
    complex_place = next((place for place, heading in enumerate(headings) if _heads_complexes(heading)), 1)
    other_places = [place for place in range(len(headings)) if place != complex_place]
    gene_places = [place for place in other_places if _heads_genes(headings[place])] or other_places[:1]

    cells = records.map(_tidied)
    # A gene goes by the first of its names that is given.
    names = cells.iloc[:, gene_places]
    genes = pd.Series([next(filter(None, row), "") for row in names.to_numpy()], cells.index, str)
    complexes = cells.iloc[:, complex_place]
    is_member = (genes != "") & (complexes != "")
    if not is_member.any():
        raise Refusal(f"{name} has no row with both a gene and a complex")
    annotations = Annotations.of(genes[is_member], complexes[is_member])

    has_partner = annotations.table @ (annotations.table.sum(axis=0) > 1) > 0
    if has_partner.mean() < LEAST_SHARE_WITH_A_PARTNER:
        raise Refusal(
            f"in {name}, hardly any genes share a complex (column {complex_place + 1}, such as "
            f"{complexes[is_member].iloc[-1]!r}); head the columns gene and complex"
        )
    if len(gene_places) == 1:
        return annotations
    other_names = [zip(genes, column, strict=True) for _, column in names.items()]
    return replace(annotations, aliases=aliases_of(*other_names))


def _tidied(cell: str) -> str:
    """Empty if it is a word for a missing value. A no-break or doubled space mustn't split a complex in two."""
    if cell.lower() in MISSING:
        return ""
    return " ".join(cell.split())


def _with_headings(records: pd.DataFrame) -> pd.DataFrame:
    """A header above nothing but labels is read as the first record, so here it is told by its words."""
    if len(records) and any(map(_heads_complexes, records.iloc[0])):
        return records.iloc[1:].set_axis(records.iloc[0].tolist(), axis="columns")
    return records
