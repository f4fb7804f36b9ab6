"""Point-mutant E-MAPs (Braberg et al. 2013): many alleles of a few genes, each crossed with a library.

They come as plain tables, wide or long. No label need be on both axes, so it is the alleles that show the screen.
"""

import re
from collections.abc import Iterable
from dataclasses import replace

import numpy as np
import pandas as pd

from genefill.io.orientation import look_like_samples
from genefill.io.table import Table

ALLELE_JOINER = " - "
"""What stands between a gene and its allele in an E-MAP's labels, as in "CDC19 - DAMP"."""

_RESIDUE = "[ACDEFGHIKLMNPQRSTVWY]|Ala|Arg|Asn|Asp|Cys|Gln|Glu|Gly|His|Ile|Leu|Lys|Met|Phe|Pro|Ser|Thr|Trp|Tyr|Val"

_find_substitution = re.compile(rf"(?<![A-Z])({_RESIDUE})([1-9]\d{{0,3}})(?:{_RESIDUE}|\*)(?![A-Za-z\d])").search
"""A residue, its position and what replaces it, as in rpb1-H1085Y, H3K4A or p.Thr34Ala."""

_FEWEST_RESIDUES = 3
"""Samples named S1A, S2A and T1A read as substitutions too, but of fewer kinds of residue than a screen has."""

_heads_alleles = re.compile(r"allele|mutation|mutant(?!.*fit)|variant|substitution", re.IGNORECASE).search


def are_point_mutants(labels: Iterable[object]) -> bool:
    """Whether most of the distinct labels are. A screen also has controls, deletions and truncations."""
    distinct = set(map(str, labels))
    substitutions = [found for found in map(_find_substitution, distinct) if found]
    residues = {found[1] for found in substitutions}
    return len(substitutions) > len(distinct) / 2 and len(residues) >= _FEWEST_RESIDUES


def holds_alleles(column: pd.Series) -> bool:
    return bool(_heads_alleles(str(column.name))) or are_point_mutants(column.unique())


def with_alleles(genes: pd.Series, alleles: pd.Series) -> pd.Series:
    return genes.where(alleles == "", genes + ALLELE_JOINER + alleles)


def as_screen_if_one(table: Table) -> Table:
    """A table of signed scores with point mutants on one axis and no samples on the other holds interactions."""
    is_one_tools_report = table.format is not None and table.own_suffix is None
    if table.kind is not None or is_one_tools_report:
        return table
    screen = _labelled_by_allele(table)
    rows, columns = screen.frame.axes
    has_mutant_rows = are_point_mutants(rows) and not look_like_samples(columns)
    has_mutant_columns = are_point_mutants(columns) and not look_like_samples(rows)
    if not (has_mutant_rows or has_mutant_columns) or not np.any(screen.frame.to_numpy() < 0):
        return table
    note = "the labels show a screen of point mutants × a library; if these aren't interactions, say --kind expression"
    return replace(screen, kind="interactions", notes=(*table.notes, note))


def _labelled_by_allele(table: Table) -> Table:
    """A wide table may have the genes, which then repeat, in one column and their alleles in the next."""
    genes = table.frame.index
    if genes.is_unique:
        return table
    alleles = next((cells for cells in table.beside.values() if are_point_mutants(cells)), None)
    if alleles is None or list(alleles) == list(genes):
        return table
    if not alleles.is_unique:
        alleles = with_alleles(pd.Series(genes, alleles.index), alleles)
    return replace(table, frame=table.frame.set_axis(pd.Index(alleles, object)))
