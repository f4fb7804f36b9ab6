"""A table whose columns have types, from Parquet or R, as a matrix with its labels and annotations."""

import re

import numpy as np
import pandas as pd

from genefill.io.cells import Numerals, is_number, is_value
from genefill.io.formats.diann import DIANN_REPORT
from genefill.io.formats.known import PROTEIN_MATRICES
from genefill.io.formats.spectronaut import SPECTRONAUT_REPORT
from genefill.io.long import from_long, is_long
from genefill.io.opening import HEAD_ROWS
from genefill.io.read_options import ReadOptions, places_matching
from genefill.io.records import as_text
from genefill.io.sheet import Sheet
from genefill.io.table import NUMERIC_KINDS, Table
from genefill.io.text_columns import describes_genes, require_columns
from genefill.support.errors import Refusal

_names_identifiers = re.compile(r"entrez.*|((gene|ncbi|probe).?)?id|gene", re.I).fullmatch
"""Whether a heading is that of labels, even if they are numbers."""


def from_frame(frame: pd.DataFrame, name: str, options: ReadOptions) -> Table:
    """A typed table. Its labels are its index, or else the first column that tells its rows apart.

    Args:
        name: What refusals call it.
        options: Its `layer` is the column to read, if it is a long table and several could be.
    """
    if isinstance(frame.index, pd.MultiIndex):
        frame = frame.reset_index()
    if (tools_table := _as_a_tools_table(frame, name, options)) is not None:
        return tools_table
    annotations = options.annotations
    require_columns(annotations, list(frame.columns))
    is_text = np.array([dtype.kind not in NUMERIC_KINDS for dtype in frame.dtypes], bool)
    if is_text.all():
        raise Refusal(f"{name} holds no matrix: none of its columns has numbers")
    if not annotations and not options.columns and _holds_pairs(frame, is_text):
        return from_long(as_text(frame), name, Numerals(), options.layer)

    if options.columns:
        is_wanted = np.zeros(len(is_text), bool)
        is_wanted[places_matching(options.columns, [str(heading) for heading in frame.columns])] = True
    else:
        is_wanted = ~_describe_genes(frame, is_text)
    is_annotation = is_text | ~is_wanted | frame.columns.isin(annotations)

    label_place = _label_place(frame, is_text, is_annotation)
    for place in np.flatnonzero(is_text & is_wanted):
        if place != label_place:  # Labels may well be numbers.
            _refuse_numbers_stored_as_text(frame.iloc[:, place], name, annotations)
    if is_annotation.all():
        raise Refusal(f"{name} holds no matrix: each of its columns is text, an annotation, or not among --columns")
    return _set_apart(frame, is_annotation, label_place)


def _as_a_tools_table(frame: pd.DataFrame, name: str, options: ReadOptions) -> Table | None:
    """A proteomics tool's matrix is read as it is from text, whatever format it was saved in since."""
    labelled = _has_labels_in_index(frame)
    headings = [str(heading) for heading in frame.columns]
    if labelled:
        headings.insert(0, str(frame.index.name or ""))

    header_alone = Sheet(name, [headings], lambda: iter([headings]))
    for report in (DIANN_REPORT, SPECTRONAUT_REPORT):
        # Its records would pass for a matrix's rows, and their retention times and charges for samples.
        if report.recognises(header_alone):
            raise Refusal(
                f"{name} is {report.name}, which is read only as text; "
                "save it as TSV, or give the tool's matrix of proteins, such as report.pg_matrix.tsv"
            )
    known = next((matrix for matrix in PROTEIN_MATRICES if matrix.recognises(header_alone)), None)
    if known is None:
        return None
    if labelled:
        frame = frame.reset_index(allow_duplicates=True)
    rows = [headings, *as_text(frame).to_numpy().tolist()]
    return known.read(Sheet(name, rows[:HEAD_ROWS], lambda: iter(rows)), options)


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
            f"{name}: the column {str(column.name)!r} is stored as text ({example!r}); "
            "save it as numbers, or say --annotation-column"
        )


def _describe_genes(frame: pd.DataFrame, is_text: np.ndarray) -> np.ndarray:
    """By their headings: the columns of identifiers, and those before the matrix that describe genes."""
    describes = np.array([bool(_names_identifiers(str(heading))) for heading in frame.columns])
    for place, heading in enumerate(frame.columns):
        if describes_genes(str(heading)):
            describes[place] = True
        elif not (is_text[place] or describes[place]):
            break
    return describes


def _label_place(frame: pd.DataFrame, is_text: np.ndarray, is_annotation: np.ndarray) -> int | None:
    """The column of the rows' labels, or None if they are in the index or there are none."""
    places = np.flatnonzero(is_annotation).tolist()
    candidates = [place for place in places if is_text[place] or _names_identifiers(str(frame.columns[place]))]
    naming = [place for place in candidates if _could_name_rows(frame.iloc[:, place])]
    if not _has_labels_in_index(frame):
        return next(iter(naming or candidates), None)
    # R and pandas leave the old numbers of the rows in a table that was sorted or filtered, so names go before them.
    if frame.index.dtype.kind == "i" and frame.index.name is None:
        return next(iter(naming), None)
    return None


def _could_name_rows(column: pd.Series) -> bool:
    """Most names are distinct, unlike chromosomes; one word, unlike descriptions; and no fraction, unlike values."""
    cells = column.dropna().astype(str).drop_duplicates()
    names = cells[~cells.str.fullmatch(r".*\w \w.*|-?\d*\.\d*[1-9]\d*")]
    return len(names) > len(column) / 2


def _set_apart(frame: pd.DataFrame, is_annotation: np.ndarray, label_place: int | None) -> Table:
    """The other columns as the matrix, with these beside it as text."""
    matrix = frame.loc[:, ~is_annotation]
    texts = as_text(frame.loc[:, is_annotation])
    places = np.flatnonzero(is_annotation).tolist()
    beside = {place: texts.iloc[:, number] for number, place in enumerate(places)}
    labels = matrix.index if label_place is None else pd.Index(beside[label_place], object)
    if not _has_labels_in_index(frame):
        return Table(matrix.set_axis(labels), beside, indexed=False)

    # The index is written as the first column, which moves the others along by one.
    moved = {place + 1: cells for place, cells in beside.items()}
    if labels.dtype.kind == "i":
        labels = labels.astype(str)
    return Table(matrix.set_axis(labels), {**Table.of(matrix).beside, **moved})
