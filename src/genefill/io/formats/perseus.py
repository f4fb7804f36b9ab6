"""Perseus's matrices. A column's type is in a row that starts with #!{Type}, or else before its heading."""

import re
from itertools import takewhile

from genefill.io.cells import Rows
from genefill.io.formats.maxquant import PROTEIN_LABELS
from genefill.io.formats.quantities import Layout, WideFormat
from genefill.io.formats.tool_header import ToolHeader
from genefill.support.errors import Refusal

_TYPE_ROW = "#!{type}"

_MAIN_TYPES = ("e", "expression", "main")
_TEXT_TYPES = ("t", "text")

_is_type = re.compile(r"[ecntm]?|expression|main|text|categorical|(multi.?)?numeric(al)?").fullmatch

_type_before_heading = re.compile(r"([CNTM])(?:: |\.\.)").match
"""As in "T: Protein IDs", which R makes "T..Protein.IDs". A main column has none."""


def _describing_rows(header: ToolHeader) -> Rows:
    """The rows of types and of the samples' groups, with any blank rows among them."""
    below = header.sheet.head[header.line + 1 :]
    return list(takewhile(lambda row: not any(row) or any(cell.startswith("#!{") for cell in row), below))


def _types(header: ToolHeader) -> list[str]:
    for row in _describing_rows(header):
        if any(cell.lower().startswith(_TYPE_ROW) for cell in row):
            return [cell.lower().removeprefix(_TYPE_ROW) for cell in row[: len(header.names)]]
    prefixes = map(_type_before_heading, header.names)
    types = [prefix[1].lower() if prefix else "e" for prefix in prefixes]
    # Samples could be named "C: 1" and "T: 1", for control and treated. Perseus's T is for text.
    text_places = [place for place, column_type in enumerate(types) if column_type == "t"]
    if header.without_text(text_places) == text_places:
        return []
    return types


def _has_signature(header: ToolHeader) -> bool:
    return bool(_types(header))


def _layout(header: ToolHeader) -> Layout:
    types = _types(header)
    untyped = header.without_text(place for place, column_type in enumerate(types) if not _is_type(column_type))
    if untyped:
        name, column_type = header.names[untyped[0]], types[untyped[0]]
        raise Refusal(f"{header.sheet.name}: the column {name!r} has the type {column_type!r}, not E, N, C, T or M")
    main = [place for place, column_type in enumerate(types) if column_type in _MAIN_TYPES and header.words[place]]
    text = [header.words[place] for place, column_type in enumerate(types) if column_type in _TEXT_TYPES]
    accessions = [heading for heading in text if heading.removeprefix("t ") in PROTEIN_LABELS]
    described_by = len(_describing_rows(header))
    return Layout("a Perseus matrix", (*accessions, *text), [main], described_by=described_by, may_be_logs=True)


PERSEUS = WideFormat(_has_signature, _layout)
