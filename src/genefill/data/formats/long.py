"""Long tables: a row for each pair of genes, with its score."""

import numpy as np
import pandas as pd

from genefill.data.formats.cells import Numerals, is_number, is_value
from genefill.data.formats.records import numbers_in, numeric_columns
from genefill.data.formats.sheet import MOST_CELLS, Rows
from genefill.data.formats.table import Table
from genefill.errors import Refusal, unknown

WIDEST = 20


def is_long(head: Rows) -> bool:
    """Two columns of labels, and either one of numbers or labels that come again and again."""
    rows = [row for row in head if len(row) > 1 and row[0] and row[1] and not row[0].startswith("#")]
    scored = [row for row in rows if any(map(is_value, row[2:]))]
    if not scored or max(map(len, scored)) > WIDEST:
        return False
    first, second = zip(*(row[:2] for row in scored), strict=True)
    if any(is_number(cell) and not cell.isdigit() for cell in second):
        return False
    repeats = min(len(set(first)), len(set(second))) <= len(scored) / 2
    single = max(sum(map(is_value, row[2:])) for row in scored) == 1
    if all(map(is_value, second)):  # numbers as identifiers
        return single and all(map(str.isdigit, first)) and repeats and len(set(first)) < len(first)
    shared = not set(first).isdisjoint(second)
    return single or (repeats and (shared or len(set(first)) <= len(scored) / 2))


def from_long(records: pd.DataFrame, name: str, numerals: Numerals, score: str | None = None) -> Table:
    """Symmetric if both columns name the same genes and no pair has two scores; else query × library."""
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
    mirrored = pd.concat([measured, measured.rename(columns={"a": "b", "b": "a"})]).drop_duplicates()
    if shared >= max(len(genes) / 2 - 1, 1) and not mirrored.duplicated(["a", "b"]).any():
        measured, rows, columns = mirrored, genes, genes
    if len(rows) * len(columns) > MOST_CELLS:
        raise Refusal(f"{name} spans {len(rows):,} × {len(columns):,} pairs, past the limit of {MOST_CELLS:,}")
    values = np.full((len(rows), len(columns)), np.nan)
    values[rows.get_indexer(measured.a), columns.get_indexer(measured.b)] = measured.score
    decimal = "," if records[column].str.contains(",").any() else "."
    records[column] = scores
    return Table(pd.DataFrame(values, rows, columns), decimal=decimal, pairs=records, score=column)
