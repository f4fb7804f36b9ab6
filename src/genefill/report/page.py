"""The report as one self-contained page, with its tables and figures as files beside it."""

from base64 import b64encode
from collections.abc import Callable, Mapping
from functools import partial
from importlib.resources import files
from pathlib import Path
from typing import NamedTuple

import pandas as pd
from jinja2 import Template
from matplotlib.figure import Figure

from genefill.io.results import atomically, write_table
from genefill.report import figures, tables
from genefill.runs.job import slug
from genefill.runs.run_folder import drawn


class _Plot(NamedTuple):
    """A kind of figure. `name` ends its files' names, and `caption` follows the metric's name under it."""

    name: str
    caption: str
    draw: Callable[[pd.DataFrame, str, Figure], None]


PLOTS = (
    _Plot("fraction", "against the fraction hidden", figures.score_by_fraction),
    _Plot("time", "against solve time", figures.score_by_time),
)
"""The figures that each metric gets."""


class _Section(NamedTuple):
    """What page.html shows of one metric: a table whose first row is its header, and SVGs in base64 by caption."""

    metric: str
    rows: list[list[str]]
    figures: dict[str, str]


def write_page(
    path: Path, experiment: str, runs: pd.DataFrame, summaries: Mapping[str, pd.DataFrame], reference: str | None
) -> None:
    """Write the page, a CSV file of every run, and each metric's table and figures."""
    path.parent.mkdir(parents=True, exist_ok=True)
    write_table(runs.reset_index(drop=True), path.with_name(f"{path.stem}-runs.csv"))
    sections = [_write_section(path, metric, summary) for metric, summary in summaries.items()]

    template_text = (files("genefill.report") / "page.html").read_text(encoding="utf-8")
    template = Template(template_text, autoescape=True)
    page = template.render(experiment=experiment, count=len(runs), reference=reference, sections=sections)
    with atomically(path) as unfinished:
        unfinished.write_text(page, encoding="utf-8")


def _write_section(page: Path, metric: str, summary: pd.DataFrame) -> _Section:
    """Write one metric's table as CSV and LaTeX, and its figures as SVG and PDF, beside the page."""
    stem = f"{page.stem}-{slug(metric)}"
    rows = tables.cells(summary, metric)
    write_table(summary, page.with_name(f"{stem}.csv"))
    page.with_name(f"{stem}.tex").write_text(tables.latex(rows), encoding="utf-8")

    embedded = {}
    for plot in PLOTS:
        svg = page.with_name(f"{stem}-{plot.name}.svg")
        figure = drawn(partial(plot.draw, summary, metric))
        figure.savefig(svg)
        # Saving has laid the figure out, which is slow and needn't be done again for the PDF.
        figure.set_layout_engine("none")
        figure.savefig(svg.with_suffix(".pdf"))
        embedded[f"{metric} {plot.caption}"] = b64encode(svg.read_bytes()).decode()
    return _Section(metric, rows, embedded)
