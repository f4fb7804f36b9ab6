"""Truths that are keyed by gene: matched to the matrix's labels, and refused if too few of them match."""

import math
from pathlib import Path

import numpy as np
import pandas as pd

from genefill.data.labels import Aliases, matches
from genefill.io.cells import are_mostly_values
from genefill.io.inputs import examples
from genefill.io.links import read_gold
from genefill.io.records import numbers_in, read_names, records_of
from genefill.support.errors import Refusal

FEWEST_GENES = 20
"""A truth must cover this many genes, unless that is over half of all that it could. Fewer score well by luck."""

LEAST_SHARE = 0.05
"""It must also cover this share. Under two schemes of names, a few genes still match: those that have only one name."""


def require_coverage(truth: str, covered: int, possible: int, known: pd.Index, genes: pd.Index) -> None:
    """Refuses a truth that covers too few of the matrix's genes.

    Args:
        covered, possible: How many of them it covers, and how many it could be expected to.
        known, genes: The truth's genes and the matrix's, to show what sorts of names they have.
    """
    needed = math.ceil(max(min(FEWEST_GENES, possible / 2), LEAST_SHARE * possible, 1))
    if covered >= needed:
        return
    cause = f"they may name genes differently ({examples(known)} against {examples(genes)}): give dataset.aliases"
    if known.empty:
        cause = "it lists no gene"
    elif matches(known, genes, {}).sum(axis=1).all():
        cause = "all its genes are in the matrix, so it is too small"
    raise Refusal(
        f"the truth {truth!r} covers only {covered} of the matrix's {len(genes):,} genes, and a score needs {needed}; "
        f"{cause}"
    )


def gold_by_label(source: object, genes: pd.Index, aliases: Aliases) -> pd.DataFrame:
    """The true edges, where an end that is one of `genes` under another name has that gene's label."""
    gold = read_gold(source)
    if not aliases:
        return gold
    names = pd.Index(pd.concat([gold["source"], gold["target"]]).unique())
    pairs = matches(genes, names, aliases).tocoo()
    labels_of_name = pd.Series(genes[pairs.row]).groupby(names[pairs.col]).agg(list).to_dict()
    gold = gold.map(lambda name: labels_of_name.get(name, [name]))
    return gold.explode("source").explode("target", ignore_index=True)


def bulk_levels(path: Path, genes: pd.Index, aliases: Aliases) -> np.ndarray:
    """Each gene's level in a file of gene and bulk expression, or NaN if it isn't there."""
    records, name = records_of(path)
    if are_mostly_values(records.iloc[:, 0].tolist()) and not are_mostly_values(records.iloc[:, 1].tolist()):
        records = records.iloc[:, [1, 0]]
    names = pd.Index(records.iloc[:, 0])
    pairs = matches(genes, names, aliases).tocoo()
    # A gene takes the first record that is spelt as it is, and failing that the first under any of its names.
    is_spelt_otherwise = genes.astype(str)[pairs.row] != names[pairs.col]
    by_preference = np.lexsort((pairs.col, is_spelt_otherwise))
    matched, first = np.unique(pairs.row[by_preference], return_index=True)

    levels = np.full(len(genes), np.nan)
    levels[matched] = numbers_in(records.iloc[pairs.col[by_preference][first]], records.columns[1], name)
    if len(matched) and np.isnan(levels).all():
        raise Refusal(f"{name} has the matrix's genes, but no number beside any of them")
    covered = int(np.count_nonzero(~np.isnan(levels)))
    require_coverage("bulk", covered, min(len(genes), names.nunique()), names, genes)
    return levels


def differential_genes(path: Path, genes: pd.Index, aliases: Aliases) -> np.ndarray:
    """Which of `genes` are in a file's list of those that truly differ."""
    listed = pd.Index(read_names(path)).unique()
    is_listed = matches(genes, listed, aliases).sum(axis=1) > 0
    require_coverage("differential", is_listed.sum(), min(len(genes), len(listed)), listed, genes)
    return is_listed
