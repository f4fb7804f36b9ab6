"""Where a completed matrix goes: checked before the solve, and written whole or not at all."""

import glob
import os
import shutil
import tempfile
from collections.abc import Callable, Iterable, Mapping
from contextlib import ExitStack
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Self

import numpy as np

from genefill.io import conversion, trees, writing
from genefill.io.completed import Completed, draw_names
from genefill.io.conversion import GENES_IN_ROWS, Converted
from genefill.io.formats.geo import SOFT_SUFFIX
from genefill.io.formats.treeview import CDT, PCL
from genefill.io.h5ad import write_h5ad
from genefill.io.inputs import Input
from genefill.io.opening import suffix_of
from genefill.io.output_columns import hole_mark
from genefill.io.output_room import require_room_for_result
from genefill.io.pass_through import with_all_features
from genefill.io.results import atomically
from genefill.io.table import Table
from genefill.io.to_anndata import to_anndata
from genefill.io.workbook import WORKBOOKS
from genefill.io.workbook_writing import write_workbook
from genefill.support.display import listed
from genefill.support.errors import Refusal

Writers = dict[Path, Callable[[Path], None]]
"""For each file, a function that writes it at the path that it is given."""

SEPARATORS = {".csv": ",", ".tsv": "\t", ".txt": "\t", ".tab": "\t"}
"""The formats of plain text, by their suffix."""
TEXT = (*SEPARATORS, *GENES_IN_ROWS, SOFT_SUFFIX)
"""With the known formats that have a suffix of their own, all of which have tabs. These may be compressed."""
WRITABLE = (*TEXT, ".xlsx", ".parquet", ".npy", ".h5ad")
WITH_PARTS_INSIDE = (".xlsx", ".h5ad")
"""These hold the mask and the interval as sheets or layers. The others need a file for each."""


