"""Hand results back to Python in the type that the matrix was given in."""

import warnings
from dataclasses import replace
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd
from scipy import sparse

from genefill.data.blocks import Lazy, row_blocks
from genefill.data.dataset import Dataset, Kind
from genefill.data.fit import Draws, Fit, holes_in, keep_observed, module_names
from genefill.io.completed import Completed
from genefill.io.inputs import Input
from genefill.io.to_anndata import to_anndata
from genefill.support.resources import require_memory

if TYPE_CHECKING:
    from anndata import AnnData

BYTES_PER_FILLED_ENTRY = 24
"""A sparse matrix with no zero left: a value and an index for each entry, held twice while blocks are joined."""


def fit_like(matrix: Any, source: Input, fit: Fit) -> Fit:
    """The fit with its estimate and interval laid out like `matrix`. A DataFrame's labels go on its modules too."""
    outputs = {"estimate": fit.estimate, "lower": fit.lower, "upper": fit.upper}
    changes = {name: _output_like(matrix, source, values) for name, values in outputs.items() if values is not None}

    def like_matrix(draws: Draws) -> Draws:
        return lambda count: [_output_like(matrix, source, draw) for draw in draws(count)]

    if fit.draws is not None:
        changes["draws"] = like_matrix(fit.draws)
    if fit.censoring is not None:
        limits = _output_like(matrix, source, fit.censoring.limits)
        changes["censoring"] = replace(fit.censoring, limits=limits, draws=like_matrix(fit.censoring.draws))
    if fit.imputed_genes is not None and source.features is not None and source.passed_through:
        changes["imputed_genes"] = source.features.flags_in_all_columns(fit.imputed_genes, elsewhere=False)
    if fit.modules is not None and isinstance(matrix, pd.DataFrame):
        modules = np.asarray(fit.modules)
        changes["modules"] = pd.DataFrame(modules, module_names(len(modules)), source.dataset.columns)
    return replace(fit, **changes)


def _output_like(matrix: Any, source: Input, values: Any) -> Any:
    may_be_huge = sparse.issparse(matrix) or source.anndata is not None
    if source.features is not None and source.passed_through:
        whole = source.features.in_all_columns(values)
        return whole if isinstance(values, Lazy) else np.asarray(whole)
    if isinstance(values, Lazy) and may_be_huge and not source.dataset.transposed:
        return values
    frame = source.dataset.in_input_layout(values)
    if isinstance(matrix, pd.DataFrame):
        return frame
    return np.require(frame.to_numpy(), requirements="W")


def filled_like(matrix: Any, completed: Completed) -> Any:
    """A filled copy of `matrix`, of its type."""
    dataset = completed.source.dataset
    if completed.source.anndata is not None:
        return _filled_anndata(completed)
    if sparse.issparse(matrix):
        return _filled_sparse(matrix, dataset, completed.values)
    filled = dataset.in_input_layout(completed.values)
    if filled.shape != np.shape(matrix):  # genes were added, and only a DataFrame can name them
        return filled
    if isinstance(matrix, pd.DataFrame):
        return _filled_frame(matrix, filled.to_numpy(), dataset.kind)
    array = _filled_array(np.ma.asarray(matrix), filled.to_numpy(), dataset.kind)
    return np.ma.array(array) if np.ma.isMaskedArray(matrix) else array


def _filled_array(given: np.ndarray, filled: np.ndarray, kind: Kind) -> np.ndarray:
    """Floats keep their precision. Integers stay integers only if they have no hole."""
    dtype = given.dtype if given.dtype.kind == "f" else np.float64
    values = np.ma.filled(given.astype(dtype), np.nan)
    if not holes_in(values, kind).any():
        return np.array(given)
    return keep_observed(values, filled, kind).astype(dtype)


def _filled_frame(frame: pd.DataFrame, filled: np.ndarray, kind: Kind) -> pd.DataFrame:
    """Columns of floats keep their precision, and columns with no hole their type."""
    if kind == "counts":
        frame = frame.astype(float)
    dtypes = set(frame.dtypes)
    if len(dtypes) == 1 and all(isinstance(dtype, np.dtype) and dtype.kind == "f" for dtype in dtypes):
        return pd.DataFrame(_filled_array(frame.to_numpy(), filled, kind), frame.index, frame.columns)

    result = frame.copy()
    for place in np.flatnonzero(frame.isna().any()):
        column = frame.iloc[:, place]
        values = keep_observed(column.to_numpy(float, na_value=np.nan), filled[:, place], kind)
        dtype = column.dtype if column.dtype.kind == "f" else float
        result.isetitem(place, pd.Series(values).astype(dtype).array)
    return result


def _filled_sparse(matrix: Any, dataset: Dataset, filled: Any) -> Any:
    needed = BYTES_PER_FILLED_ENTRY * np.prod(matrix.shape, dtype=float)
    require_memory(needed, "a filled matrix", "use `fit`, whose estimate gives blocks of rows")
    given = sparse.csr_array(matrix.T if dataset.transposed else matrix)
    dtype = given.dtype if given.dtype.kind == "f" else np.float64
    blocks = []
    for cells in row_blocks(dataset.shape):
        block = keep_observed(given[cells].toarray(), filled[cells], dataset.kind)
        blocks.append(sparse.csr_array(block.astype(dtype)))
    whole = sparse.vstack(blocks)
    return type(matrix)(whole.T if dataset.transposed else whole)


def _filled_anndata(completed: Completed) -> AnnData:
    shared, layers = to_anndata(completed)
    with warnings.catch_warnings(action="ignore"):  # of repeated names
        data = shared.copy()
    for name, layer in layers.items():
        data.layers[name] = np.asarray(layer, np.float32)
    return data
