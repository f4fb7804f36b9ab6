"""Long tables: a row for each pair of genes, with its score."""

import re

import numpy as np
import pandas as pd

from genefill.io.cells import Numerals, is_number, is_value
from genefill.io.records import ends_of, numbers_in, numeric_columns, with_ends_first
from genefill.io.sheet import MOST_CELLS, Rows
from genefill.io.table import Table
from genefill.support.errors import Refusal, unknown

WIDEST = 20
_SCORE = re.compile(r".*(score|epsilon|p.?val).*|[ps]", re.I)


def is_long(head: Rows) -> bool:
    """Two columns of labels, and either one of numbers or the same genes again and again in both."""
    rows = [row for row in head if sum(map(bool, row)) > 1 and not row[0].startswith("#")]
    scored = [row for row in rows if len(row) > 2 and any(map(is_value, row))]
    if len(scored) < 2 or max(map(len, scored)) > WIDEST:
        return False
    ends = ends_of(scored)
    scored = [row for row in scored if len(row) > max(ends)]
    first, second = ([row[end] for row in scored] for end in ends)
    counted = int(min(ends) > 0 and all(row[0].isdigit() for row in scored))
    numbers = max(
        sum(is_value(cell) for at, cell in enumerate(row) if at >= counted and at not in ends) for row in scored
    )
    repeats = [len(set(labels)) <= len(scored) / 2 for labels in (first, second)]
    if 2 * sum(map(is_value, second)) > len(second):  # identifiers, times or doses
        recurs = len(set(second)) < len(second) or all(map(str.isdigit, second))
        return numbers == 1 and repeats[0] and recurs and not any(is_number(c) and not c.isdigit() for c in first)
    scores_named = any(_SCORE.fullmatch(cell) for row in rows[:5] if row not in scored for cell in row)
    shared = not set(first).isdisjoint(second) and first != second
    return numbers == 1 or (
        numbers > 1 and (any(repeats) or scores_named) and (shared or (repeats[0] and scores_named))
    )


def from_long(given: pd.DataFrame, name: str, numerals: Numerals, score: str | None = None) -> Table:
    """One map if both columns name the same genes, and most pairs have one score; else query × library."""
    records = with_ends_first(given)
    candidates = numeric_columns(records) or list(records.columns[2:3])
    if score is not None and score not in candidates:
        raise unknown("column of scores", score, map(str, candidates))
    if score is None and len(candidates) > 1:
        listed = ", ".join(map(str, candidates))
        raise Refusal(f"{name} has numbers in the columns {listed}; name the scores with --layer (dataset.layer)")
    column = score or candidates[0]
    scores = numbers_in(records, column, name, numerals)
    pairs = pd.DataFrame({"a": records.iloc[:, 0], "b": records.iloc[:, 1], "score": scores})
    if (unnamed := (pairs.a == "") | (pairs.b == "")).any():
        raise Refusal(f"{name}: record {unnamed.argmax() + 1} lacks one of its two labels")
    measured = pairs.dropna().drop_duplicates()
    if (twice := measured.duplicated(["a", "b"])).any():
        a, b, _ = measured[twice].iloc[0]
        raise Refusal(f"{name} gives the pair {a}, {b} twice with different scores; keep one or average them")

    rows, columns = pd.Index(pairs.a.unique(), object), pd.Index(pairs.b.unique(), object)
    genes = rows.union(columns, sort=False)
    shared = len(rows) + len(columns) - len(genes)
    crossed = measured.merge(measured, left_on=["a", "b"], right_on=["b", "a"])
    agree = 2 * len(crossed) <= len(measured) or crossed.score_x.equals(crossed.score_y)
    symmetric = agree and shared >= max(len(genes) / 2 - 1, 1)
    if symmetric:
        rows = columns = genes
    if len(rows) * len(columns) > MOST_CELLS:
        raise Refusal(f"{name} spans {len(rows):,} × {len(columns):,} pairs, past the limit of {MOST_CELLS:,}")
    values = np.full((len(rows), len(columns)), np.nan)
    values[rows.get_indexer(measured.a), columns.get_indexer(measured.b)] = measured.score
    decimal = "," if records[column].str.contains(",").any() else "."
    given[column] = scores
    frame, ends = pd.DataFrame(values, rows, columns), tuple(records.columns[:2])
    return Table(frame, decimal=decimal, pairs=given, ends=ends, score=column, symmetric=symmetric)
