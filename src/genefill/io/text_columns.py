"""Tell the columns of labels and annotations from those of the matrix."""

import re
from collections.abc import Iterable

from genefill.io.cells import Rows, column_of, is_number, is_value
from genefill.io.header import Header, are_measurements, heads_labels
from genefill.support.errors import unknown

describes_genes = re.compile(
    r"gweight|gorder|name|description|entrez.*|(gene|ncbi).?id|chr(om|omosome)?|start|end|stop|strand|length", re.I
).fullmatch
"""Whether a heading is that of a column that describes genes, even when it holds numbers or nothing."""

_is_infinity = re.compile(r"\W*inf(inity)?", re.I).fullmatch
"""An infinity is a faulty number and not a word. Its column stays in the matrix, where it is refused by name."""

_EDGE_COLUMNS = 20
"""Annotations stand at a table's sides, so text is looked for in only this many columns at each."""

_LEADING_COLUMNS = 6
"""Text within this many columns of the left edge makes annotations of the numbers before it."""

_DECISIVE_NUMBERS = 8
"""A column that starts with this many numbers is the matrix's. Any word further down is a fault to report."""

_WORDS_PER_NUMBER = 2
"""A column of text may hold some numbers, such as Entrez ids among symbols, if it has this many words for each."""

_SUGGESTED_HEADINGS = 20
"""How many headings to offer in place of an unknown one, so that the refusal stays one line."""


def require_columns(names: Iterable[str], headings: list) -> None:
    """Refuses a name that the user gave if no column has it."""
    for name in names:
        if name not in headings:
            raise unknown("column", name, map(str, headings[:_SUGGESTED_HEADINGS]))


def find_text_columns(header: Header, names: list[str], sample: Rows, annotations: tuple[str, ...]) -> set[int]:
    """The places of the labels and the annotations.

    Args:
        names: The heading of each column, which is empty if there is no header.
        sample: The first rows under the header.
        annotations: The headings of columns that the user says are annotations.
    """
    text = {place for place in range(header.width) if _is_at_edge(place, header.width) and _holds_text(sample, place)}
    leading = range(_last_leading_text_column(text, sample, header.width))
    text |= {*leading, *map(names.index, annotations)}
    if _first_column_has_labels(header, sample):
        text.add(0)
    if text:
        text.update(_numeric_gene_descriptions(text, names, header.width))
    return text


def _is_at_edge(place: int, width: int) -> bool:
    return place < _EDGE_COLUMNS or place >= width - _EDGE_COLUMNS


def _holds_text(sample: Rows, place: int) -> bool:
    """Tells a column of text from one of numbers that has some words for holes, such as "n.d."."""
    cells = column_of(sample, place)
    if all(map(is_number, cells[:_DECISIVE_NUMBERS])):
        return False
    words = {cell for cell in cells if not is_value(cell) and not _is_infinity(cell)}
    if not words:
        return False
    numbers = [cell for cell in cells if is_number(cell)]
    if len(words) > _WORDS_PER_NUMBER * len(numbers):
        return True
    # Beside an empty margin the labels are in the second column, and one word there is enough.
    return place == 1 and _has_empty_margin(sample)


def _has_empty_margin(sample: Rows) -> bool:
    """Whether the table was typed into a spreadsheet from the second column on."""
    return not column_of(sample, 0)


def _last_leading_text_column(text: set[int], sample: Rows, width: int) -> int:
    """Where the annotations on the left end, as in a table that starts with rank, Entrez id and symbol.

    A column with only one word in it doesn't count, as it may be a column of holes.
    """
    limit = min(_LEADING_COLUMNS, width // 2)
    leading = [place for place in text if place < limit and len(set(column_of(sample, place))) > 1]
    return max(leading, default=0)


def _first_column_has_labels(header: Header, sample: Rows) -> bool:
    """It has, unless it looks like the numbers beside it, as in a matrix saved without the names of its rows."""
    names = header.names
    if names and (not names[0] or heads_labels(names[0])):
        return True
    return not are_measurements(column_of(sample, 0), sample)


def _numeric_gene_descriptions(text: set[int], names: list[str], width: int) -> list[int]:
    """The columns before the matrix that only their headings give away, such as featureCounts' Start and Length."""
    descriptions = []
    for place in range(width):
        if place in text:
            continue
        if not describes_genes(names[place]):
            break
        descriptions.append(place)
    return descriptions


def find_label_column(text: set[int], names: list[str], sample: Rows) -> int:
    """The place of the rows' labels, if there are any: the first, or the one after a margin or TreeView's numbering."""
    if 1 in text and (names[0].upper() == "GID" or _has_empty_margin(sample)):
        return 1
    return 0
