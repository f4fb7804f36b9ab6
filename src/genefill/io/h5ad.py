"""AnnData's .h5ad files. They are written with layers that may not fit in memory."""

import io
import warnings
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from genefill.data.blocks import row_blocks
from genefill.io.single_cell import require_room_for_counts
from genefill.support.progress import progress

if TYPE_CHECKING:
    from anndata import AnnData

_DENSE_ARRAY_ENCODING = {"encoding-type": "array", "encoding-version": "0.2.0"}
"""The attributes that mark a dense array in AnnData's on-disk format."""


def read_h5ad(path: Path) -> AnnData:
    import anndata

    require_room_for_counts(path, _unpacked_bytes(path))
    # anndata warns of old versions of the format, and of repeated names.
    with warnings.catch_warnings(action="ignore"):
        return anndata.read_h5ad(path)


def _unpacked_bytes(path: Path) -> int:
    import h5py

    sizes = []

    def note_size(name: str, part: object) -> None:
        if isinstance(part, h5py.Dataset):
            sizes.append(part.nbytes)

    with h5py.File(path) as file:
        file.visititems(note_size)
    return sum(sizes)


def write_h5ad(path: Path, data: AnnData, layers: Mapping[str, Any]) -> None:
    """Writes `data` with more layers, which are computed and written a block of cells at a time."""
    import anndata
    import h5py

    blocks = list(row_blocks(data.shape))
    with _FileThatDefersErrors(io.FileIO(path, "w+")) as raw_file, h5py.File(raw_file, "w") as file:
        with warnings.catch_warnings(action="ignore"), anndata.settings.override(allow_write_nullable_strings=True):
            anndata.io.write_elem(file, "/", data)
        _delete_nulls(file)
        for name, matrix in layers.items():
            stored = file.require_group("layers").create_dataset(name, data.shape, np.float32)
            stored.attrs.update(_DENSE_ARRAY_ENCODING)
            for block in progress(blocks, "writing", len(blocks)):
                raw_file.raise_deferred_error()
                stored[block] = matrix[block]


def _delete_nulls(file: Any) -> None:
    """anndata 0.11.0 can't open a file that stores a None, such as an absent `raw`. It leaves them out itself."""
    nulls = []

    def note_null(name: str, part: Any) -> None:
        if part.attrs.get("encoding-type") == "null":
            nulls.append(name)

    file.visititems(note_null)
    for name in nulls:
        del file[name]


class _FileThatDefersErrors(io.RawIOBase):
    """HDF5 crashes the process once a write has failed, so it is never told. The error is kept and raised later."""

    def __init__(self, file: io.FileIO) -> None:
        self._file = file
        self._error: OSError | None = None

    def raise_deferred_error(self) -> None:
        if self._error:
            raise self._error

    def _attempt(self, call: Callable[[Any], int], argument: Any, result_if_failed: int) -> int:
        try:
            return call(argument)
        except OSError as error:
            self._error = error
            return result_if_failed

    def write(self, data: Any) -> int:
        """A raw file may take only part of what it is given, so this goes on until all is written."""
        buffer = memoryview(data).cast("B")
        written = 0
        while written < len(buffer):
            rest = buffer[written:]
            written += self._attempt(self._file.write, rest, result_if_failed=len(rest))
        return written

    def truncate(self, size: int | None = None) -> int:
        return self._attempt(self._file.truncate, size, result_if_failed=0)

    def seek(self, offset: int, whence: int = io.SEEK_SET) -> int:
        return self._file.seek(offset, whence)

    def readinto(self, buffer: Any) -> int:
        return self._file.readinto(buffer)

    def __exit__(self, *exception: object) -> None:
        self._file.close()
        self.raise_deferred_error()
