"""A sheet's cells as a matrix, its labels, and the annotation columns beside them."""

import re
from dataclasses import replace

import numpy as np
import pandas as pd
import pyarrow as pa

from genefill.data.formats.cells import Numerals, is_number, is_value
from genefill.data.formats.header import TREEVIEW_ROWS, Header, are_measurements, find_header
from genefill.data.formats.sheet import Rows, Sheet
from genefill.data.formats.table import Table
from genefill.errors import Refusal, unknown

_ANNOTATION = re.compile(
    r"gweight|gorder|name|description|entrez.*|(gene|ncbi).?id|chr(om|omosome)?|start|end|stop|strand|length", re.I
)
"""Columns that describe genes, even when they hold numbers or nothing."""
_TIME = re.compile(r"time.*|t|min(ute)?s?|h(ours?)?|days?|dose|.*\bid|index", re.I)


def read_grid(sheet: Sheet, numerals: Numerals | None = None, annotations: tuple[str, ...] = ()) -> Table:
    """`annotations` names columns that aren't part of the matrix, where the sheet doesn't show it."""
    header, numerals = find_header(sheet), replace(numerals or Numerals(), separator=sheet.separator)
    names = header.names or [""] * header.width
    for name in set(annotations).difference(names):
        raise unknown("column", name, names[:20])
    sample = [row for row in sheet.head[header.start :] if any(row[1:]) and not row[0].startswith("#")]
    text = _text_columns(names, sample, header, annotations)
    labelled = int(names[0].upper() == "GID" and 1 in text)  # TreeView's own numbering comes first
    beside, values, decimal = _body(sheet, header, text, numerals, labelled)

    numeric = [place for place in range(header.width) if place not in text]
    empty = np.isnan(values)
    labels = beside[labelled].to_numpy() if labelled in beside else np.full(len(values), "")
    blank = np.array([label[:1] in ("", "#") for label in labels], bool) & empty.all(axis=1)
    blank &= bool(beside) or sheet.separator != "," or sheet.path is None
    unused = empty.all(axis=0) & np.array([names[place] == "" for place in numeric], bool) & bool(header.names)
    if blank.any() or unused.any():
        values, labels = values[np.ix_(~blank, ~unused)], labels[~blank]
    if not values.size:
        raise Refusal(f"{sheet.name} holds no matrix: it has a header but no numbers under it")
    numeric = [place for place, dropped in zip(numeric, unused, strict=True) if not dropped]
    rows = pd.Index(labels, object, name=names[labelled] or None) if labelled in beside else None
    columns = pd.Index([names[place] for place in numeric], object) if header.names else None
    for axis, found in (("row", rows), ("column", columns)):
        if found is not None and "" in found:
            raise Refusal(f"{sheet.name}: {axis} {list(found).index('') + 1} of the matrix has no label")
    places = {place: rank for rank, place in enumerate(sorted([*beside, *numeric]))}
    kept = {places[at]: cells[~blank].reset_index(drop=True).rename(names[at]) for at, cells in beside.items()}
    return Table(pd.DataFrame(values, rows, columns, copy=False), kept, sheet.separator, decimal)


def _text_columns(names: list[str], sample: Rows, header: Header, annotations: tuple[str, ...]) -> set[int]:
    """The labels and the annotations: text, and whatever stands between text and the left edge."""

    def cells(place: int) -> list[str]:
        return [row[place] for row in sample if place < len(row) and row[place]]

    def is_text(place: int) -> bool:
        found = cells(place)
        if any(map(is_number, found[:1])) and all(map(is_number, found[1:4])):
            return False
        words = sum(not is_value(cell) for cell in found)
        return words > 0 and not any(map(is_number, found)) and not any(re.search(r"^\W*inf", c, re.I) for c in found)

    edges = [place for place in range(header.width) if not 20 <= place < header.width - 20]
    text = {place for place in edges if is_text(place)} | {names.index(name) for name in annotations}
    if (names[0] == "" and header.names) or _TIME.fullmatch(names[0]) or not are_measurements(cells(0)):
        text.add(0)
    if 0 in text:
        described = {place for place in edges if _ANNOTATION.fullmatch(names[place])}
        while (place := min(set(range(header.width + 1)) - text)) in described:
            text.add(place)
    return text


def _body(
    sheet: Sheet, header: Header, text: set[int], numerals: Numerals, labelled: int
) -> tuple[dict[int, pd.Series], np.ndarray, str]:
    """The text columns by place, the numbers, and the decimal mark."""
    numeric = [place for place in range(header.width) if place not in text]
    names = header.names or [str(place + 1) for place in range(header.width)]
    for decimal in ".,"[: 1 + (sheet.separator == ";")]:
        if (table := sheet.typed(header.start, header.width, set(numeric), decimal)) is not None:
            values = np.empty((len(numeric), table.num_rows))
            for line, place in zip(values, numeric, strict=True):
                line[:] = table.column(place).to_numpy()
            if not np.isinf(values).any():
                beside = {place: table.column(place).to_pandas().astype(object).str.strip() for place in text}
                return beside, values.T, decimal

    rows = sheet.regular(header.start, header.width, header.triangle)
    rows = [row for row in rows if row[0].upper() not in TREEVIEW_ROWS or names[0].upper() != "GID"]
    columns = list(zip(*rows, strict=True)) or [()] * header.width

    def where(cell: int) -> str:
        column, row = divmod(cell, len(rows))
        label = rows[row][labelled] if labelled in text else row + 1
        return f"{sheet.name}, row {label!r}, column {names[numeric[column]]!r}"

    cells = pa.chunked_array([pa.array(columns[place], pa.string()) for place in numeric], pa.string())
    values, decimal = numerals.parse(cells, where)
    beside = {place: pd.Series(columns[place], dtype=object) for place in text}
    return beside, values.reshape(len(numeric), len(rows)).T, decimal
