"""Which scorers a run gets."""

from collections.abc import Mapping
from typing import Any

from genefill.data.dataset import Dataset
from genefill.scoring.base import Scorer
from genefill.scoring.cells import CellTypes
from genefill.scoring.edges import Edges
from genefill.scoring.entries import HiddenEntries
from genefill.scoring.modules import Modules
from genefill.support.options import build

CHEAP: tuple[Scorer, ...] = (HiddenEntries(), CellTypes(), Modules(), Edges())
"""These run wherever they apply. The others are asked for in the config."""


def select(
    asked: Mapping[str, Mapping[str, Any]], dataset: Dataset, outputs: tuple[str, ...], hides: bool
) -> tuple[list[Scorer], list[str]]:
    """The scorers that apply, and a note for each that was asked for and doesn't."""
    there = {*outputs, *dataset.truths, dataset.kind, *["holdout"] * hides}
    chosen, notes = [scorer for scorer in CHEAP if there.issuperset(scorer.needs)], []
    for name, config in asked.items():
        scorer = build(f"scorer.{name}", config)
        if lacking := [need for need in getattr(scorer, "needs", ()) if need not in there]:
            notes.append(f"the scorer {name} was left out: it needs {' and '.join(lacking)}")
        else:
            chosen.append(scorer)
    return chosen, notes


def truths_read(scorers: list[Scorer], dataset: Dataset) -> list[str]:
    named = {name for s in scorers for name in (*getattr(s, "needs", ()), *getattr(s, "reads", ()))}
    return [name for name in dataset.truths if name in named]
