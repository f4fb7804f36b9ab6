"""Which scorers a run gets."""

from collections.abc import Mapping
from typing import Any

from genefill.data.dataset import Dataset
from genefill.scoring.base import Scorer, truths_of
from genefill.scoring.cells import CellTypes
from genefill.scoring.coverage import TruthCoverage
from genefill.scoring.edges import Edges
from genefill.scoring.entries import HiddenEntries
from genefill.scoring.modules import Modules
from genefill.support.options import build

DEFAULT_SCORERS: tuple[Scorer, ...] = (HiddenEntries(), CellTypes(), Modules(), Edges())
"""These are cheap, so they run wherever they apply. The others must be asked for in the config."""


def select(
    asked: Mapping[str, Mapping[str, Any]], dataset: Dataset, outputs: tuple[str, ...], hides: bool
) -> tuple[list[Scorer], list[str]]:
    """The scorers that apply, and a note for each that was asked for and doesn't.

    A truth that covers too few genes is refused here, before any time is spent on solving.

    Args:
        asked: The config of each scorer that was asked for, by name.
        outputs: What the solver gives.
        hides: Whether the run hides any entries.
    """
    available = {*outputs, *dataset.truths, dataset.kind, "assessment"}
    if hides:
        available.add("holdout")

    scorers = [scorer for scorer in DEFAULT_SCORERS if available.issuperset(scorer.needs)]
    notes = []
    for name, config in asked.items():
        scorer = build(f"scorer.{name}", config)
        lacking = [need for need in getattr(scorer, "needs", ()) if need not in available]
        if lacking:
            notes.append(f"the scorer {name} was left out: it needs {' and '.join(lacking)}")
        else:
            scorers.append(scorer)
    coverage = TruthCoverage.of(scorers, dataset)
    if coverage.covered:
        scorers.append(coverage)
    return scorers, notes


def truths_read(scorers: list[Scorer], dataset: Dataset) -> list[str]:
    """The names of the dataset's truths that these scorers use. The others need never be loaded."""
    used = {name for scorer in scorers for name in truths_of(scorer, dataset)}
    return [name for name in dataset.truths if name in used]
