"""Numbers and tables for a terminal."""

import math
from collections.abc import Sequence
from numbers import Real
from typing import Any

SIGNIFICANT_DIGITS = 4
"""Enough to tell two methods' scores apart. A number with more digits before its point is shown whole."""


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
