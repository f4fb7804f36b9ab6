"""Long tables: a row for each pair of genes, with its score."""

import re
from dataclasses import replace

import numpy as np
import pandas as pd

from genefill.io.cells import Numerals, Rows, are_mostly_values, count_values, is_comment, is_number, is_value
from genefill.io.opening import MOST_CELLS
from genefill.io.pairing import Pairing, find_pairing, heads_scores, heads_statistics, labels_of, name_two_sides
from genefill.io.records import ends_of, numbers_in
from genefill.io.table import Table
from genefill.support.errors import Refusal

_WIDEST_LONG_TABLE = 20
"""A table with more columns than this is taken for a matrix, unless its headings are clearly those of pairs."""

_HEADER_ROWS = 5
"""A heading that names scores is looked for in this many rows, which leaves room for a title."""

_names_scores = re.compile(r".*(score|epsilon|p.?val).*|[psε]|gi|fdr", re.I).fullmatch
"""Whether a heading is one that screens give to interaction scores or their p-values, and hardly ever to a sample."""


def is_long(head: Rows) -> bool:
    """Whether a table's first rows are pairs with their scores, and not a matrix with two columns of labels."""
    rows = [row for row in head if sum(map(bool, row)) > 1 and not is_comment(row[0])]
    records = [row for row in rows if len(row) > 2 and any(map(is_value, row))]
    if len(records) < 2:
        return False
    headings = [cell for row in rows[:_HEADER_ROWS] if row not in records for cell in row]
    if name_two_sides(headings) and any(map(heads_scores, headings)) and _has_two_columns_of_text(records):
        return True
    if max(map(len, records)) > _WIDEST_LONG_TABLE:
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
    return _are_pairs_with_several_scores(first_labels, second_labels, headings)


def _has_two_columns_of_text(records: Rows) -> bool:
    """A map has one, even where its genes are called gene1 and gene2."""
    return all(sum(map(bool, row)) - count_values(row) >= 2 for row in records[-2:])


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
    if name_two_sides(headings) and any(map(heads_statistics, headings)):
        return True
    has_score_heading = any(map(_names_scores, headings))
    # Equal columns are no such sign: a matrix repeats a gene's ORF where the gene has no name.
    share_genes = first != second and not set(first).isdisjoint(second)
    if share_genes:
        return has_score_heading or _repeat(first) or _repeat(second)
    return has_score_heading and _repeat(first)


def from_long(records: pd.DataFrame, name: str, numerals: Numerals, score: str | None = None) -> Table:
    """A symmetric map, or a matrix of queries × library genes. `score` names the column to read, if it is given."""
    pairing = find_pairing(records, name, score)
    table = table_of_pairs(records, pairing, name, numerals, may_fold=True)
    if name_two_sides(records.columns) and heads_scores(str(pairing.score)):
        table = replace(table, kind="interactions")
    has_further_columns = records.shape[1] > len(pairing)
    if has_further_columns and isinstance(pairing.score, str):
        rows, columns = (" with ".join(map(repr, side)) for side in table.ends)
        table = replace(table, notes=(f"the pairs are {rows} × {columns}, and their scores are {pairing.score!r}",))
    return table


def table_of_pairs(records: pd.DataFrame, pairing: Pairing, name: str, numerals: Numerals, may_fold: bool) -> Table:
    """If it `may_fold`, pairs that are mostly of the same genes become a symmetric map.

    The table keeps `records` to write them back, and their column of scores is turned into numbers in place.
    """
    pairs = pd.DataFrame({"row": labels_of(records, pairing.rows), "column": labels_of(records, pairing.columns)})
    pairs["score"] = records[pairing.score]
    decimal = "," if pairs["score"].str.contains(r",\d*(?:[eE].*)?$").any() else "."
    pairs["score"] = numbers_in(pairs, "score", name, numerals)
    measured = _measured_pairs(pairs, name)

    rows = pd.Index(pairs["row"].unique(), object)
    columns = pd.Index(pairs["column"].unique(), object)
    symmetric = may_fold and _share_most_genes(rows, columns) and not _are_reciprocal_crosses(measured)
    if symmetric:
        rows = columns = rows.union(columns, sort=False)
    frame = _as_matrix(measured, rows, columns, name)

    records[pairing.score] = pairs["score"]
    ends = pairing.rows, pairing.columns
    return Table(frame, decimal=decimal, pairs=records, ends=ends, score=pairing.score, symmetric=symmetric)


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
