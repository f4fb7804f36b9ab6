"""How many of the matrix's genes each truth covers. A score on a handful of them would say nothing of the rest."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import pandas as pd

from genefill.data.dataset import Dataset
from genefill.data.priors import Prior
from genefill.io.truths import require_coverage
from genefill.scoring.base import Scorer, Scores, Trial, truths_of
from genefill.scoring.edges import gold_adjacency


@dataclass(frozen=True)
class TruthCoverage:
    """Records `truth_covered.NAME` for each truth that is keyed by gene, as `covered.NAME` is for a prior."""

    covered: Mapping[str, int]

    needs = ()

    @classmethod
    def of(cls, scorers: list[Scorer], dataset: Dataset) -> Self:
        """Counts on the axis that each scorer names as its `genes_in`, and refuses a truth that covers too few."""
        covered = {}
        for scorer in scorers:
            axis = getattr(scorer, "genes_in", None)
            if axis is None:
                continue
            for name in truths_of(scorer, dataset):
                count = _genes_covered(name, dataset.truths[name], getattr(dataset, axis))
                if count is not None:
                    covered[name] = count
        return cls(covered)

    def score(self, trial: Trial) -> Scores:
        return Scores(metrics={f"truth_covered.{name}": count for name, count in self.covered.items()})


def _genes_covered(name: str, truth: Any, genes: pd.Index) -> int | None:
    """None for a truth that isn't keyed by gene. Levels and lists were matched, and checked, when they were read."""
    if name == "bulk":
        return int(pd.notna(truth).sum())
    if name == "differential":
        return int(np.sum(truth))

    if isinstance(truth, Prior):
        known = truth.genes
        covered = int(truth.covers(genes).sum())
    elif name == "gold":
        known = pd.Index(pd.concat([truth["source"], truth["target"]]).unique())
        covered = _genes_with_an_edge(truth, genes)
    else:
        return None
    # Complexes are scored among the covered genes alone, so a short list is an easy test even if all of it matches.
    possible = len(genes) if name == "complexes" else min(len(genes), len(known))
    require_coverage(name, covered, possible, known, genes)
    return covered


def _genes_with_an_edge(gold: pd.DataFrame, genes: pd.Index) -> int:
    """An edge counts only if the matrix has both its ends."""
    edges = gold_adjacency(gold, genes)
    return int(np.count_nonzero(edges.sum(axis=0) + edges.sum(axis=1)))
