"""Give the control's estimate to the rows and columns that a solver has nothing to go on for."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from genefill.data.dataset import Lines, Problem
from genefill.data.fit import Fit
from genefill.filling.reach import unreached
from genefill.solvers.base import Solver, solve
from genefill.solvers.baselines.controls import Mean
from genefill.solvers.wrappers.scaled import on_scale, scale_of


class Solved(NamedTuple):
    """A fit, and the lines in which its estimate is the control's. They are None if there are none."""

    fit: Fit
    fell_back: Lines | None


def solve_or_fall_back(solver: Solver, problem: Problem) -> Solved:
    """Solve, and put the `mean` control, on the solver's scale, in each line with no data and no usable prior."""
    fit = solve(solver, problem)
    if not _may_fall_back(solver, problem, fit):
        return Solved(fit, None)
    lines = _uninformed(solver, problem)
    if not lines.entries().any():
        return Solved(fit, None)
    control = solve(on_scale(Mean(), scale_of(solver)), problem).estimate
    return Solved(replace(fit, estimate=np.where(lines.entries(), control, np.asarray(fit.estimate))), lines)


def _may_fall_back(solver: Solver, problem: Problem, fit: Fit) -> bool:
    # In counts, a gene that is never seen has been measured, as zero.
    if problem.kind == "counts" or fit.estimate is None or getattr(solver, "is_a_rule", False):
        return False
    # Intervals and draws come from a model of the unmeasured genes too, and must stay centred on its estimate.
    if fit.lower is not None or fit.draws is not None:
        return False
    return not (problem.measured.rows.all() and problem.measured.columns.all())


def _uninformed(solver: Solver, problem: Problem) -> Lines:
    """A solver that can use only a part of what its priors know says so itself."""
    own_answer = getattr(solver, "uninformed", None)
    return unreached(problem).lines if own_answer is None else own_answer(problem)
