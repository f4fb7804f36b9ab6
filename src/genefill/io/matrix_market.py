"""Matrix Market files, alone or in a 10x Genomics folder with their lists of genes and barcodes."""

import re
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
from scipy import io, sparse

from genefill.data.features import FEATURE_TYPES
from genefill.io.cells import Rows
from genefill.io.opening import lines_of, suffix_of
from genefill.io.single_cell import annotated, require_room_for_counts
from genefill.support.display import listed
from genefill.support.errors import Refusal

if TYPE_CHECKING:
    from anndata import AnnData

_BYTES_PER_ENTRY = 32
"""The memory to allow for each stored entry, which is held both as coordinates and compressed."""

_BYTES_PER_POINTER = 8
"""A compressed matrix has a pointer for each row or column, however few entries it has."""

_GENE_LISTS = ("features", "genes")
_CELL_LISTS = ("barcodes",)
_PARTS = {*_GENE_LISTS, *_CELL_LISTS, "matrix", "counts"}
"""The words of a file's name that say which part it is. GEO adds the sample's name before them, or after."""


def read_matrix_market(path: Path) -> AnnData | sparse.csr_array:
    """An AnnData if a list of its genes lies beside the matrix, and else the matrix as it is stored."""
    if path.is_dir():
        path = _only_matrix_in(path)
    rows, columns, entries, *_ = io.mminfo(path)
    require_room_for_counts(path, _BYTES_PER_ENTRY * entries + _BYTES_PER_POINTER * (rows + columns))
    matrix = sparse.csr_array(io.mmread(path, spmatrix=False))

    cell_list = _own_list(path, _CELL_LISTS)
    gene_list = _own_list(path, _GENE_LISTS)
    if gene_list is None and cell_list is not None:
        gene_list = _shared_gene_list(path)
    if gene_list is None:
        return matrix
    genes = _read_list(gene_list)
    if cell_list is not None:
        barcodes = [cell[0] for cell in _read_list(cell_list)]
    elif len(genes) in matrix.shape:
        barcodes = [str(number) for number in range(rows + columns - len(genes))]
    else:
        return matrix

    if matrix.shape == (len(genes), len(barcodes)):
        matrix = matrix.T
    elif matrix.shape != (len(barcodes), len(genes)):
        raise Refusal(f"{path} is {rows} × {columns}, beside {len(genes)} genes and {len(barcodes)} barcodes")

    # A line has an identifier, a name and, from Cell Ranger 3 on, the feature's type.
    names = [gene[1] if len(gene) > 1 else gene[0] for gene in genes]
    described = {"gene_ids": np.array([gene[0] for gene in genes], object)}
    if any(len(gene) > 2 for gene in genes):
        described[FEATURE_TYPES] = np.array([gene[2] if len(gene) > 2 else "" for gene in genes], object)
    return annotated(matrix, barcodes, names, **described)


def _files_in(folder: Path, suffix: str) -> list[Path]:
    return sorted(path for path in folder.iterdir() if suffix_of(path) == suffix and not path.name.startswith("."))


def _only_matrix_in(folder: Path) -> Path:
    paths = _files_in(folder, ".mtx")
    if not paths:
        raise Refusal(f"the folder {folder} should hold one matrix.mtx, and has none")
    if len(paths) > 1:
        names = listed(path.name for path in paths)
        raise Refusal(f"the folder {folder} holds {len(paths)} matrices ({names}); give the file of the one you mean")
    return paths[0]


def _words(path: Path) -> list[str]:
    stem = path.name.lower().rpartition(suffix_of(path))[0]
    return re.findall(r"[^\W_]+", stem)


def _sample(path: Path) -> list[str]:
    """The words of a file's name that are the same for all of one sample's files. Cell Ranger's own have none."""
    return [word for word in _words(path) if word not in _PARTS]


def _lists_beside(matrix: Path, names: tuple[str, ...]) -> list[Path]:
    """The lists under these names, in their order. Of several parts in a file's name, the last says what it is."""
    lists = _files_in(matrix.parent, ".tsv")
    parts = {path: [word for word in _words(path) if word in (*_GENE_LISTS, *_CELL_LISTS)] for path in lists}
    return [path for name in names for path in lists if parts[path][-1:] == [name]]


def _own_list(matrix: Path, names: tuple[str, ...]) -> Path | None:
    """The list of the matrix's sample. Failing that, a matrix such as spliced.mtx has the list that names none."""
    lists = _lists_beside(matrix, names)
    own = [path for path in lists if _sample(path) == _sample(matrix)]
    if not own and "matrix" not in _words(matrix):
        own = [path for path in lists if not _sample(path)]
    return own[0] if own else None


def _shared_gene_list(matrix: Path) -> Path | None:
    """A series on GEO often has one list of genes for all its samples. Another sample's own list is never taken."""
    samples = [_sample(path) for path in _files_in(matrix.parent, ".mtx")]
    samples += [_sample(path) for path in _lists_beside(matrix, _CELL_LISTS)]
    shared = [path for path in _lists_beside(matrix, _GENE_LISTS) if _sample(path) not in samples]
    if len({tuple(_sample(path)) for path in shared}) > 1:
        names = listed(path.name for path in shared)
        raise Refusal(f"the genes of {matrix} could be in any of {names}; give its own list the matrix's prefix")
    return shared[0] if shared else None


def _read_list(path: Path) -> Rows:
    return [[cell.strip(' "') for cell in line.strip().split("\t")] for line in lines_of(path) if line.strip()]
