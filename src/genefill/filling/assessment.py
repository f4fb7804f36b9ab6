"""How well a solver fills this very matrix, judged on entries that it is shown neither to fit nor to tune."""

from dataclasses import dataclass

import numpy as np

from genefill import validation
from genefill.data.dataset import Problem
from genefill.missingness import Holdout
from genefill.scoring.entries import accuracy
from genefill.solvers.base import Solver, solve
from genefill.solvers.baselines.controls import Mean
from genefill.support.errors import Refusal

FRACTION, FOLD, FEWEST_ENTRIES = 0.1, 1000, 10
"""The fold is one that no solver's own tuning uses."""
CLEAR_Z = 2.0


@dataclass(frozen=True)
class Assessment:
    """Of one sort of hole. `control` is the `mean` control's metrics, and `better` whether it was clearly beaten."""

    holdout: Holdout
    predicted: np.ndarray
    bounds: tuple[np.ndarray | None, np.ndarray | None]
    metrics: dict[str, float]
    control: dict[str, float]
    better: bool


def empty_lines(problem: Problem) -> tuple[np.ndarray, np.ndarray]:
    return ~problem.measured[0], ~problem.measured[1]


def known_lines(problem: Problem) -> tuple[np.ndarray, np.ndarray]:
    """The rows and the columns that some prior knows of."""
    rows, columns = (np.zeros(side, bool) for side in problem.shape)
    for prior in problem.priors.values():
        rows |= prior.covers(problem.rows) & (problem.kind == "interactions")
        columns |= prior.covers(problem.columns)
    return rows, columns


def unknowable_lines(problem: Problem) -> tuple[np.ndarray, np.ndarray]:
    """The rows and the columns with no data and no prior."""
    (rows, columns), (known_rows, known_columns) = empty_lines(problem), known_lines(problem)
    return rows & ~known_rows, columns & ~known_columns


def assess(solver: Solver, problem: Problem) -> dict[str, Assessment]:
    """For `scattered` holes, and for `unmeasured` genes if a prior lets some be filled.

    A sort is left out if the matrix is too small to judge it.
    """
    sorts = {"scattered": False}
    if problem.kind != "counts" and any(map(np.any, map(np.logical_and, empty_lines(problem), known_lines(problem)))):
        sorts["unmeasured"] = True
    found = {sort: _assessed(solver, problem, whole_genes) for sort, whole_genes in sorts.items()}
    return {sort: assessment for sort, assessment in found.items() if assessment}


def _assessed(solver: Solver, problem: Problem, whole_genes: bool) -> Assessment | None:
    try:
        training, holdout = validation.hold_out(problem, FRACTION, whole_genes=whole_genes, fold=FOLD)
    except Refusal:
        return None
    if whole_genes:  # score only what would be filled
        rows, columns = unknowable_lines(training)
        holdout = holdout.part(~(rows[holdout.rows] | columns[holdout.columns]))
    if len(holdout) < FEWEST_ENTRIES:
        return None
    fit, control = solve(solver, training), Mean().fit(training).estimate
    predicted, usual = holdout.predicted(fit.estimate), holdout.predicted(control)
    metrics, of_control = (
        accuracy(training, holdout, fit.estimate, predicted),
        accuracy(training, holdout, control, usual),
    )
    bounds: tuple[np.ndarray | None, np.ndarray | None] = None, None
    if problem.kind == "counts":
        loss = "poisson_deviance" if holdout.thinned else "log_rmse"
        return Assessment(holdout, predicted, bounds, metrics, of_control, metrics[loss] < 0.999 * of_control[loss])
    if fit.lower is not None:
        bounds = lower, upper = holdout.predicted(fit.lower), holdout.predicted(fit.upper)
        metrics["coverage"] = float(np.mean((lower <= holdout.truth) & (holdout.truth <= upper)))
    gains = (holdout.truth - usual) ** 2 - (holdout.truth - predicted) ** 2
    # On noise, just leaving out the control's row and column effects gains a little. That is no skill.
    over_constant = (holdout.truth - np.nanmean(training.values)) ** 2 - (holdout.truth - predicted) ** 2
    better = all(gain.mean() > CLEAR_Z * gain.std() / np.sqrt(len(gain)) for gain in (gains, over_constant))
    return Assessment(holdout, predicted, bounds, metrics, of_control, better)
