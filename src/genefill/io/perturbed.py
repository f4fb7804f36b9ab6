"""The genes that each sample perturbs: from a file, from a column of an AnnData's obs, or from Python."""

import re
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from genefill.data.labels import Aliases, matches
from genefill.io.groups import turned
from genefill.io.inputs import Input, examples
from genefill.io.records import records_of
from genefill.support.display import listed
from genefill.support.errors import Refusal

GENE_HEADINGS = {"gene", "target", "perturbed", "perturbation"}

_BETWEEN_GENES = re.compile(r"[+,;|]")
"""What separates the genes of a combined perturbation, as in "KLF1+CEBPA"."""


def with_perturbed(source: Input, perturbed: Any, aliases: Aliases, may_turn: bool) -> Input:
    """If the matrix `may_turn`, since nothing showed which axis has the samples, the samples' labels show it."""
    if perturbed is None:
        return source
    if source.dataset.kind != "expression":
        raise Refusal(
            f"perturbed genes are for a matrix of kind expression, and this is {source.dataset.kind}; "
            "give logarithms, with --kind expression (kind='expression')"
        )
    given = _as_given(source, perturbed, may_turn)
    if may_turn and not _is_for(given, source.dataset.rows) and _is_for(given, source.dataset.columns):
        source = turned(source)
    samples, genes = source.dataset.rows, source.dataset.columns
    names = _names_by_row(given, samples, genes)

    number_of_name, distinct = pd.factorize(names)
    genes_of_name = matches(genes, distinct, aliases).T.tocsr()
    if genes_of_name.nnz == 0:
        raise Refusal(f"none of the perturbed genes ({examples(distinct)}) is in the matrix ({examples(genes)})")
    pairs = genes_of_name[number_of_name].tocoo()
    is_perturbed = np.zeros(source.dataset.shape, bool)
    is_perturbed[names.index[pairs.row], pairs.col] = True

    notes = source.notes
    unknown = distinct[genes_of_name.sum(axis=1) == 0]
    if len(unknown):
        notes += (f"these perturbations name no gene of the matrix, and count as controls: {listed(unknown)}",)
    if isinstance(given, pd.Series):
        unlisted = samples[~_folded(samples).isin(_folded(given.index))]
        if len(unlisted):
            notes += (f"these samples aren't among the perturbations, and count as controls: {listed(unlisted)}",)
    return replace(source.changed(perturbed=is_perturbed), notes=notes, orientation_guessed=False)


def _as_given(source: Input, perturbed: Any, may_turn: bool) -> pd.Series | list[Any]:
    """A Series has each sample's genes by its label, which may repeat, and a list by its place."""
    if isinstance(perturbed, str | Path):
        if source.anndata is not None and str(perturbed) in source.anndata.obs:
            return list(source.anndata.obs[str(perturbed)])
        if not Path(perturbed).expanduser().exists():
            columns = "" if source.anndata is None else f" ({listed(source.anndata.obs.columns)})"
            raise Refusal(f"the perturbed genes {str(perturbed)!r} are neither a file nor a column of obs{columns}")
    if isinstance(perturbed, str | Path | pd.DataFrame):
        rows = source.dataset.rows
        return _from_records(perturbed, rows.append(source.dataset.columns) if may_turn else rows)
    if isinstance(perturbed, Mapping):
        return pd.Series(perturbed, dtype=object)
    if isinstance(perturbed, pd.Series) and not isinstance(perturbed.index, pd.RangeIndex):
        return perturbed.astype(object)
    if not pd.api.types.is_list_like(perturbed) or getattr(perturbed, "ndim", 1) != 1:
        raise Refusal("perturbed takes a gene or None for each sample, a mapping from sample to gene, or a file")
    return list(perturbed)


def _from_records(table: Any, labels: pd.Index) -> pd.Series:
    """The samples are in the column that has most of these labels. The genes are in the other, or in one so headed."""
    records, name = records_of(table)
    lowered = records.apply(lambda cells: cells.str.casefold())
    is_label = lowered.isin(set(_folded(labels)))
    samples = lowered[is_label].nunique().idxmax()
    others = [column for column in records if column != samples]
    if len(others) > 1:
        others = [column for column in others if {str(column).casefold(), lowered[column].iloc[0]} & GENE_HEADINGS]
    if len(others) != 1:
        raise Refusal(f"{name} has more than two columns, so head just one of them 'gene' or 'target'")
    return pd.Series(records[others[0]].to_numpy(object), records[samples])


def _is_for(given: pd.Series | list[Any], labels: pd.Index) -> bool:
    if isinstance(given, list):
        return len(given) == len(labels)
    return bool(_folded(given.index).isin(_folded(labels)).any())


def _names_by_row(given: pd.Series | list[Any], samples: pd.Index, genes: pd.Index) -> pd.Series:
    """The name of each perturbed gene, indexed by its sample's row."""
    if isinstance(given, list):
        if not _is_for(given, samples):
            raise Refusal(f"there are {len(given):,} perturbations for {len(samples):,} samples")
        by_row = pd.Series(given, dtype=object)
    else:
        if not _is_for(given, samples):
            raise Refusal(f"the perturbations are for {examples(given.index)}, and the samples are {examples(samples)}")
        rows = pd.DataFrame({"sample": _folded(samples), "row": range(len(samples))})
        pairs = rows.merge(pd.DataFrame({"sample": _folded(given.index), "genes": given.to_numpy()}))
        by_row = pairs.set_index("row")["genes"]

    whole_names = set(_folded(genes))

    def split(name: Any) -> list[str]:
        text = _as_text(name)
        parts = [text] if text.casefold() in whole_names else _BETWEEN_GENES.split(text)
        return [part.strip() for part in parts if part.strip()]

    return by_row.explode().dropna().map(split).explode().dropna()


def _as_text(name: Any) -> str:
    """Beside a NaN for the controls, NumPy and pandas turn the numbers of genes into floats."""
    return str(int(name)) if isinstance(name, float) and name.is_integer() else str(name)


def _folded(labels: pd.Index) -> pd.Index:
    return labels.astype(str).str.casefold()
