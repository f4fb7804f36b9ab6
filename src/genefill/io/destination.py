"""Where a completed matrix goes: checked before the solve, and written whole or not at all."""

import os
import tempfile
from collections.abc import Callable, Iterable, Mapping
from contextlib import ExitStack
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Self

import numpy as np

from genefill.data.dataset import Dataset
from genefill.io import writing
from genefill.io.completed import Completed
from genefill.io.h5ad import write_h5ad
from genefill.io.results import atomically
from genefill.io.sheet import WORKBOOKS, suffix_of
from genefill.support.errors import Refusal
from genefill.support.resources import require_disk, require_memory

TEXT = {".csv": ",", ".tsv": "\t", ".txt": "\t", ".tab": "\t"}
WRITABLE = (*TEXT, ".xlsx", ".parquet", ".npy", ".h5ad")
Writers = dict[Path, Callable[[Path], None]]


@dataclass(frozen=True)
class Destination:
    path: Path

    @classmethod
    def of(cls, asked: Path | None, source: Path, dataset: Dataset) -> Self:
        """By default NAME.filled.EXT beside the source, in its format or the nearest."""
        suffix = suffix_of(source)
        if suffix not in WRITABLE:
            is_sparse = dataset.kind == "counts" and not hasattr(dataset.source, "frame")
            suffix = ".h5ad" if is_sparse else ".xlsx" if suffix in WORKBOOKS else ".tsv"
        suffix += ".gz" * (suffix in TEXT and source.suffix == ".gz")
        if asked is None:
            return cls(source.resolve().with_name(f"{_parts(source.resolve())[0]}.filled{suffix}"))
        path = asked.expanduser()
        path = path if path.suffix or path.is_dir() else path.with_name(path.name + suffix)
        if suffix_of(path) not in (WRITABLE if suffix_of(path) == path.suffix.lower() else TEXT) or path.is_dir():
            raise Refusal(f"can't write {path}: name a file that ends in one of {', '.join(WRITABLE)}")
        return cls(path)

    @property
    def suffix(self) -> str:
        return suffix_of(self.path)

    def paths(self, parts: Iterable[str]) -> dict[str, Path]:
        """A file for each part, unless the format has sheets or layers."""
        stem, suffixes = _parts(self.path)
        beside = [] if self.suffix in (".xlsx", ".h5ad") else [part for part in parts if part != "filled"]
        return {"filled": self.path} | {part: self.path.with_name(f"{stem}.{part}{suffixes}") for part in beside}

    def check_room(self, dataset: Dataset, genes: int, matrices: int) -> None:
        entries, counts = dataset.shape[0] * genes, dataset.kind == "counts"
        fewer = "keep fewer genes with --genes" if counts else "split the matrix"
        if self.suffix != ".h5ad":
            require_memory(
                (800 if self.suffix == ".xlsx" else 40) * entries, f"a {self.suffix} result", f"write .h5ad, or {fewer}"
            )
        rows, columns = (genes, dataset.shape[0]) if dataset.transposed else (dataset.shape[0], genes)
        if getattr(dataset.source, "pairs", None) is not None:
            rows, columns = entries // (1 + dataset.symmetric), 0
        columns += len(getattr(dataset.source, "beside", [0]))
        if self.suffix == ".xlsx" and (rows > writing.WORKSHEET_ROWS or columns > writing.WORKSHEET_COLUMNS):
            raise Refusal(f"{rows:,} rows × {columns:,} columns don't fit on a worksheet; write .tsv instead")
        each = 4 if counts and self.suffix == ".h5ad" else 8
        own = 8 * dataset.values.nnz if counts else 0
        require_disk(each * entries * matrices + own, self.path.parent, f"write elsewhere, or {fewer}")

    def writers(self, completed: Completed) -> Writers:
        if self.suffix == ".h5ad":
            return {self.path: lambda path: write_h5ad(path, *completed.annotated())}
        table, matrices = completed.table, completed.matrices()
        if self.suffix == ".xlsx":
            return {self.path: lambda path: writing.write_workbook(path, table, matrices)}

        def write(values: np.ndarray, path: Path) -> None:
            if self.suffix == ".npy":
                with path.open("wb") as file:
                    single = values.dtype.kind == "f" and set(table.frame.dtypes) == {np.dtype(np.float32)}
                    np.save(file, values.astype(np.float32) if single else values)
            elif self.suffix == ".parquet":
                writing.write_parquet(path, table, values)
            else:
                keeps = table.separator == ";" and self.suffix in (".csv", ".txt")
                writing.write_text(path, table, values, ";" if keeps else TEXT[self.suffix])

        return {path: partial(write, matrices[part]) for part, path in self.paths(matrices).items()}


def check_writable(paths: list[Path], inputs: Iterable[Path], force: bool) -> None:
    inputs = [path for path in inputs if path.exists()]
    if len({path.resolve() for path in paths}) < len(paths):
        raise Refusal("two of the outputs have one name; give the candidates another")
    for path in paths:
        if path.exists() and any(path.samefile(given) for given in inputs):
            raise Refusal(f"{path} is an input, and is never written over; name another output")
        if path.exists() and not (force and path.is_file()):
            raise Refusal(f"{path} exists; name another output{', or replace it with --force' * path.is_file()}")
        try:
            tempfile.TemporaryFile(dir=path.resolve().parent).close()
        except OSError as error:
            raise Refusal(f"can't write {path}: {error.strerror}") from None


def write_all(writers: Mapping[Path, Callable[[Path], None]]) -> None:
    """No file gets its name until every one is written."""
    with ExitStack() as renames:
        for path, write in writers.items():
            try:
                write(renames.enter_context(atomically(path)))
            except Exception as error:
                cause: BaseException | None = error  # writers wrap a full disk in errors of their own
                while cause and not isinstance(cause, OSError):
                    cause = cause.__context__
                if not isinstance(cause, OSError):
                    raise
                raise Refusal(f"can't write {path}: {os.strerror(cause.errno) if cause.errno else cause}") from None


def _parts(path: Path) -> tuple[str, str]:
    """The stem, and the suffix with any of compression."""
    length = len(suffix_of(path)) + len(path.suffix) * (path.suffix.lower() != suffix_of(path))
    return path.name[: len(path.name) - length], path.name[len(path.name) - length :]
