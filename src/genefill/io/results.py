"""Write a file whole or not at all, and write tables of results."""

import secrets
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
from pyarrow import csv as arrow_csv

from genefill.io.table import NUMERIC_KINDS

_KEPT_NAME_LENGTH = 100
"""A temporary name keeps this much of the end of the true one: all its suffixes, within the limit on a file's name."""

_FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r")
"""A spreadsheet may run a cell of a CSV file as a formula if it starts with one of these."""


@contextmanager
def atomically(path: Path) -> Iterator[Path]:
    """Gives a hidden name beside `path` to write to. It becomes `path` only if the block ends well."""
    temporary = path.resolve().with_name(f".{secrets.token_hex(4)}.{path.name[-_KEPT_NAME_LENGTH:]}")
    try:
        yield temporary
        temporary.replace(path.resolve())
    finally:
        temporary.unlink(missing_ok=True)


def write_table(table: pd.DataFrame, path: Path) -> None:
    """A table of results as CSV or TSV. A label that a spreadsheet would run as a formula gets an apostrophe."""
    if not isinstance(table.index, pd.RangeIndex):
        table = table.reset_index()
    columns = [_as_arrow(column) for _, column in table.items()]
    headings = _as_safe_text(table.columns).to_pylist()
    separator = "\t" if path.suffix in (".tsv", ".txt") else ","
    arrow_csv.write_csv(pa.table(columns, headings), path, arrow_csv.WriteOptions(delimiter=separator))


def _as_arrow(column: pd.Series) -> pa.Array:
    if column.dtype.kind in NUMERIC_KINDS:
        return pa.array(column.to_numpy())
    return _as_safe_text(column)


def _as_safe_text(labels: pd.Series | pd.Index) -> pa.Array:
    """Labels as text that is no formula, with missing ones empty. Each distinct label is handled once."""
    codes, distinct = pd.factorize(labels)
    texts = [f"'{text}" if text.startswith(_FORMULA_STARTS) else text for text in map(str, distinct)]
    # pandas gives a missing label the code -1, which is pointed at an empty text after the others.
    codes = np.where(codes < 0, len(texts), codes)
    return pa.array([*texts, ""], pa.string()).take(codes)
