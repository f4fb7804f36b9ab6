"""A filled matrix as an AnnData, with all else that the user's own had."""

import math
import warnings
from collections.abc import Mapping
from dataclasses import replace
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
import pandas as pd

from genefill.data.blocks import Lazy
from genefill.data.counts import size_factors, why_not_counts
from genefill.data.features import Features
from genefill.data.layers import MAIN_LAYER, RAW_LAYER, named_layers
from genefill.io.completed import Completed, Form
from genefill.io.described import Described
from genefill.io.inputs import Input
from genefill.io.pass_through import with_all_features
from genefill.io.single_cell import READING_ENTRY, annotated
from genefill.io.table import Table
from genefill.support.errors import Refusal

if TYPE_CHECKING:
    from anndata import AnnData

ESTIMATE_LAYER = "genefill"
LOG_ENTRY = "log1p"
"""The entry of `uns` from which scanpy takes the base of every matrix's logarithm. Without a base it assumes e."""
USUAL_LOG_BASE = 2.0
"""That of the McImpute paper."""


class WithLayers(NamedTuple):
    """A new AnnData, which may share arrays with the user's, and layers for it that may not fit in memory."""

    data: AnnData
    layers: dict[str, Any]


def to_anndata(completed: Completed) -> WithLayers:
    """Counts keep their X, and the estimate becomes a layer. Other values are filled where they are."""
    if completed.source.dataset.kind == "counts":
        return _with_estimate_layer(completed)
    return WithLayers(_filled_in_place(with_all_features(completed)), {})


def _with_estimate_layer(completed: Completed) -> WithLayers:
    source = completed.source
    data = _counts_as_anndata(completed)
    features = source.features
    if features is None or source.dataset.transposed:
        features = Features(data.X, data.var, modelled=np.ones(data.n_vars, bool))
    # The place of each of the AnnData's features in the matrix that was read. Only raw.X can have others.
    places = np.arange(data.n_vars)
    if not features.var.index.equals(data.var_names):
        places = features.var.index.get_indexer(data.var_names)

    name = _unused_name(ESTIMATE_LAYER, data)
    if completed.fit.imputed_genes is not None:
        is_imputed = features.flags_in_all_columns(completed.fit.imputed_genes, elsewhere=False)
        data.var[f"{name}_imputed"] = is_imputed[places]
    if completed.genes is not None:
        is_kept = features.flags_in_all_columns(completed.genes, elsewhere=True)[places]
        if not is_kept.any():
            raise Refusal(f"the listed genes are in {RAW_LAYER} but not in X; say --layer {RAW_LAYER}")
        data = data[:, is_kept].copy()
        places = places[is_kept]

    matrices = {name: completed.fit.estimate}
    for side, bound in completed.bounds.items():
        matrices[f"{name}_{side}"] = bound
    factors = size_factors(source.dataset.values)
    base = USUAL_LOG_BASE
    if completed.form == "log":
        base = _log_base(source)
        data.uns.setdefault(LOG_ENTRY, {"base": base})
    in_form = {key: _in_form(matrix, completed.form, factors, base) for key, matrix in matrices.items()}
    return WithLayers(data, {key: _columns(features.in_all_columns(matrix), places) for key, matrix in in_form.items()})


def _columns(matrix: Any, places: np.ndarray) -> Any:
    """These columns, computed a block of cells at a time."""
    if np.array_equal(places, np.arange(matrix.shape[1])):
        return matrix
    return Lazy((matrix.shape[0], len(places)), lambda cells: matrix[cells][:, places])


def with_note_on_form(source: Input, form: Form) -> Input:
    """The input, with a note if the new layer's logarithms won't have the usual base."""
    if form != "log" or source.dataset.kind != "counts":
        return source
    base = _log_base(source)
    if base == USUAL_LOG_BASE:
        return source
    name = "e" if base == math.e else f"{base:g}"
    note = f"the new layer's logarithms have the base {name}, not 2, since scanpy takes one base for it and for X"
    return replace(source, notes=(*source.notes, note))


