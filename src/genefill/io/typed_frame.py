"""A table whose columns have types, from Parquet or R, as a matrix with its labels and annotations."""

from dataclasses import replace

import numpy as np
import pandas as pd

from genefill.io.cells import Numerals, is_number, is_value
from genefill.io.long import from_long, is_long
from genefill.io.opening import HEAD_ROWS
from genefill.io.records import as_text
from genefill.io.table import NUMERIC_KINDS, Table
from genefill.io.text_columns import describes_genes, require_columns
from genefill.support.errors import Refusal


def from_frame(frame: pd.DataFrame, name: str, score: str | None, annotations: tuple[str, ...]) -> Table:
    """A typed table. Its labels are its index, or else its first column of text.

    Args:
        name: What refusals call it.
        score: The column to read, if it is a long table and several could be.
        annotations: Columns of numbers that aren't part of the matrix.
    """
    if isinstance(frame.index, pd.MultiIndex):
        frame = frame.reset_index()
    require_columns(annotations, list(frame.columns))
    is_text = np.array([dtype.kind not in NUMERIC_KINDS for dtype in frame.dtypes])
    if is_text.all():
        raise Refusal(f"{name} holds no matrix: none of its columns has numbers")
    if not annotations and _holds_pairs(frame, is_text):
        return from_long(as_text(frame), name, Numerals(), score)

    text_places = np.flatnonzero(is_text)
    if not _has_labels_in_index(frame):
        text_places = text_places[1:]  # The first holds the labels, which may well be numbers.
    for place in text_places:
        _refuse_numbers_stored_as_text(frame.iloc[:, place], name, annotations)
    return _set_apart(frame, _annotation_mask(frame, is_text, annotations))


def _has_labels_in_index(frame: pd.DataFrame) -> bool:
    return not isinstance(frame.index, pd.RangeIndex)


def _holds_pairs(frame: pd.DataFrame, is_text: np.ndarray) -> bool:
    """A long table has numbered rows, and at least two columns of text."""
    if frame.index.dtype.kind != "i" or is_text.sum() < 2:
        return False
    return is_long(as_text(frame[:HEAD_ROWS]).to_numpy().tolist())


def _refuse_numbers_stored_as_text(column: pd.Series, name: str, annotations: tuple[str, ...]) -> None:
    """One "n.d." makes R or pandas store a column as text, which would then leave the matrix without a word."""
    if column.name in annotations or describes_genes(str(column.name)):
        return
    cells = column.dropna().astype(str)
    if cells.map(is_number).notna().sum() > len(cells) / 2:
        example = next((cell for cell in cells if not is_value(cell)), cells.iloc[0])
        raise Refusal(
            f"{name}: the column {column.name!r} is stored as text ({example!r}); "
            "save it as numbers, or say --annotation-column"
        )


def _annotation_mask(frame: pd.DataFrame, is_text: np.ndarray, annotations: tuple[str, ...]) -> np.ndarray:
    """The columns of text, those that the user names, and those before the matrix whose headings describe genes."""
    is_annotation = is_text | frame.columns.isin(annotations)
    for place, heading in enumerate(frame.columns):
        if describes_genes(str(heading)):
            is_annotation[place] = True
        elif not is_annotation[place]:
            break
    return is_annotation


def _set_apart(frame: pd.DataFrame, is_annotation: np.ndarray) -> Table:
    """The other columns as the matrix, with these beside it as text."""
    matrix = frame.loc[:, ~is_annotation]
    texts = as_text(frame.loc[:, is_annotation])
    places = np.flatnonzero(is_annotation).tolist()
    beside = {place: texts.iloc[:, number] for number, place in enumerate(places)}

    if beside and not _has_labels_in_index(frame):
        labels = pd.Index(texts.iloc[:, 0], object)
        return Table(matrix.set_axis(labels), beside, indexed=False)
    # The index is written as the first column, which moves the others along by one.
    table = Table.of(matrix)
    moved = {place + 1: cells for place, cells in beside.items()}
    return replace(table, beside={**table.beside, **moved})
