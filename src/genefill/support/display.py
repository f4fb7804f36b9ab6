"""Numbers and tables for a terminal."""

import math
from collections.abc import Iterable, Sequence
from numbers import Real
from typing import Any

SIGNIFICANT_DIGITS = 4
"""Enough to tell two methods' scores apart. A number with more digits before its point is shown whole."""
MOST_LISTED = 10
"""A longer list would bury the rest of what is printed."""


def number(value: Any) -> str:
    """A value as short text. NaN, which marks an undefined metric, is "n/a".

    >>> [number(value) for value in (0.123456, 12345.6, 3.0, float("nan"), True)]
    ['0.1235', '12,346', '3', 'n/a', 'True']
    """
    if isinstance(value, bool) or not isinstance(value, Real):
        return str(value)
    real = float(value)
    if math.isnan(real):
        return "n/a"
    if real.is_integer() or abs(real) >= 10**SIGNIFICANT_DIGITS:
        return f"{real:,.0f}"
    return f"{real:.{SIGNIFICANT_DIGITS}g}"


def aligned(rows: Sequence[Sequence[str]]) -> str:
    """The rows as lines of text, with each column padded to its widest cell."""
    widths = [max(len(cell) for cell in column) for column in zip(*rows, strict=True)]
    lines = []
    for row in rows:
        padded = [cell.ljust(width) for cell, width in zip(row, widths, strict=True)]
        lines.append("  ".join(padded).rstrip())
    return "\n".join(lines)


def listed(items: Iterable[Any], most: int = MOST_LISTED) -> str:
    """The first few distinct items, and how many more there are.

    >>> listed("abcbd", most=2)
    'a, b and 2 more'
    """
    distinct = [str(item) for item in dict.fromkeys(items)]
    text = ", ".join(distinct[:most])
    if len(distinct) > most:
        text += f" and {len(distinct) - most:,} more"
    return text
