"""The report as one self-contained page, with its tables and figures as files beside it."""

from base64 import b64encode
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import pandas as pd
from matplotlib.figure import Figure

from genefill.io.results import atomically, write_table
from genefill.report import figures, tables
from genefill.report.comparison import Comparison, Standings
from genefill.report.curves import curves
from genefill.report.labels import CONDITION, FRACTION, hidden_by, swept_options
from genefill.report.latex import latex
from genefill.report.runs import RunTable, count_of_runs
from genefill.report.template import rendered
from genefill.runs.job import slug
from genefill.runs.run_folder import drawn

MOST_PANELS = 24
"""The most panels of one kind. Each takes a fifth of a second, and the tables still have every condition."""

MOST_COLUMNS = {"wide": 8, "narrow": 3}
"""The leaderboard's columns that fit across a screen, and across a phone or the dashboard's frame."""


class _Gallery(NamedTuple):
    """Panels of one kind, each a function that draws it, by its description. `name` goes into their files' names."""

    name: str
    heading: str
    panels: dict[str, Callable[[Figure], None]]


@dataclass
class _FilesBeside:
    """Writes files whose names start with the page's, and remembers them."""

    page: Path
    formats: Sequence[str]
    written: list[Path] = field(default_factory=list)

    def path(self, ending: str) -> Path:
        self.written.append(self.page.with_name(f"{self.page.stem}-{ending}"))
        return self.written[-1]

    def table(self, table: pd.DataFrame, name: str) -> str:
        path = self.path(f"{name}.csv")
        write_table(table, path)
        return path.name

    def figure(self, draw: Callable[[Figure], None], name: str) -> dict[str, Any]:
        """The SVG in base64, and the files' names by format."""
        figure = drawn(draw)
        paths = {file_format: self.path(f"{name}.{file_format}") for file_format in self.formats}
        for path in paths.values():
            figure.savefig(path)
            # Saving has laid the figure out, which is slow and needn't be done again.
            figure.set_layout_engine("none")
        links = {file_format.upper(): path.name for file_format, path in paths.items()}
        return {"svg": b64encode(paths["svg"].read_bytes()).decode(), "links": links}


def write_page(path: Path, title: str, comparison: Comparison, formats: Sequence[str] = ("svg", "pdf")) -> list[Path]:
    """Write the page, a CSV file of every run, and each metric's tables and figures. Returns the files beside it."""
    path.parent.mkdir(parents=True, exist_ok=True)
    beside = _FilesBeside(path, formats)
    page = rendered(
        "page.html",
        title=title,
        comparison=comparison,
        count=count_of_runs(len(comparison.runs.labels)),
        runs_file=beside.table(comparison.runs.tidy(), "runs"),
        sections=[_section(standings, comparison, beside) for standings in comparison.standings],
    )
    with atomically(path) as unfinished:
        unfinished.write_text(page, encoding="utf-8")
    return beside.written


def _section(standings: Standings, comparison: Comparison, beside: _FilesBeside) -> dict[str, Any]:
    """Write one metric's files, and return what page.html shows of it."""
    name = slug(standings.metric)
    board = tables.leaderboard(standings, comparison.reference)
    latex_file = beside.path(f"{name}.tex")
    latex_file.write_text(latex(board, standings.title), encoding="utf-8")

    galleries = []
    for gallery in _galleries(standings, comparison.runs):
        panels = {}
        for number, (place, draw) in enumerate(list(gallery.panels.items())[:MOST_PANELS], start=1):
            panels[place] = beside.figure(draw, f"{name}-{gallery.name}-{number}")
        if panels:
            galleries.append({"heading": gallery.heading, "panels": panels, "total": len(gallery.panels)})
    return {
        "title": standings.title,
        "key": board.key,
        "boards": {screen: board.in_parts(columns) for screen, columns in MOST_COLUMNS.items()},
        "links": {"LaTeX": latex_file.name, "CSV": beside.table(standings.summary, name)},
        "galleries": galleries,
        "details": tables.details(standings),
    }


def _galleries(standings: Standings, runs: RunTable) -> Iterator[_Gallery]:
    metric = standings.metric
    summary = standings.summary
    if standings.ranks is not None:
        diagram = partial(figures.critical_difference, standings.ranks, metric)
        yield _Gallery("ranks", "Mean ranks", {"all datasets": diagram})

    differences = _by_place(summary.dropna(subset="difference"))
    panels: dict[str, Callable[[Figure], None]]
    panels = {place: partial(figures.paired_differences, rows, metric, place) for place, rows in differences.items()}
    yield _Gallery("differences", "Paired differences", panels)

    for option in swept_options(runs.params):
        points = curves(runs, metric, option)
        # Along a solver's own option the curves have shorter names than the summary's rows, and their own styles.
        is_in_summary = set(points.solver) <= set(summary.solver)
        styles = figures.solver_styles(summary.solver if is_in_summary else points.solver)
        panels = {
            place: partial(figures.score_by_option, rows, metric, option, place, styles)
            for place, rows in _by_place(points).items()
        }
        name = "fraction" if option == FRACTION else slug(option)
        yield _Gallery(name, f"Against {option}", panels)

    styles = figures.solver_styles(summary.solver)
    timed = _by_place(summary.dropna(subset=["mean", "seconds"]))
    panels = {place: partial(figures.score_by_time, rows, metric, place, styles) for place, rows in timed.items()}
    yield _Gallery("time", "Against time", panels)


def _by_place(rows: pd.DataFrame) -> dict[str, pd.DataFrame]:
    """Each condition's rows, under its description."""
    return {
        f"{dataset}, {hidden_by(pattern, fraction)}": group
        for (dataset, pattern, fraction), group in rows.groupby(CONDITION)
    }
