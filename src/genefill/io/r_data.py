"""R's .rds and .rda files: matrices, data frames and sparse matrices."""

import warnings
from pathlib import Path
from types import SimpleNamespace
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd
from scipy import sparse

from genefill.io.opening import suffix_of
from genefill.io.read_options import ReadOptions
from genefill.io.single_cell import annotated
from genefill.io.table import Table
from genefill.io.typed_frame import from_frame
from genefill.support.errors import Refusal, unknown

if TYPE_CHECKING:
    from anndata import AnnData


def r_objects(path: Path) -> dict[str, Any]:
    """The file's objects by name. An .rds file has one, which is named after the file."""
    import rdata

    # rdata warns of encodings, and of classes that it leaves as they are.
    with warnings.catch_warnings(action="ignore"):
        # It unpacks any number of layers of compression.
        if suffix_of(path) == ".rds":
            return {path.name[: path.name.lower().rindex(".rds")]: rdata.read_rds(path)}
        return rdata.read_rda(path)


def read_r(path: Path, options: ReadOptions) -> Table | AnnData:
    """The object that `options.layer` names, or else the file's only matrix."""
    matrix = _pick_matrix(path, r_objects(path), options.layer)
    if _is_of_matrix_package(matrix):
        if options.columns:
            raise Refusal(f"--columns is for tables, and {path} holds a sparse matrix")
        return _sparse_as_anndata(path, matrix)
    return from_frame(_as_frame(matrix), str(path), options._replace(layer=None))


def _pick_matrix(path: Path, objects: dict[str, Any], name: str | None) -> Any:
    if name is not None:
        if name not in objects:
            raise unknown("R object", name, objects)
        return objects[name]
    names = [key for key, value in objects.items() if _is_of_matrix_package(value) or _is_dense_matrix(value)]
    if not names:
        raise Refusal(f"{path} holds no matrix")
    if len(names) > 1:
        raise Refusal(f"{path} holds the matrices {', '.join(names)}; name one with --layer (dataset.layer)")
    return objects[names[0]]


def _is_of_matrix_package(value: Any) -> bool:
    """rdata gives an S4 object as a namespace of its slots, and every class of R's Matrix package has the slot Dim."""
    return isinstance(value, SimpleNamespace) and "Dim" in vars(value)


def _is_dense_matrix(value: Any) -> bool:
    """rdata gives a matrix as a DataArray if it has dimnames, and else as a NumPy array."""
    from xarray import DataArray

    return isinstance(value, pd.DataFrame | DataArray | np.ndarray) and value.ndim == 2


def _as_frame(matrix: Any) -> pd.DataFrame:
    """A data frame or a dense matrix, with a `RangeIndex` on an axis that has no labels."""
    from xarray import DataArray

    if isinstance(matrix, pd.DataFrame):
        # R numbers the rows from 1 if they have no names. Any other whole numbers may be Entrez ids.
        has_numbered_rows = matrix.index.equals(pd.RangeIndex(1, len(matrix) + 1))
        return matrix.reset_index(drop=True) if has_numbered_rows else matrix
    if isinstance(matrix, DataArray):
        labels = [_as_labels(matrix.indexes.get(dimension)) for dimension in matrix.dims]
        return pd.DataFrame(np.ma.asarray(matrix.data), *labels)
    return pd.DataFrame(np.ma.asarray(matrix))


def _as_labels(names: pd.Index | None) -> pd.Index | None:
    return None if names is None else pd.Index(map(str, names), object)


def _sparse_as_anndata(path: Path, matrix: SimpleNamespace) -> AnnData:
    """Genes are in rows, as in Seurat and Bioconductor. A factor with an entry for each cell goes into `obs`."""
    slots = vars(matrix)
    if "dgCMatrix" not in slots["class"]:
        raise Refusal(f"{path} holds a {slots['class'][0]}; save it as a matrix or a dgCMatrix")
    gene_count, cell_count = matrix.Dim
    genes, cells = matrix.Dimnames
    if genes is None:
        genes = range(gene_count)
    if cells is None:
        cells = range(cell_count)

    # R's compressed columns of genes × cells are the compressed rows of cells × genes.
    counts = sparse.csr_matrix((matrix.x, matrix.i, matrix.p), (cell_count, gene_count))
    data = annotated(counts, cells, genes)
    for name, slot in slots.items():
        if isinstance(slot, pd.Categorical) and len(slot) == data.n_obs:
            data.obs[name] = slot.rename_categories([str(level) for level in slot.categories])
    return data
