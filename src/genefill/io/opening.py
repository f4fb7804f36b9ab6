"""What every reader needs to open a file: its suffix, its lines, the limits on its size, and refusals that name it."""

import io
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import pyarrow as pa

from genefill.support.errors import Refusal, one_line
from genefill.support.resources import require_memory, size

HEAD_ROWS = 60
"""A file's format, separator and header are judged from this many rows, which leaves room for a long preamble."""

MOST_CELLS = 200_000_000
"""The largest dense table that is read. One float64 copy of it takes 1.6 GB."""

BYTES_PER_CELL = 24
"""The memory to allow for reading one cell of a dense table: room for three float64 copies."""

LONGEST_LINE = 20_000_000
"""In characters. It keeps a file with no line ends from being read whole as one line."""

ENCODINGS = ("utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "cp1252")
"""What spreadsheets save. A few accents can't tell one code page from another, so there is only the Western one."""

_SAMPLE_BYTES = 2**16
"""The encoding is judged from two blocks of this size."""

_SEARCHED_BYTES = 2**26
"""So much of a file is searched for a sample, which takes well under a second even if it is compressed."""

_MESSAGE_LENGTH = 160
"""How much of a parser's own message to pass on. Some quote a whole line of the file."""


def suffix_of(path: Path) -> str:
    """The suffix that names the format, in lower case: that of scores.TSV.gz is ".tsv"."""
    unpacked_name = path.name.lower().removesuffix(".gz").removesuffix(".bz2")
    return Path(unpacked_name).suffix


def path_of(source: Any) -> Path:
    """The path of a source that isn't a DataFrame."""
    if not isinstance(source, str | Path):
        raise Refusal(f"expected a path or a DataFrame, not {type(source).__name__}")
    return Path(source).expanduser()


@contextmanager
def reading(path: Path, form: str) -> Iterator[None]:
    """Turns whatever a parser raises into a refusal that names the file and the `form` that it was read as."""
    if not path.exists():
        raise Refusal(f"{path}: no such file")
    try:
        yield
    except Refusal:
        raise
    except UnicodeDecodeError:
        raise Refusal(f"{path} has bytes that can't be read as text; save it as CSV or TSV in UTF-8") from None
    except Exception as error:
        raise Refusal(f"can't read {path} as {form} ({one_line(error)[:_MESSAGE_LENGTH]})") from error


def encoding_of(path: Path) -> str:
    import chardet

    encoding = chardet.detect(_sample_of(path), include_encodings=ENCODINGS)["encoding"]
    if encoding is None:
        raise Refusal(f"{path} is not text, and its suffix is that of no other format that is read")
    return encoding


def _sample_of(path: Path) -> bytes:
    """The first stretch that isn't plain ASCII, since a table's only accent may be far down."""
    with reading(path, "text"), pa.input_stream(path) as file:
        for _ in range(_SEARCHED_BYTES // _SAMPLE_BYTES):
            block = file.read(_SAMPLE_BYTES)
            if not block or not block.isascii():
                return block + file.read(_SAMPLE_BYTES)
    return b""


def lines_of(path: Path, encoding: str | None = None) -> Iterator[str]:
    """The lines of a text file, which is unpacked if its name says that it is compressed."""
    with reading(path, "text"), io.TextIOWrapper(pa.input_stream(path), encoding or encoding_of(path)) as file:
        while line := file.readline(LONGEST_LINE):
            if len(line) == LONGEST_LINE:
                raise Refusal(f"{path} has a line past the limit of {size(LONGEST_LINE)}")
            yield line


def require_room_for_cells(path: Path, cells: int) -> None:
    """Refuses a binary file's dense table, before it is read, if it is past the limit or won't fit in memory."""
    if cells > MOST_CELLS:
        raise Refusal(f"{path} has {cells:,} cells, past the limit of {MOST_CELLS:,}; save counts as .h5ad")
    require_memory(BYTES_PER_CELL * cells, f"reading {path}", "split it")
