"""What a sweep's parent run shows in the dashboard: the leaderboard as its description, and the report."""

from pathlib import Path

from genefill.report import tables
from genefill.report.comparison import Comparison
from genefill.tracking import markdown, tag_names
from genefill.tracking.store import Store

FOLDER = "report"
"""Where the report is, in the sweep's folder and among its parent's artifacts."""

PAGE = "report.html"

MOST_COLUMNS = 6
"""The leaderboard's columns that fit in the description's box. The rest follow below."""


def publish(comparison: Comparison, store: Store, parent_id: str, sweep_folder: Path) -> Path:
    """Describe the parent, and write and attach the report. Returns the page."""
    store.set_tag(parent_id, tag_names.DESCRIPTION, _description(comparison))

    from genefill.report.page import write_page  # Matplotlib is slow to import.

    page = sweep_folder / FOLDER / PAGE
    for path in [*write_page(page, store.experiment, comparison, formats=["svg"]), page]:
        store.attach(parent_id, path, FOLDER)
    store.set_tag(parent_id, tag_names.REPORT, f"{FOLDER}/{PAGE}")
    return page


def _description(comparison: Comparison) -> str:
    paragraphs = []
    for standings in comparison.standings:
        board = tables.leaderboard(standings, comparison.reference)
        paragraphs.append(f"**Leaderboard: {markdown.escaped(standings.title)}**")
        paragraphs += [_table(part) for part in board.in_parts(MOST_COLUMNS)]
        paragraphs.append(markdown.escaped(board.key))
        paragraphs.append(markdown.bullets(standings.answer))
    paragraphs += map(markdown.escaped, comparison.notes)
    return markdown.within_limit(paragraphs, closing=f"The whole report is the artifact {FOLDER}/{PAGE}.")


def _table(board: tables.Leaderboard) -> str:
    header = ["solver", *(" ".join(heading).strip() for heading in board.headings)]
    _datasets, _patterns, *body = board.as_text()
    return markdown.table([header, *body])
