"""Refuse, before the solve, a result that won't fit in memory, on a worksheet or on the disk."""

from pathlib import Path

from genefill.io.inputs import Input
from genefill.io.opening import suffix_of
from genefill.io.workbook_writing import WORKSHEET_COLUMNS, WORKSHEET_ROWS
from genefill.support.errors import Refusal
from genefill.support.resources import require_disk, require_memory

WORKBOOK_BYTES_PER_ENTRY = 800
WORKBOOK_SHEETS = 4
"""Each cell is a Python object, and the writer has a copy of it, which takes this much over this many sheets."""
TABLE_BYTES_PER_ENTRY = 40
"""The matrix, its mask and its interval, and one copy while each is written."""


def require_room_for_result(path: Path, source: Input, gene_count: int, intervals: bool, draws: int) -> None:
    dataset = source.dataset
    suffix = suffix_of(path)
    entries = dataset.shape[0] * gene_count
    smaller = "keep fewer genes with --genes" if dataset.kind == "counts" else "split the matrix"

    if suffix == ".xlsx":
        needed = WORKBOOK_BYTES_PER_ENTRY * entries * (1 + draws / WORKBOOK_SHEETS)
        require_memory(needed, "a .xlsx result", f"write .h5ad, or {smaller}")
        _check_fits_a_worksheet(source, gene_count)
    elif suffix != ".h5ad":  # which is written a block at a time
        require_memory(TABLE_BYTES_PER_ENTRY * entries, f"a {suffix} result", f"write .h5ad, or {smaller}")

    matrices = draws + (3 if intervals else 1)
    is_float32 = dataset.kind == "counts" and suffix == ".h5ad"
    needed = entries * matrices * (4 if is_float32 else 8)
    if dataset.kind == "counts":
        needed += 8 * dataset.values.nnz  # the counts themselves, each with its index
    require_disk(needed, path.parent, f"write elsewhere, or {smaller}")


def _check_fits_a_worksheet(source: Input, gene_count: int) -> None:
    dataset = source.dataset
    rows, columns = dataset.shape[0], gene_count
    if dataset.transposed:
        rows, columns = columns, rows
    if source.table is None:
        columns += 1  # the labels
    elif source.table.pairs is None:
        columns += len(source.table.beside)
    else:  # a long table has a row for each pair
        rows = rows * columns // 2 if dataset.symmetric else rows * columns
        columns = source.table.pairs.shape[1]
    if rows > WORKSHEET_ROWS or columns > WORKSHEET_COLUMNS:
        raise Refusal(f"{rows:,} rows × {columns:,} columns don't fit on a worksheet; write .tsv instead")
