"""What a scorer is given, and what it returns."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Protocol

import pandas as pd

from genefill.data.dataset import Dataset, Problem
from genefill.data.fit import Fit
from genefill.missingness import Holdout

if TYPE_CHECKING:
    from matplotlib.figure import Figure


@dataclass(frozen=True)
class Trial:
    """The whole data, what the solver saw of it, what was hidden (if anything), and what it found."""

    dataset: Dataset
    problem: Problem
    holdout: Holdout | None
    fit: Fit


@dataclass(frozen=True)
class Scores:
    """Figures and files are functions, so that a run that doesn't keep them doesn't pay for them.

    Attributes:
        tables: Each is saved as NAME.csv.
        figures: Each draws on an empty Matplotlib figure, which is saved as NAME.png.
        files: Each writes the file of that name.
    """

    metrics: Mapping[str, float] = field(default_factory=dict)
    tables: Mapping[str, pd.DataFrame] = field(default_factory=dict)
    figures: Mapping[str, Callable[["Figure"], None]] = field(default_factory=dict)
    files: Mapping[str, Callable[[Path], None]] = field(default_factory=dict)

    def __or__(self, other: "Scores") -> "Scores":
        return Scores(**{name: {**mine, **getattr(other, name)} for name, mine in vars(self).items()})


class Scorer(Protocol):
    """What a `scorer` config builds.

    Attributes:
        needs: What it can't run without: outputs of the solver, truths of the dataset, a kind of data, or
            "holdout". It may also set ``reads``, the truths that it uses if they are there.
    """

    @property
    def needs(self) -> tuple[str, ...]: ...

    def score(self, trial: Trial) -> Scores: ...
