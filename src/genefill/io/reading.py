"""Read any matrix file, by its suffix."""

from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from genefill.io import binary, single_cell
from genefill.io.cells import Numerals, as_number, is_number
from genefill.io.grid import read_grid
from genefill.io.long import from_long, is_long
from genefill.io.ontology import is_gaf
from genefill.io.records import read_records
from genefill.io.sheet import open_sheet, reading, suffix_of
from genefill.io.table import Table
from genefill.support.errors import Refusal

_REMEDY = "if it marks a hole say --missing TEXT (dataset.missing), and if its column is notes, --annotation-column"
_NO_MATRIX = {".sif": "a network", ".obo": "an ontology", ".gmt": "gene sets"}


def read(path: Path, layer: str | None = None, missing: tuple[str, ...] = (), annotations: tuple[str, ...] = ()) -> Any:
    """A `Table`, an AnnData, or an unlabelled sparse matrix.

    Args:
        layer: Which of the file's matrices: a sheet, an R object, a genome, or a long table's column.
        missing: What marks a hole, besides an empty cell and the usual words.
        annotations: Columns of numbers that describe the rows and aren't part of the matrix.
    """
    suffix = ".mtx" if path.is_dir() else suffix_of(path)
    if suffix in _NO_MATRIX:
        raise Refusal(f"{path} holds no matrix: a {suffix} file is {_NO_MATRIX[suffix]}")
    readers = {
        ".h5ad": lambda: single_cell.read_h5ad(path),
        ".h5": lambda: single_cell.read_10x_h5(path, layer),
        ".mtx": lambda: single_cell.read_matrix_market(path),
        ".npy": lambda: binary.read_npy(path),
        ".parquet": lambda: binary.read_parquet(path, layer, annotations),
        **dict.fromkeys((".rds", ".rda", ".rdata"), lambda: binary.read_r(path, layer, annotations)),
    }
    with reading(path, f"a {suffix or 'text'} file"):
        found = readers[suffix]() if suffix in readers else _read_cells(path, layer, missing, annotations)
    markers = [as_number(word) if is_number(word) else float(word) for word in missing if _is_numeric(word)]
    if markers and not isinstance(found, Table):
        raise Refusal(f"--missing is for tables; in {path} the holes must be NaN, or zeros if it holds counts")
    return replace(found, frame=found.frame.mask(np.isin(found.frame.to_numpy(float), markers))) if markers else found


def _is_numeric(word: str) -> bool:
    return bool(is_number(word)) or word.lower().lstrip("+-") in ("inf", "infinity")


def _read_cells(path: Path, layer: str | None, missing: tuple[str, ...], annotations: tuple[str, ...]) -> Table:
    sheet = open_sheet(path, layer)
    if is_gaf(path):
        raise Refusal(f"{path} holds no matrix: it is GO annotations")
    words, column = {word.lower() for word in missing if not is_number(word)}, None if layer == sheet.title else layer
    sheet = replace(
        sheet, head=[[*row[:1], *("NA" if cell.lower() in words else cell for cell in row[1:])] for row in sheet.head]
    )
    numerals = Numerals(sheet.separator, missing, _REMEDY)
    if not annotations and is_long(sheet.head):
        return replace(from_long(read_records(sheet), sheet.name, numerals, column), separator=sheet.separator)
    if column:
        raise Refusal(f"{path} has no sheet or layer {column!r}")
    return read_grid(sheet, numerals, annotations)
