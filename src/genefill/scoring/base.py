"""What a scorer is given, and what it returns."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple, Protocol

import pandas as pd

from genefill.data.dataset import Dataset, Problem
from genefill.data.fit import Fit
from genefill.missingness import Holdout
from genefill.numerics.scale import Scale

if TYPE_CHECKING:
    from matplotlib.figure import Figure


class Printed(NamedTuple):
    """The RMSE on held-out entries, which is NaN if it is unknown, and the scale that the solver was asked for."""

    rmse: float
    scale: Scale


@dataclass(frozen=True)
class Trial:
    """One fit, with everything that is needed to score it.

    Attributes:
        dataset: The whole matrix and its truths.
        problem: What the solver saw.
        holdout: The entries that were hidden from it, or ``None`` if there were none.
        fit: What the solver returned.
        printed: The figure that `genefill complete` would print, for a scorer that needs the "assessment".
        refit: Fits the same solver to another problem, for a scorer that plays a lab which measures more.
    """

    dataset: Dataset
    problem: Problem
    holdout: Holdout | None
    fit: Fit
    printed: Printed | None = None
    refit: Callable[[Problem], Fit] | None = None


@dataclass(frozen=True)
class Scores:
    """What a scorer returns. ``first | second`` merges two of them, and the second wins where names repeat.

    Figures and files are functions, so that a run that doesn't keep them doesn't pay for them.

    Attributes:
        metrics: Each is recorded under its name.
        tables: Each is saved as NAME.csv.
        figures: Each draws on an empty Matplotlib figure, which is saved as NAME.png.
        files: Each writes the file of that name.
    """

    metrics: Mapping[str, float] = field(default_factory=dict)
    tables: Mapping[str, pd.DataFrame] = field(default_factory=dict)
    figures: Mapping[str, Callable[[Figure], None]] = field(default_factory=dict)
    files: Mapping[str, Callable[[Path], None]] = field(default_factory=dict)

    def __or__(self, other: Scores) -> Scores:
        return Scores(
            metrics={**self.metrics, **other.metrics},
            tables={**self.tables, **other.tables},
            figures={**self.figures, **other.figures},
            files={**self.files, **other.files},
        )


class Scorer(Protocol):
    """What a `scorer` config builds.

    Attributes:
        needs: What it can't run without: outputs of the solver, truths of the dataset, a kind of data, or
            "holdout". It may also set ``reads``, the truths that it uses if they are there, and
            ``genes_in``, the axis on which it looks up their genes, to have their coverage checked and recorded.
    """

    @property
    def needs(self) -> tuple[str, ...]: ...

    def score(self, trial: Trial) -> Scores: ...


def truths_of(scorer: Scorer, dataset: Dataset) -> list[str]:
    """The names of the dataset's truths that a scorer uses."""
    used = {*getattr(scorer, "needs", ()), *getattr(scorer, "reads", ())}
    return [name for name in dataset.truths if name in used]
