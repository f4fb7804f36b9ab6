"""Numbers and tables for a terminal."""

from collections.abc import Sequence
from numbers import Real
from typing import Any


def number(value: Any) -> str:
    """An undefined value is n/a."""
    if isinstance(value, bool) or not isinstance(value, Real):
        return str(value)
    real = float(value)
    if real != real:
        return "n/a"
    return f"{real:,.0f}" if real.is_integer() or abs(real) >= 1e4 else f"{real:.4g}"


def aligned(rows: Sequence[Sequence[str]]) -> str:
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    return "\n".join("  ".join(map(str.ljust, row, widths)).rstrip() for row in rows)
