"""Loom files, versions 2 and 3: an HDF5 matrix of genes × cells, with layers and attributes of each axis.

The specification is at https://linnarssonlab.org/loompy/format/.
"""

import html
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
from scipy import sparse

from genefill.data.blocks import BLOCK_ENTRIES, row_blocks
from genefill.io.single_cell import annotated, require_room_for_counts
from genefill.support.errors import Refusal

if TYPE_CHECKING:
    from anndata import AnnData

_GENE_LABELS = ("Gene", "var_names", "gene_names", "gene_name", "Accession")
_CELL_LABELS = ("CellID", "obs_names", "cell_names", "cell_id", "Barcode")
"""The attributes that hold the labels: Loom's convention first, and then what other writers call them."""

_BYTES_PER_ENTRY = 32
"""The memory to allow for each non-zero entry, which is held twice while its blocks are joined."""


def read_loom(path: Path) -> AnnData:
    """Attributes go to `obs` and `var`, or to `obsm` and `varm` if they have several columns. Graphs aren't read."""
    import h5py

    with h5py.File(path) as file:
        if not isinstance(file.get("matrix"), h5py.Dataset) or file["matrix"].ndim != 2:
            raise Refusal(f"{path} is not a Loom file: it has no /matrix of genes × cells")
        gene_count, cell_count = file["matrix"].shape
        of_genes = {name: _values(stored) for name, stored in file.get("row_attrs", {}).items()}
        of_cells = {name: _values(stored) for name, stored in file.get("col_attrs", {}).items()}
        genes = _take_labels(of_genes, _GENE_LABELS, gene_count)
        cells = _take_labels(of_cells, _CELL_LABELS, cell_count)
        data = annotated(_cells_by_genes(path, file["matrix"]), cells, genes)
        for name, stored in file.get("layers", {}).items():
            data.layers[name] = _cells_by_genes(path, stored)

    for attributes, columns, matrices in ((of_genes, data.var, data.varm), (of_cells, data.obs, data.obsm)):
        for name, values in attributes.items():
            if values.ndim == 1 and values.dtype.names is None:
                columns[name] = values
            else:
                matrices[name] = values
    return data


def _values(stored: Any) -> np.ndarray:
    """Version 2 stores text as ASCII with XML's entities for other characters, and version 3 as UTF-8."""
    if stored.dtype.kind == "S":
        return np.vectorize(html.unescape, otypes=[object])(stored.asstr("utf-8")[:])
    if stored.dtype.kind == "O":
        return stored.asstr("utf-8")[:]
    return stored[:]


def _take_labels(attributes: dict[str, np.ndarray], names: tuple[str, ...], count: int) -> Any:
    """Removes the first of these attributes that there is, and gives it. With none, the labels are numbers."""
    in_lower_case = {name.lower(): name for name in attributes}
    for name in names:
        if name.lower() in in_lower_case:
            return attributes.pop(in_lower_case[name.lower()])
    return range(count)


def _cells_by_genes(path: Path, stored: Any) -> sparse.csr_matrix:
    """The file's matrix is dense, so it is read a block of cells at a time. Whole chunks are unpacked only once."""
    gene_count, cell_count = stored.shape
    cells_per_chunk = stored.chunks[1] if stored.chunks else 1
    block_entries = max(BLOCK_ENTRIES, cells_per_chunk * gene_count)
    require_room_for_counts(path, _BYTES_PER_ENTRY * block_entries)

    blocks = []
    entries = 0
    for cells in row_blocks((cell_count, gene_count), block_entries):
        dense = stored[:, cells].T
        blocks.append(sparse.csr_matrix(dense.astype(np.float32) if dense.dtype == np.float16 else dense))
        entries += blocks[-1].nnz
        require_room_for_counts(path, _BYTES_PER_ENTRY * entries)
    return sparse.vstack(blocks, "csr")
