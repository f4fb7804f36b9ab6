"""A comparison as plain text."""

from genefill.report import tables
from genefill.report.comparison import Comparison
from genefill.support.display import aligned

MOST_COLUMNS = 6
"""The leaderboard's columns that fit beside the solvers' names on a wide terminal. The rest follow below."""


def as_text(comparison: Comparison, with_details: bool) -> str:
    """The answer, the leaderboard and the notes. The details are a row for each condition and solver."""
    paragraphs = []
    for standings in comparison.standings:
        board = tables.leaderboard(standings, comparison.reference)
        paragraphs.append("\n".join([f"{standings.title}:", *standings.answer]))
        paragraphs += [aligned(part.as_text()) for part in board.in_parts(MOST_COLUMNS)]
        paragraphs[-1] += f"\n{board.key}"
        if with_details:
            paragraphs.append(aligned(tables.details(standings)))
    closing = [*comparison.notes, comparison.method] if with_details else comparison.notes
    if closing:
        paragraphs.append("\n".join(closing))
    return "\n\n".join(paragraphs)
