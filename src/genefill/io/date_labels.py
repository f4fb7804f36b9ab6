"""Genes such as SEPT2 and MARCH1, whose names a spreadsheet has turned into dates."""

import re

import pandas as pd

from genefill.support.display import listed

_MONTH = "(feb|mar|mrz|apr|sep|sept|oct|okt|nov|dec|dez)"
"""The months that genes' names start like, also as a German Excel writes them."""

_is_date = re.compile(
    rf"\d{{4}}-\d\d-\d\d( 00:00:00)?|\d\d?[/.]\d\d?[/.](19|20)\d\d|\d\d?/\d\d?/\d\d"
    rf"|\d\d?(-|\. ?){_MONTH}(-\d\d(\d\d)?)?|{_MONTH}-\d\d",
    re.I,
).fullmatch
"""2023-09-02, 9/2/2023, 2-Sep and Sep-02. A gene's own name, such as Sep2 or Oct-4, is none."""


def notes_on_dates(frame: pd.DataFrame) -> tuple[str, ...]:
    """Where most labels of an axis are dates, they are meant to be."""
    notes = []
    for axis, labels in (("row", frame.index), ("column", frame.columns)):
        dates = [
            f"{label} ({axis} {number} of the matrix)"
            for number, label in enumerate(labels.tolist(), 1)
            if _is_date(str(label))
        ]
        if 0 < len(dates) <= len(labels) / 2:
            notes.append(
                f"these labels are dates, as Excel makes of names such as SEPT2 and MARCH1: {listed(dates)}; "
                "they are kept as they are, and match no gene in a prior"
            )
    return tuple(notes)
