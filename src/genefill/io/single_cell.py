"""AnnData's, 10x Genomics' and Matrix Market files."""

import warnings
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd
from scipy import io, sparse

from genefill.io.sheet import lines_of
from genefill.support.errors import Refusal, unknown
from genefill.support.resources import require_memory

if TYPE_CHECKING:
    from anndata import AnnData

_FEWER = "keep fewer cells or genes"


def annotated(matrix: Any, cells: Any, genes: Any, **columns: Any) -> "AnnData":
    """Cells × genes. `columns` describe the genes."""
    from anndata import AnnData

    obs, var = (pd.DataFrame(index=pd.Index(map(str, labels), object)) for labels in (cells, genes))
    with warnings.catch_warnings(action="ignore"):  # of repeated names, which are kept
        return AnnData(sparse.csr_matrix(matrix), obs, var.assign(**columns))


def read_h5ad(path: Path) -> "AnnData":
    import anndata
    import h5py

    sizes: list[int] = []
    with h5py.File(path) as file:
        file.visititems(lambda _, part: sizes.append(getattr(part, "nbytes", 0)))
    require_memory(sum(sizes), f"reading {path}", _FEWER)
    with warnings.catch_warnings(action="ignore"):  # of old versions of the format, and repeated names
        return anndata.read_h5ad(path)


def read_10x_h5(path: Path, genome: str | None) -> "AnnData":
    import h5py

    with h5py.File(path) as file:
        groups = [name for name, group in file.items() if isinstance(group, h5py.Group) and "barcodes" in group]
        if not groups:
            raise Refusal(f"{path} is not a 10x Genomics matrix; name an AnnData file .h5ad")
        if genome is None and len(groups) > 1:
            raise Refusal(f"{path} has the genomes {', '.join(groups)}; name one with --layer (dataset.layer)")
        if genome is not None and genome not in groups:
            raise unknown("genome", genome, groups)
        group = file[genome or groups[0]]
        require_memory(16 * len(group["data"]), f"reading {path}", _FEWER)
        matrix = sparse.csr_matrix(
            tuple(group[part][:] for part in ("data", "indices", "indptr")), group["shape"][:][::-1]
        )
        parts = ("features/name", "features/id") if "features" in group else ("gene_names", "genes")
        cells, names, ids = (group[part].asstr()[:] for part in ("barcodes", *parts))
        return annotated(matrix, cells, names, gene_ids=ids)


def read_matrix_market(path: Path) -> Any:
    """An AnnData if the lists of genes and barcodes lie beside the matrix, as in a 10x folder; else sparse."""
    if path.is_dir():
        found = sorted(path.glob("*.mtx*"))
        if len(found) != 1:
            raise Refusal(f"the folder {path} should hold one matrix.mtx, and has {len(found)}")
        path = found[0]
    rows, columns, entries, *_ = io.mminfo(path)
    require_memory(32 * entries + 8 * (rows + columns), f"reading {path}", _FEWER)
    matrix = sparse.csr_array(io.mmread(path))
    prefix = path.name.partition("matrix")[0] if "matrix" in path.name else ""
    genes, cells = (_listed(path.parent, prefix, names) for names in (("features", "genes"), ("barcodes",)))
    if genes is None or cells is None:
        return matrix
    if matrix.shape not in ((len(genes), len(cells)), (len(cells), len(genes))):
        raise Refusal(f"{path} is {rows} × {columns}, beside {len(genes)} genes and {len(cells)} barcodes")
    matrix = matrix.T if matrix.shape == (len(genes), len(cells)) else matrix
    ids = np.array([gene[0] for gene in genes], object)
    return annotated(matrix, [cell[0] for cell in cells], [gene[:2][-1] for gene in genes], gene_ids=ids)


def _listed(folder: Path, prefix: str, names: tuple[str, ...]) -> list[list[str]] | None:
    for path in (folder / f"{prefix}{name}.tsv{packed}" for name in names for packed in ("", ".gz")):
        if path.exists():
            return [line.strip().split("\t") for line in lines_of(path) if line.strip()]
    return None
