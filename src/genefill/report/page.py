"""The report as one self-contained page, with its tables and figures as files beside it."""

from base64 import b64encode
from collections.abc import Mapping
from functools import partial
from importlib.resources import files
from pathlib import Path

import pandas as pd
from jinja2 import Template

from genefill.io.results import atomically, write_table
from genefill.report import figures, tables
from genefill.runs.job import slug
from genefill.runs.run_folder import drawn

_FIGURES = {
    "fraction": ("against the fraction hidden", figures.score_by_fraction),
    "time": ("against solve time", figures.score_by_time),
}


def write_page(
    path: Path, experiment: str, runs: pd.DataFrame, summaries: Mapping[str, pd.DataFrame], reference: str | None
) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    write_table(runs.reset_index(drop=True), path.with_name(f"{path.stem}-runs.csv"))
    sections = []
    for metric, summary in summaries.items():
        stem = f"{path.stem}-{slug(metric)}"
        rows, pictures = tables.cells(summary, metric), {}
        write_table(summary, path.with_name(f"{stem}.csv"))
        path.with_name(f"{stem}.tex").write_text(tables.latex(rows), encoding="utf-8")
        for name, (caption, draw) in _FIGURES.items():
            svg = path.with_name(f"{stem}-{name}.svg")
            figure = drawn(partial(draw, summary, metric))
            figure.savefig(svg)
            figure.set_layout_engine("none")  # it is laid out now
            figure.savefig(svg.with_suffix(".pdf"))
            pictures[f"{metric} {caption}"] = b64encode(svg.read_bytes()).decode()
        sections.append({"metric": metric, "rows": rows, "figures": pictures})
    template = Template((files("genefill.report") / "page.html").read_text(encoding="utf-8"), autoescape=True)
    page = template.render(experiment=experiment, count=len(runs), reference=reference, sections=sections)
    with atomically(path) as unfinished:
        unfinished.write_text(page, encoding="utf-8")
