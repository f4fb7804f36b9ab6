"""Long tables: a row for each pair of genes, with its score."""

import re
from typing import Any

import numpy as np
import pandas as pd

from genefill.io.cells import Numerals, Rows, are_mostly_values, count_values, is_comment, is_number, is_value
from genefill.io.opening import MOST_CELLS
from genefill.io.records import ends_of, numbers_in, numeric_columns, with_ends_first
from genefill.io.table import Table
from genefill.support.errors import Refusal, unknown

_WIDEST_LONG_TABLE = 20
"""A table with more columns than this is taken for a matrix, whatever its labels."""

_HEADER_ROWS = 5
"""A heading that names scores is looked for in this many rows, which leaves room for a title."""

_names_scores = re.compile(r".*(score|epsilon|p.?val).*|[ps]", re.I).fullmatch
"""Whether a heading is one that screens give to interaction scores or their p-values."""


def is_long(head: Rows) -> bool:
    """Whether a table's first rows are pairs with their scores, and not a matrix with two columns of labels."""
    rows = [row for row in head if sum(map(bool, row)) > 1 and not is_comment(row[0])]
    records = [row for row in rows if len(row) > 2 and any(map(is_value, row))]
    if len(records) < 2 or max(map(len, records)) > _WIDEST_LONG_TABLE:
        return False

    ends = ends_of(records)
    records = [row for row in records if len(row) > max(ends)]
    first_labels = [row[ends[0]] for row in records]
    second_labels = [row[ends[1]] for row in records]
    score_columns = _count_score_columns(records, ends)

    if are_mostly_values(second_labels):
        return score_columns == 1 and _are_pairs_with_numeric_labels(first_labels, second_labels)
    if score_columns <= 1:
        return score_columns == 1
    headings = [cell for row in rows[:_HEADER_ROWS] if row not in records for cell in row]
    return _are_pairs_with_several_scores(first_labels, second_labels, headings)


def _count_score_columns(records: Rows, ends: tuple[int, int]) -> int:
    """The most values that a record has besides its two labels, and besides the number that pandas or R gave it."""
    other_places = set(range(max(map(len, records)))) - set(ends)
    if all(row[0].isdigit() for row in records):
        other_places.discard(0)
    return max(count_values(cell for place, cell in enumerate(row) if place in other_places) for row in records)


def _repeat(labels: list[str]) -> bool:
    """Whether labels come twice each or more, on average. A matrix gives each once."""
    return len(set(labels)) <= len(labels) / 2


def _are_pairs_with_numeric_labels(first: list[str], second: list[str]) -> bool:
    """Tells a table of gene, time and value, or of two Entrez ids and a score, from a matrix of two columns."""
    first_has_measurements = any(is_number(label) and not label.isdigit() for label in first)
    if first_has_measurements or not _repeat(first):
        return False
    times_recur = len(set(second)) < len(second)
    return times_recur or all(map(str.isdigit, second))


def _are_pairs_with_several_scores(first: list[str], second: list[str], headings: list[str]) -> bool:
    """Tells a screen's table of query, array, score and p-value from a matrix with both ORFs and names as labels.

    There are three signs of pairs: genes that are in both columns, labels that repeat, and a heading that names
    scores. It takes two of them.
    """
    has_score_heading = any(map(_names_scores, headings))
    # Equal columns are no such sign: a matrix repeats a gene's ORF where the gene has no name.
    share_genes = first != second and not set(first).isdisjoint(second)
    if share_genes:
        return has_score_heading or _repeat(first) or _repeat(second)
    return has_score_heading and _repeat(first)


def from_long(records: pd.DataFrame, name: str, numerals: Numerals, score: str | None = None) -> Table:
    """A symmetric map, or a matrix of queries × library genes. `score` names the column to read, if several could be.

    The table keeps `records` to write them back, and their column of scores is turned into numbers in place.
    """
    ordered = with_ends_first(records)
    score_column = _pick_score_column(ordered, name, score)
    scores = numbers_in(ordered, score_column, name, numerals)
    pairs = pd.DataFrame({"row": ordered.iloc[:, 0], "column": ordered.iloc[:, 1], "score": scores})
    measured = _measured_pairs(pairs, name)

    rows = pd.Index(pairs["row"].unique(), object)
    columns = pd.Index(pairs["column"].unique(), object)
    symmetric = _share_most_genes(rows, columns) and not _are_reciprocal_crosses(measured)
    if symmetric:
        rows = columns = rows.union(columns, sort=False)
    frame = _as_matrix(measured, rows, columns, name)

    decimal = "," if ordered[score_column].str.contains(",").any() else "."
    records[score_column] = scores
    ends = tuple(ordered.columns[:2])
    return Table(frame, decimal=decimal, pairs=records, ends=ends, score=score_column, symmetric=symmetric)


def _pick_score_column(records: pd.DataFrame, name: str, asked: str | None) -> Any:
    # With no column of numbers, the third is read all the same, so that the refusal names a faulty cell.
    candidates = numeric_columns(records) or list(records.columns[2:3])
    if asked is not None and asked not in candidates:
        raise unknown("column of scores", asked, map(str, candidates))
    if asked is None and len(candidates) > 1:
        listed = ", ".join(map(str, candidates))
        raise Refusal(f"{name} has numbers in the columns {listed}; name the scores with --layer (dataset.layer)")
    return asked or candidates[0]


def _measured_pairs(pairs: pd.DataFrame, name: str) -> pd.DataFrame:
    """Each pair that has a score, once. A record that lacks a label or contradicts another is refused."""
    unlabelled = (pairs["row"] == "") | (pairs["column"] == "")
    if unlabelled.any():
        raise Refusal(f"{name}: record {unlabelled.argmax() + 1} lacks one of its two labels")
    measured = pairs.dropna().drop_duplicates()
    repeated = measured.duplicated(["row", "column"])
    if repeated.any():
        row, column, _ = measured[repeated].iloc[0]
        raise Refusal(f"{name} gives the pair {row}, {column} twice with different scores; keep one or average them")
    return measured


def _share_most_genes(rows: pd.Index, columns: pd.Index) -> bool:
    """Whether about half of all genes are on both axes. A list of a map's upper triangle has two that aren't."""
    shared = rows.isin(columns).sum()
    genes = len(rows) + len(columns) - shared
    return bool(shared >= max(genes / 2 - 1, 1))


def _are_reciprocal_crosses(measured: pd.DataFrame) -> bool:
    """Whether most pairs were measured both ways round, with scores that differ. Each is then an entry of its own."""
    both_ways = measured.merge(
        measured, left_on=["row", "column"], right_on=["column", "row"], suffixes=("", "_reversed")
    )
    return len(both_ways) > len(measured) / 2 and not both_ways["score"].equals(both_ways["score_reversed"])


def _as_matrix(measured: pd.DataFrame, rows: pd.Index, columns: pd.Index, name: str) -> pd.DataFrame:
    if len(rows) * len(columns) > MOST_CELLS:
        raise Refusal(f"{name} spans {len(rows):,} × {len(columns):,} pairs, past the limit of {MOST_CELLS:,}")
    values = np.full((len(rows), len(columns)), np.nan)
    values[rows.get_indexer(measured["row"]), columns.get_indexer(measured["column"])] = measured["score"]
    return pd.DataFrame(values, rows, columns)