@dataclass(frozen=True)
class Destination:
    """Where to write, and in which layout.

    Attributes:
        input_path: The file that was read. A .cdt has its trees beside it.
        own_format: Whether the output is in the input's known format, with all its rows and columns in place.
    """

    path: Path
    input_path: Path | None = None
    own_format: bool = False

    @classmethod
    def of(cls, asked: Path | None, input_path: Path, source: Input) -> Self:
        """By default NAME.filled.EXT beside the input, in its format or the nearest."""
        suffix = _nearest_format(input_path, source)
        if asked is None:
            stem, _ = _split_name(input_path.resolve())
            asked = input_path.resolve().with_name(f"{stem}.filled{suffix}")

        path = asked.expanduser()
        if not path.suffix and not path.is_dir():
            path = path.with_name(path.name + suffix)
        formats = TEXT if _is_compressed(path) else WRITABLE
        if suffix_of(path) not in formats or path.is_dir():
            raise Refusal(f"can't write {path}: name a file that ends in one of {', '.join(WRITABLE)}")
        own_format = _is_own_format(suffix_of(path), input_path, source.table)
        if suffix_of(path) == SOFT_SUFFIX and not own_format:
            raise Refusal(f"can't write {path}: only a GEO dataset has the lines that SOFT needs; write .tsv or .gct")
        return cls(path, input_path, own_format)

    @property
    def suffix(self) -> str:
        return suffix_of(self.path)

    def paths(self, intervals: bool, draws: int = 0) -> dict[str, Path]:
        """The file for each of `Completed.matrices`."""
        paths = {"filled": self.path}
        if self.suffix in WITH_PARTS_INSIDE:
            return paths
        stem, suffixes = _split_name(self.path)
        parts = ["imputed", "lower", "upper"] if intervals else ["imputed"]
        for part in [*parts, *draw_names(draws)]:
            paths[part] = self.path.with_name(f"{stem}.{part}{suffixes}")
        return paths

    def files(self, intervals: bool, draws: int = 0) -> list[Path]:
        """Every file that will be written."""
        return [*self.paths(intervals, draws).values(), *self._tree_paths().values()]

    def beside(self, name: str) -> Path:
        """For another result of the same fit: "edges.csv" beside out.tsv is out.edges.csv."""
        return _with_suffix(self.path, f".{name}")

    def _tree_paths(self) -> dict[str, Path]:
        """By suffix: both trees of a new .cdt, or those that the input has if it is one already."""
        if self.suffix != CDT:
            return {}
        suffixes = self._input_trees() if self.own_format else trees.LEAVES
        return {suffix: _with_suffix(self.path, suffix) for suffix in suffixes}

    def _input_trees(self) -> dict[str, Path]:
        if self.input_path is None:
            return {}
        found = {}
        for suffix in trees.LEAVES:
            # Cluster's first versions name their files in capitals.
            for path in (_with_suffix(self.input_path, suffix.upper()), _with_suffix(self.input_path, suffix)):
                if path.is_file():
                    found[suffix] = path
        return found

    def with_note_on_losses(self, source: Input) -> Input:
        """The input, with a note if this format has no place for some of its annotations."""
        table = source.table
        if table is None or not self._makes_plain(table):
            return source
        lost = conversion.left_out_of_plain_table(table, typed=self.suffix == ".parquet")
        if not lost:
            return source
        note = (
            f"a plain {self.suffix} table has no place for the annotations {listed(lost)}; "
            f"to keep them, write {table.own_suffix}"
        )
        return replace(source, notes=(*source.notes, note))

    def _makes_plain(self, table: Table) -> bool:
        """Whether a table that relies on its format's own rows goes to a table that can't have them."""
        is_plain_table = self.suffix in (*SEPARATORS, ".xlsx", ".parquet")
        return is_plain_table and table.own_suffix is not None and not self.own_format

    def check_no_other_draws(self, count: int) -> None:
        """Draws from an earlier fill would be pooled with the new ones, by whatever reads them all."""
        if not count or self.suffix in WITH_PARTS_INSIDE:
            return
        stem, suffixes = _split_name(self.path)
        earlier = set(self.path.parent.glob(f"{glob.escape(stem)}.draw[0-9]*{suffixes}"))
        others = sorted(earlier - set(self.paths(intervals=False, draws=count).values()))
        if others:
            raise Refusal(f"{others[0]} is a draw of an earlier fill; delete those, or name another output")

    def check_room(self, source: Input, intervals: bool, genes: np.ndarray | None = None, draws: int = 0) -> None:
        """Refuse a result that won't fit in memory, on a worksheet or on the disk. `genes` are those to keep."""
        dataset = source.dataset
        gene_count = dataset.shape[1] if genes is None else int(genes.sum())
        gene_count += source.passed_through
        if self.suffix == CDT and not self.own_format:
            trees.require_room_for_trees((dataset.shape[0], gene_count))
        require_room_for_result(self.path, source, gene_count, intervals, draws)

    def writers(self, completed: Completed) -> Writers:
        if self.suffix == ".h5ad":
            return {self.path: lambda path: write_h5ad(path, *to_anndata(completed))}
        completed = with_all_features(completed)
        matrices = completed.matrices()
        converted = self._converted(completed, matrices["filled"])
        table = converted.table
        matrices = {part: converted.arranged(values) for part, values in matrices.items()}
        if self.suffix == ".xlsx":
            return {self.path: lambda path: write_workbook(path, table, matrices)}
        paths = self.paths(bool(completed.bounds), len(completed.draws))
        writers: Writers = {
            path: partial(self._write_matrix, table, part, matrices[part]) for part, path in paths.items()
        }
        for suffix, path in self._tree_paths().items():
            if converted.trees:
                writers[path] = partial(trees.write_tree, converted.trees[suffix], trees.LEAVES[suffix])
            else:
                writers[path] = partial(_copy, self._input_trees()[suffix])
        return writers

    def _converted(self, completed: Completed, filled: np.ndarray) -> Converted:
        table = completed.table
        if self.own_format and table.own_suffix is not None:
            return conversion.in_own_format(table)
        if self.suffix in GENES_IN_ROWS:
            dataset = completed.source.dataset
            genes_in_columns = dataset.kind != "interactions" and not dataset.transposed
            return conversion.in_known_format(table, self.suffix, filled, genes_in_columns)
        if self.suffix == ".parquet" and table.format is not None and table.pairs is None:
            return conversion.as_typed_table(table)
        if self._makes_plain(table):
            return conversion.as_plain_table(table)
        return Converted(table)

    def _write_matrix(self, table: Table, part: str, values: np.ndarray, path: Path) -> None:
        hole = hole_mark(table, part)
        if self.suffix == ".npy":
            _write_npy(path, table, values)
        elif self.suffix == ".parquet":
            writing.write_parquet(path, table, values)
        elif table.separator == ";" and self.suffix in (".csv", ".txt"):
            writing.write_text(path, table, values, ";", hole)
        else:
            writing.write_text(path, table, values, SEPARATORS.get(self.suffix, "\t"), hole)


