"""What the user says about a file, for whichever reader takes it."""

import re
import shlex
from collections.abc import Sequence
from fnmatch import fnmatchcase
from typing import NamedTuple

from genefill.support.display import listed
from genefill.support.errors import Refusal

_SUGGESTED_HEADINGS = 20
"""How many headings a refusal offers, so that it stays one line."""


class ReadOptions(NamedTuple):
    """Each reader takes those that its format has a use for.

    Attributes:
        layer: Which of the file's matrices: a sheet, an R object, a genome, or a long table's column.
        missing: What marks a hole, besides an empty cell and the usual words.
        annotations: Columns of numbers that describe the rows and aren't part of the matrix.
        columns: A pattern for the headings of the matrix's columns. All the others are then annotations.
    """

    layer: str | None = None
    missing: tuple[str, ...] = ()
    annotations: tuple[str, ...] = ()
    columns: str | None = None


def as_typed(flag: str, value: object) -> str:
    """A flag and its value, as advice that can be pasted into a shell.

    >>> as_typed("--layer", "Gene Expr"), as_typed("--missing", "-Inf")
    ("--layer 'Gene Expr'", '--missing=-Inf')
    """
    text = on_one_line(value)
    return f"{flag}{'=' if text.startswith('-') else ' '}{shlex.quote(text)}"


def on_one_line(name: object) -> str:
    """A name as a message shows it, with single spaces. Names are compared in this form."""
    return " ".join(str(name).split())


def places_matching(pattern: str, headings: Sequence[str]) -> list[int]:
    """The pattern is read with a shell's wildcards if it then fits a whole heading, or else as a regex."""
    places = [place for place, heading in enumerate(headings) if fnmatchcase(heading.lower(), pattern.lower())]
    if places:
        return places
    try:
        places = [place for place, heading in enumerate(headings) if re.search(pattern, heading)]
    except re.error:
        places = []
    if not places:
        raise Refusal(f"--columns {pattern!r} matches none of the headings: {listed(headings, _SUGGESTED_HEADINGS)}")
    return places
