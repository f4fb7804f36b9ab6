"""The names by which a user may know the samples that a tool has headed with more words of its own."""

import re
from itertools import takewhile

import pandas as pd

from genefill.io.formats.tool_header import folded

_NUMBER_OR_FOLDER = re.compile(r"^(\[\d+\]|X\.\d+\.\.)|^.*[\\/]")
"""Spectronaut numbers its runs, as "[1]" or R's "X.1..", and DIA-NN gives their whole paths."""


def short_names(headings: pd.Index) -> list[pd.Index]:
    """Each way to drop words that all headings start or end with, and still tell them apart. The names are folded.

    >>> [list(names) for names in short_names(pd.Index(["Intensity A1", "Intensity B1"]))]
    [['intensity a1', 'intensity b1'], ['a1', 'b1']]
    """
    words = [folded(_NUMBER_OR_FOLDER.sub("", str(heading))).split() for heading in headings]
    shared_at_start = _count_shared_first_words(words)
    shared_at_end = _count_shared_first_words([heading[::-1] for heading in words])
    namings = [
        tuple(" ".join(heading[start : len(heading) - dropped]) for heading in words)
        for start in range(shared_at_start + 1)
        for dropped in range(shared_at_end + 1)
    ]
    if all(re.fullmatch(r"f\d+", "".join(heading[shared_at_start:][:1])) for heading in words):
        # Proteome Discoverer numbers the files F1, F2, and so on, and then gives their study factors.
        namings.append(tuple(heading[shared_at_start] for heading in words))
    return [pd.Index(names, object) for names in dict.fromkeys(namings) if len(set(names)) == len(names)]


def _count_shared_first_words(headings: list[list[str]]) -> int:
    by_position = zip(*headings, strict=False)
    return len(list(takewhile(lambda words: len(set(words)) == 1, by_position)))
