"""R's, NumPy's and Parquet files."""

import warnings
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from genefill.io.cells import Numerals, is_number, is_value
from genefill.io.grid import describes_genes
from genefill.io.long import from_long, is_long
from genefill.io.records import records_of
from genefill.io.sheet import HEAD_ROWS, MOST_CELLS
from genefill.io.single_cell import annotated
from genefill.io.table import Table
from genefill.support.errors import Refusal, unknown
from genefill.support.resources import require_memory


def r_objects(path: Path) -> dict[str, Any]:
    import rdata

    with warnings.catch_warnings(action="ignore"):  # of encodings, and of classes that it leaves as they are
        return {path.stem: rdata.read_rds(path)} if path.suffix.lower() == ".rds" else rdata.read_rda(path)


def read_r(path: Path, name: str | None, annotations: tuple[str, ...]) -> Any:
    objects = r_objects(path)
    if name is not None and name not in objects:
        raise unknown("R object", name, objects)
    matrices = [key for key, found in objects.items() if hasattr(found, "Dim") or getattr(found, "ndim", 0) == 2]
    if name is None and len(matrices) != 1:
        listed = f"the matrices {', '.join(matrices)}; name one with --layer (dataset.layer)"
        raise Refusal(f"{path} holds {listed if matrices else 'no matrix'}")
    found = objects[name or matrices[0]]
    if hasattr(found, "Dim"):
        return _r_sparse(path, found)
    if isinstance(found, pd.DataFrame):
        numbered = found.index.dtype.kind == "i"
        return from_frame(found.reset_index(drop=numbered) if numbered else found, str(path), None, annotations)
    named = [found.indexes.get(dim) for dim in found.dims] if hasattr(found, "dims") else [None, None]
    labels = [None if names is None else pd.Index(map(str, names), object) for names in named]
    values = np.ma.asarray(found.data if hasattr(found, "dims") else found)
    return from_frame(pd.DataFrame(values, *labels), str(path), None, annotations)


def _r_sparse(path: Path, matrix: Any) -> Any:
    """Genes are in rows, as in Seurat and Bioconductor."""
    if "dgCMatrix" not in getattr(matrix, "class"):
        raise Refusal(f"{path} holds a {getattr(matrix, 'class')[0]}; save it as a matrix or a dgCMatrix")
    genes, cells = (range(n) if names is None else names for names, n in zip(matrix.Dimnames, matrix.Dim, strict=True))
    data = annotated(sparse.csr_matrix((matrix.x, matrix.i, matrix.p), matrix.Dim[::-1]), cells, genes)
    for name, labels in vars(matrix).items():
        if isinstance(labels, pd.Categorical) and len(labels) == data.n_obs:
            data.obs[name] = labels.rename_categories(list(map(str, labels.categories)))
    return data


def read_npy(path: Path) -> Table:
    values = np.load(path, mmap_mode="r", allow_pickle=False)
    if values.ndim != 2 or values.dtype.kind not in "biuf":
        raise Refusal(f"{path} holds no matrix: it is {values.dtype} in {values.ndim} dimensions")
    _check_cells(path, values.size)
    return Table(pd.DataFrame(np.array(values)))


def read_parquet(path: Path, score: str | None, annotations: tuple[str, ...]) -> Table:
    from pyarrow import parquet

    file = parquet.ParquetFile(path)
    _check_cells(path, file.metadata.num_rows * file.metadata.num_columns)
    table = file.read()
    described = (table.schema.pandas_metadata or {}).get("index_columns", [])
    return from_frame(
        table.to_pandas(ignore_metadata=not any(isinstance(c, str) for c in described)), str(path), score, annotations
    )


def from_frame(frame: pd.DataFrame, name: str, score: str | None, annotations: tuple[str, ...]) -> Table:
    """A typed table. Its labels are its index, or else its first column of text."""
    frame = frame.reset_index() if isinstance(frame.index, pd.MultiIndex) else frame
    for heading in set(annotations).difference(frame.columns):
        raise unknown("column", heading, map(str, frame.columns[:20]))
    labelled = not isinstance(frame.index, pd.RangeIndex)
    is_text = np.array([dtype.kind not in "biuf" for dtype in frame.dtypes])
    if is_text.all():
        raise Refusal(f"{name} holds no matrix: none of its columns has numbers")
    if (
        frame.index.dtype.kind == "i"
        and not annotations
        and is_long(records_of(frame[:HEAD_ROWS])[0].to_numpy().tolist() if is_text.sum() > 1 else [])
    ):
        return from_long(records_of(frame)[0], name, Numerals(), score)
    for place in np.flatnonzero(is_text)[not labelled :]:
        cells = frame.iloc[:, place].dropna().astype(str)
        if (
            cells.name not in annotations
            and not describes_genes(str(cells.name))
            and cells.map(is_number).notna().mean() > 0.5
        ):
            example = next((cell for cell in cells if not is_value(cell)), cells.iloc[0])
            raise Refusal(
                f"{name}: the column {cells.name!r} is stored as text ({example!r}); "
                "save it as numbers, or say --annotation-column"
            )
    is_text |= frame.columns.isin(annotations)
    for place, heading in enumerate(frame.columns):
        if not (is_text[place] or describes_genes(str(heading))):
            break
        is_text[place] = True
    texts = frame.loc[:, is_text]
    texts = texts.astype(str).where(texts.notna(), "").reset_index(drop=True)
    table = Table.of(frame.loc[:, ~is_text])
    beside = {int(at) + labelled: texts.iloc[:, n] for n, at in enumerate(np.flatnonzero(is_text))}
    if beside and not labelled:
        table = Table(table.frame.set_axis(pd.Index(texts.iloc[:, 0], object)), indexed=False)
    return replace(table, beside={**table.beside, **beside})


def _check_cells(path: Path, cells: int) -> None:
    if cells > MOST_CELLS:
        raise Refusal(f"{path} has {cells:,} cells, past the limit of {MOST_CELLS:,}; save counts as .h5ad")
    require_memory(24 * cells, f"reading {path}", "split it")
