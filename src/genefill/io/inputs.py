"""A dataset together with what it was read from, so that a result can be handed back in that form."""

import warnings
from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any, Self

import numpy as np
import pandas as pd

from genefill.data.counts import why_not_counts
from genefill.data.dataset import Axis, Dataset, Kind, kind_of
from genefill.data.features import Features
from genefill.data.labels import matches
from genefill.data.layers import MAIN_LAYER, RAW_LAYER, choose_layer, is_anndata, raw_of
from genefill.data.priors import Prior
from genefill.io.orientation import gene_axis, look_like_genes
from genefill.io.records import read_names
from genefill.io.table import Table
from genefill.support.errors import Refusal

if TYPE_CHECKING:
    from anndata import AnnData

LABELS_SHOWN = 3
"""A refusal shows this many labels, which is enough to see what sort they are."""


@dataclass(frozen=True, eq=False)
class Input:
    """What the user gave.

    Attributes:
        table: The table that the dataset was read from, if it was one.
        anndata, layer: The AnnData that it was read from, if it was one, and which of its matrices.
        features: That matrix whole, with any features that aren't modelled.
        orientation_guessed: Whether nothing showed which axis has the genes.
        notes: What the user should know of how it was read.
    """

    dataset: Dataset
    table: Table | None = None
    anndata: AnnData | None = None
    layer: str = MAIN_LAYER
    orientation_guessed: bool = False
    notes: tuple[str, ...] = ()
    features: Features | None = None

    @classmethod
    def of(
        cls, matrix: Any, kind: Kind | None, genes_in: Axis | None, layer: str | None, priors: Mapping[str, Prior]
    ) -> Self:
        """From an array, DataFrame, sparse matrix or AnnData. Genes are columns, unless told or shown otherwise."""
        if not is_anndata(matrix):
            axis = genes_in or _gene_axis_of(matrix, priors)
            dataset = Dataset.of(matrix, kind=kind, genes_in=axis, layer=layer, priors=priors)
            if dataset.transposed and genes_in is None:
                return cls(dataset, notes=("the labels show genes in rows; give genes_in to say so, or otherwise",))
            return cls(dataset)

        kind = kind_of(matrix, kind, layer)
        chosen = choose_layer(matrix, layer, counts_wanted=kind == "counts")
        notes: tuple[str, ...] = ()
        if layer is None and chosen != MAIN_LAYER:
            notes = (_why_not_x(matrix, chosen),)
        if chosen == RAW_LAYER and not raw_of(matrix).var_names.equals(matrix.var_names):
            notes += (_note_on_genes_of_raw(matrix, asked=layer is not None),)
        if chosen == RAW_LAYER and not (kind == "counts" and _result_fits_beside_x(matrix, asked=layer is not None)):
            matrix = _raw_as_anndata(matrix)
            chosen = MAIN_LAYER

        features = Features.of(matrix, chosen)
        if genes_in == "rows" and not features.modelled.all():
            raise Refusal("the feature types show that the genes are in columns, and not in rows")
        dataset = Dataset.of(matrix, kind=kind, genes_in=genes_in or "columns", layer=chosen, priors=priors)
        return cls(dataset, anndata=matrix, layer=chosen, notes=notes + features.notes(), features=features)

    @property
    def passed_through(self) -> int:
        """How many features, such as antibodies, are handed back as they were given."""
        return 0 if self.features is None else int(np.count_nonzero(~self.features.modelled))

    def changed(self, **attributes: Any) -> Self:
        """The same input, with these attributes of its dataset replaced."""
        return replace(self, dataset=replace(self.dataset, **attributes))

    def with_genes(self, names: Any) -> Self:
        """With an empty column for each listed gene that it lacks, and on a symmetric map an empty row too."""
        if names is None:
            return self
        dataset = self.dataset
        if dataset.kind == "counts" or self.anndata is not None:
            raise Refusal("genes can't be added to counts, or to an AnnData")
        listed = pd.Index(read_names(names)).unique()
        new = listed[matches(dataset.columns, listed, {}).sum(axis=0) == 0]
        columns = dataset.columns.append(new)
        rows = columns if dataset.symmetric else dataset.rows
        padding = (0, len(rows) - len(dataset.rows)), (0, len(new))
        values = np.pad(dataset.values, padding, constant_values=np.nan)
        column_order = dataset.column_order
        if column_order is not None:
            column_order = np.append(column_order, range(len(column_order), len(columns)))
        perturbed = None if dataset.perturbed is None else np.pad(dataset.perturbed, padding)
        return self.changed(values=values, rows=rows, columns=columns, column_order=column_order, perturbed=perturbed)


def listed_genes(dataset: Dataset, names: Any) -> np.ndarray | None:
    """Which of the dataset's genes are in a list, or in a file of names. With no list, it is None."""
    if names is None:
        return None
    listed = pd.Index(read_names(names))
    is_listed = matches(dataset.columns, listed, {}).sum(axis=1) > 0
    if not is_listed.any():
        raise Refusal(f"none of the listed genes ({examples(listed)}) is in the matrix ({examples(dataset.columns)})")
    return is_listed


def examples(labels: pd.Index) -> str:
    return ", ".join([*map(str, labels[:LABELS_SHOWN]), "…"])


def _why_not_x(data: AnnData, chosen: str) -> str:
    place = chosen if chosen == RAW_LAYER else f"the layer {chosen!r}"
    if data.X is None or why_not_counts(data.X):
        return f"X holds no counts, so {place} was read"
    return (
        f"X is normalised, so the whole counts in {place} were read, and the result is in their units; "
        "for X's units, say --layer X (layer='X')"
    )


def _raw_as_anndata(data: AnnData) -> AnnData:
    with warnings.catch_warnings(action="ignore"):  # of repeated names
        raw = raw_of(data).to_adata()
        raw.var = Features.of(data, RAW_LAYER).var.copy()  # It may have its feature types from X's.
    return raw


def _result_fits_beside_x(data: AnnData, asked: bool) -> bool:
    """Whether a result for raw.X is to be a layer of this AnnData. Whoever asks for raw.X wants all of its genes."""
    in_raw = raw_of(data).var_names
    if in_raw.equals(data.var_names):
        return True
    return not asked and in_raw.is_unique and bool(data.var_names.isin(in_raw).all())


def _note_on_genes_of_raw(data: AnnData, asked: bool) -> str:
    if not _result_fits_beside_x(data, asked):
        return f"X and {RAW_LAYER} have different genes, so the result has {RAW_LAYER} in the place of X and its layers"
    return (
        f"{RAW_LAYER} has {raw_of(data).n_vars:,} features, "
        f"and an AnnData's new layer has room for X's {data.n_vars:,}; "
        f"for a result with them all, say --layer {RAW_LAYER} (layer={RAW_LAYER!r})"
    )


def _gene_axis_of(matrix: Any, priors: Mapping[str, Prior]) -> Axis:
    if not isinstance(matrix, pd.DataFrame) or look_like_genes(matrix.columns):
        return "columns"
    # A prior that knows genes on both axes, as in a screen, doesn't clearly show either.
    one_sided = [prior for prior in priors.values() if not all(prior.covers(axis).any() for axis in matrix.axes)]
    return gene_axis(matrix, [str(matrix.index.name or "")], one_sided) or "columns"
