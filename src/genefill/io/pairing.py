"""Which columns of a long table name the two sides of a pair, and which has its score."""

import re
from collections.abc import Iterable, Sequence
from itertools import combinations
from typing import Any, NamedTuple

import pandas as pd

from genefill.io.cells import are_mostly_values, is_number
from genefill.io.formats.point_mutants import holds_alleles, with_alleles
from genefill.io.opening import HEAD_ROWS
from genefill.io.records import numeric_columns, with_ends_first
from genefill.support.errors import Refusal, unknown

_PAIRED_HEADINGS = (
    (r"query.*", r"(array|library|lib|target|test)([\W_].*|gene|orf|strain)?"),
    (r"(allele|mutant|mutation)s?", r"(array|library).*"),
    (r"bait.*", r"prey.*"),
    (r"(gene|orf|allele|strain|interactor|symbol)[\W_]?[1a]", r"(gene|orf|allele|strain|interactor|symbol)[\W_]?[2b]"),
)
"""What screens call the two sides of a pair."""

_heads_queries = re.compile(r"query|bait|(allele|mutant|mutation)s?$", re.IGNORECASE).match

heads_scores = re.compile(r".*(score|epsilon|ε).*|(gi|eps|interaction)([\W_].*)?|s", re.IGNORECASE).fullmatch
"""Whether a heading is one that screens give to interaction scores."""

heads_statistics = re.compile(
    r".*([pq].?val|p.?adj|fdr|fitness|deviation|variance|error).*|(.*[\W_])?([pqn]|sd|se|std|var|smf|dmf)([\W_].*)?",
    re.IGNORECASE,
).fullmatch
"""Whether a heading is that of a figure that goes with a score, such as its p-value or a mutant's fitness."""


class Pairing(NamedTuple):
    """Names of columns. A side has one, or two where a gene and its allele are given apart."""

    rows: tuple[Any, ...]
    columns: tuple[Any, ...]
    score: Any


def name_two_sides(headings: Iterable[object]) -> bool:
    """Whether these headings are those of pairs, as query and array are."""
    names = [str(heading) for heading in headings]

    def has(pattern: str) -> bool:
        return any(re.fullmatch(pattern, name, re.IGNORECASE) for name in names)

    return any(has(first) and has(second) for first, second in _PAIRED_HEADINGS)


def labels_of(records: pd.DataFrame, side: Sequence[Any]) -> pd.Series:
    """Each record's label on one side of its pair."""
    if len(side) == 1:
        return records[side[0]]
    gene, allele = side
    return with_alleles(records[gene], records[allele])


def find_pairing(records: pd.DataFrame, name: str, score: str | None) -> Pairing:
    """`score` is the column that the user asked for, if any."""
    ordered = with_ends_first(records)
    score_column = _pick_score_column(ordered, name, score)
    ends = tuple(ordered.columns[:2])
    further_text = [
        column
        for column in ordered.columns[2:]
        if column != score_column and not are_mostly_values([cell for cell in records[column][:HEAD_ROWS] if cell])
    ]
    if not further_text:
        return Pairing(ends[:1], ends[1:], score_column)

    text = records[[column for column in records.columns if column in ends or column in further_text]]
    codes = text.apply(lambda cells: pd.factorize(cells)[0])
    first, second = _ends_that_tell_records_apart(text, codes, ends)
    if _heads_queries(str(second)) and not _heads_queries(str(first)):
        first, second = second, first
    return Pairing(_side_of(first, second, text, codes), _side_of(second, first, text, codes), score_column)


def _pick_score_column(records: pd.DataFrame, name: str, asked: str | None) -> Any:
    # With no column of numbers, the third is read all the same, so that the refusal names a faulty cell.
    candidates = numeric_columns(records) or list(records.columns[2:3])
    if asked is not None:
        return column_named(asked, candidates)
    # One number is enough under such a heading. A faulty cell is then refused, and no other column is read instead.
    headed = [column for column in records.columns[2:] if _heads_only_scores(str(column))]
    scores = [column for column in headed if any(map(is_number, records[column]))]
    if len(scores) == 1:
        return scores[0]
    if len(candidates) > 1:
        listed = ", ".join(map(str, candidates))
        raise Refusal(f"{name} has numbers in the columns {listed}; name the scores with --layer (dataset.layer)")
    return candidates[0]


def _heads_only_scores(heading: str) -> bool:
    """A heading such as "GI p-value" or "score SD" is a statistic's."""
    return bool(heads_scores(heading)) and not heads_statistics(heading)


def column_named(asked: str, columns: list[Any]) -> Any:
    """The columns of a table with no header are named by their numbers."""
    for column in columns:
        if str(column) == asked:
            return column
    raise unknown("column of scores", asked, map(str, columns))


def _count_distinct(codes: pd.DataFrame, *columns: Any) -> int:
    return int((~codes.duplicated(list(columns))).sum())


def _ends_that_tell_records_apart(text: pd.DataFrame, codes: pd.DataFrame, usual: tuple[Any, ...]) -> tuple[Any, ...]:
    """The `usual` two, unless others do better: they may be a gene's id and its name, or a gene of many alleles."""
    # A column that differs in every record, such as the pair's own id, would tell them apart with any other.
    repeating = [column for column in text if _count_distinct(codes, column) < len(text) and text[column].all()]
    distinct = {ends: _count_distinct(codes, *ends) for ends in combinations(repeating, 2)}
    most = max(distinct.values(), default=0)
    lacks_a_label = not all(text[column].all() for column in usual)
    if (most <= len(text) / 2 or lacks_a_label) and _count_distinct(codes, *usual) >= most:
        return usual
    best = [ends for ends, count in distinct.items() if count == most]

    def count_shared_genes(ends: tuple[Any, ...]) -> int:
        return len(set(text[ends[0]].unique()) & set(text[ends[1]].unique()))

    return usual if usual in best else max(best, key=count_shared_genes)


def _side_of(end: Any, other_end: Any, text: pd.DataFrame, codes: pd.DataFrame) -> tuple[Any, ...]:
    """The column alone, or with the one beside it if it takes both a gene and its allele to tell the mutants apart."""
    columns = [column for column in text if column != other_end]
    place = columns.index(end)
    for neighbour in (*columns[max(place - 1, 0) : place], *columns[place + 1 : place + 2]):
        gene, allele = (neighbour, end) if holds_alleles(text[end]) else (end, neighbour)
        if not holds_alleles(text[allele]) or not text[gene].all():
            continue
        if _count_distinct(codes, gene, allele, other_end) > _count_distinct(codes, end, other_end):
            return gene, allele
    return (end,)
