"""A sheet's cells as a matrix, its labels, and the annotation columns beside them."""

import re
from dataclasses import replace

import numpy as np
import pandas as pd
import pyarrow as pa

from genefill.io.cells import Numerals, is_number, is_value
from genefill.io.header import Header, are_measurements, find_header, heads_labels
from genefill.io.sheet import Rows, Sheet
from genefill.io.table import Table
from genefill.support.errors import Refusal, unknown

describes_genes = re.compile(
    r"gweight|gorder|name|description|entrez.*|(gene|ncbi).?id|chr(om|omosome)?|start|end|stop|strand|length", re.I
).fullmatch
"""Whether a heading is that of a column that describes genes, even when they hold numbers or nothing."""
_SUMMARY = re.compile(r"(grand )?totals?:?|sum|mean|average", re.I)
LEADING_COLUMNS = 6


def read_grid(sheet: Sheet, numerals: Numerals | None = None, annotations: tuple[str, ...] = ()) -> Table:
    """`annotations` names columns that aren't part of the matrix, where the sheet doesn't show it."""
    header, numerals = find_header(sheet), replace(numerals or Numerals(), separator=sheet.separator)
    names = header.names or [""] * header.width
    for name in set(annotations).difference(names):
        raise unknown("column", name, names[:20])
    sample = [row for row in sheet.head[header.start :] if any(row[1:]) and not row[0].startswith("#")]
    text = _text_columns(names, sample, header, annotations)
    # TreeView's own numbering comes first, and a sheet may have an empty margin.
    labelled = int(1 in text and (names[0].upper() == "GID" or not any(row[0] for row in sample)))
    beside, values, decimal = _body(sheet, header, text, numerals, labelled)

    numeric = [place for place in range(header.width) if place not in text]
    empty = np.isnan(values)
    labels = beside[labelled].to_numpy() if labelled in beside else np.full(len(values), "")
    blank = np.array([label[:1] in ("", "#") for label in labels], bool) & empty.all(axis=1)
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
        if found is not None and _SUMMARY.fullmatch(found[-1]):
            raise Refusal(f"{sheet.name}: the last {axis}, {found[-1]!r}, sums up the others; take it out")
    places = {place: rank for rank, place in enumerate(sorted([*beside, *numeric]))}
    kept = {places[at]: cells[~blank].reset_index(drop=True).rename(names[at]) for at, cells in beside.items()}
    headings = [[row[place] for place in places] for row in header.rows] if len(header.rows) > 1 else []
    return Table(pd.DataFrame(values, rows, columns, copy=False), kept, sheet.separator, decimal, headings=headings)


def _text_columns(names: list[str], sample: Rows, header: Header, annotations: tuple[str, ...]) -> set[int]:
    """The labels and the annotations: text, and whatever stands between text and the left edge."""

    def cells(place: int) -> list[str]:
        return [row[place] for row in sample if place < len(row) and row[place]]

    def is_text(place: int) -> bool:
        found = cells(place)
        if found and all(map(is_number, found[:8])):
            return False
        words = [cell for cell in found if not is_value(cell) and not re.fullmatch(r"\W*inf(inity)?", cell, re.I)]
        numbers = sum(map(bool, map(is_number, found)))
        return bool(words) and (not numbers or len(set(words)) > 2 * numbers or (place == 1 and not cells(0)))

    edges = [place for place in range(header.width) if not 20 <= place < header.width - 20]
    text = {place for place in edges if is_text(place)}
    # A column with one word in it may be a column of holes, so it doesn't make annotations of those before it.
    last = max(
        (place for place in text if place < min(LEADING_COLUMNS, header.width // 2) and len(set(cells(place))) > 1),
        default=0,
    )
    text |= {*range(last), *map(names.index, annotations)}
    headed = header.names and (not names[0] or heads_labels(names[0]))
    if headed or not are_measurements(cells(0), [cell for row in sample[:5] for cell in row[1:30]]):
        text.add(0)
    while text and (place := min(set(range(header.width + 1)) - text)) < header.width and describes_genes(names[place]):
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
    columns = list(zip(*rows, strict=True)) or [()] * header.width

    def where(cell: int) -> str:
        column, row = divmod(cell, len(rows))
        label = rows[row][labelled] if labelled in text else row + 1
        return f"{sheet.name}, row {label!r}, column {names[numeric[column]]!r}"

    cells = pa.chunked_array([pa.array(columns[place], pa.string()) for place in numeric], pa.string())
    values, decimal = numerals.parse(cells, where)
    beside = {place: pd.Series(columns[place], dtype=object) for place in text}
    return beside, values.reshape(len(numeric), len(rows)).T, decimal
