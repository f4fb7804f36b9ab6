"""Fit any solver on the matrix's working scale, and give its results in the input's units."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from genefill.data.dataset import Problem
from genefill.data.fit import Draws, Fit, Rehearsal
from genefill.numerics.levels import fit_levels
from genefill.numerics.scale import Scale, WorkingScale
from genefill.solvers.base import REAL_VALUED, Solver
from genefill.solvers.registry import named_solver
from genefill.solvers.wrappers.wrapper import Wrapper
from genefill.support.display import listed, number


@dataclass(frozen=True)
class Scaled(Wrapper):
    """Another solver, given the preprocessing that an expert would do.

    With t the transform, and a and b each line's change of units, the solver is fitted to::

        (t(X) − a)/b − (row level + column level)

    without the gross outliers. Its estimate and interval are taken back, and kept within the values' natural bounds.

    Args:
        solver: A solver's name, its config, or in Python a solver. Its options refer to the working scale.
        scale: The transform: "linear", "log" or "logit". "auto" chooses it from the data.
        options: The named solver's options.

    Example:
        >>> import genefill
        >>> table = [[1, 10, 100], [2, 20, 200], [4, 40, float("nan")], [8, 80, 800]]
        >>> round(float(genefill.complete(table, solver="scaled", scale="log")[2, 2]), -1)
        400.0
    """

    solver: Any = "soft_impute"
    scale: Scale = "auto"
    options: dict[str, Any] | None = None

    takes_configs = ("options",)

    @cached_property
    def inner(self) -> Solver:
        return named_solver(self.solver, **(self.options or {})) if isinstance(self.solver, str) else self.solver

    @property
    def kinds(self) -> tuple[str, ...]:
        return tuple(kind for kind in self.inner.kinds if kind in REAL_VALUED)

    @property
    def working_scale(self) -> Scale:
        return self.scale

    def fit(self, problem: Problem) -> Fit:
        return fit_on_working_scale(self._fit_about_levels, problem, self.scale)

    def _fit_about_levels(self, problem: Problem, _working: WorkingScale) -> Fit:
        levels = fit_levels(problem.values, problem.symmetric).matrix()
        fit = self.inner.fit(replace(problem, values=problem.values - levels))
        # The levels were fitted to all values, and so to those that a rehearsal held out.
        return _with_entries_mapped(replace(fit, rehearsals=None), lambda matrix: matrix + levels)


def scale_of(solver: Solver) -> Scale | None:
    """The scale that a solver was told to work on, or None if it takes the values as they are."""
    return getattr(solver, "working_scale", None)


def on_scale(solver: Any, scale: Scale | None) -> Solver:
    """The solver, made to work on this scale. None leaves it as it is."""
    if scale is None:
        return solver
    if scale_of(solver) is None:
        return Scaled(solver, scale)
    return replace(solver, scale=scale)


def fit_on_working_scale(fit_working: Callable[[Problem, WorkingScale], Fit], problem: Problem, scale: Scale) -> Fit:
    """Transform, convert units and set outliers aside; fit; and go back. The fit's notes say what was done."""
    working = WorkingScale.of(problem.values, problem.symmetric, scale)
    fit = fit_working(replace(problem, values=working.forward(working.without_outliers(problem.values))), working)
    if working.units.converted.entries().any():
        # A line's units were found from all of its values, so those that a rehearsal held out have had a say.
        fit = replace(fit, rehearsals=None)
    fit = _with_entries_mapped(fit, working.restore)
    return with_outliers_noted(replace(fit, chosen={"scale": working.transform.name, **fit.chosen}), problem, working)


def with_outliers_noted(fit: Fit, problem: Problem, working: WorkingScale) -> Fit:
    if not working.outliers.any():
        return fit
    outliers = _outlier_table(problem, working.outliers)
    name = "{0} × {1} ({2})" if problem.kind == "interactions" else "gene {1} in sample {0} ({2})"
    cells = [name.format(row, column, number(value)) for row, column, value in outliers.itertuples(index=False)]
    note = f"too extreme to learn from, so set aside and kept as given: {listed(cells)}"
    return replace(fit, tables={**fit.tables, "outliers": outliers}, notes=(note, *fit.notes))


def _with_entries_mapped(fit: Fit, function: Callable[[np.ndarray], np.ndarray]) -> Fit:
    """The function must be increasing, so that the ends of an interval stay its ends."""
    outputs = {"estimate": fit.estimate, "lower": fit.lower, "upper": fit.upper}
    mapped: dict[str, Any] = {
        name: function(np.asarray(matrix)) for name, matrix in outputs.items() if matrix is not None
    }

    def mapped_draws(draws: Draws) -> Draws:
        return lambda count: [function(matrix) for matrix in draws(count)]

    def mapped_rehearsals() -> Iterator[Rehearsal]:
        assert fit.rehearsals is not None
        for one in fit.rehearsals():
            yield one._replace(estimate=function(one.estimate), lower=function(one.lower), upper=function(one.upper))

    if fit.rehearsals is not None:
        mapped["rehearsals"] = mapped_rehearsals
    if fit.draws is not None:
        mapped["draws"] = mapped_draws(fit.draws)
    if fit.censoring is not None:
        limits = function(fit.censoring.limits)
        mapped["censoring"] = replace(fit.censoring, limits=limits, draws=mapped_draws(fit.censoring.draws))
    return replace(fit, **mapped)


def _outlier_table(problem: Problem, outliers: np.ndarray) -> pd.DataFrame:
    rows, columns = np.nonzero(np.triu(outliers) if problem.symmetric else outliers)
    return pd.DataFrame(
        {"row": problem.rows[rows], "column": problem.columns[columns], "value": problem.values[rows, columns]}
    )
