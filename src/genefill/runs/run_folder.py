"""A run's results as files. They are written before MLflow is told, so they outlive a store that fails."""

import json
import math
from collections.abc import Callable, Mapping
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pandas as pd
import yaml

from genefill.data.checksum import file_checksum
from genefill.data.fit import Fit
from genefill.io.results import write_table
from genefill.runs.job import slug
from genefill.scoring.base import Scores

if TYPE_CHECKING:
    from matplotlib.figure import Figure

LARGEST_ARTIFACT = 50_000_000
"""Bytes. Of a larger file MLflow gets only the path and the checksum, so that the store holds no second copy."""

FIGURE_DPI = 110
"""Dots per inch of a run's figures, which are meant for a screen."""


def save(folder: Path, config: Mapping[str, Any], scores: Scores, figures: bool) -> None:
    """Write the config, metrics, tables and files, and also the figures if they are wanted."""
    folder.mkdir(parents=True, exist_ok=True)
    config_text = yaml.safe_dump(dict(config), sort_keys=False, allow_unicode=True)
    (folder / "config.yaml").write_text(config_text, encoding="utf-8")

    # JSON has no NaN, so an undefined metric is null.
    metrics = {name: None if math.isnan(value) else float(value) for name, value in scores.metrics.items()}
    (folder / "metrics.json").write_text(json.dumps(metrics, indent=1))

    for name, write in writers(scores).items():
        write(folder / name)
    if figures:
        for name, draw in scores.figures.items():
            drawn(draw).savefig(folder / f"{slug(name)}.png", dpi=FIGURE_DPI)


def metrics_in(folder: Path) -> dict[str, float]:
    metrics = json.loads((folder / "metrics.json").read_text())
    return {name: math.nan if value is None else value for name, value in metrics.items()}


def tables_of(fit: Fit) -> dict[str, pd.DataFrame]:
    """The solver's own tables, and the settings that it tried."""
    return dict(fit.tables) if fit.tuning is None else {**fit.tables, "validation": fit.tuning}


def writers(scores: Scores) -> dict[str, Callable[[Path], None]]:
    """A function to write each table and file, by the file's name."""
    tables = {f"{slug(name)}.csv": partial(write_table, table) for name, table in scores.tables.items()}
    return {**tables, **scores.files}


def save_log(folder: Path, name: str, text: str) -> Path:
    folder.mkdir(parents=True, exist_ok=True)
    path = folder / f"{slug(name)}.txt"
    path.write_text(text, encoding="utf-8")
    return path


def drawn(draw: Callable[[Figure], None]) -> Figure:
    """A new figure that `draw` has drawn on. Labels come from users' files, so a "$" in one starts no formula."""
    import matplotlib
    from matplotlib.figure import Figure

    figure = Figure(layout="constrained")
    with matplotlib.rc_context({"text.parse_math": False, "axes.formatter.use_mathtext": False}):
        draw(figure)
    return figure


def artifacts(folder: Path) -> tuple[list[Path], dict[str, str]]:
    """The files to send to MLflow, and tags that stand for those that are too large."""
    files = []
    tags = {}
    for path in sorted(folder.iterdir()):
        if path.stat().st_size <= LARGEST_ARTIFACT:
            files.append(path)
        else:
            tags[f"genefill.{path.stem}.path"] = str(path)
            tags[f"genefill.{path.stem}.sha256"] = file_checksum(path)
    return files, tags
