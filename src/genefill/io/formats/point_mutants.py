"""Point-mutant E-MAPs (Braberg et al. 2013): many alleles of a few genes, each crossed with a library.

They come as plain tables, wide or long. No label need be on both axes, and the expression of mutants is labelled
much the same, so only a library of knockouts shows the screen for certain.
"""

import re
from collections.abc import Iterable
from dataclasses import replace

import numpy as np
import pandas as pd

from genefill.io.orientation import look_like_samples
from genefill.io.table import Table
from genefill.support.errors import Refusal

ALLELE_JOINER = " - "
"""What stands between a gene and its allele in an E-MAP's labels, as in "CDC19 - DAMP"."""

_RESIDUE = "[ACDEFGHIKLMNPQRSTVWY]|Ala|Arg|Asn|Asp|Cys|Gln|Glu|Gly|His|Ile|Leu|Lys|Met|Phe|Pro|Ser|Thr|Trp|Tyr|Val"

_find_substitution = re.compile(rf"(?<![A-Z])({_RESIDUE})([1-9]\d{{0,3}})(?:{_RESIDUE}|\*)(?![A-Za-z\d])").search
"""A residue, its position and what replaces it, as in rpb1-H1085Y, H3K4A or p.Thr34Ala."""

_FEWEST_RESIDUES = 3
"""Samples named S1A, S2A and T1A read as substitutions too, but of fewer kinds of residue than a screen has."""

_FEWEST_IN_A_SCREEN = 10
"""Fewer mutants than this are the samples of an expression study, or cell lines such as T47D and C33A."""

_find_knockout = re.compile(r"Δ|∆|[\W_](deletion|del|damp|dma\d+|tsa\d+)$", re.IGNORECASE).search
"""How a library's strains are labelled, as in "PSK1 - DELETION", pho85Δ or YAL002W_dma23."""

_heads_a_library = re.compile(r"library|array.?(strain|orf|gene)|deletion|knock.?out", re.IGNORECASE).search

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


def as_screen_if_one(table: Table, name: str, said_to_be: bool) -> Table:
    """Signed scores with point mutants on one axis hold interactions if the other is a library, or the user says so.

    Against plain genes they could as well be the mutants' expression, so the user is asked.
    """
    is_one_tools_report = table.format is not None and table.own_suffix is None
    if table.kind is not None or is_one_tools_report:
        return table
    screen = replace(_labelled_by_allele(table), kind="interactions")
    mutants, library = screen.frame.axes
    if not are_point_mutants(mutants):
        mutants, library = library, mutants
    if not are_point_mutants(mutants) or look_like_samples(library) or not np.any(screen.frame.to_numpy() < 0):
        return table
    if said_to_be:
        return screen
    if _are_knockouts(library) or any(_heads_a_library(str(heading)) for end in table.ends for heading in end):
        return replace(screen, notes=(*table.notes, "the labels show a screen of point mutants × a library"))
    if len(mutants) < _FEWEST_IN_A_SCREEN or library.isin(mutants).any():
        return table
    raise Refusal(
        f"{name} has point mutants on one axis and genes on the other; say --kind interactions if it is a screen "
        "against a library, or --kind expression if it is the mutants' expression (dataset.kind)"
    )


def _are_knockouts(labels: pd.Index) -> bool:
    return sum(1 for label in labels if _find_knockout(str(label))) > len(labels) / 2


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
