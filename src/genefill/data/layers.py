"""Recognise an AnnData, and find the matrix to read in it."""

import sys
from typing import TYPE_CHECKING, Any, TypeGuard

from scipy import sparse

from genefill.data.counts import are_whole, stored_values, why_not_counts
from genefill.data.multiples import sample_of_rows
from genefill.support.errors import Refusal, unknown

if TYPE_CHECKING:
    from anndata import AnnData, Raw

MAIN_LAYER = "X"
"""The name by which users ask for an AnnData's main matrix."""

RAW_LAYER = "raw.X"
"""The name of the matrix in an AnnData's `raw`, where CELLxGENE keeps the counts. It may have more genes than X."""


def raw_of(data: AnnData) -> Raw:
    """For an AnnData whose layer `RAW_LAYER` has been chosen."""
    assert data.raw is not None
    return data.raw


def is_anndata(value: Any) -> TypeGuard[AnnData]:
    """anndata is slow to import, and nothing can be an AnnData until someone has imported it."""
    anndata = sys.modules.get("anndata")
    return anndata is not None and isinstance(value, anndata.AnnData)


def named_layers(data: AnnData) -> dict[str, Any]:
    """The layers other than X, which newer versions of anndata list under the name None."""
    return {name: layer for name, layer in data.layers.items() if name is not None}


def matrix_in(data: AnnData, layer: str | None) -> Any:
    """The matrix of that name. It is None if X is asked for and there is none."""
    if data.isbacked:
        raise Refusal("a backed AnnData is still on the disk; give `data.to_memory()`")
    if layer in (None, MAIN_LAYER):
        return data.X
    layers = named_layers(data)
    if data.raw is not None:
        layers[RAW_LAYER] = data.raw.X
    if layer not in layers:
        raise unknown("layer", layer, [MAIN_LAYER, *layers])
    return layers[layer]


def choose_layer(data: AnnData, asked: str | None, counts_wanted: bool) -> str:
    """The layer that was asked for, or else X. If counts are wanted, whole ones in a layer or in raw go first."""
    matrix = matrix_in(data, asked)
    if matrix is not None:
        if asked:
            return asked
        if not counts_wanted or _holds_whole_counts(matrix):
            return MAIN_LAYER
        if not why_not_counts(matrix):
            return _layer_behind_normalised(data)

    with_counts = [name for name, layer in named_layers(data).items() if _holds_whole_counts(layer)]
    if len(with_counts) > 1:
        raise Refusal(f"X holds no counts, and the layers {', '.join(with_counts)} do; name one with --layer (layer=)")
    if with_counts:
        return with_counts[0]
    if _has_counts_in_raw(data):
        return RAW_LAYER
    if matrix is None:
        raise Refusal("the AnnData holds no matrix: it has no X, and no layer of counts")
    return MAIN_LAYER


def _layer_behind_normalised(data: AnnData) -> str:
    """The layer of whole counts that X was normalised from, or else X.

    Such a layer has X's zeros, which sets it apart from others such as unspliced counts. A mask has no value above 1.
    """
    is_detected = sample_of_rows(sparse.csr_array(data.X)) > 0
    for name, layer in named_layers(data).items():
        if _holds_whole_counts(layer):
            counts = sample_of_rows(sparse.csr_array(layer))
            if counts.max() > 1 and not ((counts > 0) != is_detected).nnz:
                return name
    return RAW_LAYER if _has_counts_in_raw(data) else MAIN_LAYER


def _has_counts_in_raw(data: AnnData) -> bool:
    """scanpy's tutorials keep logarithms there instead."""
    return data.raw is not None and data.raw.X is not None and _holds_whole_counts(data.raw.X)


def _holds_whole_counts(matrix: Any) -> bool:
    return are_whole(stored_values(matrix)) and not why_not_counts(matrix)
