"""What a solver returns, and how that is merged with the observed values."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any, Literal, NamedTuple

import numpy as np
import pandas as pd

from genefill.data.blocks import Lazy
from genefill.data.dataset import Kind, Matrix

Side = Literal["low", "high"]
Draws = Callable[[int], list[np.ndarray]]
"""Given a number, it returns that many matrices whose holes are drawn from their uncertainty."""

MOST_DRAWS = 100
"""What `Fit.draws` may be asked for. Rubin's rules gain next to nothing from more."""


@dataclass(frozen=True, eq=False)
class Censoring:
    """How a solver found the holes to depend on their own values.

    Attributes:
        side: The end of the values that goes missing.
        share: The share of the holes that are missing for that reason. The rest were lost by chance.
        limits: For each entry, the value at which half are censored, in the input's units.
        is_hard: Whether all are censored beyond the limit, and none short of it.
        off_genes: How many were taken to be off in a whole group of samples. `share` leaves their holes out.
        draws: Of the model that gave the estimate. They show how far off it expects that to be.
    """

    side: Side
    share: float
    limits: np.ndarray
    is_hard: bool
    off_genes: int
    draws: Draws


class Rehearsal(NamedTuple):
    """Observed entries that a solver held out in the shape of the holes, and what it predicted without them.

    Attributes:
        rows, columns: The entries. A symmetric pair is listed once.
        groups: Entries with one number were held out together, and so err together.
        estimate, lower, upper: Shaped like the matrix, and meaningful only at those entries.
    """

    rows: np.ndarray
    columns: np.ndarray
    groups: np.ndarray
    estimate: np.ndarray
    lower: np.ndarray
    upper: np.ndarray


@dataclass(frozen=True, kw_only=True, eq=False)
class Fit:
    """What a solver found. `numpy.asarray` works on each output.

    Attributes:
        estimate: The model's value for every entry, in the input's shape and units. Any object will do
            that gives entries as ``estimate[rows, columns]`` and blocks of rows as ``estimate[rows]``.
        lower, upper: A 90% prediction interval for each entry.
        draws: For multiple imputation: a function that, given a number, returns that many completed matrices.
        censoring: Set if the holes were taken to be low or high.
        rehearsals: A function that gives the solver's own predictions of entries that it held out, a fold at a
            time. It is set if there are enough of them to judge the fit by without fitting again.
        modules: Modules × genes weights.
        module_threshold: The weight, in a module of unit norm, above which a gene is a member. ``None`` is 1/√genes.
        network: Genes × genes weights, [regulator, target].
        imputed_genes: Which genes were modelled, if the others pass through unchanged.
        history: The objective after each step of the final fit.
        converged: False if the solver ran out of steps.
        chosen: The settings that the solver picked itself.
        tuning: A row for each setting that was tried. The first column is the main setting, and the last is the
            held-out error that chose among them. Runs record it as validation.csv.
        tables, diagnostics: Anything else worth keeping. Runs record them as CSV files and as metrics, and no
            other code reads them.
        logs: Text by name, such as what a program printed. Runs record each as NAME.txt.
        notes: Sentences that the user should read.
    """

    estimate: Any = None
    lower: Any = None
    upper: Any = None
    draws: Draws | None = None
    censoring: Censoring | None = None
    rehearsals: Callable[[], Iterator[Rehearsal]] | None = None
    modules: Any = None
    module_threshold: float | None = None
    network: Any = None
    imputed_genes: np.ndarray | None = None
    history: np.ndarray = field(default_factory=lambda: np.empty(0))
    converged: bool = True
    chosen: Mapping[str, Any] = field(default_factory=dict)
    tuning: pd.DataFrame | None = None
    tables: Mapping[str, pd.DataFrame] = field(default_factory=dict)
    diagnostics: Mapping[str, float] = field(default_factory=dict)
    logs: Mapping[str, str] = field(default_factory=dict)
    notes: tuple[str, ...] = ()


def module_names(count: int) -> pd.Index:
    return pd.Index([f"M{number}" for number in range(1, count + 1)])


def holes_in(values: np.ndarray, kind: Kind) -> np.ndarray:
    """NaN marks a hole. In counts, zero does too."""
    holes = np.isnan(values)
    if kind == "counts":
        holes |= values == 0
    return holes


def keep_observed(values: np.ndarray, estimate: np.ndarray, kind: Kind) -> np.ndarray:
    """The values exactly as they are, with the estimate in their holes."""
    return np.where(holes_in(values, kind), estimate, values)


def filled(matrix: Matrix, fit: Fit) -> Any:
    """A whole matrix with the estimate in its holes. Counts are filled a block of cells at a time, when read."""
    if matrix.kind != "counts":
        return keep_observed(matrix.values, np.asarray(fit.estimate), matrix.kind)

    def filled_cells(cells: np.ndarray) -> np.ndarray:
        return keep_observed(matrix.values[cells].toarray(), fit.estimate[cells], matrix.kind)

    return Lazy(matrix.shape, filled_cells)
