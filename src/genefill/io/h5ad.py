"""Write an AnnData with layers that may not fit in memory."""

import io
import warnings
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from genefill.data.blocks import row_blocks
from genefill.support.progress import progress

if TYPE_CHECKING:
    from anndata import AnnData


def write_h5ad(path: Path, data: "AnnData", layers: Mapping[str, Any]) -> None:
    """`data` with more layers, which are computed and written a block of cells at a time."""
    import anndata
    import h5py

    blocks = list(row_blocks(data.shape))
    with _Forgiving(io.FileIO(path, "w+")) as raw, h5py.File(raw, "w") as file:
        with warnings.catch_warnings(action="ignore"), anndata.settings.override(allow_write_nullable_strings=True):
            anndata.io.write_elem(file, "/", data)
        for name, matrix in layers.items():
            stored = file.require_group("layers").create_dataset(name, data.shape, np.float32)
            stored.attrs.update({"encoding-type": "array", "encoding-version": "0.2.0"})
            for block in progress(blocks, "writing", len(blocks)):
                raw.check()
                stored[block] = matrix[block]


class _Forgiving(io.RawIOBase):
    """HDF5 crashes the process once a write has failed, so it is never told: `check` raises the error instead."""

    def __init__(self, file: io.FileIO) -> None:
        self._file = file
        self._error: OSError | None = None

    def check(self) -> None:
        if self._error:
            raise self._error

    def _tried(self, call: Callable[[Any], int], argument: Any, instead: int) -> int:
        try:
            return call(argument)
        except OSError as error:
            self._error = error
            return instead

    def write(self, data: Any) -> int:
        whole = left = memoryview(data).cast("B")
        while left:
            left = left[self._tried(self._file.write, left, len(left)) :]
        return len(whole)

    def truncate(self, size: int | None = None) -> int:
        return self._tried(self._file.truncate, size, 0)

    def seek(self, offset: int, whence: int = 0) -> int:
        return self._file.seek(offset, whence)

    def readinto(self, buffer: Any) -> int:
        return self._file.readinto(buffer)

    def __exit__(self, *exception: object) -> None:
        self._file.close()
        self.check()
