"""Write a file whole or not at all, and write tables of results."""

import os
import secrets
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import pandas as pd
import pyarrow as pa
from pyarrow import csv as arrow_csv


@contextmanager
def atomically(path: Path) -> Iterator[Path]:
    """Gives a hidden name beside `path` to write to. It becomes `path` only if the block ends well."""
    partial = path.resolve().with_name(f".{secrets.token_hex(4)}.{path.name[-100:]}")
    try:
        yield partial
        os.replace(partial, path.resolve())  # noqa: PTH105
    finally:
        partial.unlink(missing_ok=True)


def write_table(table: pd.DataFrame, path: Path) -> None:
    """A table of results as CSV. A label that a spreadsheet would run as a formula gets an apostrophe."""
    table = table if isinstance(table.index, pd.RangeIndex) else table.reset_index()
    columns = [
        pa.array(column.to_numpy()) if column.dtype.kind in "biuf" else _inert(column) for _, column in table.items()
    ]
    separator = "\t" if path.suffix in (".tsv", ".txt") else ","
    arrow_table = pa.table(columns, _inert(table.columns).to_pylist())
    arrow_csv.write_csv(arrow_table, path, arrow_csv.WriteOptions(delimiter=separator))


def _inert(labels: pd.Series | pd.Index) -> pa.Array:
    codes, distinct = pd.factorize(labels)
    texts = [f"'{text}" if text.startswith(tuple("=+-@\t\r")) else text for text in map(str, distinct)]
    return pa.array([*texts, ""], pa.string()).take(codes % (len(texts) + 1))
