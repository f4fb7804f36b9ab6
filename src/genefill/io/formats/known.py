"""The table of known text formats, which is consulted before any guessing."""

from collections.abc import Callable
from typing import NamedTuple

from genefill.io.read_options import ReadOptions
from genefill.io.sheet import Sheet
from genefill.io.table import Table


class Format(NamedTuple):
    """`recognises` looks only at a sheet's first rows, and says yes only to the format's signature."""

    recognises: Callable[[Sheet], bool]
    read: Callable[[Sheet, ReadOptions], Table]


FORMATS: tuple[Format, ...] = ()
"""The first that recognises a sheet reads it."""


def format_of(sheet: Sheet) -> Format | None:
    return next((known for known in FORMATS if known.recognises(sheet)), None)