def _is_own_format(suffix: str, input_path: Path, table: Table | None) -> bool:
    """A known format is kept in a file with its own suffix, or with the one that the user's file has."""
    if table is None or table.own_suffix is None:
        return False
    if suffix in (*GENES_IN_ROWS, SOFT_SUFFIX):
        is_unclustered_cdt = suffix == CDT == suffix_of(input_path) and table.own_suffix == PCL
        return suffix == table.own_suffix or is_unclustered_cdt
    return suffix in (table.own_suffix, suffix_of(input_path))


def _copy(source: Path, path: Path) -> None:
    shutil.copyfile(source, path)


def _with_suffix(path: Path, suffix: str) -> Path:
    stem, _ = _split_name(path)
    return path.with_name(stem + suffix)


def _write_npy(path: Path, table: Table, values: np.ndarray) -> None:
    was_float32 = set(table.frame.dtypes) == {np.dtype(np.float32)}
    if was_float32 and values.dtype.kind == "f":
        values = values.astype(np.float32)
    with path.open("wb") as file:
        np.save(file, values)


def _nearest_format(input_path: Path, source: Input) -> str:
    """The suffix of the input's own format if that can be written, and otherwise of the most similar one."""
    suffix = suffix_of(input_path)
    own_suffix = None if source.table is None else source.table.own_suffix
    if suffix not in WRITABLE or (suffix == SOFT_SUFFIX and own_suffix != SOFT_SUFFIX):
        if own_suffix is not None and suffix not in WORKBOOKS:
            suffix = own_suffix
        elif source.dataset.kind == "counts" and source.table is None:
            suffix = ".h5ad"
        elif suffix in WORKBOOKS:
            suffix = ".xlsx"
        else:
            suffix = ".tsv"
    if suffix in TEXT and input_path.suffix == ".gz":
        suffix += ".gz"
    return suffix


def check_writable(paths: list[Path], inputs: Iterable[Path], force: bool) -> None:
    """An input is never written over, and another file only if forced."""
    inputs = [path for path in inputs if path.exists()]
    if len({path.resolve() for path in paths}) < len(paths):
        raise Refusal("two of the outputs have one name; give the candidates another")
    for path in paths:
        if path.exists():
            if any(path.samefile(given) for given in inputs):
                raise Refusal(f"{path} is an input, and is never written over; name another output")
            if not path.is_file():
                raise Refusal(f"{path} exists; name another output")
            if not force:
                raise Refusal(f"{path} exists; name another output, or replace it with --force")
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
                cause = _system_error_behind(error)
                if cause is None:
                    raise
                reason = os.strerror(cause.errno) if cause.errno else cause
                raise Refusal(f"can't write {path}: {reason}") from None


def _system_error_behind(error: BaseException | None) -> OSError | None:
    """Libraries wrap a full disk in errors of their own."""
    while error is not None and not isinstance(error, OSError):
        error = error.__context__
    return error


def _is_compressed(path: Path) -> bool:
    return path.suffix.lower() != suffix_of(path)


def _split_name(path: Path) -> tuple[str, str]:
    """The stem, and the suffix together with any suffix of compression."""
    suffix_length = len(suffix_of(path))
    if _is_compressed(path):
        suffix_length += len(path.suffix)
    stem_length = len(path.name) - suffix_length
    return path.name[:stem_length], path.name[stem_length:]
