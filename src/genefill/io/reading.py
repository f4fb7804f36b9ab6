"""Read any matrix file, by its suffix."""

from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from genefill.io.cells import Numerals, Row, as_number, is_number, is_value
from genefill.io.date_labels import notes_on_dates
from genefill.io.formats.known import format_of
from genefill.io.grid import read_grid
from genefill.io.h5ad import read_h5ad
from genefill.io.long import from_long, is_long
from genefill.io.loom import read_loom
from genefill.io.matrix_market import read_matrix_market
from genefill.io.npy import read_npy
from genefill.io.ontology import is_gaf
from genefill.io.opening import reading, suffix_of
from genefill.io.parquet import read_parquet
from genefill.io.r_data import read_r
from genefill.io.read_options import ReadOptions, on_one_line
from genefill.io.records import read_records
from genefill.io.sheet import Sheet, open_sheet
from genefill.io.strays import refuse_strays
from genefill.io.table import Table
from genefill.io.tenx import read_10x_h5
from genefill.support.errors import Refusal

_READERS: dict[str, Callable[[Path, ReadOptions], Any]] = {
    ".h5ad": lambda path, options: read_h5ad(path),
    ".h5": lambda path, options: read_10x_h5(path, options.layer),
    ".loom": lambda path, options: read_loom(path),
    ".mtx": lambda path, options: read_matrix_market(path),
    ".npy": lambda path, options: read_npy(path),
    ".parquet": read_parquet,
    ".rds": read_r,
    ".rda": read_r,
    ".rdata": read_r,
}
"""The reader of each format. A file with any other suffix is a workbook, or delimited text."""

_WITHOUT_HEADINGS = (".h5ad", ".h5", ".loom", ".mtx", ".npy")
"""Formats that hold a matrix alone, with no columns to pick it from."""

_NOT_MATRICES = {".sif": "a network", ".obo": "an ontology", ".gmt": "gene sets"}
"""Formats that may be given in a matrix's place by mistake, and what each holds."""

_REMEDY = "if it marks a hole say --missing TEXT (dataset.missing)"

_FILTERED = "Filtered"
"""Spectronaut's word for a hole, which stays in a table after the tool's own headings are gone."""


def read(
    path: Path,
    layer: str | None = None,
    missing: tuple[str, ...] = (),
    annotations: tuple[str, ...] = (),
    columns: str | None = None,
) -> Any:
    """A `Table`, an AnnData, or an unlabelled sparse matrix, from a file or a 10x folder. See `ReadOptions`."""
    suffix = ".mtx" if path.is_dir() else suffix_of(path)
    if suffix in _NOT_MATRICES:
        raise Refusal(f"{path} holds no matrix: a {suffix} file is {_NOT_MATRICES[suffix]}")
    if columns and suffix in _WITHOUT_HEADINGS:
        raise Refusal(f"--columns picks the samples of a table, and {path} is a matrix with no other columns")
    reader = _READERS.get(suffix, _read_sheet)
    with reading(path, f"a {suffix or 'text'} file"):
        contents = reader(path, ReadOptions(layer, missing, annotations, columns))
    is_typed_table = suffix in _READERS and isinstance(contents, Table)
    if is_typed_table and contents.format is None and contents.pairs is None and not columns:
        refuse_strays(contents.frame, str(path), {}, [str(cells.name) for cells in contents.beside.values()])

    hole_numbers = _numbers_that_mark_holes(missing)
    if not hole_numbers:
        return contents
    if not isinstance(contents, Table):
        raise Refusal(f"--missing is for tables; in {path} the holes must be NaN, or zeros if it holds counts")
    holes = np.isin(contents.frame.to_numpy(float), hole_numbers)
    return replace(contents, frame=contents.frame.mask(holes))


def _numbers_that_mark_holes(missing: tuple[str, ...]) -> list[float]:
    """These are matched by value, so that -999 finds -999.0, and finds it in binary files too."""
    numbers = []
    for word in missing:
        if is_number(word):
            numbers.append(as_number(word))
        elif word.lower().lstrip("+-") in ("inf", "infinity"):
            numbers.append(float(word))
    return numbers


def _read_sheet(path: Path, options: ReadOptions) -> Table:
    """A worksheet or a delimited file: by its specification if it is in a known format, and else as a plain table."""
    sheet = open_sheet(path, options.layer)
    if is_gaf(path):
        raise Refusal(f"{path} holds no matrix: it is GO annotations")
    if sheet.title and on_one_line(options.layer) == on_one_line(sheet.title):
        options = options._replace(layer=None)
    known = format_of(sheet)
    table = known.read(sheet, options) if known else _read_plain_table(sheet, options)
    return replace(
        table,
        sheet=sheet.title,
        notes=(*table.notes, *notes_on_dates(table.frame)),
    )


def _read_plain_table(sheet: Sheet, options: ReadOptions) -> Table:
    """Either a matrix or a long table of pairs."""
    if _FILTERED not in options.missing and _has_filtered_cells(sheet):
        table = _read_plain_table(sheet, options._replace(missing=(*options.missing, _FILTERED)))
        return replace(table, notes=(*table.notes, f"cells that say {_FILTERED!r} were read as holes"))
    sheet = _with_usual_holes_in_head(sheet, options.missing)
    numerals = Numerals(sheet.separator, options.missing, _REMEDY)
    # A layer that didn't pick a workbook's sheet can only be a long table's column.
    score_column = options.layer

    if not options.annotations and not options.columns and is_long(sheet.head):
        table = from_long(read_records(sheet), sheet.name, numerals, score_column)
        return replace(table, separator=sheet.separator)
    if score_column:
        raise Refusal(f"{sheet.name} has no sheet or layer {score_column!r}")
    return read_grid(sheet, numerals, options.annotations, options.columns)


def _has_filtered_cells(sheet: Sheet) -> bool:
    """Whether the word stands among numbers in several columns, and so is no sample's name or row's status."""
    rows = [row[1:] for row in sheet.head if _FILTERED in row[1:]]
    places = {place for row in rows for place, cell in enumerate(row) if cell == _FILTERED}
    header = next((row for row in sheet.head if any(row[1:])), [])
    return len(places) > 1 and _FILTERED not in header and any(is_value(cell) for row in rows for cell in row)


def _with_usual_holes_in_head(sheet: Sheet, missing: tuple[str, ...]) -> Sheet:
    """Puts NA for the user's own words for a hole, so that the rules that find the layout don't take them for text."""
    words = {word.lower() for word in missing if not is_number(word)}

    def with_usual_holes(row: Row) -> Row:
        return row[:1] + ["NA" if cell.lower() in words else cell for cell in row[1:]]

    return replace(sheet, head=[with_usual_holes(row) for row in sheet.head])
