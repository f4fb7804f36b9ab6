"""Checksums of data by content, whatever file it was read from."""

import dataclasses
import hashlib
import pickle
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse


def checksum(*values: Any) -> str:
    """The SHA-256 of arrays, tables, scalars and any nesting of them."""
    digest = hashlib.sha256()
    for piece in _pieces(values):
        # Each piece's length goes first, so that "ab", "c" and "a", "bc" differ.
        digest.update(len(piece).to_bytes(8, "little"))
        digest.update(piece)
    return digest.hexdigest()


def file_checksum(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def _pieces(value: Any) -> Iterator[bytes | memoryview]:
    """A value as runs of bytes that depend only on its contents. Stored runs hold checksums, so these can't change."""
    if value is None or isinstance(value, str | int | float | Path):
        yield repr(value).encode()
    elif isinstance(value, bytes):
        yield value
    elif isinstance(value, np.ndarray) and value.dtype != object:
        yield f"{value.dtype}{value.shape}".encode()
        flat = np.ascontiguousarray(value).reshape(-1)
        yield flat.view(np.uint8).data
    elif isinstance(value, pd.Index | np.ndarray):
        yield repr(value.tolist()).encode()
    elif isinstance(value, pd.Series | pd.DataFrame):
        yield from _pieces([value.axes, value.to_numpy()])
    elif sparse.issparse(value):
        yield from _pieces(_canonical_parts(value))
    elif dataclasses.is_dataclass(value):
        contents = [field.name for field in dataclasses.fields(value) if field.compare]
        yield from _pieces({name: getattr(value, name) for name in contents})
    elif isinstance(value, Mapping):
        yield from _pieces(sorted(value.items(), key=lambda item: repr(item[0])))
    elif isinstance(value, set | frozenset):
        yield from _pieces(sorted(value, key=repr))
    elif isinstance(value, list | tuple):
        yield f"{len(value)} items".encode()
        for item in value:
            yield from _pieces(item)
    else:
        yield pickle.dumps(value)


def _canonical_parts(matrix: Any) -> list[Any]:
    """A sparse matrix's shape and arrays, whatever its format, the order of its entries and the type of its indices."""
    compressed = matrix.tocsr()
    if not compressed.has_sorted_indices:
        compressed = compressed.sorted_indices()
    shape = [int(side) for side in compressed.shape]
    row_starts = compressed.indptr.astype(np.int64)
    columns = compressed.indices.astype(np.int32, copy=False)
    return [shape, row_starts, columns, compressed.data]