def _log_base(source: Input) -> float:
    """An AnnData has one base for all its matrices. So if the user's already has logarithms, ours follow theirs."""
    data = source.anndata
    if data is None or source.dataset.transposed:  # nothing of theirs is carried over
        return USUAL_LOG_BASE
    if LOG_ENTRY in data.uns:
        entry = data.uns[LOG_ENTRY]
        base = entry.get("base") if isinstance(entry, Mapping) else None
        return float(base or math.e)
    if data.X is not None and why_not_counts(data.X):
        return math.e
    return USUAL_LOG_BASE


def _counts_as_anndata(completed: Completed) -> AnnData:
    source = completed.source
    dataset = source.dataset
    if source.anndata is not None and not dataset.transposed:
        return _shallow_copy(source.anndata)
    counts = dataset.values
    if completed.own_table is not None:  # it has more digits than the dataset's float32
        given = np.nan_to_num(completed.own_table.frame.to_numpy(float))
        counts = given.T if dataset.transposed else given
    data = annotated(counts, dataset.rows, dataset.columns)
    _add_annotations(data.var if dataset.transposed else data.obs, source.table)
    _add_extra_headings(data.obs if dataset.transposed else data.var, completed.own_table)
    return data


def _in_form(counts: Any, form: Form, factors: np.ndarray, log_base: float) -> Any:
    if form == "counts":
        return counts

    def transformed(cells: np.ndarray) -> np.ndarray:
        normalised = counts[cells] / factors[cells]
        return np.log2(1 + normalised) / math.log2(log_base) if form == "log" else normalised

    return Lazy(counts.shape, transformed)


def _filled_in_place(completed: Completed) -> AnnData:
    source = completed.source
    matrices = completed.matrices()
    filled = matrices.pop("filled")
    if source.anndata is not None:
        data = _shallow_copy(source.anndata)
    else:
        data = annotated(filled.shape, *completed.table.frame.axes)
        _add_annotations(data.obs, source.table)
        _add_extra_headings(data.var, completed.own_table)
        genes_in = "rows" if source.dataset.transposed else "columns"
        data.uns[READING_ENTRY] = {"kind": source.dataset.kind, "genes_in": genes_in}

    if source.layer == MAIN_LAYER:
        data.X = None  # or anndata would write into the array that is shared with the user's
        data.X = filled
    else:
        data.layers[source.layer] = filled
    for name, matrix in matrices.items():
        data.layers[_unused_name(name, data)] = matrix
    return data


def _shallow_copy(data: AnnData) -> AnnData:
    from anndata import AnnData

    raw = None
    if data.raw is not None:
        raw = {"X": data.raw.X, "var": data.raw.var, "varm": dict(data.raw.varm)}
    mappings: dict[str, Any] = {part: dict(getattr(data, part)) for part in ("uns", "obsm", "varm", "obsp", "varp")}
    with warnings.catch_warnings(action="ignore"):  # of repeated names
        return AnnData(data.X, data.obs.copy(), data.var.copy(), layers=named_layers(data), raw=raw, **mappings)


def _unused_name(name: str, data: AnnData) -> str:
    while name in data.layers:
        name += "_new"
    return name


def _add_extra_headings(described: pd.DataFrame, table: Table | None) -> None:
    """Copy a table's further rows of headings, such as a GCT's doses, to the obs or var that describes its columns."""
    if table is None:
        return
    for heading, cells in Described.of(table).column_annotations:
        described[heading.replace("/", " ")] = list(cells)


def _add_annotations(described: pd.DataFrame, table: Table | None) -> None:
    """Copy a table's annotation columns to the obs or var that describes its rows."""
    if table is None:
        return
    for place, cells in table.beside.items():
        holds_the_labels = list(cells) == list(described.index)
        if not holds_the_labels:
            heading = str(cells.name or f"column {place + 1}")
            described[heading.replace("/", " ")] = cells.to_numpy()  # HDF5 would take a slash for a folder
