"""Tell the columns of labels and annotations from those of the matrix."""

import re
from collections.abc import Iterable
from statistics import median

from genefill.io.cells import Rows, are_mostly_values, as_number, column_of, is_number, is_value
from genefill.io.header import Header, are_measurements, heads_labels
from genefill.io.read_options import on_one_line, places_matching
from genefill.io.strays import statistic_headed
from genefill.support.errors import Refusal, unknown

describes_genes = re.compile(
    r"gweight|gorder|name|description|entrez.*|(gene|ncbi).?id|chr(om|omosome)?|start|end|stop|strand|length", re.I
).fullmatch
"""Whether a heading is that of a column that describes genes, even when it holds numbers or nothing."""

_heads_identifiers = re.compile(r"Id|ID|id|(?i:entrez.*|(gene|ncbi|probe).?id)").fullmatch
"""Whether a heading is that of identifiers, which may be whole numbers."""

_only_describes = re.compile(
    r"(.*\W)?(description|notes?|comments?|function|biotype)|chr(om|omosome)?|start|end|stop|strand", re.I
).fullmatch
"""Whether a heading is that of a column that says something of each row, and doesn't name it."""

_is_infinity = re.compile(r"\W*inf(inity)?", re.I).fullmatch
"""An infinity is a faulty number and not a word. Its column stays in the matrix, where it is refused by name."""

_numbers_rows = re.compile(r"|#|no\.?|index|rank|row|unnamed: 0|x|\.\.\.1", re.I).fullmatch
"""Whether a heading is one that pandas, R or a person gives to a column that only counts the rows."""

_EDGE_COLUMNS = 20
"""Past this many columns from a table's sides, a column that starts with a number isn't searched for text."""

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


def places_named(names: tuple[str, ...], headings: list[str]) -> set[int]:
    """Every column that has one of these names, as a message would show it."""
    wanted = [on_one_line(name) for name in names]
    shown = [on_one_line(heading) for heading in headings] if names else []
    require_columns(wanted, shown)
    return {place for place, heading in enumerate(shown) if heading in wanted}


def find_text_columns(header: Header, names: list[str], sample: Rows, pattern: str | None = None) -> set[int]:
    """The places of the labels and the annotations.

    Args:
        names: The heading of each column, which is empty if there is no header.
        sample: The first rows under the header.
        pattern: What the user says of the headings of the matrix's columns.
    """
    starts_with_a_number = {place for place, cell in enumerate(sample[0] if sample else []) if is_number(cell)}
    searched = (
        place for place in range(header.width) if _is_at_edge(place, header.width) or place not in starts_with_a_number
    )
    text = {place for place in searched if _holds_text(sample, place)}
    text.update(place for place, name in enumerate(names) if _heads_identifiers(name) and _is_whole(sample, place))
    if pattern is not None:
        return _all_but_the_picked(pattern, text, names, sample)

    if 0 in text or _first_column_has_labels(text, names, sample):
        text.add(0)
        last = _last_leading_text_column(text, sample, header.width)
        later = [place for place in range(last, header.width) if place not in text][:_EDGE_COLUMNS]
        text.update(place for place in range(last) if not _is_like_the_samples(place, later, names, sample))
    if text:
        text.update(_numeric_gene_descriptions(text, names, header.width))
    return text


def _all_but_the_picked(pattern: str, text: set[int], names: list[str], sample: Rows) -> set[int]:
    """A pattern such as * fits the labels' heading too, so it never picks a column of text."""
    if 0 not in text and _first_column_has_labels(text, names, sample):
        text = text | {0}
    picked = set(places_matching(pattern, names)) - text
    if not picked:
        raise Refusal(f"--columns {pattern!r} matches only columns of labels or text")
    return set(range(len(names))) - picked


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


def _is_whole(sample: Rows, place: int) -> bool:
    cells = column_of(sample, place)
    return bool(cells) and all(map(str.isdigit, cells))


def _is_like_the_samples(place: int, samples: list[int], names: list[str], sample: Rows) -> bool:
    """Whether a column before one of text is headed like these others, or has fractions within their range."""
    if _is_one_of_a_series(place, names):
        return True
    own = [as_number(cell) for cell in column_of(sample, place) if is_number(cell)]
    others = [as_number(cell) for other in samples for cell in column_of(sample, other) if is_number(cell)]
    if not others or all(map(float.is_integer, own)) or statistic_headed(names[place]):
        return False
    return min(others) <= median(own) <= max(others)


def _is_one_of_a_series(place: int, names: list[str]) -> bool:
    """Whether a heading differs from another only in its digits, as those of sample_1 and sample_2 do."""
    stem = _stem(names[place])
    is_numbered = stem != names[place] and any(map(str.isalpha, stem))
    return is_numbered and any(_stem(name) == stem for name in names if name != names[place])


def _stem(heading: str) -> str:
    return re.sub(r"\d+", "#", heading)


def _first_column_has_labels(text: set[int], names: list[str], sample: Rows) -> bool:
    """Whether a first column that isn't text has labels, such as times or ids, and isn't like the numbers beside it."""
    heading = names[0]
    cells = column_of(sample, 0)
    if not heading:
        return any(names) or not are_measurements(cells, sample)
    if _is_one_of_a_series(0, names) and any(map(is_number, cells)):
        return False
    labels_are_elsewhere = any(heads_labels(names[place]) for place in text)
    if heads_labels(heading) and not (labels_are_elsewhere and any(map(str.isdigit, heading))):
        return True
    if labels_are_elsewhere and not all(map(str.isdigit, cells)):
        return not are_mostly_values(cells)
    return not are_measurements(cells, sample)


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
    """The place of the rows' labels, if there are any: the column that suits best, or the first of several such."""
    headings = {name.lower() for name in names}

    def suitability(place: int) -> tuple[bool, ...]:
        cells = column_of(sample, place)
        is_filled = len(cells) > len(sample) / 2
        labels_a_map = len(headings & set(map(str.lower, cells))) > len(sample) / 2
        only_counts = _numbers_rows(names[place]) and all(map(str.isdigit, cells))
        only_describes = _only_describes(names[place]) or statistic_headed(names[place]) not in (None, "descriptions")
        is_first = place == 0 or (place == 1 and _has_empty_margin(sample))
        return is_filled, labels_a_map, not (only_counts or only_describes), is_first, bool(heads_labels(names[place]))

    return max(sorted(text), key=suitability, default=0)
