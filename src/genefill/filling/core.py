"""The one function that fills a matrix: check → solve → assess → merge with the observed values.

The command, the Python functions and a recorded run all call `fill`, and differ only in the `Mode` that they pass.
"""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from genefill.data.dataset import Lines, Problem
from genefill.data.fit import Fit, filled
from genefill.filling import checks
from genefill.filling.assessment import Assessment, assess
from genefill.filling.censored import describe
from genefill.filling.count_notes import notes_on_counts
from genefill.filling.fallback import Solved, solve_or_fall_back
from genefill.filling.placeholders import check_no_placeholder
from genefill.filling.reach import unreached
from genefill.io.inputs import Input
from genefill.numerics.timing import Timing, timed
from genefill.solvers.base import Solver
from genefill.solvers.wrappers.scaled import scale_of
from genefill.support.display import listed
from genefill.support.errors import exit_as_failure
from genefill.support.resources import TooLarge

MOST_LABELS_LISTED = 50
"""A longer list of rows would bury the rest of what is printed."""


@dataclass(frozen=True, kw_only=True)
class Mode:
    """The ways in which callers differ.

    Attributes:
        fills_holes: The filled matrix is wanted, so the solver must give an estimate. Otherwise only its fit is.
        fills_unreached: Holes that nothing informs get the solver's guess, and don't stay missing.
        assesses: Fit a second time with some entries held out, to say how far to trust the fill.
        draws: How many completed copies are wanted, for multiple imputation.
        allows_unused_priors: A prior that the solver ignores is no error, as when a sweep gives it to all solvers.
    """

    fills_holes: bool = True
    fills_unreached: bool = False
    assesses: bool = False
    draws: int = 0
    allows_unused_priors: bool = False


@dataclass(frozen=True, eq=False)
class Filling:
    """What `fill` found.

    Attributes:
        covered: For each prior that was used, how many of the matrix's genes it knows.
        assessment: Empty unless one was asked for.
        left_missing: True for the holes that are not filled, or None if the mode fills all.
        notes: Sentences that the user should read, on the input, the fit and the holes. The assessment has its own.
    """

    problem: Problem
    fit: Fit
    timing: Timing
    covered: dict[str, int]
    assessment: Assessment
    left_missing: np.ndarray | None
    notes: tuple[str, ...]

    @cached_property
    def values(self) -> Any:
        """The observed values as they are, with the estimate in the holes. It is computed when first read."""
        return self._filled_from(self.fit)

    def draws(self, count: int) -> list[np.ndarray]:
        """Like `values`, but with each copy's holes drawn from their uncertainty."""
        if not count:
            return []
        assert self.fit.draws is not None
        return [self._filled_from(Fit(estimate=draw)) for draw in self.fit.draws(count)]

    def _filled_from(self, fit: Fit) -> Any:
        values = filled(self.problem, fit)
        if self.left_missing is not None:
            values[self.left_missing] = np.nan
        return values

    @property
    def metrics(self) -> dict[str, float]:
        """What a run records of the fit itself, apart from any score and from the assessment."""
        covered = {f"covered.{name}": count for name, count in self.covered.items()}
        timings = {"solve_seconds": self.timing.solve_seconds, "compile_seconds": self.timing.compile_seconds}
        return {**covered, **self.fit.diagnostics, "converged": self.fit.converged, **timings}


def check(solver: Solver, source: Input, mode: Mode) -> None:
    """Refuse what can't be filled. `fill` calls this, and so may a caller that wants to know sooner."""
    checks.check_is_solver(solver)
    if mode.fills_holes:
        checks.check_gives_estimate(solver)
    checks.check_applies(solver, source)
    if mode.draws:
        checks.check_gives_draws(solver, source.dataset, mode.draws)
    if not mode.allows_unused_priors:
        checks.check_uses_priors(solver, source.dataset)
        checks.check_uses_perturbed(solver, source.dataset)
    # Where genefill chooses a scale, to fit on or to judge on, the user hasn't vouched for the values.
    scale = scale_of(solver)
    if source.dataset.kind != "counts" and (scale == "auto" or (scale is None and mode.assesses)):
        check_no_placeholder(source.dataset)


