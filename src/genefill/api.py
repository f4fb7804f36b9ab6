"""The Python interface. `fit` and `complete` write no file, log no run, and load neither Hydra nor MLflow."""

import warnings
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from genefill.data.dataset import Axis, Dataset, Kind
from genefill.errors import Refusal
from genefill.options import Seed, checked
from genefill.solvers.base import Fit, Solver, filled, solve
from genefill.solvers.registry import named_solver

if TYPE_CHECKING:
    from genefill.pipeline import Result


def fit(
    matrix: Any,
    *,
    solver: str | Solver = "soft_impute",
    kind: Kind | None = None,
    genes_in: Axis = "columns",
    seed: int = 0,
    **options: Any,
) -> Fit:
    """Fit a model to an array or a DataFrame in which NaN marks the holes.

    Args:
        solver: A packaged solver's name, or a solver of your own.
        kind: ``None`` takes a symmetric matrix for `interactions` and any other for `expression`.
        genes_in: Where an expression matrix has its genes.
        options: The named solver's options.

    Returns:
        The `Fit`. Its estimate is laid out like `matrix`, and has its labels if it is a DataFrame.
    """
    dataset = Dataset.of(matrix, kind=kind, genes_in=genes_in)
    found = _solved(dataset, solver, seed, options)
    entrywise = {name: getattr(found, name) for name in ("estimate", "lower", "upper")}
    return replace(
        found, **{name: _like(matrix, dataset, part) for name, part in entrywise.items() if part is not None}
    )


def complete(
    matrix: Any,
    *,
    solver: str | Solver = "soft_impute",
    kind: Kind | None = None,
    genes_in: Axis = "columns",
    seed: int = 0,
    **options: Any,
) -> Any:
    """A copy of `matrix` with its holes filled and every observed value as it was. Arguments are `fit`'s."""
    dataset = Dataset.of(matrix, kind=kind, genes_in=genes_in)
    found = _solved(dataset, solver, seed, options)
    if found.estimate is None:
        raise Refusal(f"the solver {solver} gives no estimate to fill holes with")
    whole = _like(matrix, dataset, filled(dataset.problem(), found))
    if isinstance(matrix, pd.DataFrame):
        return matrix.mask(matrix.isna().to_numpy(), whole.to_numpy())
    given = np.ma.asarray(matrix)
    holes = np.ma.getmaskarray(given) | pd.isna(given.data)
    if not holes.any():
        return given.data.copy()
    return np.where(holes, whole, given.data).astype(given.dtype if given.dtype.kind == "f" else np.float64)


def run(overrides: Sequence[str] = (), *, config_dir: str | Path | None = None) -> "Result":
    """Do what `genefill run` does with these overrides, for one run, and return its `Result`."""
    from genefill.config import Composer
    from genefill.pipeline import execute

    return execute(Composer(config_dir).single(overrides))


def _solved(dataset: Dataset, solver: str | Solver, seed: int, options: dict[str, Any]) -> Fit:
    if isinstance(solver, str):
        solver = named_solver(solver, **options)
    elif options:
        raise Refusal(f"options ({', '.join(options)}) go with a solver's name; give them to your solver")
    found = solve(solver, dataset.problem(checked("seed", seed, Seed)))
    if not found.converged:
        warnings.warn(f"{type(solver).__name__} did not converge; allow it more steps", stacklevel=3)
    return found


def _like(matrix: Any, dataset: Dataset, values: Any) -> Any:
    frame = dataset.as_given(values)
    return frame if isinstance(matrix, pd.DataFrame) else frame.to_numpy(copy=True)
