"""Lay a matrix out in the columns of the table that it came from, whatever format they are then written in."""

from typing import NamedTuple

import numpy as np
import pandas as pd

from genefill.io.cells import Rows
from genefill.io.formats.point_mutants import ALLELE_JOINER
from genefill.io.pairing import labels_of
from genefill.io.table import Table


class Column(NamedTuple):
    """A column of the file to be written. Cells of text have the dtype `object`."""

    heading: str
    cells: np.ndarray


def laid_out(table: Table, values: np.ndarray) -> list[Column]:
    """Each column of the file, for a matrix shaped like the table's frame."""
    if table.pairs is not None:
        return _laid_out_as_pairs(table, table.pairs, values)
    by_column = np.ascontiguousarray(values.T)
    columns = [Column(str(label), cells) for label, cells in zip(table.frame.columns, by_column, strict=True)]
    for place, cells in sorted(table.beside.items()):
        columns.insert(place, Column(str(cells.name), cells.to_numpy(object)))
    return columns


def _laid_out_as_pairs(table: Table, pairs: pd.DataFrame, values: np.ndarray) -> list[Column]:
    """A long table's own records, and then one for each pair that it lacked."""
    row_side, column_side = table.ends
    listed_rows = table.frame.index.get_indexer(labels_of(pairs, row_side))
    listed_columns = table.frame.columns.get_indexer(labels_of(pairs, column_side))
    new_rows, new_columns = _unlisted_pairs(table, listed_rows, listed_columns)

    scores = values[np.append(listed_rows, new_rows), np.append(listed_columns, new_columns)]
    new_labels = _label_cells(table.frame.index, row_side, new_rows)
    new_labels |= _label_cells(table.frame.columns, column_side, new_columns)
    columns = []
    for heading, listed in pairs.items():
        if heading == table.score:
            columns.append(Column(str(heading), scores))
            continue
        listed_cells = listed.to_numpy(object)
        new_cells = new_labels.get(heading)
        if new_cells is None:
            new_cells = _cells_that_follow_labels(listed_cells, listed_rows, new_rows)
        if new_cells is None:
            new_cells = _cells_that_follow_labels(listed_cells, listed_columns, new_columns)
        if new_cells is None:
            new_cells = np.full(len(new_rows), "", object)
        columns.append(Column(str(heading), np.append(listed_cells, new_cells)))
    return columns


def _label_cells(labels: pd.Index, side: tuple[object, ...], positions: np.ndarray) -> dict[object, np.ndarray]:
    """The labels at these positions, by the column that they go in. A gene and its allele may have one each."""
    if len(side) == 1:
        return {side[0]: labels.to_numpy()[positions]}
    parts = np.array([label.partition(ALLELE_JOINER) for label in labels], object)[positions]
    return {side[0]: parts[:, 0], side[1]: parts[:, 2]}


def _cells_that_follow_labels(cells: np.ndarray, listed: np.ndarray, new: np.ndarray) -> np.ndarray | None:
    """The new records' cells in a column that describes one side of a pair, as a strain's name or own fitness does.

    It is None for any other column. One that never varies, or whose labels hardly recur, may be about the measurement.
    """
    if not len(new):
        return None
    by_label = np.full(max(listed.max(), new.max()) + 1, "", object)
    by_label[listed] = cells
    labels_recur = len(np.unique(listed)) <= len(listed) / 2
    if labels_recur and (by_label[listed] == cells).all() and (cells != cells[0]).any():
        return by_label[new]
    return None


def _unlisted_pairs(table: Table, listed_rows: np.ndarray, listed_columns: np.ndarray) -> tuple[np.ndarray, ...]:
    """The rows and the columns of the pairs of different genes that have no record. A map gets each pair once."""
    unlisted = table.frame.index.to_numpy()[:, None] != table.frame.columns.to_numpy()
    unlisted[listed_rows, listed_columns] = False
    if table.modelled is not None:
        unlisted[~table.modelled] = False
    if table.symmetric:
        unlisted = np.triu(unlisted & unlisted.T)
    return np.nonzero(unlisted)


def header_rows(table: Table, columns: list[Column]) -> Rows:
    """As many rows of headings as the table came with, which may be none."""
    if table.headings:
        return table.headings
    if table.pairs is not None:
        has_header = isinstance(table.pairs.columns[0], str)
    else:
        has_header = not isinstance(table.frame.columns, pd.RangeIndex)
    if not has_header:
        return []
    return [[column.heading for column in columns]]


def hole_mark(table: Table, part: str) -> str:
    """What stands for NaN in one of `Completed.matrices`. In an interval, a format's 0 would pass for a bound."""
    if table.hole_marks and part not in ("lower", "upper"):
        return table.hole_marks[0]
    return ""