@exit_as_failure()
def fill(solver: Solver, source: Input, mode: Mode, seed: int) -> Filling:
    check(solver, source, mode)
    problem = source.dataset.problem(seed)
    covered = checks.genes_covered(solver, problem)
    problem = replace(problem, priors={name: problem.priors[name] for name in covered})
    with timed() as timing:
        fit, fell_back = _solve(solver, problem)
    assessment = assess(solver, problem, fit) if mode.assesses else Assessment()

    on_priors = [f"of the prior {name}, {note}" for name, prior in problem.priors.items() for note in prior.notes]
    notes = [*source.notes, *on_priors, *checks.notes_on_coverage(problem), *notes_on_counts(problem), *fit.notes]
    if fit.censoring is not None and not problem.observed.all():
        notes += describe(fit.censoring, problem)
    if not fit.converged:
        notes.append("the fit did not converge: allow it more steps")
    if fell_back is not None:
        notes += _notes_on_fallback(problem, fell_back, mode)
    filling = Filling(problem, fit, timing, covered, assessment, left_missing=None, notes=tuple(notes))
    if mode.fills_holes and problem.kind != "counts":
        return _with_unreached_holes_settled(filling, mode, fell_back is not None)
    return filling


def _solve(solver: Solver, problem: Problem) -> Solved:
    """A solver knows no other's name, so the advice on which to use instead is added here."""
    try:
        return solve_or_fall_back(solver, problem)
    except TooLarge as refusal:
        if "estimate" not in solver.outputs:
            raise
        leanest = "auto" if problem.kind == "counts" else "soft_impute"
        raise TooLarge(f"{refusal} (solver={leanest} needs the least)") from None


def _labels_of(problem: Problem, lines: Lines) -> list[Any]:
    """A symmetric map's genes are listed once."""
    labels = [*problem.rows[lines.rows]]
    if not problem.symmetric:
        labels += [*problem.columns[lines.columns]]
    return labels


def _notes_on_fallback(problem: Problem, lines: Lines, mode: Mode) -> list[str]:
    """Lines that will be left missing have a note of their own."""
    if mode.fills_holes and not mode.fills_unreached:
        left_missing = unreached(problem).lines
        lines = Lines(lines.rows & ~left_missing.rows, lines.columns & ~left_missing.columns)
    labels = _labels_of(problem, lines)
    if not labels:
        return []
    return [
        f"{len(labels)} rows or columns have no data and no prior that this solver can use, "
        "so it fell back to the mean control for them"
    ]


def _with_unreached_holes_settled(filling: Filling, mode: Mode, fell_back: bool) -> Filling:
    """Holes that nothing informs are left missing or keep the guess, and either way the notes say why."""
    problem = filling.problem
    holes = unreached(problem)
    notes = list(filling.notes)
    labels = _labels_of(problem, holes.lines)
    if labels and not mode.fills_unreached:
        notes.append(f"left missing, with no data and no prior: {listed(labels, MOST_LABELS_LISTED)}")
    elif labels and not fell_back:
        notes.append(f"{len(labels)} rows or columns have no data and no prior, so they get only a rough guess")
    if holes.between_blocks.any():
        row, column = np.argwhere(holes.between_blocks)[0]
        example = f"{problem.rows[row]} × {problem.columns[column]}"
        outcome = "get mere averages" if mode.fills_unreached else "are left missing"
        notes.append(
            f"{holes.between_blocks.sum():,} holes, such as {example}, {outcome}: "
            f"they lie between {problem.blocks.how_many} blocks that share no row or column, and that no prior joins"
        )
    left_missing = None if mode.fills_unreached else holes.entries()
    return replace(filling, left_missing=left_missing, notes=tuple(notes))
