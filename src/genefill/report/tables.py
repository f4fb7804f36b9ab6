"""A summary as tables of text, which the terminal, the page, LaTeX and the dashboard each set in their own way."""

from itertools import groupby
from typing import Any, NamedTuple

import pandas as pd

from genefill.report.comparison import Standings
from genefill.report.labels import CONDITION, hidden_by, percent
from genefill.report.statistics import Verdict
from genefill.support.display import number

BEST_MARK = "*"
TIE_MARK = "~"
UNTESTED_MARK = "?"

MARKS = {
    Verdict.TIED: TIE_MARK,
    Verdict.IDENTICAL: TIE_MARK,
    Verdict.TOO_FEW: UNTESTED_MARK,
    Verdict.CONSTANT: UNTESTED_MARK,
    Verdict.UNPAIRED: UNTESTED_MARK,
}
"""What follows a mean in the leaderboard. A mean with no mark differs significantly."""


class Cell(NamedTuple):
    text: str
    is_best: bool = False


class Leaderboard(NamedTuple):
    """Solvers down the side, from the best, and conditions across.

    Attributes:
        headings: For each column, its dataset and its pattern.
        rows: For each solver, its cell in each column.
        key: What the marks mean.
    """

    headings: list[tuple[str, str]]
    rows: dict[str, list[Cell]]
    key: str

    def in_parts(self, most_columns: int) -> list[Leaderboard]:
        """Side by side, the parts make the whole. Each has only the solvers that ran in its columns."""
        parts = []
        for start in range(0, len(self.headings), most_columns):
            columns = slice(start, start + most_columns)
            rows = {solver: cells[columns] for solver, cells in self.rows.items()}
            rows = {solver: cells for solver, cells in rows.items() if any(cell.text for cell in cells)}
            parts.append(Leaderboard(self.headings[columns], rows, self.key))
        return parts

    def dataset_spans(self) -> list[tuple[str, int]]:
        """Each dataset in turn, with the number of its columns."""
        return [(dataset, len(list(columns))) for dataset, columns in groupby(dataset for dataset, _ in self.headings)]

    def as_text(self) -> list[list[str]]:
        """Two rows of headings, and then the solvers."""
        datasets, patterns = zip(*self.headings, strict=True)
        body = [[solver, *(cell.text for cell in cells)] for solver, cells in self.rows.items()]
        return [["", *datasets], ["solver", *patterns], *body]


def leaderboard(standings: Standings, reference: str | None) -> Leaderboard:
    summary = standings.summary
    headings = []
    columns: list[dict[str, Cell]] = []
    order = summary.groupby("solver")["rank"].mean().sort_values(kind="stable").index
    if standings.ranks is not None:
        ranks = standings.ranks.ranks
        order = ranks.index.append(order.difference(ranks.index, sort=False))
        headings.append(("", "mean rank"))
        columns.append({solver: Cell(f"{rank:.2f}") for solver, rank in ranks.items()})
    for (dataset, pattern, fraction), rows in summary.groupby(CONDITION):
        headings.append((dataset, hidden_by(pattern, fraction)))
        columns.append({row.solver: _cell(row, rows["rank"].min(), rows.n.max()) for row in rows.itertuples()})
    cells = {solver: [column.get(solver, Cell("")) for column in columns] for solver in order}
    return Leaderboard(headings, cells, _key(summary, reference))


def _cell(row: Any, best_rank: float, most_seeds: int) -> Cell:
    if row.n == 0:
        return Cell("failed" if row.failures else "n/a")
    is_best = row.rank == best_rank
    text = f"{row.mean:#.4g}".rstrip(".")
    if is_best:
        text += BEST_MARK
    if not (is_best and row.verdict == Verdict.IDENTICAL):
        text += MARKS.get(row.verdict, "")
    if row.n < most_seeds:
        text += f" (n={row.n})"
    return Cell(text, is_best)


def _key(summary: pd.DataFrame, reference: str | None) -> str:
    versus = reference or "the best"
    marks = set(summary.verdict.map(MARKS))
    parts = ["Means over seeds"]
    if summary["rank"].notna().any():
        parts.append(f"{BEST_MARK} best on shared masks")
    if TIE_MARK in marks:
        parts.append(f"{TIE_MARK} not significantly different from {versus}")
    if UNTESTED_MARK in marks:
        parts.append(f"{UNTESTED_MARK} can't be tested against {versus}")
    return "; ".join(parts) + "."


def details(standings: Standings) -> list[list[str]]:
    """The header, then a row of text for each of the summary's rows."""
    setting = ["dataset", "pattern", "hidden", "solver"]
    score = [standings.metric, "95% CI", "n", "failed", "seconds"]
    comparison = ["difference", "its 95% CI", "pairs", "p", "verdict"]
    return [setting + score + comparison, *map(_detail_row, standings.summary.itertuples())]


def _detail_row(row: Any) -> list[str]:
    return [
        row.dataset,
        row.pattern,
        percent(row.fraction),
        row.solver,
        number(row.mean),
        _formatted_or_blank(row.ci95, "± {:.2g}"),
        str(row.n),
        str(row.failures),
        _formatted_or_blank(row.seconds, "{:.3g}"),
        _formatted_or_blank(row.difference, "{:+.3g}"),
        _formatted_or_blank(row.difference_ci95, "± {:.2g}"),
        str(row.pairs) if pd.notna(row.difference) else "",
        _formatted_or_blank(row.p_t, "{:.2g}"),
        row.verdict,
    ]


def _formatted_or_blank(value: float, template: str) -> str:
    return "" if pd.isna(value) else template.format(value)
