"""Matrix Market files, alone or in a 10x Genomics folder with their lists of genes and barcodes."""

from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
from scipy import io, sparse

from genefill.io.cells import Rows
from genefill.io.opening import lines_of
from genefill.io.single_cell import annotated, require_room_for_counts
from genefill.support.errors import Refusal

if TYPE_CHECKING:
    from anndata import AnnData

_BYTES_PER_ENTRY = 32
"""The memory to allow for each stored entry, which is held both as coordinates and compressed."""

_BYTES_PER_POINTER = 8
"""A compressed matrix has a pointer for each row or column, however few entries it has."""


def read_matrix_market(path: Path) -> "AnnData | sparse.csr_array":
    """An AnnData if the lists of genes and barcodes lie beside the matrix, and else the matrix as it is stored."""
    if path.is_dir():
        path = _only_matrix_in(path)
    rows, columns, entries, *_ = io.mminfo(path)
    require_room_for_counts(path, _BYTES_PER_ENTRY * entries + _BYTES_PER_POINTER * (rows + columns))
    matrix = sparse.csr_array(io.mmread(path))

    genes = _read_list_beside(path, "features", "genes")
    cells = _read_list_beside(path, "barcodes")
    if genes is None or cells is None:
        return matrix
    if matrix.shape == (len(genes), len(cells)):
        matrix = matrix.T
    elif matrix.shape != (len(cells), len(genes)):
        raise Refusal(f"{path} is {rows} × {columns}, beside {len(genes)} genes and {len(cells)} barcodes")

    barcodes = [cell[0] for cell in cells]
    identifiers = [gene[0] for gene in genes]
    names = [gene[1] if len(gene) > 1 else gene[0] for gene in genes]
    return annotated(matrix, barcodes, names, gene_ids=np.array(identifiers, object))


def _only_matrix_in(folder: Path) -> Path:
    paths = list(folder.glob("*.mtx*"))
    if len(paths) != 1:
        raise Refusal(f"the folder {folder} should hold one matrix.mtx, and has {len(paths)}")
    return paths[0]


def _read_list_beside(matrix_path: Path, *names: str) -> Rows | None:
    """The first list that exists under one of these names. GEO puts the sample's name before each file's."""
    prefix = matrix_path.name.partition("matrix")[0] if "matrix" in matrix_path.name else ""
    for name in names:
        for suffix in (".tsv", ".tsv.gz"):
            path = matrix_path.with_name(f"{prefix}{name}{suffix}")
            if path.exists():
                return [line.strip().split("\t") for line in lines_of(path) if line.strip()]
    return None
