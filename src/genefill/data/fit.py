"""What a solver returns, and how that is merged with the observed values."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd

from genefill.data.blocks import Lazy
from genefill.data.dataset import Kind, Matrix


@dataclass(frozen=True, kw_only=True, eq=False)
class Fit:
    """What a solver found. `numpy.asarray` works on each output.

    Attributes:
        estimate: The model's value for every entry, in the input's shape and units. Any object will do
            that gives entries as ``estimate[rows, columns]`` and blocks of rows as ``estimate[rows]``.
        lower, upper: A 90% prediction interval for each entry.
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
        notes: Sentences that the user should read.
    """

    estimate: Any = None
    lower: Any = None
    upper: Any = None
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
