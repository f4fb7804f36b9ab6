"""Files of the other names of genes: plain tables, STRING's aliases and info files, and SGD_features.tab."""

import re
from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

import pandas as pd

from genefill.data.labels import Aliases, aliases_of
from genefill.data.priors import Prior
from genefill.io.edges import without_taxon
from genefill.io.opening import lines_of, path_of
from genefill.io.records import records_of

_starts_with_sgd_id = re.compile(r"S\d{9}\t").match
"""SGD_features.tab has no header, and each of its lines starts with an identifier such as S000000015."""


class _SgdFeature(NamedTuple):
    """The first columns of SGD_features.tab. `aliases` are parted by |."""

    sgd_id: str
    feature_type: str
    qualifier: str
    orf: str
    standard_name: str
    aliases: str


def read_aliases(source: Any) -> Aliases:
    """From a file or a DataFrame that has a gene and its other names on each row."""
    if not isinstance(source, pd.DataFrame):
        path = path_of(source)
        if _starts_with_sgd_id(next(lines_of(path), "")):
            return _read_sgd_features(path)

    records, _ = records_of(source)
    genes = without_taxon(records.iloc[:, 0])
    is_from_string = (genes != records.iloc[:, 0]).any()
    # After the second, STRING's columns are sources and descriptions.
    name_places = [1] if is_from_string else range(1, records.shape[1])
    tiers = [_pair_with_names(genes, records.iloc[:, place]) for place in name_places]
    return aliases_of(*tiers)


def _pair_with_names(genes: Iterable[str], cells: Iterable[str]) -> list[tuple[str, str]]:
    """Each gene with each of the names in its cell, where they are parted by |."""
    return [(gene, name.strip()) for gene, cell in zip(genes, cells, strict=True) for name in cell.split("|")]


def _read_sgd_features(path: Path) -> Aliases:
    """Every name leads to the ORF. A gene's standard name wins over another gene's alias."""
    width = len(_SgdFeature._fields)
    official_names = []
    other_names = []
    for line in lines_of(path):
        cells = line.split("\t")
        if len(cells) < width:
            continue
        feature = _SgdFeature._make(cells[:width])
        official_names += [(feature.orf, feature.sgd_id), (feature.orf, feature.standard_name)]
        other_names += [(feature.orf, name) for name in feature.aliases.split("|")]
    return aliases_of(official_names, other_names)


def with_aliases(prior: Prior, aliases: Aliases) -> Prior:
    """The prior with these aliases too. Its own, such as a GAF file's, lead on to the same names as these do."""
    own = {name: aliases.get(gene, gene) for name, gene in prior.aliases.items()}
    return replace(prior, aliases={**own, **aliases})
