"""The .pcl and .cdt files of Cluster and Java TreeView.

Every column up to GWEIGHT describes the genes, and every row up to EWEIGHT describes the arrays. A .cdt is a .pcl in
the order of its trees, with a first column GID and a row AID that name their leaves.
"""

import re
from dataclasses import replace
from itertools import islice

from genefill.io.cells import Row, Rows, column_of, without_trailing_blanks
from genefill.io.described import Annotation, Described
from genefill.io.formats.placement import Placement, read_placed
from genefill.io.read_options import ReadOptions
from genefill.io.sheet import Sheet
from genefill.io.table import Table
from genefill.io.trees import ARRAY_LEAF, GENE_LEAF

PCL = ".pcl"
CDT = ".cdt"

_LAST_COLUMNS = ("GWEIGHT", "GORDER")
_LAST_ROWS = ("EWEIGHT", "EORDER")
"""Cluster may write the order after the weight, or alone."""

_MOST_HEADING_ROWS = 1000
"""EWEIGHT is looked for this far down, so that a long file that has none isn't read twice."""

_is_leaf = re.compile(r"(GENE|ARRY)\d+X", re.IGNORECASE).fullmatch


def recognises(sheet: Sheet) -> bool:
    return any(_gene_boundary(row) or _is_array_boundary(row) for row in sheet.head) or _has_gene_leaves(sheet.head)


def _gene_boundary(row: Row) -> int:
    """The place after GWEIGHT, or 0 in a row that lacks it."""
    return max((place + 1 for place, cell in enumerate(row) if place and cell.upper() in _LAST_COLUMNS), default=0)


def _is_array_boundary(row: Row) -> bool:
    """AID is a gene too, so that row counts only if it names leaves."""
    cells = without_trailing_blanks(row)
    if len(cells) < 2:
        return False
    return cells[0].upper() in _LAST_ROWS or (cells[0].upper() == "AID" and bool(_is_leaf(cells[-1])))


def _has_gene_leaves(head: Rows) -> bool:
    first_cells = [cell.upper() for cell in column_of(head, 0)]
    return "GID" in first_cells and any(map(_is_leaf, first_cells))


def read(sheet: Sheet, options: ReadOptions) -> Table:
    top = list(islice(sheet.rows(), _MOST_HEADING_ROWS))
    header_line = _header_line(sheet.head)
    header = without_trailing_blanks(top[header_line])
    boundaries = [line for line, row in enumerate(top) if _is_array_boundary(row)]
    start = max([header_line, *boundaries]) + 1
    has_gene_leaves = header[0].upper() == "GID"
    id_place = 1 if has_gene_leaves else 0

    first_place = _gene_boundary(header) or _first_array_place(header, id_place, [top[line] for line in boundaries])
    label_place = _label_place(range(id_place, first_place), set(header[first_place:]), top[start:])
    places = list(range(first_place, len(header)))
    placement = Placement("a TreeView table", header_line, start, label_place, places, may_have_footer=True)
    has_array_leaves = any(top[line][0].upper() == "AID" for line in boundaries)
    own_suffix = CDT if has_gene_leaves or has_array_leaves else PCL
    return replace(read_placed(sheet, placement, options), own_suffix=own_suffix)


def _header_line(head: Rows) -> int:
    """The row with GWEIGHT, or else the first that is about as wide as the table, which a title isn't."""
    for line, row in enumerate(head):
        if _gene_boundary(row):
            return line
    filled_cells = [sum(map(bool, row)) for row in head]
    return next(line for line, count in enumerate(filled_cells) if count > max(filled_cells) / 2)


def _first_array_place(header: Row, id_place: int, boundary_rows: Rows) -> int:
    """With no GWEIGHT, the arrays start where their weights do, and in any case after the id and any NAME."""
    after_names = id_place + 1
    if header[after_names : after_names + 1] and header[after_names].upper() == "NAME":
        after_names += 1
    first_cells = [next(place for place, cell in enumerate(row) if place and cell) for row in boundary_rows]
    return max([after_names, *first_cells])


def _label_place(places: range, arrays: set[str], rows: Rows) -> int:
    """The column of ids, unless this is a map whose columns are headed by another, such as the genes' names."""

    def shared_with_arrays(place: int) -> int:
        return len(arrays.intersection(column_of(rows, place)))

    text_places = [place for place in places if not all(map(str.isdecimal, column_of(rows, place)))]
    best = max(text_places, key=shared_with_arrays, default=places[0])
    return best if shared_with_arrays(best) >= min(len(arrays), len(rows)) / 2 else places[0]


def as_pcl(matrix: Described) -> Table:
    return matrix.table(_gene_columns(matrix), _array_rows(matrix))


def as_cdt(matrix: Described, gene_order: list[int], array_order: list[int]) -> Table:
    """For a matrix that is already in these orders. A leaf is named for its position before the clustering."""
    gene_leaves = Annotation("GID", [GENE_LEAF.format(position) for position in gene_order])
    array_leaves = Annotation("AID", [ARRAY_LEAF.format(position) for position in array_order])
    return matrix.table([gene_leaves, *_gene_columns(matrix)], [array_leaves, *_array_rows(matrix)])


def _gene_columns(matrix: Described) -> list[Annotation]:
    """TreeView shows the column after the ids as the genes' names."""
    others = {column.heading.upper(): column for column in matrix.row_annotations}
    names = others.get("NAME", Annotation("NAME", matrix.rows))
    weights = others.get("GWEIGHT", Annotation("GWEIGHT", ["1"] * len(matrix.rows)))
    rest = _without(matrix.row_annotations, "GID", "NAME", *_LAST_COLUMNS)
    return [Annotation(matrix.corner or "UNIQID", matrix.rows), names, *rest, weights]


def _array_rows(matrix: Described) -> list[Annotation]:
    others = {row.heading.upper(): row for row in matrix.column_annotations}
    weights = others.get("EWEIGHT", Annotation("EWEIGHT", ["1"] * len(matrix.columns)))
    return [*_without(matrix.column_annotations, "AID", *_LAST_ROWS), weights]


def _without(annotations: list[Annotation], *headings: str) -> list[Annotation]:
    return [annotation for annotation in annotations if annotation.heading.upper() not in headings]
