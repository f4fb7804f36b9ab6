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
        digest.update(len(piece).to_bytes(8, "little"))
        digest.update(piece)
    return digest.hexdigest()


def file_checksum(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def _pieces(value: Any) -> Iterator[bytes | memoryview]:
    if value is None or isinstance(value, str | int | float | Path):
        yield repr(value).encode()
    elif isinstance(value, bytes):
        yield value
    elif isinstance(value, np.ndarray) and value.dtype != object:
        yield f"{value.dtype}{value.shape}".encode()
        yield np.ascontiguousarray(value).reshape(-1).view(np.uint8).data
    elif isinstance(value, pd.Index | np.ndarray):
        yield repr(value.tolist()).encode()
    elif isinstance(value, pd.Series | pd.DataFrame):
        yield from _pieces([value.axes, value.to_numpy()])
    elif sparse.issparse(value):
        rows = value.tocsr()
        rows = rows if rows.has_sorted_indices else rows.sorted_indices()
        positions = rows.indptr.astype(np.int64), rows.indices.astype(np.int32, copy=False)
        yield from _pieces([[int(side) for side in rows.shape], *positions, rows.data])
    elif dataclasses.is_dataclass(value):
        yield from _pieces({field.name: getattr(value, field.name) for field in dataclasses.fields(value)})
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
