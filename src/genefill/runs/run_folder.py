"""A run's results as files. They are written before MLflow is told, so they outlive a store that fails."""

import json
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any

import yaml

from genefill.data.checksum import file_checksum
from genefill.io.results import write_table
from genefill.runs.job import slug
from genefill.scoring.base import Scores

if TYPE_CHECKING:
    from matplotlib.figure import Figure

LARGEST_ARTIFACT = 50_000_000
"""Of a larger file, MLflow gets the path and the checksum."""


def save(folder: Path, config: Mapping[str, Any], scores: Scores, figures: bool) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    text = yaml.safe_dump(dict(config), sort_keys=False, allow_unicode=True)
    (folder / "config.yaml").write_text(text, encoding="utf-8")
    plain = {name: float(value) if value == value else None for name, value in scores.metrics.items()}
    (folder / "metrics.json").write_text(json.dumps(plain, indent=1))
    for name, table in scores.tables.items():
        write_table(table, folder / f"{slug(name)}.csv")
    for name, write in scores.files.items():
        write(folder / name)
    for name, draw in scores.figures.items() if figures else ():
        drawn(draw).savefig(folder / f"{slug(name)}.png", dpi=110)


def drawn(draw: Callable[["Figure"], None]) -> "Figure":
    import matplotlib
    from matplotlib.figure import Figure

    figure = Figure(layout="constrained")
    with matplotlib.rc_context({"text.parse_math": False, "axes.formatter.use_mathtext": False}):
        draw(figure)
    return figure


def artifacts(folder: Path) -> tuple[list[Path], dict[str, str]]:
    """The files to send to MLflow, and tags that stand for those that are too large."""
    paths = sorted(folder.iterdir())
    large = [path for path in paths if path.stat().st_size > LARGEST_ARTIFACT]
    tags = {f"genefill.{path.stem}.path": str(path) for path in large}
    tags |= {f"genefill.{path.stem}.sha256": file_checksum(path) for path in large}
    return [path for path in paths if path not in large], tags
